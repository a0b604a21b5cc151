"""Runs that the core cuts into pieces: spans of rows, slices of time, full logs and full traces."""

from itertools import islice

import numpy as np
import pytest
import reference
from comparisons import assert_same, check_classifier, check_perceptron, weights_of
from optional import PerceptronClassifier, sp
from strategies import row_weights, table

from cperceptron import ConvergenceError, Perceptron, bin_perceptron


@pytest.mark.parametrize("epochs", [255, 256, 257, 513])
def test_more_epochs_than_one_log_holds(build, epochs):
    check_perceptron(Perceptron(1, max_epochs=epochs), *table(12, 1))


@pytest.mark.parametrize("epochs", [255, 256, 257, 513])
def test_more_epochs_of_the_classifier_than_one_log_holds(build, epochs):
    check_classifier(*table(12, 1), max_iter=epochs)


def test_several_spans_with_one_vector(build):
    X, y = table(16_000, 1)
    check_perceptron(Perceptron(1, max_epochs=2), X, y)


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
def test_several_spans_with_many_classes(store):
    X, y = table(1100, 64, 5)
    check_classifier(X, y, store(X), row_weights(1100, 0), max_iter=2, keep="best")


def test_errors_are_counted_across_spans():
    X, y = table(16_000, 1)
    run = reference.textbook_epochs(X.tolist(), y.tolist(), [0.0, 0.0], 0.1, "negative")
    vector, _, errors = min(islice(run, 3), key=lambda epoch: epoch[2])
    with pytest.raises(ConvergenceError) as caught:
        bin_perceptron(X, y, 0.1, 0.1, max_epochs=3)
    assert_same([*caught.value.w, caught.value.b, caught.value.error_fraction], [*vector, errors / 16_000])


def test_a_trace_of_many_buffers_replays_to_the_weights(build):
    X, y = table(150_000, 2, kind="ties")
    model = Perceptron(2, lr=1, max_epochs=4).fit(X, y, trace=True)
    epochs, rows = model.trace.T
    assert np.bincount(epochs).tolist() == model.updates_history and len(rows) > 250_000
    assert_same(weights_of(model)[0], (2 * y[rows] - 1) @ np.column_stack([X[rows], np.ones(len(rows))]))


@pytest.mark.parametrize(("n_features", "n_classes"), [(20, 2), (20, 7), (64, 7)])
def test_a_fit_of_many_slices_equals_short_batches(n_features, n_classes):
    X, y = table(60_000, n_features, n_classes)
    options = {"shuffle": False, "tol": None, "margin": 0.25}
    stream = PerceptronClassifier(**options)
    for start in [*range(0, len(X), 3000)] * 6:
        stream.partial_fit(X[start : start + 3000], y[start : start + 3000], np.arange(n_classes))
    assert_same(weights_of(PerceptronClassifier(max_iter=6, **options).fit(X, y)), weights_of(stream))
