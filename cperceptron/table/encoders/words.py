"""A column of free text becomes a feature for each word and each pair of neighbouring words (TF-IDF)."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cperceptron.table import arrow
from cperceptron.table.categories import FEW_VALUES
from cperceptron.table.column import MISSING, Column
from cperceptron.table.encoders.base import Features, LeftOut, TrainingColumn
from cperceptron.table.messages import counted, listing, quoted
from cperceptron.table.parallel import thread_map
from cperceptron.table.tokens import IDEOGRAPHS, UNSPACED_LETTERS, Tokens, tokenise

MAX_TERMS = 500_000  # words and pairs, for one column; the commonest are kept
MAX_TERM_WEIGHTS = 20_000_000  # terms times classes, for one column
MIN_PAIR_ROWS = 2
_BLOCK_BYTES = 2**21  # of text that is split at once

# A term is a number: a word's code, or for a pair, (first + 1) << _WORD_BITS | second. Shifted by
# _ROW_BITS, it has room for a row's number, so that one sort orders a block by term and shows the repeats.
_WORD_BITS, _ROW_BITS = 20, 22
_WORD_MASK, _ROW_MASK = 2**_WORD_BITS - 1, 2**_ROW_BITS - 1


@dataclass(frozen=True)
class Words:
    words: Any  # Arrow strings
    terms: NDArray[np.int64]  # rising: every word, then the pairs
    idf: NDArray[np.float32]  # for each term
    nonzeros: int

    state_key: ClassVar[str] = "words"
    summary_key: ClassVar[str] = "word_columns"
    known_cells = ()

    @property
    def width(self) -> int:
        return len(self.terms)

    @classmethod
    def learn(cls, column: TrainingColumn) -> Words | LeftOut | None:
        if not _is_free_text(column):
            return None
        texts, limit = column.training, min(MAX_TERMS, MAX_TERM_WEIGHTS // column.n_scores)
        step = int(np.clip(_BLOCK_BYTES * len(texts) // max(texts.cells.nbytes, 1), 1, _ROW_MASK))
        blocks = list(thread_map(lambda at: _tokens(texts[at : at + step]), range(0, len(texts), step)))
        words, codes = _commonest_words(blocks, limit)
        if not len(words):
            return LeftOut.EMPTY
        found = thread_map(lambda at: _occurrences(blocks[at], codes[at])[0], range(len(blocks)))
        terms, counts = _runs(np.concatenate(list(found)))
        wanted = np.flatnonzero((counts >= MIN_PAIR_ROWS) | (terms <= _WORD_MASK))
        if len(wanted) > limit:
            # A word is in as many rows as any of its pairs and comes before them, so no pair outlasts it.
            wanted = wanted[_largest(counts[wanted], limit)]
            column.notes.append(f"column {quoted(texts.name)} keeps its {limit:,} commonest words and pairs")
        terms, counts = terms[wanted], counts[wanted]
        idf = (np.log((1 + len(texts)) / (1 + counts)) + 1).astype(np.float32)
        return cls(*_renumbered(words, terms), idf, int(counts.sum()) // len(texts) + 1)

    def encode(self, column: Column) -> Features:
        tokens = _tokens(column)
        codes = pc.index_in(tokens.words, self.words).fill_null(arrow.from_numpy(np.array([-1], np.int32))[0])
        terms, rows = _occurrences(tokens, arrow.to_numpy(codes))
        features = np.searchsorted(self.terms[:-1], terms)
        known = self.terms[features] == terms
        rows, features = rows[known], features[known]
        values = self.idf[features]
        norms = np.sqrt(np.bincount(rows, values * values, len(column))).astype(np.float32)
        has_words = np.zeros(len(column), bool)
        has_words[tokens.rows] = True
        return Features(values / norms[rows], (rows, features), unseen=int((has_words & (norms == 0)).sum()))

    def feature_names(self, column: str) -> list[str]:
        words = [unicodedata.normalize("NFC", word) for word in self.words.to_pylist()]
        pairs = [f"{words[first]} {words[second]}" for first, second in _pairs(self.terms).tolist()]
        return [f"{column}: {term}" for term in words + pairs]

    def to_state(self) -> dict[str, Any]:
        pairs = _pairs(self.terms).astype(np.int32)
        return {"words": self.words.to_pylist(), "pairs": pairs, "idf": self.idf, "nonzeros": self.nonzeros}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Words:
        words, pairs = arrow.strings(state["words"]), state["pairs"].astype(np.int64, casting="safe")
        terms = np.concatenate([np.arange(len(words)), _pair_terms(*pairs.T)])
        idf, nonzeros = state["idf"].astype(np.float32), int(state["nonzeros"])
        in_order = (np.diff(terms) > 0).all() and ((pairs >= 0) & (pairs < len(words))).all()
        weighted = idf.shape == terms.shape and ((idf >= 1) & (idf < 100)).all()
        if not (0 < len(words) <= _WORD_MASK and in_order and weighted and nonzeros > 0):
            raise ValueError("a column's words, pairs and weights do not fit each other")
        return cls(words, terms, idf, nonzeros)

    @staticmethod
    def summarise(widths: dict[str, int]) -> dict[str, int]:
        return widths

    @staticmethod
    def describe(summary: dict[str, int]) -> str:
        return f"{counted(sum(summary.values()), 'word')} and word pairs for {listing([*summary])}"


def _is_free_text(column: TrainingColumn) -> bool:
    """Whether the values are sentences, or phrases that seldom recur."""
    if not column.sample:
        return False
    length = sum(map(_count_words, column.sample)) / len(column.sample)
    if length < 1.5:
        return False
    distinct, counts = column.distinct
    many = len(counts) > FEW_VALUES
    if many and length >= 3:
        return True
    counts = counts[~distinct.is_in(MISSING)]
    return (many or length >= 3) and counts[counts == 1].sum() * 2 > counts.sum()


def _count_words(cell: str) -> int:
    """Roughly, where there are no spaces to go by. Numbers and codes such as A12 do not count."""
    start = cell[:200]
    spaced = sum(not any(map(str.isdigit, piece)) and any(map(str.isalpha, piece)) for piece in start.split())
    return spaced if start.isascii() else max(spaced, len(_unspaced_word().findall(start)))


@lru_cache(1)  # compiling it takes milliseconds
def _unspaced_word() -> re.Pattern[str]:
    return re.compile(f"[{IDEOGRAPHS}]{{2}}|[{IDEOGRAPHS}{UNSPACED_LETTERS}]{{3}}")


def _tokens(column: Column) -> Tokens:
    return tokenise(
        pc.if_else(arrow.from_numpy(column.is_in(MISSING)), arrow.strings([""])[0], column.text())
    )


def _commonest_words(blocks: list[Tokens], limit: int) -> tuple[Any, list[NDArray[np.int32]]]:
    """Up to `limit` words, and for each block, its words' positions among them or -1."""
    merged = pa.concat_arrays([block.words for block in blocks]).dictionary_encode()
    places = arrow.to_numpy(merged.indices)
    counts = np.concatenate([np.bincount(block.codes, minlength=len(block.words)) for block in blocks])
    # In alphabetical order, so that the model does not depend on where the blocks end.
    order = arrow.to_numpy(pc.sort_indices(merged.dictionary))
    counts = np.bincount(places, counts, len(order))[order]
    kept = order[_largest(counts, min(limit, int(np.count_nonzero(counts))))]
    codes = np.full(len(order), -1, np.int32)
    codes[kept] = np.arange(len(kept))
    ends = np.cumsum([len(block.words) for block in blocks])
    return merged.dictionary.take(arrow.from_numpy(kept)).cast(pa.string()), np.split(
        codes[places], ends[:-1]
    )


