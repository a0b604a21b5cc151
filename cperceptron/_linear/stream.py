"""Training the classifier on a stream of batches."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy import ndarray  # For one row, looking it up in `np` would show.

from cperceptron import _core
from cperceptron._data import labels, rows
from cperceptron._data.batch import Batch
from cperceptron._linear import training

if TYPE_CHECKING:
    from cperceptron._linear.learner import Learner
    from cperceptron._linear.options import Options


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
            if type(y) is ndarray and y.ndim == 1:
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
            learner = learner.copy(batch.suits_by_class)
        epochs = training.begin(learner, batch, batch.rows, options, 1)
        try:
            epochs.finish()
        finally:
            learner.visits = epochs.run.visits  # After Ctrl-C too: the average and the caches go by it.
        training.catch_up(learner, epochs.run, batch.rows)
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
