"""The search for a verdict. Solvers propose; nothing is reported until it is proved.

With z = sign * (x, 1) for each row, the linear program is

    maximise t  subject to  z . v >= t for every row,  -1 <= v <= 1.

If t > 0, v = (w, b) separates the classes. If not, the dual solution weighs at most n_features + 2 rows so
that their z sum to zero, and no v can give all of those a positive score.
"""

import math
import time
from collections.abc import Callable
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog

from cperceptron.diagnose import exact
from cperceptron.diagnose.certificates import hulls_overlap, least_score
from cperceptron.diagnose.exact import Floats, Proposal, Rows
from cperceptron.diagnose.result import Separability, hyperplane_name, name_rows

Solver = Callable[[Floats, Floats, float], Proposal]


def decide(X: Floats, signs: Floats, time_limit: float) -> Separability:
    deadline = time.monotonic() + time_limit
    if (signs == signs[0]).all():
        w, b = np.zeros(X.shape[1]), float(signs[0])
        return Separability(True, "there is only one class", w, b, math.inf, _update_bound(X, w, b, 1.0))
    if (twins := _opposite_twins(X, signs)) is not None:
        return Separability(False, f"{name_rows(twins)} are the same point with opposite labels", rows=twins)
    try:
        with np.errstate(all="ignore"):  # what overflows fails its proof
            return _search(X, signs, deadline)
    except TimeoutError:
        return Separability(None, f"no proof either way within time_limit={time_limit:g} seconds")


def _search(X: Floats, signs: Floats, deadline: float) -> Separability:
    shape, batch = hyperplane_name(X.shape[1]), 100 + 4 * X.shape[1]
    rng = np.random.default_rng(0)
    pool = np.concatenate([rng.permutation(np.flatnonzero(signs == s))[: batch // 2] for s in (-1, 1)])
    for solve in (_highs, exact.solve):
        plane, pool, support = _solve_growing(solve, X, signs, pool, batch, deadline)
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


def _solve_growing(
    solve: Solver, X: Floats, signs: Floats, pool: Rows, batch: int, deadline: float
) -> tuple[tuple[Floats, float] | None, Rows, Rows]:
    """Solve for a pool of rows, adding those that the answer serves worst until it suits them all.

    Returns the hyperplane if there is one, the pool, and the rows that the answer rests on.
    """
    while True:
        w, resting = solve(X[pool], signs[pool], deadline)
        support = pool[resting]
        pool = np.concatenate([support, np.setdiff1d(pool, support)])
        if w is None:
            return None, pool, support
        heights = (X - X[pool[0]]) @ w  # measured from a row, so that a large offset costs no digits
        low, high = heights[pool][signs[pool] < 0].max(), heights[pool][signs[pool] > 0].min()
        middle = low / 2 + high / 2
        room = signs * (heights - middle)
        closer = np.flatnonzero(room < room[pool].min())
        if not len(closer):
            return (w, -float(X[pool[0]] @ w + middle) + 0.0), pool, support
        pool = np.concatenate([pool, closer[np.argsort(room[closer])[:batch]]])


def _highs(X: Floats, signs: Floats, deadline: float) -> Proposal:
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


def _opposite_twins(X: Floats, signs: Floats) -> Rows | None:
    keys = np.add(X, 0.0, order="C").view(f"V{8 * X.shape[1]}").ravel()  # adding 0.0 turns -0.0 into 0.0
    order = np.argsort(keys, kind="stable")
    changes = np.flatnonzero(np.diff(signs[order]))
    twins = changes[keys[order[changes]] == keys[order[changes + 1]]]
    return order[twins[0] : twins[0] + 2].copy() if len(twins) else None


def _update_bound(X: Floats, w: Floats, b: float, least: float) -> int:
    """Novikoff's (R / gamma)^2, with the bias as the weight of a feature that is always 1."""
    scale = max(1.0, X.max(), -X.min())
    radius_squared = Fraction(np.square(X / scale).sum(axis=1).max()) * Fraction(scale) ** 2 + 1
    norm_squared = sum(Fraction(value) ** 2 for value in (*w, b))
    rounding = Fraction(1 + 1e-8)
    return math.floor(radius_squared * norm_squared / Fraction(least) ** 2 * rounding)
