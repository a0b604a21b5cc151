"""Default settings on data as people have it, with no scaler for us: accuracy, rare classes, log loss."""

from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.preprocessing import scale

from cperceptron.sklearn import PerceptronClassifier

from . import data, report

ONE_EPOCH = partial(PerceptronClassifier, max_iter=1, tol=None)


def accuracy(model, split):
    return 100 * model.score(split.X_test, split.y_test)


def auc(model, split):
    return 100 * roc_auc_score(split.y_test, model.decision_function(split.X_test))


def loss(model, split):
    return log_loss(split.y_test, model.predict_proba(split.X_test), labels=model.classes_)


def scores(make, splits, *measures):
    fits = [(make().fit(split.X, split.y), split) for split in splits]
    return [np.mean([measure(*fit) for fit in fits]) for measure in measures]


def run(args):
    for name, part in {"raw": _raw, "rare": _rare, "text": _text, "units": _units}.items():
        if report.wanted(args, f"defaults {name}"):
            part(args)


def _peer(splits):
    return partial(data.behind_scaler, LogisticRegression, splits[0].X)


def _raw(args):
    columns = ["Set", "Accuracy", "Peer", "After one epoch", "Log loss", "Peer", "Targets"]
    table, rows = report.Table(args, "raw", "Tables in their own units", columns), []

    def add(name, row, misses):
        cells = [*(f"{value:.2f}" for value in row[:3]), *(f"{value:.3f}" for value in row[3:])]
        table.add(name, *cells, report.verdict(misses), name=name, figures=list(row))

    for name, splits in data.keel(args.data, "raw"):
        ours, peer = (scores(make, splits, accuracy, loss) for make in (PerceptronClassifier, _peer(splits)))
        rows.append([ours[0], peer[0], *scores(ONE_EPOCH, splits, accuracy), ours[1], peer[1]])
        add(name, rows[-1], ["3 points"] * int(ours[0] < peer[0] - 3))
    mean = np.mean(rows, axis=0)
    met = {"accuracy": mean[0] > mean[1], "one epoch": mean[2] >= 76, "log loss": mean[3] <= 1.02 * mean[4]}
    add("Mean", mean, [name for name in met if not met[name]])


def _rare(args):
    table = report.Table(args, "rare", "Rare classes", ["Set", "AUC", "Peer", "Targets"])

    def add(name, ours, peer, least=0):
        verdict = report.verdict([f"{least:.1f}"] * int(ours < least)) if least else ""
        table.add(name, f"{ours:.2f}", f"{peer:.2f}", verdict, name=name, figures=[ours, peer])
        return ours, peer

    def both(splits):
        return [scores(make, splits, auc)[0] for make in (PerceptronClassifier, _peer(splits))]

    ours, peer = np.mean([add(name, *both(splits)) for name, splits in data.keel(args.data, "rare")], axis=0)
    add("Mean", ours, peer, peer - 1)
    add("spambase cut to 2% spam", *both(data.rare_spam(args.data)), 88)


def _text(args):
    columns = ["Set", "Accuracy", "LogisticRegression", "Log loss", "LogisticRegression", "Targets"]
    table = report.Table(args, "tfidf", "Texts as TF-IDF", columns)
    for name in "sms", "banking77", "movies":
        splits = data.splits(name, args.data)
        ours, peer = (
            scores(make, splits, accuracy, loss) for make in (PerceptronClassifier, LogisticRegression)
        )
        cells = f"{ours[0]:.2f}", f"{peer[0]:.2f}", f"{ours[1]:.3f}", f"{peer[1]:.3f}"
        table.add(
            name,
            *cells,
            report.verdict(["log loss"] * int(ours[1] > peer[1])),
            name=name,
            figures=ours + peer,
        )


def _units(args):
    columns = [
        "Set",
        "Standardised",
        "As it is",
        "Times 0.001",
        "With 2024",
        "Years",
        "Row ids",
        "Unix times",
    ]
    table = report.Table(
        args, "units", "Accuracy in other units, and beside a useless column", [*columns, "Targets"]
    )
    for name in "spambase", "wine", "penguins":
        X, y = data.table(name, args.data)
        rng, n = np.random.default_rng(0), len(y)
        useless = (
            np.full(n, 2024),
            rng.integers(1990, 2025, n),
            rng.permutation(n),
            1.7e9 + rng.integers(3e7, size=n),
        )
        forms = scale(X), X, X * 0.001, *(np.c_[X, column] for column in useless)
        row = [scores(PerceptronClassifier, data.five_splits(form, y), accuracy)[0] for form in forms]
        misses = ["a point"] * int(row[1] < row[0] - 1 or min(row[2:]) < row[1] - 1)
        table.add(name, *(f"{value:.1f}" for value in row), report.verdict(misses), name=name, figures=row)
