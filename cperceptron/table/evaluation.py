"""How a model fared on the rows that had a label, counted batch by batch."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cperceptron.table.categories import UNSEEN, Categories
from cperceptron.table.column import MISSING, Column
from cperceptron.table.findings import Findings
from cperceptron.table.messages import quoted

MAX_CONFUSION_CLASSES = 100
_SIGNIFICANT = 1.645  # standard deviations, which luck exceeds one time in twenty


class Evaluation:
    def __init__(self, classes: Categories) -> None:
        n = len(classes.spellings)
        self.classes, self.findings = classes, Findings()
        # By class: the rows that have it, that were given it, and both.
        self.actual, self.predicted, self.hits = np.zeros((3, n), np.int64)
        self.confusion = np.zeros((n, n), np.int64) if n <= MAX_CONFUSION_CLASSES else None

    def add(self, predicted: NDArray[Any], truth: NDArray[Any]) -> None:
        """Takes positions in `classes`. A truth of UNSEEN is a label that the model does not know."""
        n, known = len(self.actual), truth != UNSEEN
        self.actual += np.bincount(truth[known], minlength=n)
        self.predicted += np.bincount(predicted, minlength=n)
        self.hits += np.bincount(truth[predicted == truth], minlength=n)
        if self.confusion is not None:
            self.confusion += np.bincount((truth * n + predicted)[known], minlength=n * n).reshape(n, n)

    def add_column(self, predicted: NDArray[Any], labels: Column) -> None:
        truth = self.classes.codes(labels)
        labelled = truth != UNSEEN
        labelled[truth == UNSEEN] = ~labels[truth == UNSEEN].is_in(MISSING)
        self.add(predicted[labelled], truth[labelled])

    @property
    def labelled(self) -> int:
        return int(self.predicted.sum())

    @property
    def right(self) -> int:
        return int(self.hits.sum())

    @property
    def unknown_labels(self) -> int:
        return self.labelled - int(self.actual.sum())

    @property
    def accuracy(self) -> float | None:
        return _share(self.right, self.labelled)

    @property
    def majority_share(self) -> float | None:
        """The best accuracy that one constant answer has."""
        return _share(int(self.actual.max()), self.labelled)

    def by_class(self) -> list[dict[str, Any]]:
        counts = np.column_stack([self.actual, self.predicted, self.hits]).tolist()
        return [
            {"class": label, "rows": rows, "recall": _share(hits, rows), "precision": _share(hits, given)}
            for label, (rows, given, hits) in zip(self.classes.spellings, counts, strict=True)
        ]

    def warning(self, rows: str) -> str | None:
        """What the accuracy would hide. `rows` names the rows that were counted."""
        if self.right == self.labelled or np.count_nonzero(self.actual) < 2:  # one class is no test of that
            return None
        majority = quoted(self.classes.spellings[self.actual.argmax()])
        always = f"always answering {majority} scores {self.majority_share:.2%}"
        if not self._beats_chance():
            proof = ", and the difference may be luck" * bool(self.right > self.actual.max())
            return f"the model is no better than guessing on {rows}: {always}{proof}"
        if not self._beats_majority():
            return (
                f"{always} on {rows}, which the model does not clearly beat; judge it by recall and precision"
            )
        return None

    def _beats_majority(self) -> bool:
        """McNemar's test, on the rows where just one of the model and the constant answer is right."""
        majority = self.actual.argmax()
        won, lost = self.right - self.hits[majority], self.actual[majority] - self.hits[majority]
        return bool(won - lost > _SIGNIFICANT * math.sqrt(won + lost))

    def _beats_chance(self) -> bool:
        """Whether the same answers, dealt to the rows at random, would seldom be right as often.

        This is the test that Cohen's kappa is above zero. Unlike accuracy, it credits finding a rare class.
        """
        actual, predicted = self.actual / self.labelled, self.predicted / self.labelled
        chance = float(actual @ predicted)
        variance = max(chance + chance**2 - float((actual * predicted) @ (actual + predicted)), 0)
        # Half a row corrects for counting in whole rows.
        surplus = self.right - 0.5 - chance * self.labelled
        return surplus > _SIGNIFICANT * math.sqrt(variance * self.labelled)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
