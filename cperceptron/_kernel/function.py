"""The kernel function, and the tiles of scaled rows that it is computed on."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from cperceptron import _core
from cperceptron._data import sparse
from cperceptron._kernel.options import KERNELS, MAX_DEGREE
from cperceptron._kernel.scaling import Scaling
from cperceptron._support import checks, records

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import NDArray

    from cperceptron._core import dual
    from cperceptron._kernel.options import KernelOptions
else:
    dual = _core.load_dual()

TILE = 256  # rows, so that the products of two tiles stay cached
_PAD = 32  # BLAS rounds the last few rows of a matrix differently, and a row's place should not matter.
_FLOAT32_SPREAD = 16  # of gamma times the variance, beyond which float32 could not tell near rows apart
_FAR = 1e15  # from the centre, where a radial kernel is zero and a square is still finite
_INTERCEPT_SHARE = 0.25
_FINEST = 1.75  # the default gamma for many rows, times the variance


class Tile(NamedTuple):
    """Some scaled rows."""

    n_rows: int
    dense: NDArray[Any]  # with rows of zeros after them
    entries: tuple[NDArray[Any], ...] | None  # the other columns' (slots, rows, values), in order of slot
    halves: NDArray[Any]  # of the squared lengths


class Terms(NamedTuple):
    """Rows that add to every score: their kernel values, times a coefficient for each class vector."""

    tile: Tile
    coefficients: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Kernel(records.Record):
    name: str = field(metadata=records.saved(partial(checks.choice, "it", choices=KERNELS)))
    gamma: float = field(metadata=records.saved(partial(checks.number, "it", above=0)))
    degree: int = field(metadata=records.saved(partial(checks.integer, "it", at_least=1, at_most=MAX_DEGREE)))
    coef0: float = field(metadata=records.saved(partial(checks.number, "it")))
    constant: float = field(metadata=records.saved(partial(checks.number, "it")))  # makes the intercept
    scaling: Scaling = field(metadata=records.saved(Scaling.from_state, Scaling.to_state))

    @classmethod
    def of(
        cls, options: KernelOptions, scaling: Scaling, pooled_variance: float, n_rows: int
    ) -> tuple[Self, float]:
        """The kernel, and about its value between a typical row and itself."""
        width = scaling.used.width
        if options.gamma is None:  # More rows can place a finer boundary.
            gamma = _inverse(scaling.variance) * min(max(n_rows / 1000, 1) ** 0.2, _FINEST)
        elif isinstance(options.gamma, str):
            gamma = _inverse(width * pooled_variance if options.gamma == "scale" else width)
        else:
            gamma = float(options.gamma)
        degree, coef0, unit = int(options.degree), float(options.coef0), 1.0
        if options.kernel == "poly":  # a power of two, so that integer data has exact scores
            power = degree * math.log2(gamma * scaling.variance + abs(coef0) or 1)
            unit = 2.0 ** round(max(min(power, 1000), -1000))
        constant = _INTERCEPT_SHARE * unit if options.fit_intercept else 0.0
        return cls(options.kernel, gamma, degree, coef0, constant, scaling), unit

    @cached_property
    def _formula(self) -> dict[str, Any]:
        numbers = {name: getattr(self, name) for name in ("gamma", "coef0", "degree", "constant")}
        return {"radial": self.name == "rbf", **numbers}

    @property
    def cost(self) -> int:
        """Of one value, in multiply-adds."""
        return len(self.scaling.centres) + 32

    def tile(self, X: Any) -> Tile:
        """A few checked rows, dense or CSR."""
        scaling, n_rows, n_dense = self.scaling, X.shape[0], len(self.scaling.centres)
        dense = np.zeros((n_rows + -n_rows % _PAD, n_dense), self._dtype)
        halves, entries = np.zeros(len(dense), self._dtype), None
        if not (isinstance(X, np.ndarray) and n_dense == X.shape[1]):
            csr = sparse.from_dense(X) if isinstance(X, np.ndarray) else X
            slots = scaling.used.slots(sparse.indices(csr), len(scaling.factors)) if csr.nnz else csr.indices
            rows, stored = np.arange(n_rows).repeat(np.diff(csr.indptr)), csr.data[: csr.nnz]
            X, is_dense = np.zeros((n_rows, n_dense)), (slots > 0) & (slots <= n_dense)
            X[rows[is_dense], slots[is_dense] - 1] = stored[is_dense]
            (rest,) = (~is_dense).nonzero()
            rest = rest[slots[rest].argsort()]
            values = self._scaled(stored[rest], 0.0, self._factors[slots[rest]]).astype(self._dtype)
            entries = slots[rest].astype(np.int64), rows[rest].astype(np.int64), values
        dense[:n_rows] = self._scaled(X, scaling.centres, self._factors[1 : n_dense + 1])
        if self.name == "rbf":
            halves += np.einsum("ij,ij->i", dense, dense) / 2
            if entries is not None:
                halves += np.bincount(entries[1], entries[2] ** 2, len(dense)) / 2
        return Tile(n_rows, dense, entries, halves)

    def terms(self, X: Any, rows: NDArray[Any], coefficients: NDArray[np.float64]) -> list[Terms]:
        """These rows of X, with a row of coefficients for each."""
        parts = (slice(start, start + TILE) for start in range(0, len(rows), TILE))
        return [Terms(self.tile(X[rows[part]]), coefficients[part]) for part in parts]

    def add_terms(self, scores: NDArray[np.float64], tile: Tile, terms: Iterable[Terms]) -> None:
        """`scores` has a row for each class vector, and a column for each row of the tile."""
        for left, coefficients in terms:
            products = _products(left, tile)
            dual.add_terms(self._formula, products, left.halves, tile.halves, coefficients, scores)

    def visit(self, scores: NDArray[np.float64], tile: Tile, *rule: Any) -> tuple[Any, ...]:
        """Train on a tile whose scores are current. `visit` in dual.pxi describes the rule and the result."""
        with np.errstate(over="ignore", invalid="ignore"):
            return dual.visit(self._formula, _products(tile, tile), tile.halves, scores, *rule)

    @cached_property
    def _dtype(self) -> type[np.floating[Any]]:
        suits = self.name == "rbf" and self.gamma * self.scaling.variance <= _FLOAT32_SPREAD
        return np.float32 if suits else np.float64

    @cached_property
    def _factors(self) -> NDArray[np.float64]:
        """A radial kernel's include gamma, so that it is 2 ** (a·b - |a|²/2 - |b|²/2)."""
        stretch = math.sqrt(self.gamma) * math.sqrt(2 / math.log(2)) if self.name == "rbf" else 1
        with np.errstate(over="ignore"):
            return np.minimum(self.scaling.factors * stretch, np.finfo(np.float64).max)

    def _scaled(self, values: NDArray[Any], centres: Any, factors: NDArray[np.float64]) -> NDArray[Any]:
        with np.errstate(over="ignore", invalid="ignore"):  # The scores show it.
            scaled: NDArray[np.float64] = np.subtract(values, centres, dtype=np.float64)
            scaled *= factors
        return scaled.clip(-_FAR, _FAR, out=scaled) if self.name == "rbf" else scaled


def _inverse(variance: float) -> float:
    return 1 / variance if 1e-300 < variance < math.inf else 1.0


def _products(left: Tile, right: Tile) -> NDArray[Any]:
    """The dot product of each row of one tile with each of the other."""
    result: NDArray[Any] = left.dense[: left.n_rows] @ right.dense.T
    if left.entries is not None and right.entries is not None:
        dual.add_sparse_products(result, left.entries, right.entries)
    return result
