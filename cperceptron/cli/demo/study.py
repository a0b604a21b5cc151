"""The demo's two experiments, and the table that compares them."""

import textwrap
import time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cperceptron import Perceptron, fit_many, separability
from cperceptron.datasets import gaussians

SEEDS = (42, 0, 1, 2, 3)


class Experiment(NamedTuple):
    number: int
    name: str
    means: list[tuple[float, float]]
    variance: float


class Study(NamedTuple):
    experiment: Experiment
    X: NDArray[np.float64]
    y: NDArray[Any]
    model: Perceptron
    seconds: float
    runs: list[Perceptron]
    runs_seconds: float


EXPERIMENTS = (
    Experiment(1, "clear separation", [(1.5, 1.5), (5, 5)], 0.5),
    Experiment(2, "heavy overlap", [(3, 3), (4, 4)], 1.5),
)


def conduct(experiment: Experiment) -> Study:
    X, y = gaussians(experiment.means, experiment.variance)
    start = time.perf_counter()
    model = Perceptron(2, seed=SEEDS[0]).fit(X, y)
    middle = time.perf_counter()
    runs = fit_many(X, y, SEEDS)
    return Study(experiment, X, y, model, middle - start, runs, time.perf_counter() - middle)


def comparison(studies: list[Study]) -> str:
    try:
        verdicts = [separability(study.X, study.y) for study in studies]
    except ModuleNotFoundError as error:
        answers, notes = ["not checked"] * len(studies), [f"Separability not checked: {error}"]
    else:
        answers = [{True: "yes", False: "no", None: "undecided"}[verdict.separable] for verdict in verdicts]
        notes = [
            textwrap.fill(f"Experiment {study.experiment.number}. {verdict}", 79, subsequent_indent="  ")
            for study, verdict in zip(studies, verdicts, strict=True)
        ]
    headings, _ = zip(*_column(studies[0], ""), strict=True)
    columns = [[cell for _, cell in _column(*pair)] for pair in zip(studies, answers, strict=True)]
    table = ["".join(f"{cell:<26}" for cell in row).rstrip() for row in zip(headings, *columns, strict=True)]
    return "\n".join([*table, "", *notes])


def _column(study: Study, separable: str) -> list[tuple[str, str]]:
    experiment, X, y, model, seconds, runs, runs_seconds = study
    return [
        ("", f"Experiment {experiment.number}"),
        ("", experiment.name),
        ("  class means", " and ".join(f"({a:g}, {b:g})" for a, b in experiment.means)),
        ("  variance", f"{experiment.variance:g}"),
        ("  separable", separable),
        (f"One run (seed {SEEDS[0]})", ""),
        ("  converged", "yes" if model.converged else "no"),
        ("  epochs", str(model.epochs_ran)),
        ("  updates", f"{sum(model.updates_history):,}"),
        ("  w", f"[{model.w[0]:.6f}, {model.w[1]:.6f}]"),
        ("  b", f"{model.b:.6f}"),
        ("  final accuracy", f"{model.accuracy_history[-1]:.2%}"),
        ("  best accuracy", f"{max(model.accuracy_history):.2%}"),
        ("  misclassified points", f"{np.count_nonzero(model.predict(X) != y):,} of {len(y):,}"),
        ("  time", f"{seconds * 1000:.2f} ms"),
        (f"{len(runs)} runs ({', '.join(map(str, SEEDS))})", ""),
        ("  converged", f"{sum(run.converged for run in runs)} of {len(runs)}"),
        ("  epochs", _spread([run.epochs_ran for run in runs], "d")),
        ("  final accuracy", _spread([run.accuracy_history[-1] for run in runs], ".2%")),
        ("  best accuracy", _spread([max(run.accuracy_history) for run in runs], ".2%")),
        ("  time", f"{runs_seconds * 1000:.2f} ms"),
    ]


def _spread(values: list[float], style: str) -> str:
    low, high = min(values), max(values)
    return f"always {low:{style}}" if low == high else f"{low:{style}} to {high:{style}}"
