"""svmlight (LIBSVM) files, handed to scikit-learn's reader a batch of lines at a time."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from cperceptron._support.extras import require
from cperceptron.table import arrow
from cperceptron.table.column import PLAIN_NUMBER, Column
from cperceptron.table.messages import quoted

MAX_INDEX = 2**31 - 2  # scikit-learn reads an index as a C int
_BATCH_CHARACTERS = 2**22
_ROW = re.compile(rf"\s*[-+0-9.,eE]+\s+(qid:\d+\s+)?\d+:{PLAIN_NUMBER.pattern}(\s+\d+:|\s*$|\s*#)")


def resembles(path: Path) -> bool:
    with path.open(encoding="utf-8-sig") as file:
        sample = file.read(2**16).splitlines()
    # A row may be a label alone.
    rows = list(islice((x for x in sample if len(x.partition("#")[0].split()) > 1 or "," in x[:9]), 20))
    return sum(bool(_ROW.match(row)) for row in rows) * 2 > len(rows)


def batches(path: Path) -> Iterator[tuple[Any, Column]]:
    done = 0
    with path.open(encoding="utf-8-sig") as file:
        while batch := file.readlines(_BATCH_CHARACTERS):
            numbered = [(n, line) for n, line in enumerate(batch, done + 1) if line.partition("#")[0].strip()]
            done += len(batch)
            if numbered:
                rows, labels = _parse(numbered)
                yield (
                    rows,
                    Column("label", arrow.from_numpy(labels + 0.0), np.array([n for n, _ in numbered])),
                )


def _parse(numbered: list[tuple[int, str]]) -> tuple[Any, Any]:
    load = require("sklearn.datasets", "cli").load_svmlight_file
    try:
        # Left alone, the reader guesses the base anew for each batch. This keeps the indices as written.
        rows, labels = load(io.BytesIO("".join(line for _, line in numbered).encode()), zero_based=True)
        if rows.shape[1] > MAX_INDEX + 1:
            raise OverflowError
        if not (np.isfinite(rows.data).all() and np.isfinite(labels).all()):
            raise ValueError("a value is not finite")
        return rows, labels
    except (ValueError, OverflowError) as error:
        if len(numbered) > 1:  # bisect the batch to find the line at fault
            _parse(numbered[: len(numbered) // 2])
            _parse(numbered[len(numbered) // 2 :])
            raise
        number, line = numbered[0]
        if isinstance(error, OverflowError):
            raise ValueError(f"line {number} has a feature index above the limit of {MAX_INDEX:,}") from None
        raise ValueError(
            f"line {number}, {quoted(line.strip())}, is not 'label index:value ...': {str(error)[:100]}"
        ) from None
