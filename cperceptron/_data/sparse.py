"""SciPy's sparse matrices, as CSR that the core can follow.

SciPy builds matrices with indices out of range without complaint, and its own conversions then write
out of bounds. So the structure is checked before SciPy is asked to do anything with it.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron import _core
from cperceptron._data import arrays
from cperceptron._support import extras

if TYPE_CHECKING:
    from numpy.typing import NDArray


def is_sparse(X: object) -> bool:
    scipy_sparse = sys.modules.get("scipy.sparse")  # Until it is imported, nothing can be sparse.
    return scipy_sparse is not None and bool(scipy_sparse.issparse(X))


def as_csr(X: Any, name: str) -> Any:
    """X itself if it is CSR, which the core checks as it reads. Otherwise a checked conversion."""
    if X.format == "csr":
        return X
    n_rows, n_columns = X.shape
    if X.format == "csc":
        _check_compressed(X, name, ("column", n_columns), ("row", n_rows))
    elif X.format == "bsr":
        height, width = X.blocksize
        _check_compressed(X, name, ("block row", n_rows // height), ("block column", n_columns // width))
    elif X.format == "coo":
        _check_range(X.row, name, "row", n_rows)
        _check_range(X.col, name, "column", n_columns)
        return _in_order_if_summed(X.tocsr(), X)
    return X.tocsr()


def core_rows(X: Any, name: str, slots: NDArray[Any] | None = None, n_slots: int = 0) -> _core.kernels.Rows:
    """With `slots`, those stand for the columns of X, which must have been checked."""
    values = arrays.real_array(X.data, name)
    _check_arrays(X, name, X.shape[0])
    return _core.kernels.sparse_rows(
        arrays.convert(values, arrays.float_type(values.dtype)),
        arrays.convert(X.indices, _index_type(X)) if slots is None else slots,
        arrays.convert(X.indptr, _index_type(X)),
        X.shape[1] if slots is None else n_slots,
        slots is not None,
    )


def canonical_copy(X: Any, name: str) -> Any:
    """A copy of CSR whose columns are sorted and whose repeats are summed."""
    _check_compressed(X, name, ("row", X.shape[0]), ("column", X.shape[1]))
    # Built anew, since `copy` would bring along SciPy's flag that says it is sorted.
    copy = type(X)((X.data, X.indices, X.indptr), shape=X.shape, copy=True)
    copy.sum_duplicates()
    return _in_order_if_summed(copy, X)


def _in_order_if_summed(csr: Any, X: Any) -> Any:
    """SciPy's sort is unstable, so it adds repeats in another order than `toarray`, which rounds apart."""
    if csr.nnz == X.nnz:
        return csr
    entries = X.tocoo()
    order = np.lexsort((entries.col, entries.row))
    return type(csr)((entries.data[order], (entries.row[order], entries.col[order])), shape=X.shape)


def indices(X: Any) -> NDArray[Any]:
    """The columns of the stored values of checked CSR, in the type that the core reads."""
    return arrays.convert(X.indices[: X.indptr[-1]], _index_type(X))


def _index_type(X: Any) -> type[np.signedinteger[Any]]:
    return np.int32 if X.indices.dtype == X.indptr.dtype == np.int32 else np.int64


def from_dense(X: NDArray[Any]) -> Any:
    return extras.require("scipy.sparse", "sklearn").csr_array(arrays.convert(X, arrays.float_type(X.dtype)))


def from_frame(X: Any) -> Any:
    """A pandas frame whose columns are all sparse about zero as a sparse matrix; anything else as it is."""
    if hasattr(X, "iloc") and X.ndim == 2 and all(_is_sparse_type(dtype) for dtype in X.dtypes) and X.size:
        return X.sparse.to_coo()
    return X


def _is_sparse_type(dtype: Any) -> bool:
    return (
        hasattr(dtype, "fill_value")
        and dtype.kind in arrays.REAL_KINDS
        and str(dtype.fill_value) in ("0", "0.0", "False")
    )


def raise_if_not_finite(X: Any, name: str) -> None:
    start, stop = X.indptr[0], X.indptr[-1]
    values = arrays.convert(X.data[start:stop], arrays.float_type(X.dtype))
    bad = ~np.isfinite(values)
    if bad.any():
        at = int(bad.argmax())
        row = np.searchsorted(X.indptr, start + at, side="right") - 1
        raise arrays.not_finite(name, values[at], (row, X.indices[start + at]))


def _malformed(name: str, what: str) -> ValueError:
    return ValueError(f"{name} is a malformed sparse matrix: {what}")


def _check_arrays(X: Any, name: str, lines: int) -> None:
    if X.indptr.shape != (lines + 1,) or X.indices.ndim != 1 or X.indices.shape != X.data.shape[:1]:
        raise _malformed(name, "its data, indices and indptr do not fit its shape or each other")
    if X.indices.dtype.kind not in "iu" or X.indptr.dtype.kind not in "iu":
        raise _malformed(name, "its indices and indptr must be integers")
    if X.indptr[0] != 0 or X.indptr[-1] > len(X.indices):
        raise _malformed(name, "its indptr must start at 0 and end within its data")


def _check_compressed(X: Any, name: str, major: tuple[str, int], minor: tuple[str, int]) -> None:
    _check_arrays(X, name, major[1])
    falls = X.indptr[1:] < X.indptr[:-1]
    if falls.any():
        raise _malformed(name, f"its indptr falls at {major[0]} {falls.argmax()}")
    indices = X.indices[: X.indptr[-1]]
    outside = (indices < 0) | (indices >= minor[1])
    if outside.any():
        line = np.searchsorted(X.indptr, outside.argmax(), side="right") - 1
        _check_range(indices, name, *minor, where=f" in {major[0]} {line}")


def _check_range(indices: NDArray[Any], name: str, axis: str, size: int, where: str = "") -> None:
    outside = (indices < 0) | (indices >= size)
    if outside.any():
        found = indices[outside.argmax()]
        raise _malformed(name, f"{axis} index {found}{where} is out of range for {size} {axis}s")
