"""Test accuracy and fit time, with default settings on every side. Only the peers get a scaler."""

from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression, Perceptron, SGDClassifier

from cperceptron.sklearn import PerceptronClassifier

from . import data, entries, report
from .entries import Entry

OURS, PEER = "cperceptron", "scikit-learn Perceptron"
MODELS = {
    OURS: PerceptronClassifier,
    PEER: Perceptron,
    "averaged SGDClassifier": partial(SGDClassifier, average=True, random_state=0),
    "LogisticRegression": LogisticRegression,
}
MOST_UNDER_PEER = 0.005
FASHION_TARGET, FASHION_SPEEDUP = 0.84, 8


def run(args):
    columns = ["Set", *MODELS, "Epochs", "Speed-up on Perceptron", "Targets"]
    table = report.Table(args, "accuracy", f"Test accuracy and fit time, {args.threads} threads", columns)
    scores = [_measure(args, table, name) for name in data.TWELVE if report.wanted(args, name)]
    if len(scores) == len(data.TWELVE):
        mean = {model: np.mean([score[model] for score in scores]) for model in MODELS}
        outcome = report.verdict(["the peers"] if mean[OURS] < max(mean.values()) else [])
        table.add(
            "Mean of twelve",
            *(f"{v:.2%}" for v in mean.values()),
            "",
            "",
            outcome,
            name="mean",
            accuracy=mean,
        )
    if report.wanted(args, "fashion-mnist"):
        _measure(args, table, "fashion-mnist", FASHION_TARGET, FASHION_SPEEDUP)
    _separable(args)


def _measure(args, table, name, least_accuracy=0.0, least_speedup=1):
    splits = data.splits(name, args.data)

    def fit_all(make):
        scaled = make is not PerceptronClassifier and name != "fashion-mnist"  # whose pixels are 0..1
        return [(data.behind_scaler(make, s.X) if scaled else make()).fit(s.X, s.y) for s in splits]

    field = [Entry(model, partial(fit_all, make)) for model, make in MODELS.items()]
    timings = {entry.name: t for entry, t in entries.race(field, args.repeats, budget=0.5, least=1).items()}
    seconds = {model: timing.seconds / len(splits) for model, timing in timings.items()}
    accuracy = {
        model: np.mean([fit.score(s.X_test, s.y_test) for fit, s in zip(timing.result, splits, strict=True)])
        for model, timing in timings.items()
    }
    epochs = np.mean([fit.n_iter_ for fit in timings[OURS].result])
    speedup = timings[OURS].speedup_over(timings[PEER])
    misses = ["accuracy"] * int(accuracy[OURS] < max(least_accuracy, accuracy[PEER] - MOST_UNDER_PEER))
    misses += ["time"] * (speedup[0] < least_speedup)
    table.add(
        name,
        *(f"{accuracy[model]:.1%} in {report.duration(seconds[model])}" for model in MODELS),
        f"{epochs:.0f}",
        report.ratio(speedup),
        report.verdict(misses),
        name=name,
        accuracy=accuracy,
        seconds=seconds,
        epochs=epochs,
        speedup=speedup,
    )
    return accuracy


def _separable(args):
    table = report.Table(
        args, "separable", "Separable sets solved, of 100 seeds", ["Set", OURS, PEER, "Target"]
    )
    for name, (X, y) in data.SEPARABLE.items():
        if report.wanted(args, f"separable {name}"):
            ours, theirs = (
                sum(MODELS[model](random_state=seed).fit(X, y).score(X, y) == 1 for seed in range(100))
                for model in (OURS, PEER)
            )
            table.add(
                name, ours, theirs, report.verdict(["100"] if ours < 100 else []), name=name, solved=ours
            )
