"""JSON Lines and ARFF, whose libraries give a row at a time. The rows are kept as Arrow text."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from cperceptron._support.extras import require
from cperceptron.table import arrow
from cperceptron.table.column import Column
from cperceptron.table.source import MAX_COLUMNS, Table

JSON_COMMENTS = ("#", "//", "```")
_BATCH_ROWS = 4096
_DECLARATION = re.compile(r"(?i)\s*(@relation|@attribute)\s+(.*)")
_DATE_OR_INTEGER = re.compile(r"""(?i)^('.*?'|".*?"|\S+)\s+(date\b.*|integer)$""")

Record = tuple[int, dict[str, Any]]  # a line's number, and its cells by name


def read_json_lines(path: Path, decimal: str) -> Table:
    names, batches = _collect(_json_records(path, decimal))
    return _table(names, batches, decimal)


def _json_records(path: Path, decimal: str) -> Iterator[Record]:
    """Takes an object on each line, or one array of objects, which are then numbered in place of lines."""
    # Arrow's reader refuses NaN, and a key with numbers and words. Here numbers stay as they were written.
    fraction: Any = str if decimal == "." else methodcaller("replace", ".", decimal)
    decode = json.JSONDecoder(parse_float=fraction, parse_int=str, parse_constant=str).decode
    with path.open(encoding="utf-8-sig") as file:
        is_array = file.read(4096).lstrip().startswith("[")
        file.seek(0)
        for line, text in enumerate([file.read()] if is_array else file, 1):
            if text.isspace() or text.startswith(JSON_COMMENTS):
                continue
            try:
                for number, record in enumerate(decode(text), 1) if is_array else [(line, decode(text))]:
                    if not isinstance(record, dict):
                        raise ValueError(f"row {number} is not a JSON object")
                    yield number, _flat(record)
            except RecursionError:
                raise ValueError(f"line {line} is nested too deeply") from None
            except json.JSONDecodeError as error:
                raise ValueError(
                    f"line {error.lineno if is_array else line} is not valid JSON ({error.msg}); "
                    "the file must have one whole object on each line, or be one array of objects"
                ) from None


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """The keys of an inner object become columns such as "user.age". A list or a boolean stays JSON text."""
    cells = {}
    for key, value in record.items():
        if isinstance(value, str):
            # A text that was cut short may end in half an emoji.
            cells[prefix + key] = value if value.isascii() else value.encode(errors="replace").decode()
        elif isinstance(value, dict):
            cells.update(_flat(value, f"{prefix}{key}."))
        else:
            cells[prefix + key] = "" if value is None else json.dumps(value, ensure_ascii=False)
    return cells


def read_arff(path: Path) -> Table:
    arff = require("arff", "cli")
    number = 0

    def lines(file: Iterable[str]) -> Iterator[str]:
        nonlocal number
        for line in file:
            number += 1
            # liac-arff knows no dates, cuts the fraction off an "integer", and wants a space after a keyword.
            if declared := _DECLARATION.match(line):
                line = declared[1] + " " + _DATE_OR_INTEGER.sub(r"\1 string", declared[2].strip())
            yield line

    with path.open(encoding="utf-8-sig") as file:
        try:
            content = arff.load(lines(file), return_type=arff.DENSE_GEN)
            names = [name for name, _ in content["attributes"]]
            rows = (["" if cell is None else str(cell) for cell in row] for row in content["data"])
            _, batches = _collect((number, dict(zip(names, row, strict=True))) for row in rows)
        except UnicodeError:
            raise
        except (arff.ArffException, ValueError) as error:
            # Its own `str` fails on a line that holds a percent sign.
            fault = getattr(error, "message", "Bad declaration at line %d.")
            fault = fault.replace("line %d", f"line {number}")
            raise ValueError(f"this is not valid ARFF: {fault[:200]}") from None
    table = _table(names, batches, ".")
    table.categorical = {at for at, (_, kind) in enumerate(content["attributes"]) if isinstance(kind, list)}
    return table


def _collect(records: Iterator[Record]) -> tuple[list[str], list[tuple[Any, dict[str, Any]]]]:
    """All the names, and batches of line numbers and of columns by name."""
    names, batches, last = dict[str, None](), [], None
    while batch := list(islice(records, _BATCH_ROWS)):
        numbers, rows = zip(*batch, strict=True)
        present = dict.fromkeys(chain.from_iterable(rows))
        names.update(present)
        if len(names) > MAX_COLUMNS:
            break  # `Table` refuses so many
        last = last or list(rows[0])[-1:]
        columns = {name: arrow.strings([cells.get(name, "") for cells in rows]) for name in present}
        batches.append((np.array(numbers), columns))
    # The first row's last key stays last, as the default label.
    return sorted(names, key=lambda name: [name] == last), batches


def _table(names: list[str], stored: list[tuple[Any, dict[str, Any]]], decimal: str) -> Table:
    if not names:
        raise ValueError("the table has no rows")

    def batches(positions: Sequence[int]) -> Iterator[list[Column]]:
        for rows, columns in stored:
            absent = pa.nulls(len(rows), pa.string())
            yield [
                Column(table.names[p], columns.get(names[p], absent), rows, decimal, True) for p in positions
            ]

    table = Table([name.strip() for name in names], len(names), len(names), batches)
    return table
