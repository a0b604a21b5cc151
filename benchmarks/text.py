"""Free text, as whole processes: accuracy and speed beside other classifiers, growth, and wide tables."""

import csv
import json
import sys
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from . import harness, report
from .processes import COMMAND, output, peak_memory, scratch_folder
from .synthetic import short_texts

ROWS, MOST_GROWTH, MOST_COLUMN_SECONDS = 1_000_000, 12, 1e-3
ACCURACY = {"SMS": 0.988, "Banking77": 0.895, "Movie reviews": 0.775}
SPEEDUP = {"LinearSVC": 3, "fastText": 2}
LEVEL = 0.003  # accuracies this close count as level
# Each peer is judged by the setting that does best on the test rows, which favours it.
SETTINGS = {
    "LinearSVC": [{"ngrams": 1}, {"ngrams": 2}],
    "fastText": [
        {"epoch": epochs, "lr": 0.5, "wordNgrams": ngrams, "dim": 50, "bucket": 200_000}
        for epochs in (5, 25, 50)
        for ngrams in (1, 2)
    ],
    "Vowpal Wabbit": [
        f"--loss_function {loss} --ngram {ngrams} --passes 10 -l {rate}"
        for loss, rate in (("logistic", 2), ("squared", 0.5))
        for ngrams in (1, 2)
    ],
}
LARGE_FASTTEXT = [{"epoch": epochs, "lr": 0.1, "wordNgrams": 1, "dim": 10} for epochs in (1, 2, 5)]


def run(args):
    parts = {
        "accuracy": _accuracy,
        "banking": _banking,
        "million": _million,
        "growth": _growth,
        "wide": _wide,
    }
    with scratch_folder() as folder:
        for title, part in parts.items():
            if report.wanted(args, f"text {title}"):
                part(args, folder)


def _ours(folder, training, test=None):
    flags = ["--label", "label", "--model", folder / "model.npz", "--json", *["--test", test] * bool(test)]
    return [*COMMAND, "train", training, *flags]


def _peer(name, settings, folder, *files):
    script = Path(__file__).with_name("text_peers.py")
    return [sys.executable, "-P", script, name, json.dumps(settings), files[0], folder, *files[1:]]


def _our_accuracy(folder, splits):
    return mean(json.loads(output(*_ours(folder, *files)))["test_accuracy"] for files in splits)


def _peer_accuracies(name, settings, folder, splits):
    return [mean(json.loads(output(*_peer(name, s, folder, *files))) for files in splits) for s in settings]


def _save(folder, name, frames):
    paths = [folder / f"{name}-{part}.csv" for part in ("training", "test")]
    for frame, path in zip(frames, paths, strict=True):
        frame[["text", "label"]].to_csv(path, index=False)
    return paths


def _splits(name, data, folder):
    """Pairs of a training file and a test file. fastText does not shuffle, so the rows come shuffled."""
    if name == "Banking77":
        frames = [pd.read_csv(data / f"text/banking77-{part}.csv") for part in ("train", "test")]
        frames = [f.rename(columns={"category": "label"}).sample(frac=1, random_state=0) for f in frames]
        return [_save(folder, name, frames)]
    if name == "SMS":
        path = data / "text/SMSSpamCollection"
        frame = pd.read_csv(path, sep="\t", names=["label", "text"], quoting=csv.QUOTE_NONE)
    else:
        frame = pd.read_csv(data / "text/movie-reviews.csv")
    split = partial(train_test_split, frame, test_size=0.3, stratify=frame.label)
    return [_save(folder, f"{name}-{seed}", split(random_state=seed)) for seed in range(5)]


def _generated(folder, rows):
    texts, labels = short_texts(rows + 20_000)
    frame = pd.DataFrame({"text": texts, "label": labels})
    return _save(folder, str(rows), [frame[:rows], frame[rows:]])


def _accuracy(args, folder):
    columns = ["Set", "cperceptron", *SETTINGS, "Target", "Verdict"]
    table = report.Table(args, "text_accuracy", "Test accuracy on text", columns)
    for name, target in ACCURACY.items():
        splits = _splits(name, args.data, folder)
        ours = _our_accuracy(folder, splits)
        peers = [max(_peer_accuracies(peer, SETTINGS[peer], folder, splits)) for peer in SETTINGS]
        misses = ["target"] * (ours < target) + ["best peer"] * (ours < max(peers) - LEVEL)
        cells = [f"{accuracy:.2%}" for accuracy in (ours, *peers)]
        table.add(name, *cells, f"{target:.1%}", report.verdict(misses), name=name, accuracies=[ours, *peers])


