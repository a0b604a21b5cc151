"""Files as people save them give the clean file's model, or a message that names the cause."""

import bz2
import gzip
import io
import lzma
import random
import unicodedata

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cperceptron.table.read import delimited, open_file
from cperceptron.table.read.options import Hints, ReadOptions


def text(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def cells(rows, change):
    return [[change(cell) for cell in row] for row in rows]


def parquet(rows, **options):
    frame = pd.read_csv(io.StringIO(text(rows))).astype({"town": "category"})
    return frame.set_axis([f"house {i}" for i in frame.index]).to_parquet(**options)


def german(cell):
    return f"{int(cell):,}".replace(",", ".") if cell.isdigit() else cell.replace(".", ",")


FORMS = {
    "semicolons": lambda rows: text(rows, ";"),
    "tabs": lambda rows: text(rows, "\t"),
    "bars": lambda rows: text(rows, "|"),
    "space after separator": lambda rows: text(rows, ", "),
    "quoted": lambda rows: text(cells(rows, '"{}"'.format)),
    "space, then quoted": lambda rows: text(cells(rows, '"{}"'.format), ", "),
    "decimal commas": lambda rows: text(cells(rows, lambda c: c.replace(".", ",")), ";"),
    "quoted decimal commas": lambda rows: text(cells(rows, lambda c: f'"{c.replace(".", ",")}"')),
    "thousands points": lambda rows: text(cells(rows, german), ";"),
    "thousands commas": lambda rows: text(cells(rows, lambda c: f'"{int(c):,}"' if c.isdigit() else c)),
    "crlf": lambda rows: text(rows, end="\r\n"),
    "cr": lambda rows: text(rows, end="\r"),
    "mixed line ends": lambda rows: text(rows[:9], end="\r\n") + text(rows[9:]).rstrip(),
    "blank lines": lambda rows: "\n" + text(rows[:9]) + "\n  \n,,,\n" + text(rows[9:]) + ",,,\n,\n\n",
    "trailing separator": lambda rows: text(rows, end=",\n"),
    "title": lambda rows: 'Houses, "final" list\n\n' + text(rows, ";"),
    "padded title": lambda rows: "Houses,,,\nYear,2020,,\n,,,\n" + text(rows),
    "comments": lambda rows: "# Exported: 2020-09-01\n# From: a, b, c, d, e\n" + text(rows),
    "sep line": lambda rows: "sep=;\n" + text(rows, ";"),
    "code fence": lambda rows: f"```csv\n{text(rows)}```\n",
    "totals": lambda rows: text([*rows, ["Total", "123456", "", "60"]]),
    "byte-order mark": lambda rows: text(rows).encode("utf-8-sig"),
    "utf-16": lambda rows: text(rows, "\t", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda rows: text(rows).encode("utf-16-le"),
    "cp1252": lambda rows: text(rows).encode("cp1252"),
    "gzip": lambda rows: gzip.compress(text(rows).encode("utf-16")),
    "bzip2": lambda rows: bz2.compress(text(rows).encode()),
    "xz": lambda rows: lzma.compress(text(rows).encode()),
    "parquet": parquet,
    "gzipped parquet": lambda rows: gzip.compress(parquet(rows, row_group_size=7)),
}
HEADERS = {
    "no header": lambda rows: text(rows[1:]),
    "no header, decimal commas": lambda rows: text(cells(rows[1:], lambda c: c.replace(".", ",")), ";"),
    "no header, title": lambda rows: "Houses,,,\n" + text(rows[1:]),
    "no header, trailing separator": lambda rows: text(rows[1:], end=",\n"),
    "other spelling": lambda rows: text([[" Floor Area", "PRICE ", "Town", "Verdict"], *rows[1:]]),
    "decomposed accents": lambda rows: text(rows[:50]) + unicodedata.normalize("NFD", text(rows[50:])),
}


@pytest.mark.parametrize("form", [*FORMS, *HEADERS])
def test_a_form_gives_the_clean_files_model_and_predictions(shell, houses, form):
    shell.train(houses)
    clean = shell.predict(houses, "--scores").out
    other = {**FORMS, **HEADERS}[form](houses)
    if form == "blank lines":
        lines = clean.splitlines()
        assert shell.predict(other, "--scores").out.splitlines() == [*lines[:9], *",,,", *lines[9:]]
    elif form != "totals":
        assert shell.predict(other, "--scores").out == clean
    assert shell.train(other)["rows"] == 60
    assert shell.predict(houses, "--scores").out == clean


def test_blocks_and_batches_do_not_change_the_model_or_the_row_numbers(shell, houses, monkeypatch):
    rows = [
        [*houses[0], "doors"],
        *([*row, "many" if i > 40 else f"0{i % 2}"] for i, row in enumerate(houses[1:])),
    ]
    shell.train(rows, "--label", "verdict")
    whole = shell.predict(rows, "--scores").out
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 128)
    monkeypatch.setattr(delimited, "_BATCH_ROWS", 1)
    assert shell.train(rows, "--label", "verdict")["text_columns"]["doors"] == 3
    assert shell.predict(rows, "--scores").out == whole
    rows[50][1] = "oops"
    gaps = "Title\n" + text(rows[:20]) + "\n  \n# a remark\n" + text(rows[20:])
    assert "row 55, column 'price': 'oops'" in shell.predict_error(gaps)


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        ("España", "cp1252"),
        ("crème brûlée", "cp1252"),
        ("ÄÖÜ €", "cp1252"),
        ("£5 Łódź 東京", "utf-8"),
        ("Москва", "utf-16-be"),
        ("Vuto 👨\u200d💻 ✅", "utf-8"),
    ],
)
def test_labels_keep_their_spelling_even_when_the_first_accent_comes_late(shell, label, encoding):
    report = shell.train(text([["0.5", "plain"]] * 8000 + [["1.5", label]] * 40).encode(encoding))
    assert set(report["classes"]) == {"plain", label}
    assert (encoding in str(report["notes"])) == (encoding == "cp1252")


