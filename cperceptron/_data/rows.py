"""X, checked and in a form that the core can read."""

from __future__ import annotations

import copy
import mmap
from functools import reduce
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np

from cperceptron import _core
from cperceptron._data import arrays, sparse
from cperceptron._support import threads

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

MAX_ROWS = 2**32 - 1  # Row numbers, and the draws that shuffle them, have 32 bits.
_COPY_BLOCK = 1 << 15  # values; a block of a column-major array stays cached while it is transposed


class Data:
    """A matrix of a valid type and shape. Its values are checked by `check`, or as they are scored."""

    __slots__ = ("is_checked", "is_sparse", "matrix", "n_features", "n_jobs", "n_rows", "name", "rows")

    def __init__(self, matrix: Any, name: str, once: bool, n_jobs: int | None) -> None:
        _check_shape(matrix.shape, name)
        self.n_rows: int = matrix.shape[0]
        self.n_features: int = matrix.shape[1]
        self.name, self.n_jobs = name, n_jobs
        self.is_checked = False
        self.is_sparse = not isinstance(matrix, np.ndarray)
        self.matrix = sparse.as_csr(matrix, name) if self.is_sparse else matrix
        self.rows = sparse.core_rows(self.matrix, name) if self.is_sparse else _dense(matrix, once, n_jobs)

    def expect_features(self, n_features: int, model: str) -> Self:
        check_width(self.n_features, n_features, model, self.name)
        return self

    def check(self, by_column: bool = False) -> None:
        """Make sure that the rows are fit for training, and tell the core how large their values are."""
        bounds = []

        def scan(start: int, stop: int) -> int:
            fault, *found = _core.kernels.scan(self.rows, start, stop, by_column)
            bounds.append(found)
            return fault

        self.sweep(scan, 1)
        largest, sizes = zip(*bounds, strict=True)
        self.rows.largest = max(largest)
        self.rows.sizes = None if sizes[0] is None else reduce(np.maximum, sizes)
        self.is_checked = True

    def renumbered(self, slots: NDArray[Any], n_slots: int) -> Self:
        """Checked sparse rows with other column numbers. Errors still name the columns of X."""
        other = copy.copy(self)
        other.rows, other.n_features = sparse.core_rows(self.matrix, self.name, slots, n_slots), n_slots
        other.rows.largest = self.rows.largest
        return other

    def sweep(self, kernel: Callable[[int, int], int], classes: int) -> None:
        """Call `kernel(start, stop)` over all rows, in threads. It returns the core's fault, if any."""
        fault = threads.over_rows(kernel, self.n_rows, self.rows.row_work(classes), self.n_jobs)
        if fault and self.is_sparse and not self.is_checked:
            self.matrix = sparse.canonical_copy(self.matrix, self.name)
            self.rows = sparse.core_rows(self.matrix, self.name)
            fault = threads.over_rows(kernel, self.n_rows, self.rows.row_work(classes), self.n_jobs)
        if fault:
            self.raise_not_finite()

    def raise_not_finite(self) -> NoReturn:
        """Name the cause of something not being finite: a value of X, or else overflow."""
        if self.is_sparse:
            sparse.raise_if_not_finite(self.matrix, self.name)
        else:
            for start, stop in threads.chunks(self.n_rows, self.n_features):
                block = arrays.convert(self.matrix[start:stop], np.float64)
                bad = ~np.isfinite(block)
                if bad.any():
                    row, column = arrays.first(bad)
                    raise arrays.not_finite(self.name, block[row, column], (start + row, column))
        raise overflow(self.name)


def check_width(found: int, expected: int, model: str, name: str = "X") -> None:
    if found != expected:
        raise ValueError(
            f"{name} has {found} features, but {model} is expecting {expected} features as input"
        )


def overflow(name: str = "X") -> ValueError:
    return ValueError(f"a score or a weight overflows float64: scale down {name}, the rate or the weights")


def read(
    X: object, name: str = "X", *, once: bool = False, dense_only: bool = False, n_jobs: int | None = None
) -> Data:
    """Take X for training, or for reading `once`, which never calls for a whole copy."""
    if type(X) is not np.ndarray and not dense_only:
        X = sparse.from_frame(X)
    if type(X) is np.ndarray or not sparse.is_sparse(X):
        return Data(arrays.real_array(X, name), name, once, n_jobs)
    if dense_only:
        raise _sparse_refused(name)
    return Data(X, name, once, n_jobs)


def as_matrix(X: object) -> tuple[Any, bool]:
    """X with a single 1-D row made a matrix, and whether it was one."""
    if sparse.is_sparse(X):
        return X, False
    array = arrays.real_array(X, "X")
    return (array[None], True) if array.ndim == 1 else (array, False)


def dense_array(X: object, name: str = "X") -> NDArray[np.float64]:
    """X as a finite float64 matrix, for work that NumPy does."""
    if sparse.is_sparse(X):
        raise _sparse_refused(name)
    array = arrays.real_array(X, name)
    _check_shape(array.shape, name)
    return arrays.finite_floats(array, name)


def _sparse_refused(name: str) -> TypeError:
    return TypeError(f"{name} is sparse: pass {name}.toarray(), or use PerceptronClassifier")


def _check_shape(shape: tuple[int, ...], name: str) -> None:
    if shape[:1] == (0,):
        raise ValueError(f"{name} has no rows (shape={shape})")
    if len(shape) != 2:
        message = f"{name} must be 2-D, with a row for each sample, but has shape {shape}"
        advice = ". Reshape your data with reshape(-1, 1) for one feature, or reshape(1, -1) for one row"
        raise ValueError(message + advice if len(shape) == 1 else message)
    if shape[1] == 0:
        raise ValueError(f"{name} has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if shape[0] > MAX_ROWS:
        raise ValueError(f"{name} has {shape[0]:,} rows, but one call takes at most {MAX_ROWS:,}")


def _dense(array: NDArray[Any], once: bool, n_jobs: int | None) -> _core.kernels.Rows:
    kernels, dtype = _core.kernels, arrays.float_type(array.dtype)
    n_rows, n_features = array.shape
    by_row = n_features == 1 or array.strides[1] == array.itemsize
    by_column = once and n_rows >= 32 and array.strides[0] == array.itemsize and array.strides[1] != 0
    if array.dtype == dtype and array.flags.aligned and (by_row or by_column):
        return kernels.dense_rows(array.view(dtype))
    if array.size <= _COPY_BLOCK:
        return kernels.dense_rows(arrays.convert(array, dtype))
    if once or _is_mapped(array):
        return kernels.gathered_rows(
            lambda which: kernels.dense_rows(arrays.convert(array[which], dtype)), n_rows, n_features
        )

    whole = np.empty(array.shape, dtype)
    step = max(_COPY_BLOCK // n_features, 16)

    def fill(start: int, stop: int) -> None:
        with np.errstate(over="ignore"):
            for row in range(start, stop, step):
                block = slice(row, min(row + step, stop))
                whole[block] = array[block]

    threads.over_rows(fill, n_rows, n_features, n_jobs)
    return kernels.dense_rows(whole)


def _is_mapped(array: object) -> bool:
    while isinstance(array, (np.ndarray, memoryview)):
        array = array.base if isinstance(array, np.ndarray) else array.obj
    return isinstance(array, mmap.mmap)
