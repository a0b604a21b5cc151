"""The training state: all that training needs in order to go on."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from cperceptron import _core
from cperceptron._data import labels
from cperceptron._linear.model import Model
from cperceptron._linear.weights import SAVED, SAVED_RUNNING, from_arrays, n_vectors, zeros
from cperceptron._support import checks, randomness, records

if TYPE_CHECKING:
    from collections.abc import Callable

    import numpy as np
    from numpy.typing import NDArray

    from cperceptron._core.kernels import RunningWeights, Scaler, Weights
    from cperceptron._linear.options import Options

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

    def check(self) -> None:
        shape = self.weights.last.shape
        if shape[0] != n_vectors(self.classes) or (self.best and self.best.shape != shape):
            raise ValueError("the weights do not fit the classes")
        if {"last": True, "average": self.weights.sums, "best": self.best}[self.kept] is None:
            raise ValueError(f"the {self.kept} weights are missing")

    @classmethod
    def blank(cls, classes: NDArray[Any], n_features: int, by_class: bool = False) -> Self:
        return cls(classes, _core.kernels.RunningWeights(zeros(n_features, n_vectors(classes), by_class)))

    @property
    def n_features(self) -> int:
        return self.weights.last.shape[1]

    def copy(self, by_class: bool = False) -> Self:
        """A state that trains on from here without touching this one."""
        generator = self.generator and randomness.clone(self.generator)
        return replace(self, weights=self.weights.copy(by_class), generator=generator)

    def by_feature(self) -> Self:
        """The state in the layout that suits any later batch."""
        return self.copy() if self.weights.last.by_class else self

    def prepared(self, options: Options, sample: Callable[[Scaler], None] | None = None) -> Self:
        """The state with what these options train with. It shares this one's weights.

        `sample` shows a scaler all the rows. The rough scales of the first few would ruin given weights.
        """
        generator = self.generator
        if options.shuffle and generator is None:
            generator = randomness.from_random_state(options.random_state)
        scaler = self.weights.scaler
        if not options.suits(scaler):
            scaler = options.new_scaler(self.n_features)
            if sample and scaler and scaler.scales and self.weights.last.measure() > 0:
                sample(scaler)
                scaler.conclude(scaler.sampling["sampled"])
        weights = self.weights.under(options.averages, scaler)
        kept = "average" if options.averages else "last"
        return type(self)(self.classes, weights, generator, kept)

    def with_weights(self, coef: object, intercept: object) -> Self:
        """A state with these weights, whose average starts afresh."""
        last = from_arrays(coef, intercept, self.weights.last.shape, ("coef_", "intercept_"))
        return replace(
            self, weights=self.weights.restarted(last, False, self.weights.scaler), kept="last", best=None
        )

    def model(self, final: bool = False) -> Model:
        """The kept weights as they are now. If this state is `final`, the model need not copy them."""
        weights = self.weights.mean() if self.kept == "average" else self.best or self.weights.last
        in_training = weights is self.weights.last and not final
        return Model(self.classes, weights.copy() if in_training or weights.by_class else weights)
