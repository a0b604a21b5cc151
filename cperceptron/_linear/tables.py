"""The core's weight tables, to and from NumPy arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cperceptron import _core
from cperceptron._data import arrays
from cperceptron._support import checks, threads

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_WEIGHTS = 2**30  # 8 GiB a table


def zeros(n_features: int, n_vectors: int, by_class: bool = False) -> _core.kernels.Table:
    places = 1 if n_vectors == 1 else n_vectors + -n_vectors % 8  # The core pads to cache lines.
    if n_features * places > MAX_WEIGHTS:
        raise ValueError(
            f"{n_features:,} features times {n_vectors:,} weight vectors is over the limit of "
            f"{MAX_WEIGHTS:,} weights, with many classes counted in eights"
        )
    return _core.kernels.Table(n_features, n_vectors, by_class)


def copy(table: _core.kernels.Table, by_class: bool = False) -> _core.kernels.Table:
    n_vectors, n_features = table.shape
    return threads.interruptible(n_vectors * n_features, table.copy)(by_class)


def from_arrays(
    w: object, b: object, shape: tuple[int, int], names: tuple[str, str] = ("w", "b")
) -> _core.kernels.Table:
    """A checked copy of a row of weights and a bias for each vector."""
    weights, biases = _shaped(w, names[0], shape), _shaped(b, names[1], shape[:1])
    table = zeros(shape[1], shape[0])
    # Adding zero turns -0.0 into 0.0. Its sign would last on sparse rows, but not on the same dense ones.
    np.add(weights, 0.0, out=table.w)
    table.b[:] = biases + 0.0
    table.measure()
    return table


def from_vector(w: object, b: object, n_features: int) -> _core.kernels.Table:
    """A checked copy of one vector of weights and its bias."""
    return threads.interruptible(n_features, _from_vector)(w, b, n_features)


def _from_vector(w: object, b: object, n_features: int) -> _core.kernels.Table:
    weights = _shaped(w, "w", (n_features,))
    table = zeros(n_features, 1)
    table.w[0], table.b[0] = weights, checks.number("b", b[()] if isinstance(b, np.ndarray) else b)
    table.measure()
    return table


def vector(table: _core.kernels.Table) -> tuple[NDArray[np.float64], float]:
    w = table.w[0]
    return threads.interruptible(len(w), w.copy)(), float(table.b[0])


def _shaped(values: object, name: str, shape: tuple[int, ...]) -> NDArray[np.float64]:
    array = arrays.real_array(values, name)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return arrays.finite_floats(array, name, order="K")
