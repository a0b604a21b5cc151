"""Turns raw columns into the matrix that the weights apply to, and remembers how."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cperceptron._support.extras import require
from cperceptron.table.column import Column, quoted
from cperceptron.table.features import (
    Feature,
    Findings,
    Indicators,
    feature_from_state,
    learn_feature,
    numbers_the_rows,
)
from cperceptron.table.gather import in_threads
from cperceptron.table.indexed import IndexedRows
from cperceptron.table.source import Table, in_memory, listing


@dataclass(frozen=True)
class ColumnPreparation:
    names: list[str]  # of all the training table's columns
    has_header: bool
    label: int
    features: dict[int, Feature]  # by the position of their column
    missing: tuple[str, ...]

    @property
    def n_features(self) -> int:
        return sum(feature.width for feature in self.features.values())

    @classmethod
    def learn(
        cls,
        table: Table,
        label: int,
        columns: dict[int, Column],
        text: set[int],
        training: NDArray[np.bool_] | None,
        findings: Findings,
    ) -> ColumnPreparation:
        def learn(position: int) -> tuple[Feature | str, list[str]]:
            notes: list[str] = []
            header = table.header[position] if table.header else None
            if position == 0 and len(columns) > 1 and numbers_the_rows(columns[0], header):
                return "identifiers", notes
            return learn_feature(columns[position], training, position in text, header, notes), notes

        features = {}
        learned = in_threads(learn, columns, any(len(column) > 20_000 for column in columns.values()))
        for position, (feature, notes) in zip(columns, learned, strict=True):
            findings.notes += notes
            if not isinstance(feature, str):
                features[position] = feature
            elif position < table.used:
                findings.left_out[table.names[position]] = feature
        if not features:
            reasons = "".join(f"; {quoted(name)}: {why}" for name, why in [*findings.left_out.items()][:5])
            raise ValueError(f"no column besides the label is left to learn from{reasons}")
        names = table.names[: max(table.used, label + 1, max(features) + 1)]
        return cls(names, table.header is not None, label, features, columns[min(features)].missing)

    def batches(self, data: Any, findings: Findings) -> Iterator[tuple[Any, Column | None]]:
        """The prepared rows of a table, batch by batch, with their labels if it has them."""
        if isinstance(data, IndexedRows):
            raise ValueError("this is an svmlight file, and the model was trained on a table")
        table = data if isinstance(data, Table) else in_memory(data)
        positions, label = self._by_name(table) if self.has_header and table.header else self._by_place(table)
        for batch in table.batches(positions if label is None else [*positions, label]):
            batch = [replace(column, missing=self.missing) for column in batch] if self.missing else batch
            yield self.matrix(batch[: len(positions)], findings), None if label is None else batch[-1]

    def _by_name(self, table: Table) -> tuple[list[int], int | None]:
        found = table.find(self.names)
        if absent := [self.names[p] for p in self.features if found[p] is None]:
            raise ValueError(f"the model needs columns that the table lacks: {listing(absent)}")
        return [place for p in self.features if (place := found[p]) is not None], found[self.label]

    def _by_place(self, table: Table) -> tuple[list[int], int | None]:
        n = len(self.names)
        if table.used < n <= table.width and self.label < n - 1:
            raise ValueError(
                f"column {n} is empty, so the table lacks either its label or its last values; "
                "remove the separator that ends each row, or write NA there"
            )
        if table.used <= n <= table.width:
            return list(self.features), self.label
        if table.width == n - 1:
            return [p - (p > self.label) for p in self.features], None
        raise ValueError(
            f"the table has {table.used} columns, and the model needs {n - 1}, or {n} with the label "
            f"as column {self.label + 1}"
        )

    def matrix(self, columns: list[Column], findings: Findings) -> Any:
        """Dense float32 rows, or CSR ones where most features are indicators. The scores are the same."""
        features, n_rows = list(self.features.values()), len(columns[0])
        cells = np.empty((n_rows, len(features)), np.float32)  # codes are small enough to be exact here
        step = max(4000, 1_000_000 // len(features))

        def fill(start: int) -> tuple[int, ...]:
            block = slice(start, start + step)
            values, gaps = zip(
                *(f.encode(c[block]) for f, c in zip(features, columns, strict=True)), strict=True
            )
            cells[block] = np.array(values).T
            return tuple(gaps)

        gaps = np.sum([*in_threads(fill, range(0, n_rows, step), n_rows > step)], axis=0)
        for (position, feature), n in zip(self.features.items(), gaps.tolist(), strict=True):
            tally = findings.unseen if isinstance(feature, Indicators) else findings.missing
            if n:
                tally[self.names[position]] = tally.get(self.names[position], 0) + n
        text = [j for j, feature in enumerate(features) if isinstance(feature, Indicators)]
        if not text:
            return cells
        offsets = np.cumsum([0, *(feature.width for feature in features[:-1])], dtype=np.int32)
        places = np.tile(offsets, (n_rows, 1))
        for j in text:
            places[:, j] += np.maximum(cells[:, j], 0).astype(np.int32)
            cells[:, j] = cells[:, j] >= 0
        shape = (n_rows, self.n_features)
        if self.n_features <= 2 * len(features) or n_rows * self.n_features <= 2**22:
            dense = np.zeros(shape, np.float32)
            np.put_along_axis(dense, places, cells, axis=1)
            return dense
        starts = np.arange(n_rows + 1) * len(features)
        return require("scipy.sparse", "cli").csr_matrix((cells.ravel(), places.ravel(), starts), shape)

    def to_state(self) -> dict[str, Any]:
        features = [{"column": p, **feature.to_state()} for p, feature in self.features.items()]
        return {**vars(self), "features": features, "missing": list(self.missing)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> ColumnPreparation:
        names = [str(name) for name in state["names"]]
        features = {int(entry["column"]): feature_from_state(entry) for entry in state["features"]}
        if not features or not {int(state["label"]), *features} <= set(range(len(names))):
            raise ValueError("its features name columns that it does not list")
        missing = tuple(map(str, state["missing"]))
        return cls(names, bool(state["has_header"]), int(state["label"]), features, missing)
