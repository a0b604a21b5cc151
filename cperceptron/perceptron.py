"""`Perceptron`: the textbook class, with the histories that show what training did."""

from __future__ import annotations

from threading import Event
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from cperceptron import _core
from cperceptron._data import labels, rows
from cperceptron._linear import scoring, weights
from cperceptron._linear.epochs import Epochs
from cperceptron._support import checks, randomness, threads

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from numpy.typing import ArrayLike, NDArray

    from cperceptron._support.files import Path
    from cperceptron._support.records import State

_TIES = ("positive", "negative", "mistake")  # in the order of the core's Tie


class Perceptron:
    """The two-class perceptron: on each mistake, `w += lr * y * x` and `b += lr * y`.

    Parameters
    ----------
    n_features : int
        The number of columns.
    lr : float, default=0.01
        The learning rate.
    max_epochs : int, default=100
        The most epochs in one `fit`.
    seed : int or None, default=42
        Seeds `rng`.
    shuffle : bool, default=True
        Whether each epoch visits the rows in a new random order.
    tie : {"positive", "negative", "mistake"}, default="positive"
        What a score of exactly zero means. The first two predict that class. "mistake" always causes an
        update, and predicts the negative class.

    Attributes
    ----------
    w, b : ndarray and float
        The weights. They may be set, and `fit` goes on from them.
    rng : numpy.random.Generator
        Shuffles the rows. It may be replaced.
    classes : ndarray
        The two labels, negative first: -1 and +1, unless the first `fit` had others.
    accuracy_history, updates_history : list
        For each epoch, the share of training rows right under its final weights, and the number of updates.
    epochs_ran, converged : int and bool
        The last fit's epochs, and whether its last one made no update.
    best_w, best_b : ndarray and float
        The first weights with the last fit's highest accuracy (the pocket).
    trace : ndarray of shape (n_updates, 2) or None
        The epoch and row of each update, if the last fit was asked for them.

    Examples
    --------
    >>> from cperceptron import Perceptron
    >>> model = Perceptron(2, lr=1, shuffle=False, tie="mistake").fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.w.tolist(), model.b, model.epochs_ran
    ([1.0, 1.0], -3.0, 6)
    """

    _names: Sequence[str] = ()  # of the columns of the frame that it was fitted on

    def __init__(
        self,
        n_features: int,
        lr: float = 0.01,
        max_epochs: int = 100,
        seed: int | None = 42,
        *,
        shuffle: bool = True,
        tie: str = "positive",
    ) -> None:
        self.n_features = checks.integer("n_features", n_features, at_least=1, at_most=weights.MAX_WEIGHTS)
        self.lr, self.max_epochs, self.shuffle, self.tie = lr, max_epochs, shuffle, tie
        self._settings()
        self.rng = checks.seeded("seed", seed)
        self.w: NDArray[np.float64] = np.zeros(self.n_features)
        self.b = 0.0
        self.classes: NDArray[Any] = np.array([-1, 1])
        self.accuracy_history: list[float] = []
        self.updates_history: list[int] = []
        self.epochs_ran = 0
        self.converged = False
        self.best_w: NDArray[np.float64] | None = None
        self.best_b: float | None = None
        self.trace: NDArray[np.int64] | None = None

    def __repr__(self) -> str:
        return (
            f"Perceptron({self.n_features}, lr={self.lr!r}, max_epochs={self.max_epochs!r}, "
            f"shuffle={self.shuffle!r}, tie={self.tie!r})"
        )

    def fit(self, X: ArrayLike, y: ArrayLike, *, trace: bool = False) -> Self:
        """Train until an epoch makes no update, or for `max_epochs`, going on from where the model is.

        If it raises, for bad input or for Ctrl-C, the model is as it was.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The rows.
        y : array-like of shape (n_rows,)
            Two labels, of which the lower is the negative class.
        trace : bool, default=False
            Whether to record each update in the attribute `trace`.
        """
        data = self._read(X)
        classes, codes = labels.encode_two(y, data.n_rows, self.classes if self.epochs_ran else None)
        data.check()
        self._train(data, classes, codes, trace)
        self._names = _column_names(X) or self._names
        return self

    def decision_function(self, X: ArrayLike) -> Any:
        """The score `w . x + b` of each row, or one float for a single 1-D row.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features) or (n_features,)
            The rows.
        """
        self._check_order(X)
        X, single = rows.as_matrix(X)
        scores = scoring.scores(self._weights(), self._read(X, once=True))
        return float(scores[0]) if single else scores

    def predict(self, X: ArrayLike) -> Any:
        """The label of each row, or one label for a single 1-D row.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features) or (n_features,)
            The rows.
        """
        if self.tie in _TIES:
            label = _core.kernels.predict_one_by_vector(self.w, self.b, self.n_features, self.classes, X)
            if label is not None:
                return label
        self._check_order(X)
        X, single = rows.as_matrix(X)
        found = scoring.labels(self._weights(), self._read(X, once=True), self.classes, self._tie())
        return found[0] if single else found

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The share of rows that `predict` gets right.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The rows.
        y : array-like of shape (n_rows,)
            Their labels.
        """
        data = self._read(X, once=True)
        codes = labels.encode_as(y, data.n_rows, self.classes)
        found = scoring.labels(self._weights(), data, np.array([0, 1], np.int8), self._tie())
        return int(np.count_nonzero(found == codes)) / data.n_rows

    def save(self, path: Path) -> None:
        """Write the model to a file that `cperceptron.load` opens.

        Parameters
        ----------
        path : str or path-like
            A file that is already there is replaced only once the new one is complete.
        """
        from cperceptron._support import modelfile

        modelfile.write(path, "perceptron", self._state())

    def _tie(self) -> int:
        return _TIES.index(checks.choice("tie", self.tie, _TIES))

    def _settings(self) -> tuple[float, int, bool, int]:
        return (
            checks.number("lr", self.lr, above=0),
            checks.integer("max_epochs", self.max_epochs, at_least=1),
            checks.flag("shuffle", self.shuffle),
            self._tie(),
        )

    def _check_order(self, X: object) -> None:
        """Columns count by position, so a name that has moved would meet another column's weight."""
        names, known = _column_names(X), set(self._names)
        if len(names) == len(self._names):
            moved = [
                name for name, old in zip(names, self._names, strict=True) if name != old and name in known
            ]
            if moved:
                raise ValueError(
                    f"X has the columns {moved!r:.200} in other places than in training, "
                    f"where the order was {list(self._names)!r:.400}"
                )

    def _read(self, X: object, *, once: bool = False) -> rows.Data:
        self._check_order(X)
        return rows.read(X, once=once, dense_only=True).expect_features(self.n_features, "Perceptron")

    def _weights(self) -> _core.kernels.Weights:
        return weights.from_vector(self.w, self.b, self.n_features)

    def _train(
        self,
        data: rows.Data,
        classes: NDArray[Any],
        codes: NDArray[np.int32],
        trace: bool,
        n_jobs: int | None = None,
        cancelled: Event | None = None,
    ) -> None:
        rate, max_epochs, shuffle, tie = self._settings()
        kernels, last, trace = _core.kernels, self._weights(), checks.flag("trace", trace)
        run = kernels.HistoryRun(data.rows, codes, kernels.Rule(rate, tie), last, max_epochs, trace)
        with randomness.rewinding_on_error(randomness.bit_generator(self.rng)) as generator:
            Epochs(run, data, None, generator if shuffle else None, n_jobs, cancelled).finish()
            accuracies = [(data.n_rows - errors) / data.n_rows for errors in run.errors]
            updates = [count for count, _, _ in run.counts]
            traced = np.concatenate(run.trace) if trace else None
        self.w, self.b = weights.to_vector(last)
        self.best_w, self.best_b = weights.to_vector(run.best)
        self.classes, self.trace = classes.copy(), traced
        self.accuracy_history.extend(accuracies)
        self.updates_history.extend(updates)
        self.epochs_ran, self.converged = run.epochs, updates[-1] == 0

    def _state(self) -> State:
        rate, max_epochs, shuffle, _ = self._settings()
        w, b = weights.to_vector(self._weights())
        return {
            "settings": {"lr": rate, "max_epochs": max_epochs, "shuffle": shuffle, "tie": self.tie},
            "w": w,
            "b": b,
            "rng": randomness.bit_generator(self.rng).state,
            "classes": np.asarray(self.classes),
            "accuracy_history": np.array(self.accuracy_history, np.float64),
            "updates_history": np.array(self.updates_history, np.int64),
            "epochs_ran": self.epochs_ran,
            "converged": self.converged,
            "best_w": self.best_w,
            "best_b": self.best_b,
            "trace": self.trace,
            "columns": list(self._names),
        }

    @classmethod
    def _from_state(cls, state: State, version: int) -> Self:
        def vector(w: str, b: str) -> tuple[NDArray[np.float64], float]:
            values = checks.array(w, state[w], "f", (None,))
            return weights.to_vector(weights.from_vector(values, state[b], model.n_features))

        model = cls(len(state["w"]), **state["settings"])
        model.w, model.b = vector("w", "b")
        if state["best_w"] is not None:
            model.best_w, model.best_b = vector("best_w", "best_b")
        model.rng = np.random.Generator(randomness.restore(state["rng"]))
        model.classes = labels.stored_classes(state["classes"], at_most=2)
        model.accuracy_history = checks.array(
            "accuracy_history", state["accuracy_history"], "f", (None,)
        ).tolist()
        model.updates_history = checks.array(
            "updates_history", state["updates_history"], "i", (None,)
        ).tolist()
        model.epochs_ran = checks.integer("epochs_ran", state["epochs_ran"], at_least=0)
        model.converged = checks.flag("converged", state["converged"])
        if state["trace"] is not None:
            model.trace = checks.array("trace", state["trace"], "i", (None, 2))
        model._names = [str(name) for name in state["columns"]] if version > 1 else []
        return model


