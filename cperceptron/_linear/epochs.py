"""Driving a run of the core's training loop, which every interface uses."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cperceptron import _core
from cperceptron._data import rows
from cperceptron._support import randomness, threads

if TYPE_CHECKING:
    from concurrent.futures import Future
    from threading import Event

    from numpy.typing import NDArray

    from cperceptron._core.kernels import Run

_ROWS_WORTH_A_THREAD = 100_000  # shuffling fewer takes about as long as starting one
_SHUFFLE_PIECE = 1 << 22


class Cancelled(Exception):
    """Another thread failed or was interrupted, so this one's result is not wanted."""


class Epochs:
    """Takes a run over the rows of `data` that are in `order`, or over all of them.

    With a generator, each epoch shuffles the order further.
    """

    def __init__(
        self,
        run: Run,
        data: rows.Data,
        order: NDArray[np.uint32] | None = None,
        generator: np.random.BitGenerator | None = None,
        n_jobs: int | None = None,
        cancelled: Event | None = None,
    ) -> None:
        self.run, self._name, self._cancelled = run, data.name, cancelled
        self._shuffler: _Shuffler | None = None
        if generator is not None:
            order = np.arange(data.n_rows, dtype=np.uint32) if order is None else order.copy()
            if len(order) >= _ROWS_WORTH_A_THREAD and run.max_epochs > 1 and threads.count(n_jobs) > 1:
                self._shuffler = _Shuffler(order, generator)
        run.use_order(order, generator)

    def finish(self) -> None:
        self.advance(self.run.max_epochs)

    def advance(self, until: int) -> None:
        """Train to the end of epoch number `until`, unless the run ends before."""
        run = self.run
        if self._shuffler is None:
            self._advance(until)
            return
        while run.epochs < until and not run.ending:
            run.use_order(self._shuffler.next_order(last=run.epochs + 1 == run.max_epochs))
            self._advance(run.epochs + 1)

    def _advance(self, until: int) -> None:
        # The core comes back after each time slice, which is when Python notices Ctrl-C.
        while not self.run.has_reached(until):
            if self.run.advance(until):
                raise rows.overflow(self._name)
            if self._cancelled is not None and self._cancelled.is_set():
                raise Cancelled


class _Shuffler:
    """Draws each epoch's order in a second thread while the epoch before it trains.

    It draws from a copy of the generator, which itself moves on only when an order is really used.
    """

    def __init__(self, order: NDArray[np.uint32], generator: np.random.BitGenerator) -> None:
        self._generator, self._ahead = generator, randomness.clone(generator)
        self._order, self._spare = order, np.empty_like(order)
        self._drawing: Future[None] | None = None

    def next_order(self, last: bool) -> NDArray[np.uint32]:
        if self._drawing is None:
            self._draw()
        else:
            threads.result(self._drawing)
        self._order, self._spare = self._spare, self._order
        self._generator.state = self._ahead.state
        if not last:
            self._drawing = threads.in_background(self._draw)
        return self._order

    def _draw(self) -> None:
        self._spare[:] = self._order
        for high in range(len(self._spare) - 1, 0, -_SHUFFLE_PIECE):
            _core.kernels.shuffle(self._spare, self._ahead, high, high - _SHUFFLE_PIECE)
