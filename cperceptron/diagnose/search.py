"""Separability by linear programming: first in floating point, then exactly if that answer fails its check.

With z = sign * (x, 1) for each row, the linear program is

    maximise t  subject to  z . v >= t for every row,  -1 <= v <= 1.

If t > 0, v = (w, b) separates the classes. If not, the dual solution is a convex combination of at most
n_features + 2 of the z that equals zero, so no v gives them all a positive score. Those rows are its support.
"""

import math
import time
from collections.abc import Callable
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog

from cperceptron.diagnose import exact
from cperceptron.diagnose.certificates import hulls_overlap, least_score
from cperceptron.diagnose.exact import Floats, Rows, Solution
from cperceptron.diagnose.result import Separability, hyperplane_name, name_rows

Solver = Callable[[Floats, Floats, float], Solution]


def decide(X: Floats, signs: Floats, time_limit: float) -> Separability:
    deadline = time.monotonic() + time_limit
    if (signs == signs[0]).all():
        w, b = np.zeros(X.shape[1]), float(signs[0])
        return Separability(True, "there is only one class", w, b, math.inf, _update_bound(X, w, b, 1.0))
    if (rows := _conflicting_duplicates(X, signs)) is not None:
        return Separability(False, f"{name_rows(rows)} are the same point with opposite labels", rows=rows)
    try:
        with np.errstate(all="ignore"):  # an answer that overflows fails its check
            return _search(X, signs, deadline)
    except TimeoutError:
        return Separability(None, f"no proof either way within time_limit={time_limit:g} seconds")


def _search(X: Floats, signs: Floats, deadline: float) -> Separability:
    shape, batch = hyperplane_name(X.shape[1]), 100 + 4 * X.shape[1]
    rng = np.random.default_rng(0)
    subset = np.concatenate([rng.permutation(np.flatnonzero(signs == s))[: batch // 2] for s in (-1, 1)])
    for solve in (_highs, exact.solve):
        plane, subset, support = _solve_by_row_generation(solve, X, signs, subset, batch, deadline)
        if plane is not None:
            w, b = plane
            if (least := least_score(X, signs, w, b)) > 0:
                margin = least / math.hypot(*w)
                reason = f"a {shape} divides the classes with a margin of {margin:.3g}"
                return Separability(True, reason, w, b, margin, _update_bound(X, w, b, least))
        elif len(support) and (solve is exact.solve or hulls_overlap(X[support], signs[support])):
            rows = np.sort(support)
            reason = f"no {shape} puts {name_rows(rows)} all on their own class's side"
            return Separability(False, reason, rows=rows)
        if X.shape[1] > exact.MAX_FEATURES:
            break
    return Separability(None, "the answer hangs on differences as small as rounding errors")


def _solve_by_row_generation(
    solve: Solver, X: Floats, signs: Floats, subset: Rows, batch: int, deadline: float
) -> tuple[tuple[Floats, float] | None, Rows, Rows]:
    """Solve for a subset of the rows, adding those with the smallest margins until none outside is smaller.

    Returns the hyperplane if there is one, the final subset, and the support.
    """
    while True:
        w, support_in_subset = solve(X[subset], signs[subset], deadline)
        support = subset[support_in_subset]
        subset = np.concatenate([support, np.setdiff1d(subset, support)])
        if w is None:
            return None, subset, support
        scores = (X - X[subset[0]]) @ w  # relative to a row, so that a large offset loses no precision
        low, high = scores[subset][signs[subset] < 0].max(), scores[subset][signs[subset] > 0].min()
        middle = low / 2 + high / 2
        margins = signs * (scores - middle)
        closer = np.flatnonzero(margins < margins[subset].min())
        if not len(closer):
            return (w, -float(X[subset[0]] @ w + middle) + 0.0), subset, support
        subset = np.concatenate([subset, closer[np.argsort(margins[closer])[:batch]]])


def _highs(X: Floats, signs: Floats, deadline: float) -> Solution:
    # The solver's tolerances are absolute, so centre and scale by typical values, and shrink outlying rows.
    centred = np.nan_to_num(X - np.quantile(X, 0.5, axis=0, method="lower"))
    typical = [np.median(np.abs(column[column != 0])) if column.any() else 1.0 for column in centred.T]
    exponents = np.frexp(typical)[1]
    Z = signs[:, None] * np.column_stack([np.nan_to_num(np.ldexp(centred, -exponents)), np.ones(len(X))])
    Z /= np.maximum(1, np.abs(Z).max(axis=1, keepdims=True) / 1000)
    answer = linprog(
        np.append(np.zeros(Z.shape[1]), -1.0),
        A_ub=np.column_stack([-Z, np.ones(len(Z))]),
        b_ub=np.zeros(len(Z)),
        bounds=[(-1, 1) if used else (0, 0) for used in Z.any(axis=0)] + [(None, None)],
        method="highs-ds",
        options={"time_limit": exact.seconds_left(deadline), "presolve": False},
    )
    if not answer.success:
        exact.seconds_left(deadline)
        return None, np.empty(0, np.intp)
    w = np.ldexp(answer.x[:-2], -exponents) + 0.0 if answer.x[-1] > 1e-9 else None
    return w, np.flatnonzero(answer.ineqlin.marginals < -1e-12)


def _conflicting_duplicates(X: Floats, signs: Floats) -> Rows | None:
    """Two equal rows with opposite labels, if there are any."""
    keys = np.add(X, 0.0, order="C").view(f"V{8 * X.shape[1]}").ravel()  # adding 0.0 turns -0.0 into 0.0
    order = np.argsort(keys, kind="stable")
    changes = np.flatnonzero(np.diff(signs[order]))
    pairs = changes[keys[order[changes]] == keys[order[changes + 1]]]
    return order[pairs[0] : pairs[0] + 2].copy() if len(pairs) else None


def _update_bound(X: Floats, w: Floats, b: float, least: float) -> int:
    """Novikoff's (R / gamma)^2, with the bias as the weight of a feature that is always 1."""
    scale = max(1.0, X.max(), -X.min())
    radius_squared = Fraction(np.square(X / scale).sum(axis=1).max()) * Fraction(scale) ** 2 + 1
    norm_squared = sum(Fraction(value) ** 2 for value in (*w, b))
    rounding = Fraction(1 + 1e-8)
    return math.floor(radius_squared * norm_squared / Fraction(least) ** 2 * rounding)
