"""Threads take whole tiles, and BLAS runs in one thread: its own gain little on products this small."""

from __future__ import annotations

import threading
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron._support import extras, threads

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

_WORK_WORTH_A_THREAD = 1 << 25  # multiply-adds: about a millisecond
_limiting = threading.Lock()


@cache
def _blas() -> Any:
    return extras.require("threadpoolctl", "sklearn").ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so one call sets it at a time, or the wrong one could be restored."""
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _limiting.release()


def each(task: Callable[[Any], object], items: Sequence[Any], work: int, n_jobs: int | None) -> None:
    """`work` is that of all the items."""

    def quietly(item: Any) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # Callers check the scores.
            task(item)

    if work < _WORK_WORTH_A_THREAD or len(items) == 1:
        for item in items:
            quietly(item)
    else:
        threads.each(quietly, items, n_jobs)
