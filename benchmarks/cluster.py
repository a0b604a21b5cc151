"""Training on Dask: memory over Parquet files, speed on workers, and accuracy and traffic by partitions."""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet
from dask_ml.wrappers import Incremental
from distributed import Client, LocalCluster
from sklearn.linear_model import Perceptron

from cperceptron._linear.options import Options
from cperceptron._linear.state import TrainingState
from cperceptron.dask import DaskPerceptronClassifier
from cperceptron.dask.partitions import Plan, Shard, read
from cperceptron.sklearn import PerceptronClassifier

from . import data, harness, report
from .synthetic import NOISE

WIDTH, FILE_ROWS = 100, 50_000  # 40 MB a file
MOST_MEMORY, MOST_LOSS, LEAST_SCALING, LEAST_SPEEDUP = 1e9, 0.01, 1.6, 5
PARTITIONS = 8
SIZES = [(40_000, 2, 10), (400_000, 2, 10), (4_000_000, 2, 10), (4_000_000, 10, 5)]  # rows, classes, passes
LARGE_ROWS = 1_000_000  # The targets for speed apply from here.
OPEN = """
import json, re, sys, time
import dask.dataframe as dd
from cperceptron.dask import DaskPerceptronClassifier

def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])

frame, ends = dd.read_parquet(sys.argv[1:]), []
"""
READ = """
for _ in range(4):
    frame.map_partitions(lambda part: part.shape[1], meta=(None, int)).compute()
print(peak())
"""
TRAIN = """
model = DaskPerceptronClassifier(max_iter=3, callback=lambda *_: ends.append(time.perf_counter()))
model.fit(frame.drop(columns="label"), frame["label"])
test = frame.partitions[0]
print(json.dumps([peak(), (ends[-1] - ends[0]) / 2, model.score(test.drop(columns="label"), test["label"])]))
"""


def run(args):
    parts = {"memory": _memory, "partitions": _partitions, "sorted": _sorted}
    for name, part in parts.items():
        if report.wanted(args, f"cluster {name}"):
            part(args)
    _speed(args)


@contextmanager
def _cluster(workers):
    quiet = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": None}
    quiet["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # Its health check takes any free port.
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **quiet) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def _rows(seed, rows, classes=2):
    """As in `synthetic.dense`, but every seed's rows follow the same rule."""
    rng = np.random.default_rng([1, seed])
    X = rng.standard_normal((rows, WIDTH))
    y = (X @ np.random.default_rng(0).standard_normal((WIDTH, classes))).argmax(axis=1)
    return X, (y + (rng.random(rows) < NOISE) * rng.integers(1, classes, rows)) % classes


