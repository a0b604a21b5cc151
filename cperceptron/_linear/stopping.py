"""When more epochs have stopped helping."""

import math


class Patience:
    """Runs out when the share of errors has not fallen by more than `tol` for a while.

    A while is `n_iter_no_change` epochs; on a small table, as many row visits as that many full ones.
    """

    # An epoch of fewer rows is too little evidence, and more such epochs cost next to nothing.
    FULL_EPOCH_ROWS = 400
    # "auto" is this tolerance, or this part of the first epoch's errors if less, as with a rare class.
    AUTO_TOL, AUTO_PART = 0.003, 0.05

    def __init__(self, tol: float | str | None, n_iter_no_change: int, n_rows: int, max_epochs: int) -> None:
        self._tol, self._max_epochs = tol or 0.0, max_epochs
        visits = n_iter_no_change * max(n_rows, self.FULL_EPOCH_ROWS)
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
