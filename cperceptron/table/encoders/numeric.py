"""A column of numbers becomes one standardised feature."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cperceptron.table import arrow
from cperceptron.table.categories import FEW_VALUES, value_counts
from cperceptron.table.column import PADDING, Column, NotANumberError
from cperceptron.table.encoders.base import Features, LeftOut, TrainingColumn
from cperceptron.table.messages import counted, quoted

_BLOCK = 2**17  # rows summed at once; fixed, so that the sums do not depend on how a file was read
_IDENTIFIER_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|row[ _.]?(names?|number)?|unnamed: 0)|.*[a-z]I[dD]|")
# Common names for row numbers. A feature may have one too, so the values decide.
_COUNTER_NAME = re.compile(r"(?i:no\.?|nr\.?|#|obs|s\.? ?no\.?|unnamed: 0\.[0-9])|X|\.\.\.1")
# Such as $5, (5), 5-, 5% or 5 kg, and numbers with the other decimal mark.
_FORMATTED_NUMBER = (
    r"^([(<>~]|-?([A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|Rs\.?|kr\.?) ?)?"
    r"-?[0-9]+(,[0-9]{2})*([.,][0-9]{3})*([.,][0-9]+)?"
    r"([-)]|[ \x{A0}]?[%°\p{Sc}]\pL?|[a-z]{2,3}| [\pL/²³]{1,5})?$"
)


@dataclass(frozen=True)
class Numeric:
    mean: float
    scale: float

    state_key: ClassVar[str] = "mean"
    summary_key: ClassVar[str] = "numeric_columns"
    width = nonzeros = 1
    known_cells = ()

    @classmethod
    def learn(cls, column: TrainingColumn) -> Numeric | LeftOut | None:
        if column.as_text or (
            column.whole.cells.type != pa.float64() and _is_text(column.whole, column.notes)
        ):
            return None
        if column.may_number_rows and _numbers_the_rows(column.whole, column.header):
            return LeftOut.IDENTIFIERS
        return _standardise(column.training, column.header)

    def encode(self, column: Column) -> Features:
        with np.errstate(over="ignore"):
            values = ((column.numbers() - self.mean) / self.scale).astype(np.float32)
        if (huge := np.isinf(values)).any():
            raise ValueError(f"{column.describe(huge.argmax())} is too far from the training values")
        missing = np.isnan(values)
        values[missing] = 0
        return Features(values[:, None], missing=int(np.count_nonzero(missing)))

    def feature_names(self, column: str) -> list[str]:
        return [column]

    def to_state(self) -> dict[str, Any]:
        return {"mean": self.mean, "scale": self.scale}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Numeric:
        if not (math.isfinite(state["mean"]) and 0 < state["scale"] < math.inf):
            raise ValueError("a column's mean or scale is out of range")
        return cls(float(state["mean"]), float(state["scale"]))

    @staticmethod
    def summarise(widths: dict[str, int]) -> list[str]:
        return list(widths)

    @staticmethod
    def describe(summary: list[str]) -> str:
        return f"{counted(len(summary), 'numeric column')} standardised"


def _numbers_the_rows(column: Column, header: str | None) -> bool:
    """Whether a first column counts the rows. In a table sorted by class, that leaks the label."""
    named = header is not None and (_COUNTER_NAME.fullmatch(header) or _IDENTIFIER_NAME.fullmatch(header))
    if column.cells.type != pa.float64() or not (named or (header is None and len(column) > FEW_VALUES)):
        return False
    values = column.numbers()
    return values[0] in (0, 1) and any((np.diff(values) == step).all() for step in (1, np.diff(column.rows)))


def _is_text(column: Column, notes: list[str]) -> bool:
    """Whether a column has words. Raises if it looks numeric in spite of them."""
    distinct, counts = value_counts(column)
    values, words = distinct.parse()
    if not len(words):
        return False
    numbers = ~np.isnan(values)
    n_numbers, n_words = counts[numbers].sum(), counts[words].sum()
    text = pc.utf8_trim(distinct.cells.take(arrow.from_numpy(words)), PADDING)
    n_formatted = pc.sum(pc.match_substring_regex(text, _FORMATTED_NUMBER)).as_py()
    few_strays = n_words * 9 <= n_numbers or n_words == 1 < n_numbers
    measurements = numbers.sum() + n_formatted > 10 and len(words) - n_formatted <= 5
    if few_strays or measurements:
        stray = int(column.parse()[1][0])
        raise NotANumberError(f"{column.describe(stray)} is not a number, though the column looks numeric")
    if n_numbers:
        notes.append(f"column {quoted(column.name)} mixes numbers and words, and was read as text")
    return True


def _standardise(column: Column, header: str | None) -> Numeric | LeftOut:
    parts = (_present(column[start : start + _BLOCK]) for start in range(0, len(column), _BLOCK))
    blocks = [_moments(values) for values in parts if len(values)]
    if not blocks:
        return LeftOut.EMPTY
    counts, lows, highs, means, deviations = np.array(blocks).T
    if lows.min() == highs.max():
        return LeftOut.CONSTANT
    if header is not None and _IDENTIFIER_NAME.fullmatch(header):
        values = _present(column)
        if (values % 1 == 0).all() and len(np.unique(values)) == len(values) > FEW_VALUES:
            return LeftOut.IDENTIFIERS
    unit, shares = _unit(lows.min(), highs.max()), counts / counts.sum()
    mean = (shares * (means / unit)).sum()
    variance = (shares * ((deviations / unit) ** 2 + (means / unit - mean) ** 2)).sum()
    return Numeric(float(mean * unit), math.sqrt(variance) * unit or unit)


def _present(column: Column) -> NDArray[np.float64]:
    values = column.numbers()
    missing = np.isnan(values)
    return values[~missing] if missing.any() else values


def _moments(values: NDArray[np.float64]) -> tuple[int, float, float, float, float]:
    """The count, lowest, highest, mean and standard deviation."""
    low, high = values.min(), values.max()
    unit = _unit(low, high)
    values = values / unit
    mean = values.mean()
    values -= mean
    return len(values), low, high, mean * unit, math.sqrt(np.square(values, out=values).mean()) * unit


def _unit(low: float, high: float) -> float:
    """A power of two. Dividing by it is exact, and keeps the squares of extreme values in range."""
    return math.ldexp(1, math.frexp(max(-low, high))[1] - 1)
