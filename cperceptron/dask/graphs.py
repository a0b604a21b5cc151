"""A value for each partition, as a task graph that runs on whichever scheduler Dask is set to use."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import dask
import dask.base
import dask.threaded
import dask.utils
import distributed

from cperceptron._support import threads

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

_BRANCHES = 4  # of the tree. It sets the order of additions, and so the last bits of a model.
_SHARERS = 64  # of one task. Dask takes quadratic time to order a task's dependents.


class Parts:
    """A plain graph, since Dask's collections would optimise it anew in every round."""

    def __init__(self, graph: dict[Any, Any], keys: Sequence[Any], n_jobs: int | None) -> None:
        self.graph, self.keys, self._n_jobs = graph, keys, n_jobs
        self._get = dask.base.get_scheduler() or dask.threaded.get
        self.on_cluster = isinstance(getattr(self._get, "__self__", None), distributed.Client)

    def gather(self, function: Callable[..., Any], groups: Iterable[Iterable[int]]) -> Parts:
        """`function(number of the group, *its values)` for each group of positions."""
        calls = [(partial(function, n), *(self.keys[at] for at in group)) for n, group in enumerate(groups)]
        return self.extended(function, calls)

    def each(self, function: Callable[..., Any]) -> Parts:
        """`function(position, value)` for each value."""
        return self.gather(function, ([at] for at in range(len(self.keys))))

    def call(self, method: Callable[..., Any], *shared: object) -> Parts:
        """`method(value, *shared)` for each value. What is shared is a task, so a worker fetches it once."""
        held = self.extended(_same, [(partial(_same, shared),) for _ in self.keys[::_SHARERS]])
        calls = [(partial(_call, method), key, held.keys[n // _SHARERS]) for n, key in enumerate(self.keys)]
        return held.extended(method, calls)

    def reduce(self, combine: Callable[..., Any]) -> Any:
        """Compute one value, by a tree whose shape depends only on the number of values."""
        parts = self
        while len(keys := parts.keys) > 1:
            calls = [(combine, *keys[at : at + _BRANCHES]) for at in range(0, len(keys), _BRANCHES)]
            parts = parts.extended(combine, calls)
        return parts.compute()[0]

    def compute(self) -> list[Any]:
        if not self.on_cluster:
            limit = {} if self._n_jobs is None else {"num_workers": threads.count(self._n_jobs)}
            return list(self._get(self.graph, list(self.keys), **limit))
        # Weights ride in the graph, where they outlive any worker. Dask would advise scattering them.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return list(self._get(self.graph, list(self.keys)))

    def persist(self) -> Parts:
        """Hold the values in memory. A cluster spills them to disk, and remakes any that it loses."""
        values = self._get(self.graph, list(self.keys), sync=False) if self.on_cluster else self.compute()
        return Parts(dict(zip(self.keys, values, strict=True)), self.keys, self._n_jobs)

    def split(self, count: int) -> list[Parts]:
        """The first so many values, and any others."""
        halves = self.keys[:count], self.keys[count:]
        return [Parts(self.graph, keys, self._n_jobs) for keys in halves if keys]

    def extended(self, function: Callable[..., Any], calls: list[tuple[Any, ...]]) -> Parts:
        """The results of these tasks, named after `function` on Dask's dashboard."""
        name = f"{dask.utils.funcname(function).strip('_')}-{uuid4().hex}"
        tasks = {(name, position): call for position, call in enumerate(calls)}
        return Parts(self.graph | tasks, list(tasks), self._n_jobs)


def _same(value: object) -> object:
    return value


def _call(method: Callable[..., Any], value: object, shared: tuple[object, ...]) -> Any:
    return method(value, *shared)
