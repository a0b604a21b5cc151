"""What programs written for scikit-learn's `Perceptron` do, and the ways out to other tools."""

import copy
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from comparisons import assert_same, state, weights_of
from sklearn import linear_model
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from strategies import blobs

from cperceptron.sklearn import PerceptronClassifier

SHARED = {"shuffle": False, "tol": None, "max_iter": 3}
CLASSIC = {"margin": 0, "keep": "last", "multiclass": "ovr", **SHARED}


def test_it_takes_every_parameter_of_scikit_learns():
    parameters = linear_model.Perceptron().get_params()
    assert PerceptronClassifier(**parameters).fit(*blobs(spread=0.1)).converged_


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("given", [("coef_init",), ("intercept_init",), ("coef_init", "intercept_init")])
def test_initial_weights_and_t(n_classes, given):
    X, y = blobs(n_classes=n_classes, spread=2)
    coef = np.arange(5.0) if n_classes == 2 else np.arange(15.0).reshape(3, 5)
    initial = {"coef_init": coef, "intercept_init": 0.5 if n_classes == 2 else [1.0, 2.0, 3.0]}
    initial = {name: initial[name] for name in given}
    ours = PerceptronClassifier(**CLASSIC).fit(X, y, **initial)
    theirs = linear_model.Perceptron(**SHARED).fit(X, y, **copy.deepcopy(initial))
    assert_same(weights_of(ours), weights_of(theirs))
    assert coef.ravel().tolist() == list(range(coef.size))
    assert ours.t_ == theirs.t_ == 361
    assert ours.partial_fit(X, y).t_ == theirs.partial_fit(X, y).t_
    assert ours.set_params(warm_start=True).fit(X, y).t_ == theirs.set_params(warm_start=True).fit(X, y).t_


def test_the_default_rule_builds_on_good_initial_weights():
    X, y = blobs(2000, 40, 2, spread=4)
    X *= 10.0 ** np.linspace(-3, 3, 40)
    good = PerceptronClassifier().fit(X, y)
    model = PerceptronClassifier(max_iter=1).fit(
        X[:40], y[:40], coef_init=good.coef_, intercept_init=good.intercept_
    )
    assert (
        model.score(X, y) > good.score(X, y) - 0.02 > PerceptronClassifier().fit(X[:40], y[:40]).score(X, y)
    )


@pytest.mark.parametrize("bad", [{"coef_init": np.zeros((3, 4))}, {"intercept_init": [0, np.nan, 0]}])
def test_bad_initial_weights_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        PerceptronClassifier().fit(*blobs(), **bad)


@pytest.mark.parametrize("class_weight", [{0: 3, 2: 0.25}, {1: 0}, "balanced"], ids=str)
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("width", [5, 60])
def test_class_weights_are_scikit_learns_in_the_classic_setting(class_weight, n_classes, width):
    X, y = blobs(200, width, 4, spread=4)
    y = np.minimum(y, n_classes - 1)
    class_weight = {0: 3, 1: 0.25} if n_classes == 2 and class_weight != "balanced" else class_weight
    ours = PerceptronClassifier(class_weight=class_weight, **CLASSIC).fit(X, y)
    assert_same(
        weights_of(ours), weights_of(linear_model.Perceptron(class_weight=class_weight, **SHARED).fit(X, y))
    )


def test_sparsify_and_densify():
    X, y = blobs()
    model = PerceptronClassifier(penalty="l1", alpha=0.1).fit(X, y)
    coef, scores = model.coef_, model.decision_function(X)
    for each in model.sparsify(), pickle.loads(pickle.dumps(model)):
        assert sp.issparse(each.coef_) and each.coef_.nnz == np.count_nonzero(coef) < coef.size
        assert_same(each.coef_.toarray(), coef)
        assert_same(each.decision_function(X), scores)
    assert_same(model.densify().coef_, coef)
    with pytest.raises(NotFittedError):
        PerceptronClassifier().sparsify()


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_a_model_can_be_put_together_from_its_attributes(order):
    X, y = blobs()
    source, model = linear_model.Perceptron().fit(X, np.array([*"abc"])[y]), PerceptronClassifier()
    for name in np.array(["coef_", "intercept_", "classes_"])[list(order)].tolist():
        with pytest.raises(NotFittedError):
            model.predict(X)
        setattr(model, name, getattr(source, name))
        assert_same(getattr(model, name), getattr(source, name))
    assert_same(model.predict(X), source.predict(X))
    assert not hasattr(clone(model), "coef_")
    with pytest.raises(ValueError, match="no calibration"):
        model.predict_proba(X)
    model.classes_ = [9, 8, 7]
    assert_same(model.predict(X), 9 - source.decision_function(X).argmax(axis=1))
    before = model.score(X, 9 - y)
    assert model.partial_fit(np.tile(X, (20, 1)), np.tile(9 - y, 20), [7, 8, 9]).score(X, 9 - y) > before
    with pytest.raises(ValueError, match="3 labels"):
        model.classes_ = [1, 2]


