"""Bad input gets an error that names its cause, and changes nothing."""

import subprocess
import sys

import numpy as np
import pytest
from comparisons import assert_same, starting_from, state
from optional import PerceptronClassifier, pd, pl, sp
from strategies import DENSE, GATE, table

from cperceptron import Perceptron, bin_perceptron, fit_many

X, Y = table(6, 3)


def textbook():
    return Perceptron(3, max_epochs=2).fit(X, Y)


def classifier():
    return PerceptronClassifier(warm_start=True).partial_fit(X, Y, [0, 1])


# Each makes a model, or none, and calls something on it.
WITH_LABELS = {
    "bin_perceptron": (None, lambda _, X, y: bin_perceptron(X, y, 0.5, 0.1, max_epochs=3)),
    "fit_many": (None, lambda _, X, y: fit_many(X, y, [0, 1])),
    "Perceptron.fit": (textbook, Perceptron.fit),
    "Perceptron.score": (textbook, Perceptron.score),
    "first fit": (None, lambda _, X, y: PerceptronClassifier().fit(X, y)),
    "warm fit": (classifier, PerceptronClassifier.fit),
    "partial_fit": (classifier, PerceptronClassifier.partial_fit),
}
CALLS = WITH_LABELS | {
    "Perceptron.predict": (textbook, lambda model, X, _: model.predict(X)),
    "Perceptron.decision_function": (textbook, lambda model, X, _: model.decision_function(X)),
    "predict": (classifier, lambda model, X, _: model.predict(X)),
    "decision_function": (classifier, lambda model, X, _: model.decision_function(X)),
}


def check_refused(call, bad_X, bad_y, message):
    make, act = CALLS[call]
    model = make and make()
    with pytest.raises((ValueError, TypeError), match=message):
        act(model, bad_X, bad_y)
    if model:  # Training on shows the hidden state too.
        assert_same(state(model), state(make()))
        assert_same(state(model.fit(X, Y)), state(make().fit(X, Y)))


def holding(value, dtype=float):
    changed = X.astype(dtype)
    changed[4, 1] = value
    return changed


CELL = " at row 4, column 1"
BAD_X = {
    "NaN": (lambda: holding(np.nan), "NaN" + CELL),
    "infinity": (lambda: holding(np.inf, np.float32), "infinity" + CELL),
    "minus infinity": (lambda: holding(-np.inf, np.float16), "infinity" + CELL),
    "masked": (lambda: np.ma.masked_equal(holding(7), 7), "masked value" + CELL),
    "masked rows": (lambda: list(np.ma.masked_equal(holding(7), 7)), "masked value" + CELL),
    "None": (lambda: holding(None, object).tolist(), "None" + CELL),
    "a number as text": (lambda: holding("1.5", object).tolist(), "'1.5'" + CELL),
    "one complex": (lambda: holding(1j, object), "1j" + CELL),
    "pandas NA": (lambda: pd.DataFrame(holding(np.nan)).astype("Float64"), CELL),
    "pandas text": (lambda: pd.DataFrame(holding("a", object)), "'a'" + CELL),
    "too large": (lambda: holding(10**400, object), "float64"),
    "complex": (lambda: X.astype(complex), "real"),
    "text": (lambda: X.astype(str), "text"),
    "dates": (lambda: np.zeros((6, 3), "M8[D]"), "datetime"),
    "ragged": (lambda: [*X[:5].tolist(), [1, 2]], "one length"),
    "no rows": (lambda: X[:0], "no rows"),
    "empty list": (lambda: [], "no rows|0 feature"),
    "no columns": (lambda: X[:, :0], "0 feature"),
    "3-D": (lambda: X[:, :, None], "2-D"),
    "a number": (lambda: 1.0, "2-D"),
    "nothing": (lambda: None, "None"),
}
BAD_Y = {
    "short": (lambda: Y[:5], "5 labels for 6 rows"),
    "long": (lambda: [*Y, 0], "7 labels for 6 rows"),
    "2-D": (lambda: np.eye(2)[Y], "shape"),
    "NaN": (lambda: [0, 1, 0, np.nan, 1, 0], "NaN at row 3"),
    "infinity": (lambda: [0, 1, 0, np.inf, 1, 0], "inf at row 3"),
    "None": (lambda: [0, 1, 0, None, 1, 0], "None at row 3"),
    "NaN among text": (lambda: ["a", "b", "a", np.nan, "a", "b"], "NaN at row 3"),
    "pandas NA": (lambda: pd.Series(["a", "b", "a", None, "a", "b"], dtype="string"), "at row 3"),
    "Polars null": (lambda: pl.Series([0, 1, 0, None, 1, 0]), "at row 3"),
    "masked": (lambda: np.ma.array(Y, mask=np.arange(6) == 3), "masked value at row 3"),
    "mixed": (lambda: [0, "a", 0, 0, "a", 0], "mixes"),
    "complex": (lambda: Y * 1j, "complex"),
    "continuous": (lambda: X[:, 0], "label|continuous|not a class"),
    "nothing": (lambda: None, "None|shape"),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("fault", BAD_X)
def test_bad_features(call, fault):
    make_bad, message = BAD_X[fault]
    check_refused(call, make_bad(), Y, rf"\b{'x' if call == 'bin_perceptron' else 'X'} .*({message})")


@pytest.mark.parametrize("call", WITH_LABELS)
@pytest.mark.parametrize("fault", BAD_Y)
def test_bad_labels(call, fault):
    make_bad, message = BAD_Y[fault]
    check_refused(call, X, make_bad(), rf"\by .*({message})")


@pytest.mark.parametrize("call", [name for name, (make, _) in CALLS.items() if make])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([1, 2], "X has 2 features.* 3"),
        ([1, 2, 3, 4], "X has 4 features.* 3"),
        ([1, np.nan, 3], "X has NaN at row 0, column 1"),
        ([1, 2, np.inf], "X has infinity at row 0, column 2"),
    ],
)
def test_a_bad_single_row(call, row, message):
    check_refused(call, np.array([row], float), Y[:1], message)


