"""A linear classifier's state: its weights, their running average, and how training went."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy import ndarray  # For one row, looking it up in `np` would show.

from cperceptron import _core
from cperceptron._data import labels, rows
from cperceptron._linear import predict, tables
from cperceptron._support import checks, randomness, threads

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from cperceptron._core.kernels import Table
    from cperceptron._support.modelfile import State

NAME = "PerceptronClassifier"  # what errors call the model
STOP_REASONS = ("no_updates", "no_progress", "max_iter", "callback")
_LOG_KINDS = {"updates": "i", "mistakes": "i", "accuracy": "f", "validation_accuracy": "f"}


class Learner:
    """Training goes on from `last`, `sums` and `visits`. Predictions use the weights named by `kept`."""

    def __init__(self, classes: NDArray[Any], last: Table) -> None:
        self.classes, self.last = classes, last
        self.n_features = last.shape[1]
        self.sums: Table | None = None
        self.visits = 0
        self.best: Table | None = None
        self.kept = "last"
        self.generator: np.random.BitGenerator | None = None
        self.log: dict[str, list[Any]] = {"updates": [], "mistakes": [], "accuracy": []}
        self.stop_reason = "max_iter"
        self.converged = False
        self.is_watched = False  # by a callback, while `fit` is still training it
        self._answers: list[NDArray[Any]] = []  # the result for one row of each class
        self._mean: Table | None = None
        # The kept weights as of `_table_visits`, and the copy of them that users see.
        self._table, self._table_visits = last, -1
        self._coef: NDArray[np.float64] | None = None

    @classmethod
    def blank(cls, classes: NDArray[Any], n_features: int, by_class: bool = False) -> Self:
        return cls(classes, tables.zeros(n_features, n_vectors(classes), by_class))

    def copy(self, by_class: bool = False) -> Self:
        """A learner that trains on from here without touching this one."""
        twin = type(self)(self.classes, tables.copy(self.last, by_class))
        twin.sums, twin.visits = self.sums and tables.copy(self.sums, by_class), self.visits
        twin.generator = self.generator and randomness.clone(self.generator)
        return twin

    def with_weights(self, coef: object, intercept: object) -> Self:
        """A learner with these weights, whose average starts afresh."""
        twin = type(self)(
            self.classes, tables.from_arrays(coef, intercept, self.last.shape, ("coef_", "intercept_"))
        )
        twin.generator, twin.log = self.generator and randomness.clone(self.generator), self.log
        return twin

    @property
    def n_iter(self) -> int:
        return len(self.log["updates"])

    @property
    def history(self) -> list[dict[str, Any]]:
        return [self.record(epoch) for epoch in range(self.n_iter)]

    def record(self, epoch: int) -> dict[str, Any]:
        return {name: values[epoch] for name, values in self.log.items()}

    @property
    def coef(self) -> NDArray[np.float64]:
        """A read-only copy, since writing to it could not reach the average behind it."""
        table, coef = self.table(), self._coef
        if coef is None:
            coef = self._coef = _frozen(table.w)
        return coef

    @property
    def intercept(self) -> NDArray[np.float64]:
        return _frozen(self.table().b)

    def table(self) -> Table:
        """The kept weights, ready for scoring."""
        if self._table_visits != (visits := self.visits):
            self._table, self._coef, self._table_visits = self.weights(self.kept), None, visits
        return self._table

    def keep(self, which: str) -> None:
        """Predict with the "last", "average" or "best" weights from now on."""
        self.kept, self._table_visits = which, -1

    def weights(self, which: str) -> Table:
        """The "last", "average" or "best" weights, ready for scoring until training goes on."""
        table = self.best if which == "best" and self.best else self.last
        if which == "average" and self.sums and self.visits:
            table, self._mean = self._mean_table(), None  # After Ctrl-C, another thread may be writing to it.
            set_mean = threads.interruptible(self.n_features * len(self.classes), _core.kernels.set_mean)
            set_mean(table, self.last, self.sums, self.visits)
            self._mean = table
        return tables.copy(table) if table.by_class else table

    def predict(self, X: object, n_jobs: int | None = None) -> NDArray[Any]:
        if type(X) is ndarray:
            # A call to `table` would add a tenth to one row's time.
            table = self._table if self._table_visits == self.visits else self.table()
            number = _core.kernels.classify_one(table, X)
            if number >= 0:
                if not self._answers:
                    self._answers = list(self.classes[:, None])
                return self._answers[number].copy()
        data = self.read(X, n_jobs, once=True)
        return predict.labels(self._table_for(data), data, self.classes, _core.kernels.Tie.MISTAKE)

    def decision_function(self, X: object, n_jobs: int | None = None) -> NDArray[np.float64]:
        data = self.read(X, n_jobs, once=True)
        return predict.scores(self._table_for(data), data)

    def read(self, X: object, n_jobs: int | None, once: bool = False) -> rows.Data:
        data = rows.read(X, once=once, n_jobs=n_jobs)
        data.expect_features(self.n_features, NAME)
        return data

    def store_by_feature(self) -> None:
        """Return to the layout that suits any later batch."""
        if self.last.by_class:
            self.last, self.sums = tables.copy(self.last), self.sums and tables.copy(self.sums)

    def reset_average(self, sums: Table) -> None:
        """Average from here on, in zeroed `sums`."""
        self.sums, self.visits, self._table_visits = sums, 0, -1

    def _mean_table(self) -> Table:
        mean = self._mean
        if mean is None or mean.by_class != self.last.by_class:
            mean = self._mean = tables.zeros(self.n_features, n_vectors(self.classes), self.last.by_class)
        return mean

    def _table_for(self, data: rows.Data) -> Table:
        """Weights that are right for these rows. A few sparse ones need not pay for the whole average."""
        sums, stale = self.sums, self._table_visits != self.visits
        if not (stale and self.kept == "average" and sums and self.visits and data.is_sparse):
            return self.table()
        if self.last.by_class or data.n_rows * data.rows.row_work(1) * 8 > self.n_features:
            return self.table()
        mean = self._mean_table()
        data.sweep(lambda *_: _core.kernels.set_mean(mean, self.last, sums, self.visits, data.rows), 0)
        return mean

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_state, (self.to_state(),)

    def to_state(self) -> State:
        named = {"last": self.last, "sums": self.sums, "best": self.best}
        return {
            "classes": self.classes,
            **{name: table and {"w": table.w, "b": table.b} for name, table in named.items()},
            "visits": self.visits,
            "kept": self.kept,
            "generator": self.generator and self.generator.state,
            "log": {name: np.array(values, _LOG_KINDS[name] + "8") for name, values in self.log.items()},
            "stop_reason": self.stop_reason,
            "converged": self.converged,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        classes = labels.stored_classes(state["classes"])
        shape = n_vectors(classes), state["last"]["w"].shape[1]

        def table(name: str) -> Table:
            w, b = checks.stored("w", state[name], "f", shape), checks.stored("b", state[name], "f", (None,))
            return tables.from_arrays(w, b, shape)

        learner = cls(classes, table("last"))
        learner.keep(checks.choice("kept", state["kept"], ("last", "average", "best")))
        learner.sums = table("sums") if state["sums"] or learner.kept == "average" else None
        learner.best = table("best") if learner.kept == "best" else None
        learner.visits = checks.integer("visits", state["visits"], at_least=0, at_most=2**53)
        learner.check_finite()
        if state["generator"] is not None:
            learner.generator = randomness.restore(state["generator"])
        epochs = (len(state["log"]["updates"]),)
        for name in {**learner.log, **state["log"]}:
            learner.log[name] = checks.stored(name, state["log"], _LOG_KINDS[name], epochs).tolist()
        learner.stop_reason = checks.choice("stop_reason", state["stop_reason"], STOP_REASONS)
        learner.converged = checks.flag("converged", state["converged"])
        return learner

    def check_finite(self) -> None:
        """Raise unless the weights and their average are finite. Their bounds usually settle it."""
        held = [self.last, self.sums] if self.sums else [self.last]
        if not sum(table.peak for table in held) < np.inf and not all(
            table.measure() < np.inf for table in (*held, self.weights("average"))
        ):
            raise rows.overflow()


def n_vectors(classes: NDArray[Any]) -> int:
    return 1 if len(classes) == 2 else len(classes)


def _frozen(array: NDArray[np.float64]) -> NDArray[np.float64]:
    copy = array.copy(order="K")
    copy.flags.writeable = False
    return copy
