"""A stored table model with every kind of column, which each later release must score alike."""

from pathlib import Path

import cperceptron

ROWS = {
    "day": ["2024-01-03", "2025-07-19"],
    "remark": ["the parcel came late and was broken", "very good service and quick to come"],
    "size": ["12GB", "3GB"],
    "colour": ["red", "blue"],
    "grams": [150, 7.5],
}
SCORES = [-14.8715496956966, 32.5738340349975]


def test_a_table_model_of_format_2():
    model = cperceptron.load(Path(__file__).parent / "kinds-format-2.npz")
    assert model.columns == list(ROWS)
    assert model.decision_function(ROWS).tolist() == SCORES
    assert model.predict(ROWS).tolist() == ["bad", "good"]
    assert model.predict_proba(ROWS).argmax(axis=1).tolist() == [0, 1]
