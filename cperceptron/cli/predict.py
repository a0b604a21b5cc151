"""`cperceptron predict`: a CSV row for each input row, written batch by batch."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cperceptron import load
from cperceptron.cli.arguments import collect, with_flags
from cperceptron.cli.outputs import check_output, writing
from cperceptron.table import TableModel, arrow
from cperceptron.table.column import NUMBER
from cperceptron.table.evaluation import Evaluation
from cperceptron.table.predicting import Batch, open_for, predict_batches
from cperceptron.table.read.options import ReadOptions
from cperceptron.table.report import test_notes
from cperceptron.table.source import Table


def run(args: argparse.Namespace) -> int:
    if args.out != "-":
        check_output(args.out, "--out", [args.model, args.file])
    model = load_table_model(args.model).with_missing(args.missing)
    evaluation = Evaluation(model._labels)
    with (
        writing(args.out) as out,
        open_for(model, args.file, collect(ReadOptions, args), evaluation.findings.notes) as source,
    ):
        table = source if isinstance(source, Table) else None
        if args.copy and not table:
            raise ValueError("`copy` is for tables, and this is svmlight")
        copy = {(at := table.position(name, "copy")): table.names[at] for name in args.copy} if table else {}
        batches = predict_batches(
            model, source, evaluation, scores=args.scores, probabilities=args.probabilities, copy=[*copy]
        )
        header = [*copy.values(), *_names(model.spellings, args)]
        _write(out, header, model.spellings, batches, table.first_row if table else None)
    for note in test_notes(evaluation):
        print(f"note: {with_flags(note, args)}", file=sys.stderr)
    if evaluation.labelled:
        rows = f"{evaluation.right:,} of {evaluation.labelled:,} rows"
        majority = f"the majority class has {evaluation.majority_share:.2%}"
        print(f"accuracy: {evaluation.accuracy:.2%} ({rows}); {majority}", file=sys.stderr)
    if warning := evaluation.warning("these rows"):
        print(f"warning: {warning}", file=sys.stderr)
    return 0


def load_table_model(path: str) -> TableModel:
    model = load(path)
    if not isinstance(model, TableModel):
        raise ValueError(
            f"{path} was saved from Python and does not say how to read a table; "
            "use a model from `cperceptron train`"
        )
    return model


def _names(labels: list[str], args: argparse.Namespace) -> list[str]:
    scores = ["score"] if len(labels) == 2 else [f"score_{label}" for label in labels]
    probabilities = [f"probability_{label}" for label in labels]
    return ["prediction", *scores * args.scores, *probabilities * args.probabilities]


def _write(
    out: IO[bytes], header: list[str], labels: list[str], batches: Iterator[Batch], next_row: int | None
) -> None:
    """From `next_row` on, a row that the reader passed over gets an empty one, so that the files line up."""
    pending = ",".join(_fields(arrow.strings(header)).to_pylist()) + "\n"
    written_labels = _fields(arrow.strings(labels))
    for batch in batches:
        fields = [_fields(column.text()) for column in batch.copied]
        fields.append(written_labels.take(arrow.from_numpy(batch.predicted)))
        for values in batch.scores, batch.probabilities:
            if values is not None:
                fields += [arrow.from_numpy(x).cast(pa.string()) for x in values.reshape(len(values), -1).T]
        lines = pc.binary_join_element_wise(*fields, arrow.strings([","])[0]).to_pylist()
        if next_row is not None and batch.rows is not None:
            padded = np.full(batch.rows[-1] + 1 - next_row, "," * (len(header) - 1), object)
            padded[batch.rows - next_row] = lines
            lines, next_row = padded.tolist(), batch.rows[-1] + 1
        out.write((pending + "\n".join(lines) + "\n").encode())
        pending = ""  # the header waits for the first rows, so that an early error leaves no output
    out.write(pending.encode())


def _fields(text: Any) -> Any:
    """CSV fields that a spreadsheet shows and does not run."""
    apostrophe, quote, nothing = arrow.strings(["'", '"', ""])
    is_number = pc.match_substring_regex(text, "|".join(NUMBER.values()))
    is_formula = pc.and_not(pc.match_substring_regex(text, r"(?s)^\s*[-=+@]."), is_number)
    text = pc.if_else(is_formula, pc.binary_join_element_wise(apostrophe, text, nothing), text)
    enclosed = pc.binary_join_element_wise(quote, pc.replace_substring(text, '"', '""'), quote, nothing)
    return pc.if_else(pc.match_substring_regex(text, '[",;\t\r\n]'), enclosed, text)
