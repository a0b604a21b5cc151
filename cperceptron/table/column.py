"""One column of raw cells, and what counts as a number or a missing value in it."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cperceptron.table import arrow
from cperceptron.table.messages import quoted

# Exact spellings, since "Na" and "None" are fair names for a class.
MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N"})
MISSING_NUMBER = frozenset({*map(str.lower, MISSING), "none", ".", "-", "\N{EN DASH}", "\N{EM DASH}"})
PADDING = ' \t\r\n\0"\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}'
_SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_THOUSANDS = {".": f"[,{_SPACERS}]", ",": f"[.{_SPACERS}]"}
# By decimal mark. Both Arrow and Python's re read these patterns.
NUMBER = {
    mark: "^[-+\N{MINUS SIGN}]?"
    f"(([0-9]+|[1-9][0-9]?[0-9]?({thousands}[0-9]{{3}})+)([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]+)?$"
    for mark, thousands in _THOUSANDS.items()
}
PLAIN_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_EMPTY, _NULL = arrow.strings([""])[0], pa.nulls(1, pa.string())[0]


class NotANumberError(ValueError):
    """A cell of a numeric column holds something else."""


@dataclass(frozen=True)
class Column:
    name: str
    cells: Any  # an Arrow array, whole or in chunks
    rows: NDArray[np.int64]  # each cell's row number, for messages
    decimal: str | None = "."  # None if the file is ambiguous, as with 1,234
    decimal_known: bool = False  # the file showed its decimal mark, or the user gave it
    missing: tuple[str, ...] = ()  # the user's own words for a missing value

    def __post_init__(self) -> None:
        kind = self.cells.type
        if pa.types.is_dictionary(kind) and pa.types.is_temporal(kind.value_type):
            object.__setattr__(self, "cells", self.cells.cast(kind.value_type))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | NDArray[np.bool_]) -> Column:
        cells = self.cells[which] if isinstance(which, slice) else self.cells.filter(arrow.from_numpy(which))
        return replace(self, cells=cells, rows=self.rows[which])

    def describe(self, index: int | np.integer[Any]) -> str:
        """Names a cell and its value, to begin a message."""
        value = str(self.cells[index].as_py())
        return f"row {self.rows[index]}, column {quoted(self.name)}: {quoted(value)}"

    def text(self) -> Any:
        """The cells as Arrow strings, with "" for a null."""
        if self.cells.type == pa.string() and not self.cells.null_count:
            return self.cells
        try:
            return self.cells.cast(pa.string()).fill_null(_EMPTY)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            raise ValueError(
                f"column {quoted(self.name)} holds {self.cells.type}, which is neither numbers nor text"
            ) from None

    def is_in(self, words: frozenset[str], any_case: bool = False) -> NDArray[np.bool_]:
        """Which cells are one of `words`, or of the user's words for a missing value."""
        text = pc.utf8_trim(self.text(), PADDING)
        return arrow.to_numpy(
            pc.is_in(pc.utf8_lower(text) if any_case else text, _word_set(words, self.missing, any_case))
        )

    def starts_with_word(self) -> bool:
        """A quick sign that the column is not all numbers."""
        word = self._first_text().strip(PADDING).lower()
        is_missing = word in MISSING_NUMBER or word in map(str.lower, self.missing)
        return not (is_missing or re.match(NUMBER[self.decimal or "."], word))

    def _first_text(self) -> str:
        is_text = self.cells.type in (pa.string(), pa.large_string())
        return (self.cells[0].as_py() or "") if is_text and len(self) else ""

    def with_decimal(self, usual: str | None) -> Column:
        """With the decimal mark that the cells show, or else the `usual` one, unless it is known already."""
        kind = self.cells.type
        if self.decimal_known or pa.types.is_primitive(kind) or pa.types.is_decimal(kind):
            return self
        text = pc.utf8_trim(self.text(), PADDING)
        point, comma = (arrow.matches(text, NUMBER[mark]) for mark in ".,")
        if mark := "." if (point & ~comma).any() else "," if (comma & ~point).any() else usual:
            return replace(self, decimal=mark, decimal_known=True)
        return replace(self, decimal=None) if (point & arrow.matches(text, ",")).any() else self

    def parse(self) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """The cells as numbers, with NaN where there is none, and the positions of those that hold words."""
        kind = self.cells.type
        numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
        values, words = None, np.empty(0, np.intp)
        # A cast is much faster than `_parse_text`, but slow on words, so the first cell is tried first.
        if numeric or (self.decimal == "." and PLAIN_NUMBER.fullmatch(self._first_text())):
            with suppress(pa.ArrowInvalid):
                values = arrow.to_numpy(self.cells.cast(pa.float64(), safe=False))
        if values is None:
            values, words = self._parse_text()
        if codes := [float(word) for word in self.missing if PLAIN_NUMBER.fullmatch(word)]:
            values = np.where(np.isin(values, codes), np.nan, values)
        if len(codes) < len(self.missing) and not numeric:  # other missing words may parse too, as -99,9 does
            values = np.where(self.is_in(frozenset()), np.nan, values)
        return values, words

    def _parse_text(self) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        text = pc.utf8_trim(self.text(), PADDING)
        is_number = arrow.matches(text, NUMBER[self.decimal or "."])
        plain = pc.if_else(arrow.from_numpy(is_number), text, _NULL)
        if self.decimal == ",":
            plain = pc.replace_substring(pc.replace_substring(plain, ".", ""), ",", ".")
        try:
            values = arrow.parsed(plain, pa.float64())
        except pa.ArrowInvalid:
            plain = pc.replace_substring_regex(plain, _THOUSANDS["."], "")
            values = pc.replace_substring(plain, "\N{MINUS SIGN}", "-").cast(pa.float64())
        others = np.flatnonzero(~is_number)
        missing = _word_set(MISSING_NUMBER, self.missing, True)
        is_missing = pc.is_in(pc.utf8_lower(text.take(arrow.from_numpy(others))), missing)
        return arrow.to_numpy(values), others[~arrow.to_numpy(is_missing)]

    def numbers(self) -> NDArray[np.float64]:
        """The cells as finite numbers, with NaN for a missing one."""
        values, words = self.parse()
        if len(words):
            raise NotANumberError(f"{self.describe(words[0])} is not a number")
        if self.decimal is None:
            marked = arrow.matches(self.text(), "[0-9][.,]")
            if marked.any():
                raise ValueError(
                    f"{self.describe(marked.argmax())} could have a decimal mark or a thousands separator; "
                    "give the decimal mark with `decimal`"
                )
        if (infinite := np.isinf(values)).any():
            raise NotANumberError(f"{self.describe(infinite.argmax())} is not a finite number")
        return values


@lru_cache(16)
def _word_set(words: frozenset[str], more: tuple[str, ...], lower: bool) -> Any:
    return arrow.strings(word.lower() if lower else word for word in (*words, *more))
