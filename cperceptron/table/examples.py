"""Turns raw data into what training needs: prepared rows, their classes, and the holdout."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cperceptron._data import weighting
from cperceptron._linear.weights import n_vectors
from cperceptron._support import checks
from cperceptron._support.extras import require
from cperceptron.table.categories import Categories
from cperceptron.table.column import Column
from cperceptron.table.findings import Findings
from cperceptron.table.gather import gather
from cperceptron.table.indexed import IndexPreparation
from cperceptron.table.labels import learn_classes
from cperceptron.table.preparation import ColumnPreparation
from cperceptron.table.source import SparseRows, Table

MAX_WEIGHTS = 100_000_000


@dataclass(frozen=True, kw_only=True)
class ExampleOptions:
    """A column is given by its name, or by its number counted from 1."""

    label: str | None = None  # the last column, unless given
    ignore: Sequence[str] = ()
    text: Sequence[str] = ()
    missing: Sequence[str] = ()
    day_first: bool | None = None  # how to read 01/02/2024, if the dates do not show
    holdout: float | None = None
    random_state: int = 0

    def __post_init__(self) -> None:
        if self.holdout is not None:
            checks.number("holdout", self.holdout, above=0, below=1)
            checks.integer("random_state", self.random_state, at_least=0, at_most=2**128)

    def label_position(self, table: Table) -> int:
        return table.filled_width - 1 if self.label is None else table.position(self.label, "label")


@dataclass
class Examples:
    X: Any
    y: NDArray[np.int32]
    training: NDArray[np.bool_] | None  # None without a holdout
    classes: Categories
    preparation: ColumnPreparation | IndexPreparation


def prepare(source: Table | SparseRows, options: ExampleOptions, findings: Findings) -> Examples:
    if isinstance(source, Table):
        return _from_table(source, options, findings)
    return _from_sparse_rows(source, options, findings)


def _from_table(table: Table, options: ExampleOptions, findings: Findings) -> Examples:
    label = options.label_position(table)
    text = {table.position(column, "text") for column in options.text} | {*table.categorical}
    ignored = {table.position(column, "ignore") for column in options.ignore}
    if label in ignored:
        raise ValueError("`ignore` names the label column; choose another with `label`")
    findings.left_out.update({table.names[position]: "ignored" for position in sorted(ignored)})
    positions = [position for position in range(table.width) if position != label and position not in ignored]
    labels, *columns = gather(table, [label, *positions], text, tuple(options.missing), findings)
    classes = learn_classes(labels, label in text, findings.notes)
    y = classes.codes(labels)
    training = _split(y, options)
    by_position = dict(zip(positions, columns, strict=True))
    preparation = ColumnPreparation.learn(
        table, label, by_position, text, training, findings, n_vectors(classes.spellings), options.day_first
    )
    _check_size(preparation.n_features, classes)
    X = preparation.matrix([by_position[position] for position in preparation.features], findings)
    return Examples(X, y, training, classes, preparation)


def _from_sparse_rows(source: SparseRows, options: ExampleOptions, findings: Findings) -> Examples:
    if options.label or options.ignore or options.text or options.missing:
        raise ValueError(
            "`label`, `ignore`, `text` and `missing` are for tables, and this is svmlight; "
            "if it is a table, give `format='csv'`"
        )
    batches = list(source.batches)
    if not any(rows.nnz for rows, _ in batches):
        raise ValueError("the file has no rows with features")
    cells = pa.chunked_array([labels.cells for _, labels in batches])
    labels = Column("label", cells, np.concatenate([labels.rows for _, labels in batches]))
    classes = learn_classes(labels, False, findings.notes)
    y = classes.codes(labels)
    indices = np.unique(np.concatenate([np.unique(rows.indices) for rows, _ in batches]))
    preparation = IndexPreparation(indices.astype(np.int64))
    _check_size(preparation.n_features, classes)
    X = require("scipy.sparse", "cli").vstack([preparation.matrix(rows, findings) for rows, _ in batches])
    return Examples(X, y, _split(y, options), classes, preparation)


def _split(y: NDArray[np.int32], options: ExampleOptions) -> NDArray[np.bool_] | None:
    """Which rows to train on: the same share of each class, and at least one row of each."""
    if options.holdout is None:
        return None
    generator = np.random.PCG64(options.random_state).jumped(2)  # not the stream of the shuffle
    kept, held = weighting.split(weighting.weighted_rows(len(y), None), y, None, options.holdout, generator)
    if not held.count:
        raise ValueError(
            "`holdout` has no row to spare, since the classes have too few; each keeps one to train on"
        )
    training = np.zeros(len(y), bool)
    training[kept.order] = True
    return training


def _check_size(n_features: int, classes: Categories) -> None:
    n_classes = len(classes.spellings)
    if n_features * n_vectors(classes.spellings) > MAX_WEIGHTS:
        raise ValueError(
            f"{n_features:,} features for {n_classes:,} classes exceed the limit of {MAX_WEIGHTS:,} weights"
        )
