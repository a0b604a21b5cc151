"""The linear program in exact integer arithmetic, for the cases that floating point cannot decide."""

import time
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Integers = NDArray[Any]  # Python's, of any size
Solution = tuple[Floats | None, Rows]  # separating weights, if any, and the support of the dual solution

MAX_FEATURES = 200  # beyond this the integers grow too large to finish in time


def seconds_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


def as_integers(X: Floats) -> tuple[Integers, Integers]:
    """Integers, and a fraction for each column, whose product is exactly X."""
    mantissas, exponents = np.frexp(X)
    lowest = exponents.min(axis=0)
    integers = np.ldexp(mantissas, 53).astype(np.int64).astype(object) << (exponents - lowest).astype(object)
    return integers, np.array([Fraction(2) ** (int(exponent) - 53) for exponent in lowest])


def signed_rows(X: Floats, signs: Floats) -> tuple[Integers, Integers]:
    """sign * (x - X[0], 1) for each row in the smallest integers, and each feature's unit.

    Shifting and scaling a column does not change which rows can be separated.
    """
    integers, units = as_integers(X)
    integers = integers - integers[0]
    divisors = np.maximum(np.gcd.reduce(integers, axis=0), 1)
    Z = np.column_stack([integers // divisors, np.ones(len(X), object)])
    return Z * signs.astype(int).astype(object)[:, None], units * divisors


def solve(X: Floats, signs: Floats, deadline: float) -> Solution:
    """The revised simplex method on the dual program. It tries the first rows first.

        minimise  a + |s|  subject to  sum(p) + a = 1,  sum(p * z) + s = 0,  p >= 0,  a >= 0

    The minimum is zero exactly when the rows cannot be separated. Otherwise the duals give the weights.
    """
    Z, units = signed_rows(X, signs)
    size = Z.shape[1] + 1
    identity = np.identity(size, object)
    # Slack costs inverse to each column's median size keep the margin wide enough to survive rounding.
    bits = [0] + [
        int(sorted(abs(c[c != 0]))[np.count_nonzero(c) // 2]).bit_length() if c.any() else 0 for c in Z.T
    ]
    slack_costs = [1 << (max(bits) - length) for length in bits]
    columns = np.vstack([identity, -identity, np.column_stack([np.ones(len(Z), object), Z])])
    costs = np.array(slack_costs * 2 + [0] * len(Z), object)
    basis = np.arange(size)
    # The inverse of the basis matrix is inverse / determinant. Its first column is the basic solution.
    inverse, determinant = identity, 1
    while True:
        seconds_left(deadline)
        duals = costs[basis] @ inverse
        support = basis[(basis >= 2 * size) & (inverse[:, 0] > 0)] - 2 * size
        if duals[0] == 0:
            return None, support
        for stop in (3 * size, len(columns)):
            gains = columns[:stop] @ duals - costs[:stop] * determinant
            if gains[entering := gains.argmax()] > 0:
                break
        else:
            w = -duals[1:-1] / units * Z[:, :-1].any(axis=0).astype(bool)
            return (w / (abs(w).max() or 1)).astype(float), support
        direction = inverse @ columns[entering]
        leaving = _leaving_row(inverse, direction)
        pivot_row = inverse[leaving]
        inverse = (inverse * direction[leaving] - np.outer(direction, pivot_row)) // determinant
        inverse[leaving], determinant, basis[leaving] = pivot_row, direction[leaving], entering


def _leaving_row(inverse: Integers, direction: Integers) -> int:
    """The lexicographic ratio test, under which the simplex method cannot cycle."""
    best, *others = np.flatnonzero(direction > 0)
    for row in others:
        gaps = (
            a * direction[best] - b * direction[row] for a, b in zip(inverse[row], inverse[best], strict=True)
        )
        if next(gap for gap in gaps if gap) < 0:
            best = row
    return int(best)
