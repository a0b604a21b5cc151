"""Calls on one dense row take a short cut, which must answer as the general path does."""

import numpy as np
import pytest
from comparisons import assert_same, state, weights_of
from hypothesis import given
from hypothesis import strategies as st
from optional import PerceptronClassifier
from strategies import DENSE, TIES, rules, table, tables

from cperceptron import Perceptron


def check_row_by_row(X, y, store, classes, **options):
    quick, general = PerceptronClassifier(**options), PerceptronClassifier(**options)
    for i in range(len(X)):
        row, label = store(X[i : i + 1]), y[i : i + 1]
        quick.partial_fit(row, label if i % 2 else label.tolist(), classes)
        general.partial_fit(X[i : i + 1], label, classes, sample_weight=[1])
        assert quick.history_ == general.history_
        assert_same(quick.predict(row), general.predict(X[[i, i]])[:1])
    assert_same(state(quick), state(general))


@given(tables((2, 3, 9)), rules, st.sampled_from(["average", "last"]))
def test_learning_and_predicting(build, data, rule, keep):
    X, y, store = data
    check_row_by_row(X[:8], y[:8], store, np.unique(y), keep=keep, **rule)


@pytest.mark.parametrize(
    ("n_features", "n_classes"), [(3, 255), (3, 256), (3, 257), (2**16, 2), (2**16 + 1, 2), (2**16, 17)]
)
def test_at_the_limits_of_the_short_cut(build, n_features, n_classes):
    X, _ = table(3, n_features)
    check_row_by_row(X, np.array([0, n_classes - 1, 1]), np.asarray, np.arange(n_classes))


@pytest.mark.parametrize("tie", TIES)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("store", DENSE)
def test_perceptron_on_single_rows(build, store, dtype, tie):
    X, y = table(20, 5, kind="ties")
    model = Perceptron(5, lr=1, max_epochs=1, tie=tie).fit(X, np.array(["a", "b"])[y])
    labels, scores, stored = model.predict(X), model.decision_function(X), DENSE[store](X.astype(dtype))
    assert 0 in scores
    assert [model.predict(row) for row in stored] == labels.tolist()
    assert [model.decision_function(row) for row in stored] == scores.tolist()
    assert_same([model.predict(stored[i : i + 1]) for i in range(20)], labels[:, None])


@pytest.mark.parametrize(
    "make", [lambda: Perceptron(2), PerceptronClassifier], ids=["textbook", "classifier"]
)
def test_changing_an_answer_does_not_change_the_model(make):
    model, X = make(), np.array([[-1.0, -1.0], [1.0, 1.0]])
    model.fit(X, [3, 4]).predict(X[:1])[0] = 9
    assert model.predict(X).tolist() == [3, 4]


@pytest.mark.parametrize("keep", ["average", "last"])
@pytest.mark.parametrize("n_rows", [1, 2])
def test_a_stream_that_creeps_up_to_overflow_stops_whole(build, keep, n_rows):
    model = PerceptronClassifier(margin=0, keep=keep, fit_intercept=False, shuffle=False)
    with pytest.raises(ValueError, match="overflow"):
        for power in range(140, 160):
            before = weights_of(model) if power > 140 else None
            model.partial_fit(np.full((n_rows, 8), 10.0**power), [power % 2] * n_rows, [0, 1])
    assert_same(weights_of(model), before)
