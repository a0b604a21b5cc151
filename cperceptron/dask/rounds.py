"""A fit on partitions: a census of their labels, then rounds of an epoch on each and an average of all."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron._data import labels, rows, weighting
from cperceptron._linear import training
from cperceptron._linear.calibration import Sample
from cperceptron._linear.state import TrainingState
from cperceptron.dask import grouping, mixing, partitions
from cperceptron.dask.partitions import Census, Plan, Shard

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from cperceptron._core.kernels import Weights
    from cperceptron._linear.history import Epoch
    from cperceptron._linear.options import Options
    from cperceptron.dask.graphs import Parts

MOST_HELD_BYTES = 2**28  # Without a cluster, larger data is read again in each round.
_SAMPLED_SHARDS = 4
_FIRST_UPDATES = 64  # at which the pace is highest; with a sample drawn beforehand, it need not start slowly


class Rounds:
    """The `Trainer` for shards. An epoch is a round: each shard trains once, and the results are mixed."""

    stop_reason: str | None = None

    def __init__(self, shards: Parts, state: TrainingState, n_rows: int) -> None:
        self._shards, self.state, self.n_rows = shards, state, n_rows

    def advance(self, until: int) -> list[Epoch]:
        weights, generator = self.state.weights, self.state.generator
        seed = generator.random_raw() if generator else 0
        mixed, _, epoch = self._shards.call(Shard.train, weights.branch(), seed).reduce(mixing.mix)
        updates, _, _ = epoch
        scaler = weights.scaler and weights.scaler.copy()
        if scaler is not None:
            # Mixing n shards divides each step by n, so the pace, which goes by a square root, stays higher.
            scaler.conclude(scaler.sampling["updates"] + updates / len(self._shards.keys) ** 2)
        weights = weights.followed_by(mixed, moved=updates > 0).with_scaler(scaler)
        self.state = replace(self.state, weights=weights)
        return [epoch]

    def error_share(self, weights: Weights) -> float:
        wrong, total = np.sum(self._shards.call(Shard.errors, weights).compute(), axis=0)
        weighting.check_some_held(total)
        return float(wrong / total)

    def is_separated_by(self, weights: Weights) -> bool:
        # The first shard usually has a wrong row, which saves reading the rest.
        stages = self._shards.split(1)
        return all(all(shards.call(Shard.is_separated_by, weights).compute()) for shards in stages)

    def sample_scores(self, weights: Weights, count: int) -> Sample:
        # Each shard is a fair mix of the classes, so a few will do, unless those hold no validation rows.
        for some in self._shards.split(_SAMPLED_SHARDS):
            if found := list(
                filter(None, some.call(Shard.sample_scores, weights, count // len(some.keys) + 1).compute())
            ):
                break
        scores, codes, row_weights = zip(*found, strict=True)
        weighted = row_weights[0] is not None
        return Sample(
            np.concatenate(scores), np.concatenate(codes), np.concatenate(row_weights) if weighted else None
        )


def fit(
    blocks: Parts,
    options: Options,
    on_epoch: training.OnEpoch | None,
    start: TrainingState | None,
    initial: training.Initial,
) -> training.Fit:
    """Train from zero, or on from a copy of `start`."""
    parts = blocks.each(partitions.read)
    parts = parts.persist() if parts.on_cluster else parts
    survey = partial(partitions.survey, options._replace(random_state=0), start.classes if start else None)
    censuses, scaler, used_columns = parts.each(survey).reduce(partitions.joined)
    filled, found = np.array(list(censuses)), list(censuses.values())
    state = training.first_state(_first_state(found, start, used_columns is not None), initial)
    state, _ = state.making_room(used_columns)
    n_slots = state.weights.last.shape[1]
    classes = state.classes

    counts, totals = np.zeros((len(found), len(classes)), np.int64), np.zeros(len(classes))
    for row, census in zip(counts, found, strict=True):
        numbers = labels.encode_as(census.classes, len(census.classes), classes)
        row[numbers] = census.counts
        totals[numbers] += census.totals
    class_weight = options.class_weight
    if class_weight == "balanced":
        class_weight = dict(zip(classes.tolist(), weighting.balanced(totals).tolist(), strict=True))
    if class_weight is not None:
        weighting.listed_weights(class_weight, classes)  # which checks its labels
    n_rows = int(counts.sum())
    weighting.check_some_count(n_rows)

    used = counts.any(axis=1)
    sizes = np.array([census.n_bytes for census in found])[used]
    groups = grouping.groups(counts[used], sizes, sum(census.runs for census in found), options.shuffle)
    splitter = options.splitter()
    seed = splitter.random_raw() if splitter else 0
    shared = options._replace(class_weight=class_weight, random_state=0)
    positions = filled[used]
    shards = parts.gather(
        partial(Shard, Plan(classes, shared, seed, state.columns, n_slots)),
        (positions[group] for group in groups),
    )
    if shards.on_cluster or sizes.sum() <= MOST_HELD_BYTES:
        shards = shards.persist()
    if scaler is not None:
        if state.columns is not None:
            scaler = scaler.renumbered(state.columns.slots(scaler.numbers, n_slots), n_slots)
        earlier = state.weights.scaler
        scaler.conclude(max(earlier.sampling["updates"] if earlier else 0, _FIRST_UPDATES))
    state = replace(state, weights=state.weights.under(options.averages, scaler, *options.strengths, 0))
    return training.train(Rounds(shards, state.prepared(options, exact=False), n_rows), options, on_epoch)


def _first_state(found: list[Census], start: TrainingState | None, sparse: bool) -> TrainingState:
    if not found:
        raise ValueError("X has no rows")
    n_features = start.n_features if start else found[0].n_features
    for census in found:
        rows.check_width(census.n_features, n_features, "DaskPerceptronClassifier")
    return start or TrainingState.blank(_all_classes(found), n_features, sparse)


def _all_classes(found: list[Census]) -> NDArray[Any]:
    each = [census.classes for census in found]
    alike = len({classes.dtype.kind for classes in each}) == 1  # or NumPy would turn numbers into text
    classes, _ = labels.encode(np.concatenate(each, dtype=None if alike else object), None)
    labels.check_classes(classes)
    return classes
