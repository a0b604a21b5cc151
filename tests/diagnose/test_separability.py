import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from cperceptron import Perceptron, separability
from cperceptron.datasets import gaussians

pytest.importorskip("scipy")

from cperceptron.diagnose import certificates, exact, search

GATES = [[0, 0], [0, 1], [1, 0], [1, 1]]


def truly_separable(X, y):
    """Fourier-Motzkin elimination in fractions: slow, and nothing like the code under test."""
    rows = {tuple(Fraction(v) * (1 if c > 0 else -1) for v in (*x, 1)) for x, c in zip(X, y, strict=True)}
    for j in range(len(X[0]) + 1):
        pairs = itertools.product([r for r in rows if r[j] > 0], [r for r in rows if r[j] < 0])
        mixed = {tuple(a / p[j] - b / n[j] for a, b in zip(p, n, strict=True)) for p, n in pairs}
        rows = mixed | {r for r in rows if r[j] == 0}
    return not rows


def assert_separates(result, X, y):
    assert result.separable is True and result.rows is None
    model = Perceptron(X.shape[1])
    model.w, model.b = result.w, result.b
    signs = np.where(np.asarray(y) > 0, 1, -1)
    scores = signs * model.decision_function(X)
    assert scores.min() > 0
    least = min(
        int(signs[i])
        * sum(Fraction(a) * Fraction(b) for a, b in zip([*X[i], 1], [*result.w, result.b], strict=True))
        for i in np.argsort(scores)[:300]
    )
    assert least > 0
    if result.w.any():
        assert result.margin == pytest.approx(float(least) / math.hypot(*result.w), rel=1e-8, abs=0)


def planted(n_rows, n_features):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_features))
    return X, X @ rng.normal(size=n_features) > 0.3


def test_and_gate_has_the_hand_computed_margin_and_bound():
    result = separability(GATES, [0, 0, 0, 1])
    np.testing.assert_allclose([*result.w, result.b] / result.w[0], [1, 1, -1.5])
    assert result.margin == pytest.approx(math.sqrt(2) / 4)
    assert result.max_updates == 3 * 4.25 / 0.25
    assert result
    assert str(result) == (
        "Separable: a straight line divides the classes with a margin of 0.354, "
        "so from zero weights the perceptron converges after at most 51 updates."
    )


def test_xor_needs_all_four_rows():
    result = separability(GATES, ["no", "yes", "yes", "no"])
    assert result.separable is False and not result
    assert result.rows.tolist() == [0, 1, 2, 3] and result.w is None
    assert str(result).startswith("Not separable: no straight line puts rows 0, 1, 2 and 3")


def test_the_experiments():
    X, y = gaussians([(1.5, 1.5), (5, 5)], 0.5)
    assert_separates(separability(X, y), X, y)
    for X, y in gaussians([(1.5, 1.5), (5, 5)], 0.5, seed=2), gaussians([(3, 3), (4, 4)], 1.5):
        rows = separability(X, y).rows
        assert len(rows) <= 4 and not truly_separable(X[rows], y[rows])


@pytest.mark.parametrize("tie", ["positive", "negative", "mistake"])
def test_training_stays_within_the_bound(tie):
    X, y = planted(40, 3)
    model = Perceptron(3, max_epochs=100_000, tie=tie).fit(X, y)
    assert model.converged and sum(model.updates_history) <= separability(X, y).max_updates


@pytest.mark.parametrize("label", [-1, 0, 1, True, 7])
def test_one_class(label):
    result = separability(GATES, [label] * 4)
    assert_separates(result, np.array(GATES, float), [label] * 4)
    assert result.margin == math.inf and "only one class" in str(result)


def test_the_same_point_with_opposite_labels():
    X, y = planted(500, 4)
    X[400], y[400] = X[17], not y[17]
    X[17, 0], X[400, 0] = 0.0, -0.0
    result = separability(np.asfortranarray(X), y)
    assert result.rows.tolist() == [17, 400] and "same point" in str(result)


