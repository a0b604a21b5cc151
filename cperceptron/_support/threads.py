"""Sharing work between threads, in pieces short enough that Ctrl-C is soon noticed.

Threads last for one call, so there is no pool to go stale in a forked child.
"""

from __future__ import annotations

import concurrent.futures
import os
import sys
from collections import deque
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from cperceptron._support import checks

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from concurrent.futures import Future
    from threading import Event

Item = TypeVar("Item")
Result = TypeVar("Result")

_CHUNK_WORK = 1 << 21  # multiply-adds: under a millisecond from memory, tens from a disk
_WAKE_SECONDS = 0.05  # On Windows, Ctrl-C does not end a wait.


def check_jobs(n_jobs: int | None) -> None:
    if n_jobs is not None and checks.integer("n_jobs", n_jobs, at_least=-(2**31)) == 0:
        raise ValueError("n_jobs must be a number of threads, -1 for all cores, or None, not 0")


@cache
def _has_quota() -> bool:
    """Whether Linux's control groups, of either version, limit this process's CPU time."""
    for name in "cpu.max", "cpu/cpu.cfs_quota_us":
        with suppress(OSError), open(f"/sys/fs/cgroup/{name}") as file:
            return file.read(1).isdecimal()
    return False


def count(n_jobs: int | None) -> int:
    """The threads that `n_jobs` allows. Negative values count back from all cores, as in joblib."""
    check_jobs(n_jobs)
    if n_jobs == 1:  # Asking joblib takes as long as a small predict.
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if "joblib" in sys.modules or _has_quota():  # Importing it takes a tenth of a second.
        with suppress(ImportError):
            cores = min(cores, import_module("joblib").cpu_count())
    if n_jobs is None:
        allowed = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        return min(int(allowed) or cores, cores) if allowed.isdecimal() else cores
    return min(n_jobs, cores) if n_jobs > 0 else max(cores + 1 + n_jobs, 1)


def result(future: Future[Result]) -> Result:
    while not future.done():
        concurrent.futures.wait([future], _WAKE_SECONDS)
    return future.result()


def in_background(task: Callable[[], Result]) -> Future[Result]:
    pool = concurrent.futures.ThreadPoolExecutor(1)
    future = pool.submit(task)
    pool.shutdown(wait=False)
    return future


def each(
    task: Callable[[Item], object], items: Sequence[Item], n_jobs: int | None, cancelled: Event | None = None
) -> None:
    """Do `task(item)` for each item. After an error or Ctrl-C it sets `cancelled`, for long tasks to watch.

    The calling thread works too, which makes a bulk predict a fifth quicker than `Executor.map` does.
    """
    waiting = deque(items)

    def work() -> None:
        while True:
            try:
                item = waiting.popleft()
            except IndexError:
                return
            task(item)

    helpers = [in_background(work) for _ in range(min(count(n_jobs), len(items)) - 1)]
    try:
        work()
        for helper in helpers:
            result(helper)
    finally:
        waiting.clear()
        if cancelled is not None:
            cancelled.set()


def chunks(n_rows: int, row_work: int) -> list[tuple[int, int]]:
    """Ranges of rows, about equal, that are each a moment's work."""
    pieces = -(-n_rows * row_work // _CHUNK_WORK)
    step = -(-n_rows // pieces)
    step += -step % 32  # whole blocks of rows
    return [(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def over_rows(kernel: Callable[[int, int], object], n_rows: int, row_work: int, n_jobs: int | None) -> bool:
    """Call `kernel(start, stop)` on chunks that cover the rows, and say whether one gave a fault."""
    if n_rows * row_work <= _CHUNK_WORK:
        return bool(kernel(0, n_rows))
    pieces, faults = chunks(n_rows, row_work), list[tuple[int, int]]()

    def task(chunk: tuple[int, int]) -> None:
        if not faults and kernel(*chunk):
            faults.append(chunk)

    each(task, pieces, n_jobs if len(pieces) > 3 else 1)  # Starting a thread takes as long as a chunk.
    return bool(faults)
