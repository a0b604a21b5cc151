"""Time to a good model: our default fit against the fastest default peer that is about as good as any."""

import multiprocessing
import os
import time
import warnings
from functools import partial
from statistics import geometric_mean

import numpy as np
import snapml
from scipy.sparse import csr_matrix, issparse
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.svm import LinearSVC

from cperceptron.sklearn import PerceptronClassifier

from . import data, harness, report, synthetic

OURS = "cperceptron"
CLOSE = 0.005  # to the best peer's test accuracy
MEAN_TARGET, LEAST_TARGET = 15, 3
TIME_LIMIT = 60  # seconds for one peer's fit
# A first fit can be several times too slow, since its memory is fresh. So a good peer is timed again unless
# it took both over this many seconds and over this many times as long as the fastest one.
CONTENDING_SECONDS, CONTENDING_RATIO = 3, 2.5
TEST_ROWS = 50_000


def _snap(model):
    """It fits no intercept and uses one thread, unless asked."""
    return lambda: model(fit_intercept=True, n_jobs=int(os.environ["OMP_NUM_THREADS"]), random_state=0)


# Every set comes standardised or in 0..1, so no peer needs a scaler or pays for one.
PEERS = {
    "LogisticRegression": LogisticRegression,
    "LinearSVC": partial(LinearSVC, random_state=0),
    "RidgeClassifier": RidgeClassifier,
    "SGDClassifier": partial(SGDClassifier, random_state=0),
    "Snap ML logistic": _snap(snapml.LogisticRegression),
    "Snap ML SVM": _snap(snapml.SupportVectorMachine),
}


def _synthetic(make, rows, *arguments, **options):
    X, y = make(rows + TEST_ROWS, *arguments, **options)
    return data.Split(X[:rows], y[:rows], X[rows:], y[rows:])


def _sets(folder):
    dense, sparse = (partial(_synthetic, make) for make in (synthetic.dense, synthetic.sparse))
    return {
        "1M x 20": partial(dense, 1_000_000, 20),
        "200k x 100": partial(dense, 200_000, 100),
        "20k x 1,000": partial(dense, 20_000, 1_000),
        "200k x 50, 10 classes": partial(dense, 200_000, 50, 10),
        "200k noisy sparse": partial(sparse, 200_000, columns=50_000, zipf=True),
        "a9a": partial(data.a9a, folder),
        "EWT": partial(data.ewt, folder),
        "Banking77": partial(data.banking77, folder),
        "Fashion-MNIST": data.fashion_mnist,
    }


def _for_everyone(split):
    """Snap ML takes only class numbers and `csr_matrix`."""
    classes, y = np.unique(split.y, return_inverse=True)
    X, X_test = (csr_matrix(X) if issparse(X) else X for X in (split.X, split.X_test))
    return data.Split(X, y, X_test, classes.searchsorted(split.y_test))


def run(args):
    columns = ["Set", "Threads", "Accuracy", "Best peer", "Time", "Fastest good peer", "Speed-up", "Targets"]
    table = report.Table(args, "good", "Time to a good model", columns)
    for name, load in _sets(args.data).items():
        if report.wanted(args, name):
            _measure(args, table, name, _for_everyone(load()))
    for threads in args.thread_counts if not args.only else []:
        mean = geometric_mean(row["speedup"][0] for row in table.records if row["threads"] == threads)
        verdict = report.verdict([f"{MEAN_TARGET}x"] * (mean < MEAN_TARGET))
        table.add("Geometric mean", threads, "", "", "", "", f"{report.number(mean)}x", verdict)


def _measure(args, table, name, split):
    tried = {peer: _try(make, split) for peer, make in PEERS.items()}
    finished = {peer: result for peer, result in tried.items() if result}
    best = max(finished, key=lambda peer: finished[peer]["accuracy"])
    bar = finished[best]["accuracy"] - CLOSE
    good = {peer: result["seconds"] for peer, result in finished.items() if result["accuracy"] >= bar}
    slowest = max(CONTENDING_SECONDS, CONTENDING_RATIO * min(good.values()))
    field = {peer: PEERS[peer] for peer in good if good[peer] <= slowest}
    calls = {key: partial(_fit, make, split) for key, make in {OURS: PerceptronClassifier, **field}.items()}

    for threads in args.thread_counts:
        with harness.threads(threads):
            timings = harness.race(calls, args.repeats, budget=6)
        ours = timings.pop(OURS)
        rival = min(timings, key=lambda peer: timings[peer].seconds)
        accuracy, speedup = _accuracy(ours.result, split), ours.speedup_over(timings[rival])
        misses = ["accuracy"] * (accuracy < bar) + [f"{LEAST_TARGET}x"] * (speedup[0] < LEAST_TARGET)
        results = tried | {peer: tried[peer] | {"seconds": timings[peer].seconds} for peer in timings}
        table.add(
            name,
            threads,
            f"{accuracy:.2%}",
            f"{best} {finished[best]['accuracy']:.2%}",
            report.duration(ours.seconds),
            f"{rival} {report.duration(timings[rival].seconds)}",
            report.ratio(speedup),
            report.verdict(misses),
            name=name,
            threads=threads,
            epochs=(ours.result.t_ - 1) / len(split.y),
            rival=rival,
            speedup=speedup,
            bar=bar,
            results={OURS: {"accuracy": accuracy, "seconds": ours.seconds}, **results},
        )


def _fit(make, split):
    with warnings.catch_warnings(action="ignore"):  # Some peers stop at their default `max_iter`.
        return make().fit(split.X, split.y)


def _accuracy(model, split):
    return float(np.mean(model.predict(split.X_test) == split.y_test))


def _try(make, split):
    """A peer's accuracy and time on one thread, or None past the limit, which only a process can enforce."""

    def work():
        start = time.perf_counter()
        model = _fit(make, split)
        sender.send({"seconds": time.perf_counter() - start, "accuracy": _accuracy(model, split)})

    receiver, sender = multiprocessing.Pipe(False)
    with harness.threads(1), sender:
        process = multiprocessing.get_context("fork").Process(target=work)
        process.start()
    try:
        return receiver.recv() if receiver.poll(TIME_LIMIT) else None
    finally:
        process.kill()
        process.join()
