"""`cperceptron predict`: a CSV row for each input row, written batch by batch."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from cperceptron import load
from cperceptron._support.files import replacing
from cperceptron.cli import summary
from cperceptron.cli.arguments import collect, with_flags
from cperceptron.cli.outputs import check_output
from cperceptron.table import TableModel, arrow
from cperceptron.table.column import NUMBER, NotANumberError
from cperceptron.table.model import Evaluation, predict_batches
from cperceptron.table.read import open_file
from cperceptron.table.read.options import Hints, ReadOptions
from cperceptron.table.source import Table


def run(args: argparse.Namespace) -> int:
    if args.out != "-":
        check_output(args.out, "--out", [args.model, args.file])
    model = load(args.model)
    if not isinstance(model, TableModel):
        raise ValueError(
            f"{args.model} was saved from Python and does not say how to read a table; "
            "use a model from `cperceptron train`"
        )
    model = model.with_missing(args.missing)
    evaluation = Evaluation()
    with ExitStack() as stack:
        out = sys.stdout.buffer if args.out == "-" else stack.enter_context(replacing(args.out))
        _write(out, model, predictions(model, args.file, args, evaluation), args.scores)
    for note in summary.test_notes(evaluation):
        print(f"note: {with_flags(note, args)}", file=sys.stderr)
    if evaluation.labelled:
        rows = f"{evaluation.right:,} of {evaluation.labelled:,} rows"
        print(f"accuracy: {evaluation.accuracy:.2%} ({rows})", file=sys.stderr)
    return 0


def predictions(
    model: TableModel, name: str, args: argparse.Namespace, evaluation: Evaluation
) -> Iterator[tuple[Any, Any]]:
    """For `predict`, and for the test file of `train`."""
    testing, notes = args.command == "train", evaluation.findings.notes
    hints = Hints(names=model.header, values=model.text_values, labelled=testing, svmlight=not model.columns)
    scores, n_jobs = (False, args.n_jobs) if testing else (args.scores, None)
    try:
        with open_file(name, collect(ReadOptions, args), hints, notes) as source:
            yield from predict_batches(model, source, evaluation, scores, n_jobs)
    except NotANumberError as error:
        raise ValueError(f"{error}; correct it, or use --missing WORD or --decimal") from None
    if isinstance(source, Table) and source.header and not model.header:
        notes.append("the first row was read as a header; the model knows its columns by place")
    if isinstance(source, Table) and source.first_skipped_row and not testing:
        notes.append(f"rows without data get no prediction; the first is row {source.first_skipped_row}")


def _write(out: IO[bytes], model: TableModel, batches: Iterator[tuple[Any, Any]], scores: bool) -> None:
    names = ["score"] if len(model.spellings) == 2 else [f"score_{label}" for label in model.spellings]
    pending = ",".join(map(_field, ["prediction", *names * scores])) + "\n"
    labels = arrow.strings(map(_field, model.spellings))
    for codes, values in batches:
        fields = [labels.take(arrow.from_numpy(codes))]
        if scores:
            fields += [arrow.from_numpy(row).cast(pa.string()) for row in values.reshape(len(codes), -1).T]
        lines = pc.binary_join_element_wise(*fields, arrow.strings([","])[0]).to_pylist()
        out.write((pending + "\n".join(lines) + "\n").encode())
        pending = ""  # the header waits for the first rows, so that an early error leaves no output
    out.write(pending.encode())


def _field(text: str) -> str:
    """A CSV field that a spreadsheet shows and does not run."""
    is_number = any(re.match(pattern, text) for pattern in NUMBER.values())
    if text.startswith(("=", "+", "-", "@")) and len(text) > 1 and not is_number:
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if re.search('[",;\t\r\n]', text) else text
