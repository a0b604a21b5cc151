"""`PerceptronClassifier`: the engine under scikit-learn's conventions. Needs the `sklearn` extra."""

from __future__ import annotations

import warnings
from contextlib import ExitStack
from dataclasses import fields
from functools import lru_cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy import ndarray  # For one row, looking it up in `np` would show.

from cperceptron._data import arrays, labels, rows
from cperceptron._linear import training
from cperceptron._linear.learner import Learner
from cperceptron._linear.options import Options
from cperceptron._linear.stream import Stream
from cperceptron._support import checks, extras, modelfile, progress, randomness

extras.require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.exceptions import DataConversionWarning, NotFittedError  # noqa: E402
from sklearn.utils.validation import validate_data  # noqa: E402

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import ArrayLike, NDArray

    from cperceptron._support.files import Path

__all__ = ["PerceptronClassifier"]

_OPTION_NAMES = tuple(field.name for field in fields(Options))
_option_values = attrgetter(*_OPTION_NAMES)
_PLAIN = frozenset({type(None), bool, int, float, str})


def _checked_options(*values: Any) -> Options:
    return Options(**dict(zip(_OPTION_NAMES, values, strict=True)))


_remembered_options = lru_cache(typed=True)(_checked_options)


class PerceptronClassifier(ClassifierMixin, BaseEstimator):
    """An averaged margin perceptron for two classes or many, on dense or sparse data.

    `eta0`, `max_iter`, `shuffle`, `random_state`, `fit_intercept`, `class_weight`, `early_stopping`,
    `validation_fraction`, `n_iter_no_change`, `warm_start`, `n_jobs` and `verbose` are as in
    scikit-learn's `Perceptron`. The results never depend on `n_jobs`.

    Parameters
    ----------
    multiclass : {"joint", "ovr"}
        "joint" moves the true class up and its best rival down; "ovr" trains each against the rest.
    keep : {"auto", "average", "last", "best"}
        Which weights to predict with. "auto" is the average, unless after `fit` only the last weights
        get every training row right.
    margin : float
        Update unless the row is right by more than this share of what an update would move its score.
        0 is the classic rule.
    tol : float or None
        The least fall in the weighted share of mistakes that counts as progress. None trains until an
        epoch makes no update, or for `max_iter`.
    callback : callable or None
        Called as `callback(model, record)` after each epoch of `fit`, with that epoch's entry of
        `history_`. A true result stops training. It may read, copy and save the model, but not train it
        or assign its weights.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        Read-only arrays. Assign new ones to change the model.
    history_ : list of dict
        For each epoch of the last call: "updates", "mistakes", "accuracy" and, with `early_stopping`,
        "validation_accuracy".
    converged_ : bool
        Whether `fit` returned weights that get every training row right.
    classes_, n_iter_, n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    _learner: Learner | None = None
    _is_named = False  # whether it was fitted with column names, which is quicker than asking
    # Kept between calls to `partial_fit`, with the options it was made for.
    _stream: tuple[tuple[Any, ...], Stream] | None = None

    def __init__(
        self,
        *,
        eta0: float = Options.eta0,
        max_iter: int = Options.max_iter,
        tol: float | None = Options.tol,
        margin: float = Options.margin,
        multiclass: str = Options.multiclass,
        keep: str = Options.keep,
        shuffle: bool = Options.shuffle,
        random_state: Any = Options.random_state,
        fit_intercept: bool = Options.fit_intercept,
        class_weight: dict[Any, float] | str | None = Options.class_weight,
        early_stopping: bool = Options.early_stopping,
        validation_fraction: float = Options.validation_fraction,
        n_iter_no_change: int = Options.n_iter_no_change,
        warm_start: bool = False,
        n_jobs: int | None = Options.n_jobs,
        verbose: int = 0,
        callback: Callable[[Any, dict[str, Any]], object] | None = None,
    ) -> None:
        self.eta0 = eta0
        self.max_iter = max_iter
        self.tol = tol
        self.margin = margin
        self.multiclass = multiclass
        self.keep = keep
        self.shuffle = shuffle
        self.random_state = random_state
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.callback = callback

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train from zero, or with `warm_start` from where the model is. An error leaves it as it was."""

        def train(options: Options, on_epoch: training.OnEpoch | None, start: Learner | None) -> Learner:
            return training.fit(X, _flat(y), options, sample_weight, on_epoch, start)

        return self._fit_with(train, X)

    def partial_fit(
        self, X: Any, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train for one epoch on this batch. The first call must list all the `classes`."""
        values, stream = self._stream or (None, None)
        if values != _option_values(self):
            stream = None
        if classes is not None and self._learner is not None:
            _check_same_classes(classes, self._learner.classes)
        if stream is not None and sample_weight is None and not self._is_named and stream.learn_one(X, y):
            return self

        self._check_idle()
        if stream is None or self.class_weight is not None:  # A dict may have changed in place.
            options, stream = self._options(), None
        else:
            options = stream.options
        learner, before = self._learner, self.__dict__.copy()
        try:
            self._check_names(X, reset=learner is None)
            if learner is None:
                data = rows.read(X, n_jobs=options.n_jobs)
                learner = Learner.blank(_first_classes(classes), data.n_features)
            else:
                data = learner.read(X, options.n_jobs)
            stream = stream or Stream(learner, options)
            stream.learn(data, _flat(y), sample_weight)
            self._adopt(stream.learner)
            self._stream = _option_values(self), stream
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the highest score, the first on a tie. With two, a score of zero is the first."""
        learner = self._learner
        if learner is None or type(X) is not ndarray or self._is_named:
            learner = self._ready_for(X)
        return learner.predict(X, self.n_jobs)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """For two classes, each row's score, positive for the second. For more, a score for each class."""
        return self._ready_for(X).decision_function(X, self.n_jobs)

    def save(self, path: Path) -> None:
        """Write the model, without its callback, replacing `path` atomically. See `cperceptron.load`."""
        self._options()
        parameters = self.get_params(deep=False)
        del parameters["callback"]
        if isinstance(self.class_weight, dict):  # JSON would turn its keys into text.
            parameters["class_weight"] = list(self.class_weight.items())
        if isinstance(self.random_state, (np.random.Generator, np.random.RandomState)):
            parameters["random_state"] = randomness.bit_generator(self.random_state).state
        state = {
            "parameters": parameters,
            "feature_names": getattr(self, "feature_names_in_", None),
            "learner": self._fitted().to_state(),
        }
        modelfile.write(path, "classifier", state)

    @classmethod
    def _from_state(cls, state: modelfile.State) -> Self:
        model = cls(**state["parameters"])
        if isinstance(model.class_weight, list):
            model.class_weight = dict(model.class_weight)
        if isinstance(model.random_state, dict):
            model.random_state = np.random.Generator(randomness.restore(model.random_state))
        model._options()
        learner = Learner.from_state(state["learner"])
        if state["feature_names"] is not None:
            model.feature_names_in_ = checks.stored("feature_names", state, "O", (learner.n_features,))
            if not all(type(name) is str for name in model.feature_names_in_):
                raise ValueError("feature_names must be text")
        model._adopt(learner)
        return model

    @property
    def coef_(self) -> NDArray[np.float64]:
        return self._fitted().coef

    @coef_.setter
    def coef_(self, coef: ArrayLike) -> None:
        self._assign(coef, self.intercept_)

    @property
    def intercept_(self) -> NDArray[np.float64]:
        return self._fitted().intercept

    @intercept_.setter
    def intercept_(self, intercept: ArrayLike) -> None:
        self._assign(self.coef_, intercept)

    @property
    def classes_(self) -> NDArray[Any]:
        return self._fitted().classes

    @property
    def n_iter_(self) -> int:
        return self._fitted().n_iter

    @property
    def history_(self) -> list[dict[str, Any]]:
        return self._fitted().history

    @property
    def converged_(self) -> bool:
        return self._fitted().converged

    def __sklearn_is_fitted__(self) -> bool:
        return self._learner is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_stream"}

    def _options(self) -> Options:
        checks.flag("warm_start", self.warm_start)
        if not isinstance(self.verbose, (bool, np.bool_)):
            checks.integer("verbose", self.verbose, at_least=0)
        if self.callback is not None and not callable(self.callback):
            raise TypeError(f"callback must be a function or None, not {self.callback!r}")
        values = _option_values(self)
        # Checking takes a tenth of a small fit, so it is remembered, unless a dict could change in place.
        return (_remembered_options if _PLAIN.issuperset(map(type, values)) else _checked_options)(*values)

    def _fit_with(self, train: Callable[..., Learner], named: object) -> Self:
        """Adopt what `train` returns, and the column names of `named`; or on any error, neither."""
        self._check_idle()
        options, before = self._options(), self.__dict__.copy()
        start = self._learner if self.warm_start else None
        try:
            self._check_names(named, reset=start is None)
            if self.verbose or self.callback is not None:
                with ExitStack() as stack:
                    self._adopt(train(options, self._watcher(stack), start))
            else:
                self._adopt(train(options, None, start))
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def _fitted(self) -> Learner:
        if self._learner is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit or partial_fit")
        return self._learner

    def _ready_for(self, X: object) -> Learner:
        learner = self._fitted()
        self._check_names(X, reset=False)
        return learner

    def _adopt(self, learner: Learner) -> None:
        self._learner, self._stream, self.n_features_in_ = learner, None, learner.n_features
        self._is_named = "feature_names_in_" in self.__dict__

    def _assign(self, coef: object, intercept: object) -> None:
        self._check_idle()
        self._adopt(self._fitted().with_weights(coef, intercept))

    def _check_idle(self) -> None:
        if self._learner is not None and self._learner.is_watched:
            raise RuntimeError("a callback may read the model, but nothing may change it until fit returns")

    def _check_names(self, X: object, reset: bool) -> None:
        """Record or compare column names. scikit-learn is slow to find that there are none."""
        if "feature_names_in_" in self.__dict__ or hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True, ensure_2d=False)

    def _watcher(self, stack: ExitStack) -> training.OnEpoch | None:
        """What to do after each epoch: move the progress bar and call the callback."""
        callback = self.callback
        bar = stack.enter_context(progress.epoch_bar(self.max_iter)) if self.verbose else None
        if callback is None:
            return bar

        def on_epoch(learner: Learner, record: dict[str, Any]) -> object:
            if bar is not None:
                bar(learner, record)
            if not learner.is_watched:
                learner.is_watched = True
                stack.callback(setattr, learner, "is_watched", False)
            self._adopt(learner)
            return callback(self, record)

        return on_epoch


def _flat(y: object) -> NDArray[Any]:
    if y is None:
        raise ValueError("PerceptronClassifier requires y to be passed, but the target y is None")
    array = arrays.as_array(y, "y")
    if array.ndim == 2 and array.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel() instead."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        return array[:, 0]
    return array


def _first_classes(classes: object) -> NDArray[Any]:
    if classes is None:
        raise ValueError("classes must be passed on the first call to partial_fit")
    found, _ = labels.encode(classes, None, "classes")
    labels.check_classes(found, "classes")
    return found


def _check_same_classes(classes: object, known: NDArray[Any]) -> None:
    listed = classes.tolist() if type(classes) is np.ndarray else classes
    # Streams often repeat the same list at every call, and encoding it would cost more than a row.
    if (type(listed) is not list or listed != known.tolist()) and (
        _first_classes(classes).tolist() != known.tolist()
    ):
        raise ValueError(f"classes={classes!r} is not the same as on the first call: {known.tolist()}")
