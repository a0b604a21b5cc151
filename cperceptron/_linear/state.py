"""The training state: all that training needs in order to go on."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from cperceptron import _core
from cperceptron._data import columns, labels, rows, sparse
from cperceptron._data.columns import UsedColumns
from cperceptron._linear.model import Model
from cperceptron._linear.weights import SAVED, SAVED_RUNNING, check_size, from_arrays, n_vectors, zeros
from cperceptron._support import checks, randomness, records

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

    from cperceptron._core.kernels import RunningWeights, Weights
    from cperceptron._linear.options import Options

_TYPICAL_SCORE = 16  # about the most that training gives by itself, in steps
_KEPT = records.saved(partial(checks.choice, "it", choices=("last", "average", "best")))


@dataclass(frozen=True, eq=False)
class TrainingState(records.Record):
    """Training advances `weights` and `generator` in place. Any other change makes a new state."""

    classes: NDArray[Any] = field(metadata=labels.SAVED)
    weights: RunningWeights = field(metadata=SAVED_RUNNING)
    generator: np.random.BitGenerator | None = field(
        default=None, metadata=records.optional(randomness.SAVED)
    )
    kept: str = field(default="last", metadata=_KEPT)  # which weights predict
    best: Weights | None = field(default=None, metadata=records.optional(SAVED))
    columns: UsedColumns | None = field(default=None, metadata=columns.SAVED)  # if the weights are by slot

    def check(self) -> None:
        shape = self.weights.last.shape
        if self.best and self.best.shape != shape:
            raise ValueError("the best weights and the last differ in shape")
        if {"last": True, "average": self.weights.sums, "best": self.best}[self.kept] is None:
            raise ValueError(f"the {self.kept} weights are missing")
        Model(self.classes, self.weights.last, 0, self.columns).check()

    @classmethod
    def blank(
        cls, classes: NDArray[Any], n_features: int, sparse: bool = False, by_class: bool = False
    ) -> Self:
        used = UsedColumns(n_features) if sparse and columns.is_wide(n_features, n_vectors(classes)) else None
        last = zeros(1 if used else n_features, n_vectors(classes), by_class)
        return cls(classes, _core.kernels.RunningWeights(last), columns=used)

    @property
    def n_features(self) -> int:
        return self.columns.width if self.columns else self.weights.last.shape[1]

    def copy(self, by_class: bool = False) -> Self:
        """A state that trains on from here without touching this one."""
        generator, used = (
            self.generator and randomness.clone(self.generator),
            self.columns and self.columns.copy(),
        )
        return replace(self, weights=self.weights.copy(by_class), generator=generator, columns=used)

    def by_feature(self) -> Self:
        """The state in the layout that suits any later batch."""
        return self.copy() if self.weights.last.by_class else self

    def making_room(self, indices: NDArray[Any] | None) -> tuple[Self, NDArray[Any] | None]:
        """A state with weights for these columns, or with None for all; and their slots, if it has slots."""
        if self.columns is None:
            return self, None
        n_vectors, n_slots = self.weights.last.shape
        slots = None if indices is None else self.columns.add(indices)
        if slots is None:
            places, width = np.append(-1, self.columns.columns)[:n_slots], self.columns.width
        elif self.columns.n_slots > n_slots:  # Doubling keeps the cost of a stream's copies in proportion.
            places, width = np.arange(n_slots), max(self.columns.n_slots, 2 * n_slots)
        else:
            return self, slots
        check_size(width, n_vectors)
        used = None if slots is None else self.columns
        return type(self)(
            self.classes, self.weights.placed(places, width), self.generator, columns=used
        ), slots

    def prepared(
        self, options: Options, typical_score: Callable[[Weights], float] | None = None, exact: bool = True
    ) -> Self:
        """The state with what these options train with. It shares this one's weights.

        `typical_score` measures weights that were given, so that the steps can be made to suit them.
        `exact` allows scikit-learn's own elastic net, whose weights cannot be averaged or mixed.
        """
        generator = self.generator
        if options.shuffle and generator is None:
            generator = randomness.from_random_state(options.random_state)
        scaler = self.weights.scaler
        if not options.suits(scaler):
            scaler = options.new_scaler(self.weights.last.shape[1])
            given = self.weights.snapshot(False) if typical_score and scaler and scaler.scales else None
            if typical_score and scaler and given and given.measure() > 0:
                scaler.expect_weights(max(typical_score(given) / (_TYPICAL_SCORE * options.eta0), 1))
        (l1, l2), averages = options.strengths, options.averages
        exact_rate = options.eta0 if l1 and l2 and exact and options.is_classic and not averages else 0
        weights = self.weights.under(averages, scaler, l1, l2, exact_rate)
        return type(self)(
            self.classes, weights, generator, "average" if averages else "last", None, self.columns
        )

    def with_weights(self, coef: object, intercept: object, names: tuple[str, str]) -> Self:
        """A state with these weights, whose average starts afresh. None keeps those that predict now."""
        model, state = self.model(), self
        if coef is None:
            coef = model.weights.w
        elif sparse.is_sparse(coef):
            state, coef = self._with_room_for(coef, names[0])
        else:
            state, _ = self.making_room(None)
        last = from_arrays(
            coef, model.intercept if intercept is None else intercept, state.weights.last.shape, names
        )
        return replace(state, weights=state.weights.with_weights(last), kept="last", best=None)

    def _with_room_for(self, coef: Any, name: str) -> tuple[Self, NDArray[np.float64]]:
        """A state that can hold these sparse weights, and the array that it would hold them in."""
        shape = self.weights.last.shape[0], self.n_features
        if coef.shape != shape:
            raise ValueError(f"{name} must have shape {shape}, not {coef.shape}")
        data = rows.read(coef, name)
        data.check()
        matrix, indices = data.matrix, sparse.indices(data.matrix)
        state, slots = self.making_room(indices)
        held, vectors = np.zeros(state.weights.last.shape), np.arange(shape[0]).repeat(np.diff(matrix.indptr))
        held[vectors, indices if slots is None else slots] = matrix.data[: len(indices)]
        return state, held

    def model(self, final: bool = False) -> Model:
        """The kept weights as they are now. If this state is `final`, the model need not copy them."""
        weights = self.best or self.weights.snapshot(self.kept == "average")
        in_training = weights is self.weights.last and not final
        weights = weights.copy() if in_training or weights.by_class else weights
        return Model(self.classes, weights, self.weights.slope, self.columns)

    def model_of(self, indices: NDArray[Any]) -> Model:
        """A model that has only the weights of these columns."""
        used = UsedColumns(self.n_features, indices.astype(np.int64))
        places = (
            self.columns.slots(used.columns, self.weights.last.shape[1]) if self.columns else used.columns
        )
        weights = self.weights.snapshot(self.kept == "average", np.append(0, places))
        return Model(self.classes, weights, self.weights.slope, used)