def test_a_change_in_place_says_what_to_write():
    model = PerceptronClassifier().fit(*blobs())
    before = state(model)
    with pytest.raises(ValueError, match=r"model\.intercept_ = model\.intercept_ - 1"):
        model.intercept_ -= 1
    with pytest.raises(ValueError, match="Assign a new array"):
        model.coef_[0][1] = 0
    assert_same(state(model), before)
    for plain in model.coef_ * 2, model.coef_.copy(), pickle.loads(pickle.dumps(model.coef_)):
        assert type(plain) is np.ndarray
    assert repr(model.coef_).startswith("array(")


def test_it_warns_only_when_max_iter_cuts_training_short():
    X, y = blobs(2000, spread=2)
    with pytest.warns(ConvergenceWarning, match="max_iter=2") as caught:
        PerceptronClassifier(max_iter=2).fit(X, y)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        PerceptronClassifier().fit(X, y).partial_fit(X, y)
        PerceptronClassifier(max_iter=2, tol=None).fit(X, y)
        PerceptronClassifier(max_iter=2, callback=lambda *_: True).fit(X, y)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_predictions_follow_a_subclasss_decision_function(n_classes):
    class Contrary(PerceptronClassifier):
        def decision_function(self, X):
            return -super().decision_function(X)

    X, y = blobs(n_classes=n_classes, spread=0.1)
    model = Contrary().fit(X, y)
    assert model.score(X, y) == 0 and model.predict(X[:1]) != y[0]
    assert_same(model.predict_proba(X).argmax(axis=1), model.predict(X))


def test_a_frame_of_sparse_columns_stays_sparse(peak_bytes):
    X = sp.random(20_000, 500, 0.002, "csr", random_state=0)
    y = np.arange(20_000) % 2
    columns = {f"c{j}": pd.arrays.SparseArray(X[:, [j]].toarray()[:, 0], fill_value=0) for j in range(500)}
    frame, model = pd.DataFrame(columns), PerceptronClassifier()
    assert peak_bytes(lambda: model.fit(frame, y).predict(frame)) < 8e6  # of 80 as an array
    assert_same(state(model), state(PerceptronClassifier().fit(X, y)))
    assert model.feature_names_in_[-1] == "c499"


def test_a_shallow_copy_trains_on_by_itself():
    X, y = blobs()
    model = PerceptronClassifier().partial_fit(X, y, [0, 1, 2])
    before = state(model)
    copy.copy(model).partial_fit(-X[:2], y[:2])
    assert_same(state(model.partial_fit(X[:1], y[:1], sample_weight=[0])), before)


def test_a_round_trip_through_skops():
    skops = pytest.importorskip("skops.io")
    X, y = blobs()
    model = PerceptronClassifier().fit(pd.DataFrame(X).add_prefix("x"), np.array([*"abc"], object)[y])
    data = skops.dumps(model)
    loaded = skops.loads(data, trusted=["cperceptron.sklearn.linear.PerceptronClassifier"])
    assert_same(state(loaded), state(model))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_to_sklearn_gives_a_plain_logistic_regression(n_classes):
    X, y = blobs(n_classes=n_classes)
    X = pd.DataFrame(X).add_prefix("x")
    model = PerceptronClassifier().fit(X, np.array([*"abc"])[y])
    plain = model.to_sklearn()
    assert type(plain) is linear_model.LogisticRegression and b"cperceptron" not in pickle.dumps(plain)
    assert_same(plain.predict(X), model.predict(X))
    np.testing.assert_allclose(plain.predict_proba(X), model.predict_proba(X), rtol=1e-10, atol=1e-15)
    assert plain.feature_names_in_.tolist() == list(X)
