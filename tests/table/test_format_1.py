"""kinds-format-1.npz was written by release 0.1.0, which also gave the scores below."""

from pathlib import Path

import pyarrow as pa
import pytest

import cperceptron


@pytest.mark.filterwarnings("ignore:values that have no weight")
def test_dates_durations_sentences_units_and_spellings_are_read_as_they_were():
    model = cperceptron.load(Path(__file__).with_name("kinds-format-1.npz"))
    table = {
        "day": ["2024-01-05", "2024-02-06 00:00:00", "03/07/2024", "2024-03-07"],
        "wait": pa.array([5, 50, 500, None], pa.duration("ms")),
        "code": ["RED.", "1.0", "7", " red"],
        "remark": ["it was very good", "very good", "It was very bad.", ""],
        "size": ["4GB", "6GB", "8gb", "8"],
        "price": ["1,234", "8.500", "2", "NA"],
    }
    assert model.decision_function(table).tolist() == [
        -501.92185330057555,
        -0.3020846317485555,
        16.586673128859406,
        0.39835858585858563,
    ]
