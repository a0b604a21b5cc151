"""A command-line model in Python. fruit.npz is kept as it was written, so that every release must open it."""

import copy
import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import cperceptron
from cperceptron._support import modelfile
from cperceptron.cli import main

HERE = Path(__file__).parent
NEW = {"grams": [150.0, 6.0, None], "colour": ["green", "red", "yellow"]}
SCORES = [1.8298790942852683, -0.7394214248310826, -1.0904576694541859]
EXPECTED = ["apple", "cherry", "banana"]


@pytest.fixture
def model():
    return cperceptron.load(HERE / "fruit.npz")


def test_stored_files_open_and_score_as_they_did(model):
    assert model.predict(NEW).tolist() == EXPECTED
    assert model.decision_function(NEW)[0].tolist() == SCORES
    assert (model.columns, model.header) == (["grams", "colour"], ["grams", "colour", "fruit"])
    assert cperceptron.load(HERE / "svmlight.npz").predict(np.eye(3)).tolist() == [1, -1, -1]


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(NEW),
        pd.DataFrame(NEW).convert_dtypes().astype({"colour": "category"}),
        pd.DataFrame(NEW).set_axis([0, 1], axis=1),
        pd.DataFrame(NEW).to_numpy(),
        pl.DataFrame(NEW),
        pa.table(NEW),
        {"Colour ": ["Green", " red", "yellow"], "extra": [[], [], []], "GRAMS": [150, "6", "NA"]},
        [[150, "green"], [6, "red"], [np.nan, "yellow"]],
        np.array([["150", "green", "x"], ["6", "red", "x"], ["", "yellow", "x"]]),
    ],
    ids=lambda table: type(table).__name__,
)
def test_any_kind_of_table_is_prepared_first(model, table):
    np.testing.assert_array_equal(model.decision_function(table), model.decision_function(NEW))


def test_a_missing_number_scores_as_the_training_mean(model):
    mean = pd.read_csv(HERE / "fruit.csv")["grams"].mean()
    missing, at_mean, other = model.decision_function([[None, "red"], [mean, "red"], [mean + 1, "red"]])
    np.testing.assert_allclose(missing, at_mean, atol=1e-9)
    assert not np.allclose(missing, other)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.zeros((2, 4)), "has 4 columns"),  # as wide as the prepared features
        ({"grams": [1]}, "lacks: 'colour'"),
        ({"grams": [1, "heavy"], "colour": ["red", "red"]}, "row 1, column 'grams': 'heavy'"),
        ({"grams": [np.inf], "colour": ["red"]}, "not a finite number"),
        ({"grams": [1, 2], "colour": ["red"]}, "differ in length"),
        ({"grams": [], "colour": []}, "no rows"),
        ([150, "green"], "expected a data frame"),
    ],
)
def test_bad_tables_are_refused(model, table, message):
    with pytest.raises(ValueError, match=message):
        model.predict(table)


@pytest.mark.parametrize("method", ["predict", "decision_function", "score"])
def test_unseen_values_are_counted_in_a_warning(model, method):
    table = {"grams": [1, 2, 3], "colour": ["mauve", "red", "teal"], "fruit": ["apple"] * 3}
    with pytest.warns(UserWarning, match="2 in 'colour'") as caught:
        getattr(model, method)(table)
    assert [warning.filename for warning in caught] == [__file__]


def test_score_needs_the_label(model):
    assert model.score({**NEW, "fruit": ["apple", "plum", None]}) == 0.5
    with pytest.raises(ValueError, match="no labels"):
        model.score(NEW)


def test_copies_agree(model, tmp_path):
    model.save(tmp_path / "again")
    for other in (
        cperceptron.load(tmp_path / "again"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ):
        np.testing.assert_array_equal(other.decision_function(NEW), model.decision_function(NEW))


def test_a_frame_that_pandas_read_from_the_training_file_fits(tmp_path):
    content = "code,member,y\n" + "01,TRUE,0\n02,FALSE,1\n,TRUE,2\n" * 3
    (tmp_path / "t.csv").write_text(content)
    assert main(["train", str(tmp_path / "t.csv"), "--model", str(tmp_path / "m"), "--text", "code"]) == 0
    frame, model = pd.read_csv(io.StringIO(content)), cperceptron.load(tmp_path / "m")
    assert (model.predict(frame) == frame["y"]).all()
    as_written = pd.read_csv(io.StringIO(content), dtype=str)
    np.testing.assert_array_equal(model.decision_function(frame), model.decision_function(as_written))


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: state["labels"].pop(),
        lambda state: state["labels"].append("plum"),
        lambda state: state["columns"]["features"].pop(),
        lambda state: state["columns"]["features"][0].update(scale=0),
        lambda state: state["columns"]["features"][0].update(column=9),
        lambda state: state.pop("columns"),
    ],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    cperceptron.load(HERE / "fruit.npz").save(tmp_path / "m")
    _, kind, state = modelfile.read(tmp_path / "m")
    damage(state)
    modelfile.write(tmp_path / "m", kind, state)
    with pytest.raises(ValueError, match="damaged"):
        cperceptron.load(tmp_path / "m")
