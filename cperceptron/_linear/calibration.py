"""Probabilities: a softmax of the scores times one slope. docs/arithmetic.md says how that is chosen."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cperceptron import _core
from cperceptron._linear import scoring

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from cperceptron._core.kernels import RunningWeights
    from cperceptron._linear.history import History

UNCALIBRATED = (
    "this model has no calibration, so it cannot give probabilities: its weights were assigned, or saved in "
    "format version 1. Call fit or partial_fit to get them"
)


class Sample(NamedTuple):
    """Some rows' scores under the fitted weights."""

    scores: NDArray[np.float64]
    labels: NDArray[np.int32]
    weights: NDArray[np.float64] | None


def sample_size(n_rows: int, n_vectors: int) -> int:
    """Enough rows for one number, with more for large data, where a class may be rare."""
    return max(min(2048, 2**14 // n_vectors), n_rows // (64 * n_vectors), 256)


def fit_slope(sample: Sample, n_rows: int, n_features: int, fall: float) -> float:
    """`fall` is how far the share of mistakes on the rows of the sample fell in training."""
    kernels, n_vectors = _core.kernels, sample.scores.shape[1]
    smoothing = 1 / (len(sample.labels) + 2) + kernels.smoothing(fall, n_features, n_rows, n_vectors)
    return kernels.fit_slope(*sample, smoothing)


def calibrated(
    weights: RunningWeights, sample: Sample, history: History, n_rows: int, n_features: int
) -> RunningWeights:
    # After a warm start, the first epoch may already know the rows.
    early, recent = max(1 - history.accuracy[0], weights.early_error), 1 - history.accuracy[-1]
    fall = 0 if history.validation_accuracy else early - recent  # Validation rows were not learned.
    return weights.with_calibration(fit_slope(sample, n_rows, n_features, fall), early, recent, n_rows)


def log_probabilities(scores: NDArray[np.float64], slope: float) -> NDArray[np.float64]:
    logits, predicted = _logits(scores, slope)
    logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
    return _led_by(logits, predicted)


def probabilities(scores: NDArray[np.float64], slope: float) -> NDArray[np.float64]:
    logits, predicted = _logits(scores, slope)
    odds = np.exp(logits, out=logits)
    odds /= odds.sum(axis=1, keepdims=True)
    return _led_by(odds, predicted)


def _logits(scores: NDArray[np.float64], slope: float) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """A row for each score, whose highest is zero, and the predicted classes."""
    if slope == 0:
        raise ValueError(UNCALIBRATED)
    # Stored by class, since NumPy is slow to reduce short rows.
    logits = np.array([np.zeros_like(scores), scores]).T if scores.ndim == 1 else np.array(scores, order="F")
    predicted = scoring.class_numbers(scores)
    with np.errstate(over="ignore"):
        logits -= logits.max(axis=1, keepdims=True)
        logits *= slope
    return logits, predicted


def _led_by(values: NDArray[np.float64], predicted: NDArray[np.intp]) -> NDArray[np.float64]:
    """Rounding can make a tie of scores that differ, and the predicted class must still come first."""
    values = np.ascontiguousarray(values)
    (tied,) = (values.argmax(axis=1) != predicted).nonzero()
    values[tied, predicted[tied]] = np.nextafter(values[tied].max(axis=1), np.inf)
    return values
