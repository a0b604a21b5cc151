"""Sharing work between threads, in pieces short enough that Ctrl-C is soon noticed.

Threads last for one call, so there is no pool to go stale in a forked child.
"""

from __future__ import annotations

import os
import threading
from typing import TYPE_CHECKING, TypeVar

from cperceptron._engine import checks

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

Item = TypeVar("Item")

_CHUNK_WORK = 1 << 21  # multiply-adds: under a millisecond from memory, tens from a disk


def check_jobs(n_jobs: int | None) -> None:
    if n_jobs is not None and checks.integer("n_jobs", n_jobs, at_least=-(2**31)) == 0:
        raise ValueError("n_jobs must be a number of threads, -1 for all cores, or None, not 0")


def count(n_jobs: int | None) -> int:
    """The threads that `n_jobs` allows. Negative values count back from all cores, as in joblib."""
    check_jobs(n_jobs)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:
        allowed = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        return min(int(allowed) or cores, cores) if allowed.isdecimal() else cores
    return min(n_jobs, cores) if n_jobs > 0 else max(cores + 1 + n_jobs, 1)


def share(
    task: Callable[[Item, threading.Event | None], object], items: Sequence[Item], n_jobs: int | None
) -> None:
    """Do `task(item, cancelled)` for each item. After an error, a long task should end once that is set."""
    waiting, lock = list(reversed(items)), threading.Lock()
    cancelled = threading.Event()
    errors: list[BaseException] = []

    def work() -> None:
        try:
            while not cancelled.is_set():
                with lock:
                    if not waiting:
                        return
                    item = waiting.pop()
                task(item, cancelled)
        except BaseException as error:
            errors.append(error)
            cancelled.set()

    helpers = [threading.Thread(target=work) for _ in range(min(count(n_jobs), len(items)) - 1)]
    try:
        for helper in helpers:
            helper.start()
        work()
        for helper in helpers:
            helper.join()
    finally:
        cancelled.set()
    if errors:
        raise errors[0]


def chunks(n_rows: int, row_work: int) -> list[tuple[int, int]]:
    """Ranges of rows, about equal, that are each a moment's work."""
    if n_rows * row_work <= _CHUNK_WORK:
        return [(0, n_rows)]
    pieces = -(-n_rows * row_work // _CHUNK_WORK)
    step = -(-n_rows // pieces)
    step += -step % 16  # whole tiles of rows
    return [(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def over_rows(kernel: Callable[[int, int], int], n_rows: int, row_work: int, n_jobs: int | None) -> int:
    """Call `kernel(start, stop)` on chunks that cover the rows. Returns a fault that one of them did."""
    if n_rows * row_work <= _CHUNK_WORK:
        return kernel(0, n_rows)
    faults: list[int] = []

    def task(chunk: tuple[int, int], _: object) -> None:
        if not faults and (fault := kernel(*chunk)):
            faults.append(fault)

    share(task, chunks(n_rows, row_work), n_jobs)
    return max(faults, default=0)
