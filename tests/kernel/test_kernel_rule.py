"""The kernel perceptron against its plain Python reference."""

import numpy as np
import pytest
import reference_kernel as reference
from optional import KernelPerceptronClassifier, sp

pytestmark = pytest.mark.usefixtures("small_tiles", "dual_build")
EPOCHS = 3
each_storage = pytest.mark.parametrize("store", [np.array, np.float32, lambda X: sp.csr_array(X)])


def integers(n_classes, n_rows=70):
    """Three full columns, and nine that are mostly zero."""
    rng = np.random.default_rng(n_classes)
    X = rng.integers(-3, 4, (n_rows, 12)) * (rng.random((n_rows, 12)) < [1] * 3 + [0.1] * 9)
    return X, (X[:, 0] * X[:, 1] + X[:, 3:].sum(axis=1) + (rng.random(n_rows) < 0.2)) % n_classes


def trained(plain, X, y, seed, steps=None):
    steps = np.ones(len(y)) if steps is None else steps
    orders = reference.orders(steps.nonzero()[0], seed, block=8)
    while len(plain.history) < EPOCHS and not plain.is_full:
        plain.epoch(X.tolist(), y.tolist(), steps.tolist(), next(orders))
    return plain


def assert_equal(model, plain, coefficients):
    support = sorted(row for row, values in coefficients.items() if any(values))
    expected = np.array([coefficients[row] for row in support]).T
    assert model.support_.tolist() == support
    np.testing.assert_array_equal(model.dual_coef_, expected[1:] if plain.n_classes == 2 else expected)
    assert [(epoch["updates"], epoch["mistakes"]) for epoch in model.history_] == plain.history
    assert model.max_support_reached_ == plain.is_full


@each_storage
@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"keep": "last", "shuffle": False, "margin": 0, "fit_intercept": False},
        {"keep": "last", "degree": 3, "coef0": 0, "gamma": 0.5, "margin": 2.5},
        {"max_support": 29},
        {"max_support": 1, "degree": 1},
    ],
    ids=str,
)
def test_a_polynomial_kernel_is_exact_on_integers(store, n_classes, options):
    X, y = integers(n_classes)
    settings = {"gamma": 1, "degree": 2, "coef0": 1, "keep": "average", "max_iter": EPOCHS, "tol": None}
    model = KernelPerceptronClassifier(kernel="poly", scale=False, **settings | options).fit(store(X), y)

    unit = 2.0 ** round(model.degree * np.log2(model.gamma * X.var(axis=0).sum() + model.coef0))
    kernel = reference.poly(model.gamma, model.degree, model.coef0)
    rule = model.margin * unit, unit / 4 * model.fit_intercept, model.max_support
    plain = trained(reference.KernelPerceptron(kernel, n_classes, *rule), X, y, 0 if model.shuffle else None)
    assert_equal(model, plain, plain.last if model.keep == "last" else plain.average)
    if model.keep == "last":
        scores = np.array([plain.scores(X.tolist(), x, plain.last) for x in (X + 1).tolist()])
        np.testing.assert_array_equal(
            model.decision_function(store(X + 1)), scores[:, 1] if n_classes == 2 else scores
        )


@each_storage
@pytest.mark.parametrize("gamma", [0.07, 9])  # in float32 and in float64
def test_a_radial_kernel_with_weights(store, gamma):
    X, y = integers(3, n_rows=72)
    sample_weight, class_weight = np.resize([0, 1, 3, 2], 72), {0: 1, 1: 2, 2: 0.5}
    settings = {"keep": "average", "max_iter": EPOCHS, "tol": None, "class_weight": class_weight}
    # Rows that are far apart have scores that differ only by the intercept, where rounding would break ties.
    X = X if gamma < 1 else X / 8 + 5 * (np.arange(72) % 2)[:, None] * (np.arange(12) == 0)
    model = KernelPerceptronClassifier(gamma=gamma, scale=False, fit_intercept=False, **settings)
    model.set_params(shuffle=False).fit(store(X), y, sample_weight)

    weights = sample_weight * np.array([1, 2, 0.5])[y]
    plain = reference.KernelPerceptron(reference.rbf(gamma), 3, 1, 0)
    trained(plain, X, y, None, weights / weights[weights > 0].mean())
    assert_equal(model, plain, plain.average)
    scores = [plain.scores(X.tolist(), x, plain.average) for x in X.tolist()]
    np.testing.assert_allclose(model.decision_function(store(X)), scores, atol=2e-5)


def test_the_exponential_is_good_to_float32s_last_digits():
    model = KernelPerceptronClassifier(
        gamma=500, scale=False, fit_intercept=False, max_support=1, shuffle=False
    )
    model.fit([[0], [1]], [1, 0])
    x = np.linspace(0, 0.06, 2001)
    np.testing.assert_allclose(model.decision_function(x[:, None]), np.exp(-500 * x * x), rtol=5e-7)
