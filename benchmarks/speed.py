"""The speed table: every workload against its peers, its targets and its limit."""

import subprocess
import sys
from functools import partial
from statistics import geometric_mean, median

from . import entries, harness, peers, report
from .report import duration, number
from .workloads import ONE_ROW, SKLEARN, workloads

NEAR_LIMIT = 1.25
MEAN_TARGET = 10
IMPORT_TARGET = 0.020
COLUMNS = ["Workload", "Through", "Epochs", "Time", "Default rule", "Speed-up (range) / target"]
COLUMNS += ["Limit", "Memory", "Same work", "Targets"]


def run(args):
    for threads in args.thread_counts:
        table = report.Table(args, "speed", f"Speed, {threads} thread{'s' * (threads > 1)}", COLUMNS)
        with harness.threads(threads):
            for workload in workloads(args.data):
                if workload.threads in (None, threads) and report.wanted(args, _title(workload)):
                    _measure(args, table, workload, threads)
        _means(args, [record for record in table.records if record["threads"] == threads], threads)
    if report.wanted(args, "import"):
        _import_time(args)


def _title(workload):
    return f"{workload.group}: {workload.name}"


def _measure(args, table, workload, threads):
    X, y = workload.load()
    job = workload.job(X, y, list(workload.targets))
    field = [entry for ours, theirs in job.lines.items() for entry in (ours, *theirs)]
    timings = entries.race(filter(None, [*field, job.default_rule]), args.repeats)
    faults = entries.differences(timings, job.epochs)
    same_work = report.checked(args, _title(workload), faults)
    limit = _limit(X, job.reads, threads) if job.reads else None

    for ours, theirs in job.lines.items():
        seconds = timings[ours].seconds / job.calls
        default = timings[job.default_rule].seconds / job.calls if job.default_rule else None
        default = default if ours.name == "classifier" else None
        speedups = {peer.name: timings[ours].speedup_over(timings[peer]) for peer in theirs}
        memory = harness.extra_memory(ours.call)

        short = [name for name, target in workload.targets.items() if speedups[name][0] < target]
        at_limit = bool(short and limit and not workload.threads and seconds <= NEAR_LIMIT * limit)
        misses = [] if at_limit else short
        if workload.memory and memory is not None and memory > workload.memory(len(y)):
            misses.append(f"memory ({report.megabytes(workload.memory(len(y)))})")
        if faults:
            misses.append("same work")
        table.add(
            _title(workload),
            ours.name,
            job.epochs or "",
            duration(seconds),
            duration(default) if default else "",
            "; ".join(
                f"{name} {report.ratio(speedups[name])}" + (f" / {target}" if target else "")
                for name, target in workload.targets.items()
            ),
            f"{duration(limit)} ({number(seconds / limit)}x)" if limit else "",
            report.megabytes(memory),
            same_work,
            "met, at the limit" if at_limit and not misses else report.verdict(misses),
            group=workload.group,
            name=workload.name,
            through=ours.name,
            threads=threads,
            in_mean=not workload.threads and workload.group != ONE_ROW and SKLEARN in speedups,
            epochs=job.epochs,
            seconds=seconds,
            samples={
                entry.name: [s / job.calls for s in timings[entry].samples] for entry in (ours, *theirs)
            },
            default_rule_seconds=default,
            speedups=speedups,
            targets=workload.targets,
            limit_seconds=limit,
            extra_bytes=memory,
            met=not misses,
        )


def _limit(X, reads, threads):
    """The best sample, on one thread if that is quicker: a slack limit would pass rows that are short."""
    peers.read(X, 1, threads)  # compile off the clock
    calls = {count: partial(peers.read, X, reads, count) for count in {1, threads}}
    return min(min(timing.samples) for timing in harness.race(calls, budget=0.2).values())


def _means(args, records, threads):
    groups = {}
    for record in records:
        if record["in_mean"]:
            groups.setdefault(record["group"], []).append(record["speedups"][SKLEARN][0])
    if not groups:
        return
    by_group = geometric_mean(map(geometric_mean, groups.values()))
    by_line = geometric_mean(speedup for group in groups.values() for speedup in group)
    outcome = "not judged under --only" if args.only else "met" if by_group >= MEAN_TARGET else "**missed**"
    print(
        f"\nGeometric mean against scikit-learn: {number(by_group)}x over {len(groups)} kinds of workload"
        f" (target {MEAN_TARGET}: {outcome}); {number(by_line)}x with every line counted alike."
    )
    args.results.setdefault("mean", []).append({"threads": threads, "by_group": by_group, "by_line": by_line})


def _import_time(args):
    code = "import numpy, time; t = time.perf_counter(); import cperceptron; print(time.perf_counter() - t)"
    # The first run fills the file cache.
    samples = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(8)][1:]
    report.Table(args, "import", "Import", ["Import", "Added to NumPy's", "Range", "Under 20 ms"]).add(
        "cperceptron",
        duration(median(samples)),
        f"{duration(min(samples))} to {duration(max(samples))}",
        "met" if median(samples) < IMPORT_TARGET else "**missed**",
        samples=samples,
    )
