"""Ctrl-C. Python acts on a signal only between steps, so a call's longest step is its worst delay."""

import contextlib
import copy
import itertools
import signal
import sys
import threading
import time
from functools import partial

import numpy as np
import pytest
from comparisons import assert_same, check_predictions, state
from optional import PerceptronClassifier, pd, sp
from strategies import table

from cperceptron import ConvergenceError, Perceptron, bin_perceptron, fit_many

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")


def noise(n_rows, n_features, n_classes=2, dtype=np.float32):
    rng = np.random.default_rng(0)
    X = np.resize(rng.integers(-9, 10, 1_000_003).astype(dtype), (n_rows, n_features))
    return X, np.resize(rng.permutation(max(n_classes, min(n_rows, 999_983))) % n_classes, n_rows)


def sparse(n_rows, n_features, per_row, n_classes=2):
    values, y = noise(n_rows, per_row, n_classes)
    band = n_features // per_row
    columns = np.random.default_rng(0).integers(band, size=values.shape, dtype=np.int32)
    columns += band * np.arange(per_row, dtype=np.int32)
    starts = np.arange(n_rows + 1, dtype=np.int32) * per_row
    return sp.csr_array((values.ravel(), columns.ravel(), starts), (n_rows, n_features)), y


def unsorted(X):
    return sp.csr_array((X.data, X.shape[1] - 1 - X.indices, X.indptr), X.shape)


def padded(X):
    """With empty rows after it, which make the mean row a poor guide to the time that one takes."""
    return sp.vstack([X, sp.csr_array((10**6 - X.shape[0], X.shape[1]), dtype=X.dtype)])


def mapped(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


def changed(data, X=lambda X: X, y=lambda y: y):
    return X(data[0]), y(data[1])


WORDS = np.array(["no", "yes"])
INPUTS = {
    "tall": lambda _: noise(30_000_000, 2),
    "tall, ten classes": lambda _: changed(noise(30_000_000, 2, 10), y=lambda y: y * 2.0),
    "wide": lambda _: noise(32, 8_000_000),
    "wide, ten classes": lambda _: noise(32, 2_000_000, 10),
    "wide, column-major": lambda _: changed(noise(32, 4_000_000, dtype=np.int16), np.asfortranarray),
    "many classes": lambda _: noise(3000, 500, 3000),
    "text labels": lambda _: changed(noise(10_000_000, 2), y=WORDS.take),
    "labels in a list": lambda _: changed(noise(10_000_000, 2), y=lambda y: WORDS.astype(object)[y].tolist()),
    "mapped": lambda folder: changed(noise(500_000, 400), partial(mapped, folder=folder)),
    "mapped bytes": lambda folder: changed(
        noise(500_000, 400, dtype=np.int8), partial(mapped, folder=folder)
    ),
    "lists": lambda _: changed(noise(200_000, 50), np.ndarray.tolist),
    "objects": lambda _: noise(200_000, 50, dtype=object),
    "frame": lambda _: changed(noise(2_000_000, 50), lambda X: pd.DataFrame(X).astype({0: int})),
    "CSR": lambda _: sparse(1_000_000, 2**20, 50),
    "CSR, twenty classes": lambda _: sparse(500_000, 2**20, 50, 20),
    "CSR, unsorted": lambda _: changed(sparse(500_000, 2**20, 50), unsorted),
    "CSC": lambda _: changed(sparse(500_000, 2**20, 50), sp.csc_array),
    "CSR, lopsided": lambda _: changed(
        sparse(500, 2**20, 100_000, 20), padded, lambda y: np.resize(y, 10**6)
    ),
    "COO": lambda _: changed(sparse(500_000, 2**20, 50), sp.coo_array),
}


def long_calls(X, y):
    classes, model = np.unique(y[:100_000]), PerceptronClassifier(max_iter=2)
    options = {"max_iter": 2, "early_stopping": True, "keep": "best", "class_weight": "balanced"}
    yield "partial_fit", lambda: model.partial_fit(X, y, classes)
    yield "second partial_fit", lambda: model.partial_fit(X, y)
    yield "predict", lambda: model.predict(X)
    yield "decision_function", lambda: model.decision_function(X)
    yield "fit", lambda: model.fit(X, y)
    if len(classes) < len(y):
        weights = np.resize([1.0, 0.0, 2.0], len(y))
        yield "fit with options", lambda: PerceptronClassifier(**options).fit(X, y, weights)
    if len(classes) == 2 and not sp.issparse(X):
        textbook = Perceptron(np.shape(X[:1])[1], max_epochs=2)
        yield "Perceptron.fit", lambda: textbook.fit(X, y, trace=True)
        yield "Perceptron.score", lambda: textbook.score(X, y)
        yield "fit_many", lambda: fit_many(X, y, range(3), max_epochs=2)
        if classes.tolist() == [0, 1]:
            yield "bin_perceptron", lambda: bin_perceptron(X, y, 0.5, 0.01, max_epochs=2)


@contextlib.contextmanager
def alarms(handler, seconds, again=0):
    previous = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, seconds, again)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def steps(call, clock=time.perf_counter):
    """The seconds between the moments at which `call` noticed signals, each with its line of code."""
    moments = [(clock(), "")]

    def note(_, frame):
        while frame.f_back and not frame.f_globals["__name__"].startswith("cperceptron"):
            frame = frame.f_back
        moments.append((clock(), f"{frame.f_globals['__name__']}:{frame.f_lineno}"))

    with alarms(note, 0.005, 0.005), contextlib.suppress(ConvergenceError):
        call()
    moments.append((clock(), "the end"))
    return [(now - before, line) for (before, _), (now, line) in itertools.pairwise(moments)]


