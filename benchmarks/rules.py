"""What the default rule, the penalties and the calibration cost."""

import os
from functools import partial
from unittest import mock

import numpy as np
from sklearn import linear_model

from cperceptron._linear import training
from cperceptron.sklearn import PerceptronClassifier

from . import entries, harness, report
from .synthetic import dense, sparse

EPOCHS = 10
MOST_EPOCH_COST, MOST_CALIBRATION = 1.3, 0.1
SHAPES = {"1M x 16": (1_000_000, 16), "200k x 100": (200_000, 100), "20k x 2,000": (20_000, 2_000)}
SHAPES["50k x 100, 10 classes"] = (50_000, 100, 10)
WORDS = partial(sparse, 50_000, columns=50_000, zipf=True)
PENALISED = {
    "50k x 100": (partial(dense, 50_000, 100), 3),
    "50k Zipf": (WORDS, 3),
    "20k x 100, 10 classes": (partial(dense, 20_000, 100, 10), 8),
    "20k Zipf, 10 classes": (partial(sparse, 20_000, 10, columns=50_000, zipf=True), 8),
}


def run(args):
    _epochs(args)
    _penalties(args)


def _fit(X, y, **options):
    return lambda: PerceptronClassifier(max_iter=EPOCHS, tol=None, **options).fit(X, y)


def _epochs(args):
    columns = ["Rows", "Classic", "Default over classic", "Calibration's share of a default fit", "Targets"]
    title = f"{EPOCHS} default epochs on sizes that differ a millionfold, and classic ones on standardised"
    table = report.Table(args, "rule_cost", title, columns)
    for name, shape in SHAPES.items():
        if report.wanted(args, f"epochs {name}"):
            X, y = dense(*shape)
            raw = X * 10 ** np.linspace(-3, 3, X.shape[1])
            calls = {"classic": _fit(X, y, **entries.CLASSIC), "default": _fit(raw, y)}
            timings = harness.race(calls, args.repeats, budget=2, least=5)
            cost, share = timings["classic"].speedup_over(timings["default"]), _calibration_share(raw, y)
            misses = ["epoch"] * (cost[0] > MOST_EPOCH_COST) + ["calibration"] * (share > MOST_CALIBRATION)
            cells = report.duration(timings["classic"].seconds), f"{cost[0]:.2f}x", f"{share:.1%}"
            table.add(name, *cells, report.verdict(misses), name=name, cost=cost, calibration=share)


def _calibration_share(X, y):
    with mock.patch.object(training, "_calibrated", wraps=training._calibrated) as calibrate:
        whole = harness.race({"fit": lambda: PerceptronClassifier().fit(X, y)}, 1)["fit"]
    return (
        harness.race({"it": partial(training._calibrated, *calibrate.call_args.args)})["it"].seconds
        / whole.seconds
    )


def _penalties(args):
    columns = ["Rows", "Penalty", "Classic", "Speed-up / target", "Default rule", "Its speed-up", "Targets"]
    table = report.Table(args, "penalties", f"Penalties against scikit-learn, {EPOCHS} epochs", columns)
    for name, (load, target) in PENALISED.items():
        if not report.wanted(args, f"penalties {name}"):
            continue
        X, y = load()
        for penalty in None, "l2", "l1", "elasticnet":
            jobs = int(os.environ["OMP_NUM_THREADS"])
            peer = partial(linear_model.Perceptron, penalty=penalty, max_iter=EPOCHS, tol=None, n_jobs=jobs)
            calls = {
                "classic": _fit(X, y, penalty=penalty, **entries.CLASSIC),
                "default": _fit(X, y, penalty=penalty),
                "peer": lambda peer=peer, X=X, y=y: peer().fit(X, y),
            }
            timings = harness.race(calls, args.repeats)
            classic, default = (
                timings[ours].speedup_over(timings["peer"]) for ours in ("classic", "default")
            )
            table.add(
                name,
                penalty,
                report.duration(timings["classic"].seconds),
                f"{report.ratio(classic)} / {target}",
                report.duration(timings["default"].seconds),
                report.ratio(default),
                report.verdict(["classic"] * (classic[0] < target)) if penalty else "",
                name=name,
                penalty=penalty,
                speedups=[classic, default],
            )
