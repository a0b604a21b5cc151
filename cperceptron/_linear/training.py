"""Training the classifier: setting a learner up, running its epochs, and deciding when to stop."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from cperceptron import _core
from cperceptron._data import labels, rows, weighting
from cperceptron._data.batch import Batch
from cperceptron._linear import tables
from cperceptron._linear.epochs import Epochs
from cperceptron._linear.learner import Learner, n_vectors
from cperceptron._linear.stopping import Patience
from cperceptron._support import randomness, threads

if TYPE_CHECKING:
    from collections.abc import Callable

    from cperceptron._linear.options import Options

    OnEpoch = Callable[[Learner, dict[str, Any]], object]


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

    by_class = batch.suits_by_class
    learner = Learner.blank(classes, data.n_features, by_class) if start is None else start.copy(by_class)
    _train(learner, batch, options, on_epoch)
    settle(learner, options, batch.is_separated_by)
    return learner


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
    learner.keep("average" if averages else options.keep)
    learner.best = None
    learner.converged, learner.stop_reason = False, "max_iter"
    learner.log = {"updates": [], "mistakes": [], "accuracy": []}


def begin(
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


def catch_up(learner: Learner, run: _core.kernels.Run, training: weighting.Subset) -> list[float]:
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
    epochs = begin(learner, batch, training, options, options.max_iter)

    def advance(until: int) -> list[float]:
        epochs.advance(until)
        return catch_up(learner, epochs.run, training)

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
        learner.keep("last")
        learner.converged = True
