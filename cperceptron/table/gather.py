"""Reads a whole table for training: numeric columns as float64, times as stored, and the rest as text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from cperceptron.table import arrow
from cperceptron.table.column import MISSING, Column
from cperceptron.table.findings import Findings
from cperceptron.table.labels import check_class_count
from cperceptron.table.messages import quoted
from cperceptron.table.parallel import thread_map
from cperceptron.table.source import Table

_TOTALS = frozenset({"total", "totals", "grand total", "sum"})


def gather(
    table: Table, positions: Sequence[int], text: set[int], missing: tuple[str, ...], findings: Findings
) -> list[Column]:
    """The columns at `positions`, of which the first is the label, in the rows that have a label."""
    no_label = frozenset({""}) if positions[0] in text else MISSING

    def read(positions: Sequence[int], text: set[int]) -> list[list[Column]]:
        def convert(batch: list[Column]) -> tuple[list[Column], int]:
            batch = [replace(column, missing=missing) for column in batch] if missing else batch
            unlabelled = batch[0].is_in(no_label)
            batch = [column[~unlabelled] for column in batch] if unlabelled.any() else batch
            rows = batch[0].rows  # one array for all the columns, to save memory
            cells = (_numbers_or_text(c, p in text) for c, p in zip(batch, positions, strict=True))
            kept = [replace(c, cells=x, rows=rows) for c, x in zip(batch, cells, strict=True)]
            return kept, int(unlabelled.sum())

        batches, labels, findings.unlabelled = [], set(), 0
        for batch, n_unlabelled in thread_map(convert, table.batches(positions)):
            labels.update(batch[0].cells.unique().to_pylist())
            check_class_count(batch[0].name, len(labels))  # before the rest of a large file is read
            findings.unlabelled += n_unlabelled
            if len(batch[0]):
                batches.append(batch)
        return batches

    batches = read(positions, text | {positions[0]})
    if not batches:
        no_labels = f"no row has a label in column {quoted(table.names[positions[0]])}"
        raise ValueError(no_labels if findings.unlabelled else "the table has no rows")
    rows = np.concatenate([batch[0].rows for batch in batches])
    pieces = dict(zip(positions, zip(*batches, strict=True), strict=True))
    # A column with numbers in one batch and words in another is read again, as it was written.
    if mixed := [p for p in positions if len({piece.cells.type for piece in pieces[p]}) > 1]:
        again = [positions[0], *mixed]
        pieces.update(zip(again, zip(*read(again, set(again)), strict=True), strict=True))
    columns = [
        replace(parts[0], cells=pa.chunked_array([part.cells for part in parts]), rows=rows)
        for parts in pieces.values()
    ]
    return _without_totals(columns, findings)


def _numbers_or_text(column: Column, as_text: bool) -> Any:
    if pa.types.is_temporal(column.cells.type) and not as_text:
        return column.cells
    if column.decimal and not as_text and not column.starts_with_word():
        values, words = column.parse()
        if not len(words):
            return arrow.from_numpy(values)
    return column.text()


def _without_totals(columns: list[Column], findings: Findings) -> list[Column]:
    for column in columns:
        is_total = (
            column.cells.type == pa.string() and column.cells[-1].as_py().strip(" :").lower() in _TOTALS
        )
        if is_total and column.cells.index(column.cells[-1]).as_py() == len(column) - 1 > 1:
            findings.notes.append(f"row {column.rows[-1]} was skipped as a row of totals")
            return [column[:-1] for column in columns]
    return columns
