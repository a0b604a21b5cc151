"""A fit on partitions: a census of their labels, then rounds of an epoch on each and an average of all."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron._data import labels, weighting
from cperceptron._linear import training
from cperceptron._linear.learner import Learner
from cperceptron._support import randomness
from cperceptron.dask import grouping, mixing, partitions
from cperceptron.dask.partitions import Census, Shard

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from cperceptron._core.kernels import Table
    from cperceptron._linear.options import Options
    from cperceptron.dask.graphs import Parts

MOST_HELD_BYTES = 2**28  # Without a cluster, larger data is read again in each round.


def fit(blocks: Parts, options: Options, on_epoch: training.OnEpoch | None, start: Learner | None) -> Learner:
    """A new learner, trained from zero or on from `start`."""
    shards, model, n_rows = _set_up(blocks, options, start)
    training.prepare(model, options, options.shuffle)

    def advance(_: int) -> list[float]:
        seed = model.generator.random_raw() if options.shuffle and model.generator else None
        outcome = shards.call(Shard.train, mixing.weights_of(model.last), seed).reduce(mixing.mix)
        return [mixing.absorb(model, outcome)]

    def error_share(table: Table) -> float:
        wrong, total = np.sum(shards.call(Shard.judge, mixing.weights_of(table)).compute(), axis=0)
        weighting.check_some_held(total)
        return float(wrong / total)

    def separates(table: Table) -> bool:
        # The first shard usually settles it, which saves reading the rest.
        weights = mixing.weights_of(table)
        return all(
            all(some.call(Shard.is_separated_by, weights).compute()) for some in (shards.first(), shards)
        )

    training.supervise(model, options, n_rows, advance, error_share, on_epoch)
    training.settle(model, options, separates)
    return model


def _set_up(blocks: Parts, options: Options, start: Learner | None) -> tuple[Parts, Learner, int]:
    """The shards, the learner to train on them, and their number of rows."""
    parts = blocks.each(partitions.read)
    parts = parts.persist() if parts.on_cluster else parts
    taken = parts.each(partial(partitions.census, start.classes if start else None)).compute()
    filled = np.flatnonzero([census is not None for census in taken])
    found: list[Census] = [taken[at] for at in filled]
    model = _first_learner(found, start)
    classes = model.classes

    counts, totals = np.zeros((len(found), len(classes)), np.int64), np.zeros(len(classes))
    for row, census in zip(counts, found, strict=True):
        numbers = labels.encode_as(census.classes, len(census.classes), classes)
        row[numbers] = census.counts
        totals[numbers] += census.totals
    class_weight = options.class_weight
    if class_weight == "balanced":
        class_weight = dict(zip(classes.tolist(), weighting.balanced(totals).tolist(), strict=True))
    if class_weight is not None:
        counts[:, weighting.listed_weights(class_weight, classes) == 0] = 0
    n_rows = int(counts.sum())
    weighting.check_some_count(n_rows)

    used = counts.any(axis=1)
    sizes = np.array([census.n_bytes for census in found])[used]
    groups = grouping.groups(counts[used], sizes, sum(census.runs for census in found), options.shuffle)
    # A stream of its own, so that a warm start holds out the same rows.
    seed = (
        randomness.from_random_state(options.random_state).jumped().random_raw()
        if options.early_stopping
        else 0
    )
    shared = replace(options, class_weight=class_weight, random_state=0)
    positions = filled[used]
    shards = parts.gather(partial(Shard, classes, shared, seed), (positions[group] for group in groups))
    return shards.persist() if shards.on_cluster or sizes.sum() <= MOST_HELD_BYTES else shards, model, n_rows


def _first_learner(found: list[Census], start: Learner | None) -> Learner:
    if not found:
        raise ValueError("X has no rows")
    n_features = start.n_features if start else found[0].n_features
    for census in found:
        if census.n_features != n_features:
            raise ValueError(
                f"X has {census.n_features} features, "
                f"but DaskPerceptronClassifier is expecting {n_features} features as input"
            )
    return start.copy() if start else Learner.blank(_all_classes(found), n_features)


def _all_classes(found: list[Census]) -> NDArray[Any]:
    each = [census.classes for census in found]
    alike = len({classes.dtype.kind for classes in each}) == 1  # or NumPy would turn numbers into text
    classes, _ = labels.encode(np.concatenate(each, dtype=None if alike else object), None)
    labels.check_classes(classes)
    return classes