def _largest(counts: NDArray[Any], n: int) -> NDArray[np.intp]:
    """The positions of the `n` largest, in rising order. A tie goes to the earlier."""
    return np.sort(np.argsort(-counts, kind="stable")[:n])


def _occurrences(tokens: Tokens, codes: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Terms and the rows that hold them, without repeats, by term. `codes` is -1 for a word to pass over."""
    words, rows = codes.astype(np.int64)[tokens.codes], tokens.rows
    known = words >= 0
    paired = known[:-1] & known[1:] & (rows[:-1] == rows[1:])
    pairs = _pair_terms(words[:-1], words[1:])
    keys = np.concatenate([(words << _ROW_BITS | rows)[known], (pairs << _ROW_BITS | rows[1:])[paired]])
    keys.sort()
    keys = keys[_starts_run(keys)]
    return keys >> _ROW_BITS, (keys & _ROW_MASK).astype(np.int32)


def _runs(values: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """As `np.unique` with counts, but it sorts in place."""
    values.sort()
    starts = np.flatnonzero(_starts_run(values))
    return values[starts], np.diff(starts, append=len(values))


def _starts_run(values: NDArray[np.int64]) -> NDArray[np.bool_]:
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def _pair_terms(first: NDArray[np.int64], second: NDArray[np.int64]) -> NDArray[np.int64]:
    return (first + 1) << _WORD_BITS | second


def _pairs(terms: NDArray[np.int64]) -> NDArray[np.int64]:
    """The two words of each term that is a pair."""
    pairs = terms[terms > _WORD_MASK]
    return np.column_stack([(pairs >> _WORD_BITS) - 1, pairs & _WORD_MASK])


def _renumbered(words: Any, terms: NDArray[np.int64]) -> tuple[Any, NDArray[np.int64]]:
    """Only the words that are among the terms, and the terms in their new codes."""
    kept = terms[terms <= _WORD_MASK]
    pairs = _pair_terms(*np.searchsorted(kept, _pairs(terms)).T)
    return words.take(arrow.from_numpy(kept)), np.concatenate([np.arange(len(kept)), pairs])
