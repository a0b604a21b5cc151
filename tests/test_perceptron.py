import numpy as np
import pytest
from comparisons import assert_same, check_perceptron, next_draws, state, weights_of
from hypothesis import given
from hypothesis import strategies as st
from strategies import GATE, TIES, A, L, overlapping, rates, seeds, separated, table, tables

import cperceptron
from cperceptron import Perceptron

SEEDS = [42, 0, 1, 2, 3]


def test_a_new_model():
    model = Perceptron(3)
    assert (model.w.tolist(), model.b, model.lr, model.max_epochs) == ([0, 0, 0], 0.0, 0.01, 100)
    assert (model.accuracy_history, model.updates_history, model.epochs_ran) == ([], [], 0)
    assert model.converged is False and model.best_w is model.best_b is model.trace is None
    assert next_draws(model.rng) == next_draws(np.random.default_rng(42))
    assert repr(model) == "Perceptron(3, lr=0.01, max_epochs=100, shuffle=True, tie='positive')"


def test_experiment_with_clear_separation(build):
    models = [Perceptron(2, seed=seed).fit(*separated()) for seed in SEEDS]
    assert [model.epochs_ran for model in models] == [2, 3, 2, 2, 4]
    assert all(model.converged and model.accuracy_history[-1] == 1 for model in models)
    assert weights_of(models[0])[0] == pytest.approx([0.03190646002, 0.02562860003, -0.2], abs=1e-11)


def test_experiment_with_heavy_overlap(build):
    X, y = overlapping()
    models = [Perceptron(2, seed=seed).fit(X, y) for seed in SEEDS]
    assert all(model.epochs_ran == 100 and not model.converged for model in models)
    assert [model.accuracy_history[-1] for model in models] == [0.701, 0.707, 0.7, 0.5, 0.7285]
    assert weights_of(models[0])[0] == pytest.approx([0.05361824954, 0.05615804862, -0.44], abs=1e-11)
    for model, pocket in zip(models, [0.7285, 0.728, 0.728, 0.7325, 0.7285], strict=True):
        assert model.score(X, y) == model.accuracy_history[-1]
        model.w, model.b = model.best_w, model.best_b
        assert model.score(X, y) == max(model.accuracy_history) == pocket


def test_a_draw_of_clear_separation_need_not_be_separable():
    model = Perceptron(2).fit(*separated(seed=2))
    assert (model.converged, model.accuracy_history[-1]) == (False, 0.9995)


def test_li_hangs_example(build):
    model = Perceptron(2, lr=1, shuffle=False, tie="mistake").fit(*L, trace=True)
    assert (model.w.tolist(), model.b) == ([1, 1], -3)
    assert model.trace.tolist() == [[0, 0], [0, 2], [1, 2], [2, 2], [3, 0], [3, 2], [4, 2]]
    assert model.fit(*L).trace is None


def test_accuracy_counts_errors_not_updates(build):
    model = Perceptron(2, lr=1, max_epochs=1, shuffle=False, tie="mistake").fit(*L)
    assert (model.w.tolist(), model.b) == ([2, 2], 0)
    assert (model.updates_history, model.accuracy_history) == ([2], [2 / 3])


@pytest.mark.parametrize(
    ("tie", "expected"), [("positive", (2, -8, 10)), ("negative", (2, -7, 10)), ("mistake", (3, -10, 14))]
)
def test_tie_rules(build, tie, expected):
    model = Perceptron(1, lr=1, shuffle=False, tie=tie).fit(*A)
    assert (*model.w, model.b, model.epochs_ran) == expected


@pytest.mark.parametrize(("tie", "label"), [("positive", 1), ("negative", -1), ("mistake", -1)])
def test_predicts_before_a_fit(tie, label):
    found = Perceptron(2, tie=tie).predict(GATE)
    assert found.tolist() == [label] * 4 and found.dtype.kind == "i"


