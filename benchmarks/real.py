"""Both textbook interfaces on real data, beside scikit-learn's Perceptron for the same epochs and order."""

import numpy as np

from . import data, entries, report
from .report import duration

T_SHIRT, SHIRT = 0, 6
RATE = 0.1


def run(args):
    columns = [
        "Set",
        "Through",
        "Epochs",
        "Accuracy",
        "Time",
        "scikit-learn",
        "Its time",
        "Speed-up",
        "Same work",
    ]
    table = report.Table(args, "real", "Real data: training accuracy (test accuracy)", columns)
    # The last value is the share of errors at which bin_perceptron stops.
    for name, load, k in [("banknote", _banknote, 0.01), ("sonar", _sonar, 0.3), ("shirts", _shirts, 0.15)]:
        if not report.wanted(args, name):
            continue
        parts = load(args.data)
        X, y = parts[0]
        epochs = entries.epochs_needed(entries.perceptron(X, y, 100))
        loop = entries.numba_loop(X, y, epochs, like=entries.perceptron)
        _compare(args, table, name, parts, entries.perceptron(X, y, epochs), loop, epochs, shuffle=True)
        ours, loop = entries.until(X, y, RATE, k)
        _compare(args, table, f"{name}, k={k}", parts, ours, loop, loop.call()[2], shuffle=False)
    if report.wanted(args, "sonar exact"):
        _sonar_exact(args)


def _compare(args, table, name, parts, ours, loop, epochs, shuffle):
    theirs = entries.scikit_learn(*parts[0], epochs, shuffle)
    timings = entries.race([ours, theirs, loop], args.repeats)
    cells, accuracy = [], {}
    for entry in (ours, theirs):
        weights = entry.answer(timings[entry].result)
        accuracy[entry.name] = [np.mean((X @ weights[:-1] + weights[-1] > 0) == y) for X, y in parts]
        train, *test = (f"{share:.1%}" for share in accuracy[entry.name])
        cells += [f"{train} ({test[0]})" if test else train, duration(timings[entry].seconds)]
    speedup = timings[ours].speedup_over(timings[theirs])
    same_work = report.checked(args, name, entries.differences(timings, epochs))
    record = {"name": name, "through": ours.name, "epochs": epochs, "accuracy": accuracy, "speedup": speedup}
    table.add(
        name,
        ours.name,
        epochs,
        *cells,
        report.ratio(speedup),
        same_work,
        **record,
        seconds=timings[ours].seconds,
    )


def _sonar_exact(args):
    X, y = data.sonar(args.data)
    ours, loop = entries.until(X, y, RATE, 0.001)
    timings = entries.race([ours, loop], 1)
    (w, b), passes = timings[ours].result, timings[loop].result[2]
    errors = int(np.sum((X @ w + b > 0) != y))
    faults = entries.differences(timings)
    expected = (data.SONAR_PASSES, 0, *data.SONAR_ANSWER)
    found = (passes, errors, float(w[0]), b)
    if found != expected:
        faults.append(f"expected {expected}")
    columns = ["Passes of the plain loop", "Errors", "w[0]", "b", "Time", "Exact"]
    report.Table(args, "sonar", "bin_perceptron on sonar, to zero errors", columns).add(
        *found, duration(timings[ours].seconds), report.checked(args, "sonar exact", faults), found=found
    )


def _banknote(folder):
    X, y = data.table("banknote", folder)
    return [(X, y.astype(int))]


def _sonar(folder):
    return [data.sonar(folder)]


def _shirts(_):
    split, parts = data.fashion_mnist(), []
    for X, y in (split[:2], split[2:]):
        chosen = np.isin(y, [T_SHIRT, SHIRT])
        parts.append((X[chosen], (y[chosen] == SHIRT).astype(int)))
    return parts
