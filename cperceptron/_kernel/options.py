"""The kernel classifier's options. docs/kernel.md says what each means."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

from cperceptron._linear import options as linear
from cperceptron._support import checks

KERNELS = ("rbf", "poly")
MAX_DEGREE = 64


class KernelOptions(NamedTuple):
    kernel: str = "rbf"
    gamma: float | str | None = None
    degree: int = 3
    coef0: float = 0.0
    scale: bool | str = "auto"  # which is true, unless a table has free text
    max_support: int | None = 50_000
    # The rest mean what the linear classifier's do.
    max_iter: int = 1000
    tol: float | str | None = "auto"
    margin: float = 1.0
    keep: str = "auto"
    shuffle: bool = True
    random_state: Any = 0
    fit_intercept: bool = True
    class_weight: Any = None
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int = 1
    n_jobs: int | None = None

    def checked(self) -> Self:
        checks.choice("kernel", self.kernel, KERNELS)
        if isinstance(self.gamma, str):
            checks.choice("gamma, unless a number or None,", self.gamma, ("scale", "auto"))
        elif self.gamma is not None:
            checks.number("gamma", self.gamma, above=0)
        checks.integer("degree", self.degree, at_least=1, at_most=MAX_DEGREE)
        checks.number("coef0", self.coef0)
        if self.max_support is not None:
            checks.integer("max_support", self.max_support, at_least=1)
        self.shared()._replace(scale=self.scale).checked()
        return self

    def shared(self) -> linear.Options:
        """For the code that both classifiers use. The columns are always measured, if only for gamma."""
        common = {name: value for name, value in self._asdict().items() if name in linear.Options._fields}
        return linear.Options(**common)._replace(scale=True)


DEFAULT = KernelOptions()
