"""The fitted model: all that predicting needs."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cperceptron import _core
from cperceptron._data import labels, rows
from cperceptron._linear import scoring
from cperceptron._linear.weights import SAVED, n_vectors
from cperceptron._support import records

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from cperceptron._core.kernels import Weights

NAME = "PerceptronClassifier"  # what errors call the model


@dataclass(frozen=True, eq=False)
class Model(records.Record):
    """It never changes, so threads and lazy results can share it. Its weights are stored by feature."""

    classes: NDArray[Any] = field(metadata=labels.SAVED)
    weights: Weights = field(metadata=SAVED)

    def check(self) -> None:
        if self.weights.shape[0] != n_vectors(self.classes):
            raise ValueError("the weights do not fit the classes")

    @property
    def n_features(self) -> int:
        return self.weights.shape[1]

    @cached_property
    def coef(self) -> NDArray[np.float64]:
        return _read_only(self.weights.w)

    @property
    def intercept(self) -> NDArray[np.float64]:
        return _read_only(self.weights.b)

    def predict(self, X: object, n_jobs: int | None = None) -> NDArray[Any]:
        label = _core.kernels.predict_one(self.weights, self.classes, X)
        if label is not None:
            return label
        return scoring.labels(self.weights, self._read(X, n_jobs), self.classes, _core.kernels.Tie.MISTAKE)

    def decision_function(self, X: object, n_jobs: int | None = None) -> NDArray[np.float64]:
        return scoring.scores(self.weights, self._read(X, n_jobs))

    def _read(self, X: object, n_jobs: int | None) -> rows.Data:
        return rows.read(X, once=True, n_jobs=n_jobs).expect_features(self.n_features, NAME)


def _read_only(array: NDArray[np.float64]) -> NDArray[np.float64]:
    copy = array.copy(order="K")
    copy.flags.writeable = False
    return copy
