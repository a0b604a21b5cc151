"""`KernelPerceptronClassifier`: the kernel model as a scikit-learn estimator."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from cperceptron._kernel import training
from cperceptron._kernel.model import KernelModel
from cperceptron._kernel.options import DEFAULT, KernelOptions
from cperceptron._linear.history import History
from cperceptron.sklearn.base import Classifier, flat_labels

if TYPE_CHECKING:
    from collections.abc import Callable

    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from cperceptron._support.records import State


class KernelPerceptronClassifier(Classifier):
    """An averaged margin perceptron with a curved boundary, for two classes or many, dense or sparse.

    The same seed gives the same model on one machine. Another machine's BLAS may round differently.

    Parameters
    ----------
    kernel : {"rbf", "poly"}, default="rbf"
        ``exp(-gamma * |x - z|²)`` or ``(gamma * x·z + coef0) ** degree``, of the scaled rows.
    gamma : float, "scale", "auto" or None, default=None
        A larger value bends the boundary more. None is one over the sum of the scaled columns' variances,
        and rises to 1.75 times that from 1,000 rows to 16,000. "scale" and "auto" are as in `SVC`.
    degree : int, default=3
        Of "poly", from 1 to 64.
    coef0 : float, default=0.0
        Of "poly". Above 0, it brings in the lower degrees too.
    scale : "auto" or bool, default="auto"
        Whether to centre and scale the columns as `PerceptronClassifier` does, so that X needs no scaler.
        "auto" is True.
    max_support : int or None, default=50000
        The most support vectors. Training ends when a row would be one more. None is no limit.
    max_iter : int, default=1000
        The most epochs.
    tol : "auto", float or None, default="auto"
        The least fall in the weighted share of mistakes that counts as progress. "auto" is 0.015, or a
        tenth of the first epoch's share if that is less. None trains until an epoch makes no update, or for
        `max_iter`.
    margin : float, default=1.0
        Update unless the row is right by more than this many times a typical row's kernel value with
        itself, which for "rbf" is 1. 0 is the classic rule.
    keep : {"auto", "average", "last", "best"}, default="auto"
        Which coefficients to predict with. "auto" is the average, unless only the last ones get every
        training row right.
    shuffle : bool, default=True
        Whether to deal the rows into blocks at random, and visit each block in a new order each epoch.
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
    n_iter_no_change : int, default=1
        The epochs to wait for progress. Under 1,000 rows, it waits as many visits as 1,000 would take.
    n_jobs : int or None, default=None
        The most threads to use: -1 for all cores, None for those that `OMP_NUM_THREADS` allows.
        It never changes a result.
    verbose : int, default=0
        Above 0, `fit` draws a progress bar.
    callback : callable or None, default=None
        Called as `callback(model, record)` after each epoch, with that epoch's entry of `history_`.
        A true result stops training. It may read, copy and save the model, but not change it.

    Attributes
    ----------
    support_ : ndarray of shape (n_support,)
        The numbers of the training rows that are support vectors, in order.
    support_vectors_ : ndarray or CSR matrix of shape (n_support, n_features)
        Those rows, unscaled. Like the other arrays here, it is a copy.
    dual_coef_ : ndarray of shape (1, n_support) for two classes, else (n_classes, n_support)
        A score is these times the kernel values, plus the intercept.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        Each score's constant.
    gamma_ : float
        The value that `gamma` stood for.
    max_support_reached_ : bool
        Whether `max_support` ended training.
    classes_ : ndarray
        The labels, sorted.
    history_ : list of dict
        For each epoch: "updates", "mistakes", "accuracy" and, with `early_stopping`, "validation_accuracy".
    converged_ : bool
        Whether the model gets every training row right.
    n_iter_ : int
        The epochs, of which `max_support` may have cut the last short.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame that had them.

    Examples
    --------
    >>> from cperceptron.sklearn import KernelPerceptronClassifier
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    >>> KernelPerceptronClassifier().fit(X, y).predict(X).tolist()
    ['same', 'differ', 'differ', 'same']
    """

    _KIND = "kernel"
    _fit: training.KernelFit | None

    def __init__(
        self,
        *,
        kernel: str = DEFAULT.kernel,
        gamma: float | str | None = DEFAULT.gamma,
        degree: int = DEFAULT.degree,
        coef0: float = DEFAULT.coef0,
        scale: bool | str = DEFAULT.scale,
        max_support: int | None = DEFAULT.max_support,
        max_iter: int = DEFAULT.max_iter,
        tol: float | str | None = DEFAULT.tol,
        margin: float = DEFAULT.margin,
        keep: str = DEFAULT.keep,
        shuffle: bool = DEFAULT.shuffle,
        random_state: Any = DEFAULT.random_state,
        fit_intercept: bool = DEFAULT.fit_intercept,
        class_weight: dict[Any, float] | str | None = DEFAULT.class_weight,
        early_stopping: bool = DEFAULT.early_stopping,
        validation_fraction: float = DEFAULT.validation_fraction,
        n_iter_no_change: int = DEFAULT.n_iter_no_change,
        n_jobs: int | None = DEFAULT.n_jobs,
        verbose: int = 0,
        callback: Callable[[Any, dict[str, Any]], object] | None = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.scale = scale
        self.max_support = max_support
        self.max_iter = max_iter
        self.tol = tol
        self.margin = margin
        self.keep = keep
        self.shuffle = shuffle
        self.random_state = random_state
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.callback = callback

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train from zero. An error leaves the model as it was.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            The rows.
        y : array-like of shape (n_rows,)
            The labels.
        sample_weight : array-like of shape (n_rows,), optional
            A row's step is its weight over the mean weight. A row of weight zero counts as dropped.
        """
        options, y = self._options(), flat_labels(y)
        return self._fit_with(lambda on_epoch: training.fit(X, y, options, sample_weight, on_epoch), X, True)

    @property
    def support_(self) -> NDArray[np.int64]:
        return self._model().support.copy()

    @property
    def support_vectors_(self) -> Any:
        return self._model().vectors.copy()

    @property
    def dual_coef_(self) -> NDArray[np.float64]:
        return self._model().coefficients.T.copy()

    @property
    def intercept_(self) -> NDArray[np.float64]:
        return self._model().intercept

    @property
    def gamma_(self) -> float:
        return self._model().kernel.gamma

    @property
    def max_support_reached_(self) -> bool:
        return self._history().stop_reason == "max_support"

    def _model(self) -> KernelModel:
        fit: training.KernelFit = self._fitted()
        return fit.model

    def _options(self) -> KernelOptions:
        super()._options()
        return KernelOptions._make(getattr(self, name) for name in KernelOptions._fields).checked()

    def _restore(self, saved: State, version: int) -> None:
        model = KernelModel.from_state(saved["training"])
        self._adopt(training.KernelFit(model, History.from_state(saved["history"])))
