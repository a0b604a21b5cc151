"""Iterative parameter mixing: each shard trains an epoch from the same weights, and the results are averaged.

A shard counts in proportion to the weight of its rows.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from cperceptron._core.kernels import Table
    from cperceptron._linear.learner import Learner

    Weights = tuple[NDArray[np.float64], NDArray[np.float64]]


class Outcome(NamedTuple):
    """An epoch on some of the shards."""

    arrays: list[NDArray[np.float64]]  # w and b; if averaging, also how far the epoch's mean lags each
    weight: float
    visits: int
    updates: int
    mistakes: int
    mistaken_weight: float


def weights_of(table: Table) -> Weights:
    return table.w, table.b


@np.errstate(over="ignore", invalid="ignore")  # The learner reports it.
def mix(*outcomes: Outcome) -> Outcome:
    arrays, weights, *counts = zip(*outcomes, strict=True)
    total = sum(weights)
    mixed = [array * (weights[0] / total) for array in arrays[0]]
    for others, weight in zip(arrays[1:], weights[1:], strict=True):
        for array, other in zip(mixed, others, strict=True):
            array += other * (weight / total)
    return Outcome(mixed, total, *map(sum, counts))


@np.errstate(over="ignore", invalid="ignore")
def absorb(learner: Learner, outcome: Outcome) -> float:
    """Move the learner on by a round. Returns the round's share of mistakes.

    The average, last - sums / visits, takes in the round's mean weights once for each row visited.
    """
    last, sums = learner.last, learner.sums
    if outcome.updates:  # Otherwise mixing equal weights would only round them.
        new, lags = outcome.arrays[:2], outcome.arrays[2:]
        if sums:
            for total, before, after, lag in zip(weights_of(sums), weights_of(last), new, lags, strict=True):
                total += learner.visits * (after - before) + outcome.visits * lag
            sums.measure()
        last.w[:], last.b[:] = new
        last.measure()
    learner.visits += outcome.visits
    share = min(outcome.mistaken_weight / outcome.weight, 1.0)
    for name, value in ("updates", outcome.updates), ("mistakes", outcome.mistakes), ("accuracy", 1 - share):
        learner.log[name].append(value)
    return share