def _banking(args, folder):
    (files,) = _splits("Banking77", args.data, folder)
    _speed(args, folder, "Banking77", files, {"LinearSVC": [{"ngrams": 2}], "fastText": SETTINGS["fastText"]})


def _million(args, folder):
    settings = {"LinearSVC": [{"ngrams": 2}], "fastText": LARGE_FASTTEXT}
    _speed(args, folder, f"{ROWS:,} short texts", _generated(folder, ROWS), settings)


def _speed(args, folder, title, files, settings):
    """The settings are in order of cost. A peer is timed with the first that is level with its best."""
    commands, chosen = {"cperceptron": _ours(folder, files[0])}, {"cperceptron": ""}
    accuracies = {"cperceptron": _our_accuracy(folder, [files])}
    for peer, candidates in settings.items():
        found = _peer_accuracies(peer, candidates, folder, [files])
        at = next(at for at, accuracy in enumerate(found) if accuracy >= max(found) - LEVEL)
        commands[peer] = _peer(peer, candidates[at], folder, files[0])
        accuracies[peer], chosen[peer] = found[at], candidates[at]
    timings = harness.race({k: partial(output, *c) for k, c in commands.items()}, args.repeats, budget=10)
    columns = ["Classifier", "Setting", "Test accuracy", "Time", "Our speed-up (range)", "Target"]
    table = report.Table(args, "text_speed", f"{title}, from file to model, {args.threads} threads", columns)
    for name, timing in timings.items():
        cells = [name, chosen[name], f"{accuracies[name]:.2%}", report.duration(timing.seconds), "", ""]
        if name in SPEEDUP:
            speedup = timings["cperceptron"].speedup_over(timing)
            verdict = report.verdict(["speed"] * (speedup[0] < SPEEDUP[name]))
            cells[-2:] = report.ratio(speedup), f"{SPEEDUP[name]}x: {verdict}"
        table.add(*cells, data=title, name=name, seconds=timing.seconds, accuracy=accuracies[name])


def _growth(args, folder):
    columns = ["Texts", "train", "Growth", "Peak memory", "Growth", f"At most {MOST_GROWTH}x"]
    table = report.Table(args, "text_growth", f"Growth on text, {args.threads} threads", columns)
    commands = {rows: _ours(folder, _generated(folder, rows)[0]) for rows in (ROWS // 100, ROWS // 10, ROWS)}
    peaks = {rows: peak_memory(*command) for rows, command in commands.items()}
    timings = harness.race({rows: partial(output, *c) for rows, c in commands.items()}, args.repeats or 3)
    for rows in commands:
        seconds, peak, fewer = timings[rows].seconds, peaks[rows], rows // 10
        growth = (
            {"time": seconds / timings[fewer].seconds, "memory": peak / peaks[fewer]}
            if fewer in peaks
            else {}
        )
        time, memory = [f"{report.number(factor)}x" for factor in growth.values()] or ["", ""]
        verdict = report.verdict([name for name, factor in growth.items() if factor > MOST_GROWTH])
        cells = report.duration(seconds), time, report.megabytes(peak), memory, verdict * bool(growth)
        table.add(f"{rows:,}", *cells, rows=rows, seconds=seconds, peak=peak)


def _wide(args, folder):
    rng, width, path = np.random.default_rng(0), 3000, folder / "wide.csv"
    columns = ["Values", "train", "A column", f"At most {report.duration(MOST_COLUMN_SECONDS)} a column"]
    table = report.Table(args, "text_wide", f"{width:,} columns of categories and 60 rows", columns)
    for values in ["red", "green", "blue"], ["A1", "B2", "C3"]:
        frame = pd.DataFrame(rng.choice(values, (60, width))).add_prefix("column ")
        frame.assign(label=rng.choice(["no", "yes"], 60)).to_csv(path, index=False)
        (timing,) = harness.race({"ours": partial(output, *_ours(folder, path))}, args.repeats or 3).values()
        each = timing.seconds / width
        cells = report.duration(timing.seconds), report.duration(each)
        verdict = report.verdict(["speed"] * (each > MOST_COLUMN_SECONDS))
        table.add(", ".join(values), *cells, verdict, values=values, seconds=timing.seconds)
