"""The kernel perceptron on raw columns, against StandardScaler then SVC. Both have default settings."""

from functools import partial
from statistics import geometric_mean

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from cperceptron.sklearn import KernelPerceptronClassifier

from . import data, harness, report
from .report import duration, megabytes, number

LETTER_TARGET, FASHION_TARGET, FASHION_MEMORY = 0.95, 0.89, 2e9
FIT_MEAN, FIT_LEAST, PREDICT_MEAN, MOST_UNDER_PEER = 6, 3, 30, 0.005


def peer():
    return make_pipeline(StandardScaler(), SVC())


def run(args):
    for name, part in [("xor", _xor), ("raw", _raw), ("letter", _letter), ("fashion", _fashion)]:
        if report.wanted(args, f"kernel accuracy {name}"):
            part(args)
    _speed(args)
    _growth(args)


def _target(args, name, ours, theirs, wanted, met):
    columns = ["Set", "cperceptron", "SVC", "Target", ""]
    table = report.Table(args, "kernel accuracy", f"Kernel: {name}", columns)
    table.add(name, ours, theirs, wanted, "met" if met else "**missed**", name=name, ours=ours, theirs=theirs)


def _mean_accuracy(make, splits):
    return np.mean([make().fit(s.X, s.y).score(s.X_test, s.y_test) for s in splits])


def _xor(args):
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    fits = (KernelPerceptronClassifier(random_state=seed).fit(X, y) for seed in range(100))
    solved = sum(fit.score(X, y) == 1 for fit in fits)
    _target(args, "XOR, seeds solved", solved, "", 100, solved == 100)


def _raw(args):
    sets = [splits for _, splits in data.keel(args.data, "raw")]
    ours, theirs = (
        np.array([_mean_accuracy(make, s) for s in sets]) for make in (KernelPerceptronClassifier, peer)
    )
    name = f"Mean of {len(sets)} tables (ahead on {np.sum(ours > theirs)})"
    _target(
        args, name, f"{ours.mean():.2%}", f"{theirs.mean():.2%}", "above SVC", ours.mean() > theirs.mean()
    )


def _letter(args):
    ours = _mean_accuracy(KernelPerceptronClassifier, data.splits("letter", args.data))
    _target(args, "Letter", f"{ours:.2%}", "", f"{LETTER_TARGET:.0%}", ours >= LETTER_TARGET)


def _fashion(args):
    split = data.fashion_mnist()
    model, seconds, memory = _one_fit(split)
    accuracy, memory = model.score(split.X_test, split.y_test), (memory or 0) + split.X.nbytes
    ours = f"{accuracy:.2%} in {duration(seconds)} and {megabytes(memory)}, X included"
    _target(
        args, "Fashion-MNIST", ours, "", "89% in 2 GB", accuracy >= FASHION_TARGET and memory < FASHION_MEMORY
    )


def _one_fit(split):
    model, timings = KernelPerceptronClassifier(), {}
    memory = harness.extra_memory(
        lambda: timings.update(harness.race({"fit": partial(model.fit, split.X, split.y)}, 1, budget=0))
    )
    return model, timings["fit"].seconds, memory


def _fashion_20k(_):
    split = data.fashion_mnist()
    return split._replace(X=split.X[:20_000], y=split.y[:20_000])


SPEED_SETS = {
    "letter": lambda folder: data.splits("letter", folder)[0],
    "magic": lambda folder: dict(data.keel(folder, "raw"))["magic"][0],
    "a9a": data.a9a,
    "fashion-20k": _fashion_20k,
}


def _timed(args, model, split, least):
    """The seconds of fit and of predict, and the accuracy."""
    fit, predict = (
        harness.race({"call": call}, args.repeats, budget=2, least=least)["call"]
        for call in (partial(model.fit, split.X, split.y), partial(model.predict, split.X_test))
    )
    return np.array([fit.seconds, predict.seconds]), np.mean(predict.result == split.y_test)


def _speed(args):
    columns = [
        "Set",
        "Threads",
        "Accuracy",
        "SVC's",
        "fit",
        "SVC's",
        "Speed-up",
        "predict",
        "SVC's",
        "Speed-up",
    ]
    table = report.Table(args, "kernel speed", "Kernel: speed", [*columns, "Targets"])
    speedups = {count: [] for count in args.thread_counts}
    for name, load in SPEED_SETS.items():
        if not report.wanted(args, f"kernel speed {name}"):
            continue
        split = load(args.data)
        # StandardScaler cannot centre sparse rows. SVC has one thread, whatever it is allowed.
        dense = data.Split(*(part.toarray() if hasattr(part, "toarray") else part for part in split))
        theirs, their_accuracy = _timed(args, peer(), dense, least=1)
        for count in sorted(args.thread_counts):
            with harness.threads(count):
                ours, accuracy = _timed(args, KernelPerceptronClassifier(), split, least=2)
            speedups[count].append(speedup := theirs / ours)
            misses = ["accuracy"] * int(accuracy < their_accuracy - MOST_UNDER_PEER)
            times = zip(
                map(duration, ours), map(duration, theirs), (f"{number(x)}x" for x in speedup), strict=True
            )
            table.add(
                *(name, count, f"{accuracy:.1%}", f"{their_accuracy:.1%}"),
                *(cell for cells in times for cell in cells),
                report.verdict(misses + ["fit"] * int(speedup[0] < FIT_LEAST)),
                name=name,
                threads=count,
                accuracy=[accuracy, their_accuracy],
                seconds=[ours.tolist(), theirs.tolist()],
            )
    for count, found in sorted(speedups.items()):
        if len(found) == len(SPEED_SETS):
            fit, predict = map(geometric_mean, zip(*found, strict=True))
            verdict = report.verdict(["fit"] * (fit < FIT_MEAN) + ["predict"] * (predict < PREDICT_MEAN))
            table.add(
                "Geometric mean", count, *[""] * 4, f"{number(fit)}x", "", "", f"{number(predict)}x", verdict
            )


def _sphere(n_rows, flipped):
    """Twenty normal columns. The class is whether the first five lie in a ball, with some labels flipped."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows + 10_000, 20))
    y = (np.square(X[:, :5]).sum(axis=1) < 4.35) ^ (rng.random(len(X)) < flipped)
    return data.Split(X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:])


def _growth(args):
    columns = ["Rows", "Labels flipped", "fit", "Memory beyond X", "Support vectors", "Epochs", "Accuracy"]
    table = report.Table(args, "kernel growth", f"Kernel: many rows, {args.threads} threads", columns)
    for flipped in 0.1, 0:
        for n_rows in 100_000, 1_000_000:
            if report.wanted(
                args, name := f"kernel growth {'noisy' if flipped else 'clean'} {n_rows:,} rows"
            ):
                split = _sphere(n_rows, flipped)
                model, seconds, memory = _one_fit(split)
                accuracy = model.score(split.X_test, split.y_test)
                support = f"{len(model.support_):,}" + " (the limit)" * model.max_support_reached_
                cells = f"{n_rows:,}", f"{flipped:.0%}", duration(seconds), megabytes(memory), support
                table.add(*cells, model.n_iter_, f"{accuracy:.1%}", name=name, seconds=seconds, memory=memory)
