"""The label column: which classes it holds, and whether it can be a label at all."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from cperceptron.table.categories import FEW_VALUES, Categories, value_counts
from cperceptron.table.column import Column, NotANumberError
from cperceptron.table.messages import quoted

MAX_CLASSES = 10_000


def check_class_count(name: str, n_values: int) -> None:
    if n_values > MAX_CLASSES:
        raise ValueError(
            f"the label column {quoted(name)} has too many different values: "
            f"the limit is {MAX_CLASSES:,} classes; choose another with `label`"
        )


def learn_classes(column: Column, as_text: bool, notes: list[str]) -> Categories:
    """With `as_text`, the values are classes, whatever they look like."""
    distinct, counts = value_counts(column)
    label = f"the label column {quoted(column.name)}"
    many = f"{label} has {len(counts):,} different values in {len(column):,} rows"
    check_class_count(column.name, len(counts))
    if not as_text:
        values, _ = distinct.parse()
        if _are_measurements(values, counts):
            raise ValueError(
                f"{many}, so it looks like measurements or identifiers; choose another with `label`, "
                "or name it with `text` if these really are classes"
            )
        words = np.isnan(values)
        # A word that recurs among numbers is a class.
        if words.any() and counts[words].max() == 1 and counts[~words].sum() > 3 * words.sum():
            stray = int(np.isnan(column.parse()[0]).argmax())
            raise NotANumberError(f"{column.describe(stray)} is not a number, though the other labels are")
    classes = Categories.learn(column.name, distinct.cells.to_pylist(), frozenset(), as_text, notes)
    if len(classes.spellings) < 2:
        raise ValueError(f"{label} holds only {quoted(classes.spellings[0])}; training needs two classes")
    sizes = np.bincount(classes.codes(distinct), counts)
    if len(column) > FEW_VALUES and len(lone := np.flatnonzero(sizes == 1)):
        more = f", and so do {len(lone) - 1:,} more" if len(lone) > 1 else ""
        notes.append(f"the class {quoted(classes.spellings[lone[0]])} has a single row{more}")
    return classes


def _are_measurements(values: NDArray[np.float64], counts: NDArray[np.int64]) -> bool:
    rows_a_class = counts.mean()
    if len(counts) <= FEW_VALUES or rows_a_class < 2:
        return len(counts) > FEW_VALUES
    numbers = values[np.isfinite(values)]
    if len(numbers) <= FEW_VALUES:
        return False
    # Class numbers are whole, and either run with few gaps or have many rows each.
    return bool((numbers % 1).any() or (rows_a_class < 5 and np.ptp(numbers) > 2 * len(numbers)))
