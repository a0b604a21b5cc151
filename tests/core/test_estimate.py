"""Rows on which a score summed in another order would decide otherwise than the plain one."""

import numpy as np
import pytest
import reference
from comparisons import check_classifier, check_perceptron, starting_from
from strategies import TIES, VALUES, table

from cperceptron import Perceptron

# Pairs of weights and a row.
KINDS = {
    "normal": lambda rng, d: rng.normal(size=(2, d)),
    "cancelling": lambda rng, d: VALUES["cancelling"](rng, (2, d)),
    "scales": lambda rng, d: VALUES["scales"](rng, (2, d)),
    # Equal terms round the same way again and again, and these leave no large bias to widen the
    # bound. So they come closest to it.
    "equal terms": lambda rng, d: rng.uniform(1, 2, (2, 1)) * np.repeat([[1, 1, 1], [1, 1, -2]], 2 * d, 1),
    "small weights": lambda rng, d: rng.normal(size=(2, d)) * [[1e-140], [1e140]],
    "small rows": lambda rng, d: rng.normal(size=(2, d)) * [[1e140], [1e-140]],
    "subnormal": lambda rng, d: rng.normal(size=(2, d)) * [[1e-308], [1]],
    "near overflow": lambda rng, d: rng.normal(size=(2, d)) * [[1e304], [1]],
}
each_kind = pytest.mark.parametrize("kind", KINDS)


def nudged(value, ulps):
    return float(value + ulps * np.spacing(abs(value)))


def harmless_rate(w, x):
    """So small that updates leave the knife edge, and the bound on the weights, where they were."""
    return max(1e-40 * np.abs(w).max() / max(np.abs(x).max(), 1) ** 2, 5e-324)


@each_kind
def test_scores_within_an_ulp_of_zero(build, kind):
    rng = np.random.default_rng(0)
    for case in range(18):
        w, x = KINDS[kind](rng, rng.integers(5, 70))
        model = Perceptron(len(w), harmless_rate(w, x), 2, shuffle=False, tie=TIES[case // 3 % 3])
        model.w, model.b = w, nudged(-reference.dot(w, x), case % 3 - 1)
        check_perceptron(model, np.array([x, x, x]), np.array([0, 1, case // 9]))


@each_kind
@pytest.mark.parametrize("n_vectors", [1, 3])
@pytest.mark.parametrize("multiclass", ["joint", "ovr"])
def test_scores_within_an_ulp_of_the_margin_or_of_each_other(build, kind, n_vectors, multiclass):
    rng = np.random.default_rng(0)
    # In thresholds, for the true class and its rivals: each puts one comparison on the edge.
    edges = [(1, -9, -9), (0, -9, -9), (9, -1, -9), (1, 0, -9), (0.5, 0.5, -9), (-9, 5, 5)]
    for levels in edges * 2:
        w, x = KINDS[kind](rng, rng.integers(64, 80))
        vectors = np.array([rng.permutation(w) * rng.uniform(0.5, 1) for _ in range(n_vectors)])
        dots = [reference.dot(vector, x) for vector in vectors.tolist()]
        rate = max(np.abs(dots).max() / (reference.dot(x, x) + 1) / 64, 5e-324)
        threshold = 0.25 * rate * (reference.dot(x, x) + 1)
        biases = [nudged(levels[c] * threshold - dot, rng.integers(-1, 2)) for c, dot in enumerate(dots)]
        start, y = np.column_stack([vectors, biases]), np.array([int(n_vectors == 1)])
        check_classifier(x[None], y, start=start, eta0=rate, margin=0.25, multiclass=multiclass, max_iter=1)


@pytest.mark.parametrize("kind", ["tenths", "cancelling"])
@pytest.mark.parametrize("multiclass", ["joint", "ovr"])
@pytest.mark.parametrize(("n_classes", "margin"), [(2, 0), (2, 1), (4, 0), (4, 1)])
def test_near_ties_while_the_weights_grow_from_zero(build, n_classes, margin, multiclass, kind):
    X, y = table(150, 64, n_classes, kind)
    X[:, 12:] *= np.random.default_rng(0).random((150, 52)) < 0.1
    check_classifier(X, y, margin=margin, multiclass=multiclass, fit_intercept=False, max_iter=2, keep="last")


@pytest.mark.parametrize("place", [0, 20, 39])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_bound_covers_the_largest_row_wherever_it_is(build, eager_threads, dtype, place):
    X, y = np.full((40, 33), 2.0**-9), np.zeros(40, int)
    X[place] = [-(2.0**60), *[1] * 31, 2.0**60]  # The ones vanish only when summed in order.
    model = Perceptron(33, 1e-40, 2)
    model.w, model.b = np.ones(33), -1.0
    check_perceptron(model, X, y, X.astype(dtype))


def test_a_sum_that_overflows_only_in_another_order_is_fine(build):
    x = np.tile([1e308, -1e308], 32)
    model = Perceptron(64, shuffle=False)
    model.w, model.b = np.ones(64), 1.0
    check_perceptron(model, x[None], np.array([1]))
    start = np.column_stack([np.ones((3, 64)), [3, 2, 1]])
    check_classifier(x[None], np.array([0]), start=start, margin=0)


def test_a_sum_that_overflows_only_in_order_is_refused(build):
    x = np.zeros(64)
    x[[0, 1, 32, 33, 63]] = 1e308, 1e308, -1e308, -1e308, 1e307
    model = Perceptron(64)
    model.w = np.ones(64)
    with pytest.raises(ValueError, match="overflow"):
        model.fit([x], [1])


@pytest.mark.parametrize("n_features", [1, 64])
def test_perceptron_refuses_exactly_the_runs_in_which_a_plain_score_overflows(build, n_features):
    rng, refused = np.random.default_rng(0), 0
    for seed in range(150):
        X, y = np.zeros((4, n_features)), rng.integers(2, size=4)
        X[:, -1] = 1e100, 1e100, -1e100, 1e250
        try:
            check_perceptron(Perceptron(n_features, 1, 2, seed), X, y)
        except OverflowError:  # from the reference, which runs first
            refused += 1
            with pytest.raises(ValueError, match="overflow"):
                Perceptron(n_features, 1, 2, seed).fit(X, 2 * y - 1)
    assert 0 < refused < 150


@pytest.mark.parametrize("n_features", [1, 64])
@pytest.mark.parametrize("multiclass", ["joint", "ovr"])
@pytest.mark.parametrize("vector", [0, 1, 2])
def test_one_overflowing_score_among_many_classes_is_refused(build, n_features, multiclass, vector):
    start = np.zeros((3, n_features + 1))
    start[vector, 0] = -1e200
    model = starting_from(start, multiclass=multiclass, margin=0)
    with pytest.raises(ValueError, match="overflow"):
        model.partial_fit(np.full((70, n_features), 1e120), [0] * 70)
