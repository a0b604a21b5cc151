"""The distinct values of a text column, and when two spellings are the same value."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal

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
    return Column(column.name, values, np.arange(len(values)), column.decimal, column.missing), counts


class Categories:
    def __init__(self, spellings: list[str], missing: frozenset[str] = frozenset()) -> None:
        """`missing` holds the words that stand for the category "", if there is one."""
        self.spellings, self.missing = spellings, missing
        self._exact = {_key(word): code for code, word in enumerate(spellings)}
        loose = Counter(map(_loose, self._exact))
        self._loose = {_loose(key): code for key, code in self._exact.items() if loose[_loose(key)] == 1}

    @classmethod
    def learn(
        cls, name: str, counts: Iterable[tuple[str, int]], missing: frozenset[str], notes: list[str]
    ) -> Categories:
        """Each value takes its commonest spelling, and a rare variant of a common value counts as a typo."""
        spelled: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for cell, n in counts:
            word = "" if cell.strip(PADDING) in missing else _spelling(cell)
            spelled[_key(word)][word] += n
        variants: defaultdict[str, Counter[str]] = defaultdict(Counter)
        merged, apart, spellings = [], [], []
        for key, words in spelled.items():
            (word, _), *others = words.most_common()
            variants[_loose(key)][word] = words.total()
            merged += [(other, word) for other, _ in others]
        for words in variants.values():
            (word, most), *others = words.most_common()
            if others and all(n * 10 < most or n == 1 < most for _, n in others):
                merged += [(other, word) for other, _ in others]
                spellings.append(word)
            else:
                apart += [(other, word) for other, _ in others]
                spellings += words
        for pairs, verdict in (merged, "was read as"), (apart, "was kept apart from"):
            if pairs:
                more = f" (and {len(pairs) - 1:,} more like it)" if len(pairs) > 1 else ""
                first, second = map(quoted, pairs[0])
                notes.append(f"in column {quoted(name)}, {first} {verdict} {second}{more}")
        numeric = all(map(PLAIN_NUMBER.fullmatch, spellings))
        return cls(sorted(spellings, key=float) if numeric else sorted(spellings, key=_key), missing)

    def codes(self, column: Column) -> NDArray[np.int32]:
        """Each cell's position in `spellings`, or UNSEEN."""
        encoded = column.text().dictionary_encode()
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        codes = [self._code(cell, column.missing) for cell in encoded.dictionary.to_pylist()]
        return np.array(codes, np.int32).take(arrow.to_numpy(encoded.indices))

    def _code(self, cell: str, missing: tuple[str, ...]) -> int:
        word = cell.strip(PADDING)
        key = "" if word in self.missing or word in missing else _key(cell)
        return self._exact.get(key, self._loose.get(_loose(key), UNSEEN))
