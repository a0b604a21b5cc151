"""Turns raw columns into the matrix that the weights apply to, and remembers how."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cperceptron._support.extras import require
from cperceptron.table import encoders
from cperceptron.table.column import Column
from cperceptron.table.encoders.base import Encoder, Features, LeftOut, TrainingColumn
from cperceptron.table.encoders.words import Words
from cperceptron.table.findings import Findings
from cperceptron.table.messages import listing, quoted
from cperceptron.table.parallel import thread_map
from cperceptron.table.source import SparseRows, Table, in_memory


@dataclass(frozen=True)
class ColumnPreparation:
    names: list[str]  # of all the training table's columns
    has_header: bool
    label: int
    features: dict[int, Encoder]  # by the position of their column
    missing: tuple[str, ...]

    state_key = "columns"

    @property
    def columns(self) -> list[str]:
        return [self.names[position] for position in self.features]

    @property
    def header(self) -> list[str]:
        return self.names if self.has_header else []

    @property
    def known_cells(self) -> list[str]:
        return [cell for encoder in self.features.values() for cell in encoder.known_cells]

    @property
    def has_words(self) -> bool:
        return any(isinstance(encoder, Words) for encoder in self.features.values())

    @property
    def n_features(self) -> int:
        return sum(encoder.width for encoder in self.features.values())

    def feature_names(self) -> list[str]:
        """A name for each column of the matrix, such as "grams" or "colour = red"."""
        return [name for p, encoder in self.features.items() for name in encoder.feature_names(self.names[p])]

    @classmethod
    def learn(
        cls,
        table: Table,
        label: int,
        columns: dict[int, Column],
        text: set[int],
        training: NDArray[np.bool_] | None,
        findings: Findings,
        n_scores: int,
        day_first: bool | None,
    ) -> ColumnPreparation:
        """Replaces some of `columns` with a form that `matrix` encodes sooner."""

        def learn(position: int) -> tuple[Encoder | LeftOut, list[str]]:
            column = TrainingColumn(
                columns[position],
                training,
                table.header[position] if table.header else None,
                as_text=position in text,
                may_number_rows=position == 0 and len(columns) > 1,
                n_scores=n_scores,
                day_first=day_first,
            )
            encoder = encoders.learn(column)
            columns[position] = column.digested or column.whole
            return encoder, column.notes

        features, missing = {}, next((column.missing for column in columns.values()), ())
        # On short columns, threads would only compete for the GIL.
        is_long = any(len(column) > 20_000 for column in columns.values())
        learned = thread_map(learn, columns) if is_long else map(learn, columns)
        for position, (encoder, notes) in zip(columns, learned, strict=True):
            findings.notes += notes
            if not isinstance(encoder, LeftOut):
                features[position] = encoder
            elif position < table.filled_width:
                findings.left_out[table.names[position]] = encoder.value
        if not features:
            reasons = "".join(f"; {quoted(name)}: {why}" for name, why in [*findings.left_out.items()][:5])
            raise ValueError(f"no column besides the label is left to learn from{reasons}")
        names = table.names[: max(table.filled_width, label + 1, max(features) + 1)]
        return cls(names, table.header is not None, label, features, missing)

    def with_missing(self, words: Sequence[str]) -> ColumnPreparation:
        return replace(self, missing=(*self.missing, *words))

    def batches(self, data: Any, findings: Findings) -> Iterator[tuple[Any, Column | None]]:
        """The prepared rows of a table, batch by batch, with their labels if it has them."""
        if isinstance(data, SparseRows):
            raise ValueError("this is an svmlight file, and the model was trained on a table")
        table = data if isinstance(data, Table) else in_memory(data)
        positions, label = self._by_name(table) if self.header and table.header else self._by_position(table)
        for batch in table.batches(positions if label is None else [*positions, label]):
            batch = [replace(column, missing=self.missing) for column in batch] if self.missing else batch
            yield self.matrix(batch[: len(positions)], findings), None if label is None else batch[-1]

    def _by_name(self, table: Table) -> tuple[list[int], int | None]:
        found = table.find(self.names)
        if absent := [self.names[p] for p in self.features if found[p] is None]:
            raise ValueError(f"the model needs columns that the table lacks: {listing(absent)}")
        return [place for p in self.features if (place := found[p]) is not None], found[self.label]

    def _by_position(self, table: Table) -> tuple[list[int], int | None]:
        n = len(self.names)
        if table.filled_width < n <= table.width and self.label < n - 1:
            raise ValueError(
                f"column {n} is empty, so the table lacks either its label or its last values; "
                "remove the separator that ends each row, or write NA there"
            )
        if table.filled_width <= n <= table.width:
            return list(self.features), self.label
        if table.width == n - 1:
            return [p - (p > self.label) for p in self.features], None
        raise ValueError(
            f"the table has {table.filled_width} columns, and the model needs {n - 1}, or {n} with the label "
            f"as column {self.label + 1}"
        )

    def matrix(self, columns: list[Column], findings: Findings) -> Any:
        """Dense float32 rows, or CSR ones if they are many and mostly zero. The scores are the same."""
        n_rows, nonzeros = len(columns[0]), sum(encoder.nonzeros for encoder in self.features.values())
        offsets = np.cumsum([0, *(encoder.width for encoder in self.features.values())]).tolist()
        # A small table trains dense in less time than importing SciPy takes.
        is_dense = self.n_features <= 2 * nonzeros or n_rows * self.n_features <= 2**20
        dense = np.empty((n_rows * is_dense, self.n_features), np.float32)
        step = max(4000, 1_000_000 // nonzeros)

        def encode(start: int) -> tuple[Any, list[tuple[int, int]]]:
            rows = slice(start, min(start + step, n_rows))
            parts = [e.encode(c[rows]) for e, c in zip(self.features.values(), columns, strict=True)]
            counts = [(part.missing, part.unseen) for part in parts]
            if not is_dense:
                return _join_sparse(parts, offsets, rows.stop - start), counts
            dense[rows] = _join_dense(parts, offsets, rows.stop - start)
            return None, counts

        blocks, counts = zip(*thread_map(encode, range(0, n_rows, step)), strict=True)
        for position, totals in zip(self.features, np.sum(counts, axis=0).tolist(), strict=True):
            for counter, total in zip((findings.missing, findings.unseen), totals, strict=True):
                if total:
                    counter[self.names[position]] += total
        return dense if is_dense else require("scipy.sparse", "cli").vstack(blocks)

    def to_state(self) -> dict[str, Any]:
        features = [{"column": p, **encoder.to_state()} for p, encoder in self.features.items()]
        return {**vars(self), "features": features, "missing": list(self.missing)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> ColumnPreparation:
        names = [str(name) for name in state["names"]]
        features = {int(entry["column"]): encoders.from_state(entry) for entry in state["features"]}
        if not features or not {int(state["label"]), *features} <= set(range(len(names))):
            raise ValueError("its features name columns that it does not list")
        missing = tuple(map(str, state["missing"]))
        return cls(names, bool(state["has_header"]), int(state["label"]), features, missing)


def _join_dense(parts: list[Features], offsets: list[int], n_rows: int) -> NDArray[np.float32]:
    matrix = np.zeros((n_rows, offsets[-1]), np.float32, order="F")  # each part is then written in one run
    for part, (start, stop) in zip(parts, pairwise(offsets), strict=True):
        matrix[:, start:stop][part.coordinates or ...] = part.values
    return matrix


def _join_sparse(parts: list[Features], offsets: list[int], n_rows: int) -> Any:
    places = [part.coordinates or np.indices(part.values.shape).reshape(2, -1) for part in parts]
    rows = np.concatenate([place[0] for place in places], dtype=np.int32)
    columns = np.concatenate(
        [p[1] + start for p, start in zip(places, offsets, strict=False)], dtype=np.int32
    )
    values = np.concatenate([part.values.ravel() for part in parts])
    return require("scipy.sparse", "cli").csr_matrix((values, (rows, columns)), (n_rows, offsets[-1]))