def test_scores_are_summed_in_order(build):
    model = Perceptron(32)
    model.w, model.b = np.ones(32), -1
    row = np.array([1e16, *[1] * 30, -1e16])
    assert (model.decision_function(row), model.predict(row)) == (-1, -1)
    assert model.decision_function([row] * 9).tolist() == [-1] * 9
    assert model.fit([row], [-1]).updates_history == [0]


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("ham", "spam"), (0.5, 2.5), (1, 2), (-7, -1)])
def test_any_two_labels(labels):
    X, y = separated()
    named = np.array(labels)[(y > 0) * 1]
    model = Perceptron(2).fit(X, named)
    assert_same(weights_of(model), weights_of(Perceptron(2).fit(X, y)))
    np.testing.assert_array_equal(model.predict(X), named, strict=True)
    assert (model.predict(X[0]), model.predict(X[-1].tolist()), model.score(X, named)) == (*labels, 1)
    assert np.ndim(model.predict(X[0])) == 0


def test_signs_given_as_floats_predict_integers():
    assert Perceptron(2).fit(L[0], [1.0, 1.0, -1.0]).predict(L[0]).dtype.kind == "i"


@pytest.mark.parametrize("label", [-1, 1])
def test_one_sign_alone_is_fine(label):
    assert Perceptron(2).fit(GATE, [label] * 4).predict(GATE).tolist() == [label] * 4


@pytest.mark.parametrize("y", [[0] * 4, ["a"] * 4, [0, 1, 2, 1], [-1, 0, 1, 1]])
def test_otherwise_there_must_be_two_labels(y):
    with pytest.raises(ValueError, match=r"^y .*label"):
        Perceptron(2).fit(GATE, y)


def test_a_later_fit_keeps_to_the_labels():
    model = Perceptron(1).fit(A[0], ["no", "no", "no", "yes"])
    assert model.fit([[1]], ["yes"]).predict([1]) == "yes"
    with pytest.raises(ValueError, match="'maybe' at row 1"):
        model.fit([[1], [2]], ["no", "maybe"])


def test_fit_binds_new_weights_and_keeps_the_history_list():
    model = Perceptron(2, max_epochs=2)
    model.w = given_w = np.array([1.0, 2.0])
    history = model.accuracy_history
    assert model.fit(*table(20, 2)) is model
    assert given_w.tolist() == [1, 2] != model.w.tolist()
    assert not np.shares_memory(model.w, model.best_w)
    assert history is model.accuracy_history and [type(share) for share in history] == [float, float]


@pytest.mark.parametrize("w", [[1, -2], np.array([1, -2]), np.float32([1, -2]), np.array([1.0, 9, -2])[::2]])
@pytest.mark.parametrize("b", [1, 1.0, np.float32(1)])
def test_weights_may_be_set_to_any_numbers(w, b):
    model = Perceptron(2)
    model.w, model.b = w, b
    assert model.decision_function(GATE).tolist() == [1, -1, 2, 0]
    assert [model.predict(row) for row in np.array(GATE, float)] == [1, -1, 1, 1]


def test_weights_may_be_changed_in_place():
    model, before = Perceptron(2).fit(*separated()), state(Perceptron(2).fit(*separated()))
    model.w *= -1
    model.b *= -1
    assert model.score(*separated()) == 0
    assert_same(model.best_w, before["best_w"])


@given(tables(), rates, seeds, st.booleans(), st.sampled_from(TIES), st.integers(1, 5))
def test_equals_the_reference_and_goes_on_with_new_settings(build, data, lr, seed, shuffle, tie, max_epochs):
    X, y, store = data
    model = Perceptron(X.shape[1], lr, max_epochs, seed, shuffle=shuffle, tie=tie)
    check_perceptron(model, X, y, store(X))
    model.lr, model.max_epochs = 0.3, 2
    check_perceptron(model, X, 1 - y, store(X))


def test_a_frames_columns_in_another_order_are_refused_by_name(tmp_path):
    pd = pytest.importorskip("pandas")
    X, y = pd.DataFrame({"a": [0, 1], "b": [1, 0], "c": [1, 1]}), [-1, 1]
    Perceptron(3).fit(X, y).save(tmp_path / "model")
    for model in (
        Perceptron(3).fit(X, y),
        cperceptron.load(tmp_path / "model"),
        *cperceptron.fit_many(X, y, [0]),
    ):
        moved = X[["b", "a", "c"]]
        for call in model.predict, model.decision_function, lambda X, fit=model.fit: fit(X, y):
            with pytest.raises(ValueError, match=r"\['b', 'a'\] in other places"):
                call(moved)
        with pytest.raises(ValueError, match="in other places"):
            model.predict(moved.iloc[0])
        assert model.score(X, y) == model.score(X.to_numpy(), y) == model.score(X.add_prefix("x"), y) == 1
