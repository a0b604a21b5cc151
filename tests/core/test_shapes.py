"""Every size at which a kernel takes another path: vectors, tiles, panels, layouts and spans."""

import numpy as np
import pytest
from comparisons import check_classifier, check_perceptron, check_predictions, starting_from
from strategies import SPARSE, TIES, row_weights, table

from cperceptron import Perceptron

WIDTHS = [*range(1, 43), 63, 64, 65, 71, 72, 73, 127, 129, 1025]
STORES = {"dense": np.asarray, **SPARSE}
each_dtype = pytest.mark.parametrize("dtype", [np.float64, np.float32])
each_rule = pytest.mark.parametrize("multiclass", ["joint", "ovr"])


def narrowed(dtype, X, y):
    return X.astype(dtype).astype(np.float64), y, X.astype(dtype)


@each_dtype
def test_every_width_with_one_vector(build, dtype):
    for width in WIDTHS:
        X, y, stored = narrowed(dtype, *table(11, width, seed=width))
        check_perceptron(Perceptron(width, max_epochs=2, tie=TIES[width % 3]), X, y, stored)


@each_dtype
def test_every_width_with_two_classes(build, dtype):
    for width in WIDTHS:
        check_classifier(*narrowed(dtype, *table(11, width, seed=width)), max_iter=2)


@each_dtype
@each_rule
def test_every_width_around_the_change_of_layout(build, dtype, multiclass):
    for width in [1, 2, 15, 16, 17, 31, 32, 33, *range(46, 58), 63, 64, 65, 129]:
        X, y, stored = narrowed(dtype, *table(13, width, 3 + width % 2, seed=width))
        check_classifier(X, y, stored, max_iter=2, multiclass=multiclass)


@each_rule
@pytest.mark.parametrize("store", ["dense", "CSR"])
def test_every_count_of_classes(build, store, multiclass):
    for n_classes in [*range(3, 19), 23, 24, 25, 31, 32, 33, 41, 47, 48, 49, 95, 96, 97, 131]:
        X, _ = table(7, 3, kind="ties", seed=n_classes)
        rng = np.random.default_rng(n_classes)
        # All scores negative, so that a padding lane's zero would win.
        start = rng.integers(-2, 3, (n_classes, 4)) - np.array([0, 0, 0, 50.0])
        y = np.append(rng.integers(n_classes, size=6), n_classes - 1)
        check_classifier(X, y, STORES[store](X), start=start, max_iter=2, multiclass=multiclass)


@each_rule
def test_counts_of_classes_on_wide_rows(build, multiclass):
    for n_classes in [3, 4, 5, 7, 8, 9, 15, 16, 17, 33]:
        check_classifier(*table(n_classes + 2, 67, n_classes, "ties"), max_iter=2, multiclass=multiclass)


@pytest.mark.parametrize("n_vectors", [1, 3, 9])
@each_dtype
def test_every_count_of_rows_in_prediction(build, dtype, n_vectors):
    model = starting_from(table(n_vectors, 4)[0])
    X, _, stored = narrowed(dtype, *table(67, 3))
    for n_rows in [*range(1, 18), 31, 32, 33, 63, 64, 65, 67]:
        check_predictions(model, X[:n_rows], stored[:n_rows])


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("n_classes", [2, 3])
@each_dtype
def test_every_kind_of_row(build, dtype, n_classes, store):
    X, y, stored = narrowed(dtype, *table(40, 12, n_classes, "mostly zero"))
    assert not X.any(axis=1).all()  # Empty rows are among them.
    check_classifier(X, y, STORES[store](stored), row_weights(40, 0), keep="best")


@pytest.mark.parametrize("store", ["dense", "CSR"])
@pytest.mark.parametrize("n_classes", [2, 3, 11])
def test_tables_too_large_to_pad_or_to_cache(build, n_classes, store):
    # Columns of zeros change no score, so the reference need only see the others.
    X, y = table(30, 6, n_classes)
    narrow = check_classifier(X, y)
    width = 140_000 if n_classes == 2 else 140_000 // n_classes
    used = [0, 1, 2, width // 2, width - 2, width - 1]
    wide = np.zeros((30, width))
    wide[:, used] = X
    wide = STORES[store](wide)
    model = type(narrow)(**narrow.get_params()).fit(wide, y)
    assert np.array_equal(model.coef_[:, used], narrow.coef_)
    assert np.count_nonzero(model.coef_) == np.count_nonzero(narrow.coef_)
    assert np.array_equal(model.decision_function(wide), narrow.decision_function(X))


@each_dtype
@pytest.mark.parametrize("tie", TIES)
def test_noisy_narrow_rows_which_train_without_a_branch(build, dtype, tie):
    rng = np.random.default_rng(0)
    for n_features in range(1, 19):
        X, y = rng.integers(-2, 3, (150, n_features)).astype(float), rng.integers(2, size=150)
        padded = np.pad(X, ((0, 0), (0, 4)), constant_values=np.nan).astype(dtype)
        check_perceptron(Perceptron(n_features, lr=0.5, max_epochs=4, tie=tie), X, y, padded[:, :n_features])
