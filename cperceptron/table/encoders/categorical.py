"""A column of categories becomes an indicator for each (one-hot encoding)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from cperceptron.table import arrow
from cperceptron.table.categories import FEW_VALUES, UNSEEN, Categories, value_counts
from cperceptron.table.column import MISSING, Column
from cperceptron.table.encoders.base import Features, LeftOut, TrainingColumn
from cperceptron.table.messages import counted, listing

MAX_INDICATORS = 10_000  # for one column; its commonest values get them
MIN_ROWS = 3  # among more than a few values, a rarer one would only be memorised


@dataclass(frozen=True)
class Categorical:
    categories: Categories

    state_key: ClassVar[str] = "values"
    summary_key: ClassVar[str] = "text_columns"
    nonzeros = 1

    @property
    def width(self) -> int:
        return len(self.categories.spellings)

    @property
    def known_cells(self) -> Sequence[str]:
        return self.categories.spellings

    @classmethod
    def learn(cls, column: TrainingColumn) -> Self | LeftOut:
        distinct, counts = value_counts(column.training)
        present = ~distinct.is_in(MISSING)
        kept = np.argsort(-counts, kind="stable")[:MAX_INDICATORS]
        if present.sum() > FEW_VALUES:
            kept = kept[counts[kept] >= MIN_ROWS]
            if counts[present & (counts >= MIN_ROWS)].sum() * 10 < counts[present].sum():
                return LeftOut.IDENTIFIERS
        cells = distinct.cells.take(arrow.from_numpy(kept)).to_pylist()
        pairs = zip(cells, counts[kept].tolist(), strict=True)
        categories = Categories.learn(distinct.name, pairs, MISSING | set(distinct.missing), column.notes)
        is_constant = len(categories.spellings) == 1 and len(kept) == len(counts)
        return LeftOut.CONSTANT if is_constant else cls(categories)

    def encode(self, column: Column) -> Features:
        codes = self.categories.codes(column)
        rows = np.flatnonzero(codes != UNSEEN)
        return Features(np.ones(len(rows), np.float32), (rows, codes[rows]), unseen=len(codes) - len(rows))

    def feature_names(self, column: str) -> list[str]:
        return [f"{column} = {value}" if value else f"{column} is missing" for value in self.known_cells]

    def to_state(self) -> dict[str, Any]:
        return {"values": self.categories.spellings}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(Categories(list(state["values"]), MISSING))

    @staticmethod
    def summarise(widths: dict[str, int]) -> dict[str, int]:
        return widths

    @staticmethod
    def describe(summary: dict[str, int]) -> str:
        return f"{counted(sum(summary.values()), 'indicator')} for {listing([*summary])}"
