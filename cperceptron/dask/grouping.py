"""Which partitions train together, so that each shard sees the classes in about their true proportions.

A shard of one class learns only to answer that class, and an average of such shards is a poor model.
So is an average of very small ones.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Iterator

    from numpy.typing import NDArray

# On Fashion-MNIST, letter and a9a, the first costs about half a point of accuracy, and the second two.
HARMLESS_SKEW, MOST_SKEW = 0.12, 0.25
MOST_JOINED_BYTES = 2**29
FEWEST_ROWS = 5000  # in the mean shard. Smaller ones learn too little in a round, which costs accuracy.
_LONGEST_RUNS = 10  # times as long as in shuffled rows


def groups(counts: NDArray[Any], sizes: NDArray[Any], runs: int, shuffle: bool) -> list[NDArray[np.intp]]:
    """Partitions by shard, from their rows by class, their bytes, and their total runs of one label."""
    if not shuffle:
        shares = counts.sum(axis=0) / counts.sum()
        if runs * _LONGEST_RUNS < counts.sum() * (1 - (shares**2).sum()) or skew(counts) > MOST_SKEW:
            raise ValueError("the rows are sorted by label: shuffle them first, or set shuffle=True")
    wanted = max(counts.sum() // FEWEST_ROWS, 1 + 2 * sizes.sum() // MOST_JOINED_BYTES)
    for most_skew, most_shards in (HARMLESS_SKEW, wanted), (MOST_SKEW, np.inf):
        for grouping in _groupings(counts, sizes):
            if len(grouping) > most_shards:
                continue
            if skew(np.array([counts[group].sum(axis=0) for group in grouping])) <= most_skew:
                return grouping
    raise ValueError(
        "the rows are sorted or grouped by label, so the partitions hold very different classes and would "
        "give a poor model: shuffle the rows across the partitions first, as docs/scaling.md shows"
    )


def _groupings(counts: NDArray[Any], sizes: NDArray[Any]) -> Iterator[list[NDArray[np.intp]]]:
    """Each partition alone, and then ever fewer shards, for as long as they fit."""
    n_shards = len(counts)
    yield list(np.arange(n_shards)[:, None])
    # Dealing partitions out in the order of their labels gives each shard some of every kind.
    order = np.lexsort((counts @ np.arange(counts.shape[1]) / counts.sum(axis=1), counts.argmax(axis=1)))
    while n_shards := n_shards * 9 // 10:
        grouping = [np.sort(order[first::n_shards]) for first in range(n_shards)]
        if any(len(group) > 1 and sizes[group].sum() > MOST_JOINED_BYTES for group in grouping):
            return
        yield grouping


def skew(counts: NDArray[Any]) -> float:
    """The share of a class's rows that would have to move to spread it as the other rows are, beyond chance.

    It is the root mean square over classes, taken equally or by their rows, whichever is more.
    """
    counts = counts[:, counts.any(axis=0)]
    if counts.shape[1] < 2:
        return 0.0
    others = counts.sum(axis=1, keepdims=True) - counts
    n_own, n_others = counts.sum(axis=0), others.sum(axis=0)
    distance = np.abs(counts / n_own - others / n_others).sum(axis=0) / 2
    # In shuffled rows, each difference is about normal with this variance.
    size = counts.sum(axis=1, keepdims=True) / counts.sum()
    deviation = np.sqrt(size * (1 - size) * (1 / n_own + 1 / n_others))
    chance = np.minimum(deviation * np.sqrt(2 / np.pi), 2 * size).sum(axis=0) / 2
    excess = np.maximum(distance - chance - np.sqrt(1 / n_own + 1 / n_others), 0)
    return float(np.sqrt(max(np.mean(excess**2), np.average(excess**2, weights=n_own))))
