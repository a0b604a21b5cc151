"""Raw data as the preparation sees it, whether it comes from a file or from memory."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence, Set, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cperceptron.table.column import Column
from cperceptron.table.messages import listing, quoted

MAX_COLUMNS = 100_000
_BEYOND_ARROW = ("Object", "Int128", "UInt128")  # Polars' types that are read cell by cell


def name_key(name: str) -> str:
    """Column names with one key differ only in letter case or in how their words are joined."""
    return re.sub(r'[\s_"#-]', "", unicodedata.normalize("NFKC", name).casefold())


@dataclass
class Table:
    header: list[str] | None
    width: int
    filled_width: int  # without the empty columns that separators at the end of each row leave
    batches: Callable[[Sequence[int]], Iterator[list[Column]]]  # reads the columns at these positions
    first_row: int | None = None  # where a sheet's data begins; a batch leaves out the rows that hold none
    categorical: Set[int] = frozenset()  # the columns that the file declares to be categories

    def __post_init__(self) -> None:
        if self.width > MAX_COLUMNS:
            raise ValueError(f"the table has {self.width:,} columns, and the limit is {MAX_COLUMNS:,}")

    @cached_property
    def names(self) -> list[str]:
        """A different name for every column."""
        names, seen = [], Counter[str]()
        for position, name in enumerate(self.header or [""] * self.width):
            name = name or str(position + 1)
            while seen[name]:
                seen[name] += 1
                name = f"{name} ({seen[name]})"
            seen[name] = 1
            names.append(name)
        return names

    def find(self, names: Sequence[str]) -> list[int | None]:
        """The position of each name: of the same spelling, or else of the only one with its key."""
        exact = {name: position for position, name in enumerate(self.names)}
        wanted, alike = set(names), dict[str, list[int]]()
        for name, position in exact.items():
            if name not in wanted:
                alike.setdefault(name_key(name), []).append(position)
        n_wanted = Counter(name_key(name) for name in wanted - exact.keys())
        only = {key: found[0] for key, found in alike.items() if len(found) == n_wanted[key] == 1}
        return [exact.get(name, only.get(name_key(name))) for name in names]

    def position(self, column: str, option: str) -> int:
        """The column that a user means by a name, or by a number counted from 1."""
        (found,) = self.find([column])
        if found is not None:
            return found
        if column.isdecimal() and 1 <= int(column) <= self.width:
            return int(column) - 1
        known = f"it has no header, so give a number from 1 to {self.filled_width}"
        if self.header:
            known = f"its columns are {listing(self.names)}"
        raise ValueError(f"`{option}`: the table has no column {quoted(column)}; {known}")


@dataclass(frozen=True)
class SparseRows:
    """Batches of CSR rows whose column j holds the index written as j, each with its labels."""

    batches: Iterator[tuple[Any, Column]]


def arrow_table(
    header: list[str],
    read: Callable[[Sequence[int]], Iterator[Sequence[Any]]],
    first_row: int,
    decimal: str | None = None,
) -> Table:
    """A table over typed Arrow arrays, which `read` gives batch by batch."""

    def batches(positions: Sequence[int]) -> Iterator[list[Column]]:
        row = first_row
        for arrays in read(positions):
            rows = np.arange(row, row := row + len(arrays[0]))
            yield [
                Column(table.names[p], _without_views(cells), rows, decimal or ".", decimal is not None)
                for p, cells in zip(positions, arrays, strict=True)
            ]

    table = Table([name.strip() for name in header], len(header), len(header), batches)
    return table


def _without_views(cells: Any) -> Any:
    """Polars writes text as views, which few of Arrow's kernels take."""
    if pa.types.is_dictionary(cells.type) and cells.type.value_type == pa.string_view():
        return cells.cast(pa.dictionary(cells.type.index_type, pa.string()))
    return cells.cast(pa.string()) if cells.type == pa.string_view() else cells


def in_memory(data: Any) -> Table:
    """A data frame or a mapping of named columns, or else a 2-D array or a list of rows."""
    if isinstance(data, pa.Table | pa.RecordBatch):
        names, columns = data.column_names, data.columns
    elif isinstance(data, Mapping) or hasattr(data, "columns"):
        names = list(data if isinstance(data, Mapping) else data.columns)
        if len(set(names)) < len(names):
            raise ValueError("the table has two columns with one name")
        columns = [_cells(name, data[name]) for name in names]
    else:
        rows = data if isinstance(data, np.ndarray) else np.array(data, object)
        if rows.ndim != 2:
            raise ValueError("expected a data frame, a dict of columns, or rows of equal length")
        names, columns = [], list(rows.T)
    if len(set(map(len, columns))) > 1:
        raise ValueError("the table's columns differ in length")
    if not columns or not len(columns[0]):
        raise ValueError("the table has no rows")

    def batches(positions: Sequence[int]) -> Iterator[list[Column]]:
        rows = np.arange(len(columns[0]))
        yield [_column(table.names[position], columns[position], rows) for position in positions]

    # pandas numbers the columns of a frame that has no names.
    named = names != list(range(len(names)))
    header = [str(name).strip() for name in names] if named else None
    table = Table(header, len(columns), len(columns), batches)
    return table


def _cells(name: object, given: Any) -> Any:
    """Refuses what would otherwise be read letter by letter, or by its keys."""
    if isinstance(given, str | bytes | Mapping | Set) or not isinstance(given, Sized):
        kind = type(given).__name__
        raise TypeError(f"column {quoted(str(name))} must be a list of cells, even for one row, not {kind}")
    return given


def _column(name: str, cells: Any, rows: NDArray[np.int64]) -> Column:
    if hasattr(cells, "to_arrow") and str(cells.dtype) not in _BEYOND_ARROW:  # `pa.array` would iterate
        cells = cells.to_numpy() if str(cells.dtype).startswith("Float") else cells.to_arrow()  # NaN is null
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return Column(name, _without_views(cells), rows)
    if _holds_ranges(cells):
        cells = cells.astype(str).where(cells.notna(), None)
    try:
        return Column(name, pa.array(cells, from_pandas=True), rows)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # numbers and words in one column
        text = pa.array([None if cell is None else str(cell) for cell in cells], pa.string())
        return Column(name, text, rows, decimal_known=True)  # Python writes its numbers with a point


def _holds_ranges(cells: Any) -> bool:
    """pandas' periods and intervals are read as its CSV spells them, since Arrow has no such types."""
    dtype = getattr(cells, "dtype", None)
    dtype = getattr(getattr(dtype, "categories", None), "dtype", dtype)
    return hasattr(cells, "notna") and str(dtype).startswith(("period[", "interval["))
