"""Iterative parameter mixing: each shard trains an epoch from the same weights, and the results are averaged.

A shard counts in proportion to the weight of its rows.
"""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, NamedTuple

from cperceptron import _core

if TYPE_CHECKING:
    from cperceptron._core.kernels import RunningWeights
    from cperceptron._linear.history import Epoch


class Outcome(NamedTuple):
    """An epoch on some of the shards."""

    weights: RunningWeights
    row_weight: float
    epoch: Epoch


def mix(*outcomes: Outcome) -> Outcome:
    parts, row_weights, epochs = zip(*outcomes, strict=True)
    updates, mistakes, error_shares = zip(*epochs, strict=True)
    total = sum(row_weights)
    shares = [weight / total for weight in row_weights]
    error_share = min(sum(map(operator.mul, shares, error_shares)), 1.0)
    mixed = _core.kernels.RunningWeights.mix(parts, shares)
    return Outcome(mixed, total, (sum(updates), sum(mistakes), error_share))
