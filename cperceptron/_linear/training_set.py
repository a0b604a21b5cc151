"""Rows in memory, ready to train on and to judge weights by. `fit`, streams and Dask's shards all use it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron import _core
from cperceptron._data import rows, sparse, weighting
from cperceptron._linear import scoring
from cperceptron._linear.calibration import Sample

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from cperceptron._core.kernels import Weights
    from cperceptron._data.rows import Data
    from cperceptron._linear.options import Options
    from cperceptron._linear.state import TrainingState

_LARGEST_SQUARED = 1e153  # so that a variance is finite


class TrainingSet:
    """Checks the rows and their weights. With a `splitter`, it draws the validation rows to hold out."""

    def __init__(
        self,
        data: Data,
        classes: NDArray[Any],
        codes: NDArray[np.int32],
        sample_weight: object,
        options: Options,
        splitter: np.random.BitGenerator | None = None,
    ) -> None:
        self.data, self.codes, self.options = data, codes, options
        self.n_features, self.n_classes, class_weight = data.n_features, len(classes), options.class_weight
        self.own_weights: NDArray[np.float64] | None = None
        if (
            class_weight is not None
            and options.multiclass == "ovr"
            and options.is_classic
            and len(classes) > 2
        ):
            # As in scikit-learn, a class's weight then counts only where that class is the positive one.
            self.own_weights, class_weight = weighting.class_weights(class_weight, classes, codes, None), None
        self.row_weights = weighting.row_weights(sample_weight, class_weight, classes, codes)
        self.weighted = weighting.weighted_rows(data.n_rows, self.row_weights)
        data.check(by_column=options.scales)
        if not options.is_classic and data.rows.largest > _LARGEST_SQUARED:
            raise rows.overflow(data.name)
        self.training = self.judged = self.weighted
        if splitter is not None:
            self.training, self.judged = weighting.split(
                self.weighted, codes, self.row_weights, options.validation_fraction, splitter
            )
        # Weights stored by class train faster once rows are wide enough to repay summing each score's lanes.
        wide = data.n_features >= min(20 + 2 * len(classes), 64)
        self.suits_by_class = wide and len(classes) > 2 and not (data.is_sparse or options.strengths[0])

    def admit(self, state: TrainingState) -> TrainingState:
        """The state, with weights for every column of these rows, which take on its slots if it has any."""
        if state.columns is None:
            return state
        if not self.data.is_sparse:
            self.data, self.suits_by_class = (
                rows.read(sparse.from_dense(self.data.matrix), n_jobs=self.data.n_jobs),
                False,
            )
            self.data.check()
        state, slots = state.making_room(sparse.indices(self.data.matrix))
        if slots is not None:
            self.data = self.data.renumbered(slots, state.weights.last.shape[1])
        return state

    def sampled_rows(self, count: int) -> NDArray[np.uint32]:
        """About so many of the validation rows, or without any, of the training rows."""
        order, step = self.judged.order, max(self.judged.count // count, 1)
        turns = np.arange(self.judged.count // step, dtype=np.uint32)
        # Not at even steps, since rows often take turns by class.
        chosen = turns if step == 1 else turns * step + turns % step
        return chosen if order is None else order[chosen]

    def scores(self, weights: Weights, chosen: NDArray[np.uint32]) -> NDArray[np.float64]:
        scores = np.empty((len(chosen), weights.shape[0]))
        if _core.kernels.score(weights, self.data.rows, 0, scores, chosen):
            self.data.raise_not_finite()
        return scores

    def sample_scores(self, weights: Weights, count: int) -> Sample:
        chosen = self.sampled_rows(count)
        return self.sample_of(chosen, self.scores(weights, chosen))

    def sample_of(self, chosen: NDArray[np.uint32], scores: NDArray[np.float64]) -> Sample:
        return Sample(
            scores, self.codes[chosen], None if self.row_weights is None else self.row_weights[chosen]
        )

    def typical_score(self, weights: Weights) -> float:
        scores = self.sample_scores(weights.copy() if weights.by_class else weights, 256).scores
        return float(np.median(np.abs(scores) if scores.shape[1] == 1 else np.ptp(scores, axis=1)))

    def error_share(self, weights: Weights) -> float:
        """The weighted share that is wrong of the validation rows, or without any, of the training rows."""
        errors = scoring.errors(weights, self.data, self.codes, self.judged.order, self.row_weights)
        return min(errors / self.judged.weight, 1.0)

    def is_separated_by(self, weights: Weights) -> bool:
        return scoring.errors(weights, self.data, self.codes, self.weighted.order, cap=1) == 0
