"""The classifier's options. docs/classifier.md says what each means."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from cperceptron import _core
from cperceptron._support import checks, randomness, threads


class Options(NamedTuple):
    eta0: float = 1.0
    max_iter: int = 1000
    tol: float | str | None = "auto"
    margin: float = 3.0
    scale: bool | str = "auto"
    multiclass: str = "joint"
    keep: str = "auto"
    shuffle: bool = True
    random_state: Any = 0
    fit_intercept: bool = True
    class_weight: Any = None
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int = 5
    n_jobs: int | None = None

    def checked(self) -> Self:
        for name, value, default in zip(self._fields, self, DEFAULT, strict=True):
            if value is not default:
                _CHECKS[name](name, value)
        return self

    @property
    def averages(self) -> bool:
        return self.keep in ("auto", "average")

    @property
    def scales(self) -> bool:
        return self.margin > 0 if isinstance(self.scale, str) else bool(self.scale)

    def new_scaler(self, n_features: int) -> _core.kernels.Scaler | None:
        """Without scaling, a margin still needs one, for the typical length of a row."""
        needed = self.scales or self.margin > 0
        return _core.kernels.Scaler(n_features, self.scales, self.fit_intercept) if needed else None

    def suits(self, scaler: _core.kernels.Scaler | None) -> bool:
        if scaler is None:
            return not (self.scales or self.margin > 0)
        return (scaler.scales, scaler.intercept) == (self.scales, self.fit_intercept) and not self.suits(None)

    def rule(self, continues: bool) -> _core.kernels.Rule:
        """A rule that `continues` from earlier rows may meet rows that have changed since."""
        kernels, one_vs_rest = _core.kernels, self.multiclass == "ovr"
        forgets = continues and self.keep == "auto"
        return kernels.Rule(
            self.eta0, kernels.Tie.MISTAKE, self.margin, self.fit_intercept, one_vs_rest, forgets
        )

    def splitter(self) -> np.random.BitGenerator | None:
        """What draws the validation rows: not the shuffle, so that a warm start holds out the same ones."""
        return randomness.from_random_state(self.random_state).jumped() if self.early_stopping else None

    def check_suits_batches(self) -> None:
        for setting, chosen in (
            ('keep="best"', self.keep == "best"),
            ('class_weight="balanced"', self.class_weight == "balanced"),
            ("early_stopping=True", self.early_stopping),
        ):
            if chosen:
                raise ValueError(f"{setting} needs all the data at once, so partial_fit cannot use it")


def _check_tol(name: str, value: object) -> None:
    if isinstance(value, str):
        checks.choice(f"{name}, unless a number or None,", value, ("auto",))
    elif value is not None:
        checks.number(name, value, at_least=0)


def _check_scale(name: str, value: object) -> None:
    if not isinstance(value, (bool, np.bool_)):
        checks.choice(f"{name}, unless True or False,", value, ("auto",))


def _check_random_state(name: str, value: object) -> None:
    if not isinstance(value, (type(None), np.random.Generator, np.random.RandomState)):
        checks.integer(name, value, at_least=0, at_most=2**128)


def _check_class_weight(name: str, value: object) -> None:
    if isinstance(value, dict):
        for label, weight in value.items():
            checks.number(f"{name}[{label!r}]", weight, at_least=0)
    else:
        checks.choice(f"{name}, unless a dict or None,", value, ("balanced",))


DEFAULT = Options()
_CHECKS: dict[str, Callable[[str, Any], object]] = {
    "eta0": partial(checks.number, above=0),
    "max_iter": partial(checks.integer, at_least=1),
    "tol": _check_tol,
    "scale": _check_scale,
    "margin": partial(checks.number, at_least=0),
    "multiclass": partial(checks.choice, choices=("joint", "ovr")),
    "keep": partial(checks.choice, choices=("auto", "average", "last", "best")),
    "shuffle": checks.flag,
    "random_state": _check_random_state,
    "fit_intercept": checks.flag,
    "class_weight": _check_class_weight,
    "early_stopping": checks.flag,
    "validation_fraction": partial(checks.number, above=0, below=1),
    "n_iter_no_change": partial(checks.integer, at_least=1),
    "n_jobs": lambda _, value: threads.check_jobs(value),
}
