"""The classifier's options. docs/classifier.md says what each means."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np

from cperceptron import _core
from cperceptron._support import checks, randomness, threads


class Options(NamedTuple):
    eta0: float = 1.0
    max_iter: int = 1000
    tol: float | None = 3e-3
    margin: float = 0.5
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
        checks.number("eta0", self.eta0, above=0)
        checks.integer("max_iter", self.max_iter, at_least=1)
        if self.tol is not None:
            checks.number("tol", self.tol, at_least=0)
        checks.number("margin", self.margin, at_least=0)
        checks.choice("multiclass", self.multiclass, ("joint", "ovr"))
        checks.choice("keep", self.keep, ("auto", "average", "last", "best"))
        checks.flag("shuffle", self.shuffle)
        checks.flag("fit_intercept", self.fit_intercept)
        checks.flag("early_stopping", self.early_stopping)
        checks.number("validation_fraction", self.validation_fraction, above=0, below=1)
        checks.integer("n_iter_no_change", self.n_iter_no_change, at_least=1)
        threads.check_jobs(self.n_jobs)
        if not isinstance(self.random_state, (type(None), np.random.Generator, np.random.RandomState)):
            checks.integer("random_state", self.random_state, at_least=0, at_most=2**128)
        if isinstance(self.class_weight, dict):
            for label, weight in self.class_weight.items():
                checks.number(f"class_weight[{label!r}]", weight, at_least=0)
        elif self.class_weight is not None:
            checks.choice("class_weight, unless a dict or None,", self.class_weight, ("balanced",))
        return self

    @property
    def averages(self) -> bool:
        return self.keep in ("auto", "average")

    def rule(self) -> _core.kernels.Rule:
        kernels, one_vs_rest = _core.kernels, self.multiclass == "ovr"
        return kernels.Rule(self.eta0, kernels.Tie.MISTAKE, self.margin, self.fit_intercept, one_vs_rest)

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
