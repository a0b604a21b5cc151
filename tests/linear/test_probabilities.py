"""`predict_proba`, after a fit and in a stream."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from comparisons import assert_same
from hypothesis import given
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from strategies import blobs, rules, tables

from cperceptron import load
from cperceptron.sklearn import PerceptronClassifier


def streamed(X, y, passes=1, **options):
    model = PerceptronClassifier(**options)
    for batch in np.array_split(np.arange(len(y)), 50) * passes:
        model.partial_fit(X[batch], y[batch], np.unique(y))
    return model


@given(tables((2, 3, 9)), rules)
def test_they_sum_to_one_and_the_highest_is_the_prediction(data, rule):
    X, y, _ = data
    classes = np.unique(y)
    for model in (
        PerceptronClassifier(**rule).fit(X, y),
        PerceptronClassifier(**rule).partial_fit(X, y, classes),
    ):
        rows = np.vstack([X, X * 1e-30])
        probabilities, logarithms = model.predict_proba(rows), model.predict_log_proba(rows)
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
        np.testing.assert_allclose(np.exp(logarithms), probabilities, atol=1e-12)
        assert_same(probabilities.argmax(axis=1), model.predict(rows))
        assert_same(logarithms.argmax(axis=1), model.predict(rows))


def test_a_score_too_small_to_move_a_probability_still_decides():
    model = PerceptronClassifier(fit_intercept=False).fit([[-1], [1]], [0, 1])
    assert model.predict_proba([[1e-200], [0], [-1e-200]]).argmax(axis=1).tolist() == [1, 0, 0]


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize(
    "options", [{}, {"margin": 0}, {"penalty": "l2", "eta0": 0.01}, {"early_stopping": True}], ids=str
)
def test_they_are_about_as_good_as_logistic_regressions(n_classes, options):
    X, y = blobs(30_000, 10, n_classes, spread=2.5)
    train, test = slice(20_000), slice(20_000, None)
    peer = log_loss(y[test], LogisticRegression().fit(X[train], y[train]).predict_proba(X[test]))
    assert (
        log_loss(y[test], PerceptronClassifier(**options).fit(X[train], y[train]).predict_proba(X[test]))
        < 1.03 * peer
    )
    if "early_stopping" not in options:
        assert log_loss(y[test], streamed(X[train], y[train], **options).predict_proba(X[test])) < 1.05 * peer


def texts(n_rows=6000, width=20_000):
    """Twenty words a row, by Zipf's law, and labels that the words only make likely."""
    rng = np.random.default_rng(0)
    words = (width ** rng.random((n_rows, 20)) - 1).astype(int)
    X = sp.csr_array((np.ones(words.size), words.ravel(), np.arange(n_rows + 1) * 20), (n_rows, width))
    X.sum_duplicates()
    X.data[:] = 1
    scores = X @ rng.normal(0, 0.8, width)
    return X, scores + rng.logistic(size=n_rows) > np.median(scores)


@pytest.mark.parametrize("way", ["fit", "long fit", "warm start", "one pass", "twenty passes"])
def test_separable_text_does_not_make_them_overconfident(way):
    X, y = texts()
    if "pass" in way:
        model = streamed(X[:3000], y[:3000], 1 if way == "one pass" else 20)
    else:
        model = PerceptronClassifier(warm_start=True, tol=0.003 if way == "long fit" else "auto")
        model.fit(X[:3000], y[:3000])
        model = model.fit(X[:3000], y[:3000]) if way == "warm start" else model
    assert way in ("fit", "one pass") or model.score(X[:3000], y[:3000]) > 0.98
    assert abs(model.predict_proba(X[3000:]).max(axis=1).mean() - model.score(X[3000:], y[3000:])) < 0.07


def test_a_callback_can_ask_for_them():
    X, y = blobs()
    seen = []
    model = PerceptronClassifier(
        keep="average", callback=lambda model, _: seen.append(model.predict_proba(X))
    ).fit(X, y)
    assert_same(seen[-1], model.predict_proba(X))


def test_they_survive_saving_and_a_new_intercept(tmp_path):
    X, y = blobs(n_classes=2)
    model = PerceptronClassifier().fit(X, y)
    before = model.predict_proba(X)
    model.save(tmp_path / "model")
    assert_same(load(tmp_path / "model").predict_proba(X), before)
    model.intercept_ = model.intercept_ + 1
    assert (model.predict_proba(X)[:, 1] > before[:, 1]).all()


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_model_of_format_1_says_that_it_has_none_until_it_trains_on():
    model = load(Path(__file__).parents[1] / "stored" / "classifier-format-1.npz")
    assert not hasattr(model, "predict_proba")
    for ask in (
        lambda: model.predict_proba([[0, 1]]),
        lambda: model.predict_log_proba([[0, 1]]),
        model.to_sklearn,
    ):
        with pytest.raises(ValueError, match=r"no calibration.*version 1"):
            ask()
    assert model.partial_fit([[0, 1]], ["fig"]).predict_proba([[0, 1]]).shape == (1, 3)
