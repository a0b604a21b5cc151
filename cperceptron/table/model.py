"""Weights together with the preparation they were trained behind."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cperceptron._linear.learner import Learner
from cperceptron._support import modelfile
from cperceptron.table.categories import UNSEEN, Categories
from cperceptron.table.column import MISSING, Column
from cperceptron.table.features import Findings, Indicators
from cperceptron.table.indexed import IndexPreparation
from cperceptron.table.preparation import ColumnPreparation

_SCORES_AT_ONCE = 2**20


@dataclass
class Tally:
    """How a model fared on the rows that had a label."""

    right: int = 0
    labelled: int = 0
    unknown_labels: int = 0
    findings: Findings = field(default_factory=Findings)


class TableModel:
    """A model from `cperceptron train`. It takes raw columns, and prepares them as it did in training.

    A table is a pandas, Polars or Arrow frame or a dict of columns, matched by name, or rows of cells in the
    training table's order. A model trained on an svmlight file takes a dense or sparse matrix.
    """

    def __init__(
        self, learner: Learner, preparation: ColumnPreparation | IndexPreparation, labels: Categories
    ) -> None:
        self._learner, self._preparation, self._labels = learner, preparation, labels

    @property
    def spellings(self) -> list[str]:
        """The labels as the training table wrote them, in the order of `classes`."""
        return list(self._labels.spellings)

    @property
    def classes(self) -> NDArray[Any]:
        """The labels: integers if all of them are written as such, and otherwise text."""
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", word) for word in self.spellings)
        if whole or isinstance(self._preparation, IndexPreparation):
            return np.array([*map(int if whole else float, self.spellings)])
        return np.array(self.spellings)

    @property
    def columns(self) -> list[str] | None:
        """The names of the columns it reads (their numbers, without a header), or None for svmlight."""
        if isinstance(self._preparation, IndexPreparation):
            return None
        return [self._preparation.names[position] for position in self._preparation.features]

    @property
    def header(self) -> list[str]:
        """The names in the training table's header, if it had one."""
        preparation = self._preparation
        return (
            list(preparation.names)
            if isinstance(preparation, ColumnPreparation) and preparation.has_header
            else []
        )

    @property
    def text_values(self) -> frozenset[str]:
        """The labels, and the values of text columns that have an indicator."""
        features = (
            self._preparation.features.values() if isinstance(self._preparation, ColumnPreparation) else []
        )
        return frozenset(self.spellings).union(
            *(f.categories.spellings for f in features if isinstance(f, Indicators))
        )

    def with_missing(self, words: Sequence[str]) -> TableModel:
        """The same model, reading these words or numbers as missing values too."""
        preparation = self._preparation
        if isinstance(preparation, ColumnPreparation):
            preparation = replace(preparation, missing=(*preparation.missing, *words))
        return TableModel(self._learner, preparation, self._labels)

    def predict(self, table: Any) -> NDArray[Any]:
        return self.classes.take(self._apply(self._learner.predict, table))

    def decision_function(self, table: Any) -> NDArray[np.float64]:
        """One score a row for two classes, where above zero means the second; otherwise one a class."""
        return self._apply(self._learner.decision_function, table)

    def score(self, table: Any) -> float:
        """The accuracy on a table that includes the label column."""
        tally = Tally()
        for _ in self.batches(table, tally):
            pass
        if not tally.labelled:
            raise ValueError("the table has no labels to score against")
        return tally.right / tally.labelled

    def _apply(self, method: Callable[[Any], NDArray[Any]], table: Any) -> NDArray[Any]:
        return np.concatenate([method(X) for X, _ in self._preparation.batches(table, Findings())])

    def batches(
        self, table: Any, tally: Tally, scores: bool = False, n_jobs: int | None = None
    ) -> Iterator[tuple[NDArray[Any], NDArray[np.float64] | None]]:
        """Each batch's predictions, as positions in `classes`, and its scores if asked. Fills in `tally`."""
        step = _SCORES_AT_ONCE // len(self._labels.spellings)
        for X, labels in self._preparation.batches(table, tally.findings):
            for start in range(0, X.shape[0], step):
                rows = X[start : start + step]
                predicted = self._learner.predict(rows, n_jobs)
                if labels is not None:
                    self._mark(predicted, labels[start : start + step], tally)
                yield predicted, self._learner.decision_function(rows, n_jobs) if scores else None

    def _mark(self, predicted: NDArray[Any], labels: Column, tally: Tally) -> None:
        truth = self._labels.codes(labels)
        unknown = int((~labels[truth == UNSEEN].holds(MISSING)).sum())
        tally.right += int((predicted == truth).sum())
        tally.labelled += int((truth != UNSEEN).sum()) + unknown
        tally.unknown_labels += unknown

    def save(self, path: str | os.PathLike[str]) -> None:
        kind = "columns" if isinstance(self._preparation, ColumnPreparation) else "svmlight"
        state = {"labels": self.spellings, kind: self._preparation.to_state()}
        modelfile.write(path, "table", {**state, "learner": self._learner.to_state()})

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> TableModel:
        learner, labels = Learner.from_state(state["learner"]), Categories(list(state["labels"]))
        preparation = (
            IndexPreparation.from_state(state["svmlight"])
            if "svmlight" in state
            else ColumnPreparation.from_state(state["columns"])
        )
        numbered = learner.classes.tolist() == list(range(len(labels.spellings)))
        known_classes = numbered and learner.classes.dtype.kind == "i"
        if learner.n_features != preparation.n_features or not known_classes:
            raise ValueError("its weights do not fit its columns and labels")
        return cls(learner, preparation, labels)
