"""Workbooks, JSON Lines, Feather and ARFF give the model that the same table gives as CSV."""

import gzip
import io
import json
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

import cperceptron
from cperceptron.table import train
from cperceptron.table.read import records, workbook


def frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0]).astype({"floor_area": float, "price": int})


def typed(rows):
    return [rows[0], *frame(rows).itertuples(index=False)]


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def book(**sheets):
    made = openpyxl.Workbook()  # its first sheet stays empty
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    return written(made.save)


def json_lines(rows):
    return frame(rows).to_json(orient="records", lines=True)


def arff(rows, row="{}, {}, '{}', {}"):
    return (
        "% houses\n\n@RELATION\thouses\n@attribute\t'floor_area' integer\n@ATTRIBUTE price NUMERIC\n"
        "@attribute town string\n@attribute verdict {no, sí}\n@data\n% a remark\n"
    ) + "".join(row.format(*cells) + "\n" for cells in rows[1:])


FORMS = {
    "workbook": lambda rows: book(data=typed(rows)),
    "workbook of text cells": lambda rows: book(data=rows),
    "workbook with a title and a margin": lambda rows: book(
        hidden=[[1, 2]], data=[[], [None, "Houses"], [], *([None, *row] for row in typed(rows))]
    ),
    "workbook with decimal commas in text cells": lambda rows: book(
        data=[[area.replace(".", ","), *rest] for area, *rest in rows]
    ),
    "json lines": json_lines,
    "json lines in a code fence": lambda rows: f"```json\n{json_lines(rows)}```\n",
    "json array": lambda rows: frame(rows).to_json(orient="records", indent=2),
    "json lines from Windows": lambda rows: json_lines(rows).replace("\n", "\r\n\r\n").encode("utf-16"),
    "gzipped json lines": lambda rows: gzip.compress(json_lines(rows).encode("utf-8-sig")),
    "feather": lambda rows: written(
        frame(rows).set_axis(range(120, 0, -2)).astype({"town": "category"}).to_feather
    ),
    "feather from Polars": lambda rows: written(
        pl.from_pandas(frame(rows)).cast({"town": pl.Categorical}).write_ipc
    ),
    "arff": arff,
    "sparse arff": lambda rows: arff(rows, "{{0 {}, 1 {}, 2 '{}', 3 {}}}").replace(", 3 no", ""),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_format_gives_the_csv_files_model_and_predictions(shell, houses, form, monkeypatch):
    monkeypatch.setattr(records, "_BATCH_ROWS", 7)
    shell.train(houses)
    clean = shell.predict(houses, "--scores").out
    other = FORMS[form](houses)
    assert shell.predict(other, "--scores").out == clean
    assert shell.train(other)["rows"] == 60
    assert shell.predict(houses, "--scores").out == clean


def test_the_index_that_dask_writes_is_no_feature(shell, houses):
    import dask.dataframe as dd

    rows = frame(houses).sort_values("verdict", ignore_index=True)
    dd.from_pandas(rows, npartitions=1).to_parquet("parts")
    content = Path("parts/part.0.parquet").read_bytes()
    report = shell.train(content)
    assert (report["label"], report["numeric_columns"]) == ("verdict", ["floor_area", "price"])
    # Release 0.1.0 took it for a feature, and its models still find it.
    train(pq.read_table("parts/part.0.parquet"), "verdict").save("model.npz")
    assert "__null_dask_index__" in cperceptron.load("model.npz").columns
    assert len(shell.predict(content).out.split()) == 61


def test_sheets(shell, houses):
    content = book(notes=[["x", "y"], [1, "a"], [2, "b"]], data=typed(houses))
    report = shell.train(content)
    assert report["rows"] == 2
    assert "'notes' was read; see --sheet" in report["notes"][0]
    assert "see --sheet" in shell.train_error(content, "--label", "verdict")
    assert shell.train(content, "--sheet", "data")["rows"] == 60
    assert "the workbook has 'Sheet', 'notes', 'data'" in shell.train_error(content, "--sheet", "other")


def test_a_workbooks_cells(shell):
    cells = {
        1234567890123: "1234567890123",
        0.125: "0.125",
        "007": "007",
        True: "TRUE",
        date(2024, 2, 1): "2024-02-01",
        datetime(2024, 2, 1, 9, 30): "2024-02-01 09:30:00",
        time(9, 30): "09:30:00",
        timedelta(hours=30, minutes=5): "30:05:00",
        "#DIV/0!": "#DIV/0!",
    }
    shell.train("x,y\n1,a\n2,b\n")
    out = shell.predict(book(data=[["x", "cell"], *([1, cell] for cell in cells)]), "--copy", "cell").out
    assert out.splitlines()[1:] == [f"{text},a" for text in cells.values()]
    assert "row 5, column 'x': 'oops'" in shell.predict_error(book(data=[[], ["x"], [1], [2], ["oops"], [3]]))


def test_a_number_in_a_workbook_does_not_take_the_decimal_comma_of_its_text(shell):
    shell.train("x,z,y\n1.125,0.5,a\n2.375,1.5,b\n")
    expected = shell.predict("x,z\n1.125,0.5\n2.375,1.5\n", "--scores").out
    assert shell.predict(book(data=[["x", "z"], [1.125, "0,5"], [2.375, "1,5"]]), "--scores").out == expected


def test_json_text_may_end_in_half_an_emoji(shell):
    assert shell.train('{"x": 1, "y": "é\\ud83d"}\n{"x": 2, "y": "b"}\n')["classes"] == ["b", "é?"]


def test_a_workbook_has_limits(shell, houses, monkeypatch):
    far = openpyxl.Workbook()
    far.active["A1"] = far.active["XFD1048576"] = 1
    assert "limit" in shell.train_error(written(far.save))
    monkeypatch.setattr(workbook, "MAX_BYTES", 10_000)
    assert "limit for a workbook" in shell.train_error(book(data=houses))


def test_json_keys_may_be_nested_absent_or_late(shell):
    rows = [{"user": {"age": n}, "new": n % 3 == 0, "y": int(n > 5)} for n in range(12)]
    rows[2]["user"]["age"], rows[3]["user"]["age"], rows[4]["user"] = float("nan"), "NA", {}
    rows[10]["late"], rows[11]["late"] = 1, 2
    report = shell.train("\n".join(map(json.dumps, rows)))
    assert (report["label"], report["missing_values"]) == ("y", {"user.age": 3, "late": 10})
    assert report["text_columns"] == {"new": 2}


def test_arff_says_which_columns_are_categories(shell):
    head = (
        "@relation r\n@attribute code {1,2,3}\n@attribute day date 'yyyy-MM-dd'\n@attribute y {a,b}\n@data\n"
    )
    report = shell.train(head + "1,2024-01-05,a\n2,2024-01-05,b\n3,2024-01-05,a\n?,2024-01-05,a\n1,?,?\n")
    assert (report["text_columns"], report["unlabelled_rows"]) == ({"code": 4}, 1)


def archive(file):
    with zipfile.ZipFile(file, "w") as packed:
        packed.writestr("data.csv", "x,y\n1,a\n2,b\n")


ARFF = "@relation r\n@attribute x numeric\n@attribute y {a,b}\n@data\n1,a\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"x": 1, "y": "a"}\n\n{"x": 2, "y"\n', "line 3"),
        ('{"x": 1, "y": "a"}\n[1]\n', "row 2 is not a JSON object"),
        ('[\n {"x": 1, "y": "a"},\n {"x": 2 "y": "b"}\n]', "line 3 is not valid JSON"),
        (ARFF + "2,c\n", "line 6"),
        (ARFF + "2%,b\n", "line 6"),
        (ARFF + "2,5%s,b\n", "line 6"),
        (ARFF + "2,'5%d,b\n", "line 6"),
        (ARFF.replace("@data", ""), "not valid ARFF"),
        (ARFF.removesuffix("1,a\n"), "no rows"),
        ("@relation \n", "not valid ARFF"),
        (b"ARROW1\0\0 cut short", "not a readable Feather file"),
        (written(archive), "unpack it"),
        (book(), "the workbook is empty"),
    ],
    ids=range(13),
)
def test_a_broken_file_names_its_fault(shell, content, message):
    assert message in shell.train_error(content)
