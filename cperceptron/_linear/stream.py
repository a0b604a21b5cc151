"""Training the classifier on a stream of batches."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron import _core
from cperceptron._data import labels, rows, sparse
from cperceptron._linear.history import History
from cperceptron._linear.model import NAME
from cperceptron._linear.training_set import LocalTrainer, TrainingSet

if TYPE_CHECKING:
    from cperceptron._linear.model import Model
    from cperceptron._linear.options import Options
    from cperceptron._linear.state import TrainingState


class Stream:
    """Takes over a state, and trains it one epoch a batch. It is read as a `Fit` is."""

    def __init__(self, state: TrainingState, history: History) -> None:
        self.state, self.history = state, history
        self.options: Options | None = None  # of the last batch
        self._model: Model | None = None  # made when it is first needed after a batch
        self._numbers = {label: number for number, label in enumerate(state.classes.tolist())}

    @property
    def model(self) -> Model:
        model = self._model = self._model or self.state.model()
        return model

    def model_for(self, X: Any) -> tuple[Model, object]:
        """A model and rows with the scores of X. A few sparse rows need only the weights that they use."""
        if self._model or not sparse.is_sparse(X):
            return self._model or self.model, X
        data = rows.read(X).expect_features(self.state.n_features, NAME)
        if 8 * data.n_rows * data.rows.row_work(1) > data.n_features:
            return self.model, data.matrix
        data.check()
        columns, narrow = sparse.used_columns(data.matrix)
        return replace(self.state, weights=self.state.weights.select(columns)).model(), narrow

    def learn_one(self, X: object, y: object) -> bool:
        """Learn one dense row under the last batch's options, or return False and leave it to `learn`."""
        if self.options is None or self.options.class_weight is not None:
            return False
        self._model = None
        counts = _core.kernels.learn_one(self._rule, self.state.weights, self._numbers, X, y)
        if counts is not None:
            updates, mistakes, share = counts
            self.history = History([updates], [mistakes], [1 - share])
        return counts is not None

    def learn(self, data: rows.Data, y: object, sample_weight: object, options: Options) -> None:
        """Learn a batch under checked options. An error leaves the stream as it was."""
        options.check_suits_batches()
        data.expect_features(self.state.n_features, NAME)
        codes = labels.encode_as(y, data.n_rows, self.state.classes)
        examples = TrainingSet(data, self.state.classes, codes, sample_weight, options)
        if examples.training.count == 0:
            return
        if self._suits_in_place(examples, options):
            state = self.state.prepared(options, examples.sample)
            self._adopt(state, options)
        else:
            state = self.state.copy(examples.suits_by_class).prepared(options, examples.sample)
        history = History()
        history.extend(LocalTrainer(examples, state, 1, continues=True).advance(1))
        if not state.weights.is_finite():
            raise rows.overflow()
        self._adopt(state.by_feature(), options)
        self.history = history

    def _adopt(self, state: TrainingState, options: Options) -> None:
        self._model, self.state, self.options, self._rule = None, state, options, options.rule(continues=True)

    def _suits_in_place(self, examples: TrainingSet, options: Options) -> bool:
        """Training a copy keeps a model whole on failure, but a small batch must not pay for one."""
        count, X = examples.training.count, examples.data.rows
        if count * X.row_work(1) >= 64 * self.state.n_features:
            return False
        heaviest = 1.0 if examples.row_weights is None else float(np.max(examples.row_weights))
        scaled = not options.suits(None)
        return self.state.weights.cannot_overflow(count, options.eta0 * heaviest, X.largest, scaled)
