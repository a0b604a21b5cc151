"""`bin_perceptron`: the perceptron as one function, which trains until few enough rows are wrong."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron import _core
from cperceptron._data import labels, rows
from cperceptron._linear import weights
from cperceptron._linear.epochs import Epochs
from cperceptron._support import checks
from cperceptron._support.wording import counted

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

_DEFAULT_WORK = 15_000_000_000  # a few seconds; the unit is one value visited
_FEWEST_DEFAULT_PASSES = 1000


class ConvergenceError(RuntimeError):
    """`bin_perceptron` did not reach `k`. The attributes describe its best pass.

    Parameters
    ----------
    message : str
        Why training ended.
    w, b : ndarray and float
        The weights after the best pass.
    error_fraction : float
        The share of rows that they get wrong.

    Examples
    --------
    >>> from cperceptron import ConvergenceError, bin_perceptron
    >>> try:
    ...     bin_perceptron([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], r=0.5, k=0.1)
    ... except ConvergenceError as error:
    ...     print(error.error_fraction)
    0.5
    """

    def __init__(self, message: str, w: NDArray[np.float64], b: float, error_fraction: float) -> None:
        super().__init__(message)
        self.w, self.b, self.error_fraction = w, b, error_fraction

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.args[0], self.w, self.b, self.error_fraction)


def bin_perceptron(
    x: ArrayLike, y: ArrayLike, r: float, k: float, *, max_epochs: int | None = None
) -> tuple[NDArray[np.float64], float]:
    """Train from zero weights, row by row in order, until a pass ends with `errors / D < k`.

    Parameters
    ----------
    x : array-like of shape (D, M)
        The rows.
    y : array-like of shape (D,)
        A 0 or 1 for each row. A score of zero predicts 0.
    r : float
        The learning rate, strictly between 0 and 1.
    k : float
        The tolerated share of errors, strictly between 0 and 1.
    max_epochs : int, optional
        The most passes. By default, as many as take a few seconds, and at least 1,000.

    Returns
    -------
    w : ndarray of shape (M,)
    b : float

    Raises
    ------
    ConvergenceError
        Once the weights repeat, or after `max_epochs` passes.

    Examples
    --------
    >>> from cperceptron import bin_perceptron
    >>> w, b = bin_perceptron([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1], r=0.5, k=0.1)
    >>> w.tolist(), b
    ([1.0, 0.5], -1.0)
    """
    rate = checks.number("r", r, above=0, below=1)
    share = checks.number("k", k, above=0, below=1)
    data = rows.read(x, "x", dense_only=True)
    codes = labels.encode_as(y, data.n_rows, np.array([0, 1]))
    if max_epochs is None:
        max_epochs = _default_passes(data.n_rows, data.n_features)
    max_epochs = checks.integer("max_epochs", max_epochs, at_least=1)
    data.check()

    kernels = _core.kernels
    goal = _most_errors(data.n_rows, share)
    rule = kernels.Rule(rate, kernels.Tie.NEGATIVE)
    run = kernels.GoalRun(data.rows, codes, rule, weights.zeros(data.n_features, 1), max_epochs, goal)
    Epochs(run, data).finish()
    w, b = weights.to_vector(run.best)
    if run.best_errors <= goal:
        return w, b

    passes = counted(run.epochs, "pass", "es")
    if run.ending == kernels.Ending.CYCLE:
        cause = f"the weights repeat after {passes}, so more would change nothing"
    else:
        cause = f"the limit of {passes} (max_epochs) came first"
    fraction = run.best_errors / data.n_rows
    message = f"no pass got the share of errors under k={share}: {cause}. The best left {fraction:.4g} wrong"
    raise ConvergenceError(message, w, b, fraction)


def _default_passes(n_rows: int, n_features: int) -> int:
    # A row and a pass each cost something however small they are.
    return max(_DEFAULT_WORK // ((n_rows + 8) * (n_features + 40)), _FEWEST_DEFAULT_PASSES)


def _most_errors(n_rows: int, share: float) -> int:
    """The largest count whose quotient is under `share`. The product alone may round either way."""
    errors = math.ceil(share * n_rows) + 1
    while not errors / n_rows < share:
        errors -= 1
    return errors
