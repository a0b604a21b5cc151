"""Training the classifier on a stream of batches."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron import _core
from cperceptron._data import labels, rows, sparse
from cperceptron._linear.history import History
from cperceptron._linear.model import NAME
from cperceptron._linear.options import DEFAULT
from cperceptron._linear.trainer import LocalTrainer
from cperceptron._linear.training_set import TrainingSet

if TYPE_CHECKING:
    from cperceptron._linear.model import Model
    from cperceptron._linear.options import Options
    from cperceptron._linear.state import TrainingState


class Stream:
    """Takes over a state, and trains it one epoch a batch. It is read as a `Fit` is."""

    def __init__(self, state: TrainingState, history: History) -> None:
        self.state, self.history = state, history
        self.options: Options | None = None  # of the last batch
        self._rule = DEFAULT.rule(True)
        self._model: Model | None = None  # made when it is first needed after a batch
        self._numbers = {label: number for number, label in enumerate(state.classes.tolist())}

    @property
    def model(self) -> Model:
        model = self._model = self._model or self.state.model()
        return model

    def model_for(self, X: Any) -> Model:
        """A model that gives the scores of X. A few sparse rows need only the weights that they use."""
        if self._model or not sparse.is_sparse(X):
            return self.model
        data = rows.read(X).expect_features(self.state.n_features, NAME)
        if 8 * data.n_rows * data.rows.row_work(1) > self.state.weights.last.shape[1]:
            return self.model
        data.check()
        return self.state.model_of(sparse.indices(data.matrix))

    def learn_one(self, X: object, y: object) -> bool:
        """Learn one dense row under the last batch's options, or return False and leave it to `learn`."""
        if self.options is None or self.options.class_weight is not None or self.state.columns:
            return False
        self._model = None
        counts = _core.kernels.learn_one(self._rule, self.state.weights, self._numbers, X, y)
        if counts is not None:
            updates, mistakes, share = counts
            self.history = History([updates], [mistakes], [1 - share])
        return counts is not None

    def learn(self, data: rows.Data, y: object, sample_weight: object, options: Options) -> None:
        """Learn a batch under options that suit batches. An error leaves the stream as it was."""
        data.expect_features(self.state.n_features, NAME)
        codes = labels.encode_as(y, data.n_rows, self.state.classes)
        examples = TrainingSet(data, self.state.classes, codes, sample_weight, options)
        if examples.training.count == 0:
            return
        state = examples.admit(self.state)
        if self._suits_in_place(state, examples):
            state = state.prepared(options, examples.typical_score)
            self._adopt(state, options)
        else:
            state = state.copy(examples.suits_by_class).prepared(options, examples.typical_score)
        history = History()
        history.extend(LocalTrainer(examples, state, 1, stream=True).advance(1))
        self._adopt(state.by_feature(), options)
        self.history = history

    def _adopt(self, state: TrainingState, options: Options) -> None:
        self._model, self.state, self.options, self._rule = (
            None,
            state,
            options,
            options.rule(True, state.n_features),
        )

    @staticmethod
    def _suits_in_place(state: TrainingState, examples: TrainingSet) -> bool:
        """Training a copy keeps a model whole on failure, but a small batch must not pay for one."""
        count, X, options = examples.training.count, examples.data.rows, examples.options
        if count * X.row_work(1) >= 64 * examples.data.n_features:
            return False
        step = options.eta0
        for weights in examples.row_weights, examples.own_weights:
            step *= 1.0 if weights is None else max(float(np.max(weights)), 1.0)
        plain = options.is_classic and options.penalty is None and not state.weights.is_penalised
        return state.weights.cannot_overflow(count, step, X.largest, plain)
