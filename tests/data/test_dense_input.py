"""Any real type and any container count as their float64 values."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from comparisons import assert_same, check_classifier, check_perceptron, check_predictions, state
from optional import PerceptronClassifier, pd, pl
from strategies import DENSE, blobs, table

from cperceptron import Perceptron


def check_textbook(X, y, stored):
    check_perceptron(Perceptron(X.shape[1], max_epochs=3), X, y, stored)


each_model = pytest.mark.parametrize("check", [check_textbook, check_classifier])


@each_model
@pytest.mark.parametrize("code", [*"?bBhHiIqQefdg", ">i4", ">f4"])
def test_every_dtype_at_its_full_precision(check, code):
    dtype, (X, y) = np.dtype(code), table(20, 7)
    if dtype.kind in "iu":
        stored = np.frombuffer(np.random.default_rng(0).bytes(X.size * dtype.itemsize), dtype).reshape(
            X.shape
        )
    else:
        stored = X > 0 if dtype.kind == "b" else (X.astype(np.longdouble) / 3).astype(dtype)
    check(stored.astype(float), y, stored)


MIXED = {"a": [2**24 + 1, -3, 0, 7], "b": [0.5, -2.0, 1.25, 3.0], "c": [True, False, False, True]}
ROWS = list(zip(*MIXED.values(), strict=True))
CONTAINERS = {
    "tuples": lambda: ROWS,
    "list of arrays": lambda: list(np.array(ROWS)),
    "objects": lambda: np.array(ROWS, object),
    "fractions": lambda: [[Fraction(value) for value in row] for row in ROWS],
    "decimals": lambda: [[Decimal(value) for value in row] for row in ROWS],
    "nothing masked": lambda: np.ma.array(ROWS, mask=False),
    "memoryview": lambda: memoryview(np.array(ROWS)),
    "pandas": lambda: pd.DataFrame(MIXED).astype({"a": "int32", "b": "float32"}),
    "pandas, nullable": lambda: pd.DataFrame(MIXED).convert_dtypes(),
    "pandas, shuffled index": lambda: pd.DataFrame(MIXED, index=[3, 1, 0, 2]),
    "Polars": lambda: pl.DataFrame(MIXED, schema={"a": pl.Int32, "b": pl.Float32, "c": pl.Boolean}),
}


@each_model
@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container(check, container):
    check(np.array(ROWS), np.array([0, 1, 1, 0]), CONTAINERS[container]())


@pytest.mark.parametrize("shape", [(1, 9), (9, 1)])
def test_broadcast_rows_and_columns(shape):
    X, y = np.broadcast_to(table(*shape)[0], (9, 9)), np.arange(9) % 2
    check_perceptron(Perceptron(9, max_epochs=2), X.copy(), y, X)


@pytest.mark.parametrize("store", DENSE)
@pytest.mark.parametrize("n_features", [1, 50])
def test_large_data_in_every_layout(eager_threads, store, n_features):
    X, y = blobs(40_000 // n_features, n_features, spread=5)
    stored, model = DENSE[store](X), PerceptronClassifier(max_iter=2)
    expected = state(model.fit(X, y))
    assert_same(state(model.fit(stored, y)), expected)
    assert_same(model.decision_function(stored), model.decision_function(X))


def test_the_callers_arrays_are_never_changed():
    X, y = blobs(n_classes=2)
    given = {"X": X, "y": (y + 5).astype(np.int32), "sample_weight": np.arange(len(X)) % 3.0}
    before = {name: array.copy() for name, array in given.items()}
    PerceptronClassifier(class_weight="balanced", early_stopping=True).fit(**given).predict(X)
    PerceptronClassifier(class_weight={5: 2}).partial_fit(**given, classes=[5, 6])
    Perceptron(5).fit(X, given["y"]).score(X, given["y"])
    assert_same(given, before)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("n_classes", [2, 3, 11])
@pytest.mark.parametrize("n_rows", [32, 33, 95, 200])
def test_column_major_rows_are_scored_in_place(build, eager_threads, dtype, n_classes, n_rows):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(n_rows, 7)) * 10.0 ** rng.integers(-8, 8, (n_rows, 7))).astype(dtype)
    model = PerceptronClassifier(max_iter=2).fit(X, np.arange(n_rows) % n_classes)
    inside = np.asfortranarray(np.pad(X[:, ::-1], 3, constant_values=np.nan))[3:-3, -4:2:-1]
    for columns in np.asfortranarray(X), inside:
        check_predictions(model, X, columns)
    inside[-1, 5] = np.inf
    with pytest.raises(ValueError, match=f"infinity at row {n_rows - 1}, column 5"):
        model.predict(inside)


@pytest.mark.parametrize("rare", ["a", "i", "z", "ham"])
@pytest.mark.parametrize("kind", ["U", "S"])
def test_a_rare_label_among_many_words(rare, kind):
    y = np.array(["spam", "ham", "ham"] * 1000, kind + "4")
    y[1501] = rare
    X = np.random.default_rng(0).normal(size=(len(y), 2))
    classes, codes = np.unique(y, return_inverse=True)
    model = PerceptronClassifier(max_iter=2).fit(X, y)
    assert_same(model.classes_, classes)
    assert_same(model.coef_, PerceptronClassifier(max_iter=2).fit(X, codes).coef_)
