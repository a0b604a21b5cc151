"""svmlight (LIBSVM) files, split and converted by Arrow's kernels a batch of lines at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cperceptron._support.extras import require
from cperceptron.table import arrow
from cperceptron.table.column import PLAIN_NUMBER, Column
from cperceptron.table.messages import quoted

MAX_INDEX = 2**31 - 2  # so that the width fits 32 bits
_BATCH_CHARACTERS = 2**22
_ROW = re.compile(rf"\s*[-+0-9.,eE]+\s+(qid:\d+\s+)?\d+:{PLAIN_NUMBER.pattern}(\s+\d+:|\s*$|\s*#)")
_QUERY = re.compile(r"\sqid:\S*")
# A label, perhaps a weight and a tag, a bar, and then a namespace or a name:value that is no time of day.
_VOWPAL_WABBIT = re.compile(
    r"\s*([-+0-9.:,]+ +){1,3}('?\w+ ?)?\|([^\s|]+ +[^\s|]|( +[^\s|]+)*? +(?!\d\d?:\d\d\b)[^\s|:]+:[-+]?\.?\d)"
)


def resembles(path: Path) -> bool:
    """Raises for the formats that look like it, and would otherwise be misread as tables."""
    with path.open(encoding="utf-8-sig") as file:
        sample = file.read(2**16).splitlines()
    # A row may be a label alone.
    rows = list(islice((x for x in sample if len(x.partition("#")[0].split()) > 1 or "," in x[:9]), 20))

    def most_match(pattern: str | re.Pattern[str]) -> bool:
        return sum(bool(re.match(pattern, row)) for row in rows) * 2 > len(rows)

    for name, pattern in ("Vowpal Wabbit", _VOWPAL_WABBIT), ("fastText", r"__label__[^\s,;|]+ "):
        if most_match(pattern):
            raise ValueError(
                f"this looks like {name}'s format, which is not supported; save it as CSV or svmlight, "
                "or give `format='csv'` if it is a table"
            )
    return most_match(_ROW)


def batches(path: Path) -> Iterator[tuple[Any, Column]]:
    done = 0
    with path.open(encoding="utf-8-sig") as file:
        while batch := file.readlines(_BATCH_CHARACTERS):
            bare = (line.partition("#")[0].strip() for line in batch)
            numbered = [(n, line) for n, line in enumerate(bare, done + 1) if line]
            done += len(batch)
            if numbered:
                rows, labels = _parse_or_blame(numbered)
                yield (
                    rows,
                    Column("label", arrow.from_numpy(labels + 0.0), np.array([n for n, _ in numbered])),
                )


def _parse_or_blame(numbered: list[tuple[int, str]]) -> tuple[Any, Any]:
    try:
        return _parse([_QUERY.sub("", line, count=1) if "q" in line else line for _, line in numbered])
    except (ValueError, OverflowError) as error:
        if len(numbered) > 1:  # bisect the batch to find the line at fault
            _parse_or_blame(numbered[: len(numbered) // 2])
            _parse_or_blame(numbered[len(numbered) // 2 :])
            raise
        number, line = numbered[0]
        if isinstance(error, OverflowError):
            raise ValueError(f"line {number} has a feature index above the limit of {MAX_INDEX:,}") from None
        if re.match(r"-?\d+(,-?\d+)+(\s+\d+:|$)", line):
            raise ValueError(
                f"line {number}, {quoted(line)}, has several labels; multi-label svmlight is not supported"
            ) from None
        raise ValueError(
            f"line {number}, {quoted(line)}, is not 'label index:value ...': {str(error)[:100]}"
        ) from None


def _parse(lines: list[str]) -> tuple[Any, Any]:
    """CSR rows whose column j holds the index written as j, and their labels."""
    words = pc.ascii_split_whitespace(arrow.strings(lines))
    starts = arrow.to_numpy(words.offsets)
    is_label = np.zeros(starts[-1], bool)
    is_label[starts[:-1]] = True
    labels = arrow.to_numpy(words.values.filter(arrow.from_numpy(is_label)).cast(pa.float64()))
    pairs = pc.split_pattern(words.values.filter(arrow.from_numpy(~is_label)), ":")
    if len(pairs) and (np.diff(arrow.to_numpy(pairs.offsets)) != 2).any():
        raise ValueError("a feature needs one colon")
    indices, values = arrow.to_numpy(pairs.values.cast(pa.float64())).reshape(-1, 2).T
    if not (np.isfinite(values).all() and np.isfinite(labels).all()):
        raise ValueError("a value is not finite")
    if not ((indices >= 0) & (indices == np.floor(indices))).all():
        raise ValueError("an index is negative or not whole")
    if indices.max(initial=0) > MAX_INDEX:
        raise OverflowError
    parts = values.copy(), indices.astype(np.int32), starts - np.arange(len(starts))
    rows = require("scipy.sparse", "cli").csr_matrix(parts, (len(lines), int(indices.max(initial=0)) + 1))
    rows.sum_duplicates()  # which also sorts each row
    if rows.nnz < len(values):
        raise ValueError("an index occurs twice")
    return rows, labels
