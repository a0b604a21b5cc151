"""`python -m benchmarks SUITE` calls `run(args)` in benchmarks/SUITE.py."""

import argparse
import importlib
import json
import os
import pkgutil
import sys
from pathlib import Path
from unittest import mock


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description="See docs/benchmarks.md.")
    parser.add_argument("suites", nargs="*", default=["good"], metavar="SUITE", help="default: good")
    parser.add_argument("--data", type=Path, default=Path("data"), metavar="FOLDER", help="the public sets")
    parser.add_argument("--only", default="", metavar="TEXT", help="only rows whose name holds this text")
    parser.add_argument("--threads", type=positive, metavar="N", help="default: 2; good and speed also use 1")
    parser.add_argument("--repeats", type=positive, metavar="N", help="default: as many as time allows")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every figure here")
    args = parser.parse_args()
    args.thread_counts = [args.threads] if args.threads else [2, 1]
    args.threads, args.results, args.faults = args.thread_counts[0], {}, []

    load_blas()
    from . import harness, report

    modules = {module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])}
    suites = [
        importlib.import_module(f"benchmarks.{name}") if name in modules else None for name in args.suites
    ]
    for name, suite in zip(args.suites, suites, strict=True):
        if not hasattr(suite, "run"):
            parser.error(f"there is no suite named {name!r}")

    report.header(args)
    try:
        for suite in suites:
            with harness.threads(args.threads):
                suite.run(args)
    except FileNotFoundError as error:
        sys.exit(f"{error}\ndocs/benchmarks.md lists the files that --data must hold.")
    finally:
        if args.json:
            args.json.write_text(json.dumps(args.results, indent=1, default=float))
    if args.faults:
        sys.exit("\nFailed checks:\n" + "\n".join(args.faults))


def load_blas():
    """Give each peer its quicker kernel; every copy of OpenBLAS reads these variables as it loads.

    A pinned kernel slows NumPy and SciPy, but helps mlpack, whose older copy does not know recent processors.
    """
    names = [name for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE") if name in os.environ]
    pinned = {name: os.environ.pop(name) for name in names}
    importlib.import_module("scipy.linalg")
    with mock.patch.dict(os.environ, pinned):
        importlib.import_module("mlpack")


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


if __name__ == "__main__":
    main()
