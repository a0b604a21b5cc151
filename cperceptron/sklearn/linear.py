"""`PerceptronClassifier`: the linear model as a scikit-learn estimator."""

from __future__ import annotations

from dataclasses import replace
from operator import attrgetter
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from cperceptron._data import arrays, labels, rows, sparse
from cperceptron._linear import calibration, training, upgrades
from cperceptron._linear.history import History
from cperceptron._linear.options import DEFAULT, Options
from cperceptron._linear.state import TrainingState
from cperceptron._linear.stream import Stream
from cperceptron._linear.training import Fit
from cperceptron._support import checks
from cperceptron.sklearn.base import Classifier, flat_labels
from cperceptron.sklearn.read_only import ReadOnly

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from numpy.typing import ArrayLike, NDArray

    from cperceptron._linear.model import Model
    from cperceptron._support.records import State

_option_values = attrgetter(*Options._fields)


class PerceptronClassifier(Classifier):
    """An averaged margin perceptron for two classes or many, on dense or sparse data.

    Parameters
    ----------
    eta0 : float, default=1.0
        The learning rate. It only scales the weights.
    max_iter : int, default=1000
        The most epochs in one `fit`.
    tol : "auto", float or None, default="auto"
        The least fall in the weighted share of mistakes that counts as progress. "auto" is 0.003, or a
        twentieth of the first epoch's share if that is less. None trains until an epoch makes no update,
        or for `max_iter`.
    margin : float, default=3.0
        Update unless the row is right by more than this many times what an update moves a typical row's
        score. 0 is the classic rule.
    scale : "auto" or bool, default="auto"
        Whether updates ignore each column's units and origin, so that X needs no scaler. `coef_` and
        `intercept_` stay in X's units. "auto" is True unless `margin` is 0.
    penalty : {"l2", "l1", "elasticnet"} or None, default=None
        Shrinks the weights at each visit. "l1" and "elasticnet" leave exact zeros in `coef_`. With scaling,
        it applies to the weights of the scaled columns.
    alpha : float, default=0.0001
        The strength of the penalty.
    l1_ratio : float, default=0.15
        The share of "elasticnet" that is L1, from 0 to 1.
    multiclass : {"joint", "ovr"}, default="joint"
        "joint" moves the true class up and its best rival down; "ovr" trains each against the rest.
    keep : {"auto", "average", "last", "best"}, default="auto"
        Which weights to predict with. "auto" is the average, unless after `fit` only the last weights
        get every training row right. In a stream or a warm start, it also drops an average that has fallen
        clearly behind.
    shuffle : bool, default=True
        Whether each epoch visits the rows in a new random order.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the shuffle and the validation split. None draws a seed from `numpy.random`.
    fit_intercept : bool, default=True
        Whether to learn an intercept.
    class_weight : dict, "balanced" or None, default=None
        A weight for each label, which multiplies `sample_weight`. "balanced" gives each class the same total.
    early_stopping : bool, default=False
        Whether to hold out rows, and judge progress and `keep="best"` on them.
    validation_fraction : float, default=0.1
        The share of each class that `early_stopping` holds out.
    n_iter_no_change : "auto" or int, default="auto"
        The epochs to wait for progress. "auto" is 5. While this and `tol` are both "auto", a `fit` from zero
        under the default rule also ends once its average has stopped improving, or is memorising noise.
    warm_start : bool, default=False
        Whether `fit` goes on from the weights, the average and the shuffle of the call before.
    n_jobs : int or None, default=None
        The most threads to use: -1 for all cores, None for those that `OMP_NUM_THREADS` allows.
        It never changes a result.
    verbose : int, default=0
        Above 0, `fit` draws a progress bar.
    callback : callable or None, default=None
        Called as `callback(model, record)` after each epoch of `fit`, with that epoch's entry of
        `history_`. A true result stops training. It may read, copy and save the model, but not change it.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) for two classes, else (n_classes, n_features)
        The weights. The array is read-only: assign a new one to change the model.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        Read-only, like `coef_`.
    classes_ : ndarray
        The labels, sorted.
    history_ : list of dict
        For each epoch of the last call: "updates", "mistakes", "accuracy" and, with `early_stopping`,
        "validation_accuracy".
    converged_ : bool
        Whether `fit` returned weights that get every training row right.
    n_iter_ : int
        The epochs of the last call. On very many rows, the only one may have been cut short.
    t_ : float
        One more than the row visits since the last `fit` began, as in scikit-learn.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame that had them.

    Examples
    --------
    >>> from cperceptron.sklearn import PerceptronClassifier
    >>> model = PerceptronClassifier().fit([[0, 1], [0, 2], [1, 0], [2, 0]], ["up", "up", "right", "right"])
    >>> model.predict([[0, 5], [5, 0]]).tolist()
    ['up', 'right']
    """

    _KIND = "classifier"
    _fit: Fit | Stream | None
    _sparsified = False
    _assigned: Mapping[str, Any] = MappingProxyType({})  # before a fit, until there is enough for a model

    def __init__(
        self,
        *,
        eta0: float = DEFAULT.eta0,
        max_iter: int = DEFAULT.max_iter,
        tol: float | str | None = DEFAULT.tol,
        margin: float = DEFAULT.margin,
        scale: bool | str = DEFAULT.scale,
        penalty: str | None = DEFAULT.penalty,
        alpha: float = DEFAULT.alpha,
        l1_ratio: float = DEFAULT.l1_ratio,
        multiclass: str = DEFAULT.multiclass,
        keep: str = DEFAULT.keep,
        shuffle: bool = DEFAULT.shuffle,
        random_state: Any = DEFAULT.random_state,
        fit_intercept: bool = DEFAULT.fit_intercept,
        class_weight: dict[Any, float] | str | None = DEFAULT.class_weight,
        early_stopping: bool = DEFAULT.early_stopping,
        validation_fraction: float = DEFAULT.validation_fraction,
        n_iter_no_change: int | str = DEFAULT.n_iter_no_change,
        warm_start: bool = False,
        n_jobs: int | None = DEFAULT.n_jobs,
        verbose: int = 0,
        callback: Callable[[Any, dict[str, Any]], object] | None = None,
    ) -> None:
        self.eta0 = eta0
        self.max_iter = max_iter
        self.tol = tol
        self.margin = margin
        self.scale = scale
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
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

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        coef_init: ArrayLike | None = None,
        intercept_init: ArrayLike | None = None,
    ) -> Self:
        """Train from zero, or with `warm_start` from where the model is. An error leaves it as it was.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            The rows.
        y : array-like of shape (n_rows,)
            The labels.
        sample_weight : array-like of shape (n_rows,), optional
            Multiplies each row's step. A row of weight zero counts as dropped.
        coef_init, intercept_init : array-like, optional
            Weights to start from, in the shapes of `coef_` and `intercept_`.
        """
        options, start, y = self._options(), self._start(), flat_labels(y)
        return self._fit_with(
            lambda on_epoch: training.fit(
                X, y, options, sample_weight, on_epoch, start, (coef_init, intercept_init)
            ),
            X,
            start is None,
        )

    def partial_fit(
        self, X: Any, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train for one epoch on a batch.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            The rows.
        y : array-like of shape (n_rows,)
            The labels.
        classes : array-like, optional
            Every label that the stream will have. The first call needs it.
        sample_weight : array-like of shape (n_rows,), optional
            Multiplies each row's step. A row of weight zero counts as dropped.
        """
        fit = self._fit
        if fit is not None:
            self._check_names(X, False)
            if classes is not None:
                _check_same_classes(classes, fit.state.classes)
        same_options = isinstance(fit, Stream) and fit.options == _option_values(self)
        quick = same_options and sample_weight is None and not self._sparsified
        if quick and fit.learn_one(X, y):  # type: ignore[union-attr]
            return self
        return self._change(lambda: self._learn_batch(X, y, classes, sample_weight))

    def _learn_batch(self, X: object, y: object, classes: object, sample_weight: object) -> Stream:
        options, stream = self._options(), self._fit
        options.check_suits_batches()
        data = rows.read(X, n_jobs=options.n_jobs)
        if stream is None:
            self._check_nothing_half_assigned()
            classes = self._assigned.get("classes_") if classes is None else classes
            self._check_names(X, reset=True)
            stream = Stream(
                TrainingState.blank(_first_classes(classes), data.n_features, data.is_sparse), History()
            )
        elif isinstance(stream, Fit):
            stream = Stream(stream.state.copy(), stream.history)
        stream.learn(data, flat_labels(y), sample_weight, options)
        return stream

    def sparsify(self) -> Self:
        """Make `coef_` a sparse matrix, until `densify` or more training. Predictions do not change."""
        self._fitted()
        self._sparsified = True
        return self

    def densify(self) -> Self:
        """Make `coef_` an array again."""
        self._fitted()
        self._sparsified = False
        return self

    def to_sklearn(self) -> Any:
        """A fitted `LogisticRegression` with the same predictions and probabilities, up to rounding.

        It needs nothing of this package, and works wherever scikit-learn's linear models do, as in ONNX.
        """
        from sklearn.linear_model import LogisticRegression

        model, plain = self._model(), LogisticRegression(fit_intercept=self.fit_intercept)
        if model.slope == 0:
            raise ValueError(calibration.UNCALIBRATED)
        plain.coef_, plain.intercept_ = (
            np.multiply(model.coef, model.slope, order="C"),
            model.intercept * model.slope,
        )
        plain.classes_, plain.n_features_in_ = model.classes.copy(), model.n_features
        plain.n_iter_ = np.array([self.n_iter_], np.int32)
        if hasattr(self, "feature_names_in_"):
            plain.feature_names_in_ = self.feature_names_in_.copy()
        return plain

    @property
    def coef_(self) -> Any:
        if "coef_" in self._assigned:
            return self._assigned["coef_"]
        return self._model().sparse_coef() if self._sparsified else self._model().coef.view(ReadOnly)

    @coef_.setter
    def coef_(self, coef: Any) -> None:
        self._assign("coef_", coef)
        self._sparsified = sparse.is_sparse(coef)

    @property
    def intercept_(self) -> Any:
        if "intercept_" in self._assigned:
            return self._assigned["intercept_"]
        return self._model().intercept.view(ReadOnly)

    @intercept_.setter
    def intercept_(self, intercept: ArrayLike) -> None:
        self._assign("intercept_", intercept)

    @property
    def classes_(self) -> Any:
        return self._assigned["classes_"] if "classes_" in self._assigned else self._fitted().state.classes

    @classes_.setter
    def classes_(self, classes: ArrayLike) -> None:
        self._assign("classes_", labels.listed_classes(classes, "classes_"))

    @property
    def t_(self) -> float:
        return float(self._fitted().state.weights.scalars["clock"]["visits"] + 1)

    def _model(self) -> Model:
        fit: Fit | Stream = self._fitted()
        return fit.model

    def _slope(self) -> float:
        return self._fitted().state.weights.slope  # type: ignore[no-any-return]

    def _assign(self, name: str, value: Any) -> None:
        """Change a fitted model, or make one once there are `coef_`, `intercept_` and `classes_`."""
        if name != "classes_" and not sparse.is_sparse(value):
            value = arrays.finite_floats(arrays.real_array(value, name), name, order="K").copy()
        given, sparsified = {**self._assigned, name: value}, self._sparsified
        if self._fit is None and len(given) < 3:
            self._assigned = given
            return
        if self._fit is None:
            coef = given["coef_"]
            state, history = (
                TrainingState.blank(
                    given["classes_"], coef.shape[-1] if coef.ndim else 1, sparse.is_sparse(coef)
                ),
                History(),
            )
        else:
            state, history = self._fit.state, replace(self._fit.history, converged=False)
        if given.keys() != {"classes_"}:
            state = state.with_weights(given.get("coef_"), given.get("intercept_"), ("coef_", "intercept_"))
        elif len(value) == len(state.classes):
            state = replace(state.copy(), classes=value)
        else:
            raise ValueError(f"classes_ must have {len(state.classes)} labels, not {len(value)}")
        self._change(lambda: Fit(state, state.model(final=True), history))
        self._sparsified = sparsified

    def _adopt(self, fit: Fit | Stream) -> None:
        super()._adopt(fit)
        for name in "_assigned", "_sparsified":
            self.__dict__.pop(name, None)

    def _options(self) -> Options:
        super()._options()
        checks.flag("warm_start", self.warm_start)
        return Options._make(_option_values(self)).checked()

    def _start(self) -> TrainingState | None:
        if self.warm_start:
            self._check_nothing_half_assigned()
        return self._fit.state if self.warm_start and self._fit is not None else None

    def _check_nothing_half_assigned(self) -> None:
        if self._assigned.keys() - {"classes_"}:
            raise ValueError(
                "to train on from assigned weights, assign coef_, intercept_ and classes_, all three"
            )

    def _restore(self, saved: State, version: int) -> None:
        if version == 1:
            saved = upgrades.from_version_1(saved["learner"])
        state = TrainingState.from_state(saved["training"])
        self._adopt(Fit(state, state.model(final=True), History.from_state(saved["history"])))

    @classmethod
    def _from_state(cls, state: State, version: int) -> Self:
        if version == 1:
            state = state | {"parameters": upgrades.PARAMETERS_OF_VERSION_1 | state["parameters"]}
        return super()._from_state(state, version)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "scale" not in state:  # a pickle of release 0.1.0
            state = DEFAULT._asdict() | upgrades.PARAMETERS_OF_VERSION_1 | state
            learner, _ = state.pop("_learner", None), state.pop("_is_named", None)
            state["_fit"] = learner and ({"learner": learner}, 1)
        super().__setstate__(state)
        self.__dict__.update({name: state[name] for name in state.keys() & {"_sparsified"}})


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
        set(_first_classes(classes).tolist()) != set(known.tolist())
    ):
        raise ValueError(f"classes={classes!r} is not the same as on the first call: {known.tolist()}")
