"""Each library's way to do a job, with what is needed to check that all did the same work."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mlpack
import numpy as np
from river import linear_model as river
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning

import cperceptron
from cperceptron.sklearn import PerceptronClassifier

from . import harness, peers

CLASSIC = {"margin": 0, "keep": "last"}
# Below this many row visits over all classes, scikit-learn's thread pool costs it more than it gains.
VISITS_WORTH_A_POOL = 1_000_000

warnings.simplefilter("ignore", ConvergenceWarning)  # running out of epochs is the point here


@dataclass(eq=False)
class Entry:
    """`epochs` and `answer` read what `call` returned. Entries with the same `rule` owe the same answer."""

    name: str
    call: Callable[[], Any]
    epochs: Callable[[Any], int] | None = None
    answer: Callable[[Any], np.ndarray] | None = None
    rule: Any = None


def race(entries, repeats, **budget):
    return harness.race({entry: entry.call for entry in entries}, repeats, **budget)


def differences(timings, epochs=None):
    """How the work in a race differed: a list of sentences, empty if it was the same."""
    found, answers = [], {}
    for entry, timing in timings.items():
        if entry.epochs and (ran := entry.epochs(timing.result)) != epochs:
            found.append(f"{entry.name} ran {ran} epochs, not {epochs}")
        if entry.rule is not None:
            answer = entry.answer(timing.result)
            name, first = answers.setdefault(entry.rule, (entry.name, answer))
            if not np.array_equal(answer, first):
                found.append(f"{name} and {entry.name} disagree")
    return found


def epochs_needed(entry):
    """We stop after an epoch with no update and scikit-learn does not, so the peers are given our count."""
    return entry.epochs(entry.call())


def weights(model):
    return np.append(model.w, model.b) if hasattr(model, "w") else np.append(model.coef_, model.intercept_)


def _rule(tie, rate, seed, shuffle):
    return tie, rate, seed if shuffle else None


def perceptron(X, y, epochs, shuffle=True):
    return Entry(
        "Perceptron",
        lambda: cperceptron.Perceptron(X.shape[1], max_epochs=epochs, shuffle=shuffle).fit(X, y),
        lambda model: model.epochs_ran,
        weights,
        _rule("positive", 0.01, 42, shuffle),
    )


def classifier(X, y, epochs, shuffle=True, multiclass="joint"):
    options = {"max_iter": epochs, "tol": None, "shuffle": shuffle, "multiclass": multiclass, **CLASSIC}
    return Entry(
        "classifier",
        lambda: PerceptronClassifier(**options).fit(X, y),
        lambda model: model.n_iter_,
        weights,
        _rule("mistake", 1.0, 0, shuffle) if isinstance(X, np.ndarray) else None,
    )


def default_rule(X, y, epochs, shuffle=True):
    return Entry(
        "default rule", lambda: PerceptronClassifier(max_iter=epochs, tol=None, shuffle=shuffle).fit(X, y)
    )


def scikit_learn(X, y, epochs, shuffle=True):
    classes = len(np.unique(y))
    n_jobs = int(os.environ["OMP_NUM_THREADS"]) if len(y) * epochs * classes >= VISITS_WORTH_A_POOL else 1
    # It has its own shuffle, rule for many classes, sparse intercept and float32 arithmetic.
    same = not shuffle and isinstance(X, np.ndarray) and X.dtype == float and classes == 2
    return Entry(
        "scikit-learn",
        lambda: linear_model.Perceptron(max_iter=epochs, tol=None, shuffle=shuffle, n_jobs=n_jobs).fit(X, y),
        lambda model: model.n_iter_,
        weights,
        _rule("mistake", 1.0, 0, shuffle) if same else None,
    )


def _codes(y):
    """Peers that take only class numbers pay for encoding other labels, as their users would."""
    return y if y.dtype.kind == "i" else np.unique(y, return_inverse=True)[1].copy()


def mlpack_fit(X, y, epochs):
    """Unshuffled only. mlpack copies an array that does not own its memory, so pass it one that does."""

    def fit():
        return mlpack.perceptron(training=X, labels=_codes(y), max_iterations=epochs)["output_model"]

    def epochs_ran(model):
        # It reports no count, but it stops early only when every row is right.
        predicted = mlpack.perceptron(input_model=model, test=X)["predictions"]
        return epochs if (predicted != _codes(y)).any() else None

    return Entry("mlpack", fit, epochs_ran)


def numba_loop(X, y, epochs, shuffle=True, *, like):
    """The same job as `like`, which is `perceptron` (with the accuracy after each epoch) or `classifier`."""
    rule = _rule("positive", 0.01, 42, shuffle) if like is perceptron else _rule("mistake", 1.0, 0, shuffle)

    def fit(y=y):
        signs = np.where(_codes(y) > 0, 1.0, -1.0)
        return peers.numba_fit(np.asarray(X), signs, epochs, *rule, accuracy=like is perceptron)

    fit(y[:0])  # visits no rows, but compiles off the clock
    return Entry("Numba", fit, lambda result: result[2], lambda result: np.append(*result[:2]), rule)


def numpy_class(X, y, epochs):
    return Entry(
        "NumPy class",
        lambda: peers.NumpyPerceptron(X.shape[1], max_epochs=epochs).fit(X, y),
        lambda model: len(model.accuracy_history),
        weights,
        _rule("positive", 0.01, 42, True),
    )


def until(X, y, r, k):
    """`bin_perceptron`, and the Numba loop, whose result ends with the number of passes."""
    signs = 2.0 * y - 1
    peers.numba_until(X, signs, r, 2.0)  # compile off the clock
    calls = {
        "bin_perceptron": lambda: cperceptron.bin_perceptron(X, y, r, k),
        "Numba": lambda: peers.numba_until(X, signs, r, k),
    }
    return [
        Entry(name, call, None, lambda result: np.append(*result[:2]), "until")
        for name, call in calls.items()
    ]


def fitted_pair(X, y):
    """Our classifier after one epoch, and scikit-learn's holding the same weights."""
    ours, theirs = classifier(X, y, 1).call(), linear_model.Perceptron()
    for name in ("coef_", "intercept_", "classes_", "n_features_in_", "feature_names_in_"):
        if hasattr(ours, name):
            setattr(theirs, name, getattr(ours, name))
    # The layout in which scikit-learn's own fit leaves them.
    theirs.coef_ = np.ascontiguousarray(
        ours.coef_, np.float32 if np.asarray(X[:1]).dtype == np.float32 else float
    )
    return ours, theirs


