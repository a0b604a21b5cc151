"""Tables as R, pandas, NumPy and `cat` write them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file, load_digits

import cperceptron


def joined(rows, separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def scores(shell, houses):
    return shell.predict(houses, "--scores").out


@pytest.mark.parametrize("separator", ["\t", " ", ";"])
def test_r_gives_row_names_no_header(shell, houses, separator):
    shell.train(houses)
    clean = scores(shell, houses)
    rows = [[area, price, f'"{town}"', verdict] for area, price, town, verdict in houses]
    table = joined([rows[0], *([f'"{n}"', *row] for n, row in enumerate(rows[1:], 1))], separator)
    assert shell.train(table)["left_out"] == {"1": "identifiers"}
    assert scores(shell, houses) == scores(shell, table) == clean


def test_a_header_that_lacks_a_name_is_not_shifted(shell, houses):
    assert "3 names for 4 columns" in shell.train_error(joined([houses[0][:3], *houses[1:]], "\t"))


def test_columns_lined_up_with_spaces(shell, houses):
    rows = [[area, price, verdict] for area, price, _, verdict in houses]
    shell.train(rows)
    clean = scores(shell, rows)
    table = "".join(f"{area:>12} {price:>7}  {verdict:<8}\r\n" for area, price, verdict in rows)
    shell.train(table)
    assert scores(shell, rows) == scores(shell, table) == clean


def test_joined_files_repeat_their_header(shell, houses):
    shell.train(houses)
    clean = scores(shell, houses)
    table = [*houses[:30], houses[0], *houses[30:]]
    assert shell.train(table)["rows"] == 60
    lines = clean.splitlines()
    assert scores(shell, table).splitlines() == [*lines[:30], ",", *lines[30:]]


def test_joined_files_of_text_alone_ask_about_their_header(shell):
    rows = [["sky", "play"], *[["sun", "yes"], ["rain", "no"], ["fog", "no"]] * 4] * 2
    assert "--header" in shell.train_error(rows)
    summary = shell.train(rows, "--header")
    assert (summary["rows"], summary["classes"]) == (24, ["no", "yes"])


@pytest.mark.parametrize("name", ["X", "...1", "No.", "#", None])
def test_row_numbers_do_not_give_the_label_away(shell, houses, name):
    rows = [[n, *row] for n, row in enumerate(sorted(houses[1:], key=lambda row: row[-1]), 1)]
    summary = shell.train([[name, *houses[0]], *rows] if name else rows)
    assert summary["left_out"] == {name or "1": "identifiers"}


def test_a_coordinate_named_x_is_a_feature(shell):
    rows = [["X", "Y", "side"], *([n * 7 % 31, n % 5, n % 2] for n in range(30))]
    assert shell.train(rows)["numeric_columns"] == ["X", "Y"]


def test_a_named_pandas_index_is_not_the_label(shell, houses):
    table = pd.DataFrame(houses[1:], columns=houses[0]).set_index("town").to_parquet()
    summary = shell.train(table)
    assert (summary["label"], summary["text_columns"]) == ("verdict", {"town": 3})


@pytest.mark.parametrize("codes", [["1.1", "1.10", "1.2"], ["001", "01", "1"]])
def test_codes_that_are_equal_as_numbers_stay_apart(shell, codes):
    rows = [["kind", "code"], *[[kind, code] for kind, code in zip("abc", codes, strict=True)] * 8]
    assert sorted(shell.train(rows)["classes"]) == codes
    assert shell.predict(rows).out.split()[1:4] == codes


@pytest.mark.parametrize("labels", [("01", "02"), ("1,0", "2,0")])
def test_a_label_is_known_after_a_spreadsheet_rewrites_it(shell, labels):
    shell.train(joined([["x", "y"], *([n, labels[n > 5]] for n in range(12))], ";"))
    assert "100.00% (2 of 2" in shell.predict("x,y\n0,1\n11,2\n").err


@pytest.mark.parametrize("names", [[400.5, 402.1, 410], [2020, 2005, 1990]])
def test_a_header_of_uneven_numbers_is_not_taken_for_data(shell, names):
    values = np.random.default_rng(0).normal(size=(30, 3)).round(2)
    rows = [[*names, "class"], *([*row, "ab"[n % 2]] for n, row in enumerate(values))]
    assert "--header" in shell.train_error(rows)
    assert shell.train(rows, "--header")["classes"] == ["a", "b"]


def test_a_missing_code_with_a_decimal_comma(shell):
    table = "x;y\n1,5;a\n-99,9;a\n2,5;b\n3,5;b\n"
    assert shell.train(table, "--missing=-99,9")["missing_values"] == {"x": 1}


@pytest.mark.parametrize("form", ["R$ {}.50", "USD {}", "₹{}", "{}\N{NO-BREAK SPACE}€"])
def test_money_is_not_dropped_as_identifiers(shell, form):
    rows = [["pay", "age", "y"], *([form.format(n), n % 7, n % 2] for n in range(10, 50))]
    assert shell.train(joined(rows, "\t"))["numeric_columns"] == ["pay", "age"]


def test_numbers_in_an_unknown_grouping_are_not_dropped_as_identifiers(shell):
    rows = [["pay", "age", "y"], *([f"1,{n},000", n % 7, n % 2] for n in range(10, 50))]
    assert "row 2, column 'pay'" in shell.train_error(joined(rows, "\t"))


def test_a_matrix_is_not_shifted_when_index_zero_never_occurs(shell):
    X, y = load_digits(return_X_y=True)
    dump_svmlight_file(X, y, "digits")
    assert shell.run("train", "digits", "--model", "model.npz", "--max-iter", 10).status == 0
    model = cperceptron.load("model.npz")
    with pytest.raises(ValueError, match=r"X\[:, 1:64\]"):
        model.predict(X)
    assert (model.predict(X[:, 1:64]) == y).mean() > 0.9


def test_an_svmlight_model_reads_its_input_as_svmlight(shell):
    shell.train("1 1:1\n-1 2:1\n")
    assert len(shell.predict("1\n").out.split()) == 2
    assert "line 1" in shell.predict_error("1:1 2:1\n2:1\n")


def test_a_file_on_standard_input_is_not_overwritten(shell, houses, monkeypatch):
    shell.train(houses)
    with open("data.csv", encoding="utf-8") as file:
        monkeypatch.setattr("sys.stdin", file)
        assert "would overwrite" in shell.error("predict", "model.npz", "-", "--out", "data.csv")


def test_a_row_that_equals_a_header_of_numbers_is_data(shell):
    assert shell.train("0,1,2\n" + "0,1,2\n5,3,1\n" * 3, "--header")["rows"] == 6
