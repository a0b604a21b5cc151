"""The preparation of svmlight rows: their values as they are, under the indices seen in training."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cperceptron._support.extras import require
from cperceptron.table.column import Column
from cperceptron.table.findings import Findings
from cperceptron.table.source import SparseRows, Table


@dataclass(frozen=True)
class IndexPreparation:
    indices: NDArray[np.int64]  # ascending; only these get weights, so a large index costs nothing

    has_words = False
    state_key = "svmlight"
    columns, header, known_cells = None, (), ()

    @property
    def base(self) -> int:
        return min(int(self.indices[0]), 1)

    @property
    def n_features(self) -> int:
        return len(self.indices)

    def feature_names(self) -> list[str]:
        return [f"index {index}" for index in self.indices.tolist()]

    def with_missing(self, words: Sequence[str]) -> IndexPreparation:
        return self

    def batches(self, data: Any, findings: Findings) -> Iterator[tuple[Any, Column | None]]:
        """Takes a file's rows, or a matrix whose first column is the training file's first index, 0 or 1."""
        if isinstance(data, Table):
            raise ValueError("this is a table, and the model was trained on svmlight")
        if not isinstance(data, SparseRows):
            sparse = require("scipy.sparse", "cli")
            rows = sparse.csr_matrix(data if sparse.issparse(data) else np.asarray(data, float))
            rows.check_format()
            self._check_base(rows)
            yield self.matrix(rows, findings, self.base), None
            return
        for rows, labels in data.batches:
            if self.base and len(zeros := np.flatnonzero(rows.indices == 0)):
                line = labels.rows[np.searchsorted(rows.indptr, zeros[0], "right") - 1]
                raise ValueError(f"line {line} has index 0, but the training file's indices start at 1")
            yield self.matrix(rows, findings), labels

    def _check_base(self, rows: Any) -> None:
        """A file that never uses index 0 may still count from 0, as scikit-learn writes images and hashes."""
        last = int(self.indices[-1])
        if self.base and rows.shape[1] > last and not rows.data[rows.indices == 0].any():
            raise ValueError(
                f"X has {rows.shape[1]:,} columns and the training file's indices end at {last:,}, so its "
                f"empty first column could be index 0 or 1; pass X[:, 1:{last + 1}] if the file counted "
                f"from 0, or X[:, :{last}] if from 1"
            )

    def matrix(self, rows: Any, findings: Findings, shift: int = 0) -> Any:
        written = rows.indices.astype(np.int64) + shift
        places = np.searchsorted(self.indices, written).clip(max=self.n_features - 1)
        known = self.indices[places] == written
        if not known.all():
            findings.unseen["indices"] += int((~known).sum())
        starts = np.concatenate([[0], np.cumsum(known)])[rows.indptr]
        return type(rows)((rows.data[known], places[known], starts), (rows.shape[0], self.n_features))

    def to_state(self) -> dict[str, Any]:
        return {"indices": self.indices}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> IndexPreparation:
        indices = np.asarray(state["indices"], np.int64)
        if indices.ndim != 1 or not len(indices) or indices[0] < 0 or (np.diff(indices) <= 0).any():
            raise ValueError("its feature indices do not ascend")
        return cls(indices)
