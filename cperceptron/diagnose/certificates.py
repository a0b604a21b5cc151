"""Checks of a solver's answer that allow for every rounding error."""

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
    doubtful = np.flatnonzero((scores - errors <= (scores + errors).min()) & (errors > 1e-9 * scores))
    rounded = signs * (np.cumsum(X * w, axis=1)[:, -1] + b) if len(doubtful) else scores
    if rounded.min() <= 0:
        return 0.0
    if len(doubtful):
        whole, units = as_integers(np.column_stack([X[doubtful], np.ones(len(doubtful))]))
        weights = units * [Fraction(value) for value in (*w, b)]
        denominator = max(weight.denominator for weight in weights)  # all are powers of two
        numerators = np.array([int(weight * denominator) for weight in weights], object)
        scores[doubtful] = signs[doubtful] * (whole @ numerators / denominator)
    return float(scores.min())


def hulls_overlap(X: Floats, signs: Floats) -> bool:
    """True only if positive shares exist with sum(share) = 1 and sum(share * sign * (x, 1)) = 0."""
    equations = signed_rows(X, signs)[0].T
    square = _independent(equations[(equations != 0).any(axis=1)], len(X) - 1)
    if square is None:
        return False
    A = np.vstack([np.ones(len(X)), square])
    try:
        inverse = np.linalg.inv(A)
    except np.linalg.LinAlgError:
        return False
    # If |I - inverse A| <= drift < 1, the true shares are within |inverse residual| / (1 - drift) of these.
    shares, identity, slack = inverse[:, 0], np.identity(len(A)), 2 * (len(A) + 2) * EPSILON
    drift = (abs(identity - inverse @ A) + slack * abs(inverse) @ abs(A)).sum(axis=1).max()
    residual = abs(identity[0] - A @ shares) + slack * abs(A) @ abs(shares) + TINY
    return bool(drift < 0.25 and shares.min() > 2 * (abs(inverse) @ residual).max())


def _independent(equations: Integers, count: int) -> Floats | None:
    """`count` of the equations, scaled and rounded, provided that the others follow from them exactly.

    Repeated and one-hot columns give such others, as sums and differences of the rest.
    """
    if not 0 < count <= len(equations):
        return None
    sizes = abs(equations).max(axis=1, keepdims=True)
    scaled = (equations / sizes).astype(float)
    kept, others = np.split(qr(scaled.T, mode="r", pivoting=True)[1], [count])
    mixes = np.linalg.lstsq(scaled[kept].T, scaled[others].T, rcond=None)[0].T
    for other, mix in zip(others, mixes, strict=True):
        used = abs(mix) > 1e-9
        factors = [
            (Fraction(share) * sizes[other, 0] / sizes[row, 0]).limit_denominator(1000)
            for share, row in zip(mix[used], kept[used], strict=True)
        ]
        if (np.array(factors, object) @ equations[kept[used]] != equations[other]).any():
            return None
    return np.asarray(scaled[kept])
