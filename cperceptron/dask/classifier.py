"""`DaskPerceptronClassifier`: the classifier's interface over Dask collections."""

from __future__ import annotations

import copy
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import dask
import dask.array as da
import numpy as np
import pandas as pd
from dask.dataframe.utils import make_meta
from sklearn.metrics import accuracy_score

from cperceptron._data import rows
from cperceptron._linear import calibration
from cperceptron._linear.model import Model
from cperceptron.dask import inputs, partitions, rounds
from cperceptron.sklearn import PerceptronClassifier
from cperceptron.sklearn.base import if_calibrated

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from numpy.typing import NDArray


class DaskPerceptronClassifier(PerceptronClassifier):
    """`PerceptronClassifier` for Dask arrays and data frames, with the same options and attributes.

    In each round, every partition trains one epoch from the shared weights, and the results are averaged.
    So the model is not the sequential one. It depends on the partitions and on `random_state`, and never
    on the scheduler or the workers. Wherever an option or attribute speaks of epochs, read rounds.

    It runs on the current `distributed.Client`, or else on `n_jobs` of Dask's local threads. An X that is
    not a Dask collection is treated as `PerceptronClassifier` treats it.

    Parameters
    ----------
    eta0, tol, margin, scale, penalty, alpha, l1_ratio
        As for `PerceptronClassifier`.
    multiclass, keep, random_state, fit_intercept, class_weight, warm_start
        As for `PerceptronClassifier`.
    max_iter, n_iter_no_change, verbose, callback
        Likewise, but they count rounds, and `n_iter_no_change="auto"` always waits for 5.
    shuffle, early_stopping, validation_fraction
        Likewise, within each partition.
    n_jobs : int or None, default=None
        The number of local threads; by default, Dask's own setting. A cluster ignores it.

    Examples
    --------
    >>> import dask.array as da
    >>> from cperceptron.dask import DaskPerceptronClassifier
    >>> X = da.random.default_rng(0).normal(size=(2000, 3), chunks=(500, 3))
    >>> model = DaskPerceptronClassifier().fit(X, X[:, 0] > 0)
    >>> model.score(X, X[:, 0] > 0) > 0.98
    True
    """

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, coef_init: Any = None, intercept_init: Any = None
    ) -> Self:
        """Train from zero, or with `warm_start` from where the model is. An error leaves it as it was.

        Parameters
        ----------
        X : Dask array, Dask data frame or array-like of shape (n_rows, n_features)
            The rows.
        y : Dask array, Dask series or array-like of shape (n_rows,)
            The labels. Rows pair by position.
        sample_weight : like y, optional
            How much each row counts.
        coef_init, intercept_init : array-like, optional
            Weights to start from.
        """
        if not inputs.is_lazy(X):
            return super().fit(X, y, sample_weight, coef_init=coef_init, intercept_init=intercept_init)

        options, start = self._options(), self._start()
        blocks = inputs.blocks(X, y, sample_weight, options.n_jobs)
        return self._fit_with(
            lambda on_epoch: rounds.fit(blocks, options, on_epoch, start, (coef_init, intercept_init)),
            _header(X),
            not start,
        )

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Train for one epoch on a batch that is in memory.

        Parameters
        ----------
        X, y, classes, sample_weight
            As for `PerceptronClassifier.partial_fit`.
        """
        if inputs.is_lazy(X):
            raise TypeError(
                "partial_fit takes a batch in memory. For one more round on a Dask collection, "
                "call fit with warm_start=True and max_iter=1"
            )
        return super().partial_fit(X, y, classes, sample_weight)

    def predict(self, X: Any) -> Any:
        """Lazy labels: a Dask array for an array, and for a data frame a series with its index.

        Parameters
        ----------
        X : Dask array, Dask data frame or array-like of shape (n_rows, n_features)
            The rows.
        """
        if not inputs.is_lazy(X):
            return super().predict(X)
        return self._lazily(Model.predict, X, self.classes_[:0])

    def decision_function(self, X: Any) -> Any:
        """Lazy scores. For a data frame, a series or, with many classes, a frame with a column for each.

        Parameters
        ----------
        X : Dask array, Dask data frame or array-like of shape (n_rows, n_features)
            The rows.
        """
        if not inputs.is_lazy(X):
            return super().decision_function(X)
        n_classes = len(self.classes_)
        return self._lazily(Model.decision_function, X, np.empty((0, n_classes) if n_classes > 2 else 0))

    @if_calibrated
    def predict_proba(self, X: Any) -> Any:
        """Lazy probabilities, with a column for each class.

        Parameters
        ----------
        X : Dask array, Dask data frame or array-like of shape (n_rows, n_features)
            The rows.
        """
        if not inputs.is_lazy(X):
            return super().predict_proba(X)
        return self._lazily(Model.predict_proba, X, np.empty((0, len(self.classes_))))

    @if_calibrated
    def predict_log_proba(self, X: Any) -> Any:
        """The logarithms of `predict_proba`, lazily.

        Parameters
        ----------
        X : Dask array, Dask data frame or array-like of shape (n_rows, n_features)
            The rows.
        """
        if not inputs.is_lazy(X):
            return super().predict_log_proba(X)
        return self._lazily(_log_probabilities, X, np.empty((0, len(self.classes_))))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The weighted share of rows that are right, computed now.

        Parameters
        ----------
        X : Dask array, Dask data frame or array-like of shape (n_rows, n_features)
            The rows.
        y : Dask array, Dask series or array-like of shape (n_rows,)
            The labels. Rows pair by position.
        sample_weight : like y, optional
            How much each row counts.
        """
        if not inputs.is_lazy(X):
            return float(super().score(X, y, sample_weight))
        model = self._checked_model(X)
        blocks = inputs.blocks(X, y, sample_weight, self.n_jobs)
        right, total = np.sum(blocks.each(partitions.read).call(_tally, model).compute(), axis=0)
        if total == 0:
            raise ValueError("X has no rows to score, or all their weights are zero")
        return float(right / total)

    def to_local(self) -> PerceptronClassifier:
        """A plain `PerceptronClassifier` with these options and a copy of all that has been learned."""
        self._fitted()
        local = PerceptronClassifier()
        local.__setstate__(copy.deepcopy(self.__getstate__() | {"callback": None}))
        local.callback = self.callback
        return local

    def _checked_model(self, X: Any) -> Model:
        model = self._model()
        self._check_names(_header(X), reset=False)
        width = X.shape[1] if X.ndim == 2 else np.nan
        if not np.isnan(width):
            rows.check_width(int(width), model.n_features, type(self).__name__)
        return model

    def _lazily(self, method: Callable[..., Any], X: Any, empty: NDArray[Any]) -> Any:
        X = inputs.whole_rows(X)
        model = dask.delayed(self._checked_model(X), traverse=False)  # one copy in the graph, not one a task
        answer = partial(_answer, method, empty)
        if isinstance(X, da.Array):
            shape = {"drop_axis": 1} if empty.ndim == 1 else {"chunks": (X.chunks[0], empty.shape[1:])}
            return X.map_blocks(answer, model, meta=empty, **shape)
        indexed = partial(_indexed, answer, self.classes_)
        return X.map_partitions(indexed, model, meta=indexed(_header(X), None), enforce_metadata=False)


