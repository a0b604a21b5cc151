"""Training the classifier: `fit` on all the data, or a `Stream` of batches."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron import _core
from cperceptron._engine import labels, predict, randomness, rows, tables, threads, weighting
from cperceptron._engine.epochs import Epochs
from cperceptron._engine.model import Learner as Learner
from cperceptron._engine.model import n_vectors
from cperceptron._engine.stopping import Patience

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

    from cperceptron._engine.options import Options

    OnEpoch = Callable[[Learner, dict[str, Any]], object]


class Batch:
    """Checked rows with their class numbers and weights."""

    def __init__(
        self,
        data: rows.Data,
        classes: NDArray[Any],
        codes: NDArray[np.int32],
        sample_weight: object,
        class_weight: object,
    ) -> None:
        self.data, self.codes = data, codes
        self.weights: NDArray[np.float64] | None = None
        if sample_weight is None and class_weight is None:
            self.rows = weighting.Subset(None, data.n_rows, None)
        else:
            weigh = threads.interruptible(data.n_rows, weighting.row_weights)
            self.weights = weigh(sample_weight, class_weight, classes, codes)
            self.rows = threads.interruptible(data.n_rows, weighting.weighted_rows)(data.n_rows, self.weights)
        data.check()

    def error_share(self, table: _core.kernels.Table, subset: weighting.Subset) -> float:
        errors = predict.errors(table, self.data, self.codes, subset.order, self.weights)
        return min(errors / subset.weight, 1.0)

    def is_separated_by(self, table: _core.kernels.Table) -> bool:
        return predict.errors(table, self.data, self.codes, self.rows.order, cap=1) == 0


def fit(
    X: object,
    y: object,
    options: Options,
    sample_weight: object = None,
    on_epoch: OnEpoch | None = None,
    start: Learner | None = None,
) -> Learner:
    """A new learner, trained from zero or on from `start`. `on_epoch` returns True to stop."""
    if start is None:
        data = rows.read(X, n_jobs=options.n_jobs)
        classes, codes = labels.encode(y, data.n_rows)
        labels.check_classes(classes)
    else:
        data, classes = start.read(X, options.n_jobs), start.classes
        codes = labels.encode_as(y, data.n_rows, classes)
    batch = Batch(data, classes, codes, sample_weight, options.class_weight)
    weighting.check_some_count(batch.rows.count)

    by_class = suits_by_class(batch, classes)
    learner = Learner.blank(classes, data.n_features, by_class) if start is None else start.copy(by_class)
    _train(learner, batch, options, on_epoch)
    settle(learner, options, batch.is_separated_by)
    return learner


class Stream:
    """Trains a learner one epoch a batch. After each call, `learner` is the one to use."""

    def __init__(self, learner: Learner, options: Options) -> None:
        options.check_suits_batches()
        self.learner, self.options = learner, options
        self._rule = options.rule()
        # What a visit to one row needs. It stays empty until a batch has set the learner up.
        self._numbers: dict[Any, int] = {}
        self._logs: list[dict[str, list[Any]]] = [
            {"updates": [updates], "mistakes": [mistakes], "accuracy": [1.0 - mistakes]}
            for updates, mistakes in ((0, 0), (1, 0), (1, 1))
        ]

    def learn_one(self, X: object, y: Any) -> bool:
        """Learn one unweighted dense row quickly, or return False and leave it to `learn`."""
        try:
            if type(y) is np.ndarray and y.ndim == 1:
                number = self._numbers[y.item()]
            else:
                (label,) = y if type(y) is list else []
                number = self._numbers[label]
        except (KeyError, TypeError, ValueError):
            return False
        learner = self.learner
        visits = learner.visits
        learner.visits = visits + 1  # First, since Ctrl-C strikes just as a call returns.
        outcome = _core.kernels.learn_one(self._rule, learner.last, learner.sums, visits, X, number)
        if outcome < 0:
            learner.visits = visits
            return False
        learner.log = self._logs[outcome]
        return True

    def learn(self, data: rows.Data, y: object, sample_weight: object = None) -> None:
        learner, options = self.learner, self.options
        codes = labels.encode_as(y, data.n_rows, learner.classes)
        batch = Batch(data, learner.classes, codes, sample_weight, options.class_weight)
        if batch.rows.count == 0:
            return
        if not self._suits_in_place(batch):
            learner = learner.copy(suits_by_class(batch, learner.classes))
        epochs = _begin(learner, batch, batch.rows, options, 1)
        try:
            epochs.finish()
        finally:
            learner.visits = epochs.run.visits  # After Ctrl-C too: the average and the caches go by it.
        _catch_up(learner, epochs.run, batch.rows)
        learner.check_finite()
        learner.store_by_feature()
        if options.class_weight is None and not self._numbers:
            self._numbers = {label: number for number, label in enumerate(learner.classes.tolist())}
        self.learner = learner

    def _suits_in_place(self, batch: Batch) -> bool:
        """Training a copy is what keeps a model whole on failure, but a small batch must not pay for one."""
        learner, count = self.learner, batch.rows.count
        if count * batch.data.rows.row_work(1) >= 64 * learner.n_features:
            return False
        step = self.options.eta0 * (1.0 if batch.weights is None else float(batch.weights.max()))
        return _core.kernels.cannot_overflow(
            learner.last, learner.sums, learner.visits, count, step, batch.data.rows.largest
        )


def suits_by_class(batch: Batch, classes: NDArray[Any]) -> bool:
    """Whether rows are wide enough to repay summing the lanes of each class's score, by measurement."""
    wide = batch.data.n_features >= min(20 + 2 * len(classes), 64)
    return wide and len(classes) > 2 and not batch.data.is_sparse


