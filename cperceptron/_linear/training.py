"""Fitting the classifier: running epochs until a stopping rule says so, and choosing the weights to keep."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from cperceptron._data import labels, rows, weighting
from cperceptron._linear import calibration
from cperceptron._linear.history import History
from cperceptron._linear.model import NAME, Model
from cperceptron._linear.state import TrainingState
from cperceptron._linear.stopping import Patience, Plateau
from cperceptron._linear.trainer import LocalTrainer
from cperceptron._linear.training_set import TrainingSet

if TYPE_CHECKING:
    from collections.abc import Callable

    from cperceptron._core.kernels import Weights
    from cperceptron._linear.history import Epoch
    from cperceptron._linear.options import Options

    Initial = tuple[object, object]  # coefficients and intercepts, each or None
    # Takes the epoch's record and a function that gives the fit so far. A true result stops training.
    OnEpoch = Callable[[dict[str, Any], Callable[[], "Fit"]], object]


class Fit(NamedTuple):
    """What a fit leaves. Whoever trains on from it copies the state, which may share the model's weights."""

    state: TrainingState
    model: Model
    history: History

    def model_for(self, X: object) -> Model:
        return self.model


class Trainer(Protocol):
    """Trains a state on rows, wherever they are."""

    state: TrainingState
    n_rows: int  # that it trains on
    stop_reason: str | None  # once it has its own reason not to go on

    def advance(self, until: int) -> list[Epoch]:
        """Train up to epoch number `until` at most. Returns at least one epoch, which may be cut short."""

    def error_share(self, weights: Weights) -> float: ...

    def is_separated_by(self, weights: Weights) -> bool: ...

    def sample_scores(self, weights: Weights, count: int) -> calibration.Sample: ...


def fit(
    X: object,
    y: object,
    options: Options,
    sample_weight: object = None,
    on_epoch: OnEpoch | None = None,
    start: TrainingState | None = None,
    initial: Initial = (None, None),
) -> Fit:
    """Train from zero, from a copy of `start`, or from `initial` weights. The options must be checked."""
    data = rows.read(X, n_jobs=options.n_jobs)
    if start is None:
        classes, codes = labels.encode(y, data.n_rows)
        labels.check_classes(classes)
    else:
        data.expect_features(start.n_features, NAME)
        classes, codes = start.classes, labels.encode_as(y, data.n_rows, start.classes)
    examples = TrainingSet(data, classes, codes, sample_weight, options, options.splitter())
    weighting.check_some_count(examples.training.count)
    weighting.check_some_held(examples.judged.count)

    by_class, fresh = examples.suits_by_class, start is None and initial[0] is None and initial[1] is None
    if fresh:
        state = examples.admit(TrainingState.blank(classes, data.n_features, data.is_sparse, by_class))
    else:
        start = start or TrainingState.blank(classes, data.n_features, data.is_sparse)
        state = examples.admit(first_state(start, initial, by_class))
    state = state.prepared(options, None if fresh else examples.typical_score)
    # An average that covers earlier training moves too slowly to be judged by this fit's visits.
    plateau = Plateau(examples) if fresh and options.judges_average else None
    trainer = LocalTrainer(examples, state, options.max_iter, continues=not fresh, plateau=plateau)
    return train(trainer, options, on_epoch)


def first_state(start: TrainingState, initial: Initial, by_class: bool = False) -> TrainingState:
    """A copy of `start` for a new fit, with whichever of the `initial` weights are given."""
    coef, intercept = initial
    if coef is not None or intercept is not None:
        start = start.copy().with_weights(coef, intercept, ("coef_init", "intercept_init"))
    state = start.copy(by_class and start.columns is None)
    return replace(state, weights=state.weights.recounted())


def train(
    trainer: Trainer, options: Options, on_epoch: OnEpoch | None, waits: type[Patience] = Patience
) -> Fit:
    history = History()
    state = _run_epochs(trainer, options, history, on_epoch, waits).by_feature()
    model = state.model(final=True)
    history.converged = trainer.is_separated_by(model.weights)
    if options.keep == "auto" and not history.converged:
        last = replace(state, kept="last")
        last_model = last.model(final=True)
        if trainer.is_separated_by(last_model.weights):
            state, model, history.converged = last, last_model, True
    return _calibrated(trainer, state, model, history)


def _calibrated(trainer: Trainer, state: TrainingState, model: Model | None, history: History) -> Fit:
    model = model or state.model()
    size = calibration.sample_size(trainer.n_rows, model.weights.shape[0])
    sample = trainer.sample_scores(model.weights, size)
    weights = calibration.calibrated(state.weights, sample, history, trainer.n_rows, state.n_features)
    return Fit(replace(state, weights=weights), replace(model, slope=weights.slope), history)


def _run_epochs(
    trainer: Trainer, options: Options, history: History, on_epoch: OnEpoch | None, waits: type[Patience]
) -> TrainingState:
    """Fills in the history, and returns the state at the end."""
    patience = waits(options.tol, options.n_iter_no_change, trainer.n_rows, options.max_iter)
    judging = options.early_stopping or options.keep == "best"
    best, best_share = None, math.inf
    while True:
        until = history.n_epochs + 1 if judging or on_epoch is not None else patience.deadline
        epochs = trainer.advance(until)
        history.extend(epochs)
        shares = [share for _, _, share in epochs]
        state = trainer.state
        if not state.weights.is_finite():
            raise rows.overflow()
        if judging:
            weights = state.model().weights
            share = trainer.error_share(weights)
            if options.early_stopping:
                shares = [share]
                history.validation_accuracy.append(1 - share)
            if options.keep == "best":
                if share < best_share:
                    best, best_share = weights, share
                state = replace(state, kept="best", best=best)
        patience.observe(shares)

        fit_so_far = partial(_calibrated, trainer, state, None, history)
        called_off = on_epoch is not None and on_epoch(history.record(-1), fit_so_far)
        if trainer.stop_reason or called_off:
            history.stop_reason = trainer.stop_reason or "callback"
        elif history.updates[-1] == 0 and not state.weights.is_penalised:
            history.stop_reason = "no_updates"
        elif history.n_epochs >= patience.deadline:
            history.stop_reason = "no_progress" if history.n_epochs < options.max_iter else "max_iter"
        else:
            continue
        return state
