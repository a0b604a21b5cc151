"""Fit and predict along one axis at a time, looking for cases slower than a peer and for cliffs."""

import numpy as np
import pandas as pd
import polars as pl
from scipy.sparse import csr_array, issparse

from . import entries, report, synthetic
from .report import number

ALLOWANCE = 50e-6  # seconds a call by which a peer may be quicker
CLIFF = 1.5
INPUTS = {
    "float64": lambda X: X,
    "float32": lambda X: X.astype(np.float32),
    "Fortran": np.asfortranarray,
    "pandas": pd.DataFrame,
    "Polars": pl.DataFrame,
    "CSR": csr_array,
}
LABELS = {
    "int": lambda y: y,
    "float": lambda y: y.astype(float),
    "str": lambda y: np.array(["ham", "spam"])[y],
    "object": lambda y: np.array(["ham", "spam"], object)[y],
}
BASE = {
    "rows": 20_000,
    "width": 32,
    "classes": 2,
    "epochs": 5,
    "noise": 0.05,
    "input": "float64",
    "labels": "int",
}
AXES = {  # the values, and where the other settings differ from BASE
    "width": (
        [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 257, 1000, 4096, 10_000],
        {},
    ),
    "classes": ([2, 3, 4, 5, 8, 9, 16, 17, 26, 32, 33, 64, 65, 100, 300, 1000], {"rows": 5_000}),
    "rows": (
        [10, 30, 100, 300, 1000, 3000, 10**4, 30_000, 10**5, 300_000, 10**6, 10**7],
        {"width": 8, "epochs": 2},
    ),
    "epochs": ([1, 2, 3, 5, 10, 30, 100], {}),
    "noise": ([0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4], {}),
    "input": (list(INPUTS), {}),
    "labels": (list(LABELS), {}),
}
JOBS = ["Perceptron", "classifier", "in order", "predict"]


def run(args):
    for axis, (values, settings) in AXES.items():
        title = (
            f"Sweep of {axis}, {args.threads} threads: ns a row and epoch, and speed-up on the fastest peer"
        )
        table = report.Table(args, "sweep", title, [axis, *JOBS, "Same work", "Flags"])
        neighbour = None
        for value in values:
            if not report.wanted(args, f"{axis}={value}"):
                continue
            jobs, faults = _measure(args, **{**BASE, **settings, axis: value})
            flags = [f"{name} slower than {job['peer']}" for name, job in jobs.items() if job["slower"]]
            if neighbour:
                flags += _cliffs(axis, *neighbour, value, jobs)
            if not neighbour or not isinstance(value, str):  # kinds are all compared with the first
                neighbour = value, jobs
            cells = {
                name: f"{number(j['ns'])}, {number(j['speedup'])}x {j['peer']}" for name, j in jobs.items()
            }
            table.add(
                value,
                *(cells.get(name, "") for name in JOBS),
                report.checked(args, f"{axis}={value}", faults),
                "; ".join(f"**{flag}**" for flag in flags),
                axis=axis,
                value=value,
                jobs=jobs,
                flags=flags,
            )


def _measure(args, rows, width, classes, epochs, noise, input, labels):
    rows = min(rows, max(2_000, 5_000_000 // width)) if width > BASE["width"] else rows
    X, y = synthetic.dense(rows, width, classes, noise)
    X, y = INPUTS[input](X), LABELS[labels](y)
    plain_loop_can = classes == 2 and not issparse(X)

    def fits(interface, shuffle):
        ran = entries.epochs_needed(interface(X, y, epochs, shuffle))
        field = [interface(X, y, ran, shuffle), entries.scikit_learn(X, y, ran, shuffle)]
        if plain_loop_can:
            field.append(entries.numba_loop(X, y, ran, shuffle, like=interface))
        if not shuffle and not issparse(X):
            field.append(entries.mlpack_fit(X, y, ran))
        return field, ran

    fields = {"Perceptron": fits(entries.perceptron, True)} if plain_loop_can else {}
    fields["classifier"] = fits(entries.classifier, True)
    fields["in order"] = fits(entries.classifier, False)
    fields["predict"] = entries.predictions(X, y), 1

    jobs, faults = {}, []
    for name, (field, ran) in fields.items():
        timings = entries.race(field, args.repeats, budget=0.05, least=2 if rows < 10**6 else 1, most=4)
        faults += entries.differences(timings, ran)
        # So few and short samples are mostly disturbed upwards, so the best one stands for each.
        ours, *theirs = (min(timings[entry].samples) for entry in field)
        jobs[name] = {
            "ns": 1e9 * ours / (rows * ran),
            "seconds": ours,
            "peer": field[1 + np.argmin(theirs)].name,
            "speedup": min(theirs) / ours,
            "slower": ours > min(theirs) + ALLOWANCE,
        }
    return jobs, faults


def _cliffs(axis, value_before, before, value, jobs):
    """Where the cost rose by CLIFF times more than the work did, or fell that much although the work grew."""
    work = value / value_before if axis in ("width", "classes", "rows", "epochs") else 1
    cost = "seconds" if axis in ("rows", "epochs") else "ns"
    for name in (name for name in jobs if name in before):
        change = jobs[name][cost] / before[name][cost]
        if change > CLIFF * work or (work > 1 and change < 1 / CLIFF):
            yield f"cliff: {name} {number(change)}x"
