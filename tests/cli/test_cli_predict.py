"""One output row belongs to one input row."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cperceptron
from cperceptron.table import predicting
from cperceptron.table.read import delimited

SIGNS = "a,b,y\n1,1,up\n2,2,up\n-1,-1,down\n-2,-2,down\n"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b\n,\n2,2\n-2,-2\n", ["", "up", "down"]),
        (",\n2,2\n-2,-2\n", ["", "up", "down"]),
        ("a,b\n2,2\n\n  \n# a remark\n-2,-2\n,\n\n", ["up", "", "", "", "down"]),
        ("Title\n\na,b\n\n2,2\na,b\n-2,-2\n", ["", "up", "", "down"]),
        ("a,b\n,\n", []),
    ],
)
def test_a_row_without_data_gets_an_empty_line(shell, content, expected):
    shell.train(SIGNS)
    assert shell.predict(content).out.splitlines() == ["prediction", *expected]


def test_rows_line_up_across_batches(shell, monkeypatch):
    shell.train(SIGNS)
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 64)
    monkeypatch.setattr(delimited, "_BATCH_ROWS", 1)
    monkeypatch.setattr(predicting, "_SCORES_AT_ONCE", 6)
    empty = {0, 7, 8, *range(30, 70)}
    rows = [["", "", ""] if n in empty else [f"r{n}", n % 2 * 4 - 2, n % 2 * 4 - 2] for n in range(100)]
    expected = ["," if n in empty else f"r{n},{['down', 'up'][n % 2]}" for n in range(100)]
    out = shell.predict([["id", "a", "b"], *rows], "--copy", "id").out
    assert out.splitlines() == ["id,prediction", *expected]


@pytest.mark.parametrize("flags", [["--no-header"], []])
@pytest.mark.parametrize("first", ["c900,2.5,,", "c900,,,"])
def test_a_sparse_first_row_is_not_a_title(shell, first, flags):
    shell.train([[f"c{n}", n - 15, n % 7, n % 5, int(n > 15)] for n in range(30)])
    result = shell.predict(f"{first}\nc901,-2,-2,4\n", *flags)
    assert len(result.out.split()) == 3
    assert "title" not in result.err


def test_copied_cells_keep_their_spelling_and_stay_text(shell):
    shell.train(SIGNS)
    written = {"007": "007", "1.50": "1.50", "=A1": "'=A1", " @x": "' @x", 'a,"b"\nc': 'a,"b"\nc', "": ""}
    csv.writer(table := io.StringIO()).writerows([["a", "b", "=Id"], *([2, 2, cell] for cell in written)])
    out = shell.predict(table.getvalue(), "--copy", "=id", "--copy", "1").out
    expected = [["'=Id", "a", "prediction"], *([cell, "2", "up"] for cell in written.values())]
    assert list(csv.reader(io.StringIO(out))) == expected
    assert "--copy: the table has no column 'z'" in shell.predict_error(SIGNS, "--copy", "z")


def test_copy_from_parquet_but_not_from_svmlight(shell):
    shell.train(SIGNS)
    pq.write_table(pa.table({"id": [2**62 + 1, None], "a": [2, -2], "b": [2, -2]}), file := io.BytesIO())
    out = shell.predict(file.getvalue(), "--copy", "id", "--copy", "a").out
    assert out == f"id,a,prediction\n{2**62 + 1},2,up\n,-2,down\n"
    shell.train("1 1:1\n-1 2:1\n")
    assert "--copy is for tables" in shell.predict_error("1 1:1\n", "--copy", "1")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("well, it was good\n", ["fine"]),
        ("well, it was good\noh, so bad\n", ["fine", "poor"]),
        ('good\n\n"so" bad, bad; bad\n# good,good\n', ["fine", "", "poor", "fine"]),
        ('"good,\nand good"\nbad\n', ["fine", "poor"]),
        ('Review\n"well, good"\nbad\n', ["fine", "poor"]),
        ("id,review\n1,good\n2,bad\n", ["fine", "poor"]),
        ("it was good, fine\nit was bad, poor\nso bad, poor\n", ["fine", "poor", "poor"]),
    ],
)
def test_a_model_of_text_takes_a_text_on_each_line(shell, content, expected):
    reviews = [[f"film {n} was very {['bad', 'good'][n % 2]}", ["poor", "fine"][n % 2]] for n in range(40)]
    shell.train([["review", "verdict"], *reviews])
    result = shell.predict(content)
    assert result.out.splitlines()[1:] == expected
    assert ("accuracy" in result.err) == ("fine" in content)


@pytest.mark.parametrize("labels", ["ab", "abc"])
def test_probabilities(shell, labels):
    rng = np.random.default_rng(0)
    y = rng.integers(len(labels), size=300)
    x = rng.normal(y, 0.8)
    shell.train([["x", "y"], *zip(x, np.array([*labels])[y], strict=True)])
    out = shell.predict([["x"], *zip(x)], "--probabilities", "--scores").out
    written = pd.read_csv(io.StringIO(out))
    probabilities = written[[f"probability_{label}" for label in labels]].to_numpy()
    model = cperceptron.load("model.npz")
    np.testing.assert_allclose(probabilities, model.predict_proba(x))
    np.testing.assert_allclose(written.filter(like="score").squeeze(), model.decision_function(x))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert written["prediction"].tolist() == model.classes[probabilities.argmax(axis=1)].tolist()
    assert probabilities.max(axis=1).mean() == pytest.approx(
        (probabilities.argmax(axis=1) == y).mean(), abs=0.1
    )


def test_a_model_of_the_first_release_has_weights_but_no_probabilities(shell):
    stored = Path(__file__).parents[1] / "table"
    result = shell.run("predict", stored / "fruit.npz", stored / "fruit.csv", "--probabilities")
    assert (result.status, result.out) == (1, "")
    assert "probabilit" in result.err
    assert "colour = yellow" in shell.run("explain", stored / "fruit.npz", "--class", "banana").out
