"""Runs the steps of a table in threads. Arrow and NumPy release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

A = TypeVar("A")
B = TypeVar("B")


def thread_map(function: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Like `map`, on as many threads as Arrow may use."""
    workers = min(pa.cpu_count(), 8)  # more would only wait for the reader
    if workers == 1 or (isinstance(items, Sized) and len(items) == 1):
        yield from map(function, items)
        return
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[B]] = deque()  # `pool.map` would read every item before it gave a result
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
