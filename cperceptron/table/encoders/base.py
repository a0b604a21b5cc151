"""The protocol of a column's encoder, and what goes into one and comes out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from cperceptron.table.column import Column


@dataclass(frozen=True)
class TrainingColumn:
    whole: Column  # with the held-out rows, which may decide its kind and nothing else
    training: Column
    header: str | None
    as_text: bool  # the user said that it does not hold numbers
    may_number_rows: bool  # it is the table's first column, and not its only feature
    notes: list[str] = field(default_factory=list)  # for the user; an encoder may add to them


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
