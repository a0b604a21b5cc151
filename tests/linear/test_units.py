"""With default settings, the classifier needs no scaler, sees a rare class, and follows a change."""

import numpy as np
import pytest
import scipy.sparse as sp
from comparisons import assert_same, check_classifier, reference_for, state, weights_of
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
from strategies import blobs, seeds, table

from cperceptron.sklearn import PerceptronClassifier


@pytest.mark.parametrize(
    ("column", "y"),
    [
        ([150, 155, 160, 180, 185, 190], [0, 0, 0, 1, 1, 1]),
        (range(100), [0] * 50 + [1] * 50),
        ([-0.002, -0.001, 0.001, 0.002, 0.003, 0.004], [0, 0, 1, 1, 1, 1]),
        (1e12 + np.arange(6), [0, 0, 0, 1, 1, 1]),
    ],
)
@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
def test_one_column_in_its_own_units(column, y, store):
    X = store(np.array(column, float)[:, None])
    for seed in range(20):
        assert PerceptronClassifier(random_state=seed).fit(X, y).predict(X).tolist() == y


def word_counts():
    """Mostly zeros and long tails, in columns whose sizes differ by thousands."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=3000)
    present = rng.random((3000, 40)) < rng.uniform(0.02, 0.4, (2, 40))[y]
    return present * rng.lognormal(size=(3000, 40)) * 10 ** rng.uniform(-1, 3, 40), y


def accuracy(X, y):
    splits = [train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed) for seed in range(10)]
    return np.mean([PerceptronClassifier().fit(a, labels).score(b, truth) for a, b, labels, truth in splits])


@pytest.mark.parametrize(
    "load", [lambda: load_wine(return_X_y=True), lambda: load_breast_cancer(return_X_y=True), word_counts]
)
def test_units_and_useless_columns_cost_at_most_a_point(load):
    X, y = load()
    rng, n, plain = np.random.default_rng(0), len(y), accuracy(X, y)
    assert plain > accuracy(scale(X), y) - 0.01
    assert accuracy(X * 0.001, y) > plain - 0.01
    years, times = rng.integers(1990, 2025, n), 1.7e9 + rng.integers(30_000_000, size=n)
    for column in np.full(n, 2024), years, rng.permutation(n), times, times * 1e9:
        assert accuracy(np.c_[X, column], y) > plain - 0.01


@given(seeds, st.integers(1, 40), st.sampled_from([2, 3, 7]), st.booleans(), st.booleans())
def test_changing_units_by_powers_of_two_changes_no_prediction(seed, width, n_classes, intercept, stream):
    X, y = table(60, width, n_classes, seed=seed)
    rng = np.random.default_rng(seed)
    X += rng.choice([0, 3, -1000], width)
    units = 2.0 ** rng.integers(-60, 60, width)

    def trained(X):
        model = PerceptronClassifier(fit_intercept=intercept, max_iter=9)
        return model.partial_fit(X[:50], y[:50], np.unique(y)) if stream else model.fit(X[:50], y[:50])

    plain, changed = trained(X), trained(X * units)
    assert_same(changed.decision_function(X * units), plain.decision_function(X))
    assert_same(changed.predict(X * units), plain.predict(X))


@pytest.mark.parametrize("store", [np.asarray, np.float32, sp.csr_array])
@pytest.mark.parametrize(("width", "n_classes"), [(3, 2), (13, 2), (9, 3), (40, 3)])
@pytest.mark.parametrize("multiclass", ["joint", "ovr"])
def test_long_runs_on_awkward_columns_equal_the_reference(build, store, width, n_classes, multiclass):
    rng = np.random.default_rng(width)
    X, y = blobs(700, width, n_classes, spread=3)
    X *= (rng.random(X.shape) < rng.choice([0.01, 0.2, 0.3, 1], width)) * 10.0 ** rng.integers(-6, 7, width)
    X[:, 0], X[:, 1] = 1.7e9 + np.arange(700) * 1000, 5
    X[400:, 1], X[550:, 2] = 0, X[550:, 2] * 1e4  # late changes, which widen scales and shrink weights
    X = X.astype(np.float32).astype(float)
    check_classifier(X, y, store(X), margin=3, shuffle=False, max_iter=2, multiclass=multiclass)


@pytest.mark.parametrize("seed", range(3))
def test_a_class_of_one_in_a_thousand_is_found(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((300_000, 20))
    scores = X @ rng.standard_normal(20)
    y = scores > np.quantile(scores, 0.999)
    found, truth = PerceptronClassifier().fit(X[:100_000], y[:100_000]).predict(X[100_000:]), y[100_000:]
    assert found[truth].mean() >= 0.75 and truth[found].mean() >= 0.75


def changing_stream(n_rows, width, n_classes=2, seed=0):
    """Its rule changes halfway, and a twentieth of its labels are wrong."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, width))
    y = np.concatenate(
        [(half @ rng.normal(size=(width, n_classes))).argmax(axis=1) for half in np.split(X, 2)]
    )
    return X, (y + (rng.random(n_rows) < 0.05)) % n_classes


