"""Free text becomes a feature for each word, stem and pair of neighbouring words (TF-IDF)."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cperceptron.table import arrow
from cperceptron.table.categories import FEW_VALUES
from cperceptron.table.column import MISSING, Column
from cperceptron.table.encoders.base import Features, LeftOut, TrainingColumn
from cperceptron.table.messages import listing, quoted
from cperceptron.table.parallel import thread_map
from cperceptron.table.tokens import IDEOGRAPHS, UNSPACED_LETTERS, Tokens, tokenise

MAX_TERMS = 500_000  # words, stems and pairs, for one column; the commonest are kept
MAX_TERM_WEIGHTS = 20_000_000  # terms times classes, for one column
MIN_PAIR_ROWS = 2
PAIR_WEIGHT = 0.7  # pairs are rare, so their IDF alone would outweigh the words
_BLOCK_BYTES = 2**22  # of text that is split at once

# A term is a number: a word's code, or for a pair, (first + 1) << _WORD_BITS | second. That leaves room to
# append a row's number or a count, which then follows the term through a plain sort.
_WORD_BITS, _ROW_BITS, _COUNT_BITS = 20, 16, 17
_WORD_MASK = 2**_WORD_BITS - 1


@dataclass(frozen=True)
class Words:
    words: Any  # Arrow strings; stems are among them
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
        texts, limit = column.whole, min(MAX_TERMS, MAX_TERM_WEIGHTS // column.n_scores)
        training = np.ones(len(texts), bool) if column.is_training is None else column.is_training
        spans = _spans(texts)
        tokens = list(thread_map(lambda span: _tokens(texts[span]), spans))
        words, codes = _commonest_words(tokens, [training[span] for span in spans], limit)
        if not len(words):
            return LeftOut.EMPTY
        blocks = list(thread_map(lambda at: _Postings.of(tokens[at], codes[at]), range(len(spans))))
        tokens.clear()
        terms, counts = _totals(blocks, [training[span] for span in spans])
        wanted = np.flatnonzero((counts >= MIN_PAIR_ROWS) | (terms <= _WORD_MASK))
        if len(wanted) > limit:
            # A word is in as many rows as any of its pairs and comes before them, so no pair outlasts it.
            wanted = wanted[_largest(counts[wanted], limit)]
            column.notes.append(f"column {quoted(texts.name)} keeps its {limit:,} commonest words and pairs")
        terms, counts, n_rows = terms[wanted], counts[wanted], int(training.sum())
        cells = pa.chunked_array(list(thread_map(lambda block: block.by_row(terms), blocks)))
        column.digested = _FeatureLists(texts.name, cells, texts.rows)
        idf = (np.log((1 + n_rows) / (1 + counts)) + 1) * np.where(terms > _WORD_MASK, PAIR_WEIGHT, 1)
        return cls(*_renumbered(words, terms), idf.astype(np.float32), int(counts.sum()) // n_rows + 1)

    def encode(self, column: Column) -> Features:
        lists = column.cells
        if not isinstance(column, _FeatureLists):
            lists = pa.chunked_array([self._look_up(column[span]) for span in _spans(column)])
        lists = arrow.whole(lists)
        lengths, features = np.diff(arrow.to_numpy(lists.offsets)), arrow.to_numpy(lists.flatten())
        values, starts = self.idf[features], (lengths.cumsum() - lengths)[lengths > 0]
        values /= np.repeat(np.sqrt(np.add.reduceat(values * values, starts)), lengths[lengths > 0])
        rows = np.repeat(np.arange(len(column), dtype=np.int32), lengths)
        return Features(values, (rows, features), unseen=lists.null_count)

    def _look_up(self, column: Column) -> Any:
        tokens = _tokens(column)
        codes = np.array([self._codes.get(word, -1) for word in tokens.words.to_pylist()], np.int32)
        return _Postings.of(tokens, codes).by_row(self.terms)

    @cached_property
    def _codes(self) -> dict[str, int]:
        """Arrow's `index_in` would hash every word again for each call, even for one text."""
        return {word: code for code, word in enumerate(self.words.to_pylist())}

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
        weighted = idf.shape == terms.shape and ((idf > 0.1) & (idf < 100)).all()
        if not (0 < len(words) <= _WORD_MASK and in_order and weighted and nonzeros > 0):
            raise ValueError("a column's words, pairs and weights do not fit each other")
        return cls(words, terms, idf, nonzeros)

    @staticmethod
    def summarise(widths: dict[str, int]) -> dict[str, int]:
        return widths

    @staticmethod
    def describe(summary: dict[str, int]) -> str:
        return f"{sum(summary.values()):,} words, stems and pairs for {listing([*summary])}"


