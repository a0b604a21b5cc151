"""`cperceptron train`: read, prepare, fit, test, and only then write."""

from __future__ import annotations

import argparse
import dataclasses
import io
import json
import os
import sys
from contextlib import nullcontext
from pathlib import Path

import pyarrow as pa

from cperceptron._linear.learner import Learner
from cperceptron._linear.options import Options
from cperceptron._linear.training import fit
from cperceptron._support import threads
from cperceptron._support.extras import require
from cperceptron._support.files import replacing
from cperceptron._support.progress import epoch_bar
from cperceptron.cli import examples, inputs, summary
from cperceptron.cli.layout import Expected
from cperceptron.cli.predict import predictions
from cperceptron.table import TableModel
from cperceptron.table.features import Findings
from cperceptron.table.model import Tally
from cperceptron.table.source import Table


def run(args: argparse.Namespace) -> int:
    options = _options(args)
    _check_files(args)
    pa.set_cpu_count(threads.count(args.n_jobs))

    findings = Findings()
    label_name = [args.label] if args.label and not args.label.isdecimal() else []
    with inputs.opened(args.file, args, findings.notes, Expected(label_name)) as source:
        read = examples.from_table if isinstance(source, Table) else examples.from_svmlight
        data = read(source, args, findings)
    X, y = (data.X, data.y) if data.training is None else (data.X[data.training], data.y[data.training])
    with epoch_bar(options.max_iter) if sys.stderr.isatty() else nullcontext() as on_epoch:
        learner = fit(X, y, options, on_epoch=on_epoch)
    model = TableModel(learner, data.preparation, data.classes)

    right = learner.predict(data.X, args.n_jobs) == data.y
    test = Tally()
    if data.training is not None:
        test = Tally(int(right[~data.training].sum()), len(right) - len(y))
        right = right[data.training]
    elif args.test:
        for _ in predictions(model, args.test, args, test):
            pass
        if not test.labelled:
            raise ValueError(f"{args.test}: no row has a label to test against")

    picture = _draw(learner, args.plot) if args.plot else b""
    with replacing(args.plot) if args.plot else io.BytesIO() as file:
        file.write(picture)
        model.save(args.model)
    report = summary.report(args, data, findings, learner, float(right.mean()), test)
    print(json.dumps(report) if args.json else summary.describe(report))
    return 0


def _options(args: argparse.Namespace) -> Options:
    try:
        return Options(**{field.name: getattr(args, field.name) for field in dataclasses.fields(Options)})
    except ValueError as error:  # it begins with the option's name in Python
        name, _, complaint = str(error).partition(" ")
        flag = {"random_state": "seed", "n_jobs": "jobs"}.get(name, name.replace("_", "-"))
        raise ValueError(f"--{flag} {complaint}") from None


def _check_files(args: argparse.Namespace) -> None:
    if args.test and args.test != "-":
        os.stat(args.test)
    if args.test == args.file == "-":
        raise ValueError("standard input can be the training file or the test file, not both")
    inputs.check_output(args.model, "--model", [args.file, args.test])
    if args.plot:
        inputs.check_output(args.plot, "--plot", [args.file, args.test, args.model])
        if Path(args.plot).suffix.lower() not in {".png", ".svg", ".pdf", ".jpg", ".jpeg"}:
            raise ValueError(f"--plot: {args.plot} must end in .png, .svg, .pdf or .jpg")
        require("matplotlib", "plot")


def _draw(learner: Learner, name: str) -> bytes:
    from matplotlib.figure import Figure

    from cperceptron.plot import accuracy

    figure, picture = Figure(layout="constrained"), io.BytesIO()
    accuracy(learner, ax=figure.subplots())
    figure.savefig(picture, format=Path(name).suffix[1:].lower(), dpi=150)
    return picture.getvalue()