@pytest.mark.parametrize("call", ["Perceptron.predict", "predict", "partial_fit"])
@pytest.mark.parametrize("dtype", [complex, str, bytes, "M8[D]", "m8[D]", "f8,f8"])
def test_a_single_row_that_is_not_real(call, dtype):
    check_refused(call, np.ones((1, 3), int).astype(dtype), Y[:1], "X must hold")


@pytest.mark.parametrize("call", CALLS)
def test_wrong_number_of_dimensions_around_one_row(call):
    check_refused(call, X[:1, None], Y[:1], "2-D")


def test_wrong_number_of_dimensions_cannot_crash():
    code = "import numpy, cperceptron; cperceptron.Perceptron(1).predict(numpy.array(1.0))"
    assert (
        "X must be 2-D" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize("call", ["bin_perceptron", "fit_many", "Perceptron.fit", "Perceptron.predict"])
def test_the_textbook_interfaces_say_what_to_do_with_sparse_data(call):
    check_refused(call, sp.csr_array(X), Y, "sparse.*toarray")


@pytest.mark.parametrize("n_vectors", [1, 3, 9])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_infinity_is_found_in_any_cell_even_under_a_weight_of_zero(build, dtype, n_vectors):
    model = starting_from(np.zeros((n_vectors, 10)))
    for row, column in [*np.ndindex(3, 9), *((row, 8) for row in range(3, 35))]:
        bad = np.ones((35, 9), dtype)
        bad[row, column] = np.inf
        for call in model.predict, lambda bad: model.fit(bad, [0] * 35):
            with pytest.raises(ValueError, match=f"infinity at row {row}, column {column}$"):
                call(bad)


@pytest.mark.parametrize("store", [*DENSE.values(), sp.csr_array, sp.csc_array], ids=[*DENSE, "CSR", "CSC"])
def test_the_first_bad_cell_of_large_data_is_named(eager_threads, store):
    bad, y = table(12_000, 3)
    bad[[11_500, 11_999], [2, 0]] = np.nan
    for call in classifier().predict, lambda bad: classifier().fit(bad, y):
        with pytest.raises(ValueError, match="NaN at row 11500, column 2"):
            call(store(bad))


def test_polars_nulls_are_named():
    with pytest.raises(ValueError, match=CELL):
        PerceptronClassifier().fit(pl.DataFrame(holding(np.nan), nan_to_null=True), Y)


@pytest.mark.parametrize("call", ["bin_perceptron", "fit_many", "Perceptron.fit", "warm fit", "partial_fit"])
def test_scores_that_overflow_in_training(build, call):
    check_refused(call, np.full((6, 3), 1e200), Y, "overflow")


@pytest.mark.parametrize("n_rows", [1, 2, 40])
@pytest.mark.parametrize("n_vectors", [1, 3])
def test_scores_that_overflow_in_prediction(build, n_vectors, n_rows):
    model, plain = starting_from(np.full((n_vectors, 4), 1e200)), Perceptron(3)
    plain.w = np.full(3, 1e200)
    for call in model.predict, model.decision_function, plain.predict, plain.decision_function:
        with pytest.raises(ValueError, match="overflow"):
            call(np.full((n_rows, 3), 1e200))


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(("n_features", "n_classes"), [(1, 2), (1, 3), (64, 2), (64, 3)])
@pytest.mark.parametrize(("keep", "value"), [("last", 1e10), ("average", 1e7)])
def test_weights_or_sums_that_overflow_on_the_very_last_update(store, n_features, n_classes, keep, value):
    rows = np.zeros((100, n_features))
    rows[-1, -1] = value
    model = PerceptronClassifier(eta0=1e300, margin=0, keep=keep, shuffle=False, fit_intercept=False)
    with pytest.raises(ValueError, match="overflow"):
        model.partial_fit(store(rows), [0] * 100, np.arange(n_classes))
    assert not hasattr(model, "coef_")


def test_textbook_weights_that_overflow_on_the_very_last_update():
    with pytest.raises(ValueError, match="overflow"):
        Perceptron(1, lr=1e300, max_epochs=1).fit([[1e10]], [-1])


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, -1, 1, 1, 1], "negative.* row 2"),
        ([1, 1, np.nan, 1, 1, 1], "NaN at row 2"),
        ([1, 1, np.inf, 1, 1, 1], "infinity at row 2"),
        ([1] * 5, "shape"),
        ([[1]] * 6, "shape"),
        (["1"] * 6, "text"),
        ([1e308] * 6, "overflow"),
    ],
)
def test_bad_sample_weights(method, weights, message):
    model = classifier()
    with pytest.raises((ValueError, TypeError), match=f"^sample_weight .*{message}"):
        getattr(model, method)(X, Y, sample_weight=weights)
    assert_same(state(model), state(classifier()))


