"""What training makes of each kind of column, and what it says about it."""

import numpy as np
import pytest

from cperceptron._support import modelfile
from cperceptron.table import examples
from cperceptron.table.encoders import numeric


def with_column(rows, name, cell):
    return [[name, *rows[0]], *([cell(i), *row] for i, row in enumerate(rows[1:]))]


def test_the_summary_reports_the_preparation(shell, houses):
    rows = with_column(with_column(houses, "code", "H-{}".format), "HouseId", lambda i: 7 * i)
    rows = with_column(with_column(rows, "country", lambda i: "X"), "spare", lambda i: "")
    rows[1][4], rows[2][4], rows[3][-1], rows[4][-1] = "NA", " ", "", "NA"
    report = shell.train(rows)
    assert (report["rows"], report["unlabelled_rows"], report["features"]) == (58, 2, 5)
    assert report["numeric_columns"] == ["floor_area", "price"]
    assert report["text_columns"] == {"town": 3}
    assert report["missing_values"] == {"floor_area": 2}
    assert report["left_out"] == {
        "spare": "empty",
        "country": "one value",
        "HouseId": "identifiers",
        "code": "identifiers",
    }
    words = shell.run("train", "data.csv", "--model", "model.npz").out
    for part in (
        "column 8, 'verdict'",
        "2 skipped",
        "3 indicators",
        "2 missing numbers",
        "'code' (identifiers)",
    ):
        assert part in words


@pytest.mark.parametrize("cell", ["oops", "#DIV/0!", "about 12", "inf", "1e999", "\uff11\uff12", "12,5"])
@pytest.mark.parametrize("row", [1, 30, 60])
def test_a_stray_cell_is_named(shell, houses, cell, row):
    houses[row][0] = f'"{cell}"'
    error = shell.train_error(houses)
    assert f"row {row + 1}, column 'floor_area'" in error
    assert "--missing" in error


@pytest.mark.parametrize("dress", ["{} kg", "${}", "({})", "{}-", "{}%", "<{}"])
def test_formatted_numbers_do_not_become_categories(shell, houses, dress):
    assert "row 2, column 'x'" in shell.train_error(with_column(houses, "x", dress.format))


@pytest.mark.parametrize("form", ["2024-01-{:02}", "{:02}.01.2024", "1/{}/2024", "1.2.{}", "A{}"])
def test_dates_and_codes_are_text(shell, houses, form):
    assert shell.train(with_column(houses, "x", lambda i: form.format(i % 15 + 1)))["text_columns"]["x"] == 15


def test_a_word_that_fills_most_of_a_numeric_column_is_named_and_the_flags_settle_it(shell, houses):
    rows = with_column(houses, "age", lambda i: "unknown" if i % 3 else i)
    assert "row 3, column 'age': 'unknown'" in shell.train_error(rows)
    assert shell.train(rows, "--ignore", "AGE")["left_out"] == {"age": "ignored"}
    assert "age" in shell.train(rows, "--text", "1")["text_columns"]
    assert shell.train(rows, "--missing", "unknown")["missing_values"] == {"age": 40}
    assert "40 missing numbers" in shell.predict(rows).err


def test_a_number_can_mean_missing(shell, houses):
    houses[1][1], houses[2][1] = "-999", "-999.0"
    assert shell.train(houses, "--missing", "-999")["missing_values"] == {"price": 2}


def test_a_few_numbers_and_words_are_categories(shell, houses):
    report = shell.train(with_column(houses, "doors", lambda i: ["2", "4", "more"][i % 3]))
    assert report["text_columns"]["doors"] == 3
    assert "mixes numbers and words" in report["notes"][0]


def test_a_typo_joins_its_value_but_two_common_spellings_stay_apart(shell):
    report = shell.train([[i, "yes" if i else "Yes."] for i in range(20)] + [[-1, "no"]] * 9, "--no-header")
    assert report["classes"] == ["no", "yes"]
    assert "'Yes.' was read as 'yes'" in report["notes"][0]
    assert shell.train([[i % 2, "aA"[i % 2]] for i in range(20)])["classes"] == ["A", "a"]


@pytest.mark.parametrize(
    "labels", [["no", "yes"], ["FALSE", "TRUE"], ["-1", "+1"], ["02", "10.0"], ["Na", "None"]]
)
def test_labels_are_spelled_as_in_the_table(shell, labels):
    rows = [["x", "y"], *([i % 2, labels[i % 2]] for i in range(6))]
    shell.train(rows)
    assert shell.predict(rows).out.split() == ["prediction", *labels * 3]


def test_na_is_a_class_when_the_label_is_declared_text(shell):
    rows = [["x", "region"], *([i % 2, ["EU", "NA"][i % 2]] for i in range(6))]
    assert shell.train(rows, "--text", "region")["classes"] == ["EU", "NA"]
    assert "(6 of 6 rows)" in shell.predict(rows).err


def test_labels_that_cannot_be_classes_are_refused(shell, houses, monkeypatch):
    assert "measurements" in shell.train_error(houses, "--label", "floor_area")
    assert "measurements" in shell.train_error([[i, i % 30 / 7] for i in range(900)])
    assert "limit is 10,000 classes" in shell.train_error([[i % 7, i] for i in range(10_001)], "--text", "2")
    assert "only 'a'" in shell.train_error("1,a\n2,a\n")
    assert "no row has a label" in shell.train_error("x,y\n1,\n2,NA\n")
    assert "row 4, column '2': 'l'" in shell.train_error("1,0\n2,1\n3,0\n4,l\n5,1\n")
    assert "row 2, column 'y': '-'" in shell.train_error("x,y\n-,-\n" + "1,0\n2,1\n" * 2)
    assert "its columns are 'floor_area'" in shell.train_error(houses, "--label", "colour")
    monkeypatch.setattr(examples, "MAX_WEIGHTS", 4)
    assert "limit of 4 weights" in shell.train_error(houses)


def test_many_categories_train_sparsely_and_rare_ones_get_no_indicator(shell):
    shops = np.concatenate([np.arange(6000) % 1000, np.arange(1000, 1100)])
    rows = [["shop", "y"], *([f"shop {shop}", shop % 2] for shop in shops)]
    assert shell.train(rows)["features"] == 1000
    result = shell.predict(rows)
    assert result.out.split()[1:6001] == ["0", "1"] * 3000
    assert "100 in 'shop'" in result.err


@pytest.mark.parametrize("unit", [1e-300, 1, 1e300])
def test_any_scale_is_standardised(shell, unit):
    assert shell.train([[(1e6 + i) * unit, "ab"[i > 4]] for i in range(10)])["train_accuracy"] == 1


def test_a_long_column_gets_its_mean_and_deviation_from_all_its_blocks(shell, monkeypatch):
    monkeypatch.setattr(numeric, "_BLOCK", 7)
    values = 1e6 + np.arange(100.0) ** 2
    values[10:30] = np.nan
    shell.train([[value, "ab"[i % 2]] for i, value in enumerate(values.tolist())])
    (feature,) = modelfile.read("model.npz")[2]["columns"]["features"]
    assert [feature["mean"], feature["scale"]] == pytest.approx(
        [np.nanmean(values), np.nanstd(values)], 1e-12
    )