def _column_names(X: object) -> list[str]:
    """The names of a frame's columns, or of the values of one of its rows, if they are all text."""
    names = list(getattr(X, "columns", getattr(X, "index", ())) if hasattr(X, "shape") else ())
    return names if all(isinstance(name, str) for name in names) else []


def fit_many(
    X: ArrayLike,
    y: ArrayLike,
    seeds: Iterable[int],
    *,
    n_jobs: int | None = None,
    trace: bool = False,
    **options: Any,
) -> list[Perceptron]:
    """`[Perceptron(n_features, seed=s, **options).fit(X, y) for s in seeds]`, bit for bit.

    The data is checked once, and the fits run side by side.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The rows.
    y : array-like of shape (n_rows,)
        Their labels.
    seeds : iterable of int
        A seed for each fit.
    n_jobs : int, optional
        The most threads to use. By default, the usable cores.
    trace : bool, default=False
        Whether each fit records its updates.
    **options
        The other parameters of `Perceptron`.

    Examples
    --------
    >>> from cperceptron import fit_many
    >>> [model.converged for model in fit_many([[0], [1]], [-1, 1], seeds=range(3), lr=1)]
    [True, True, True]
    """
    if not np.iterable(seeds):
        raise TypeError(f"seeds must be a list of seeds, such as range(5), not {seeds!r}")
    data = rows.read(X, dense_only=True, n_jobs=n_jobs)
    classes, codes = labels.encode_two(y, data.n_rows)
    data.check()
    n_features = options.pop("n_features", data.n_features)
    data.expect_features(n_features, "Perceptron")
    models = [Perceptron(n_features, seed=seed, **options) for seed in seeds]
    inner_jobs = n_jobs if len(models) == 1 else 1

    cancelled = Event()
    threads.each(
        lambda m: m._train(data, classes, codes, trace, inner_jobs, cancelled), models, n_jobs, cancelled
    )
    for model in models:
        model._names = _column_names(X)
    return models
