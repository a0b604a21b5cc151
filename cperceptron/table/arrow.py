"""Conversions to and from Arrow that do not import pandas, which takes longer than training on most tables.

`pa.array`, `pa.scalar` and `to_numpy` import it if it is installed. So does any Arrow function that is given
a Python or NumPy value as data.
"""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def strings(words: Iterable[str]) -> Any:
    words = ["", *words]  # so that the offsets begin with zero
    joined = "".join(words)
    sizes = map(len, words if joined.isascii() else map(str.encode, words))
    offsets = np.fromiter(sizes, np.int32, len(words)).cumsum(dtype=np.int32)
    return pa.StringArray.from_buffers(len(words) - 1, pa.py_buffer(offsets), pa.py_buffer(joined.encode()))


def from_numpy(values: NDArray[Any]) -> Any:
    """Takes numbers or booleans."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])


def whole(cells: Any) -> Any:
    """One array, in place of chunks."""
    if not isinstance(cells, pa.ChunkedArray):
        return cells
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()  # which copies


def matches(text: Any, pattern: str) -> NDArray[np.bool_]:
    """Which strings hold a pattern that both Arrow and Python's re read."""
    if len(text) <= 200:  # Arrow compiles the pattern for each call, which takes longer than this
        search = re.compile(pattern).search
        return np.array([search(cell) is not None for cell in text.to_pylist()], bool)
    return to_numpy(pc.match_substring_regex(text, pattern))


def parsed(text: Any, kind: Any) -> Any:
    """A cast that fails early. Arrow goes on to the last cell, and is slow on each that it cannot read."""
    if len(text) > 1000:
        text[:100].cast(kind)
    return text.cast(kind)


def to_numpy(cells: Any) -> NDArray[Any]:
    """Takes numbers or booleans. Only float64 may have nulls, which become NaN."""
    cells = whole(cells)
    if cells.type == pa.bool_():
        return to_numpy(cells.cast(pa.uint8())).view(bool)
    return np.from_dlpack(cells.fill_null(from_numpy(np.array([np.nan]))[0]) if cells.null_count else cells)
