"""`cperceptron.table.train`."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import cperceptron
from cperceptron.cli import main
from cperceptron.table import train


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    size, colour = rng.normal(50, 10, 200).round(2), rng.choice(["red", "blue"], 200)
    kind = np.digitize(size + 10 * (colour == "red") + rng.normal(0, 3, 200), [50, 62])
    return pd.DataFrame({"size": size, "kind": np.array(["low", "mid", "top"])[kind], "colour": colour})


@pytest.mark.parametrize("form", [None, pd.DataFrame, pl.from_pandas, pa.table, lambda f: f.to_dict("list")])
def test_any_table_gives_the_commands_model_and_report(frame, form, tmp_path, capsys):
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    flags = ["--label", "kind", "--holdout", "0.3", "--seed", "3", "--margin", "1", "--json"]
    assert main(["train", str(path), "--model", str(tmp_path / "m"), *flags]) == 0
    model = train(form(frame) if form else path, "kind", holdout=0.3, random_state=3, margin=1)
    assert {"model": str(tmp_path / "m"), **model.report} == json.loads(capsys.readouterr().out)
    expected = cperceptron.load(tmp_path / "m").decision_function(frame)
    np.testing.assert_array_equal(model.decision_function(frame), expected)


def test_a_test_table_may_be_a_frame_or_a_file(frame, tmp_path):
    frame[150:].to_csv(tmp_path / "t.csv", sep="!")
    for test, options in (frame[150:], {}), (tmp_path / "t.csv", {"separator": "!"}):
        model = train(frame[:150], "kind", test=test, **options)
        assert (model.report["test_rows"], model.report["test_accuracy"]) == (50, model.score(frame[150:]))


@pytest.mark.parametrize(
    "labels", [[False, True], [0.5, 2.0], ["1", "2"], [3, 7], pd.Categorical([True, False])]
)
def test_predictions_have_the_type_of_the_frames_labels(labels, tmp_path):
    table = pd.DataFrame({"x": [-1, 1], "y": labels})
    train(table).with_missing(["none"]).save(tmp_path / "m")
    model = cperceptron.load(tmp_path / "m")
    assert [*map(repr, model.predict(table).tolist())] == [*map(repr, table["y"].tolist())]
    assert model.weights(table["y"][1])["x"] > 0


def test_weights_by_name_add_up_to_the_scores(frame):
    model = train(frame, "kind")
    assert model.feature_names == ["size", "colour = blue", "colour = red"]
    base, larger, red = model.decision_function(
        [[50, "blue"], [50 + frame["size"].std(ddof=0), "blue"], [50, "red"]]
    )
    for at, label in enumerate(model.classes):
        weights = model.weights(label)
        assert list(weights.values()) == sorted(weights.values(), reverse=True)
        assert weights["size"] == pytest.approx(larger[at] - base[at], rel=1e-5)
        assert weights["colour = red"] - weights["colour = blue"] == pytest.approx(red[at] - base[at])
    with pytest.raises(ValueError, match="give a label"):
        model.weights()


def test_a_model_of_one_column_takes_a_list(frame):
    model = train(frame, "kind", ignore="colour")
    for cells in (
        [20, 90],
        np.array([20, 90]),
        pd.Series([20, 90]),
        pl.Series([20, 90]),
        [[20, "x"], [90, "x"]],
    ):
        assert model.predict(cells).tolist() == ["low", "top"]


def test_class_weights_go_by_label(frame):
    plain, heavy = (train(frame, "kind", class_weight={"top": weight}) for weight in (1, 10))
    assert (heavy.predict(frame) == "top").sum() > (plain.predict(frame) == "top").sum()


def test_an_integer_names_a_column_of_a_frame_without_names(frame):
    assert train(frame.set_axis(range(3), axis=1), 1).spellings == ["low", "mid", "top"]
    assert train(frame.set_axis([3, 1, 2], axis=1), 1).spellings == ["low", "mid", "top"]


def test_a_useless_model_warns():
    with pytest.warns(UserWarning, match="no better than guessing"):
        train({"x": [0, 0, 1, 1] * 10, "y": [0, 1] * 20})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "sort"}, "`label`: the table has no column 'sort'"),
        ({"label": 1}, "by its name"),
        ({"holdout": 30}, "holdout must be"),
        ({"holdout": 0.3, "test": {}}, "not both"),
        ({"max_iters": 3}, "unexpected keyword argument 'max_iters'"),
        ({"max_iter": 0}, "max_iter must be"),
        ({"separator": ";"}, "already in memory"),
        ({"test": "t.csv", "format": "xml"}, "format must be"),
        ({"class_weight": {"huge": 2}}, "no class 'huge'"),
    ],
)
def test_bad_options_are_refused(frame, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        train(frame, **options)


@pytest.mark.parametrize("cells", ["red", 5, None, {0: "red", 1: "green"}, {"red", "green"}])
def test_a_column_must_be_a_list_of_cells(cells):
    model = train({"colour": ["red", "green"] * 3, "y": [0, 1] * 3})
    with pytest.raises(TypeError, match="column 'colour' must be a list of cells"):
        model.predict({"colour": cells})


def test_the_bins_of_pandas_cut_are_categories():
    model = train(pd.DataFrame({"age": pd.cut([5, 50] * 3, [0, 18, 99]), "y": [0, 1] * 3}))
    assert model.feature_names == ["age = (0, 18]", "age = (18, 99]"]


def test_an_empty_json_array_has_no_rows(tmp_path):
    (tmp_path / "none.json").write_text("[]\n")
    with pytest.raises(ValueError, match=r"the table has no rows$"):
        train(tmp_path / "none.json")


def test_a_sheet_of_notes_gets_advice_about_sheets_and_not_separators(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["Sales by month"]}).to_excel(book, sheet_name="About", index=False)
        pd.DataFrame({"x": [1, 2], "y": [0, 1]}).to_excel(book, sheet_name="Data", index=False)
    with pytest.raises(ValueError, match=r"a label and a feature \(of the sheets 'About', 'Data'"):
        train(tmp_path / "book.xlsx")


@pytest.mark.parametrize("words", ["-999", -999, [-999], ("unknown", "-999")])
def test_more_missing_words_are_given_as_to_train(words):
    model = train({"size": [1, 2, 8, 9], "kind": [*"aabb"]})
    scores = model.with_missing(words).decision_function({"size": [-999, 9]})
    np.testing.assert_array_equal(scores, model.decision_function({"size": [None, 9]}))


@pytest.mark.parametrize(
    "kind", [pl.Float32, pl.Int128, pl.Boolean, pl.String, pl.Categorical, pl.Date, pl.Datetime("ns")]
)
@pytest.mark.parametrize("text", [(), "cell"])
def test_polars_columns_are_read_as_arrows_are(kind, text):
    cells = pl.Series([None, *range(3)] * 10)
    cells = (cells.cast(pl.String) if kind == pl.Categorical else cells).cast(kind)
    table = pl.DataFrame({"cell": cells, "label": [*"aabb"] * 10})
    plain = table.cast({pl.Int128: pl.Int64}).to_arrow()
    model, expected = train(table, text=text), train(plain, text=text)
    assert model.weights() == expected.weights()
    np.testing.assert_array_equal(model.decision_function(table), expected.decision_function(plain))


def test_a_polars_nan_is_no_label_even_as_text():
    table = pl.DataFrame({"size": [1, 2, 5, 8, 9], "kind": [0.5, 0.5, np.nan, 1.5, 1.5]})
    assert train(table, text="kind").spellings == ["0.5", "1.5"]


@pytest.mark.parametrize("odd", [0, 1500])
def test_one_cell_in_another_spelling_is_read_wherever_it_lies(odd):
    table = {"day": ["2024-01-31", "2024-03-01"] * 1000, "price": ["$5", "$1000"] * 1000, "y": [0, 1] * 1000}
    expected = train(table).weights()
    table["day"][odd], table["price"][odd + 1] = "31 Jan 2024", "$1,000.00"
    assert train(table).weights() == expected
