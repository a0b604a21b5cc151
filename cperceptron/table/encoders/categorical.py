"""A column of categories becomes an indicator for each (one-hot encoding)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from cperceptron._support.wording import counted
from cperceptron.table.categories import FEW_VALUES, UNSEEN, Categories, value_counts
from cperceptron.table.column import MISSING, Column
from cperceptron.table.encoders.base import Features, LeftOut, TrainingColumn
from cperceptron.table.messages import listing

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
        distinct, counts = column.distinct if column.is_training is None else value_counts(column.training)
        kept = np.ones(len(counts), bool)
        if len(counts) > FEW_VALUES and (present := ~distinct.is_in(MISSING)).sum() > FEW_VALUES:
            kept = counts >= MIN_ROWS
            if counts[present & kept].sum() * 10 < counts[present].sum():
                return LeftOut.IDENTIFIERS
            kept[np.argsort(-counts, kind="stable")[MAX_INDICATORS:]] = False

        def categories_of(cells: Column, notes: list[str]) -> Categories:
            missing = MISSING | set(cells.missing)
            return Categories.learn(cells.name, cells.cells.to_pylist(), missing, column.as_text, notes)

        if not kept.all():
            # Without an indicator of its own, a rare "A" would be taken for a common "a".
            kept |= categories_of(distinct[kept], []).codes(distinct) != UNSEEN
        categories = categories_of(distinct if kept.all() else distinct[kept], column.notes)
        return LeftOut.CONSTANT if len(categories.spellings) == 1 and kept.all() else cls(categories)

    def encode(self, column: Column) -> Features:
        codes = self.categories.codes(column)
        rows = np.flatnonzero(codes != UNSEEN)
        return Features(np.ones(len(rows), np.float32), (rows, codes[rows]), unseen=len(codes) - len(rows))

    def feature_names(self, column: str) -> list[str]:
        return [f"{column} = {value}" if value else f"{column} is missing" for value in self.known_cells]

    def to_state(self) -> dict[str, Any]:
        return {"values": self.categories.spellings, "verbatim": self.categories.verbatim}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(Categories(list(state["values"]), MISSING, bool(state.get("verbatim"))))

    @staticmethod
    def summarise(widths: dict[str, int]) -> dict[str, int]:
        return widths

    @staticmethod
    def describe(summary: dict[str, int]) -> str:
        return f"{counted(sum(summary.values()), 'indicator')} for {listing([*summary])}"
