"""Scores, labels and errors of many rows. The values of X are checked by the scores they give."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron import _core

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from cperceptron._core.kernels import Weights
    from cperceptron._data.rows import Data


def scores(weights: Weights, data: Data) -> NDArray[np.float64]:
    """A score for each row, or with many classes a row of them."""
    n_vectors = weights.shape[0]
    out = np.empty((data.n_rows, n_vectors))
    data.sweep(lambda start, stop: _core.kernels.score(weights, data.rows, start, out[start:stop]), n_vectors)
    return out[:, 0] if n_vectors == 1 else out


def class_numbers(scores: NDArray[np.float64]) -> NDArray[np.intp]:
    """The class with the highest score, the first on a tie. With one vector, a score of zero is the first."""
    by_vector = scores.reshape(len(scores), -1)
    return (by_vector[:, 0] > 0).astype(np.intp) if by_vector.shape[1] == 1 else by_vector.argmax(axis=1)


def labels(weights: Weights, data: Data, classes: NDArray[Any], tie: int) -> NDArray[Any]:
    out = np.empty(data.n_rows, classes.dtype)

    def classify(start: int, stop: int) -> int:
        numbers = np.empty(stop - start, np.intp)
        fault = _core.kernels.classify(weights, data.rows, tie, start, numbers)
        if not fault:
            classes.take(numbers, out=out[start:stop], mode="clip")  # "raise" would buffer `out`
        return fault

    data.sweep(classify, weights.shape[0])
    return out


def errors(
    weights: Weights,
    data: Data,
    codes: NDArray[np.int32],
    order: NDArray[np.uint32] | None,
    row_weights: NDArray[np.float64] | None = None,
    cap: float = math.inf,
) -> float:
    """The weight of the wrong rows among those in `order`, counted until it reaches `cap`.

    The data must have been checked. One thread sums in one order, so that the result is repeatable.
    """
    fault, total = _core.kernels.count_errors(weights, data.rows, codes, row_weights, order, cap)
    if fault:
        data.raise_not_finite()
    return total
