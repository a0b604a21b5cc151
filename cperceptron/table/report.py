"""What a training run reports, as one dictionary that JSON can hold."""

from __future__ import annotations

from typing import Any

from cperceptron._linear.history import History
from cperceptron._support.wording import counted
from cperceptron.table.encoders import KINDS
from cperceptron.table.evaluation import Evaluation
from cperceptron.table.examples import Examples
from cperceptron.table.findings import Findings
from cperceptron.table.indexed import IndexPreparation
from cperceptron.table.preparation import ColumnPreparation


def build(
    data: Examples,
    findings: Findings,
    history: History,
    training: Evaluation,
    test: Evaluation,
    test_name: str | None,
) -> dict[str, Any]:
    judged = test if test_name else training
    return {
        "rows": training.labelled,
        "unlabelled_rows": findings.unlabelled,
        "features": data.preparation.n_features,
        "classes": data.classes.spellings,
        **_source(data.preparation, findings),
        "epochs": history.n_epochs,
        "stop_reason": history.stop_reason,
        **_measures("train", training),
        "test": test_name,
        "test_rows": test.labelled,
        **_measures("test", test),
        "warning": judged.warning(f"the {row_kind(test_name)} rows"),
        "notes": findings.notes + [f"in the test file, {note}" for note in test_notes(test)],
    }


def row_kind(test_name: str | None) -> str:
    """The word for the rows that a run is judged on."""
    return {None: "training", "holdout": "held-out"}.get(test_name, "test")


def test_notes(evaluation: Evaluation) -> list[str]:
    findings, unknown = evaluation.findings, evaluation.unknown_labels
    notes = [
        findings.describe_missing(),
        findings.describe_unseen(),
        f"{counted(unknown, 'row')} had a label that the model does not know" if unknown else "",
    ]
    return [*findings.notes, *filter(None, notes)]


def _source(preparation: ColumnPreparation | IndexPreparation, findings: Findings) -> dict[str, Any]:
    if isinstance(preparation, IndexPreparation):
        return {"index_base": preparation.base}
    names, widths = preparation.names, {kind: dict[str, int]() for kind in KINDS}
    for position, encoder in preparation.features.items():
        widths[type(encoder)][names[position]] = encoder.width
    return {
        "label": names[preparation.label] if preparation.has_header else None,
        "label_column": preparation.label + 1,
        **{kind.summary_key: kind.summarise(widths[kind]) for kind in KINDS},
        "missing_values": dict(findings.missing),
        "left_out": findings.left_out,
    }


def _measures(prefix: str, evaluation: Evaluation) -> dict[str, Any]:
    measures = {
        "accuracy": evaluation.accuracy,
        "majority_share": evaluation.majority_share,
        "by_class": evaluation.by_class(),
        "confusion": None if evaluation.confusion is None else evaluation.confusion.tolist(),
    }
    return {f"{prefix}_{name}": value if evaluation.labelled else None for name, value in measures.items()}
