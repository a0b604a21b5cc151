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
from cperceptron.cli import inputs, summary
from cperceptron.cli.layout import Expected
from cperceptron.table import TableModel
from cperceptron.table.column import NUMBER
from cperceptron.table.model import Tally
from cperceptron.table.source import Table


def run(args: argparse.Namespace) -> int:
    if args.out != "-":
        inputs.check_output(args.out, "--out", [args.model, args.file])
    model = load(args.model)
    if not isinstance(model, TableModel):
        raise ValueError(
            f"{args.model} was saved from Python and does not say how to read a table; "
            "use a model from `cperceptron train`"
        )
    model = model.with_missing(args.missing)
    tally = Tally()
    with ExitStack() as stack:
        out = sys.stdout.buffer if args.out == "-" else stack.enter_context(replacing(args.out))
        _write(out, model, predictions(model, args.file, args, tally, args.scores), args.scores)
    for note in summary.test_notes(tally):
        print(f"note: {note}", file=sys.stderr)
    if tally.labelled:
        accuracy = tally.right / tally.labelled
        print(f"accuracy: {accuracy:.2%} ({tally.right:,} of {tally.labelled:,} rows)", file=sys.stderr)
    return 0


def predictions(
    model: TableModel, name: str, args: argparse.Namespace, tally: Tally, scores: bool = False
) -> Iterator[tuple[Any, Any]]:
    expected = Expected(model.header, model.text_values, svmlight=model.columns is None)
    with inputs.opened(name, args, tally.findings.notes, expected) as source:
        if isinstance(source, Table) and source.header and not model.header:
            tally.findings.notes.append(
                "the first row was read as a header; the model knows its columns by place"
            )
        yield from model.batches(source, tally, scores, getattr(args, "n_jobs", None))


def _write(out: IO[bytes], model: TableModel, batches: Iterator[tuple[Any, Any]], scores: bool) -> None:
    names = ["score"] if len(model.spellings) == 2 else [f"score_{label}" for label in model.spellings]
    pending = ",".join(map(_field, ["prediction", *names * scores])) + "\n"
    labels = pa.array(map(_field, model.spellings))
    for codes, values in batches:
        fields = [labels.take(codes)]
        if scores:
            fields += [pa.array(column).cast(pa.string()) for column in values.reshape(len(codes), -1).T]
        lines = pc.binary_join_element_wise(*fields, ",").to_pylist()
        out.write((pending + "\n".join(lines) + "\n").encode())
        pending = ""  # the header waits for the first rows, so that an early error leaves no output
    out.write(pending.encode())


def _field(text: str) -> str:
    """A CSV field that a spreadsheet shows and does not run."""
    is_number = any(re.match(pattern, text) for pattern in NUMBER.values())
    if text.startswith(("=", "+", "-", "@")) and len(text) > 1 and not is_number:
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if re.search('[",;\t\r\n]', text) else text
