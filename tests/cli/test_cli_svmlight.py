import gzip

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import cperceptron
from cperceptron.table.read import svmlight

ROWS = "+1 1:1 3:0.5\n-1 2:1\n+1 1:2\n-1 2:1 3:0.5\n-1\n"


@pytest.mark.parametrize(
    "content",
    [
        ROWS.replace("\n", "\r\n").encode("utf-8-sig"),
        ROWS.replace("\n", "\r").encode("utf-16"),
        "# a comment\n\n" + ROWS.replace("\n", " # more\n  \n"),
        ROWS.replace(" ", "\t"),
        ROWS.replace("1 1:", "1 qid:7 1:"),
        ROWS.replace("1:1 3:0.5", "3:0.5 1:1"),
        gzip.compress(ROWS.encode()),
    ],
)
def test_forms_of_one_file(shell, content, monkeypatch):
    assert shell.train(ROWS)["classes"] == ["-1", "1"]
    expected = shell.predict(ROWS, "--scores").out
    monkeypatch.setattr(svmlight, "_BATCH_CHARACTERS", 10)
    shell.train(content)
    result = shell.predict(content, "--scores")
    assert result.out == expected
    assert "(5 of 5 rows)" in result.err


@pytest.mark.parametrize("base", [0, 1])
def test_the_index_base_is_remembered(shell, base):
    rows = "".join(f"{label} {base + label}:1\n" for label in range(3))
    assert shell.train(rows)["index_base"] == base
    assert shell.predict(f"0 {base + 1}:1\n").out == "prediction\n1\n"
    model = cperceptron.load("model.npz")
    for X in np.eye(3), sparse.eye(3, 9):
        np.testing.assert_array_equal(model.predict(X), [0, 1, 2])


def test_a_file_that_counts_from_zero_does_not_fit_a_model_that_counts_from_one(shell):
    shell.train(ROWS)
    assert "line 2 has index 0" in shell.predict_error("1 1:1\n1 0:1\n")


def test_unseen_indices_are_passed_over_and_large_ones_cost_nothing(shell):
    assert shell.train("1 5:1\n-1 2000000000:1\n")["features"] == 2
    result = shell.predict("1 2:9 5:1\n-1 7:9 2000000000:1 2000000001:9\n", "--scores")
    assert result.out == shell.predict("1 5:1\n-1 2000000000:1\n", "--scores").out
    assert "passed over: 3" in result.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 1000000000000:1", "above the limit"),
        ("1 2147483647:1", "above the limit"),
        ("1 3:1 2:1 3:2", "occurs twice"),
        ("1 2.5:1", "not whole"),
        ("1 2:1:3", "one colon"),
        ("1 2", "one colon"),
        ("1,2 1:2", "multi-label"),
        ("1 1:nan", "not finite"),
        ("1 -4:1", "index"),
        ("yes 1:1", "yes"),
    ],
)
def test_a_bad_line_is_named(shell, line, message):
    error = shell.train_error(f"{ROWS}\n{line}\n{ROWS}")
    assert "line 7" in error
    assert message in error


def test_formats_are_not_mistaken_for_each_other(shell):
    times = "1\t12:30\ta\n2\t12:45\tb\n" * 3
    assert shell.train(times)["time_columns"] == {"2": 1}
    assert "trained on a table" in shell.predict_error(ROWS)
    shell.train(ROWS)
    assert "is not 'label index:value" in shell.predict_error(times)
    assert "trained on svmlight" in shell.predict_error(times, "--format", "csv")
    assert "are for tables" in shell.train_error(ROWS, "--label", "1")


def test_rows_are_read_as_scikit_learn_reads_them(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 30)) * 10.0 ** rng.integers(-30, 30, (50, 30)) * (rng.random((50, 30)) < 0.1)
    dump_svmlight_file(X, rng.normal(size=50), str(tmp_path / "f"), query_id=np.arange(50), comment="note")
    ((rows, labels),) = svmlight.batches(tmp_path / "f")
    expected, y = load_svmlight_file(tmp_path / "f", zero_based=True)
    np.testing.assert_array_equal(rows.toarray(), expected.toarray())
    assert labels.cells.to_pylist() == y.tolist()


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        ("1,2 1:2\n2,3 2:1\n", "multi-label svmlight"),
        ("1 | a:1 b:2\n-1 | a:2\n", "Vowpal Wabbit"),
        ("1 2.0 'first|words good film |n length:3\n-1 'second |words bad film\n", "Vowpal Wabbit"),
        ("__label__good a fine film\n__label__bad dull, and long\n", "fastText"),
    ],
)
def test_related_formats_are_named(shell, lines, name):
    assert name in shell.train_error(lines * 5)
    shell.train(ROWS)
    assert name in shell.predict_error(lines * 5)


def test_a_table_divided_by_bars_is_not_vowpal_wabbit(shell):
    assert shell.train("1 | 12:30 | a\n2 | 12:45 | b\n" * 3)["classes"] == ["a", "b"]


def test_values_need_no_scaling(shell):
    heights = [150, 155, 160, 180, 185, 190]
    assert shell.train("".join(f"{int(cm > 170)} 1:{cm}\n" for cm in heights))["train_accuracy"] == 1