def _log_probabilities(model: Model, X: Any, n_jobs: int) -> NDArray[Any]:
    return calibration.log_probabilities(model.decision_function(X, n_jobs), model.slope)


def _header(X: Any) -> Any:
    """Something with X's column names, if it has any, and no rows."""
    return np.empty((0, 0)) if isinstance(X, da.Array) else make_meta(X)


def _answer(
    method: Callable[..., Any], empty: NDArray[Any], X: Any, model: Model, block_id: Sequence[int] = (0,)
) -> Any:
    with partitions.Located(block_id[0]):
        return method(model, partitions.as_block(X), 1) if X.shape[0] else empty


def _indexed(
    answer: Callable[..., Any], classes: NDArray[Any], X: Any, model: object, partition_info: Any = None
) -> Any:
    values = answer(X, model, [partition_info["number"] if partition_info else 0])
    if values.ndim == 2:
        return pd.DataFrame(values, X.index, classes.astype(str))  # Parquet's column names must be text.
    # Dask cannot write a column of objects to Parquet, so such labels take the type that suits them.
    dtype = pd.array(classes.tolist()).dtype if values.dtype.kind in "OU" else values.dtype
    return pd.Series(values, X.index, dtype)


def _tally(partition: partitions.Partition | None, model: Model) -> tuple[float, float]:
    """The weight of a partition's rows that are right, and of all of them."""
    if partition is None:
        return 0, 0
    number, X, classes, codes, weights = partition
    total = len(codes) if weights is None else weights.sum()
    with partitions.Located(number):
        predicted = model.predict(X, 1)
    return total and accuracy_score(classes[codes], predicted, normalize=False, sample_weight=weights), total
