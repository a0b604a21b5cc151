"""The distinct values of a text column, and when two spellings are the same value."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cperceptron.table import arrow
from cperceptron.table.column import PADDING, PLAIN_NUMBER, Column
from cperceptron.table.messages import quoted

UNSEEN = -1
FEW_VALUES = 20  # so few distinct values are categories, however short the table
_CODE = re.compile(r"0[0-9]+|[0-9]+\.[0-9]*[1-9]0+")  # its zeros may matter, as in 007 or section 1.10


def _key(word: str) -> str:
    """Spellings with one key are one value: they differ in spacing or Unicode form, or as 1 and 1.0."""
    word = " ".join(unicodedata.normalize("NFKC", word).split()).strip(PADDING)
    return word if _CODE.fullmatch(word) else _as_number(word)


def _loose(key: str) -> str:
    """Keys with one loose form may be a typo ("yes", "Yes.") or two values ("a", "A"; "1.1", "1.10")."""
    return _as_number(re.sub(r"^(-?[0-9]+),00?$", r"\1", key)).casefold().removesuffix(".") or key


def _as_number(word: str) -> str:
    return str(Decimal(word).normalize() + 0) if PLAIN_NUMBER.fullmatch(word) and len(word) < 28 else word


def _spelling(cell: str) -> str:
    # Arrow leaves the quotes on a field that begins with a space, as in: 1, "red"
    return cell.strip(PADDING) if cell.startswith(' "') else cell.strip().strip("\0")


def value_counts(column: Column) -> tuple[Column, NDArray[np.int64]]:
    """The distinct cells of a column, in order of first appearance, and how often each occurs."""
    counted = pc.value_counts(column.text())
    values, counts = counted.field("values"), arrow.to_numpy(counted.field("counts"))
    return replace(column, cells=values, rows=np.arange(len(values))), counts


class Categories:
    """A cell is the value that it spells, or else the only one with its key, or else with its loose form."""

    def __init__(
        self, spellings: list[str], missing: frozenset[str] = frozenset(), verbatim: bool = False
    ) -> None:
        """`missing` holds the words for the category "". If `verbatim`, text must be spelled the same."""
        if not all(isinstance(word, str) for word in spellings):  # as in a damaged model file
            raise TypeError("a category is not text")
        self.spellings, self.missing, self.verbatim = spellings, missing, verbatim
        self._by_spelling = {word: code for code, word in enumerate(spellings)}

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return _unshared(map(_key, self.spellings))

    @cached_property
    def _by_loose_form(self) -> dict[str, int]:
        return _unshared(_loose(_key(word)) for word in self.spellings)

    @classmethod
    def learn(
        cls, name: str, cells: Iterable[str], missing: frozenset[str], verbatim: bool, notes: list[str]
    ) -> Categories:
        """Spellings with one key become one value, under the shortest of them. If `verbatim`, none do."""
        words = {"" if cell.strip(PADDING) in missing else _spelling(cell) for cell in cells}
        values, lookalikes = dict[str, str](), dict[str, str]()
        merged, apart = [], []
        for word in sorted(words, key=lambda word: (len(word), word)):
            key = word if verbatim else _key(word)
            if values.setdefault(key, word) != word:
                merged.append((word, values[key]))
            elif not verbatim and (other := lookalikes.setdefault(_loose(key), word)) != word:
                apart.append((word, other))
        for pairs, verdict in (merged, "was read as"), (apart, "was kept apart from"):
            if pairs:
                more = f" (and {len(pairs) - 1:,} more like it)" if len(pairs) > 1 else ""
                first, second = map(quoted, pairs[0])
                notes.append(f"in column {quoted(name)}, {first} {verdict} {second}{more}")
        spellings = list(values.values())
        numeric = all(map(PLAIN_NUMBER.fullmatch, spellings))
        return cls(
            sorted(spellings, key=float) if numeric else sorted(spellings, key=_key), missing, verbatim
        )

    def codes(self, column: Column) -> NDArray[np.int32]:
        """Each cell's position in `spellings`, or UNSEEN."""
        encoded = arrow.whole(column.text().dictionary_encode())
        kind = column.cells.type
        # A stored number or boolean has no spelling of its own.
        verbatim = self.verbatim and not pa.types.is_primitive(kind)
        codes = [self._code(cell, column.missing, verbatim) for cell in encoded.dictionary.to_pylist()]
        return np.array(codes, np.int32).take(arrow.to_numpy(encoded.indices))

    def _code(self, cell: str, missing: tuple[str, ...], verbatim: bool) -> int:
        word = cell.strip(PADDING)
        word = "" if word in self.missing or word in missing else _spelling(cell)
        if word in self._by_spelling or verbatim:
            return self._by_spelling.get(word, UNSEEN)
        key = _key(word)
        return self._by_key.get(key, self._by_loose_form.get(_loose(key), UNSEEN))


def _unshared(forms: Iterable[str]) -> dict[str, int]:
    """The position of each form, or UNSEEN for one that occurs twice."""
    positions: dict[str, int] = {}
    for position, form in enumerate(forms):
        positions[form] = UNSEEN if form in positions else position
    return positions