def right_before_learning(X, y, **options):
    model, right = PerceptronClassifier(**options).partial_fit(X[:20], y[:20], [0, 1]), np.zeros(len(y))
    for start in range(20, len(y), 20):
        batch = slice(start, start + 20)
        right[batch] = model.predict(X[batch]) == y[batch]
        model.partial_fit(X[batch], y[batch])
    return right


@pytest.mark.parametrize("seed", range(2))
def test_a_stream_recovers_from_a_change_unless_told_never_to_forget(seed):
    X, y = changing_stream(40_000, 20, seed=seed)
    right, stubborn = right_before_learning(X, y), right_before_learning(X, y, keep="average")
    assert_same(right[:20_000], stubborn[:20_000])
    assert right[10_000:20_000].mean() >= 0.935
    assert right[21_000:25_000].mean() >= 0.9 > 0.75 > stubborn[21_000:25_000].mean()
    assert right[35_000:].mean() >= 0.93


@pytest.mark.parametrize("noise", [0.05, 0.4])
def test_a_steady_stream_keeps_its_average(noise):
    X, _ = table(300_000, 10)
    y = (X[:, 0] > 0) ^ (np.random.default_rng(1).random(len(X)) < noise)
    auto, average = (
        PerceptronClassifier(keep=keep).partial_fit(X, y, [0, 1]) for keep in ("auto", "average")
    )
    assert_same(state(auto), state(average))


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(("width", "n_classes"), [(6, 2), (6, 3), (30, 3)])
@pytest.mark.parametrize("margin", [0, 3])
def test_forgetting_equals_the_reference_however_the_stream_is_cut(build, store, width, n_classes, margin):
    X, y = changing_stream(5000, width, n_classes)
    model = PerceptronClassifier(shuffle=False, margin=margin)
    for batch in np.split(np.arange(len(X)), [1, 2, 900, *range(2700, 2900)]):
        model.partial_fit(store(X[batch]), y[batch], np.arange(n_classes))
    plain = reference_for(model, np.zeros_like(weights_of(model)).tolist())
    _, mean, _, _ = next(plain.epochs(X.tolist(), y.tolist(), [1.0] * len(y), forgets=True))
    assert plain.total < 2500
    assert_same(weights_of(model), mean)


def test_a_warm_start_follows_new_labels():
    X, _ = table(30_600, 5)
    model = PerceptronClassifier(warm_start=True).fit(X[:30_000], X[:30_000, 0] > 0)
    assert model.fit(X[30_000:], X[30_000:, 1] > 0).score(X[30_000:], X[30_000:, 1] > 0) >= 0.95


def test_auto_does_not_scale_the_classic_rule():
    X, y = blobs()
    X *= [1, 10, 100, 0.1, 0.01]
    auto, off, on = (PerceptronClassifier(margin=0, scale=scale).fit(X, y) for scale in ("auto", False, True))
    assert_same(state(auto), state(off))
    assert on.score(X, y) > off.score(X, y) + 0.05


@pytest.mark.parametrize("wild", [-999, 1e9, -1e30])
@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
def test_one_wild_cell_does_no_harm(wild, store):
    X, _ = table(5000, 5)
    y, spoiled = X[:, 0] > 0, X.copy()
    spoiled[y.argmax(), 0] = wild
    for seed in range(4):
        model = PerceptronClassifier(random_state=seed).fit(store(spoiled), y)
        assert model.score(X, y) > 0.98 and model.predict_proba(X).max(axis=1).mean() > 0.9
    stream = PerceptronClassifier().partial_fit(X, y, [False, True])
    assert stream.partial_fit(store(spoiled[[y.argmax()]]), [True]).score(X, y) > 0.98


def test_a_weight_counts_like_repeated_rows():
    X, _ = table(8000, 10)
    y = X[:, 0] + X[:, 1] + 0.7 * np.random.default_rng(1).logistic(size=8000) > 3.3
    rows = np.repeat(np.arange(8000), 1 + 9 * y)
    weighted, repeated = (
        PerceptronClassifier(class_weight={True: 10}).fit(X, y),
        PerceptronClassifier().fit(X[rows], y[rows]),
    )
    assert weighted.predict(X).mean() == pytest.approx(repeated.predict(X).mean(), abs=0.025)


def test_given_weights_survive_single_rows_and_bad_ones_are_left_behind():
    X, y = load_breast_cancer(return_X_y=True)
    good, model = PerceptronClassifier().fit(X, y), PerceptronClassifier()
    model.coef_, model.classes_ = good.coef_, good.classes_
    with pytest.raises(ValueError, match="all three"):
        model.partial_fit(X, y, [0, 1])
    model.intercept_ = good.intercept_
    for row in np.random.default_rng(0).permutation(len(y))[:300]:
        assert model.partial_fit(X[[row]], y[[row]]).score(X, y) > 0.96
    assert PerceptronClassifier().fit(X, y, coef_init=np.ones((1, 30))).score(X, y) > 0.96
