"""Driving the core's training loop, which every interface uses."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron import _core
from cperceptron._data import rows
from cperceptron._support import randomness, threads

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from cperceptron._core.kernels import Rule, Run, Table

_ROWS_WORTH_A_THREAD = 100_000  # shuffling fewer takes about as long as starting one
_SHUFFLE_PIECE = 1 << 22
_MANY_FEATURES = 1 << 16
_PAGE = 512  # weights


class Cancelled(Exception):
    """Another thread failed or was interrupted, so this one's result is not wanted."""


class Epochs:
    """Trains `table` in place on checked data, over the rows in `order` or all of them.

    With a generator, each epoch shuffles the order further. Other keywords go to the core's `Run`.
    """

    def __init__(
        self,
        data: rows.Data,
        codes: NDArray[np.int32],
        rule: Rule,
        table: Table,
        max_epochs: int,
        *,
        order: NDArray[np.uint32] | None = None,
        generator: np.random.BitGenerator | None = None,
        n_jobs: int | None = None,
        cancelled: threading.Event | None = None,
        **keywords: Any,
    ) -> None:
        self._name, self._max_epochs, self._cancelled = data.name, max_epochs, cancelled
        self._shuffler: _Shuffler | None = None
        if generator is not None:
            order = threads.interruptible(data.n_rows, _own_order)(order, data.n_rows)
            if len(order) >= _ROWS_WORTH_A_THREAD and max_epochs > 1 and threads.count(n_jobs) > 1:
                self._shuffler, generator = _Shuffler(order, generator), None
        if data.n_features > _MANY_FEATURES:
            _claim_memory(table, data)
            _claim_memory(keywords.get("sums"), data)
        start = threads.interruptible(4 * data.n_features, _core.kernels.Run)  # It makes copies of `table`.
        self.run = start(
            data.rows, codes, rule, table, max_epochs, order=order, generator=generator, **keywords
        )

    def finish(self) -> Run:
        self.advance(self._max_epochs)
        return self.run

    def advance(self, until: int) -> None:
        """Train to the end of epoch number `until`, unless the run ends before."""
        run = self.run
        if self._shuffler is None:
            self._advance(until)
            return
        while run.epochs < until and not run.ending:
            run.use_order(self._shuffler.next_order(last=run.epochs + 1 == self._max_epochs))
            self._advance(run.epochs + 1)

    def _advance(self, until: int) -> None:
        # The core comes back every few milliseconds, which is when Python notices Ctrl-C.
        run = self.run
        while not run.has_reached(until):
            if run.advance(until):
                raise rows.overflow(self._name)
            if self._cancelled is not None and self._cancelled.is_set():
                raise Cancelled


def _claim_memory(table: Table | None, data: rows.Data) -> None:
    """Write to a new table in pieces. Left to training, one row could wait for all of its pages at once."""
    if table is None or table.peak != 0:
        return
    n_vectors, n_features = table.shape
    if data.n_rows * data.rows.row_work(1) * _PAGE >= n_vectors * n_features:  # or most stay untouched
        for start, stop in threads.chunks(n_features, n_vectors):
            table.w[:, start:stop] *= 1  # which keeps the sign of each zero


def _own_order(order: NDArray[np.uint32] | None, n_rows: int) -> NDArray[np.uint32]:
    return np.arange(n_rows, dtype=np.uint32) if order is None else order.copy()


class _Shuffler:
    """Draws each epoch's order in a second thread while the epoch before it trains.

    It draws from a twin of the generator, which itself moves on only when an order is really used.
    """

    def __init__(self, order: NDArray[np.uint32], generator: np.random.BitGenerator) -> None:
        self._generator, self._twin = generator, randomness.clone(generator)
        self._order, self._spare = order, np.empty_like(order)
        self._thread: threading.Thread | None = None

    def next_order(self, last: bool) -> NDArray[np.uint32]:
        if self._thread is None:
            threads.interruptible(len(self._order), self._draw)()
        else:
            threads.wait_for(self._thread)
        self._order, self._spare = self._spare, self._order
        self._generator.state = self._twin.state
        if not last:
            self._thread = threading.Thread(target=self._draw, daemon=True)
            self._thread.start()
        return self._order

    def _draw(self) -> None:
        self._spare[:] = self._order
        for high in range(len(self._spare) - 1, 0, -_SHUFFLE_PIECE):
            _core.kernels.shuffle(self._spare, self._twin, high, high - _SHUFFLE_PIECE)
