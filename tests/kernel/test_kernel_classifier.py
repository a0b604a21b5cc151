import copy
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.datasets import load_digits, make_circles
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info

from cperceptron import load, separability
from cperceptron.sklearn import KernelPerceptronClassifier

XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
RINGS = make_circles(600, noise=0.15, factor=0.4, random_state=0)
DIGITS = load_digits(return_X_y=True)
ONLINE = "a row of weight 2 is one update, and the same row twice is up to two"
each_kernel = pytest.mark.parametrize("kernel", ["rbf", "poly"])


def fit(X, y, **options):
    return KernelPerceptronClassifier(**options).fit(X, y)


def noise(n_rows):
    rng = np.random.default_rng(0)
    return rng.standard_normal((n_rows, 4)), rng.integers(2, size=n_rows)


def assert_same(model, other):
    for name in "support_", "dual_coef_", "intercept_", "gamma_", "history_", "classes_":
        np.testing.assert_array_equal(getattr(model, name), getattr(other, name))


@parametrize_with_checks(
    [KernelPerceptronClassifier(), KernelPerceptronClassifier(kernel="poly", coef0=1)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": ONLINE,
        "check_sample_weight_equivalence_on_sparse_data": ONLINE,
    },
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_xor_is_solved_for_every_seed_and_separability_says_so():
    models = [fit(*XOR, random_state=seed) for seed in range(100)]
    assert all(model.converged_ and model.score(*XOR) == 1 for model in models)
    assert "KernelPerceptronClassifier" in str(separability(*XOR))


def test_defaults_learn_digits_with_useful_probabilities():
    X, y = DIGITS
    model = fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.96
    assert log_loss(y[1::2], model.predict_proba(X[1::2])) < 0.25
    assert not model.max_support_reached_


@each_kernel
@pytest.mark.parametrize("gamma", ["scale", "auto", 0.003])
@pytest.mark.parametrize("store", [np.array, sp.csr_array])
def test_the_attributes_give_the_scores_by_svcs_formula(kernel, gamma, store):
    X, y = DIGITS[0][:300] / 4, DIGITS[1][:300]
    model = fit(store(X), y, kernel=kernel, gamma=gamma, coef0=2, scale=False)
    assert model.gamma_ == pytest.approx(SVC(gamma=gamma).fit(X, y)._gamma)
    np.testing.assert_array_equal(sp.csr_array(model.support_vectors_).toarray(), X[model.support_])
    new = X + (X == 0) * 0.25  # also in columns that training never saw
    terms = {"gamma": model.gamma_, "coef0": 2, "degree": 3}
    values = pairwise_kernels(new, model.support_vectors_, kernel, filter_params=True, **terms)
    expected = values @ model.dual_coef_.T + model.intercept_
    for rows in new, sp.coo_array(new):
        np.testing.assert_allclose(model.decision_function(rows), expected, atol=1e-4)


@pytest.mark.parametrize("store", [np.float32, sp.csr_array])
@pytest.mark.parametrize("scale", [True, False])
def test_columns_far_from_zero_lose_nothing(store, scale):
    X, y = np.round(RINGS[0] * 64), RINGS[1]
    near, far = (fit(store(X + shift), y, scale=scale) for shift in (0, 2**23))
    np.testing.assert_allclose(far.decision_function(X + 2**23), near.decision_function(X), atol=1e-4)


@each_kernel
def test_units_and_constant_columns_do_not_matter(kernel):
    X, y = RINGS
    other = np.column_stack([X * [1e-9, 1e12], np.full(len(X), 7.0), np.zeros(len(X))])
    model, expected = fit(other, y, kernel=kernel, coef0=1), fit(X, y, kernel=kernel, coef0=1)
    other[:, 2:] = 1e6
    np.testing.assert_allclose(model.decision_function(other), expected.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("store", [np.asfortranarray, pd.DataFrame, lambda X: X.astype(np.float16)])
def test_rows_in_any_layout_are_scored_and_checked(store):
    X, y = DIGITS[0][:600].copy(), DIGITS[1][:600]
    model = fit(store(X), y, max_iter=2)
    np.testing.assert_array_equal(model.decision_function(store(X)), model.decision_function(X))
    X[500, 20] = np.inf
    with pytest.raises(ValueError, match="infinity at row 500, column 20"):
        model.predict(store(X))


@each_kernel
def test_a_wide_array_of_indicators_trains_as_sparse_rows_do(kernel):
    rng = np.random.default_rng(0)
    X, y = rng.random((300, 400)) < 0.02, rng.integers(3, size=300)
    model, expected = (fit(rows, y, kernel=kernel) for rows in (X, sp.csr_array(X)))
    assert_same(model, expected)
    np.testing.assert_array_equal(model.decision_function(X), expected.decision_function(X))


def test_a_huge_width_costs_nothing(peak_bytes):
    X, y = sp.csr_array(DIGITS[0][:200]), DIGITS[1][:200]
    wide = sp.csr_array((X.data, X.indices.astype(np.int64) << 30, X.indptr.astype(np.int64)), (200, 2**40))
    model = KernelPerceptronClassifier()
    assert peak_bytes(lambda: model.fit(wide, y)) < 2**22
    np.testing.assert_allclose(model.decision_function(wide), fit(X, y).decision_function(X), atol=1e-4)


def test_memory_is_far_below_a_matrix_of_all_pairs(peak_bytes):
    X, y = noise(8000)
    assert peak_bytes(lambda: fit(X, y, max_iter=1, n_jobs=2)) < 8000 * 8000 / 16


def test_max_support_ends_training_with_a_useful_model():
    X, y = make_circles(20_000, noise=0.2, factor=0.4, random_state=0)
    model = fit(X, y, max_support=300)
    assert (len(model.support_), model.max_support_reached_, model.n_iter_) == (300, True, 1)
    assert model.score(X, y) > 0.9
    assert not fit(*XOR, max_support=4).max_support_reached_


def test_threads_change_nothing_and_blas_gets_its_own_back(small_tiles, eager_threads):
    X, y, before = RINGS[0][:150], RINGS[1][:150], threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda n_jobs: fit(X, y, n_jobs=n_jobs, max_iter=3), [1, 2, 4])
    for other in others:
        assert_same(other, first)
        np.testing.assert_array_equal(other.decision_function(X), first.decision_function(X))
    assert threadpool_info() == before


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_ctrl_c_leaves_the_model_as_it_was():
    model, (X, y) = fit(*XOR).set_params(tol=None, max_iter=10**6), noise(20_000)
    before, pools = copy.deepcopy(model), threadpool_info()
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            model.fit(X, y)
    finally:
        signal.signal(signal.SIGALRM, handler)
    assert_same(model, before)
    assert threadpool_info() == pools


def test_a_callback_sees_each_epochs_model_and_can_stop(capsys):
    seen = []

    def watch(model, record):
        seen.append(copy.deepcopy(model))
        return len(seen) == 2

    assert fit(*RINGS, callback=watch, verbose=1).n_iter_ == 2
    assert_same(seen[0], fit(*RINGS, max_iter=1))
    assert "2/2" in capsys.readouterr().err


def test_early_stopping_learns_nothing_from_the_rows_held_out():
    model = fit(*noise(400), early_stopping=True, validation_fraction=0.5, keep="best")
    assert len(model.support_) <= 200
    assert max(epoch["validation_accuracy"] for epoch in model.history_) < 0.65


def test_balanced_weights_find_a_rare_class():
    X, y = noise(3000)
    y = (X[:, 0] + y > 2.5).astype(int)
    plain, balanced = (fit(X, y, class_weight=weights).predict(X)[y == 1] for weights in (None, "balanced"))
    assert balanced.mean() > plain.mean() + 0.2


def test_a_row_far_from_all_others_scores_the_intercept():
    model = fit(*RINGS)
    scores = model.decision_function([[1e300, -1e300], [1e30, 0], [50, 50]])
    np.testing.assert_allclose(scores, model.intercept_[0])


def test_overflow_and_bad_values_are_named():
    with pytest.raises(ValueError, match="overflows"):
        fit(RINGS[0] * 1e100, RINGS[1], kernel="poly", gamma=1, scale=False)
    model = fit(*RINGS, kernel="poly")
    with pytest.raises(ValueError, match="overflows"):
        model.predict([[1e200, 1e200]])
    with pytest.raises(ValueError, match="NaN at row 1, column 0"):
        model.predict([[0, 0], [np.nan, 0]])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("kernel", "linear"), ("gamma", 0), ("gamma", "large"), ("degree", 0), ("degree", 2.5)],
        *[("coef0", np.nan), ("scale", "yes"), ("max_support", 0), ("margin", -1), ("keep", "first")],
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises((TypeError, ValueError), match=f"^{name}"):
        fit(*XOR, **{name: value})