@pytest.mark.parametrize(("class_weight", "weights"), [(None, [0] * 6), ({0: 0}, Y == 0), ("balanced", 0)])
def test_a_fit_needs_some_weight(class_weight, weights):
    with pytest.raises(ValueError, match="weight is zero"):
        PerceptronClassifier(class_weight=class_weight).fit(X, Y, weights)


def each(bad):
    return pytest.mark.parametrize(("name", "value"), [(name, one) for name in bad for one in bad[name]])


NOT_POSITIVE = [0, -1, np.nan, np.inf, 10**400, "1", None, True, 1j]
NOT_A_COUNT = [0, -1, 1.5, "1", True, 2**64]
NOT_A_SHARE = [*NOT_POSITIVE, 1, 1.5]


@each({"r": NOT_A_SHARE, "k": NOT_A_SHARE, "max_epochs": NOT_A_COUNT})
def test_bad_arguments_of_bin_perceptron(name, value):
    with pytest.raises((ValueError, TypeError), match=f"^{name} must"):
        bin_perceptron(GATE, [0, 0, 0, 1], **{"r": 0.5, "k": 0.1, name: value})


@each({"n_features": NOT_A_COUNT, "lr": [0], "max_epochs": [0], "seed": [-1, 0.5, "a"], "tie": ["zero"]})
def test_bad_arguments_of_perceptron(name, value):
    with pytest.raises((ValueError, TypeError), match=f"^{name} must"):
        Perceptron(**{"n_features": 2, name: value})


@each(
    {
        "lr": NOT_POSITIVE,
        "max_epochs": NOT_A_COUNT,
        "shuffle": ["no"],
        "tie": ["Positive", None],
        "rng": [42, None],
        "w": [np.zeros(2), np.zeros((1, 3)), np.array([0, np.nan, 0]), None, "abc"],
        "b": [np.nan, np.inf, None, "0"],
    }
)
def test_bad_attributes_of_perceptron(name, value):
    model = textbook()
    good = getattr(model, name)
    setattr(model, name, value)
    with pytest.raises((ValueError, TypeError), match=f"^{name} "):
        model.fit(X, Y)
    if name in ("w", "b", "tie"):
        with pytest.raises((ValueError, TypeError), match=f"^{name} "):
            model.predict(X[0])
    setattr(model, name, good)
    assert_same(state(model), state(textbook()))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@each(
    {
        "eta0": NOT_POSITIVE[:-2],
        "max_iter": NOT_A_COUNT,
        "n_iter_no_change": [0, 1.5],
        "tol": [-1, np.nan],
        "margin": [-1, np.nan, np.inf, None],
        "multiclass": ["ovo"],
        "keep": ["mean", None],
        "shuffle": ["no"],
        "fit_intercept": [None],
        "early_stopping": ["auto"],
        "validation_fraction": [0, 1],
        "random_state": [-1, 0.5, "a"],
        "class_weight": ["auto", [1, 2], {0: -1}, {0: np.nan}, {"0": 2}],
        "n_jobs": [0, 1.5],
    }
)
def test_bad_parameters_of_the_classifier(method, name, value):
    model = classifier().set_params(**{name: value})
    with pytest.raises((ValueError, TypeError), match=f"^{name}"):
        getattr(model, method)(X[:1], Y[:1])
    assert_same(state(model), state(classifier()))


@each({"warm_start": ["no"], "verbose": [-1], "callback": [3]})
def test_bad_parameters_that_only_fit_reads(name, value):
    with pytest.raises((ValueError, TypeError), match=f"^{name}"):
        PerceptronClassifier(**{name: value}).fit(X, Y)


def test_sizes_past_the_limits_are_refused_at_once():
    with pytest.raises(ValueError, match="limit"):
        PerceptronClassifier().fit(sp.csr_array((2, 2**40)), [0, 1]).coef_  # noqa: B018
    with pytest.raises(ValueError, match="limit"):
        PerceptronClassifier().fit(sp.eye(40_000, format="csr"), np.arange(40_000))
    with pytest.raises(ValueError, match="rows"):
        textbook().predict(np.broadcast_to(1.0, (2**32, 3)))
