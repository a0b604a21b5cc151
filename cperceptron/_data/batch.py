"""What the classifier trains on."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron import _core
from cperceptron._data import rows, weighting
from cperceptron._linear import predict
from cperceptron._support import threads

if TYPE_CHECKING:
    from numpy.typing import NDArray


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
        # Whether rows are wide enough to repay summing the lanes of each class's score, by measurement.
        wide = data.n_features >= min(20 + 2 * len(classes), 64)
        self.suits_by_class = wide and len(classes) > 2 and not data.is_sparse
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