@pytest.mark.parametrize(
    "distort",
    [
        lambda X: X * [1e-150, 1e-9, 1, 1e9, 1e150],
        lambda X: X * 1e-300,
        lambda X: X * 1e300,
        lambda X: X + np.array([1e9, -1e11, 0, 1e6, 3]),
        lambda X: np.column_stack([X, X, np.full(len(X), 7.7)]),
        lambda X: np.column_stack([X, X[:, 0] + X[:, 1]]),
        lambda X: np.column_stack([X, np.where(np.arange(len(X)) == 3, 1e18, X[:, 0])]),
    ],
    ids=["scales", "tiny", "huge", "offsets", "repeated", "derived", "outlier"],
)
def test_awkward_columns_change_neither_verdict(distort):
    X, y = planted(1000, 5)
    X = distort(X)
    assert_separates(separability(X, y), X, y)
    y[::10] ^= True
    result = separability(X, y)
    assert result.separable is False and len(result.rows) <= X.shape[1] + 2


@pytest.mark.parametrize("gap", [1e-6, 1e-9, 1e-12, 1e-14, -1e-6, -1e-9, -1e-12, -1e-14])
def test_nearly_touching_classes(gap):
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(600, 2)), rng.choice([-1, 1], 600)
    X[:, 0] = y * np.where(np.arange(600) < 40, gap, abs(X[:, 0]))
    X = X @ [[0.6, 0.8], [-0.8, 0.6]]
    result = separability(X, y)
    if gap > 0:
        assert_separates(result, X, y)
    else:
        assert not truly_separable(X[result.rows], y[result.rows])


def test_a_gap_that_float64_cannot_score_is_undecided():
    X, y = [[1.0], [np.nextafter(1, 2)]], [0, 1]
    result = separability(X, y)
    assert result.separable is None and str(result).startswith("Undecided")
    with pytest.raises(ValueError, match="neither true nor false"):
        bool(result)


def test_running_out_of_time_is_undecided():
    result = separability(*planted(100, 3), time_limit=1e-9)
    assert result.separable is None and "time_limit" in str(result)


@pytest.mark.parametrize("step, offset", [(1, 0), (0.1, 0), (1, 1e12), (0.1, 1000)])
def test_small_grids_agree_with_elimination(step, offset):
    rng, seen = np.random.default_rng(2), set()
    for _ in range(80):
        X = rng.integers(0, 5, (rng.integers(2, 8), rng.integers(1, 4))) * float(step) + offset
        y = rng.choice([-1, 1], len(X))
        result = separability(X, y)
        seen.add(result.separable)
        if result.separable:
            assert_separates(result, X, y)
        elif result.separable is None:  # tenths that lie on one line only before they are rounded
            assert truly_separable(X, y) and not truly_separable(np.round((X - offset) / step), y)
        else:
            assert not truly_separable(X[result.rows], y[result.rows])
    assert seen >= {True, False}


@pytest.mark.parametrize("w", [None, np.array([1.0, -1.0])])
def test_a_wrong_answer_from_the_solver_is_not_believed(monkeypatch, w):
    monkeypatch.setattr(search, "_highs", lambda X, signs, deadline: (w, np.arange(len(X))))
    assert separability(GATES, [0, 0, 0, 1]).separable is True
    assert separability(GATES, [0, 1, 1, 0]).separable is False


def test_the_overlap_check_sees_a_gap_of_one_ulp():
    signs = np.array([1.0, 1.0, -1.0])
    assert certificates.hulls_overlap(np.array([[0.0, 0], [2, 2], [1, 1]]), signs)
    assert not certificates.hulls_overlap(np.array([[0.0, 0], [2, 2], [1, 1 + 2**-52]]), signs)
    signs = np.array([1.0, 1.0, 1.0, -1.0])
    assert certificates.hulls_overlap(np.array([[0, 0], [2, 2], [2, 0], [1, 1 - 1e-9]]), signs)
    assert not certificates.hulls_overlap(np.array([[0, 0], [2, 2], [2, 0], [1, 1 + 2**-52]]), signs)


def test_wide_one_hot_data_is_decided_without_exact_arithmetic(monkeypatch):
    monkeypatch.setattr(exact, "MAX_FEATURES", 0)
    rng = np.random.default_rng(3)
    X = np.column_stack([rng.normal(size=(2000, 70)), 0.3 * np.eye(6)[rng.integers(0, 6, 2000)]])
    assert separability(X, rng.integers(0, 2, 2000)).separable is False


def test_one_flipped_label_among_100_000_rows_is_found():
    X, y = planted(100_000, 20)
    assert_separates(separability(X, y), X, y)
    y[54_321] ^= True
    assert 54_321 in separability(X, y).rows
