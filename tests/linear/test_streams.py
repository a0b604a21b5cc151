"""`partial_fit` and `warm_start`: training that goes on as if it had never stopped."""

import numpy as np
import pytest
import scipy.sparse as sp
from comparisons import assert_same, check_classifier, check_predictions, state, weights_of
from hypothesis import given
from hypothesis import strategies as st
from strategies import DENSE, SPARSE, blobs, row_weights, rules, seeds, table, tables

from cperceptron.sklearn import PerceptronClassifier

any_tables = tables((2, 3, 5), DENSE | SPARSE)


def started(**options):
    return PerceptronClassifier(**options).partial_fit(*blobs(), classes=[0, 1, 2])


@given(any_tables, rules, st.sampled_from(["auto", "average", "last"]), seeds, st.booleans(), st.booleans())
def test_any_batches_equal_one_epoch(build, data, rule, keep, seed, weighted, peek):
    X, y, store = data
    rng = np.random.default_rng(seed)
    weights = row_weights(len(X), seed) if weighted else None
    cuts = np.flatnonzero(rng.random(len(X) - 1) < rng.random()) + 1
    model = PerceptronClassifier(shuffle=False, keep=keep, **rule)
    for batch in np.split(np.arange(len(X)), cuts):
        rows = store(X[batch]) if rng.random() < 0.5 else X[batch]
        model.partial_fit(rows, y[batch], np.unique(y), weights[batch] if weighted else None)
        if peek:
            check_predictions(model, X[:1], store(X[:1]))
    keep = "average" if keep == "auto" else keep
    whole = check_classifier(X, y, None, weights, shuffle=False, max_iter=1, keep=keep, **rule)
    assert_same(weights_of(model), weights_of(whole))


@pytest.mark.parametrize("keep", ["average", "last", "auto"])
@pytest.mark.parametrize("multiclass", ["joint", "ovr"])
@pytest.mark.parametrize(("n_features", "n_classes"), [(6, 2), (6, 3), (64, 3)])
def test_warm_starts_and_batches_equal_one_longer_fit(n_features, n_classes, multiclass, keep):
    X, y = table(300, n_features, n_classes)
    options = {"shuffle": False, "tol": None, "keep": keep, "multiclass": multiclass}
    model = PerceptronClassifier(warm_start=True, max_iter=2, **options)
    model.fit(X, y).predict(X)
    model.fit(sp.csr_array(X), y).partial_fit(X, y).fit(X, y)
    assert model.n_iter_ == 2
    assert_same(weights_of(model), weights_of(PerceptronClassifier(max_iter=7, **options).fit(X, y)))


def test_without_warm_start_fit_forgets():
    X, y = table(40, 7, 4)
    assert_same(state(started().fit(X, y)), state(PerceptronClassifier().fit(X, y)))


def test_a_float32_batch_then_a_float64_batch():
    X, y = blobs()
    X[:60] = X[:60].astype(np.float32)
    model = PerceptronClassifier(shuffle=False).partial_fit(X[:60].astype(np.float32), y[:60], [0, 1, 2])
    whole = PerceptronClassifier(shuffle=False).partial_fit(X, y, [0, 1, 2])
    assert_same(weights_of(model.partial_fit(X[60:], y[60:])), weights_of(whole))


def test_shuffled_batches_draw_on_from_one_generator():
    X, y = blobs()
    rng, model, by_hand = (
        np.random.default_rng(3),
        PerceptronClassifier(random_state=3),
        PerceptronClassifier(),
    )
    for batch in np.split(np.arange(len(X)), [50, 51, 53]):
        model.partial_fit(X[batch], y[batch], [0, 1, 2])
        rng.shuffle(batch)
        by_hand.set_params(shuffle=False).partial_fit(X[batch], y[batch], [0, 1, 2])
    assert_same(state(model), state(by_hand))


@pytest.mark.parametrize("n_rows", [1, 9])
def test_a_batch_of_no_weight_changes_nothing(n_rows):
    X, y = blobs()
    model = started().partial_fit(X[:n_rows], y[:n_rows], sample_weight=np.zeros(n_rows))
    assert_same(state(model), state(started()))
    assert_same(state(model.partial_fit(X, y)), state(started().partial_fit(X, y)))


