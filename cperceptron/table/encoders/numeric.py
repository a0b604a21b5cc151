"""A column of numbers becomes one standardised feature."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cperceptron._support.wording import counted
from cperceptron.table import arrow, units
from cperceptron.table.categories import FEW_VALUES
from cperceptron.table.column import PADDING, Column, NotANumberError
from cperceptron.table.encoders.base import Features, LeftOut, TrainingColumn
from cperceptron.table.messages import quoted

_BLOCK = 2**17  # rows summed at once; fixed, so that the sums do not depend on how a file was read
_IDENTIFIER_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|row[ _.]?(names?|number)?|unnamed: 0)|.*[a-z]I[dD]|")
# Common names for row numbers. A feature may have one too, so the values decide.
_COUNTER_NAME = re.compile(r"(?i:no\.?|nr\.?|#|obs|s\.? ?no\.?|unnamed: 0\.[0-9])|X|\.\.\.1")
# Such as $5, (5), 5-, 5%, 5GB or 5 kg, and numbers with the other decimal mark.
_FORMATTED_NUMBER = (
    r"^([(<>~]|-?([A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|Rs\.?|kr\.?) ?)?"
    r"[-+]?[0-9]+(,[0-9]{2})*([.,][0-9]{3})*([.,][0-9]+)?"
    r"([-)]|[ \x{A0}]?[%°\p{Sc}]\pL?|[a-z]{2,3}|[kKMGT][A-Za-z]{1,2}|\.[0-9]+\pL| [\pL/²³]{1,5})?$"
)
# A quick test, which every number and formatted number passes, and most words and codes fail.
_LIKE_A_NUMBER = r"^[^A-Za-z]*(?:[A-Z]{1,2}[^ -#%-~]|USD|EUR|GBP|CHF|Rs|kr)?[^A-Za-z]*[0-9]"


@dataclass(frozen=True)
class Numeric:
    mean: float
    scale: float
    unit: str = ""  # as in 5% or $5
    decimal: str | None = None  # the mark that the training file showed, for files that leave it in doubt
    counts_ticks: bool = False  # format version 1 read a duration as a count of its storage unit

    state_key: ClassVar[str] = "mean"
    summary_key: ClassVar[str] = "numeric_columns"
    width = nonzeros = 1
    known_cells = ()

    @classmethod
    def learn(cls, column: TrainingColumn) -> Numeric | LeftOut | None:
        if column.as_text:
            return None
        if unit := units.commonest_unit(column.sample):
            return _learn_with_unit(column, unit)
        if column.whole.cells.type != pa.float64() and _is_text(column):
            return None
        if column.may_number_rows and _numbers_the_rows(column.whole, column.header):
            return LeftOut.IDENTIFIERS
        return standardise(column.training, column.header)

    def encode(self, column: Column) -> Features:
        if pa.types.is_duration(column.cells.type) and not self.counts_ticks:
            raise ValueError(f"column {quoted(column.name)} holds durations, and held numbers in training")
        if self.unit:
            # A bare number among percentages could be 5 or 0.05.
            column = units.without_unit(column, self.unit, required=self.unit == "%")
        if self.decimal or self.unit:
            column = column.with_decimal(self.decimal)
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
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Numeric:
        if not (math.isfinite(state["mean"]) and 0 < state["scale"] < math.inf):
            raise ValueError("a column's mean or scale is out of range")
        if state.get("decimal") not in (None, ".", ","):
            raise ValueError("a column's decimal mark is unknown")
        unit, decimal = str(state.get("unit", "")), state.get("decimal")  # format version 1 has neither
        return cls(
            float(state["mean"]), float(state["scale"]), unit, decimal, bool(state.get("counts_ticks", True))
        )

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


def _learn_with_unit(column: TrainingColumn, unit: str) -> Numeric | LeftOut:
    whole = units.without_unit(column.whole, unit, required=True).with_decimal(None)
    whole.numbers()  # raises for a cell that is no number
    learned = standardise(column.training_part(whole), None)
    if isinstance(learned, LeftOut):
        return learned
    column.notes.append(f"column {quoted(whole.name)} was read as numbers in {quoted(unit)}")
    return replace(learned, unit=unit)


def _is_text(column: TrainingColumn) -> bool:
    """Whether a column has words. Raises if it looks numeric in spite of them."""
    distinct, counts = column.distinct
    if column.sample and not arrow.matches(distinct.cells, _LIKE_A_NUMBER).any():
        return True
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
        stray = column.whole.describe(column.whole.parse()[1][0])
        raise NotANumberError(f"{stray} is not a number, though the column looks numeric")
    if n_numbers:
        column.notes.append(f"column {quoted(distinct.name)} mixes numbers and words, and was read as text")
    return True


def standardise(column: Column, header: str | None) -> Numeric | LeftOut:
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
    decimal = column.decimal if column.decimal_known else None
    return Numeric(float(mean * unit), math.sqrt(variance) * unit or unit, decimal=decimal)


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
