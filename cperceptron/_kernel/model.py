"""The fitted kernel model: all that predicting needs."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron._data import arrays, labels, rows
from cperceptron._kernel import parallel
from cperceptron._kernel.function import TILE, Kernel
from cperceptron._linear import calibration, scoring
from cperceptron._linear.weights import n_vectors
from cperceptron._support import checks, extras, records, threads

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

    from cperceptron._kernel.function import Terms

NAME = "KernelPerceptronClassifier"  # what errors call the model


def _save_vectors(vectors: Any) -> Any:
    if isinstance(vectors, np.ndarray):
        return vectors
    return {"width": vectors.shape[1], **{name: getattr(vectors, name) for name in _CSR_PARTS}}


def _load_vectors(saved: Any) -> Any:
    if isinstance(saved, dict):
        parts = [checks.array(name, saved[name], kinds, (None,)) for name, kinds in _CSR_PARTS.items()]
        shape = len(parts[-1]) - 1, checks.integer("width", saved["width"], at_least=1)
        saved = extras.require("scipy.sparse", "sklearn").csr_array(tuple(parts), shape)
    else:
        checks.array("it", saved, "biuf", (None, None))
    data = rows.read(saved, "it")
    data.check()
    return data.matrix


def _load_coefficients(saved: object) -> NDArray[np.float64]:
    return arrays.finite_floats(checks.array("it", saved, "f", (None, None)), "it")


_CSR_PARTS = {"data": "biuf", "indices": "i", "indptr": "i"}


@dataclass(frozen=True, eq=False)
class KernelModel(records.Record):
    """It never changes, so threads can share it."""

    classes: NDArray[Any] = field(metadata=labels.SAVED)
    kernel: Kernel = field(metadata=records.saved(Kernel.from_state, Kernel.to_state))
    support: NDArray[np.int64] = field(  # row numbers
        metadata=records.saved(partial(checks.array, "it", kinds="i", shape=(None,)))
    )
    vectors: Any = field(metadata=records.saved(_load_vectors, _save_vectors))  # those rows, as X had them
    coefficients: NDArray[np.float64] = field(metadata=records.saved(_load_coefficients))  # a row for each
    slope: float = field(metadata=records.saved(partial(checks.number, "it", above=0)))

    def check(self) -> None:
        count = len(self.support)
        if self.vectors.shape != (count, self.n_features):
            raise ValueError("the support vectors do not fit their numbers or the columns")
        if self.coefficients.shape != (count, n_vectors(self.classes)):
            raise ValueError("the coefficients do not fit the support vectors and the classes")

    @property
    def n_features(self) -> int:
        return self.kernel.scaling.used.width

    @property
    def intercept(self) -> NDArray[np.float64]:
        return self.kernel.constant * self.coefficients.sum(axis=0)  # type: ignore[no-any-return]

    def predict(self, X: object, n_jobs: int | None = None) -> NDArray[Any]:
        data = self._read(X, n_jobs)
        codes = np.empty(data.n_rows, np.intp)
        self._sweep(data, lambda part, scores: codes.__setitem__(part, scoring.class_numbers(scores)))
        return self.classes[codes]

    def decision_function(self, X: object, n_jobs: int | None = None) -> NDArray[np.float64]:
        data = self._read(X, n_jobs)
        scores = np.empty((data.n_rows, self.coefficients.shape[1]))
        self._sweep(data, scores.__setitem__)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: object, n_jobs: int | None = None) -> NDArray[np.float64]:
        return calibration.probabilities(self.decision_function(X, n_jobs), self.slope)

    @cached_property
    def _terms(self) -> list[Terms]:
        return self.kernel.terms(self.vectors, np.arange(len(self.support)), self.coefficients)

    def _read(self, X: object, n_jobs: int | None) -> rows.Data:
        data = rows.read(X, once=True, n_jobs=n_jobs).expect_features(self.n_features, NAME)
        if data.is_sparse:
            data.check()
            return data
        for start, stop in threads.chunks(data.n_rows, data.n_features):  # `check` refuses column-major rows
            if not np.isfinite(arrays.convert(data.matrix[start:stop], np.float64, "K")).all():
                data.raise_not_finite()
        return data

    def _sweep(self, data: rows.Data, take: Callable[[slice, NDArray[np.float64]], object]) -> None:
        with parallel.one_blas_thread():
            score(self.kernel, self._terms, data, None, take)


def score(
    kernel: Kernel,
    terms: list[Terms],
    data: rows.Data,
    order: NDArray[Any] | None,
    take: Callable[[slice, NDArray[np.float64]], object],
) -> None:
    """Call `take(places, scores)` for each tile of the checked rows in `order`, or of all of them."""
    n_rows = data.n_rows if order is None else len(order)

    def task(start: int) -> None:
        part = slice(start, min(start + TILE, n_rows))
        tile = kernel.tile(data.matrix[part if order is None else order[part]])
        scores = np.zeros((terms[0].coefficients.shape[1], tile.n_rows))
        kernel.add_terms(scores, tile, terms)
        check_finite(scores)
        take(part, scores.T)

    parallel.each(task, range(0, n_rows, TILE), n_rows * len(terms) * TILE * kernel.cost, data.n_jobs)


def check_finite(scores: NDArray[np.float64]) -> None:
    if not np.isfinite(scores).all():
        raise ValueError("a score overflows: scale down X, or lower gamma, coef0 or degree")
