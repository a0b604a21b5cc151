"""L1, L2 and the elastic net: scikit-learn's in the classic setting, and the reference's everywhere."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from comparisons import assert_same, check_classifier, check_predictions, reference_for, state, weights_of
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn import linear_model
from sklearn.feature_selection import SelectFromModel
from strategies import DENSE, SPARSE, blobs, row_weights, rules, table, tables

from cperceptron.sklearn import PerceptronClassifier

PENALTIES = ["l2", "l1", "elasticnet"]
CLASSIC = {"margin": 0, "keep": "last", "multiclass": "ovr"}


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize(("alpha", "eta0"), [(1e-4, 1), (3e-3, 0.5), (0.05, 1), (0.6, 1), (3, 1)])
@pytest.mark.parametrize(("width", "n_classes"), [(3, 2), (30, 2), (7, 4), (40, 3)])
def test_the_classic_setting_equals_scikit_learn_on_any_storage(
    build, penalty, alpha, eta0, width, n_classes
):
    X, y = blobs(200, width, n_classes, spread=2)
    X[np.random.default_rng(0).random(X.shape) < 0.5] = 0
    shared = {"penalty": penalty, "alpha": alpha, "eta0": eta0, "max_iter": 6, "tol": None, "shuffle": False}
    weights = 1 + np.random.default_rng(1).random(len(y))  # No intercept then cancels to zero.
    theirs = linear_model.Perceptron(**shared).fit(X, y, sample_weight=weights)
    ours = PerceptronClassifier(**CLASSIC, **shared).fit(X, y, weights)
    np.testing.assert_allclose(weights_of(ours), weights_of(theirs), rtol=1e-9, atol=1e-9)
    assert ours.n_iter_ == 6
    assert_same(
        state(PerceptronClassifier(**CLASSIC, **shared).fit(sp.csr_array(X), y, weights)), state(ours)
    )


@settings(max_examples=150)
@given(
    tables((2, 3, 5), DENSE | SPARSE),
    rules,
    st.sampled_from(PENALTIES),
    st.sampled_from([1e-3, 0.1, 0.9, 50]),
    st.sampled_from(["auto", "average", "last", "best"]),
    st.booleans(),
)
def test_equals_the_reference(build, data, rule, penalty, alpha, keep, weighted):
    X, y, store = data
    assume(np.abs(X).max() < 1e100)
    classic = rule["margin"] == 0 and rule["scale"] is not True
    assume(not (classic and penalty == "elasticnet" and keep in ("last", "best")))  # which is scikit-learn's
    weights = row_weights(len(X), 0) if weighted else None
    check_classifier(X, y, store(X), weights, penalty=penalty, alpha=alpha, keep=keep, **rule)


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("options", [{}, {"scale": False}, {"margin": 0}, CLASSIC], ids=str)
@pytest.mark.parametrize(("width", "n_classes"), [(400, 2), (40, 3)])
def test_a_stream_does_not_depend_on_its_batches_or_on_pickling(build, penalty, options, width, n_classes):
    X, y = blobs(1200, width, n_classes, spread=2)
    X[:, 3:] *= np.random.default_rng(0).random((1200, width - 3)) < 0.03
    y[600:] = (y[600:] + 1) % n_classes
    options = {"penalty": penalty, "alpha": 0.02, "shuffle": False, **options}
    whole, cut = (
        PerceptronClassifier(**options).partial_fit(X, y, range(n_classes)),
        PerceptronClassifier(**options),
    )
    for turn, batch in enumerate(np.split(np.arange(1200), [1, 2, 50, 51, 52, 700, 701])):
        cut.partial_fit(sp.csr_array(X[batch]) if turn % 3 else X[batch], y[batch], range(n_classes))
        few = cut.decision_function(sp.csr_array(X[:1]))  # from only the weights that it uses
        assert_same(few, cut.decision_function(X[:1]))
        cut = pickle.loads(pickle.dumps(cut))
    assert_same(weights_of(cut), weights_of(whole))
    assert_same(cut.predict_proba(X), whole.predict_proba(X))
    check_predictions(cut, X[:3], X[:3])
    if whole.keep == "auto":
        plain = reference_for(whole, np.zeros_like(weights_of(whole)).tolist())
        _, mean, _, _ = next(plain.epochs(X.tolist(), y.tolist(), [1.0] * 1200, forgets=True))
        assert_same(weights_of(whole), mean)


def three_useful_columns(n_classes):
    """Of thirty, in any units."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((6000, 30))
    y = (X[:, :3] @ np.array([[1, -1, 0], [-1, 0, 1], [1, 0, -1]])[:, :n_classes]).argmax(axis=1)
    return (X + rng.normal(0, 50, 30)) * 10.0 ** rng.integers(-4, 5, 30), y


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("options", [{"penalty": "l1"}, {"penalty": "elasticnet", "l1_ratio": 0.8}], ids=str)
def test_l1_selects_the_useful_columns_whatever_their_units(n_classes, options):
    X, y = three_useful_columns(n_classes)
    model = PerceptronClassifier(alpha=0.0125, **options).fit(X, y)
    assert np.flatnonzero(model.coef_.any(axis=0)).tolist() == [0, 1, 2]
    assert model.score(X, y) > 0.96
    assert SelectFromModel(model, threshold=1e-300).fit(X, y).get_support(indices=True).tolist() == [0, 1, 2]


