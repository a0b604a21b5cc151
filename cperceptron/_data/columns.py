"""The used columns of a wide sparse space, numbered anew, so that memory follows them and not the width."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron import _core
from cperceptron._data import arrays, rows, sparse
from cperceptron._support import checks, records, threads

if TYPE_CHECKING:
    from numpy.typing import NDArray

_FIRST_CAPACITY = 1024
_FEWEST_COLUMNS, _FEWEST_WEIGHTS = 2**15, 2**20  # Less than that is not worth renumbering.


def is_wide(n_features: int, n_vectors: int) -> bool:
    return n_features >= _FEWEST_COLUMNS and n_features * n_vectors >= _FEWEST_WEIGHTS


class UsedColumns:
    """Each used column has a slot, from 1. Slot 0 stands for all the others, and its weights stay zero.

    Columns are only ever added, so a model can share this with the stream that it came from.
    """

    def __init__(self, width: int, columns: NDArray[np.int64] | None = None) -> None:
        self.width = width
        self._fill(
            np.empty(0, np.int64) if columns is None else columns, _FIRST_CAPACITY if columns is None else 1
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.width, self.columns)

    @property
    def columns(self) -> NDArray[np.int64]:
        return self._table.columns

    @property
    def n_slots(self) -> int:
        return self._table.count + 1

    def copy(self) -> UsedColumns:
        return UsedColumns(self.width, self.columns)

    def _fill(self, columns: NDArray[np.int64], capacity: int) -> None:
        table = _core.kernels.SlotTable(max(capacity, len(columns)))
        table.add(columns, np.empty_like(columns))
        self._table = table

    def add(self, indices: NDArray[Any]) -> NDArray[Any] | None:
        """The slots of these columns. None means that over half of the width is used, which saves nothing."""
        slots, done = np.empty_like(indices), 0
        while (done := done + self._table.add(indices[done:], slots[done:])) < len(indices):
            if 2 * self._table.count >= self.width:
                return None
            self._fill(self.columns, min(4 * self._table.capacity + _FIRST_CAPACITY, self.width // 2 + 1))
        return slots

    def slots(self, indices: NDArray[Any], n_slots: int, n_jobs: int | None = 1) -> NDArray[Any]:
        """The slots of these columns among the first `n_slots`."""
        found, table = np.empty_like(indices), self._table
        threads.over_rows(
            lambda a, b: table.look_up(indices[a:b], found[a:b], n_slots), len(found), 8, n_jobs
        )
        return found

    def narrowed(self, data: rows.Data, n_slots: int) -> rows.Data:
        """The rows with slots for columns."""
        if not data.is_sparse:
            data = rows.read(sparse.from_dense(data.matrix), data.name, n_jobs=data.n_jobs)
        if not data.is_checked:
            data.check()
        return data.renumbered(self.slots(sparse.indices(data.matrix), n_slots, data.n_jobs), n_slots)


def _load(state: records.State) -> UsedColumns:
    width = checks.integer("width", state["width"], at_least=1)
    columns = arrays.convert(checks.array("columns", state["columns"], "i", (None,)), np.int64)
    used = UsedColumns(width, columns)
    if len(used.columns) != len(columns) or ((columns < 0) | (columns >= width)).any():
        raise ValueError("a column is there twice, or does not exist")
    return used


SAVED = records.optional(records.saved(_load, lambda used: {"width": used.width, "columns": used.columns}))
