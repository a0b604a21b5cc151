"""Forks, many threads, very large X, very many calls, and calls that can never succeed."""

import copy
import gc
import mmap
import multiprocessing
import os
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from comparisons import assert_same, check_predictions, state
from optional import PerceptronClassifier, sp
from strategies import table

from cperceptron import ConvergenceError, Perceptron, bin_perceptron, fit_many, load


def train(seed):
    X, y = table(400, 30, 3, seed=seed)
    model = PerceptronClassifier(random_state=seed, max_iter=3).fit(X, y).partial_fit(sp.csr_array(X), y)
    first, second = fit_many(X, y > 0, [seed, seed + 1], max_epochs=3)
    found = {"classifier": model, "first": first, "second": second.fit(X, y > 0)}
    return {name: state(one) | {"scores": one.decision_function(X)} for name, one in found.items()}


@pytest.mark.skipif(sys.platform != "linux", reason="forking is unsafe or missing elsewhere")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_after_a_threaded_fit_trains_in_threads_too(eager_threads):
    expected = train(0)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same(pool.apply_async(train, [0]).get(60), expected)


@pytest.fixture
def in_eight_threads():
    def run(task, count):
        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(task, range(count)))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield run
    sys.setswitchinterval(interval)


def test_eight_threads_on_separate_models(eager_threads, in_eight_threads):
    for seed, found in enumerate(in_eight_threads(train, 8)):
        assert_same(found, train(seed))


@pytest.mark.parametrize("n_classes", [2, 5])
def test_eight_threads_predict_with_one_model(in_eight_threads, n_classes):
    X = sp.random(16, 50_000, density=0.001, format="csr", random_state=0)
    y, model = np.arange(16) % n_classes, PerceptronClassifier()
    for _ in range(20):  # Each batch leaves the average to be worked out by whoever asks first.
        model.partial_fit(X, y, np.arange(n_classes))
        expected = copy.deepcopy(model).decision_function(X)
        parts = [X[[i]].toarray() if i % 4 == 3 else X[[i]] for i in range(16)]
        found = in_eight_threads(lambda i, parts=parts: model.decision_function(parts[i]), 16)
        assert_same(np.concatenate(found), expected)


@pytest.mark.parametrize("turns", [800, pytest.param(100_000, marks=pytest.mark.slow)])
def test_eight_threads_change_one_model(in_eight_threads, tmp_path, turns):
    data = [table(90, width, n_classes) for width, n_classes in [(40, 2), (40, 9), (40, 9), (5, 3)]]
    model, textbook = PerceptronClassifier(max_iter=2).fit(*data[1]), Perceptron(40, max_epochs=2)
    calls = [
        lambda X, y: model.fit(X, y),
        lambda X, y: model.partial_fit(X, y),
        lambda X, y: model.partial_fit(X[:1], y[:1]),
        lambda X, y: model.partial_fit(sp.csr_array(X[:3]), y[:3]),
        lambda X, y: (model.predict(X), model.predict(X[:1]), model.predict(sp.csr_array(X[:1]))),
        lambda X, y: model.set_params(keep=["average", "last"][y[0] % 2], warm_start=y[1] > 1),
        lambda X, y: setattr(model, "callback", (lambda *_: model.coef_ is None) if y[2] else None),
        lambda X, y: setattr(model, "coef_", model.coef_ / 2),
        lambda X, y: copy.deepcopy(model).predict(X),
        lambda X, y: textbook.fit(X, y > 0),
        lambda X, y: (textbook.predict(X), textbook.predict(X[0])),
    ]

    def use(turn):
        rng = np.random.default_rng(turn)
        X, y = data[rng.integers(len(data))]
        index = rng.integers(len(calls))
        with suppress(Exception):  # A call that races with another may raise. It must not crash or hang.
            calls[index](X, rng.permutation(y))
            successes.append(index)

    successes = []
    in_eight_threads(use, turns)
    assert set(successes) == set(range(len(calls)))
    X, y = data[1]
    for one in model.set_params(warm_start=False).fit(X, y), textbook.fit(X, y > 0):
        one.save(tmp_path / "model.npz")
        check_predictions(load(tmp_path / "model.npz"), X, X)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_more_than_two_to_the_31_values(tmp_path, dtype):
    """X is a file of holes. Its last rows lie past 2**31 values, and only they have anything to teach."""
    X = np.memmap(tmp_path / "X", dtype, "w+", shape=(2**15 + 16, 2**16))
    y, ends = np.zeros(len(X), int), np.s_[-4:]
    X[ends, -2:], y[ends] = [[1, 0], [0, 2], [3, 0], [0, 1]], [1, 0, 1, 0]
    small = np.array(X[:, -2:])
    for make in lambda n: Perceptron(n, max_epochs=2), lambda _: PerceptronClassifier(max_iter=2):
        model, expected = make(X.shape[1]).fit(X, y), make(2).fit(small, y)
        assert_same(model.decision_function(X), expected.decision_function(small))
        assert_same(model.predict(X), expected.predict(small))
        assert len(set(model.decision_function(X[ends]))) > 1
    if dtype == np.float32:
        X[-1, -1] = np.nan
        with pytest.raises(ValueError, match="NaN at row 32783, column 65535"):
            model.predict(X)
    (tmp_path / "X").unlink()


