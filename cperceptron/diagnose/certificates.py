"""Verify a solver's certificate of separability or of overlap, allowing for every rounding error."""

from fractions import Fraction

import numpy as np
from scipy.linalg import qr

from cperceptron.diagnose.exact import Floats, Integers, as_integers, signed_rows

EPSILON = float(np.finfo(np.float64).eps)
TINY = float(np.finfo(np.float64).tiny)


def least_score(X: Floats, signs: Floats, w: Floats, b: float) -> float:
    """The least sign * (w . x + b), to nine digits.

    It is positive only if every row is on its own side both exactly and as the perceptron rounds its score.
    """
    scores = signs * (X @ w + b)
    errors = (len(w) + 2) * EPSILON * (np.abs(X) @ np.abs(w) + abs(b) + TINY)
    if not np.isfinite(errors).all() or (scores < -errors).any():
        return 0.0
    # Rows that may have the least score, and whose error bound is too wide for nine digits.
    inexact = np.flatnonzero((scores - errors <= (scores + errors).min()) & (errors > 1e-9 * scores))
    rounded = signs * (np.cumsum(X * w, axis=1)[:, -1] + b) if len(inexact) else scores
    if rounded.min() <= 0:
        return 0.0
    if len(inexact):
        integers, units = as_integers(np.column_stack([X[inexact], np.ones(len(inexact))]))
        weights = units * [Fraction(value) for value in (*w, b)]
        denominator = max(weight.denominator for weight in weights)  # all are powers of two
        numerators = np.array([int(weight * denominator) for weight in weights], object)
        scores[inexact] = signs[inexact] * (integers @ numerators / denominator)
    return float(scores.min())


def hulls_overlap(X: Floats, signs: Floats) -> bool:
    """True only if the classes' convex hulls certainly meet.

    They do if there are coefficients p > 0 with sum(p) = 1 and sum(p * sign * (x, 1)) = 0.
    """
    equations = signed_rows(X, signs)[0].T
    square = _independent(equations[(equations != 0).any(axis=1)], len(X) - 1)
    if square is None:
        return False
    A = np.vstack([np.ones(len(X)), square])
    try:
        inverse = np.linalg.inv(A)
    except np.linalg.LinAlgError:
        return False
    # If |I - inverse A| <= defect < 1, the true p is within |inverse residual| / (1 - defect) of this one.
    p, identity, rounding = inverse[:, 0], np.identity(len(A)), 2 * (len(A) + 2) * EPSILON
    defect = (abs(identity - inverse @ A) + rounding * abs(inverse) @ abs(A)).sum(axis=1).max()
    residual = abs(identity[0] - A @ p) + rounding * abs(A) @ abs(p) + TINY
    return bool(defect < 0.25 and p.min() > 2 * (abs(inverse) @ residual).max())


def _independent(equations: Integers, count: int) -> Floats | None:
    """`count` of the equations, scaled and rounded, provided that the others follow from them exactly.

    Repeated and one-hot columns give such dependent equations.
    """
    if not 0 < count <= len(equations):
        return None
    sizes = abs(equations).max(axis=1, keepdims=True)
    scaled = (equations / sizes).astype(float)
    kept, others = np.split(qr(scaled.T, mode="r", pivoting=True)[1], [count])
    combinations = np.linalg.lstsq(scaled[kept].T, scaled[others].T, rcond=None)[0].T
    for other, combination in zip(others, combinations, strict=True):
        used = abs(combination) > 1e-9
        factors = [
            (Fraction(coefficient) * sizes[other, 0] / sizes[row, 0]).limit_denominator(1000)
            for coefficient, row in zip(combination[used], kept[used], strict=True)
        ]
        if (np.array(factors, object) @ equations[kept[used]] != equations[other]).any():
            return None
    return np.asarray(scaled[kept])
