"""A training run's report, in words."""

from __future__ import annotations

from collections import Counter
from typing import Any

from cperceptron._support.wording import counted
from cperceptron.table.encoders import KINDS
from cperceptron.table.findings import Findings
from cperceptron.table.messages import listing, quoted
from cperceptron.table.report import row_kind

STOPS = {
    "no_updates": "the last one made no update",
    "no_progress": "progress had stalled",
    "max_iter": "that is the --max-iter limit",
    "max_support": "the model reached the --max-support limit",
}
_MAX_NOTES = 10
_MAX_CLASSES = 20  # of more, only the half as many with the lowest recall are shown
_WIDTH = 100  # that the table by class may take with its confusion matrix


def describe(report: dict[str, Any]) -> str:
    rows, features = f"{report['rows']:,} trained on", f"{report['features']:,}"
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
        ("Missing", Findings(missing=Counter(report.get("missing_values"))).describe_missing()),
        ("Left out", "; ".join(f"{listing(names)} ({reason})" for reason, names in left_out.items())),
        ("Classes", f"{len(report['classes']):,}: {listing(report['classes'])}"),
        ("Epochs", f"{report['epochs']:,}, stopped because {STOPS[report['stop_reason']]}"),
        ("Accuracy", _accuracy(report)),
        ("By class", _by_class(report)),
        ("Warning", report["warning"]),
        *(("Note", note) for note in report["notes"][:_MAX_NOTES]),
        ("Note", len(report["notes"]) > _MAX_NOTES and "--json lists more notes"),
        ("Model", report["model"]),
    ]
    return in_two_columns(lines)


def in_two_columns(lines: list[tuple[str, Any]]) -> str:
    return "\n".join(f"{title:<10}{text}".replace("\n", "\n" + " " * 10) for title, text in lines if text)


def _accuracy(report: dict[str, Any]) -> str:
    def line(prefix: str, rows: str) -> str:
        majority = f"the majority class has {report[f'{prefix}_majority_share']:.2%}"
        return f"{report[f'{prefix}_accuracy']:.2%} on {rows}; {majority}"

    tested = "not measured on new rows; use --holdout or --test for that"
    if report["test"]:
        tested = line("test", counted(report["test_rows"], f"{row_kind(report['test'])} row"))
    return f"{line('train', 'the training rows')}\n{tested}"


def _by_class(report: dict[str, Any]) -> str:
    prefix = "test" if report["test"] else "train"
    classes, confusion = report[f"{prefix}_by_class"], report[f"{prefix}_confusion"]
    title = f"on the {row_kind(report['test'])} rows"
    if len(classes) > _MAX_CLASSES:
        classes = sorted((c for c in classes if c["rows"]), key=lambda c: c["recall"])[: _MAX_CLASSES // 2]
        title, confusion = f"{title}, the {len(classes)} of lowest recall; --json has them all", None
    names = [quoted(entry["class"]) for entry in classes]
    table = [["", "rows", "recall", "precision"]]
    for name, entry in zip(names, classes, strict=True):
        shares = ("-" if entry[key] is None else f"{entry[key]:.1%}" for key in ("recall", "precision"))
        table.append([name, f"{entry['rows']:,}", *shares])
    if confusion:
        counts = [["  predicted as", *names], *(["", *(f"{n:,}" for n in row)] for row in confusion)]
        wide = _aligned([left + right for left, right in zip(table, counts, strict=True)])
        if len(wide[0]) <= _WIDTH:
            return "\n".join([title, *wide])
    return "\n".join([title, *_aligned(table)])


def _aligned(table: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table]