def _cut(X, partitions):
    return da.from_array(X, chunks=(-(-X.shape[0] // partitions), -1), name=False, asarray=False)


def _memory(args):
    columns = [
        "Files",
        "On disk",
        "Threads",
        "Peak memory",
        "Only reading",
        "A round",
        "Accuracy",
        "Under 1 GB",
    ]
    table = report.Table(args, "cluster_memory", "Parquet files on Dask's local threads", columns)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number:03}.parquet") for number in range(100)]
        for seed, path in enumerate(paths):
            X, y = _rows(seed, FILE_ROWS)
            named = {f"x{j}": column for j, column in enumerate(np.ascontiguousarray(X.T))}
            pyarrow.parquet.write_table(pa.table({**named, "label": y}), path, use_dictionary=False)
        for some, threads in (paths[:10], args.threads), (paths, args.threads), (paths, 1):
            env = os.environ | {"DASK_NUM_WORKERS": str(threads)}
            reading, (peak, seconds, accuracy) = (
                json.loads(subprocess.check_output([sys.executable, "-c", OPEN + script, *some], env=env))
                for script in (READ, TRAIN)
            )
            size = sum(path.stat().st_size for path in some)
            table.add(
                len(some),
                f"{size / 1e9:.1f} GB",
                threads,
                report.megabytes(peak),
                report.megabytes(reading),
                report.duration(seconds),
                f"{accuracy:.1%}",
                report.verdict(["memory"] * (peak >= MOST_MEMORY)),
                size=size,
                threads=threads,
                peaks=[peak, reading],
                seconds=seconds,
                accuracy=accuracy,
            )


def _partitions(args):
    columns = ["Data", "Partitions", "Accuracy", "Rounds", "A round", "Bytes a round", "Within a point"]
    title = "By the number of partitions, on two workers"
    table = report.Table(args, "cluster_partitions", title, columns)
    with _cluster(2) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # These sets start on the client.
        for name in "fashion-mnist", "a9a":
            X, y, X_test, y_test = data.splits(name, args.data)[0]
            (alone,) = harness.race({name: partial(PerceptronClassifier().fit, X, y)}).values()
            best, epochs = alone.result.score(X_test, y_test), alone.result.n_iter_
            table.add(name, "no Dask", f"{best:.2%}", epochs, report.duration(alone.seconds / epochs), "", "")
            for partitions in 2, 8, 64, 256:
                model, seconds, traffic = _metered_fit(client, _cut(X, partitions), y)
                accuracy = model.score(X_test, y_test)
                table.add(
                    name,
                    partitions,
                    f"{accuracy:.2%}",
                    model.n_iter_,
                    report.duration(seconds),
                    f"{traffic / 1e3:,.0f} kB",
                    report.verdict(["accuracy"] * (accuracy < best - MOST_LOSS)) if partitions == 8 else "",
                    name=name,
                    partitions=partitions,
                    accuracies=[accuracy, best],
                    seconds=seconds,
                    traffic=traffic,
                )


def _metered_fit(client, X, y):
    """The model, a round's median seconds, and its mean bytes on Linux's loopback interface."""
    readings = []

    def meter(*_):
        readings.append((time.perf_counter(), psutil.net_io_counters(pernic=True)["lo"].bytes_sent))

    model = _on(client, DaskPerceptronClassifier(callback=meter).fit, X, y)
    seconds, traffic = np.diff(readings, axis=0).T
    return model, np.median(seconds), traffic.mean()


def _sorted(args):
    columns = ["Data", "Shuffled", "Sorted", "In 24 runs", "In 240 runs"]
    table = report.Table(args, "cluster_sorted", f"Accuracy by row order, {PARTITIONS} partitions", columns)
    for name in "fashion-mnist", "a9a", "letter":
        X, y, X_test, y_test = data.splits(name, args.data)[0]
        rng, by_label = np.random.default_rng(0), y.argsort(kind="stable")
        orders = [rng.permutation(len(y)), by_label]
        for runs in (np.array_split(by_label, count) for count in (24, 240)):
            orders.append(np.concatenate([runs[at] for at in rng.permutation(len(runs))]))
        models = (DaskPerceptronClassifier().fit(_cut(X[order], PARTITIONS), y[order]) for order in orders)
        found = [model.score(X_test, y_test) for model in models]
        table.add(name, *(f"{accuracy:.2%}" for accuracy in found), name=name, accuracies=found)


def _on(client, function, *arguments):
    with dask.config.set(scheduler=client):
        return function(*arguments)


def _made_on(client, rows, classes):
    """X and y, made and held by the workers."""
    each = rows // PARTITIONS
    made = [dask.delayed(_rows, nout=2)(seed, each, classes) for seed in range(PARTITIONS)]
    X = da.concatenate([da.from_delayed(X, (each, WIDTH), float) for X, _ in made])
    y = da.concatenate([da.from_delayed(y, (each,), int) for _, y in made])
    held = client.persist([X, y])
    client.gather(client.compute([array.sum() for array in held]))  # waits for them
    return held


def _incremental(X, y, classes, passes):
    model = Incremental(Perceptron(), random_state=0)
    for _ in range(passes):
        model.partial_fit(X, y, classes=np.arange(classes))
    return model.estimator_


def _bare_rounds(blocks, classes):
    """The training tasks of a round with no Dask, on one thread and on two: how well the machine scales."""
    shards = [
        Shard(Plan(np.arange(classes), Options(margin=0), 0), n, read(n, block))
        for n, block in enumerate(blocks)
    ]
    start = shards[0].train(TrainingState.blank(np.arange(classes), WIDTH).weights, 0).weights.branch()

    def train(threads):
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(lambda shard: shard.train(start, 1), shards))

    return {threads: partial(train, threads) for threads in (1, 2)}


def _speed(args):
    names = {"{1:,} x {0}, {2} classes, {3} passes".format(WIDTH, *size): size for size in SIZES}
    chosen = {name: size for name, size in names.items() if report.wanted(args, f"cluster speed {name}")}
    if not chosen:
        return
    columns = [
        "Data",
        "No Dask",
        "One worker",
        "Two workers",
        "Over one",
        "Bare threads",
        "Incremental",
        "Over it",
    ]
    title = f"Fits on {PARTITIONS} partitions that the workers hold"
    table = report.Table(args, "cluster_speed", title, [*columns, "Accuracy, and its", "Checks", "Targets"])
    with _cluster(1) as one, _cluster(2) as two:
        for name, size in chosen.items():
            _race(args, table, name, one, two, *size)


def _race(args, table, name, one, two, rows, classes, passes):
    options = {"max_iter": passes, "tol": None}
    on_one, on_two = (_made_on(client, rows, classes) for client in (one, two))
    blocks = [_rows(seed, rows // PARTITIONS, classes) for seed in range(PARTITIONS)]
    whole = map(np.concatenate, zip(*blocks, strict=True))
    calls = {
        "alone": partial(PerceptronClassifier(**options).fit, *whole),
        "one": partial(_on, one, DaskPerceptronClassifier(**options).fit, *on_one),
        "two": partial(_on, two, DaskPerceptronClassifier(**options).fit, *on_two),
        "peer": partial(_on, two, _incremental, *on_two, classes, passes),
    }
    calls |= _bare_rounds(blocks, classes)
    alone, single, double, peer, in_turn, at_once = harness.race(
        calls, args.repeats, budget=12, least=1, most=5
    ).values()
    scaling, speedup = double.speedup_over(single), double.speedup_over(peer)
    test = _rows(PARTITIONS, 20_000, classes)
    accuracies = [timing.result.score(*test) for timing in (double, peer)]
    faults = ["the weights depend on the workers"] * (
        not np.array_equal(single.result.coef_, double.result.coef_)
    )
    faults += ["stopped early"] * (double.result.n_iter_ != passes)
    misses = ["scaling"] * (scaling[0] < LEAST_SCALING) + ["speed"] * (speedup[0] < LEAST_SPEEDUP)
    table.add(
        name,
        *(report.duration(timing.seconds) for timing in (alone, single, double)),
        report.ratio(scaling),
        report.ratio(at_once.speedup_over(in_turn)),
        report.duration(peer.seconds),
        report.ratio(speedup),
        "{:.1%}, {:.1%}".format(*accuracies),
        report.checked(args, name, faults),
        report.verdict(misses) if rows >= LARGE_ROWS else "",
        name=name,
        seconds=[timing.seconds for timing in (alone, single, double, peer)],
        accuracies=accuracies,
    )
