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

    def advance(self, until: float) -> None:
        """Train until so many epochs are done, which need not be whole, unless the run ends before."""
        run, shuffler = self.run, self._shuffler
        if shuffler is None:
            self._advance(until)
            return
        while not run.has_reached(until):
            if shuffler.n_used == run.epochs:
                run.use_order(shuffler.next_order())
            if run.epochs + 1 <= min(until, run.max_epochs - 1):
                shuffler.draw_ahead()
            self._advance(min(run.epochs + 1, until))

    def _advance(self, until: float) -> None:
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
        self.n_used = 0

    def next_order(self) -> NDArray[np.uint32]:
        if self._drawing is None:
            self._draw()
        else:
            threads.result(self._drawing)
        self._order, self._spare = self._spare, self._order
        self._generator.state = self._ahead.state
        self._drawing, self.n_used = None, self.n_used + 1
        return self._order

    def draw_ahead(self) -> None:
        self._drawing = self._drawing or threads.in_background(self._draw)

    def _draw(self) -> None:
        self._spare[:] = self._order
        for high in range(len(self._spare) - 1, 0, -_SHUFFLE_PIECE):
            _core.kernels.shuffle(self._spare, self._ahead, high, high - _SHUFFLE_PIECE)
