"""scikit-learn's conventions, for any classifier here: column names, callbacks, rollback, saving."""

from __future__ import annotations

import warnings
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, DataConversionWarning, NotFittedError
from sklearn.utils.validation import validate_data

from cperceptron._data import arrays
from cperceptron._linear import calibration, scoring
from cperceptron._support import checks, modelfile, progress, randomness

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

    from cperceptron._linear.history import History
    from cperceptron._support.files import Path
    from cperceptron._support.records import State


class if_calibrated:
    """Hides a method on a model without calibration, so that scikit-learn's tools use its scores instead."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method

    def __get__(self, model: Classifier | None, owner: type) -> Any:
        if model is not None and model._fit is not None and model._slope() == 0:
            raise NotFittedError(calibration.UNCALIBRATED)  # both a ValueError and an AttributeError
        return self._method.__get__(model, owner)


class Classifier(ClassifierMixin, BaseEstimator):
    """A subclass trains, and hands `_adopt` a fit: something with a `state`, a `model` and a `history`."""

    _KIND: ClassVar[str]  # its name in model files
    _fit: Any = None
    _in_callback = False

    callback: Callable[[Any, dict[str, Any]], object] | None
    class_weight: Any
    max_iter: int
    n_jobs: int | None
    random_state: Any
    tol: float | str | None
    verbose: int

    def _options(self) -> Any:
        """Check the parameters. A subclass extends this, and returns those that training needs."""
        if not isinstance(self.verbose, (bool, np.bool_)):
            checks.integer("verbose", self.verbose, at_least=0)
        if self.callback is not None and not callable(self.callback):
            raise TypeError(f"callback must be a function or None, not {self.callback!r}")

    def _restore(self, saved: State, version: int) -> None:
        """Adopt the fit that `_saved_fit` described in that format version."""
        raise NotImplementedError

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the highest score, the first on a tie. With two, a score of zero is the first.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            The rows.
        """
        if type(self).decision_function is not Classifier.decision_function:
            return self.classes_[scoring.class_numbers(self.decision_function(X))]
        return self._model_for(X).predict(X, self.n_jobs)  # type: ignore[no-any-return]

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """For two classes, each row's score, positive for the second. For more, a score for each class.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            The rows.
        """
        return self._model_for(X).decision_function(X, self.n_jobs)  # type: ignore[no-any-return]

    @if_calibrated
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's probability of each class, in the order of `classes_`. The highest is the predicted one.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            The rows.
        """
        return calibration.probabilities(self.decision_function(X), self._slope())

    @if_calibrated
    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """The logarithms of `predict_proba`, which stay finite where those round to zero.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            The rows.
        """
        return calibration.log_probabilities(self.decision_function(X), self._slope())

    def _slope(self) -> float:
        return self._fitted().model.slope  # type: ignore[no-any-return]

    def save(self, path: Path) -> None:
        """Write the model, without its callback, to a file that `cperceptron.load` opens.

        Parameters
        ----------
        path : str or path-like
            A file that is already there is replaced only once the new one is complete.
        """
        self._options()
        parameters = self.get_params(deep=False)
        del parameters["callback"]
        if isinstance(self.class_weight, dict):  # JSON would turn its keys into text.
            parameters["class_weight"] = list(self.class_weight.items())
        if isinstance(self.random_state, (np.random.Generator, np.random.RandomState)):
            parameters["random_state"] = randomness.bit_generator(self.random_state).state
        names = getattr(self, "feature_names_in_", None)
        modelfile.write(
            path, self._KIND, {"parameters": parameters, "feature_names": names, **self._saved_fit()}
        )

    @classmethod
    def _from_state(cls, state: State, version: int) -> Self:
        model = cls(**state["parameters"])
        if isinstance(model.class_weight, list):
            model.class_weight = dict(model.class_weight)
        if isinstance(model.random_state, dict):
            model.random_state = np.random.Generator(randomness.restore(model.random_state))
        model._options()
        model._restore(state, version)
        if state["feature_names"] is not None:
            names = checks.array("feature_names", state["feature_names"], "O", (model.n_features_in_,))
            if not all(type(name) is str for name in names):
                raise ValueError("feature_names must be text")
            model.feature_names_in_ = names
        return model

    def _saved_fit(self) -> State:
        fit = self._fitted()
        return {"training": fit.state.to_state(), "history": fit.history.to_state()}

    def __getstate__(self) -> dict[str, Any]:
        """Pickles and copies hold the fit as a model file does: as plain data, with its format version."""
        state = {name: value for name, value in super().__getstate__().items() if name != "_in_callback"}
        if self._fit is not None:
            state["_fit"] = self._saved_fit(), modelfile.FORMAT_VERSION
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"_fit": None})
        if state.get("_fit") is not None:
            self._restore(*state["_fit"])

    @property
    def classes_(self) -> NDArray[Any]:
        return self._fitted().state.classes  # type: ignore[no-any-return]

    @property
    def n_iter_(self) -> int:
        return self._history().n_epochs

    @property
    def history_(self) -> list[dict[str, Any]]:
        return self._history().records()

    @property
    def converged_(self) -> bool:
        return self._history().converged

    def __sklearn_is_fitted__(self) -> bool:
        return self._fit is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fitted(self) -> Any:
        if self._fit is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first")
        return self._fit

    def _history(self) -> History:
        return self._fitted().history  # type: ignore[no-any-return]

    def _model_for(self, X: object) -> Any:
        fit = self._fit or self._fitted()
        self._check_names(X, False)
        return fit.model_for(X)

    def _check_names(self, X: object, reset: bool) -> None:
        """Record or compare column names. scikit-learn is slow to find that there are none."""
        if "feature_names_in_" in self.__dict__ or hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True, ensure_2d=False)

    def _adopt(self, fit: Any) -> None:
        self._fit, self.n_features_in_ = fit, fit.state.n_features

    def _change(self, change: Callable[[], Any]) -> Self:
        """Adopt the fit that `change` returns. Any error, Ctrl-C too, leaves the model as it was."""
        if self._in_callback:
            raise RuntimeError("a callback may read the model, but nothing may change it until fit returns")
        before = self.__dict__.copy()
        try:
            self._adopt(change())
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def _fit_with(self, train: Callable[[Any], Any], named: object, reset: bool) -> Self:
        """Adopt the fit that `train(on_epoch)` returns, and the column names of `named`."""

        def fit() -> Any:
            self._check_names(named, reset)
            if not self.verbose and self.callback is None:
                return train(None)
            with progress.epoch_bar(self.max_iter) if self.verbose else nullcontext() as bar:
                return train(partial(self._on_epoch, bar))

        self._change(fit)
        if self.tol is not None and self._history().stop_reason == "max_iter":
            message = f"max_iter={self.max_iter} ended training before it had converged: consider raising it"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def _on_epoch(
        self, bar: Callable[..., None] | None, record: dict[str, Any], fit_so_far: Callable[[], Any]
    ) -> object:
        if bar is not None:
            bar(record)
        if self.callback is None:
            return False
        self._adopt(fit_so_far())
        self._in_callback = True
        stop = self.callback(self, record)
        del self._in_callback
        return stop


def flat_labels(y: object) -> NDArray[Any]:
    if y is None:
        raise ValueError("the classifier requires y to be passed, but the target y is None")
    array = arrays.as_array(y, "y")
    if array.ndim == 2 and array.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel() instead."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        return array[:, 0]
    return array