class _FeatureLists(Column):
    """Each cell is a list of its features, as `_Postings.by_row` gives them."""


class _Postings(NamedTuple):
    """The rows of a block that hold each term."""

    terms: NDArray[np.int64]  # rising
    counts: NDArray[np.int32]
    rows: NDArray[np.uint16]  # term after term
    has_words: NDArray[np.bool_]  # for each row

    @classmethod
    def of(cls, tokens: Tokens, codes: NDArray[np.int32]) -> _Postings:
        """`codes` has the code of each of the tokens' words, or -1 to pass it over."""
        words, rows = codes.astype(np.int64)[tokens.codes], tokens.rows()
        known = words >= 0
        paired = known[:-1] & known[1:] & (rows[:-1] == rows[1:])
        pairs = _pair_terms(words[:-1], words[1:])
        stems = np.where(tokens.stems < 0, -1, codes[tokens.stems]).astype(np.int64)[tokens.codes]
        parts = (words, rows, known), (stems, rows, stems >= 0), (pairs, rows[1:], paired)
        keys = np.concatenate([(terms << _ROW_BITS | rows)[kept] for terms, rows, kept in parts])
        keys.sort()
        keys = keys[_starts_run(keys)]
        terms = keys >> _ROW_BITS
        starts = np.flatnonzero(_starts_run(terms))
        counts = np.diff(starts, append=len(terms)).astype(np.int32)
        return cls(terms[starts], counts, keys.astype(np.uint16), tokens.lengths > 0)

    def by_row(self, vocabulary: NDArray[np.int64]) -> Any:
        """An Arrow list of each row's positions in `vocabulary`. It is null if no word of a text is there."""
        places = np.searchsorted(vocabulary[:-1], self.terms)
        known = vocabulary[places] == self.terms
        rows = self.rows[np.repeat(known, self.counts)]
        features = np.repeat(places[known].astype(np.int32), self.counts[known])
        lengths = np.bincount(rows, minlength=len(self.has_words))
        return pa.LargeListArray.from_arrays(
            arrow.from_numpy(np.append(0, lengths.cumsum())),
            arrow.from_numpy(features[np.argsort(rows, kind="stable")]),  # a radix sort, for 16 bits
            mask=arrow.from_numpy(self.has_words & (lengths == 0)),
        )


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


def _spans(column: Column) -> list[slice]:
    step = int(np.clip(_BLOCK_BYTES * len(column) // max(column.cells.nbytes, 1), 1, 2**_ROW_BITS))
    return [slice(start, start + step) for start in range(0, len(column), step)]


def _commonest_words(
    blocks: list[Tokens], training: list[NDArray[np.bool_]], limit: int
) -> tuple[Any, list[NDArray[np.int32]]]:
    """Up to `limit` words of the training rows, and for each block, its words' positions among them or -1."""
    merged = pa.concat_arrays([block.words for block in blocks]).dictionary_encode()
    places = arrow.to_numpy(merged.indices)
    counts = np.concatenate(list(map(Tokens.counts, blocks, training)))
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


def _totals(
    blocks: list[_Postings], training: list[NDArray[np.bool_]]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every term, rising, and how many training rows hold it."""

    def counted_terms(block: _Postings, rows: NDArray[np.bool_]) -> NDArray[np.int64]:
        starts = block.counts.cumsum() - block.counts
        counts = block.counts if rows.all() else np.add.reduceat(rows[block.rows], starts, dtype=np.int32)
        return block.terms << _COUNT_BITS | counts

    keys = np.concatenate(list(map(counted_terms, blocks, training)))
    keys.sort()
    starts = np.flatnonzero(_starts_run(keys >> _COUNT_BITS))
    return keys[starts] >> _COUNT_BITS, np.add.reduceat(keys & (2**_COUNT_BITS - 1), starts)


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
