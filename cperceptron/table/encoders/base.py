"""The protocol of a column's encoder, and what goes into one and comes out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cperceptron.table import arrow
from cperceptron.table.categories import value_counts
from cperceptron.table.column import MISSING_NUMBER, PADDING, Column

_SAMPLE = 200


@dataclass
class TrainingColumn:
    whole: Column  # with the held-out rows, which may decide its kind and nothing else
    is_training: NDArray[np.bool_] | None  # None if no row is held out
    header: str | None
    as_text: bool  # the user said that it does not hold numbers
    may_number_rows: bool  # it is the table's first column, and not its only feature
    notes: list[str] = field(default_factory=list)  # for the user; an encoder may add to them
    n_scores: int = 1  # the weights that each feature needs
    day_first: bool | None = None  # how the user said to read 01/02/2024
    digested: Column | None = None  # an encoder may leave `whole` here in a form that is quicker to encode

    @cached_property
    def training(self) -> Column:
        return self.training_part(self.whole)

    def training_part(self, whole: Column) -> Column:
        return whole if self.is_training is None else whole[self.is_training]

    @cached_property
    def distinct(self) -> tuple[Column, NDArray[np.int64]]:
        """The distinct cells of the whole column, and how often each occurs."""
        return value_counts(self.whole)

    @cached_property
    def sample(self) -> list[str]:
        """Distinct cells from all over a column of text, without missing ones. Empty for other types."""
        if self.whole.cells.type != pa.string():
            return []
        cells = self.distinct[0].cells
        if len(cells) > _SAMPLE:
            cells = cells.take(arrow.from_numpy(np.arange(_SAMPLE) * len(cells) // _SAMPLE))
        words = (cell.strip(PADDING) for cell in cells.to_pylist())
        return [w for w in words if w.lower() not in MISSING_NUMBER and w not in self.whole.missing]


class LeftOut(StrEnum):
    """Why a column gives no features."""

    EMPTY = "empty"
    CONSTANT = "one value"
    IDENTIFIERS = "identifiers"


@dataclass(frozen=True)
class Features:
    """The features of some cells: `values` of shape (cells, width), or sparse `values` with coordinates."""

    values: NDArray[np.float32]
    coordinates: tuple[NDArray[Any], NDArray[Any]] | None = None  # each value's cell and feature; no repeats
    missing: int = 0  # cells that took the training mean
    unseen: int = 0  # values that have no feature


class Encoder(Protocol):
    state_key: ClassVar[str]  # a key of `to_state` that no other kind has
    summary_key: ClassVar[str]  # where the summary of a run lists the columns of this kind

    @property
    def width(self) -> int:
        """The number of features."""

    @property
    def nonzeros(self) -> int:
        """About how many features of one cell are not zero."""

    @property
    def known_cells(self) -> Sequence[str]:
        """Cells seen in training, which help a reader to tell data from a header."""

    @classmethod
    def learn(cls, column: TrainingColumn) -> Self | LeftOut | None:
        """None if the column is not of this kind."""

    def encode(self, column: Column) -> Features: ...

    def feature_names(self, column: str) -> list[str]:
        """A name for each feature, which begins with the column's."""

    def to_state(self) -> dict[str, Any]: ...

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self: ...

    @staticmethod
    def summarise(widths: dict[str, int]) -> Any:
        """The summary's entry for columns with these names and widths."""

    @staticmethod
    def describe(summary: Any) -> str:
        """That entry in words."""
