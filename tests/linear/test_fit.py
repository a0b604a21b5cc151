"""`PerceptronClassifier.fit`: its rule, its options, and when it stops."""

import numpy as np
import pytest
import scipy.sparse as sp
from comparisons import assert_same, check_classifier, state, weights_of
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import linear_model
from strategies import CLASSIC, DENSE, GATE, SPARSE, A, L, blobs, row_weights, rules, seeds, table, tables

from cperceptron import Perceptron
from cperceptron.sklearn import PerceptronClassifier

KEEPS = ["auto", "average", "last", "best"]
L_AVERAGE = [31 / 18, 31 / 18, -23 / 18]


@pytest.mark.parametrize("data", [A, (GATE, [1, 1, 1, 0]), ([[-1], [0], [1]], [0, 1, 2])])
def test_defaults_solve_small_separable_sets_for_every_seed(data):
    for seed in range(100):
        model = PerceptronClassifier(random_state=seed).fit(*data)
        assert model.converged_ and model.predict(data[0]).tolist() == data[1], seed


@pytest.mark.parametrize("store", [np.array, sp.csr_matrix])
@pytest.mark.parametrize(
    ("keep", "expected", "converged"),
    [("last", [1, 1, -3], True), ("average", L_AVERAGE, False), ("auto", [1, 1, -3], True)],
)
def test_li_hangs_example(build, store, keep, expected, converged):
    model = PerceptronClassifier(**CLASSIC, keep=keep, max_iter=6).fit(store(L[0]), L[1])
    assert weights_of(model)[0] == pytest.approx(expected, rel=1e-15)
    assert model.converged_ is converged
    assert [epoch["updates"] for epoch in model.history_] == [2, 1, 1, 2, 1, 0]


def test_li_hangs_example_with_a_row_of_no_weight():
    model = PerceptronClassifier(**CLASSIC, keep="average", max_iter=6)
    model.fit([*L[0], [9, 9]], [*L[1], -1], [1, 1, 1, 0])
    assert weights_of(model)[0] == pytest.approx(L_AVERAGE, rel=1e-15)


@settings(max_examples=200)
@given(tables((2, 3, 5), DENSE | SPARSE), rules, st.sampled_from(KEEPS), st.none() | seeds, st.none() | seeds)
def test_equals_the_reference(build, data, rule, keep, order_seed, weight_seed):
    X, y, store = data
    weights = None if weight_seed is None else row_weights(len(X), weight_seed)
    order = {"shuffle": False} if order_seed is None else {"random_state": order_seed}
    check_classifier(X, y, store(X), weights, keep=keep, **rule, **order)


@settings(max_examples=30)
@given(tables((2, 3, 6)), st.sampled_from([1.0, 0.1]), st.booleans(), st.booleans())
def test_the_classic_setting_equals_scikit_learn(data, eta0, fit_intercept, weighted):
    X, y, _ = data
    X = X / max(np.abs(X).max(), 1)
    weights = row_weights(len(X), 0) + 0.1 if weighted else None
    shared = {"eta0": eta0, "fit_intercept": fit_intercept, "max_iter": 5, "shuffle": False, "tol": None}
    theirs = linear_model.Perceptron(**shared).fit(X, y, sample_weight=weights)
    ours = PerceptronClassifier(multiclass="ovr", keep="last", margin=0, **shared).fit(X, y, weights)
    assert_same(weights_of(ours), weights_of(theirs))


@pytest.mark.parametrize("options", [{}, {"random_state": 7}, {"random_state": np.int8(7)}])
def test_a_seed_gives_the_same_order_as_in_perceptron(options):
    X, y = table(50, 3)
    model = PerceptronClassifier(margin=0, keep="last", tol=None, max_iter=4, **options).fit(X, y)
    textbook = Perceptron(3, 1.0, 4, options.get("random_state", 0), tie="mistake").fit(X, y)
    assert_same(weights_of(model), weights_of(textbook))


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng, np.random.seed])
def test_other_random_states_repeat_with_their_seed(make):
    first, again, other = (
        PerceptronClassifier(random_state=make(seed), early_stopping=True).fit(*blobs()) for seed in (1, 1, 2)
    )
    assert_same(state(first), state(again))
    assert not np.array_equal(first.coef_, other.coef_)


@pytest.mark.parametrize("options", [{}, {"early_stopping": True}, {"multiclass": "ovr", "keep": "best"}])
@pytest.mark.parametrize("scale", [2.0**-20, 2.0**20])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_scale_of_the_rate_or_the_weights_changes_nothing(n_classes, scale, options):
    X, y = blobs(n_classes=n_classes, spread=2)
    plain = PerceptronClassifier(**options).fit(X, y)
    for model in (
        PerceptronClassifier(eta0=scale, **options).fit(X, y),
        PerceptronClassifier(**options).fit(X, y, np.full(len(X), scale)),
    ):
        assert model.history_ == plain.history_
        assert_same(weights_of(model), scale * weights_of(plain))


@pytest.mark.parametrize(
    "options", [{}, {"keep": "best"}, {"class_weight": "balanced"}, {"early_stopping": True}], ids=str
)
@pytest.mark.parametrize("spread", [0.1, 2])
def test_a_row_of_weight_zero_is_a_dropped_row(options, spread):
    X, y = blobs(spread=spread)
    weights = row_weights(len(X), 0)
    kept = weights > 0
    X[~kept] *= -1e100
    model = PerceptronClassifier(**options)
    assert_same(state(model.fit(X, y, weights)), state(model.fit(X[kept], y[kept], weights[kept])))


