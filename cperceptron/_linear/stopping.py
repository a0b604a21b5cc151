"""When more training has stopped helping. docs/arithmetic.md gives the reasons for the numbers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from cperceptron._linear import scoring

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from cperceptron._linear.state import TrainingState
    from cperceptron._linear.training_set import TrainingSet


class Patience:
    """Runs out when the share of errors has not fallen by more than `tol` for a while.

    A while is `wait` epochs; on a small table, as many row visits as that many full ones.
    """

    # An epoch of fewer rows is too little evidence, and more such epochs cost next to nothing.
    FULL_EPOCH_ROWS = 400
    # "auto" is this tolerance, or this part of the first epoch's errors if less, as with a rare class.
    AUTO_TOL, AUTO_PART = 0.003, 0.05
    AUTO_WAIT = 5

    def __init__(self, tol: float | str | None, wait: int | str, n_rows: int, max_epochs: int) -> None:
        self._tol, self._max_epochs = tol or 0.0, max_epochs
        visits = (self.AUTO_WAIT if isinstance(wait, str) else wait) * max(n_rows, self.FULL_EPOCH_ROWS)
        self._wait = max_epochs if tol is None else -(-visits // n_rows)
        self._best, self._epochs = math.inf, 0
        self.deadline = min(1 + self._wait, max_epochs)
        """The epoch after which training ends, unless there is progress by then."""

    def observe(self, error_shares: list[float]) -> None:
        for share in error_shares:
            self._epochs += 1
            if isinstance(self._tol, str):
                self._tol = min(self.AUTO_TOL, self.AUTO_PART * share)
            if share < self._best - self._tol:
                self._best, self.deadline = share, min(self._epochs + self._wait, self._max_epochs)


class Plateau:
    """Ends a fit once its average has stopped improving on a sample of the rows, or is memorising them.

    Its checks grow ever further apart: after ..., 1/4, 1/2, 1, 2, 3, 4, 6, 8, 12, ... epochs.
    """

    TOL = 0.003  # the share of the rows that twice the visits must put right
    RANKING_TOL = 0.03  # the share of the scores that may still cross their median
    FEWEST_ROWS, MOST_ROWS = 2048, 8192  # in the sample
    FEWEST_VISITS, VISITS_A_CLASS = 25_000, 4096  # before it ends a fit, and before accuracy is evidence
    VISITS_A_COLUMN = 32  # before a check is worth its copy of the weights
    # Rows are learned by heart after so many epochs, or later in proportion if a sparse column has more rows.
    MEMORISING_EPOCHS, ROWS_A_COLUMN = 8, 16

    def __init__(self, examples: TrainingSet) -> None:
        n_rows = examples.training.count
        self._examples, self._n_rows = examples, n_rows
        effective_rows = _effective_rows(examples.row_weights, n_rows)
        self._memorising = max(self.MEMORISING_EPOCHS * n_rows, self.FEWEST_VISITS) / effective_rows
        self._before: tuple[float, NDArray[np.float64]] | None = None  # the last check's epochs and scores
        self._earliest = math.inf  # the epochs from which the sample is evidence
        self.due = 0.5
        """The epochs after which it next wants to see the state."""
        if n_rows >= self.FEWEST_ROWS:
            self._sample = examples.sampled_rows(min(max(n_rows // 8, self.FEWEST_ROWS), self.MOST_ROWS))
            self._labels = examples.codes[self._sample]
            rarest = np.bincount(self._labels, minlength=examples.n_classes).min() / len(self._labels)
            visits = max(self.VISITS_A_CLASS / rarest, self.FEWEST_VISITS) if rarest else math.inf
            self._earliest = visits / effective_rows
            self.due = min(2.0 ** math.floor(math.log2(8 * len(self._sample) / n_rows)), 0.5)
        while _next_check(self.due) < min(self._earliest, self._memorising):
            self.due = _next_check(self.due)

    def is_reached(self, state: TrainingState) -> bool:
        """Call it when a check is due."""
        epochs, self.due = self.due, _next_check(self.due)
        scaler = state.weights.scaler
        assert scaler is not None
        n_columns = len(scaler.columns)  # only those of its sample
        if epochs >= self._memorising:
            n_dense = np.count_nonzero(scaler.moments()[0] > 0.25)
            enough = n_dense + self._n_rows * self._memorising / (epochs * self.ROWS_A_COLUMN)
            if n_columns >= enough or np.count_nonzero(state.weights.last.w.any(axis=0)) >= enough:
                return True
        if self.due < self._earliest or epochs * self._n_rows < self.VISITS_A_COLUMN * n_columns:
            return False
        scores = self._examples.scores(state.model().weights, self._sample)
        before, self._before = self._before, (epochs, scores)
        if before is None or not self._has_flat_accuracy(*before, epochs, scores, n_columns):
            return False
        # Where one class is nearly always predicted, the scores can improve while accuracy stands still.
        crossed = _is_above_median(before[1]) != _is_above_median(scores)
        return bool(np.count_nonzero(crossed) < self.RANKING_TOL * crossed.size)

    def _has_flat_accuracy(
        self,
        earlier: float,
        before: NDArray[np.float64],
        epochs: float,
        scores: NDArray[np.float64],
        n_columns: int,
    ) -> bool:
        then, now = scoring.class_numbers(before), scoring.class_numbers(scores)
        if epochs < 1:  # To leave rows unvisited, it must not just have stopped gaining, but changing.
            minority = 1 - np.bincount(now).max() / len(now)
            return bool(self._share(now != then) < self.TOL * min(4 * minority, 1))
        gain = self._share(then != self._labels) - self._share(now != self._labels)
        # With each repeat of the rows, and the more weights there are for them, more of a gain is memorised.
        repeats = (epochs - 1) * n_columns * scores.shape[1] / self._n_rows
        return gain < self.TOL * min(1 + 5 * repeats, 3) * (epochs / earlier - 1)

    def _share(self, chosen: NDArray[np.bool_]) -> float:
        if self._examples.row_weights is None:
            return np.count_nonzero(chosen) / len(chosen)
        weights = self._examples.row_weights[self._sample]
        return math.fsum(weights[chosen].tolist()) / math.fsum(weights.tolist())


def _is_above_median(scores: NDArray[np.float64]) -> NDArray[np.bool_]:
    by_vector, middle = np.ascontiguousarray(scores.T), len(scores) // 2
    return by_vector > np.partition(by_vector, middle)[:, middle, None]


def _next_check(epochs: float) -> float:
    return 2 * epochs if epochs < 2 else epochs + 2 ** (int(epochs).bit_length() - 2)


def _effective_rows(weights: NDArray[np.float64] | None, n_rows: int) -> float:
    """Kish's effective sample size: a few heavy rows count as a few."""
    if weights is None:
        return n_rows
    relative = weights / weights.max()
    return float(relative.sum() ** 2 / np.square(relative).sum())