def prepare(learner: Learner, options: Options, shuffle: bool) -> None:
    """Give the learner what these options train with, and clear the record of the call before."""
    if shuffle and learner.generator is None:
        learner.generator = randomness.from_random_state(options.random_state)
    averages = options.averages
    if not averages:
        learner.sums = None
    elif learner.sums is None:
        sums = tables.zeros(learner.n_features, n_vectors(learner.classes), learner.last.by_class)
        learner.reset_average(sums)
    learner.kept, learner.best = "average" if averages else options.keep, None
    learner.converged, learner.stop_reason = False, "max_iter"
    learner.log = {"updates": [], "mistakes": [], "accuracy": []}


def _begin(
    learner: Learner, batch: Batch, training: weighting.Subset, options: Options, epochs: int
) -> Epochs:
    shuffle = options.shuffle and training.count > 1
    prepare(learner, options, shuffle)
    return Epochs(
        batch.data,
        batch.codes,
        options.rule(),
        learner.last,
        epochs,
        order=training.order,
        generator=learner.generator if shuffle else None,
        n_jobs=options.n_jobs,
        row_weights=batch.weights,
        sums=learner.sums,
        visits=learner.visits,
    )


def _catch_up(learner: Learner, run: _core.kernels.Run, training: weighting.Subset) -> list[float]:
    """Record the epochs that the run has finished since last time. Returns their shares of mistakes."""
    log, seen = learner.log, learner.n_iter
    total = training.weight  # summed in another order, so it may be a rounding short
    shares = [weight / total if weight < total else 1.0 for weight in run.mistaken_weights[seen:]]
    accuracies = [1 - share for share in shares]
    learner.visits = run.visits
    log["updates"] += run.updates[seen:]
    log["mistakes"] += run.mistakes[seen:]
    log["accuracy"] += accuracies
    return shares


def _train(learner: Learner, batch: Batch, options: Options, on_epoch: OnEpoch | None) -> None:
    training, judged = batch.rows, batch.rows
    if options.early_stopping:
        # A stream of its own, so that a warm start holds out the same rows.
        generator = randomness.from_random_state(options.random_state).jumped()
        split = threads.interruptible(8 * batch.rows.count, weighting.split)  # It sorts the rows twice.
        training, judged = split(
            batch.rows, batch.codes, batch.weights, options.validation_fraction, generator
        )
        weighting.check_some_held(judged.count)
    epochs = _begin(learner, batch, training, options, options.max_iter)

    def advance(until: int) -> list[float]:
        epochs.advance(until)
        return _catch_up(learner, epochs.run, training)

    supervise(learner, options, training.count, advance, lambda t: batch.error_share(t, judged), on_epoch)


def supervise(
    learner: Learner,
    options: Options,
    n_rows: int,
    advance: Callable[[int], list[float]],
    error_share: Callable[[_core.kernels.Table], float],
    on_epoch: OnEpoch | None,
) -> None:
    """Train a prepared learner until a stopping rule says so.

    `advance(until)` runs and logs epochs, up to that number at most, and returns their shares of mistakes.
    `error_share` judges weights on the validation rows if there are any, or else on the training rows.
    """
    patience = Patience(options.tol, options.n_iter_no_change, n_rows, options.max_iter)
    judging = options.early_stopping or options.keep == "best"
    best_share = math.inf

    while learner.n_iter < patience.deadline:
        shares = advance(learner.n_iter + 1 if judging or on_epoch is not None else patience.deadline)
        learner.check_finite()
        if judging:
            table = learner.weights("average" if options.averages else "last")
            share = error_share(table)
            if options.keep == "best" and share < best_share:
                best_share, learner.best = share, tables.copy(table)
            if options.early_stopping:
                shares = [share]
                learner.log.setdefault("validation_accuracy", []).append(1 - share)
        patience.observe(shares)
        if on_epoch is not None and on_epoch(learner, learner.record(-1)):
            learner.stop_reason = "callback"
            return
        if learner.log["updates"][-1] == 0:
            learner.stop_reason = "no_updates"
            return
    if learner.n_iter < options.max_iter:
        learner.stop_reason = "no_progress"


def settle(learner: Learner, options: Options, separates: Callable[[_core.kernels.Table], bool]) -> None:
    """End a fit: find whether the weights get every row right, and which ones "auto" keeps."""
    learner.store_by_feature()
    learner.converged = separates(learner.table())
    if options.keep == "auto" and not learner.converged and separates(learner.last):
        learner.kept, learner.converged = "last", True