@pytest.mark.parametrize("y", [[7], [0, 1, 7]])
def test_an_unlisted_label_is_named_and_changes_nothing(y):
    model = started()
    with pytest.raises(ValueError, match=f"y has 7 at row {len(y) - 1}"):
        model.partial_fit(np.ones((len(y), 5)), y)
    assert_same(state(model), state(started()))


def test_classes_come_with_the_first_call_and_then_stay():
    model = PerceptronClassifier()
    for classes in None, ["b"]:
        with pytest.raises(ValueError, match="classes"):
            model.partial_fit([[1]], ["b"], classes)
    with pytest.raises(ValueError, match="'z'"):
        model.partial_fit([[1]], ["z"], ["a", "b"])
    assert not hasattr(model, "classes_") and not hasattr(model, "n_features_in_")
    model.partial_fit([[1]], ["b"], ["c", "a", "b"]).partial_fit([[1]], ["b"], ("b", "c", "a"))
    assert (model.classes_.tolist(), model.predict([[1]]).tolist()) == (["a", "b", "c"], ["b"])
    with pytest.raises(ValueError, match="classes"):
        model.partial_fit(np.ones((1, 1)), ["b"], ["a", "b"])


@pytest.mark.parametrize("option", [{"keep": "best"}, {"class_weight": "balanced"}, {"early_stopping": True}])
def test_options_that_need_all_the_data_are_refused(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        started(**option)
    with pytest.raises(ValueError, match=next(iter(option))):
        started().set_params(**option).partial_fit(np.ones((1, 5)), [0])


@pytest.mark.parametrize("n_rows", [1, 2])
def test_options_may_change_between_batches(n_rows):
    X, y = np.zeros((n_rows, 1)), [1] * n_rows
    model = PerceptronClassifier(keep="last", margin=1000, scale=False).partial_fit(X, y, [0, 1])
    step = n_rows / 4  # of the intercept, for rows without values
    model.eta0 = 10
    assert model.partial_fit(X, y).intercept_ == 11 * step
    model.class_weight = {1: 2}
    assert model.partial_fit(X, y).intercept_ == 31 * step
    model.class_weight[1] = 3
    assert model.partial_fit(X, y).intercept_ == 61 * step


def test_reading_the_weights_changes_nothing_when_keep_changes():
    X, y = table(6, 5, 3)
    read, unread = PerceptronClassifier(), PerceptronClassifier()
    for start, keep in (0, "average"), (2, "last"), (4, "average"):
        for model in read, unread:
            model.set_params(keep=keep).partial_fit(X[start : start + 2], y[start : start + 2], [0, 1, 2])
        if start == 0:
            state(read)
    assert_same(state(read), state(unread))


def test_a_batch_ends_convergence():
    X, y = blobs(spread=0.1)
    model = PerceptronClassifier().fit(X, y)
    assert model.converged_ and not model.partial_fit(X[:1], y[:1]).converged_


@pytest.mark.parametrize("keep", ["average", "last"])
def test_weights_read_earlier_do_not_move(keep):
    X, y = blobs()
    model = started(keep=keep)
    coef, intercept, before = model.coef_, model.intercept_, weights_of(model)
    model.partial_fit(-X[:1], y[:1]).partial_fit(-X[:2], y[:2])
    assert_same(np.column_stack([coef, intercept]), before)
    assert not np.array_equal(model.coef_, coef)


def test_weights_change_by_assignment_and_never_silently_fail_to():
    model = started()
    with pytest.raises(ValueError, match="read-only"):
        model.coef_[0, 0] = 1
    model.coef_, model.intercept_ = np.eye(3, 5), [0, 0, 0.5]
    assert model.decision_function([[1, 2, 3, 4, 5]]).tolist() == [[1, 2, 3.5]]
    for bad in np.eye(3, 4), np.full((3, 5), np.nan):
        with pytest.raises(ValueError, match=r"^coef_"):
            model.coef_ = bad


@pytest.mark.parametrize("order", "CF")
def test_a_bad_assigned_weight_is_named_by_its_own_row_and_column(order):
    coef = np.zeros((3, 5), order=order)
    coef[1, 4] = np.nan
    with pytest.raises(ValueError, match="coef_ has NaN at row 1, column 4"):
        started().coef_ = coef