@pytest.mark.slow
@pytest.mark.parametrize("name", INPUTS)
def test_ctrl_c_is_noticed_within_the_stated_delay(name, tmp_path):
    worst = {what: max(steps(call)) for what, call in long_calls(*INPUTS[name](tmp_path))}
    print(name, max((*step, what) for what, step in worst.items()))
    assert not {what: step for what, step in worst.items() if step[0] > 3}  # docs/limits.md


def interrupt(call):
    others = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt), alarms(signal.default_int_handler, 0.1):
        call()
    for thread in set(threading.enumerate()) - others:
        thread.join(60)
        assert not thread.is_alive()


def test_ctrl_c_ends_an_endless_call_and_leaves_the_model_as_it_was():
    X, y = table(3000, 5)
    textbook, model = Perceptron(5, max_epochs=2).fit(X, y), PerceptronClassifier(warm_start=True).fit(X, y)
    before = state(textbook), state(model)
    textbook.max_epochs, model.max_iter, model.tol = 2**62, 2**62, None
    interrupt(lambda: textbook.fit(X, y))
    interrupt(lambda: model.fit(X, y))
    interrupt(lambda: bin_perceptron(X, y, 0.5, 0.01, max_epochs=2**62))
    interrupt(lambda: fit_many(X, y, range(9), max_epochs=2**62, n_jobs=2))
    assert_same(state(textbook), before[0])
    assert_same(state(model), before[1])


def ends_early(call, n_calls):
    """Makes the call, with Ctrl-C at one of the calls within it, which is where Python looks for signals."""
    returns = itertools.count()

    def watch(frame, event, _):
        ours = frame.f_globals.get("__name__", "").startswith("cperceptron")
        if ours and event in ("call", "c_return") and next(returns) == n_calls:
            raise KeyboardInterrupt

    sys.setprofile(watch)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return False


@pytest.mark.parametrize("keep", ["average", "last"])
@pytest.mark.parametrize(("method", "n_rows"), [("fit", 90), *[("partial_fit", n) for n in (1, 5, 90)]])
def test_ctrl_c_at_any_moment_leaves_the_classifier_usable(keep, method, n_rows):
    X, y = table(90, 30, 3)
    for moment in itertools.count():
        model = PerceptronClassifier(keep=keep, warm_start=True, max_iter=2).partial_fit(X, y, [0, 1, 2])
        state(model)  # fills its caches
        interrupted = ends_early(partial(getattr(model, method), -X[:n_rows], y[:n_rows]), moment)
        assert_same(state(copy.deepcopy(model)), state(model))
        check_predictions(model.partial_fit(X[:1], y[:1]), X[:2], X[:2])
        if not interrupted:
            break
    assert moment > 1