def predictions(X, y):
    ours, theirs = fitted_pair(X, y)
    rule = "predict" if theirs.coef_.dtype == float else None
    return [
        Entry("classifier", lambda: ours.predict(X), None, np.asarray, rule),
        Entry("scikit-learn", lambda: theirs.predict(X), None, np.asarray, rule),
    ]


def _one_at_a_time(X, y):
    """Ready-made rows: arrays for us and scikit-learn, dicts for river."""
    arrays = [(X[i : i + 1], y[i : i + 1]) for i in range(len(y))]
    return arrays, [(dict(enumerate(row)), bool(label)) for row, label in zip(X.tolist(), y, strict=True)]


def one_row_fits(X, y):
    arrays, dicts = _one_at_a_time(X, y)

    def stream(model):
        model.partial_fit(*arrays[0], classes=[0, 1])
        for row, label in arrays[1:]:
            model.partial_fit(row, label)
        return model

    def stream_river():
        model = river.Perceptron()
        for row, label in dicts:
            model.learn_one(row, label)
        return model

    def river_weights(model):
        return [*(model.weights[j] for j in range(X.shape[1])), model.intercept]

    return [
        Entry("classifier", lambda: stream(PerceptronClassifier(**CLASSIC)), None, weights, "stream"),
        Entry("scikit-learn", lambda: stream(linear_model.Perceptron()), None, weights, "stream"),
        Entry("river", stream_river, None, river_weights, "stream"),
        Entry("default rule", lambda: stream(PerceptronClassifier())),
    ]


def one_row_predictions(X, y):
    arrays, dicts = _one_at_a_time(X, y)
    ours, theirs, online = (entry.call() for entry in one_row_fits(X, y)[:3])
    calls = {
        "classifier": lambda: [ours.predict(row) for row, _ in arrays],
        "scikit-learn": lambda: [theirs.predict(row) for row, _ in arrays],
        "river": lambda: [online.predict_one(row) for row, _ in dicts],
    }
    return [Entry(name, call, None, np.ravel, "predict") for name, call in calls.items()]