@pytest.mark.parametrize("store", [np.float32, np.uint8, sp.csr_matrix])
def test_files_and_pickles_keep_the_model(store, tmp_path):
    X, y = store(DIGITS[0][:200]), DIGITS[1][:200].astype(str)
    model = fit(X, y, max_support=100)
    model.save(tmp_path / "model.npz")
    for restored in load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model)):
        assert_same(restored, model)
        assert restored.max_support_reached_ and restored.get_params() == model.get_params()
        np.testing.assert_array_equal(restored.predict_proba(X), model.predict_proba(X))


def test_the_model_does_not_share_the_callers_arrays():
    X = np.array(XOR[0], float)
    model = fit(X, XOR[1])
    X[:] = model.support_vectors_[:] = model.dual_coef_[:] = 0
    assert pickle.loads(pickle.dumps(model)).score(*XOR) == 1


def test_a_stored_model_of_format_2():
    """Every later release must open this file, so it is never written again."""
    stored = load(Path(__file__).parents[1] / "stored" / "kernel-format-2.npz")
    X, y = np.array([[0, 1], [1, 0], [2, 2], [3, 1], [1, 3], [0, 0]]), [*"abcabc"]
    rule = {"kernel": "poly", "gamma": 1, "degree": 2, "coef0": 1, "margin": 1, "keep": "average"}
    model = clone(stored).set_params(**rule, scale=False, shuffle=False, max_iter=3, tol=None).fit(X, y)
    assert_same(stored, model)
    np.testing.assert_allclose(stored.decision_function(X), model.decision_function(X))
    # What the release that wrote it gave.
    np.testing.assert_allclose(stored.predict_proba(X)[2], [0.322032, 0.484632, 0.193336], atol=1e-6)
