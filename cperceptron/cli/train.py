"""`cperceptron train`: read, prepare, fit, test, and only then write."""

from __future__ import annotations

import argparse
import io
import json
import os
import sys
from contextlib import nullcontext
from pathlib import Path

import pyarrow as pa

from cperceptron._linear.options import Options
from cperceptron._support import threads
from cperceptron._support.extras import require
from cperceptron._support.files import replacing
from cperceptron._support.progress import epoch_bar
from cperceptron.cli import summary
from cperceptron.cli.arguments import collect
from cperceptron.cli.outputs import check_output
from cperceptron.cli.predict import predictions
from cperceptron.table.column import NotANumberError
from cperceptron.table.examples import ExampleOptions, Examples, prepare
from cperceptron.table.findings import Findings
from cperceptron.table.read import open_file
from cperceptron.table.read.options import Hints, ReadOptions
from cperceptron.table.training import TrainingRun, fit_examples


def run(args: argparse.Namespace) -> int:
    options = collect(Options, args)
    _check_files(args)
    pa.set_cpu_count(threads.count(args.n_jobs))

    findings = Findings()
    data = _read(args, findings)
    with epoch_bar(options.max_iter) if sys.stderr.isatty() else nullcontext() as on_epoch:
        trained = fit_examples(data, options, on_epoch)
    test = trained.holdout  # empty with --test, which excludes --holdout
    if args.test:
        for _ in predictions(trained.model, args.test, args, test):
            pass
        if not test.labelled:
            raise ValueError(f"{args.test}: no row has a label to test against")

    picture = _draw(trained, args.plot) if args.plot else b""
    with replacing(args.plot) if args.plot else io.BytesIO() as file:
        file.write(picture)
        trained.model.save(args.model)
    report = summary.report(args, data, findings, trained, test)
    print(json.dumps(report) if args.json else summary.describe(report))
    return 0


def _read(args: argparse.Namespace, findings: Findings) -> Examples:
    hints = Hints(names=[args.label] if args.label and not args.label.isdecimal() else [], labelled=True)
    try:
        with open_file(args.file, collect(ReadOptions, args), hints, findings.notes) as source:
            return prepare(source, collect(ExampleOptions, args), findings)
    except NotANumberError as error:
        advice = "correct it, or use --missing WORD, --text COLUMN, --ignore COLUMN or --decimal"
        raise ValueError(f"{error}; {advice}") from None


def _check_files(args: argparse.Namespace) -> None:
    if args.test and args.test != "-":
        os.stat(args.test)
    if args.test == args.file == "-":
        raise ValueError("standard input can be the training file or the test file, not both")
    check_output(args.model, "--model", [args.file, args.test])
    if args.plot:
        check_output(args.plot, "--plot", [args.file, args.test, args.model])
        if Path(args.plot).suffix.lower() not in {".png", ".svg", ".pdf", ".jpg", ".jpeg"}:
            raise ValueError(f"--plot: {args.plot} must end in .png, .svg, .pdf or .jpg")
        require("matplotlib", "plot")


def _draw(trained: TrainingRun, name: str) -> bytes:
    from matplotlib.figure import Figure

    from cperceptron.plot import accuracy

    figure, picture = Figure(layout="constrained"), io.BytesIO()
    accuracy(trained.history, ax=figure.subplots())
    figure.savefig(picture, format=Path(name).suffix[1:].lower(), dpi=150)
    return picture.getvalue()
