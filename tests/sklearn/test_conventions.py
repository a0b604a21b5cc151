"""What someone who changes one import expects to keep working."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from comparisons import assert_same, state
from sklearn import linear_model
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.feature_selection import RFE
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from cperceptron.sklearn import PerceptronClassifier

RAW, Y = load_iris(return_X_y=True)
X = scale(RAW)
ONLINE = "a row of weight 2 is one update, and the same row twice is up to two"
each_frame = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame], ids=["pandas", "Polars"])


@parametrize_with_checks(
    [PerceptronClassifier()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": ONLINE,
        "check_sample_weight_equivalence_on_sparse_data": ONLINE,
    },
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_shared_parameters_have_scikit_learns_defaults():
    ours, theirs = PerceptronClassifier().get_params(), linear_model.Perceptron().get_params()
    names = (
        "eta0 max_iter shuffle random_state fit_intercept class_weight early_stopping "
        "validation_fraction warm_start n_jobs verbose"
    )
    for name in names.split():
        assert ours[name] == theirs[name], name


@pytest.mark.parametrize("y", [Y, Y > 0])
def test_attributes_have_scikit_learns_shapes(y):
    ours, theirs = PerceptronClassifier().fit(X, y), linear_model.Perceptron().fit(X, y)
    for name in "coef_", "intercept_", "classes_", "n_iter_", "n_features_in_":
        assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name)), name
    assert ours.decision_function(X[:1]).shape == theirs.decision_function(X[:1]).shape
    assert ours.score(X, y, sample_weight=Y + 1) == np.average(ours.predict(X) == y, weights=Y + 1)


def test_a_clone_has_the_parameters_but_not_the_weights():
    model = PerceptronClassifier(margin=0.1, class_weight={0: 2}).partial_fit(X, Y, [0, 1, 2])
    cloned = clone(model)
    assert cloned.get_params() == model.get_params()
    assert repr(cloned) == "PerceptronClassifier(class_weight={0: 2}, margin=0.1)"
    with pytest.raises(NotFittedError):
        cloned.predict(X)


def test_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), PerceptronClassifier()).set_output(transform="pandas")
    pipeline.fit(RAW, Y, perceptronclassifier__sample_weight=Y + 1)
    assert_same(state(pipeline[-1]), state(PerceptronClassifier().fit(pipeline[0].transform(RAW), Y, Y + 1)))
    assert pipeline.score(RAW, Y) > 0.9


@pytest.mark.parametrize("vectorizer", [TfidfVectorizer, HashingVectorizer])
def test_on_text(vectorizer):
    texts, labels = (
        ["win a prize", "lunch at noon", "claim your prize", "see you at lunch"],
        ["spam", "ham"] * 2,
    )
    pipeline = make_pipeline(vectorizer(), PerceptronClassifier()).fit(texts, labels)
    assert pipeline.predict(["a prize", "at lunch"]).tolist() == ["spam", "ham"]


def test_a_parallel_grid_search_equals_a_serial_one():
    grid = {"margin": [0, 0.5], "multiclass": ["joint", "ovr"]}
    serial, parallel = (
        GridSearchCV(PerceptronClassifier(), grid, n_jobs=n_jobs, error_score="raise").fit(X, Y)
        for n_jobs in (1, 2)
    )
    assert_same(parallel.cv_results_["mean_test_score"], serial.cv_results_["mean_test_score"])
    assert parallel.best_score_ > 0.9


@pytest.mark.parametrize("y", [Y, Y == 2])
def test_calibration_gives_probabilities(y):
    probabilities = CalibratedClassifierCV(PerceptronClassifier()).fit(X, y).predict_proba(X)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.mean(probabilities.argmax(axis=1) == y) > 0.85


@pytest.mark.parametrize(
    "wrap", [AdaBoostClassifier, BaggingClassifier, OneVsOneClassifier, OneVsRestClassifier, RFE]
)
def test_inside_other_estimators(wrap):
    model = wrap(PerceptronClassifier())
    if "random_state" in model.get_params():
        model.set_params(random_state=0, n_estimators=5)
    assert model.fit(X, Y).score(X, Y) > 0.85


@each_frame
def test_frames_bring_their_column_names(frame):
    columns = dict(zip("abcd", X.T, strict=True))
    model = PerceptronClassifier().fit(frame(columns), Y)
    assert model.feature_names_in_.tolist() == list("abcd")
    assert_same(state(model), state(PerceptronClassifier().fit(X, Y)))
    swapped = frame(dict(reversed(columns.items())))
    for call in model.predict, model.decision_function, lambda rows: model.partial_fit(rows, Y):
        with pytest.raises(ValueError, match="feature names"):
            call(swapped)
    with pytest.warns(UserWarning, match="feature names"):
        model.predict(X[:1])
    assert not hasattr(model.fit(X, Y), "feature_names_in_")


@each_frame
def test_a_failed_fit_keeps_the_old_column_names(frame):
    model = PerceptronClassifier().fit(frame({"a": [0, 1]}), [0, 1])
    with pytest.raises(ValueError, match="NaN"):
        model.fit(frame({"b": [0.0, np.nan], "c": [0, 1]}), [0, 1])
    assert (model.feature_names_in_.tolist(), model.n_features_in_) == (["a"], 1)
