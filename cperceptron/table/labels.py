"""The label column: which classes it holds, and whether it can be a label at all."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from cperceptron.table.categories import Categories, count
from cperceptron.table.column import Column, NotANumberError, quoted
from cperceptron.table.features import FEW, refuse_strays

MAX_CLASSES = 10_000


def learn_classes(column: Column, as_text: bool, notes: list[str]) -> Categories:
    """`as_text` is the user's word that the values are classes, whatever they look like."""
    distinct, counts = count(column)
    label = f"the label column {quoted(column.name)}"
    many = f"{label} has {len(counts):,} different values in {len(column):,} rows"
    if len(counts) > MAX_CLASSES:
        raise ValueError(f"{many}, and the limit is {MAX_CLASSES:,} classes; choose another with --label")
    if not as_text:
        if _measurements(distinct, counts):
            raise ValueError(
                f"{many}, so it looks like measurements or identifiers; choose another with --label, "
                "or name it with --text if these really are classes"
            )
        try:
            refuse_strays(column, distinct, counts)
        except NotANumberError as error:
            _, words = distinct.parse()
            if counts[words].max() == 1:  # a word that recurs among numbers is a class
                raise NotANumberError(f"{error}, though the other labels are") from None
    cells = zip(distinct.cells.to_pylist(), counts.tolist(), strict=True)
    classes = Categories.learn(column.name, cells, frozenset(), notes)
    if len(classes.spellings) < 2:
        raise ValueError(f"{label} holds only {quoted(classes.spellings[0])}; training needs two classes")
    sizes = np.bincount(classes.codes(distinct), counts)
    if len(column) > FEW and len(lone := np.flatnonzero(sizes == 1)):
        more = f", and so do {len(lone) - 1:,} more" if len(lone) > 1 else ""
        notes.append(f"the class {quoted(classes.spellings[lone[0]])} has a single row{more}")
    return classes


def _measurements(distinct: Column, counts: NDArray[np.int64]) -> bool:
    if len(counts) <= FEW:
        return False
    rows_a_class = counts.mean()
    values, words = distinct.parse()
    if rows_a_class < 2 or len(words) or not np.isfinite(values).all():
        return bool(rows_a_class < 2)
    # Class numbers are whole, and either run with few gaps or have many rows each.
    return bool((values != values.round()).any() or (rows_a_class < 5 and np.ptp(values) > 2 * len(values)))
