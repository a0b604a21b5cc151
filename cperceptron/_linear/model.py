"""The fitted model: all that predicting needs."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron import _core
from cperceptron._data import columns, labels, rows, sparse
from cperceptron._linear import calibration, scoring
from cperceptron._linear.weights import SAVED, check_size, n_vectors
from cperceptron._support import checks, records

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from cperceptron._core.kernels import Weights
    from cperceptron._data.columns import UsedColumns

NAME = "PerceptronClassifier"  # what errors call the model


@dataclass(frozen=True, eq=False)
class Model(records.Record):
    """It never changes, so threads and lazy results can share it. Its weights are stored by feature."""

    classes: NDArray[Any] = field(metadata=labels.SAVED)
    weights: Weights = field(metadata=SAVED)  # by slot, if there are `columns`
    slope: float = field(metadata=records.saved(partial(checks.number, "it", at_least=0)))  # 0 for none
    columns: UsedColumns | None = field(default=None, metadata=columns.SAVED)

    def check(self) -> None:
        if self.weights.shape[0] != n_vectors(self.classes):
            raise ValueError("the weights do not fit the classes")
        if self.columns and (self.weights.w[:, 0].any() or self.weights.w[:, self.columns.n_slots :].any()):
            raise ValueError("a weight belongs to no column")

    @property
    def n_features(self) -> int:
        return self.columns.width if self.columns else self.weights.shape[1]

    @cached_property
    def coef(self) -> NDArray[np.float64]:
        if self.columns is None:
            return _read_only(self.weights.w.copy(order="K"))
        n_vectors, n_slots = self.weights.shape
        check_size(self.columns.width, n_vectors)
        coef, used = np.zeros((n_vectors, self.columns.width), order="F"), self.columns.columns[: n_slots - 1]
        coef[:, used] = self.weights.w[:, 1 : len(used) + 1]
        return _read_only(coef)

    def sparse_coef(self) -> Any:
        """The weights that are not zero, as CSR."""
        matrix = sparse.from_dense(self.weights.w).tocoo()
        used = matrix.col if self.columns is None else self.columns.columns[matrix.col - 1]
        return type(matrix)((matrix.data, (matrix.row, used)), (matrix.shape[0], self.n_features)).tocsr()

    @property
    def intercept(self) -> NDArray[np.float64]:
        return _read_only(self.weights.b.copy())

    def predict(self, X: object, n_jobs: int | None = None) -> NDArray[Any]:
        label = None if self.columns else _core.kernels.predict_one(self.weights, self.classes, X)
        if label is not None:
            return label
        return scoring.labels(self.weights, self._read(X, n_jobs), self.classes, _core.kernels.Tie.MISTAKE)

    def decision_function(self, X: object, n_jobs: int | None = None) -> NDArray[np.float64]:
        return scoring.scores(self.weights, self._read(X, n_jobs))

    def predict_proba(self, X: object, n_jobs: int | None = None) -> NDArray[np.float64]:
        return calibration.probabilities(self.decision_function(X, n_jobs), self.slope)

    def _read(self, X: object, n_jobs: int | None) -> rows.Data:
        data = rows.read(X, once=True, n_jobs=n_jobs).expect_features(self.n_features, NAME)
        return self.columns.narrowed(data, self.weights.shape[1]) if self.columns else data


def _read_only(array: NDArray[np.float64]) -> NDArray[np.float64]:
    array.flags.writeable = False
    return array
