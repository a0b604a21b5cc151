"""The kernel perceptron's epochs. Each row keeps its scores, so an update meets each row exactly once.

The rows lie in fixed blocks of one tile, and the blocks in groups. When a group's turn comes, its blocks
catch up, in threads, on the updates that each other group made in its last turn. Then they are visited one
by one, and each passes its updates to the rest of the group.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron import _core
from cperceptron._kernel import model, parallel
from cperceptron._kernel.function import TILE
from cperceptron._linear import scoring
from cperceptron._linear.state import TrainingState
from cperceptron._linear.weights import n_vectors, zeros
from cperceptron._support import randomness

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from cperceptron._core.kernels import Weights
    from cperceptron._kernel.function import Kernel, Terms, Tile
    from cperceptron._kernel.options import KernelOptions
    from cperceptron._linear.calibration import Sample
    from cperceptron._linear.history import Epoch
    from cperceptron._linear.training_set import TrainingSet

_FEWEST_BLOCKS = 8  # in a group, so that threads have some to share


@dataclass
class _Block:
    rows: NDArray[Any]  # their numbers in X
    scores: NDArray[np.float64]  # a row for each class vector
    slots: NDArray[np.int64]  # of those that are support vectors; else -1


@dataclass
class _Counts:
    updates: int = 0
    mistakes: int = 0
    mistaken_weight: float = 0.0
    weight: float = 0.0


class KernelTrainer:
    """A `Trainer` whose weights have a feature, or slot, for each row that may become a support vector."""

    def __init__(
        self,
        examples: TrainingSet,
        classes: NDArray[Any],
        kernel: Kernel,
        unit: float,
        options: KernelOptions,
    ) -> None:
        training, shared = examples.training, options.shared()
        self.examples, self.kernel, self.n_rows = examples, kernel, training.count
        self.stop_reason: str | None = None  # set when a row needs a slot and none is left
        self._threshold, self._n_jobs = float(options.margin) * unit, options.n_jobs
        self._mean_weight = training.weight / training.count

        shape = min(options.max_support or self.n_rows, self.n_rows), n_vectors(classes)
        weights = _core.kernels.RunningWeights(zeros(*shape), zeros(*shape) if shared.averages else None)
        self.state = TrainingState(classes, weights, kept="average" if shared.averages else "last")
        self._slot_rows, self._n_slots = np.zeros(shape[0], np.int64), 0

        order, self._rng = training.numbers(), None
        if options.shuffle:
            self._rng = np.random.Generator(randomness.from_random_state(options.random_state))
            order = self._rng.permutation(order)
        blocks = [
            _Block(rows, np.zeros((shape[1], len(rows))), np.full(len(rows), -1, np.int64))
            for rows in np.split(order, range(TILE, self.n_rows, TILE))
        ]
        size = max(math.isqrt(len(blocks)), _FEWEST_BLOCKS)  # which makes the fewest calls
        self._groups = [blocks[start : start + size] for start in range(0, len(blocks), size)]
        self._latest: list[list[Terms]] = [[] for _ in self._groups]

    def advance(self, until: int) -> list[Epoch]:
        """One epoch, or as much of it as there are slots for."""
        counts = _Counts()
        for number, group in enumerate(self._groups):
            self._latest[number] = []
            self._latest[number] = self._take_turn(group, counts)
            if self.stop_reason:
                break
        return [(counts.updates, counts.mistakes, counts.mistaken_weight / (counts.weight or 1))]

    def _take_turn(self, group: list[_Block], counts: _Counts) -> list[Terms]:
        X, kernel = self.examples.data.matrix, self.kernel
        missed, tiles = [terms for latest in self._latest for terms in latest], dict[int, "Tile"]()

        def add(terms: list[Terms], numbers: list[int]) -> None:
            def task(number: int) -> None:
                if number not in tiles:
                    tiles[number] = kernel.tile(X[group[number].rows])
                kernel.add_terms(group[number].scores, tiles[number], terms)

            work = sum(part.tile.n_rows for part in terms) * len(numbers) * TILE * kernel.cost
            parallel.each(task, numbers, work, self._n_jobs)

        add(missed, list(range(len(group))))
        updates = []
        for number, block in enumerate(group):
            updates.append(self._visit(block, tiles[number], counts))
            if self.stop_reason:
                return []
            if len(group) > 1:
                add(kernel.terms(X, *updates[-1]), [other for other in tiles if other != number])
        return kernel.terms(X, *map(np.concatenate, zip(*updates, strict=True))) if self._groups[1:] else []

    def _visit(self, block: _Block, tile: Tile, counts: _Counts) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """Returns the numbers of the updated rows, and their changes."""
        row_weights, labels = self.examples.row_weights, self.examples.codes[block.rows]
        steps = np.ones(tile.n_rows) if row_weights is None else row_weights[block.rows] / self._mean_weight
        order = np.arange(tile.n_rows) if self._rng is None else self._rng.permutation(tile.n_rows)
        rule = labels, steps, self._threshold, block.slots, len(self._slot_rows) - self._n_slots
        visits, places, changes, wrong = self.kernel.visit(block.scores, tile, order, *rule)
        model.check_finite(block.scores)
        if visits < tile.n_rows:
            self.stop_reason = "max_support"

        updated = order[places]
        new = updated[block.slots[updated] < 0]
        block.slots[new] = self._n_slots + np.arange(len(new))
        self._slot_rows[block.slots[new]] = block.rows[new]
        self._n_slots += len(new)
        self.state.weights.add_visits(visits, block.slots[updated], changes, places)

        visited = steps[order[:visits]]
        counts.updates += len(updated)
        counts.mistakes += int(wrong.sum())
        counts.mistaken_weight += float(visited[wrong].sum())
        counts.weight += float(visited.sum())
        return block.rows[updated], changes

    def support(self, weights: Weights) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The rows that have a coefficient, in order, and those coefficients."""
        slots = np.flatnonzero(weights.w[:, : self._n_slots].any(axis=0))
        slots = slots[self._slot_rows[slots].argsort()]
        return self._slot_rows[slots], np.ascontiguousarray(weights.w.T[slots])

    def error_share(self, weights: Weights) -> float:
        judged, row_weights = self.examples.judged, self.examples.row_weights
        rows = judged.numbers()
        wrong = rows[self._are_wrong(self._terms(weights), rows)]
        return min(
            (len(wrong) if row_weights is None else float(row_weights[wrong].sum())) / judged.weight, 1
        )

    def is_separated_by(self, weights: Weights) -> bool:
        terms, rows = self._terms(weights), self.examples.weighted.numbers()
        doubling = TILE << np.arange((len(rows) // TILE).bit_length())  # since an error mostly comes soon
        return not any(self._are_wrong(terms, part).any() for part in np.split(rows, doubling))

    def sample_scores(self, weights: Weights, count: int) -> Sample:
        rows = self.examples.sampled_rows(count)
        return self.examples.sample_of(rows, self._scores(self._terms(weights), rows))

    def _terms(self, weights: Weights) -> list[Terms]:
        return self.kernel.terms(self.examples.data.matrix, *self.support(weights))

    def _scores(self, terms: list[Terms], rows: NDArray[Any]) -> NDArray[np.float64]:
        scores = np.empty((len(rows), n_vectors(self.state.classes)))
        model.score(self.kernel, terms, self.examples.data, rows, scores.__setitem__)
        return scores

    def _are_wrong(self, terms: list[Terms], rows: NDArray[Any]) -> NDArray[np.bool_]:
        return scoring.class_numbers(self._scores(terms, rows)) != self.examples.codes[rows]  # type: ignore[no-any-return]
