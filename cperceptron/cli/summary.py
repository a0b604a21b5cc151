"""What a run reports: one dictionary, printed as JSON or in words."""

from __future__ import annotations

import argparse
from typing import Any

from cperceptron._linear.learner import Learner
from cperceptron.cli.examples import Examples
from cperceptron.table.column import quoted
from cperceptron.table.features import Findings, Indicators
from cperceptron.table.model import Tally
from cperceptron.table.preparation import ColumnPreparation
from cperceptron.table.source import listing

_STOPS = {
    "no_updates": "the last one made no update",
    "no_progress": "progress had stalled",
    "max_iter": "that is the --max-iter limit",
}
_MOST = 10  # entries of one kind in the worded summary


def report(
    args: argparse.Namespace,
    data: Examples,
    findings: Findings,
    learner: Learner,
    accuracy: float,
    test: Tally,
) -> dict[str, Any]:
    preparation = data.preparation
    source: dict[str, Any]
    if isinstance(preparation, ColumnPreparation):
        names, features = preparation.names, preparation.features
        text = {names[p]: feature.width for p, feature in features.items() if isinstance(feature, Indicators)}
        source = {
            "label": names[preparation.label] if preparation.has_header else None,
            "label_column": preparation.label + 1,
            "numeric_columns": [names[p] for p in features if names[p] not in text],
            "text_columns": text,
            "missing_values": findings.missing,
            "left_out": findings.left_out,
        }
    else:
        source = {"index_base": preparation.base}
    return {
        "model": args.model,
        "rows": len(data.y) if data.training is None else int(data.training.sum()),
        "unlabelled_rows": findings.unlabelled,
        "features": preparation.n_features,
        "classes": data.classes.spellings,
        **source,
        "epochs": learner.n_iter,
        "stop_reason": learner.stop_reason,
        "train_accuracy": accuracy,
        "test": "holdout" if args.holdout else args.test,
        "test_rows": test.labelled,
        "test_accuracy": test.right / test.labelled if test.labelled else None,
        "notes": findings.notes + [f"in the test file, {note}" for note in test_notes(test)],
    }


def test_notes(tally: Tally) -> list[str]:
    findings = tally.findings
    notes = list(findings.notes)
    if findings.missing:
        notes.append(_missing(findings.missing))
    if findings.unseen:
        notes.append(
            f"values that have no weight in the model were passed over: {_by_column(findings.unseen)}"
        )
    if tally.unknown_labels:
        notes.append(f"{_count(tally.unknown_labels, 'row')} had a label that the model does not know")
    return notes


def describe(report: dict[str, Any]) -> str:
    rows, features = f"{report['rows']:,} trained on", f"{report['features']:,}"
    accuracy = f"{report['train_accuracy']:.2%} on the training rows"
    if report["test"]:
        kind = "held-out" if report["test"] == "holdout" else "test"
        accuracy += f", {report['test_accuracy']:.2%} on {_count(report['test_rows'], f'{kind} row')}"
    if report["unlabelled_rows"]:
        rows += f", {report['unlabelled_rows']:,} skipped for having no label"
    if "index_base" in report:
        label = "the first number of each line (svmlight)"
        features += f", with indices from {report['index_base']}"
    else:
        label = f"column {report['label_column']}"
        label += " (no header)" if report["label"] is None else f", {quoted(report['label'])}"
        numeric, text = report["numeric_columns"], report["text_columns"]
        parts = [f"{_count(len(numeric), 'numeric column')} standardised"] * bool(numeric)
        parts += [f"{_count(sum(text.values()), 'indicator')} for {listing([*text])}"] * bool(text)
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
        *(("Note", note) for note in report["notes"][:_MOST]),
        ("Note", len(report["notes"]) > _MOST and "--json lists more notes"),
        ("Model", report["model"]),
    ]
    return "\n".join(f"{title:<10}{text}" for title, text in lines if text)


def _count(n: int, thing: str) -> str:
    return f"{n:,} {thing}{'s' * (n != 1)}"


def _missing(counts: dict[str, int]) -> str:
    return f"{_count(sum(counts.values()), 'missing number')} took the training mean: {_by_column(counts)}"


def _by_column(counts: dict[str, int]) -> str:
    shown = ", ".join(f"{n:,} in {quoted(name)}" for name, n in [*counts.items()][:4])
    return shown + f" and more in {_count(len(counts) - 4, 'other column')}" * (len(counts) > 4)
