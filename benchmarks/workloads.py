"""The rows of the speed table. Add a workload by adding a row to `workloads`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import cperceptron
from cperceptron.datasets import gaussians

from . import data, entries, peers
from .entries import Entry
from .synthetic import dense, sparse

SKLEARN, MLPACK, NUMBA, NUMPY, RIVER = "scikit-learn", "mlpack", "Numba", "NumPy class", "river"
ONE_ROW = "One row"  # These calls mostly measure scikit-learn's overhead, so they stay out of the mean.
SHAPES = {"1M x 16": (1_000_000, 16), "200k x 100": (200_000, 100), "20k x 2,000": (20_000, 2_000)}


@dataclass
class Job:
    lines: dict[Entry, list[Entry]]  # each of our interfaces, and the peers that it is compared with
    epochs: int | None = None  # that everyone must run
    reads: int = 0  # of X, for the limit
    calls: int = 1  # made by each entry; times are given for one
    default_rule: Entry | None = None


@dataclass
class Workload:
    group: str
    name: str
    load: Callable[[], Any]  # gives X, y
    job: Callable[..., Job]  # takes X, y and the peers' names
    targets: dict[str, float]  # the speed-up owed over each peer; 0 only reports it
    threads: int | None = None  # set if the target holds for one thread count; these stay out of the mean
    memory: Callable[[int], float] | None = None  # extra bytes allowed for so many rows


def fit(epochs, *interfaces, shuffle=True):
    interfaces = interfaces or [entries.classifier]

    def job(X, y, names):
        ran = min(entries.epochs_needed(interface(X, y, epochs, shuffle)) for interface in interfaces)
        makers = {
            SKLEARN: partial(entries.scikit_learn, shuffle=shuffle),
            MLPACK: entries.mlpack_fit,
            NUMPY: entries.numpy_class,
        }
        shared = [makers[name](X, y, ran) for name in names if name != NUMBA]
        lines = {}
        for interface in interfaces:
            loop = [entries.numba_loop(X, y, ran, shuffle, like=interface)] if NUMBA in names else []
            lines[interface(X, y, ran, shuffle)] = shared + loop
        default = entries.default_rule(X, y, ran, shuffle) if entries.classifier in interfaces else None
        return Job(lines, epochs=ran, reads=ran, default_rule=default)

    return job


def to_zero_errors(X, y, _):
    ours, loop = entries.until(X, y, 0.1, 0.001)
    return Job({ours: [loop]}, reads=data.SONAR_PASSES)


def many_seeds(X, y, _):
    def entry(name, call):
        def epochs(models):
            return min(len(model.accuracy_history) for model in models)

        return Entry(name, call, epochs, lambda models: list(map(entries.weights, models)), "seeds")

    ours = entry("fit_many", lambda: cperceptron.fit_many(X, y, range(100)))
    theirs = entry(NUMPY, lambda: [peers.NumpyPerceptron(2, seed=seed).fit(X, y) for seed in range(100)])
    return Job({ours: [theirs]}, epochs=100, reads=100 * 100)


def predict(X, y, _):
    ours, theirs = entries.predictions(X, y)
    return Job({ours: [theirs]}, reads=1)


def predict_rows(X, y, _):
    ours, *theirs = entries.one_row_predictions(X, y)
    return Job({ours: theirs}, calls=len(y))


def fit_rows(X, y, _):
    ours, *theirs, default = entries.one_row_fits(X, y)
    return Job({ours: theirs}, calls=len(y), default_rule=default)


def workloads(folder):
    def numbered(load):
        """Class numbers, so that no peer pays for encoding the labels."""

        def load_numbered():
            X, y = load()[:2]
            return X, np.unique(y, return_inverse=True)[1].copy()

        return load_numbered

    def experiment_2():
        return gaussians([(3, 3), (4, 4)], 1.5)

    sonar, a9a, ewt = (partial(load, folder) for load in (data.sonar, data.a9a, data.ewt))
    letter, iris = (numbered(partial(data.table, name, folder)) for name in ("letter", "iris"))
    fashion, a9a, ewt = map(numbered, (data.fashion_mnist, a9a, ewt))
    hashed, hashed_20 = partial(sparse, 400_000), partial(sparse, 200_000, 20)
    words = partial(sparse, classes=20, columns=50_000, zipf=True)
    words_20 = partial(words, 200_000)
    shapes = {name: partial(dense, *shape) for name, shape in SHAPES.items()}
    reference, both = [entries.perceptron], [entries.perceptron, entries.classifier]

    def rows(group, job, targets, loads, **rest):
        return [Workload(group, name, load, job, targets, **rest) for name, load in loads.items()]

    # fmt: off
    return [
        *rows("Textbook fit", fit(100, *reference), {SKLEARN: 5, NUMPY: 300, NUMBA: 0},
              {"experiment 2": experiment_2}),
        *rows("To zero errors", to_zero_errors, {NUMBA: 3}, {"sonar": sonar}),
        *rows("Dense, shuffled", fit(20, *both), {SKLEARN: 8, NUMBA: 2}, shapes),
        *rows("Dense, in order", fit(20, *both, shuffle=False), {SKLEARN: 3, MLPACK: 2, NUMBA: 2}, shapes),
        *rows("Dense, many classes", fit(10), {SKLEARN: 20}, {"Fashion-MNIST": fashion, "letter": letter}),
        *rows("Dense, many classes", fit(10, shuffle=False), {MLPACK: 3},
              {"Fashion-MNIST in order": fashion, "letter in order": letter}),
        *rows("One against the rest", fit(10, partial(entries.classifier, multiclass="ovr")), {SKLEARN: 10},
              {"Fashion-MNIST": fashion, "letter": letter, "EWT tags": ewt}),
        *rows("Sparse, two classes", fit(10), {SKLEARN: 3}, {"a9a": a9a, "400k hashed": hashed}),
        *rows("Sparse, many classes", fit(10), {SKLEARN: 15},
              {"EWT tags": ewt, "200k hashed, 20 classes": hashed_20, "200k Zipf, 20 classes": words_20}),
        *rows("Bulk predict", predict, {SKLEARN: 4},
              {"1M x 16": shapes["1M x 16"], "Fashion-MNIST": fashion, "400k hashed": hashed,
               "200k Zipf, 20 classes": words_20}),
        *rows("Small fit", fit(10), {SKLEARN: 20}, {"iris": iris}),
        *rows(ONE_ROW, predict_rows, {SKLEARN: 30, RIVER: 2}, {"predict": partial(dense, 1000, 10)}),
        *rows(ONE_ROW, fit_rows, {SKLEARN: 30, RIVER: 2}, {"partial_fit": partial(dense, 1000, 10)}),

        *rows("Many seeds", many_seeds, {NUMPY: 300}, {"experiment 2 x 100": experiment_2}, threads=2),
        *rows("One core", fit(100, *reference), {NUMPY: 150}, {"experiment 2": experiment_2}, threads=1),
        *rows("One core", fit(10, *reference), {SKLEARN: 3, NUMBA: 1}, shapes, threads=1,
              memory=lambda rows: 32 * rows + 20e6),
        *rows("One core", fit(10), {SKLEARN: 8}, {"50k x 100, 10 classes": partial(dense, 50_000, 100, 10)},
              threads=1),
        *rows("One core", fit(10), {SKLEARN: 6}, {"50k Zipf, 20 classes": partial(words, 50_000)},
              threads=1),
        *rows("One core", fit(10), {SKLEARN: 2}, {"200k hashed, 2 classes": partial(sparse, 200_000)},
              threads=1),
    ]
    # fmt: on
