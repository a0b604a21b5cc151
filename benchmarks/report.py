"""Printing: the header, and Markdown tables that also collect their figures for --json."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import psutil
from threadpoolctl import threadpool_info

import cperceptron

PEERS = ["numpy", "scipy", "scikit-learn", "mlpack", "numba", "river", "snapml"]


def header(args):
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    memory = psutil.virtual_memory().total / 2**30
    blas = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    args.results["setup"] = {
        "Hardware": f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB",
        "Build": f"cperceptron {cperceptron.__version__} ({cperceptron.isa()}), "
        f"Python {platform.python_version()}, {platform.system()}",
        "Peers": ", ".join(f"{name} {version(name)}" for name in PEERS),
        "BLAS": ", ".join(
            sorted({f"{p['internal_api']} {p['version']} ({p.get('architecture')})" for p in blas})
        ),
    }
    for name, text in args.results["setup"].items():
        print(f"- {name}: {text}", flush=True)


class Table:
    """Prints each row as it comes, under a heading that appears with the first."""

    def __init__(self, args, key, title, columns):
        self.heading = f"\n### {title}\n\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}\n"
        self.records = args.results.setdefault(key, [])

    def add(self, *cells, **record):
        cells = (str(cell).replace("|", r"\|") for cell in cells)
        print(f"{self.heading}| {' | '.join(cells)} |", flush=True)
        self.heading = ""
        if record:
            self.records.append(record)


def wanted(args, name):
    return args.only.lower() in name.lower()


def checked(args, name, faults):
    """The cell for a row's checks. A failed one also makes the command fail at its end."""
    args.faults += [f"{name}: {fault}" for fault in faults]
    return f"**FAILED: {'; '.join(faults)}**" if faults else "ok"


def verdict(misses):
    return f"**missed** {', '.join(misses)}" if misses else "met"


def number(value):
    return f"{value:,.0f}" if value >= 99.5 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{number(seconds * scale)} {unit}"


def ratio(speedup):
    """Formats what `Timing.speedup_over` returns."""
    middle, low, high = map(number, speedup)
    return f"{middle}x" if low == high else f"{middle}x ({low}-{high})"


def megabytes(size):
    return "" if size is None else f"{size / 1e6:.1f} MB"
