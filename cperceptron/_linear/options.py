"""The classifier's options. docs/classifier.md says what each means."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cperceptron import _core
from cperceptron._support import checks, randomness, threads


class Options(NamedTuple):
    eta0: float = 1.0
    max_iter: int = 1000
    tol: float | str | None = "auto"
    margin: float = 3.0
    scale: bool | str = "auto"
    penalty: str | None = None
    alpha: float = 1e-4
    l1_ratio: float = 0.15
    multiclass: str = "joint"
    keep: str = "auto"
    shuffle: bool = True
    random_state: Any = 0
    fit_intercept: bool = True
    class_weight: Any = None
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int | str = "auto"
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

    @property
    def is_classic(self) -> bool:
        """Whether the rule is the textbook's, which needs no scaler."""
        return not (self.scales or self.margin > 0)

    @property
    def judges_average(self) -> bool:
        """Whether stopping is left to us, under a rule whose pace of learning `Plateau` knows."""
        is_auto = self.tol == self.n_iter_no_change == "auto" and not self.early_stopping
        is_usual = self.multiclass == "joint" and self.penalty is None and not self.is_classic
        return is_auto and is_usual and self.averages and self.shuffle  # Sorted rows make accuracy swing.

    @property
    def strengths(self) -> tuple[float, float]:
        """Of the L1 and the L2 penalty."""
        if self.penalty is None:
            return 0.0, 0.0
        share = {"l1": 1.0, "l2": 0.0}.get(self.penalty, float(self.l1_ratio))
        return share * float(self.alpha), (1 - share) * float(self.alpha)

    def new_scaler(self, n_features: int) -> _core.kernels.Scaler | None:
        """Without scaling, a margin still needs one, for the typical length of a row."""
        return None if self.is_classic else _core.kernels.Scaler(n_features, self.scales, self.fit_intercept)

    def suits(self, scaler: _core.kernels.Scaler | None) -> bool:
        if scaler is None or self.is_classic:
            return scaler is None and self.is_classic
        return (scaler.scales, scaler.intercept) == (self.scales, self.fit_intercept)

    def rule(
        self, continues: bool, stream_width: int = 0, own_weights: NDArray[np.float64] | None = None
    ) -> _core.kernels.Rule:
        """`continues` is for a warm start or a stream. A stream also gives its number of features."""
        kernels, one_vs_rest = _core.kernels, self.multiclass == "ovr"
        terms = self.eta0, kernels.Tie.MISTAKE, self.margin, self.fit_intercept, one_vs_rest
        return kernels.Rule(*terms, continues and self.keep == "auto", stream_width, own_weights)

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


def _check_wait(name: str, value: object) -> None:
    if isinstance(value, str):
        checks.choice(f"{name}, unless a number,", value, ("auto",))
    else:
        checks.integer(name, value, at_least=1)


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
    "penalty": lambda name, value: checks.choice(f"{name}, unless None,", value, ("l2", "l1", "elasticnet")),
    "alpha": partial(checks.number, at_least=0),
    "l1_ratio": partial(checks.number, at_least=0, at_most=1),
    "multiclass": partial(checks.choice, choices=("joint", "ovr")),
    "keep": partial(checks.choice, choices=("auto", "average", "last", "best")),
    "shuffle": checks.flag,
    "random_state": _check_random_state,
    "fit_intercept": checks.flag,
    "class_weight": _check_class_weight,
    "early_stopping": checks.flag,
    "validation_fraction": partial(checks.number, above=0, below=1),
    "n_iter_no_change": _check_wait,
    "n_jobs": lambda _, value: threads.check_jobs(value),
}
