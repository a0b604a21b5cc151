"""What a run reports: one dictionary, printed as JSON or in words."""

from __future__ import annotations

import argparse
from typing import Any

from cperceptron.cli.arguments import with_flags
from cperceptron.table.encoders import KINDS
from cperceptron.table.examples import Examples
from cperceptron.table.findings import Findings
from cperceptron.table.messages import counted, listing, quoted
from cperceptron.table.model import Evaluation
from cperceptron.table.preparation import ColumnPreparation
from cperceptron.table.training import TrainingRun

_STOPS = {
    "no_updates": "the last one made no update",
    "no_progress": "progress had stalled",
    "max_iter": "that is the --max-iter limit",
}
_MAX_NOTES = 10  # in the worded summary


def report(
    args: argparse.Namespace, data: Examples, findings: Findings, trained: TrainingRun, test: Evaluation
) -> dict[str, Any]:
    preparation = data.preparation
    source: dict[str, Any]
    if isinstance(preparation, ColumnPreparation):
        names, widths = preparation.names, {kind: dict[str, int]() for kind in KINDS}
        for position, encoder in preparation.features.items():
            widths[type(encoder)][names[position]] = encoder.width
        source = {
            "label": names[preparation.label] if preparation.has_header else None,
            "label_column": preparation.label + 1,
            **{kind.summary_key: kind.summarise(widths[kind]) for kind in KINDS},
            "missing_values": findings.missing,
            "left_out": findings.left_out,
        }
    else:
        source = {"index_base": preparation.base}
    notes = findings.notes + [f"in the test file, {note}" for note in test_notes(test)]
    return {
        "model": args.model,
        "rows": trained.training.labelled,
        "unlabelled_rows": findings.unlabelled,
        "features": preparation.n_features,
        "classes": data.classes.spellings,
        **source,
        "epochs": trained.history.n_epochs,
        "stop_reason": trained.history.stop_reason,
        "train_accuracy": trained.training.accuracy,
        "test": "holdout" if args.holdout else args.test,
        "test_rows": test.labelled,
        "test_accuracy": test.accuracy,
        "notes": [with_flags(note, args) for note in notes],
    }


def test_notes(evaluation: Evaluation) -> list[str]:
    findings = evaluation.findings
    notes = list(findings.notes)
    if findings.missing:
        notes.append(_missing(findings.missing))
    if findings.unseen:
        notes.append(
            f"values that have no weight in the model were passed over: {_by_column(findings.unseen)}"
        )
    if evaluation.unknown_labels:
        notes.append(f"{counted(evaluation.unknown_labels, 'row')} had a label that the model does not know")
    return notes


def describe(report: dict[str, Any]) -> str:
    rows, features = f"{report['rows']:,} trained on", f"{report['features']:,}"
    accuracy = f"{report['train_accuracy']:.2%} on the training rows"
    if report["test"]:
        kind = "held-out" if report["test"] == "holdout" else "test"
        accuracy += f", {report['test_accuracy']:.2%} on {counted(report['test_rows'], f'{kind} row')}"
    if report["unlabelled_rows"]:
        rows += f", {report['unlabelled_rows']:,} skipped for having no label"
    if "index_base" in report:
        label = "the first number of each line (svmlight)"
        features += f", with indices from {report['index_base']}"
    else:
        label = f"column {report['label_column']}"
        label += " (no header)" if report["label"] is None else f", {quoted(report['label'])}"
        parts = [kind.describe(entry) for kind in KINDS if (entry := report[kind.summary_key])]
        features += f" ({'; '.join(parts)})"
    left_out: dict[str, list[str]] = {}
    for name, reason in report.get("left_out", {}).items():
        left_out.setdefault(reason, []).append(name)
    lines = [
        ("Label", label),
        ("Rows", rows),
        ("Features", features),
        ("Missing", report.get("missing_values") and _missing(report["missing_values"])),
        ("Left out", "; ".join(f"{listing(names)} ({reason})" for reason, names in left_out.items())),
        ("Classes", f"{len(report['classes']):,}: {listing(report['classes'])}"),
        ("Epochs", f"{report['epochs']:,}, stopped because {_STOPS[report['stop_reason']]}"),
        ("Accuracy", accuracy),
        *(("Note", note) for note in report["notes"][:_MAX_NOTES]),
        ("Note", len(report["notes"]) > _MAX_NOTES and "--json lists more notes"),
        ("Model", report["model"]),
    ]
    return "\n".join(f"{title:<10}{text}" for title, text in lines if text)


def _missing(counts: dict[str, int]) -> str:
    return f"{counted(sum(counts.values()), 'missing number')} took the training mean: {_by_column(counts)}"


def _by_column(counts: dict[str, int]) -> str:
    shown = ", ".join(f"{n:,} in {quoted(name)}" for name, n in [*counts.items()][:4])
    return shown + f" and more in {counted(len(counts) - 4, 'other column')}" * (len(counts) > 4)
