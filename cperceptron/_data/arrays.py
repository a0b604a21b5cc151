"""Turning what users pass into NumPy arrays, and naming the cell that is wrong."""

from __future__ import annotations

import sys
from numbers import Complex, Number, Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

REAL_KINDS = "biuf"


def cell(index: tuple[Any, ...]) -> str:
    """Where a value is, in words. Rows and columns count from 0."""
    return "".join(f"{word} {at}" for word, at in zip((" at row", ", column"), index, strict=False))


def first(flags: NDArray[np.bool_]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(flags.argmax(), flags.shape)))


def not_finite(name: str, value: float, index: tuple[Any, ...]) -> ValueError:
    return ValueError(f"{name} has {'NaN' if value != value else 'infinity'}{cell(index)}")


def as_array(values: Any, name: str) -> NDArray[Any]:
    """`np.asarray`, except where that would hide a mask or turn numbers into text."""
    if type(values) is np.ndarray:
        return values
    listed = isinstance(values, (list, tuple))
    kinds = set(map(type, values)) if listed else {type(values)}
    masked = sys.modules.get("numpy.ma")  # Until it is imported, nothing can be masked.
    mask: Any = np.False_
    try:
        if masked and any(issubclass(kind, masked.MaskedArray) for kind in kinds):
            values = masked.stack(values) if listed else values
            mask = masked.getmask(values)
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not a table with rows of one length: {error}") from None
    if mask.dtype == bool and mask.any():
        raise ValueError(f"{name} has a masked value{cell(first(mask))}")
    if listed and array.dtype.kind in "SU" and not kinds <= {str, np.str_}:
        return np.array(values, dtype=object)
    return array


def real_array(values: Any, name: str) -> NDArray[Any]:
    """An array of booleans, integers or floats, which may not be finite. It is copied only if need be."""
    if type(values) is np.ndarray and values.dtype.kind in REAL_KINDS:
        return values
    if hasattr(values, "iloc") and values.ndim == 2:
        dtypes = set(values.dtypes)
        plain = len(dtypes) == 1 and all(isinstance(dtype, np.dtype) for dtype in dtypes)
        if not plain and all(dtype.kind in REAL_KINDS for dtype in dtypes):
            # Left alone, pandas would make a Python object of every cell of mixed or nullable columns.
            return np.asarray(values.to_numpy(np.float64, na_value=np.nan))
    if hasattr(values, "collect_schema"):  # Polars would pass off dates as counts of days.
        for column, dtype in values.collect_schema().items():
            if dtype.is_temporal():
                raise TypeError(f"{name} must hold numbers, but column {column!r} is of type {dtype}")
    array = as_array(values, name)
    if array.dtype.kind in REAL_KINDS:
        return array
    if array.dtype.kind == "O":
        return _from_objects(array, name)
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers")
    what = "text" if array.dtype.kind in "SUT" else f"values of type {array.dtype}"
    raise TypeError(f"{name} must hold numbers, not {what}")


def finite_floats(array: NDArray[Any], name: str, order: Literal["C", "K"] = "C") -> NDArray[np.float64]:
    """A real array as float64, every value finite."""
    floats = convert(array, np.float64, order)
    finite = np.isfinite(floats)
    if not finite.all():
        index = first(~finite)
        raise not_finite(name, floats[index], index)
    return floats


def convert(array: NDArray[Any], dtype: type[np.generic], order: Literal["C", "K"] = "C") -> NDArray[Any]:
    """A real array as aligned `dtype`."""
    if array.dtype == dtype and array.flags.aligned and (order == "K" or array.flags.c_contiguous):
        return array.view(dtype)  # Where long double is a double, its buffer still has another name.
    with np.errstate(over="ignore"):  # What float64 cannot hold is reported as infinity.
        return array.astype(dtype, order=order)


def float_type(dtype: np.dtype[Any]) -> type[np.floating[Any]]:
    """The smaller of the core's two types that gives the same float64 values."""
    return np.float32 if dtype.itemsize <= (4 if dtype.kind == "f" else 2) else np.float64


def _is_real(kind: type) -> bool:
    is_decimal = issubclass(kind, Number) and not issubclass(kind, Complex)
    return (issubclass(kind, (Real, np.bool_)) or is_decimal) and kind is not np.timedelta64


def _from_objects(array: NDArray[Any], name: str) -> NDArray[np.float64]:
    # Text must be looked for, because `astype` would read "1.5" as a number.
    strange = {kind for kind in set(map(type, array.flat)) if not _is_real(kind)}
    if strange:
        index, value = next(item for item in np.ndenumerate(array) if type(item[1]) in strange)
        message = f"{name} must hold real numbers, but has {value!r:.60}{cell(index)}"
        if not isinstance(value, (str, bytes)):
            message += " (the argument must be free of gaps, strings and all else that is not a number)"
        raise TypeError(message)
    try:
        return array.astype(np.float64)
    except (OverflowError, ValueError) as error:
        raise ValueError(f"{name} has a number that float64 cannot hold: {error}") from None
