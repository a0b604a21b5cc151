"""`cperceptron train`: check the flags, train, and only then write."""

from __future__ import annotations

import argparse
import io
import json
import os
import sys

import pyarrow as pa

from cperceptron._support import threads
from cperceptron._support.files import replacing
from cperceptron._support.progress import epoch_bar
from cperceptron.cli import summary
from cperceptron.cli.arguments import collect, naming_options, with_flags
from cperceptron.cli.outputs import check_output, check_plot, picture
from cperceptron.table import training
from cperceptron.table.examples import ExampleOptions
from cperceptron.table.read.options import ReadOptions
from cperceptron.table.report import row_kind


def run(args: argparse.Namespace, given: set[str]) -> int:
    """Only the flags that were `given` count, since the defaults depend on --kernel."""
    with naming_options():
        options = training.fit_options({name: getattr(args, name) for name in given & training.FIT_OPTIONS})
    check_files(args)
    pa.set_cpu_count(threads.count(args.n_jobs))
    progress = epoch_bar(options.max_iter) if sys.stderr.isatty() else None
    reading, columns = collect(ReadOptions, args), collect(ExampleOptions, args)
    model, history = training.run(args.file, args.test, reading, columns, options, progress)
    report = {"model": args.model, **model.report}
    report["notes"] = [with_flags(note, args) for note in report["notes"]]

    with replacing(args.plot) if args.plot else io.BytesIO() as file:
        if args.plot:
            from cperceptron.plot.report import report_figure

            file.write(picture(report_figure(report, row_kind(report["test"]), history), args.plot))
        model.save(args.model)
    print(json.dumps(report) if args.json else summary.describe(report))
    return 0


def check_files(args: argparse.Namespace) -> None:
    if args.test is not None and args.test != "-":
        os.stat(args.test)
    if args.test == args.file == "-":
        raise ValueError("standard input can be the training file or the test file, not both")
    check_output(args.model, "--model", [args.file, args.test])
    if args.plot:
        check_plot(args.plot, [args.file, args.test, args.model])
