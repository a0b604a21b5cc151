"""What training makes of each kind of column, and what it says about it."""

import numpy as np
import pytest

import cperceptron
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


@pytest.mark.parametrize("dress", ["({})", "{}-", "<{}"])
def test_formatted_numbers_do_not_become_categories(shell, houses, dress):
    assert "row 2, column 'x'" in shell.train_error(with_column(houses, "x", dress.format))


@pytest.mark.parametrize("form", ["1.2.{}", "A{}", "{}-40-77", "{}-20"])
def test_codes_are_text(shell, houses, form):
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


@pytest.mark.parametrize("flags", [[], ["--text", "y"]])
@pytest.mark.parametrize("n_rare", [1, 2, 30])
@pytest.mark.parametrize("pair", [("1.1", "1.10"), ("1.10", "1.1"), ("a", "A"), ("yes", "yes."), ("7", "07")])
def test_labels_that_look_alike_are_two_classes_however_rare(shell, pair, n_rare, flags):
    rows = [["x", "y"], *[[0, pair[0]]] * 30, *[[1, pair[1]]] * n_rare]
    report = shell.train(rows, *flags)
    assert sorted(report["classes"]) == sorted(pair)
    assert any("kept apart" in note for note in report["notes"]) != bool(flags)


@pytest.mark.parametrize("n_long", [1, 30])
@pytest.mark.parametrize("pair", [("1", "1.0"), ("a b", "a  b"), ("\xe9", "e\u0301")])
def test_one_value_takes_its_shortest_spelling_unless_it_is_declared_text(shell, pair, n_long):
    rows = [["x", "y"], *[[1, pair[1]]] * n_long, *[[0, pair[0]]] * 5, *[[2, "9"]] * 5]
    assert set(shell.train(rows)["classes"]) == {pair[0], "9"}
    assert set(shell.train(rows, "--text", "y")["classes"]) == {*pair, "9"}


def test_a_new_spelling_is_matched_loosely_unless_the_column_is_declared_text(shell):
    rows, new = [["x", "y"], *[["red", "a"], ["blue", "b"]] * 5], "x,y\nRED,A\nBlue,b\n"
    shell.train(rows)
    assert "(2 of 2 rows)" in shell.predict(new).err
    shell.train(rows, "--text", "x", "--text", "y")
    notes = shell.predict(new).err
    assert "2 in 'x'" in notes
    assert "1 row had a label that the model does not know" in notes


def test_a_rare_value_is_not_taken_for_a_common_one_that_looks_like_it(shell):
    rows = [["x", "y"], *([f"v{i % 30}", i % 2] for i in range(120)), ["V0", 1], ["w", 1]]
    assert shell.train(rows)["text_columns"] == {"x": 31}


@pytest.mark.parametrize("form", ["{:+}%", "{}W", "{}GB", "{} kg", "${}", "{} \N{DEGREE SIGN}C", "{} km/h"])
@pytest.mark.parametrize("n_values", [4, 60])
def test_numbers_with_one_unit_train_as_the_bare_numbers_do(shell, houses, form, n_values):
    def scores(form):
        rows = with_column(houses, "x", lambda i: form.format(i % n_values - 2.5) if i else "NA")
        assert "x" in shell.train(rows)["numeric_columns"]
        return shell.predict(rows, "--scores").out

    assert scores(form) == scores("{}")


@pytest.mark.parametrize(
    ("form", "stray"),
    [("{}GB", "1TB"), ("{}.4W", "1.2kW"), ("+{}%", "0.5"), ("${}", "£5"), ("{}kg", "heavy")],
)
def test_a_cell_with_another_unit_is_named(shell, houses, form, stray):
    rows = with_column(houses, "x", form.format)
    shell.train(rows)
    rows[7][0] = stray
    assert f"row 8, column 'x': '{stray}'" in shell.predict_error(rows)
    assert f"row 8, column 'x': '{stray}'" in shell.train_error(rows)


def test_a_few_multiples_of_a_unit_are_an_error_but_ordinals_are_categories(shell, houses):
    assert "'1TB'" in shell.train_error(with_column(houses, "x", lambda i: ["60GB", "500GB", "1TB"][i % 3]))
    report = shell.train(with_column(houses, "x", lambda i: ["1st", "2nd", "3rd"][i % 3]))
    assert report["text_columns"]["x"] == 3


@pytest.mark.parametrize("unit", ["", " €"])
def test_a_decimal_mark_in_doubt_is_the_training_files(shell, unit):
    values = ["5.222,30", "9.100,50", "7.000,25", "120,75", "480,10", "300,00"]
    shell.train("x\ty\n" + "".join(f"{x}{unit}\t{'ab'[i > 2]}\n" for i, x in enumerate(values)))
    assert shell.predict(f"x\n8.500{unit}\n7.200{unit}\n450{unit}\n", "--header").out.split()[1:] == [
        "a",
        "a",
        "b",
    ]
    assert shell.predict("x\n8.500\n7.25\n").out.split()[1:] == ["b", "b"]  # this file shows its own
    assert shell.predict("x\n8.500\n", "--decimal", ".").out.split()[1:] == ["b"]
    model = cperceptron.load("model.npz")
    assert model.predict({"x": ["8.500", "450"]}).tolist() == ["a", "b"]
    assert model.predict({"x": [8.125, "450"]}).tolist() == ["b", "b"]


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
