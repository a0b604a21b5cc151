"""Training a state on rows in memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cperceptron import _core
from cperceptron._data import rows
from cperceptron._linear.epochs import Epochs

if TYPE_CHECKING:
    from cperceptron._linear.history import Epoch
    from cperceptron._linear.state import TrainingState
    from cperceptron._linear.stopping import Plateau
    from cperceptron._linear.training_set import TrainingSet


class LocalTrainer:
    """The `Trainer` for a training set. It trains `state` in place, for at most `max_epochs`."""

    def __init__(
        self,
        examples: TrainingSet,
        state: TrainingState,
        max_epochs: int,
        continues: bool = False,
        stream: bool = False,
        plateau: Plateau | None = None,
    ) -> None:
        data, options, training = examples.data, examples.options, examples.training
        self.state, self.n_rows, self._plateau = state, training.count, plateau
        self.stop_reason: str | None = None
        self.error_share, self.is_separated_by = examples.error_share, examples.is_separated_by
        self.sample_scores = examples.sample_scores
        run = _core.kernels.Run(
            data.rows,
            examples.codes,
            examples.row_weights,
            options.rule(continues or stream, examples.n_features * stream, examples.own_weights),
            state.weights,
            max_epochs,
            training.weight,
        )
        self._epochs = Epochs(
            run, data, training.order, state.generator if options.shuffle else None, options.n_jobs
        )

    def advance(self, until: int) -> list[Epoch]:
        run, plateau = self._epochs.run, self._plateau
        done = run.epochs
        while not (self.stop_reason or run.has_reached(until)):
            goal = min(until, plateau.due) if plateau else until
            self._epochs.advance(goal)
            if not self.state.weights.is_finite():
                raise rows.overflow()
            has_settled = run.ending == _core.kernels.Ending.NO_UPDATES
            if plateau and goal == plateau.due and not has_settled and plateau.is_reached(self.state):
                self.stop_reason = "no_progress"
        if run.epochs == 0:
            run.cut_short()
        return run.counts[done:]