def test_a_decimal_mark_may_first_show_late(shell):
    start = "x;y\n" + "1;a\n5;b\n" * 9000
    shell.train(start + "1.234;b\n2,5;a\n")
    late = shell.predict("1\n", "--scores").out
    shell.train(start + "1234;b\n2.5;a\n")
    assert shell.predict("1\n", "--scores").out == late
    assert "row 18002, column 'x': '1.234' could have" in shell.train_error(start + "1.234;b\n")


@pytest.mark.parametrize(("label", "encoding"), [("Łódź", "cp1250"), ("Москва", "cp1251"), ("東京", "cp932")])
def test_other_code_pages_need_the_encoding_flag(shell, label, encoding):
    content = f"1,{label}\n2,{label}\n3,b\n4,b\n".encode(encoding)
    result = shell.run("train", shell.write(content), "--model", "model.npz")
    assert "give its --encoding" in result.out + result.err
    assert label in shell.train(content, "--encoding", encoding)["classes"]
    assert "--encoding" in shell.train_error(content, "--encoding", "utf8")


def test_a_character_may_straddle_the_end_of_the_sample(shell):
    assert shell.train("1,a\n" * (2**14 - 1) + "22,é\n")["classes"] == ["a", "é"]


def test_a_late_change_of_encoding_is_refused(shell):
    assert "--encoding" in shell.train_error(("1,é\n2,a\n" * 20_000).encode() + "1,é\n".encode("cp1252"))


def test_messages_name_flags_here_and_keywords_in_python(shell):
    assert "with --header or --no-header" in shell.train_error("red,a\nblue,b\n")
    with (
        pytest.raises(ValueError, match="with `header=True` or `header=False`"),
        open_file("data.csv", ReadOptions(), Hints(), []),
    ):
        pass
    error = shell.train_error("x,y\n1,a\n2,b\n", "--label", "it's `text`")
    assert """--label: the table has no column "it's `text`";""" in error
    assert "give --format csv" in shell.train_error("1 1:1\n-1 2:1\n", "--label", "1")
    assert "--seed must be" in shell.train_error("1,a\n2,b\n", "--seed", "-1")


AMBIGUOUS = {
    "--decimal ,": (text([["x", "y"], *([f'"{i},250"', "ab"[i > 5]] for i in range(1, 10))]), 9),
    "--decimal .": (text([["x", "y"], *([f"{i}.250", "ab"[i > 5]] for i in range(1, 10))], ";"), 9),
    "--separator ,": (text([[str(i), "red;blue", "ab"[i > 5]] for i in range(10)]), 10),
    "--separator space": ("red big a\nblue big b\n" * 2, 4),
    "--header": (text([["a", "length"], *(["ab"[i > 5], str(i)] for i in range(10))]), 10),
    "--no-header": ("red,a\nblue,b\n", 2),
    "--no-quotes": ('a,"hi\n' + "a,ho\nb,hum\n" * 4 + 'b,so" he said\n', 10),
    "--skip-rows 1": ("a,b\n" + "1,2,a\n2,1,b\n" * 3, 6),
}


@pytest.mark.parametrize("flags", AMBIGUOUS)
def test_an_ambiguous_file_names_the_flag_that_settles_it(shell, flags):
    content, rows = AMBIGUOUS[flags]
    assert flags.split()[0] in shell.train_error(content)
    assert shell.train(content, *flags.split())["rows"] == rows