def test_a_class_of_weight_zero_stays_among_the_classes():
    X, y = blobs()
    assert PerceptronClassifier(class_weight="balanced").fit(X, y, y != 1).classes_.tolist() == [0, 1, 2]


def test_class_weights_multiply_row_weights():
    X, y = blobs()
    names, weights = np.array(["a", "b", "c"])[y], row_weights(len(X), 0)
    listed = PerceptronClassifier(class_weight={"a": 2, "c": 0.3}).fit(X, names, weights)
    plain = PerceptronClassifier().fit(X, names, weights * np.array([2, 1, 0.3])[y])
    assert_same(state(listed), state(plain))


@pytest.mark.parametrize("weighted", [False, True])
def test_balanced_gives_each_class_the_same_total(weighted):
    X, y = blobs(n_classes=4)
    y, weights = np.minimum(y, 2), row_weights(len(X), 0) if weighted else np.ones(len(X))
    by_class = {label: weights.sum() / (3 * weights[y == label].sum()) for label in range(3)}
    balanced = PerceptronClassifier(class_weight="balanced").fit(X, y, weights if weighted else None)
    assert_same(state(balanced), state(PerceptronClassifier(class_weight=by_class).fit(X, y, weights)))


def test_history_gives_the_weighted_share_of_right_visits():
    model = PerceptronClassifier(**CLASSIC, max_iter=1).fit(*L, [1, 5, 2])
    assert model.history_ == [{"updates": 2, "mistakes": 2, "accuracy": 5 / 8}]


def test_without_tol_a_hopeless_fit_runs_to_max_iter():
    model = PerceptronClassifier(tol=None, max_iter=600).fit(*table(40, 2))
    assert (model.n_iter_, len(model.history_), model.converged_) == (600, 600, False)


@pytest.mark.parametrize("early_stopping", [False, True])
@pytest.mark.parametrize("patience", [1, 4])
def test_large_data_stops_after_n_iter_no_change_epochs_without_progress(patience, early_stopping):
    X, y = blobs(50_000, 2, spread=2)
    options = {"tol": 0.5, "n_iter_no_change": patience, "early_stopping": early_stopping}
    assert PerceptronClassifier(**options).fit(X, y).n_iter_ == 1 + patience


def test_early_stopping_holds_out_a_share_of_each_class_and_scores_it():
    # Each row has a column to itself, which moves only if the row is trained on.
    X, y = np.eye(100), np.repeat([0, 1, 2], [50, 30, 20])
    model = PerceptronClassifier(early_stopping=True, validation_fraction=0.2, margin=9, max_iter=3).fit(X, y)
    held = ~model.coef_.any(axis=0)
    assert np.bincount(y[held]).tolist() == [10, 6, 4]
    assert model.history_[-1]["validation_accuracy"] == pytest.approx(model.score(X[held], y[held]))
    assert not model.converged_


def test_early_stopping_can_keep_the_epoch_that_validated_best():
    X, y = blobs(300, spread=2)
    options = {"early_stopping": True, "validation_fraction": 0.3, "tol": None}
    best = PerceptronClassifier(keep="best", max_iter=30, **options).fit(X, y)
    epochs = 1 + np.argmax([epoch["validation_accuracy"] for epoch in best.history_])
    last = PerceptronClassifier(keep="last", max_iter=epochs, **options).fit(X, y)
    assert_same(weights_of(best), weights_of(last))


def test_early_stopping_needs_rows_to_hold_out():
    with pytest.raises(ValueError, match="early_stopping"):
        PerceptronClassifier(early_stopping=True).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("keep", KEEPS)
@pytest.mark.parametrize("n_features", [3, 64])
def test_a_callback_sees_each_epoch_and_can_stop(keep, n_features):
    X, y = table(200, n_features, 3)
    seen = []

    def callback(model, record):
        seen.append((record, weights_of(model), model.decision_function(X)))
        return len(seen) == 3

    model = PerceptronClassifier(keep=keep, tol=None, callback=callback).fit(X, y)
    for epochs, (record, weights, scores) in enumerate(seen, 1):
        unwatched = PerceptronClassifier(keep=keep, tol=None, max_iter=epochs).fit(X, y)
        assert record == unwatched.history_[-1]
        assert_same(weights, weights_of(unwatched))
        assert_same(scores, unwatched.decision_function(X))
    assert_same(state(model), state(unwatched))


@pytest.mark.parametrize("warm_start", [False, True])
@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_error_in_a_callback_leaves_the_model_as_it_was(error, warm_start):
    def callback(*_):
        raise error

    model = PerceptronClassifier(warm_start=warm_start).fit(*blobs())
    before = state(model)
    with pytest.raises(error):
        model.set_params(callback=callback).fit(*table(30, 5, 3))
    assert_same(state(model), before)


def test_only_verbose_draws_a_bar(capsys):
    quiet = PerceptronClassifier(tol=None, max_iter=7).fit(*table(50, 2))
    assert capsys.readouterr() == ("", "")
    loud = PerceptronClassifier(tol=None, max_iter=7, verbose=1).fit(*table(50, 2))
    out, err = capsys.readouterr()
    assert out == "" and "7/7" in err
    assert_same(state(loud), state(quiet))