def test_l2_shrinks_the_weights_and_leaves_the_boundary():
    X, y = three_useful_columns(2)
    models = [PerceptronClassifier(penalty="l2", alpha=alpha).fit(X, y) for alpha in (0, 0.01, 0.1)]
    sizes = [np.linalg.norm(model.coef_ * X.std(axis=0)) for model in models]
    assert sizes[0] > 1.5 * sizes[1] > 2.25 * sizes[2]
    assert min(model.score(X, y) for model in models) > 0.95


@pytest.mark.parametrize("before", [{"penalty": "l1"}, {"penalty": "elasticnet"}, {}], ids=str)
@pytest.mark.parametrize(
    "after", [{"penalty": None}, {"penalty": "elasticnet", "alpha": 1e-3}, {"eta0": 0.5}], ids=str
)
@pytest.mark.parametrize("rule", [{}, CLASSIC], ids=str)
def test_a_penalty_may_change_between_batches(before, after, rule):
    X, y = blobs(600)
    model = PerceptronClassifier(alpha=0.01, **before, **rule).partial_fit(X, y, [0, 1, 2])
    expected, row = weights_of(model), [model.decision_function(X).max(axis=1).argmax()]
    model.set_params(**after).partial_fit(X[row], model.predict(X[row]))
    np.testing.assert_allclose(weights_of(model), expected, atol=0.02, rtol=0.02)


@pytest.mark.parametrize("option", [{"penalty": "l3"}, {"alpha": -1}, {"l1_ratio": 1.1}, {"l1_ratio": -0.1}])
def test_bad_values_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        PerceptronClassifier(**option).fit(*table(10, 2))


@pytest.mark.parametrize("keep", ["auto", "last"])
@pytest.mark.parametrize("alpha", [0.1, 1, 10])
def test_a_strong_l1_penalty_falls_back_to_the_majority(alpha, keep):
    X, _ = table(4000, 8)
    y = X[:, 0] + X[:, 1] > 1.9
    assert (
        PerceptronClassifier(penalty="l1", alpha=alpha, keep=keep).fit(X * 7 + 100, y).score(X * 7 + 100, y)
        >= 0.89
    )


@pytest.mark.parametrize("penalty", PENALTIES)
def test_under_the_default_rule_the_scale_of_the_row_weights_changes_nothing(penalty):
    X, y = blobs()
    plain, tiny = (
        PerceptronClassifier(penalty=penalty, alpha=0.01).fit(X, y, np.full(120, w)) for w in (1, 2.0**-12)
    )
    assert_same(weights_of(tiny), weights_of(plain) * 2.0**-12)
