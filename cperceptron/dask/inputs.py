"""Lining up X, y and the sample weights, partition by partition."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

import dask.array as da
import dask.dataframe as dd
import dask.utils
import numpy as np
import pandas as pd
from dask.core import flatten
from dask.highlevelgraph import HighLevelGraph
from distributed import futures_of

from cperceptron._data import arrays
from cperceptron.dask.graphs import Parts

# Dask offers only the names of layers and tasks to tell these by.
_FROM_FRAME = re.compile(r"(^|-)(values|frompandas)-")
_SHUFFLE = re.compile(r"(disk|task|p2p)shuffle|shuffle-?(transfer|barrier|p2p)|join-?p2p")


def is_lazy(X: object) -> bool:
    return isinstance(X, (da.Array, dd.DataFrame, dd.Series))


def whole_rows(X: Any) -> Any:
    """X with all of a row in one partition."""
    if X.ndim != 2:
        raise ValueError(f"X must be 2-D, with a row for each sample, but is {X.ndim}-D")
    return X.rechunk({1: -1}) if isinstance(X, da.Array) and X.numblocks[1] > 1 else X


def blocks(X: Any, y: Any, sample_weight: Any, n_jobs: int | None) -> Parts:
    """For each partition, a tuple of its X, its y and any sample weights."""
    if y is None:
        raise ValueError("DaskPerceptronClassifier requires y to be passed, but the target y is None")
    X = whole_rows(X)
    named = {"y": y} if sample_weight is None else {"y": y, "sample_weight": sample_weight}
    for name, column in named.items():
        _check_pairing(X, column, name, n_jobs)
    collections = [X, *(_cut_like(X, column, name, n_jobs) for name, column in named.items())]
    return _zipped(collections, n_jobs)


def _cut_like(X: Any, column: Any, name: str, n_jobs: int | None) -> Any:
    if not is_lazy(column):
        column = da.from_array(arrays.as_array(column, name), chunks=-1, name=False)
    if column.ndim != 1:
        raise ValueError(f"{name} should be a 1d array or series, but is {column.ndim}-D")
    if _is_frame(column) or np.isnan(column.shape[0]):
        if column.npartitions != X.npartitions:
            raise ValueError(
                f"X has {X.npartitions} partitions but {name} has {column.npartitions}: "
                "take both from one data frame, or cut them alike"
            )
        return column
    if _is_frame(X) or np.isnan(X.shape[0]):
        lengths = tuple(_zipped([X], n_jobs).call(_length).compute())
    else:
        lengths = X.chunks[0]
    if sum(lengths) != len(column):
        raise ValueError(f"{name} has {len(column)} values for {sum(lengths)} rows")
    return column.rechunk((lengths,))


def _check_pairing(X: Any, column: Any, name: str, n_jobs: int | None) -> None:
    """Rows pair by position, and Dask may reorder a frame's rows: `from_pandas` sorts, and joins shuffle."""
    if _shuffles(X) != _shuffles(column) and not (_is_frame(X) and isinstance(column, dd.Series)):
        raise ValueError(
            f"X and {name} would each run a shuffle of their own, which puts rows in a new order every time: "
            "pass the Dask data frame and its column, not arrays made from them"
        )
    if _is_frame(X) and isinstance(column, pd.Series):
        first, *others = _zipped([X], n_jobs).call(_index).compute()
        if np.array_equal(first.append(others), column.index):
            return
    elif _comes_from_frame(X) == _comes_from_frame(column):
        return
    raise ValueError(
        f"nothing shows that {name} is in the order of X's rows, since Dask may reorder a data frame: "
        f"put {name} in the frame before you hand it to Dask, and pass that column"
    )


def _comes_from_frame(collection: Any) -> bool:
    if isinstance(collection, da.Array):
        return any(_FROM_FRAME.search(name) for name in collection.dask.layers)
    return is_lazy(collection)


def _shuffles(collection: Any) -> set[Any]:
    """The tasks that shuffle the data frame behind a collection."""
    if not _comes_from_frame(collection):
        return set()
    return {key for key in collection.__dask_graph__() if _SHUFFLE.search(dask.utils.key_split(key))}


def _zipped(collections: list[Any], n_jobs: int | None) -> Parts:
    """Collections of a kind are optimised as one. Apart, each would run their common source again, and a
    shuffle there would pair rows with the wrong labels.
    """
    are_frames = list(map(_is_frame, collections))
    graph: dict[Any, Any] = {}
    keys = []
    if chunked := [each for each in collections if not _is_frame(each)]:
        keys = [list(flatten(array.__dask_keys__())) for array in chunked]
        graph.update(da.optimize(HighLevelGraph.merge(*(array.dask for array in chunked)), keys))
        graph.update({future.key: future for future in futures_of(chunked)})  # which optimising drops
    if frames := list(filter(_is_frame, collections)):
        # `simplify` reads only the columns in use. `optimize` would also merge partitions.
        packed = dd.map_partitions(_pack, *frames, meta=frames[0], enforce_metadata=False).simplify()
        graph.update(packed.__dask_graph__())
        keys.append(packed.__dask_keys__())
    calls = [(partial(_unpack, are_frames), *row) for row in zip(*keys, strict=True)]
    return Parts(graph, [], n_jobs).extended(_unpack, calls)


def _unpack(are_frames: list[bool], *values: Any) -> tuple[Any, ...]:
    """A partition's array chunks and then its packed frames, back in the caller's order."""
    chunks, frames = iter(values), iter(values[-1] if any(are_frames) else ())
    return tuple(next(frames if is_frame else chunks) for is_frame in are_frames)


def _is_frame(collection: object) -> bool:
    return not isinstance(collection, da.Array)


def _pack(*values: object) -> tuple[object, ...]:
    return values


def _index(block: tuple[Any, ...]) -> Any:
    return block[0].index


def _length(block: tuple[Any, ...]) -> int:
    return int(block[0].shape[0])
