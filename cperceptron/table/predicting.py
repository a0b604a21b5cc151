"""A model's answers for a file or a frame of any size, a batch at a time."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cperceptron._linear import calibration
from cperceptron.table.column import Column, NotANumberError
from cperceptron.table.encoders.words import Words
from cperceptron.table.evaluation import Evaluation
from cperceptron.table.preparation import ColumnPreparation
from cperceptron.table.read import open_file
from cperceptron.table.read.options import Hints, ReadOptions
from cperceptron.table.source import SparseRows, Table

if TYPE_CHECKING:
    from cperceptron._kernel.model import KernelModel
    from cperceptron._linear.model import Model
    from cperceptron.table.model import TableModel

_SCORES_AT_ONCE = 2**20


@dataclass(frozen=True)
class Batch:
    predicted: NDArray[Any]  # positions in the model's classes
    scores: NDArray[np.float64] | None
    probabilities: NDArray[np.float64] | None
    copied: list[Column]
    rows: NDArray[np.int64] | None  # their numbers in a file's table


@contextmanager
def open_for(
    model: TableModel, name: str, options: ReadOptions, notes: list[str], labelled: bool = False
) -> Iterator[Table | SparseRows]:
    """Opens a file with the help of what the model knows about its columns."""
    hints = Hints(
        names=model.header,
        values=model.text_values,
        labelled=labelled,
        svmlight=not model.columns,
        texts=not labelled and _reads_text_alone(model),
    )
    try:
        with open_file(name, options, hints, notes) as source:
            if isinstance(source, Table) and source.header and not model.header:
                notes.append("the first row was read as a header; the model knows its columns by place")
            yield source
    except NotANumberError as error:
        raise ValueError(f"{error}; correct it, or use `missing` or `decimal`") from None


def _reads_text_alone(model: TableModel) -> bool:
    preparation = model._preparation
    if not isinstance(preparation, ColumnPreparation) or len(preparation.names) != 2:
        return False
    return all(isinstance(encoder, Words) for encoder in preparation.features.values())


def predict_batches(
    model: TableModel,
    source: Any,
    evaluation: Evaluation,
    *,
    scores: bool = False,
    probabilities: bool = False,
    copy: Sequence[int] = (),
    n_jobs: int | None = None,
) -> Iterator[Batch]:
    """Fills in `evaluation` on the way. `copy` has the positions of columns to pass through."""
    linear, step = model._linear, _SCORES_AT_ONCE // len(model.spellings)
    beside: deque[tuple[NDArray[np.int64], list[Column]]] = deque()
    if isinstance(source, Table):
        source = _tapped(source, copy, beside)
    for X, labels in model._preparation.batches(source, evaluation.findings):
        rows, copied = beside.popleft() if beside else (None, [])
        for start in range(0, X.shape[0], step):
            part = slice(start, start + step)
            predicted, found, shares = _answers(linear, X[part], scores, probabilities, n_jobs)
            if labels is not None:
                evaluation.add_column(predicted, labels[part])
            cells = [column[part] for column in copied]
            yield Batch(predicted, found, shares, cells, None if rows is None else rows[part])


def _answers(
    linear: Model | KernelModel, X: Any, scores: bool, probabilities: bool, n_jobs: int | None
) -> tuple[NDArray[Any], NDArray[np.float64] | None, NDArray[np.float64] | None]:
    """The classes, and the scores and probabilities if wanted. A kernel model's scores are dear."""
    if not probabilities:
        return linear.predict(X, n_jobs), linear.decision_function(X, n_jobs) if scores else None, None
    found = linear.decision_function(X, n_jobs)
    shares = calibration.probabilities(found, linear.slope)
    return shares.argmax(axis=1), found if scores else None, shares


def _tapped(table: Table, copy: Sequence[int], beside: deque[Any]) -> Table:
    """The same table, which puts the row numbers and copied columns of each batch in `beside`."""

    def batches(positions: Sequence[int]) -> Iterator[list[Column]]:
        for batch in table.batches([*positions, *copy]):
            beside.append((batch[0].rows, batch[len(positions) :]))
            yield batch[: len(positions)]

    return replace(table, batches=batches)
