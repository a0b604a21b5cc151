"""Sharing work between threads, in pieces short enough that Ctrl-C is soon noticed.

Threads last for one call, so there is no pool to go stale in a forked child.
"""

from __future__ import annotations

import os
import threading
from functools import partial
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from cperceptron._support import checks

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

Item = TypeVar("Item")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

_CHUNK_WORK = 1 << 21  # multiply-adds: under a millisecond from memory, tens from a disk
_LONG_STEP = 1 << 22  # values, which NumPy takes some milliseconds to write to fresh memory
_WAKE_SECONDS = 0.05  # On Windows, Ctrl-C does not end a wait.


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


def interruptible(size: int, step: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A step over `size` values that cannot be cut up. It must release the GIL and change no model.

    A long one runs in another thread while this one waits for it. After Ctrl-C it ends unobserved.
    """
    return step if size < _LONG_STEP else partial(_in_another_thread, step)


def _in_another_thread(step: Callable[..., Result], *args: object, **keywords: object) -> Result:
    results: list[Result] = []
    errors: list[BaseException] = []
    busy = threading.Lock()  # Ctrl-C can leave an Event half entered.
    busy.acquire()

    def work() -> None:
        try:
            results.append(step(*args, **keywords))
        except BaseException as error:
            errors.append(error)
        busy.release()

    threading.Thread(target=work).start()
    while not busy.acquire(timeout=_WAKE_SECONDS):
        pass
    if errors:
        raise errors.pop()
    return results.pop()


def wait_for(thread: threading.Thread) -> None:
    while thread.is_alive():
        thread.join(_WAKE_SECONDS)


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
        except Exception as error:  # Ctrl-C goes straight on, without waiting for the helpers.
            errors.append(error)
            cancelled.set()

    helpers = [threading.Thread(target=work) for _ in range(min(count(n_jobs), len(items)) - 1)]
    try:
        for helper in helpers:
            helper.start()
        work()
        for helper in helpers:
            wait_for(helper)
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
    step += -step % 32  # whole blocks of rows
    return [(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def chunk_size(chunk: tuple[int, int], row_work: int) -> int:
    """For `interruptible`, since even one tile of very heavy rows is a long step."""
    return (chunk[1] - chunk[0]) * row_work // 4


def over_rows(kernel: Callable[[int, int], int], n_rows: int, row_work: int, n_jobs: int | None) -> int:
    """Call `kernel(start, stop)` on chunks that cover the rows. Returns a fault that one of them did."""
    if n_rows * row_work <= _CHUNK_WORK:
        return kernel(0, n_rows)
    faults: list[int] = []

    def task(chunk: tuple[int, int], _: object) -> None:
        if not faults and (fault := interruptible(chunk_size(chunk, row_work), kernel)(*chunk)):
            faults.append(fault)

    pieces = chunks(n_rows, row_work)
    share(task, pieces, n_jobs if len(pieces) > 3 else 1)  # Starting a thread takes as long as a chunk.
    return max(faults, default=0)
