"""What one column becomes: a standardised number, a set of indicators, or nothing."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cperceptron.table.categories import Categories, count
from cperceptron.table.column import MISSING, PADDING, Column, NotANumberError, quoted

MAX_INDICATORS = 10_000  # for one column; its commonest values get them
FEW = 20  # so few distinct values are categories, however short the table
LEAST_ROWS = 3  # among more than a few values, a rarer one would only be learned by heart

_BLOCK = 2**17  # rows summed at once; fixed, so that the sums do not depend on how a file was read
_IDENTIFIER_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|row[ _.]?(names?|number)?|unnamed: 0)|.*[a-z]I[dD]|")
# Names that row numbers go by, but so may a feature.
_COUNTER_NAME = re.compile(r"(?i:no\.?|nr\.?|#|obs|s\.? ?no\.?|unnamed: 0\.[0-9])|X|\.\.\.1")
# Such as $5, (5), 5-, 5% or 5 kg, and numbers with the other decimal mark.
_DRESSED_NUMBER = (
    r"^([(<>~]|-?([A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|Rs\.?|kr\.?) ?)?"
    r"-?[0-9]+(,[0-9]{2})*([.,][0-9]{3})*([.,][0-9]+)?"
    r"([-)]|[ \x{A0}]?[%°\p{Sc}]\pL?|[a-z]{2,3}| [\pL/²³]{1,5})?$"
)


@dataclass
class Findings:
    """What was done to a table that its owner should hear of."""

    unlabelled: int = 0
    missing: dict[str, int] = field(default_factory=dict)  # numeric cells that took the mean, by column
    left_out: dict[str, str] = field(default_factory=dict)  # the reason, by column
    unseen: dict[str, int] = field(default_factory=dict)  # cells with no indicator, by column
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Standardised:
    mean: float
    scale: float
    width = 1

    def encode(self, column: Column) -> tuple[NDArray[Any], int]:
        """The feature's values, and how many cells were missing."""
        with np.errstate(over="ignore"):
            values = column.numbers() - self.mean
            values /= self.scale
            values = values.astype(np.float32)
        if np.isfinite(values).all():
            return values, 0
        if (huge := np.isinf(values)).any():
            raise ValueError(f"{column.cell(int(huge.argmax()))} is too far from the training values")
        missing = np.isnan(values)
        values[missing] = 0
        return values, int(missing.sum())

    def to_state(self) -> dict[str, Any]:
        return {"mean": self.mean, "scale": self.scale}


@dataclass(frozen=True)
class Indicators:
    categories: Categories

    @property
    def width(self) -> int:
        return len(self.categories.spellings)

    def encode(self, column: Column) -> tuple[NDArray[Any], int]:
        """Which indicator each row sets, and how many rows set none."""
        codes = self.categories.codes(column)
        return codes, int((codes < 0).sum())

    def to_state(self) -> dict[str, Any]:
        return {"values": self.categories.spellings}


Feature = Standardised | Indicators


def feature_from_state(state: dict[str, Any]) -> Feature:
    if "values" in state:
        return Indicators(Categories(list(state["values"]), MISSING))
    if not (math.isfinite(state["mean"]) and 0 < state["scale"] < math.inf):
        raise ValueError("a column's mean or scale is out of range")
    return Standardised(float(state["mean"]), float(state["scale"]))


def learn_feature(
    column: Column, training: NDArray[np.bool_] | None, as_text: bool, header: str | None, notes: list[str]
) -> Feature | str:
    """The feature for a column, or the reason to leave it out. Only the `training` rows shape it."""
    learned = column if training is None else column[training]
    if column.cells.type == pa.float64() or not (as_text or _is_text(column, notes)):
        return _standardised(learned, header)
    distinct, counts = count(learned)
    present = ~distinct.holds(MISSING)
    kept = np.argsort(-counts, kind="stable")[:MAX_INDICATORS]
    if present.sum() > FEW:
        kept = kept[counts[kept] >= LEAST_ROWS]
        if counts[present & (counts >= LEAST_ROWS)].sum() * 10 < counts[present].sum():
            return "identifiers"
    cells = zip(distinct.cells.take(kept).to_pylist(), counts[kept].tolist(), strict=True)
    categories = Categories.learn(column.name, cells, MISSING | set(column.missing), notes)
    if len(categories.spellings) == 1 and len(kept) == len(counts):
        return "one value"
    return Indicators(categories)


def numbers_the_rows(column: Column, header: str | None) -> bool:
    """Whether a first column counts the rows. In a table sorted by class, that gives the label away."""
    named = header is not None and (_COUNTER_NAME.fullmatch(header) or _IDENTIFIER_NAME.fullmatch(header))
    if column.cells.type != pa.float64() or not (named or (header is None and len(column) > FEW)):
        return False
    values = column.numbers()
    return values[0] in (0, 1) and any((np.diff(values) == step).all() for step in (1, np.diff(column.rows)))


def _is_text(column: Column, notes: list[str]) -> bool:
    """Raises for a column that has words in it but is meant to be numeric."""
    distinct, counts = count(column)
    values, words = distinct.parse()
    if not len(words):
        return False
    numbers = ~np.isnan(values)
    n_numbers, n_words = counts[numbers].sum(), counts[words].sum()
    text = pc.utf8_trim(distinct.cells.take(words), PADDING)
    n_dressed = pc.sum(pc.match_substring_regex(text, _DRESSED_NUMBER)).as_py()
    few_strays = n_words * 9 <= n_numbers or n_words == 1 < n_numbers
    measurements = numbers.sum() + n_dressed > 10 and len(words) - n_dressed <= 5
    if few_strays or measurements:
        stray = int(column.parse()[1][0])
        raise NotANumberError(f"{column.cell(stray)} is not a number, though the column looks numeric")
    if n_numbers:
        notes.append(f"column {quoted(column.name)} mixes numbers and words, and was read as text")
    return True


def _standardised(column: Column, header: str | None) -> Standardised | str:
    parts = (_present(column[start : start + _BLOCK]) for start in range(0, len(column), _BLOCK))
    blocks = [_moments(values) for values in parts if len(values)]
    if not blocks:
        return "empty"
    counts, lows, highs, means, deviations = np.array(blocks).T
    if lows.min() == highs.max():
        return "one value"
    if header is not None and _IDENTIFIER_NAME.fullmatch(header):
        values = _present(column)
        if (values % 1 == 0).all() and len(np.unique(values)) == len(values) > FEW:
            return "identifiers"
    unit, shares = _unit(lows.min(), highs.max()), counts / counts.sum()
    mean = (shares * (means / unit)).sum()
    variance = (shares * ((deviations / unit) ** 2 + (means / unit - mean) ** 2)).sum()
    return Standardised(float(mean * unit), math.sqrt(variance) * unit or unit)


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