@pytest.mark.parametrize(
    ("content", "label", "rows"),
    [
        ("0,0,0\n0,1,1\n1,0,1\n1,1,0\n", None, 4),
        ("XOR\n\na,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n", "y", 4),
        ("sky,wind,play\n" + "sun,weak,no\nrain,weak,yes\nsun,strong,yes\n" * 2, "play", 6),
        ("sun,weak,no\nrain,weak,yes\nsun,strong,yes\n" * 2, None, 6),
        ("?,?,a\n" + "1,2,a\n2,1,b\n" * 3, None, 7),
        ("0,1,2,3,target\n" + "1.5,2,1,7,a\n2.5,1,3,3,b\n" * 6, "target", 12),
        ("# x,y\n" + "1,a\n2,b\n" * 3, "y", 6),
        ('note,y\n"two\nlines, and ""quotes""",a\nplain,b\nplain,b\nother,a\n', "y", 4),
    ],
)
def test_header_or_data(shell, content, label, rows):
    report = shell.train(content)
    assert (report["label"], report["rows"]) == (label, rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("a,b\n", "no rows"),
        ("a,b,y\n1,2,a\n1,3\n2,1,b\n3,1,b\n", "row 3 has 2 cells where the others have 3"),
        ("1,2\n" + "1,2,a\n2,1,b\n" * 3, "row 1 has 2 cells"),
        ("a,y\n" + "1,a\n2,b\n" * 9 + '3,"b\n4,a\n', "row 20 has a quote"),
        ("a,b,y\n1,2,a\n#N/A,3\n2,1,b\n3,1,b\n", "row 3 has 2 cells"),
        (b"PK\3\4 sheet", "workbook"),
        (bytes(range(256)) * 9, "not text"),
        (gzip.compress(b"1,a\n" * 999, mtime=0)[:-9], "compressed data is damaged"),
        (b"PAR1\x15\0 cut short", "Parquet"),
        ("1," * 2**21 + "\n", "longer than the limit"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_broken_file_names_its_fault(shell, content, message):
    error = shell.train_error(content)
    assert message in error
    assert "data.csv" in error


@pytest.mark.parametrize("name", ["da*a.csv", "[d]ata.csv", "it's.csv", "~", "file:data.csv", "data.parquet"])
def test_a_name_is_only_a_name(shell, houses, name):
    shell.write("1,a\n2,b\n")
    assert "60 trained on" in shell.run("train", shell.write(houses, name), "--model", "m").out


@pytest.mark.parametrize("seed", range(40))
def test_any_few_rows_get_their_own_predictions_or_a_question(shell, seed):
    rng = random.Random(seed)
    kinds = [
        lambda: str(rng.randrange(4)),
        lambda: f"{rng.gauss(0, 9):.2f}",
        lambda: rng.choice(["1.5", "7", "NA", ""]),
        lambda: rng.choice(["red", "light blue", "#00ff00", "it's", "?"]),
        lambda: f"item {rng.randrange(15)}",
    ]
    columns = [*rng.choices(kinds, k=rng.randint(1, 5)), rng.choice([kinds[0], lambda: rng.choice("ab")])]
    rows = [[cell() for cell in columns] for _ in range(40)]
    header, separator = [[f"name {j}" for j in range(len(columns))]] * rng.randrange(2), rng.choice(",;\t")
    report = shell.train(text(header + rows, separator))
    assert (report["rows"], report["label"] is None) == (40, not header)
    _, *expected = shell.predict(text(header + rows, separator), "--scores").out.splitlines()
    for n in 1, 2, 3, 8:
        start, width = rng.randrange(30), len(columns) - rng.randrange(2)
        some = [row[:width] for row in header * rng.randrange(2) + rows[start : start + n]]
        if all(map(any, some)):  # an empty row is no row
            result = shell.run("predict", "model.npz", shell.write(text(some, separator)), "--scores")
            if "--no-header" not in result.err:
                assert result.out.splitlines()[1:] == expected[start : start + n], (some, result.err)


def test_quotes_that_enclose_nothing_are_characters_between_tabs(shell):
    rows = 'a\t"hi\n' + "a\tho\nb\thum\n" * 4 + 'b\tso" he said\n'
    assert shell.train(rows, "--label", "1")["rows"] == 10


def test_parquet_types(shell):
    columns = {
        "tags": [[1], [2], [], [3]],
        "n": pa.array([1, None, 3, 2**60], pa.uint64()),
        "money": pa.array([1, 2, 3, 4], pa.int8()).cast(pa.decimal128(9, 2)),
        "day": pa.array([1, 1, 2, 2], pa.int32()).cast(pa.date32()),
        "void": pa.nulls(4),
        "y": [True, True, False, False],
    }
    pq.write_table(pa.table(columns), file := io.BytesIO())
    assert "column 'tags' holds list" in shell.train_error(file.getvalue())
    report = shell.train(file.getvalue(), "--ignore", "tags")
    assert report["numeric_columns"] == ["n", "money"]
    assert report["time_columns"] == {"day": 3}
    assert report["left_out"] == {"tags": "ignored", "void": "empty"}
    assert report["classes"] == ["false", "true"]
