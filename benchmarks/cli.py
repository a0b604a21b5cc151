"""The command line as whole processes: from a CSV file to a saved model, growth, memory and accuracy."""

import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.csv

from . import harness, report
from .processes import COMMAND, output, peak_memory, scratch_folder
from .synthetic import dense

ROWS, WIDTH = 1_000_000, 20
LEAST_SPEEDUP, MOST_GROWTH = 3, 12
PEER = """
import pickle, sys
import pandas
from sklearn.linear_model import Perceptron
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

table = pandas.read_csv(sys.argv[1])
X, y = table.iloc[:, :-1], table.iloc[:, -1]
model = make_pipeline(StandardScaler(), Perceptron()).fit(X, y)
with open(sys.argv[2], "wb") as file:
    pickle.dump(model, file)
if sys.argv[3:]:
    print(model.score(X, y))
"""
PUBLIC = [  # the file, its flags, and the accuracy to reach
    ("tables/penguins.csv", ["--label", "species", "--holdout", "0.3"], 0.97),
    ("tables/spambase.data", ["--holdout", "0.3"], 0.91),
    ("tables/letter-recognition.data", ["--label", "1", "--holdout", "0.3"], 0.76),
    ("svmlight/a9a", ["--test", "svmlight/a9a.t"], 0.845),
]


def run(args):
    with scratch_folder() as folder:
        for title, part in ("cli speed", _speed), ("cli growth", _growth), ("cli accuracy", _accuracy):
            if report.wanted(args, title):
                part(args, folder)


def _csv(folder, rows):
    path = folder / f"{rows}.csv"
    if not path.exists():
        X, y = dense(rows, WIDTH)
        columns = {f"x{j}": X[:, j].round(6) for j in range(WIDTH)}
        pyarrow.csv.write_csv(pa.table({**columns, "label": y}), path)
    return path


def _train(path, *flags):
    return [*COMMAND, "train", path, "--model", path.with_suffix(".npz"), "--json", *flags]


def _speed(args, folder):
    columns = [
        "Rows",
        "cperceptron train",
        "pandas and scikit-learn",
        "Speed-up (range)",
        "Training accuracy",
    ]
    title = f"From a CSV of {WIDTH} columns to a saved model, {args.threads} threads"
    table = report.Table(args, "cli_speed", title, [*columns, f"At least {LEAST_SPEEDUP}x"])
    for rows in 1_000, ROWS:
        path = _csv(folder, rows)
        ours, peer = _train(path), [sys.executable, "-c", PEER, path, folder / "peer.pickle"]
        calls = {"ours": lambda c=ours: output(*c), "peer": lambda c=peer: output(*c)}
        accuracies = json.loads(output(*ours))["train_accuracy"], float(output(*peer, "score"))  # warms up
        mine, theirs = harness.race(calls, args.repeats or 5).values()
        speedup = mine.speedup_over(theirs)
        table.add(
            f"{rows:,}",
            report.duration(mine.seconds),
            report.duration(theirs.seconds),
            report.ratio(speedup),
            "{:.1%} against {:.1%}".format(*accuracies),
            report.verdict(["speed"] * (speedup[0] < LEAST_SPEEDUP)),
            rows=rows,
            seconds=[mine.seconds, theirs.seconds],
            speedup=speedup,
            accuracies=accuracies,
        )


def _growth(args, folder):
    columns = ["Rows", "train", "Growth", "Peak memory", "Allowed", "predict", "Its peak memory", "Targets"]
    table = report.Table(args, "cli_growth", f"Growth of the command line, {args.threads} threads", columns)
    before = None
    for rows in ROWS // 10, ROWS, ROWS * 10:
        path = _csv(folder, rows)
        predict = [*COMMAND, "predict", path.with_suffix(".npz"), path, "--out", folder / "out.csv"]
        commands = {"train": _train(path), "predict": predict}
        peak, predict_peak = (peak_memory(*command) for command in commands.values())
        calls = {
            key: lambda c=command: subprocess.run(c, check=True, capture_output=True)
            for key, command in commands.items()
        }
        training, predicting = (t.seconds for t in harness.race(calls, args.repeats, budget=3).values())
        growth, allowed = before and training / before, 3 * 8 * rows * (WIDTH + 1) + 300e6
        table.add(
            f"{rows:,}",
            report.duration(training),
            f"{report.number(growth)}x" if growth else "",
            report.megabytes(peak),
            report.megabytes(allowed),
            report.duration(predicting),
            report.megabytes(predict_peak),
            report.verdict(["growth"] * ((growth or 0) > MOST_GROWTH) + ["memory"] * (peak >= allowed)),
            rows=rows,
            seconds=[training, predicting],
            peaks=[peak, predict_peak],
        )
        before = training


def _accuracy(args, folder):
    columns = ["File", "Test accuracy", "Over seeds 0 to 9", "Target", "Verdict"]
    table = report.Table(args, "cli_accuracy", "The command line's defaults on public data", columns)
    for name, flags, target in PUBLIC:
        path = (args.data / name).resolve(strict=True)
        flags = [args.data / flag if "/" in flag else flag for flag in flags]
        command = [*COMMAND, "train", path, "--model", folder / "model.npz", "--json", *flags]
        found = [json.loads(output(*command, "--seed", seed))["test_accuracy"] for seed in range(10)]
        table.add(
            path.name,
            f"{found[0]:.2%}",
            f"{sum(found) / len(found):.2%} ({min(found):.2%} to {max(found):.2%})",
            f"{target:.1%}",
            report.verdict(["accuracy"] * (found[0] < target)),
            name=path.name,
            accuracies=found,
        )
