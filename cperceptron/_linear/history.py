"""The history: how one call to train went."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from cperceptron._support import checks, records

Epoch = tuple[int, int, float]  # its updates, its mistakes, and their weighted share of the rows

STOP_REASONS = ("no_updates", "no_progress", "max_iter", "callback", "max_support")


def _series(kind: str) -> dict[str, Any]:
    return records.saved(
        lambda array: checks.array("it", array, kind, (None,)).tolist(), partial(np.array, dtype=f"{kind}8")
    )


@dataclass
class History(records.Record):
    """Each list has a value for each epoch, or is empty."""

    updates: list[int] = field(default_factory=list, metadata=_series("i"))
    mistakes: list[int] = field(default_factory=list, metadata=_series("i"))
    accuracy: list[float] = field(default_factory=list, metadata=_series("f"))
    validation_accuracy: list[float] = field(default_factory=list, metadata=_series("f"))
    stop_reason: str = field(
        default="max_iter", metadata=records.saved(partial(checks.choice, "it", choices=STOP_REASONS))
    )
    converged: bool = field(default=False, metadata=records.saved(partial(checks.flag, "it")))

    def check(self) -> None:
        if any(len(values) != self.n_epochs for values in self._series().values()):
            raise ValueError("the histories differ in length")

    @property
    def n_epochs(self) -> int:
        return len(self.updates)

    def extend(self, epochs: list[Epoch]) -> None:
        for updates, mistakes, error_share in epochs:
            self.updates.append(updates)
            self.mistakes.append(mistakes)
            self.accuracy.append(1 - error_share)

    def record(self, epoch: int) -> dict[str, Any]:
        return {name: values[epoch] for name, values in self._series().items()}

    def records(self) -> list[dict[str, Any]]:
        return [self.record(epoch) for epoch in range(self.n_epochs)]

    def _series(self) -> dict[str, list[Any]]:
        return {name: value for name, value in vars(self).items() if isinstance(value, list) and value}
