import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from comparisons import assert_same, check_classifier, check_perceptron, state
from optional import PerceptronClassifier, sp
from strategies import blobs, row_weights, table

from cperceptron import Perceptron
from cperceptron._support import threads


@pytest.mark.parametrize(
    ("n_jobs", "limit", "expected"),
    [
        (None, None, 4),
        (None, "1", 1),
        (None, "2,1", 2),
        (None, "64", 4),
        (None, "0", 4),
        (None, "many", 4),
        (3, "1", 3),
        (-1, None, 4),
        (-2, None, 3),
        (-9, None, 1),
    ],
)
def test_number_of_threads(eager_threads, monkeypatch, n_jobs, limit, expected):
    if limit is not None:
        monkeypatch.setenv("OMP_NUM_THREADS", limit)
    assert threads.count(n_jobs) == expected


@pytest.mark.parametrize(
    ("n_jobs", "limit", "threaded"), [(1, "4", False), (None, "1", False), (2, "1", True)]
)
def test_the_classifier_keeps_to_that_number(eager_threads, monkeypatch, n_jobs, limit, threaded):
    started, start = [], threading.Thread.start
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    monkeypatch.setattr("threading.Thread.start", lambda thread: started.append(start(thread)))
    X, y = blobs(400)
    PerceptronClassifier(n_jobs=n_jobs, max_iter=3).fit(X, y).partial_fit(X, y).predict(X)
    assert bool(started) == threaded


def test_perceptron_in_threads_equals_the_reference(build, eager_threads):
    check_perceptron(Perceptron(9, max_epochs=4), *table(300, 9, kind="tenths"))


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_classifier_in_threads_equals_the_reference(build, eager_threads, store, n_classes):
    X, y = table(200, 9, n_classes, "tenths")
    check_classifier(X, y, store(X), row_weights(200, 0), n_jobs=3, keep="best")


@pytest.mark.parametrize("options", [{"tol": 0.1}, {"early_stopping": True}, {"callback": lambda *_: True}])
def test_a_fit_that_stops_early_goes_on_alike_with_any_threads(eager_threads, options):
    X, y = blobs(2000, spread=2)
    one, many = (
        PerceptronClassifier(n_jobs=n, warm_start=True, **options).fit(X, y).fit(X, y) for n in (1, 4)
    )
    assert one.n_iter_ < one.max_iter
    assert_same(state(many), state(one))


def test_separate_models_train_side_by_side():
    X, y = table(3000, 64, 3)

    def train(seed):
        if seed % 2:
            return state(Perceptron(64, max_epochs=9, seed=seed).fit(X, y > 0))
        return state(PerceptronClassifier(random_state=seed, max_iter=9).fit(X, y))

    with ThreadPoolExecutor(4) as pool:
        for seed, found in enumerate(list(pool.map(train, range(8)))):
            assert_same(found, train(seed))


def test_one_model_in_several_threads_stays_usable():
    data = [table(500, width, n_classes) for width, n_classes in [(64, 2), (64, 9), (5, 3)]]
    model = PerceptronClassifier(max_iter=2)

    calls = {
        "fit": model.fit,
        "one row": lambda X, y: model.partial_fit(X[:1], y[:1]),
        "sparse rows": lambda X, y: model.partial_fit(sp.csr_array(X[:9]), y[:9]),
        "predict": lambda X, _: model.predict(X),
    }
    successes = []

    def use(turn):
        for name, call in calls.items():
            with suppress(ValueError):  # Another thread may have fitted data of another shape.
                call(*data[turn % 3])
                successes.append(name)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(use, range(90)))
    assert set(successes) == set(calls)
    assert_same(state(model.fit(*data[1])), state(PerceptronClassifier(max_iter=2).fit(*data[1])))


def test_a_cpu_quota_that_joblib_sees_is_followed(eager_threads, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("joblib"), "cpu_count", lambda: 3)
    assert (threads.count(None), threads.count(-1), threads.count(-2), threads.count(9)) == (3, 3, 2, 3)
