"""A linear model together with the preparation of its columns."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cperceptron._linear import upgrades
from cperceptron._linear.model import Model
from cperceptron._linear.state import TrainingState
from cperceptron._support import modelfile
from cperceptron.table.categories import UNSEEN, Categories
from cperceptron.table.column import MISSING, Column
from cperceptron.table.findings import Findings
from cperceptron.table.indexed import IndexPreparation
from cperceptron.table.preparation import ColumnPreparation

_SCORES_AT_ONCE = 2**20


@dataclass
class Evaluation:
    """How a model fared on the rows that had a label."""

    right: int = 0
    labelled: int = 0
    unknown_labels: int = 0
    findings: Findings = field(default_factory=Findings)

    @property
    def accuracy(self) -> float | None:
        return self.right / self.labelled if self.labelled else None

    def add(self, predicted: NDArray[Any], labels: Column, classes: Categories) -> None:
        truth = classes.codes(labels)
        unknown = int((~labels[truth == UNSEEN].is_in(MISSING)).sum())
        self.right += int((predicted == truth).sum())
        self.labelled += int((truth != UNSEEN).sum()) + unknown
        self.unknown_labels += unknown


class TableModel:
    r"""A model from `cperceptron train`. It takes raw columns, and prepares them as it did in training.

    Parameters
    ----------
    linear, preparation, labels
        Internal parts. Open a model with `cperceptron.load` instead of building one.

    Attributes
    ----------
    classes : ndarray
        The labels as `predict` returns them: integers if all are written as such, and otherwise text.
    spellings : list of str
        The same labels, as the training table wrote them.
    columns : list of str or None
        The names of the columns that it reads (their numbers, without a header), or None for svmlight.
    header : list of str
        All the names in the training table's header, if it had one.
    text_values : frozenset of str
        The labels, and the values of text columns that have an indicator.

    Examples
    --------
    >>> import pathlib, cperceptron.cli
    >>> _ = pathlib.Path("fruit.csv").write_text("grams,fruit\n150,apple\n5,cherry\n")
    >>> _ = cperceptron.cli.main(["train", "fruit.csv", "--model", "fruit.npz"])
    Label ...
    >>> model = cperceptron.load("fruit.npz")
    >>> model.classes.tolist(), model.spellings, sorted(model.text_values)
    (['apple', 'cherry'], ['apple', 'cherry'], ['apple', 'cherry'])
    >>> model.columns, model.header
    (['grams'], ['grams', 'fruit'])
    """

    def __init__(
        self, linear: Model, preparation: ColumnPreparation | IndexPreparation, labels: Categories
    ) -> None:
        self._linear, self._preparation, self._labels = linear, preparation, labels

    @property
    def classes(self) -> NDArray[Any]:
        """The labels as `predict` returns them."""
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", word) for word in self.spellings)
        if whole or isinstance(self._preparation, IndexPreparation):
            return np.array([*map(int if whole else float, self.spellings)])
        return np.array(self.spellings)

    @property
    def spellings(self) -> list[str]:
        """The labels as the training table wrote them."""
        return list(self._labels.spellings)

    @property
    def columns(self) -> list[str] | None:
        """The names of the columns that it reads."""
        return self._preparation.columns

    @property
    def header(self) -> list[str]:
        """The names in the training table's header."""
        return list(self._preparation.header)

    @property
    def text_values(self) -> frozenset[str]:
        """The labels and text values that it knows."""
        return frozenset([*self.spellings, *self._preparation.known_cells])

    def predict(self, table: Any) -> NDArray[Any]:
        r"""Predict each row's label, as one of `classes`.

        Parameters
        ----------
        table : data frame, dict or array-like
            A pandas, Polars or Arrow frame or a dict of columns, matched by name, or rows of cells in the
            training table's order. A model trained on svmlight takes a dense or sparse matrix.

        Examples
        --------
        >>> import pathlib, cperceptron.cli
        >>> _ = pathlib.Path("fruit.csv").write_text("grams,fruit\n150,apple\n5,cherry\n")
        >>> _ = cperceptron.cli.main(["train", "fruit.csv", "--model", "fruit.npz"])
        Label ...
        >>> cperceptron.load("fruit.npz").predict({"grams": [6, 160]}).tolist()
        ['cherry', 'apple']
        """
        return self.classes.take(self._apply(self._linear.predict, table))

    def decision_function(self, table: Any) -> NDArray[np.float64]:
        r"""Give one score a row for two classes, where above zero means the second; otherwise one a class.

        Parameters
        ----------
        table : data frame, dict or array-like
            As for `predict`.

        Examples
        --------
        >>> import pathlib, cperceptron.cli
        >>> _ = pathlib.Path("fruit.csv").write_text("grams,fruit\n150,apple\n5,cherry\n")
        >>> _ = cperceptron.cli.main(["train", "fruit.csv", "--model", "fruit.npz"])
        Label ...
        >>> cperceptron.load("fruit.npz").decision_function([[6], [160]]) > 0
        array([ True, False])
        """
        return self._apply(self._linear.decision_function, table)

    def score(self, table: Any) -> float:
        r"""Give the accuracy on the rows that have a label. An unknown label counts as wrong.

        Parameters
        ----------
        table : data frame, dict or array-like
            As for `predict`, with the label column.

        Examples
        --------
        >>> import pathlib, cperceptron.cli
        >>> _ = pathlib.Path("fruit.csv").write_text("grams,fruit\n150,apple\n5,cherry\n")
        >>> _ = cperceptron.cli.main(["train", "fruit.csv", "--model", "fruit.npz"])
        Label ...
        >>> cperceptron.load("fruit.npz").score([[6, "cherry"], [160, "melon"]])
        0.5
        """
        evaluation = Evaluation()
        for _ in predict_batches(self, table, evaluation):
            pass
        if evaluation.accuracy is None:
            raise ValueError("the table has no labels to score against")
        return evaluation.accuracy

    def with_missing(self, words: Sequence[str]) -> TableModel:
        r"""Give a copy of the model that reads more words as missing values.

        Parameters
        ----------
        words : sequence of str
            Words or numbers, such as "unknown" or "-999".

        Examples
        --------
        >>> import pathlib, cperceptron.cli
        >>> _ = pathlib.Path("fruit.csv").write_text("grams,fruit\n150,apple\n5,cherry\n")
        >>> _ = cperceptron.cli.main(["train", "fruit.csv", "--model", "fruit.npz"])
        Label ...
        >>> cperceptron.load("fruit.npz").with_missing(["unknown"]).predict([["unknown"]]).shape
        (1,)
        """
        return TableModel(self._linear, self._preparation.with_missing(words), self._labels)

    def save(self, path: str | os.PathLike[str]) -> None:
        r"""Write the model to a file that `cperceptron.load` opens.

        Parameters
        ----------
        path : str or path-like
            An existing file is replaced only once the new one is complete.

        Examples
        --------
        >>> import pathlib, cperceptron.cli
        >>> _ = pathlib.Path("fruit.csv").write_text("grams,fruit\n150,apple\n5,cherry\n")
        >>> _ = cperceptron.cli.main(["train", "fruit.csv", "--model", "fruit.npz"])
        Label ...
        >>> cperceptron.load("fruit.npz").save("copy.npz")
        """
        state = {"labels": self.spellings, self._preparation.state_key: self._preparation.to_state()}
        modelfile.write(
            path,
            "table",
            {**state, "verbatim_labels": self._labels.verbatim, "model": self._linear.to_state()},
        )

    def _apply(self, method: Callable[[Any], NDArray[Any]], table: Any) -> NDArray[Any]:
        return np.concatenate([method(X) for X, _ in self._preparation.batches(table, Findings())])

    @classmethod
    def _from_state(cls, state: dict[str, Any], version: int) -> TableModel:
        if version == 1:
            linear = TrainingState.from_state(upgrades.from_version_1(state["learner"])["training"]).model()
        else:
            linear = Model.from_state(state["model"])
        labels = Categories(list(state["labels"]), verbatim=bool(state.get("verbatim_labels")))
        preparation = (
            IndexPreparation.from_state(state["svmlight"])
            if "svmlight" in state
            else ColumnPreparation.from_state(state["columns"])
        )
        numbered = linear.classes.tolist() == list(range(len(labels.spellings)))
        known_classes = numbered and linear.classes.dtype.kind == "i"
        if linear.n_features != preparation.n_features or not known_classes:
            raise ValueError("its weights do not fit its columns and labels")
        return cls(linear, preparation, labels)


def predict_batches(
    model: TableModel, table: Any, evaluation: Evaluation, scores: bool = False, n_jobs: int | None = None
) -> Iterator[tuple[NDArray[Any], NDArray[np.float64] | None]]:
    """Each batch's predictions, as positions in `classes`, and its scores if asked. Fills in `evaluation`."""
    step = _SCORES_AT_ONCE // len(model.spellings)
    for X, labels in model._preparation.batches(table, evaluation.findings):
        for start in range(0, X.shape[0], step):
            rows = X[start : start + step]
            predicted = model._linear.predict(rows, n_jobs)
            if labels is not None:
                evaluation.add(predicted, labels[start : start + step], model._labels)
            yield predicted, model._linear.decision_function(rows, n_jobs) if scores else None