@pytest.mark.slow
def test_more_than_two_to_the_31_rows():
    model = Perceptron(1)
    model.w[0], model.classes = 1, np.int8([0, 1])
    found = model.predict(np.broadcast_to(np.float32(1), (2**31 + 99, 1)))
    assert np.count_nonzero(found) == len(found) == 2**31 + 99


ONE_ROW_CALLS = [
    "partial_fit and predict",
    "sparse",
    "weighted, from lists",
    "decision_function",
    "refused",
    "Perceptron.predict",
]


def one_row_call(name):
    X, y = table(64, 20, 3)
    textbook = Perceptron(20).fit(X, y > 0)
    if name == "Perceptron.predict":
        return lambda: (textbook.predict(X[:1]), textbook.predict(X[0]))
    model = PerceptronClassifier().fit(X, y)
    row, label, bad, thin = X[:1], y[:1], X[:1] * np.nan, sp.csr_array(X[:1])

    def refused():
        with suppress(ValueError):
            model.partial_fit(bad, label)
            pytest.fail("NaN was accepted")

    return {
        "partial_fit and predict": lambda: model.partial_fit(row, label).predict(row),
        "sparse": lambda: model.partial_fit(thin, label).predict(thin),
        "weighted, from lists": lambda: model.partial_fit(row.tolist(), [1], None, [2]),
        "decision_function": lambda: (model.decision_function(row), textbook.decision_function(row[0])),
        "refused": refused,
    }[name]


@pytest.mark.parametrize("name", ONE_ROW_CALLS)
def test_one_row_calls_keep_no_memory(name):
    call, held = one_row_call(name), []
    tracemalloc.start()
    try:
        for _ in range(5):
            for _ in range(100):
                call()
            gc.collect()
            # Python's cache of attributes keeps up to thousands of the names that NumPy looks up.
            (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert min(np.diff(held)) < 100 * 8  # Caches grow now and then; a leak takes a pointer at every call.


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or "ASAN_OPTIONS" in os.environ, reason="reads resident memory")
@pytest.mark.parametrize("name", ONE_ROW_CALLS)
def test_memory_stays_flat_over_a_million_calls(name):
    call, pages = one_row_call(name), []
    for count in 10_000, 1_000_000:
        for _ in range(count):
            call()
        pages.append(int(Path("/proc/self/statm").read_text().split()[1]))
    print(name, pages)
    assert (pages[1] - pages[0]) * mmap.PAGESIZE < 1_000_000


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["normal", "scales"])
@pytest.mark.parametrize("shape", [(4, 1), (30, 5), (100, 20), (1000, 100), (40_000, 5), (8, 1000)])
def test_a_hopeless_call_on_a_small_table_ends_within_about_ten_seconds(build, shape, kind):
    X, y = table(*shape, kind=kind)
    X[2], y[:3] = (X[0] + X[1]) / 2, [0, 0, 1]  # a row between two of the other class
    started = time.process_time()
    with pytest.raises(ConvergenceError):
        bin_perceptron(X, y, 0.1, 1e-9)
    assert time.process_time() - started < 12
