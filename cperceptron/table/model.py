"""A model together with the preparation of its columns."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cperceptron._linear import upgrades
from cperceptron._linear.model import Model
from cperceptron._linear.state import TrainingState
from cperceptron._support import checks, modelfile
from cperceptron.table import arrow
from cperceptron.table.categories import UNSEEN, Categories
from cperceptron.table.column import Column
from cperceptron.table.evaluation import Evaluation
from cperceptron.table.findings import Findings
from cperceptron.table.indexed import IndexPreparation
from cperceptron.table.messages import listing, quoted
from cperceptron.table.predicting import predict_batches
from cperceptron.table.preparation import ColumnPreparation

if TYPE_CHECKING:
    from cperceptron._kernel.model import KernelModel

_LABEL_TYPES: dict[str, Callable[[str], Any]] = {"bool": "true".__eq__, "float": float, "str": str}


class TableModel:
    """A model from `train` or the command line. It takes raw columns, and prepares them as in training.

    Parameters
    ----------
    linear, preparation, labels, label_type
        Internal parts. Get a model from `train` or `cperceptron.load` instead of building one.

    Attributes
    ----------
    classes : ndarray
        The labels as `predict` returns them: of the type that a training frame gave them. From a file,
        they are integers if all are written as such, and otherwise text.
    spellings : list of str
        The same labels, as the training table wrote them.
    columns : list of str or None
        The names of the columns that it reads (their numbers, without a header), or None for svmlight.
    header : list of str
        All the names in the training table's header, if it had one.
    text_values : frozenset of str
        The labels, and the values of text columns that have an indicator.
    feature_names : list of str
        A name for each weight, such as "grams" or "colour = red".
    report : dict
        What `cperceptron train --json` prints, if the model came from `train`. A model file does not keep it.

    Examples
    --------
    >>> from cperceptron.table import train
    >>> model = train({"grams": [150, 5], "fruit": ["apple", "cherry"]})
    >>> model.classes.tolist(), model.spellings, sorted(model.text_values)
    (['apple', 'cherry'], ['apple', 'cherry'], ['apple', 'cherry'])
    >>> model.columns, model.header
    (['grams'], ['grams', 'fruit'])
    """

    def __init__(
        self,
        linear: Model | KernelModel,
        preparation: ColumnPreparation | IndexPreparation,
        labels: Categories,
        label_type: str | None = None,
    ) -> None:
        self._linear, self._preparation, self._labels = linear, preparation, labels
        self._label_type = label_type
        self.report: dict[str, Any] = {}

    @property
    def classes(self) -> NDArray[Any]:
        """The labels as `predict` returns them."""
        if self._label_type:
            return np.array([*map(_LABEL_TYPES[self._label_type], self.spellings)])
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

    @property
    def feature_names(self) -> list[str]:
        """A name for each weight."""
        return self._preparation.feature_names()

    def weights(self, label: object = None) -> dict[str, float]:
        """Give a class's weights by feature name, from the most for it to the most against it.

        A numeric column's weight is for one standard deviation.

        Parameters
        ----------
        label : optional
            One of `classes`. Of two classes, the default is the second, whose weights `decision_function`
            uses; the first has the same with the other sign.

        Examples
        --------
        >>> from cperceptron.table import train
        >>> model = train({"grams": [150, 5], "fruit": ["apple", "cherry"]})
        >>> model.weights("apple")["grams"] > 0
        True
        """
        if label is None and len(self.spellings) > 2:
            raise ValueError(f"give a label, since each class has its weights: {listing(self.spellings)}")
        weights = self._class_weights(self.spellings[1] if label is None else label)
        pairs = zip(self.feature_names, weights.tolist(), strict=True)
        return dict(sorted(pairs, key=lambda pair: -pair[1]))

    def predict(self, table: Any) -> NDArray[Any]:
        """Predict each row's label, as one of `classes`.

        Parameters
        ----------
        table : data frame, dict or array-like
            A pandas, Polars or Arrow frame or a dict of columns, matched by name, or rows of cells in the
            training table's order. A model of one column takes a plain list of cells too. A model trained on
            svmlight takes a dense or sparse matrix.

        Warns
        -----
        UserWarning
            If some values, such as categories that training never saw, have no weight.

        Examples
        --------
        >>> from cperceptron.table import train
        >>> model = train({"grams": [150, 5], "fruit": ["apple", "cherry"]})
        >>> model.predict({"grams": [6, 160]}).tolist()
        ['cherry', 'apple']
        """
        return self.classes.take(self._apply(self._linear.predict, table))

    def predict_proba(self, table: Any) -> NDArray[np.float64]:
        """Give each row's probability of each of `classes`.

        Parameters
        ----------
        table : data frame, dict or array-like
            As for `predict`.

        Examples
        --------
        >>> from cperceptron.table import train
        >>> model = train({"grams": [150, 5], "fruit": ["apple", "cherry"]})
        >>> model.predict_proba([6]) > 0.5
        array([[False,  True]])
        """
        return self._apply(self._linear.predict_proba, table)

    def decision_function(self, table: Any) -> NDArray[np.float64]:
        """Give one score a row for two classes, where above zero means the second; otherwise one a class.

        Parameters
        ----------
        table : data frame, dict or array-like
            As for `predict`.

        Examples
        --------
        >>> from cperceptron.table import train
        >>> model = train({"grams": [150, 5], "fruit": ["apple", "cherry"]})
        >>> model.decision_function([[6], [160]]) > 0
        array([ True, False])
        """
        return self._apply(self._linear.decision_function, table)

    def score(self, table: Any) -> float:
        """Give the accuracy on the rows that have a label. An unknown label counts as wrong.

        Parameters
        ----------
        table : data frame, dict or array-like
            As for `predict`, with the label column.

        Examples
        --------
        >>> from cperceptron.table import train
        >>> model = train({"grams": [150, 5], "fruit": ["apple", "cherry"]})
        >>> model.score([[6, "cherry"], [160, "melon"]])
        0.5
        """
        evaluation = Evaluation(self._labels)
        for _ in predict_batches(self, table, evaluation):
            pass
        _warn_of_unseen(evaluation.findings, depth=1)
        if evaluation.accuracy is None:
            raise ValueError("the table has no labels to score against")
        return evaluation.accuracy

    def with_missing(self, words: str | float | Iterable[str | float]) -> TableModel:
        """Give a copy of the model that reads more words as missing values.

        Parameters
        ----------
        words : str, number or list of them
            Words or numbers, such as "unknown" or "-999".

        Examples
        --------
        >>> from cperceptron.table import train
        >>> model = train({"grams": [150, 5], "fruit": ["apple", "cherry"]})
        >>> model.with_missing(["unknown"]).predict([["unknown"]]).shape
        (1,)
        """
        listed = [words] if isinstance(words, str) or not isinstance(words, Iterable) else words
        preparation = self._preparation.with_missing([*map(str, listed)])
        return TableModel(self._linear, preparation, self._labels, self._label_type)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `cperceptron.load` opens.

        Parameters
        ----------
        path : str or path-like
            An existing file is replaced only once the new one is complete.

        Examples
        --------
        >>> from cperceptron.table import train
        >>> model = train({"grams": [150, 5], "fruit": ["apple", "cherry"]})
        >>> model.save("copy.npz")
        """
        state = {"labels": self.spellings, self._preparation.state_key: self._preparation.to_state()}
        labels = {"verbatim_labels": self._labels.verbatim, "label_type": self._label_type}
        key = "model" if isinstance(self._linear, Model) else "kernel_model"
        modelfile.write(path, "table", {**state, **labels, key: self._linear.to_state()})

    def _apply(self, method: Callable[[Any], NDArray[Any]], table: Any) -> NDArray[Any]:
        findings = Findings()
        batches = self._preparation.batches(self._as_table(table), findings)
        result = np.concatenate([method(X) for X, _ in batches])
        _warn_of_unseen(findings, depth=2)
        return result

    def _as_table(self, data: Any) -> Any:
        """A list or a series of cells, such as of sentences, is a table if the model reads one column."""
        if self.columns is None or len(self.columns) > 1:
            return data
        if isinstance(data, list | tuple):
            is_flat = bool(data) and not np.ndim(data[0])
        else:
            is_flat = len(getattr(data, "shape", ())) == 1
        return {self.columns[0]: data} if is_flat else data

    def _class_weights(self, label: object) -> NDArray[np.float64]:
        if not isinstance(self._linear, Model):
            raise ValueError(
                f"a kernel model has no weight for each feature: it compares a row with "
                f"{len(self._linear.support):,} of its training rows. Train without a kernel to get weights"
            )
        position, coef = class_position(self._labels, label), self._linear.coef
        return coef[position] if len(coef) > 1 else coef[0] if position else 0 - coef[0]  # type: ignore[no-any-return]

    @classmethod
    def _from_state(cls, state: dict[str, Any], version: int) -> TableModel:
        linear: Model | KernelModel
        if "kernel_model" in state:
            from cperceptron._kernel import model  # only now, so that the command starts sooner

            linear = model.KernelModel.from_state(state["kernel_model"])
        elif version == 1:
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
        if (label_type := state.get("label_type")) is not None:
            checks.choice("its type of label", label_type, tuple(_LABEL_TYPES))
        return cls(linear, preparation, labels, label_type)


def class_position(classes: Categories, label: object) -> int:
    """The position of a label that a user gave, which is matched as a cell of the label column is."""
    word = str(label).lower() if isinstance(label, bool | np.bool_) else str(label)
    (position,) = classes.codes(Column("label", arrow.strings([word]), np.zeros(1, np.int64)))
    if position == UNSEEN:
        raise ValueError(f"there is no class {quoted(word)}; the classes are {listing(classes.spellings)}")
    return int(position)


def _warn_of_unseen(findings: Findings, depth: int) -> None:
    """`depth` counts the calls between the user's code and this one."""
    if findings.unseen:
        warnings.warn(findings.describe_unseen(), stacklevel=depth + 2)
