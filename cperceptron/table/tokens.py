"""Splits texts into words, in Arrow's kernels."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cperceptron.table import arrow

STEM_LENGTH = 4
# Scripts written without spaces. Both Arrow and Python's re read these ranges.
IDEOGRAPHS = "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Thai, Lao and Tibetan; Myanmar; Khmer; kana
UNSPACED_LETTERS = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff"
_LETTER = rf"[^\pP\pS\pZ\pC{IDEOGRAPHS}{UNSPACED_LETTERS}]"
# Latin, Greek and Cyrillic, with their accents. A second _LETTER would compile slowly, for every column.
_AFTER_APOSTROPHE = "[a-z\u00df-\u052f]"
_TOKEN = rf"{_LETTER}+(?:'{_AFTER_APOSTROPHE}+)*|\S\pM*"


class Tokens(NamedTuple):
    words: Any  # the distinct words and their stems, as Arrow strings
    stems: NDArray[np.int32]  # the position in `words` of each word's stem, or -1
    codes: NDArray[np.int32]  # each token's position in `words`, text after text
    lengths: NDArray[np.int32]  # each text's number of tokens

    def counts(self, texts: NDArray[np.bool_]) -> NDArray[Any]:
        """How often each of `words` occurs in the chosen texts."""
        counts = np.bincount(self.codes[np.repeat(texts, self.lengths)], minlength=len(self.words))
        stemmed = np.flatnonzero(self.stems >= 0)
        return counts + np.bincount(self.stems[stemmed], counts[stemmed], len(counts))

    def rows(self) -> NDArray[np.int32]:
        """Each token's text."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)


def tokenise(texts: Any) -> Tokens:
    """A word is a run of letters and digits, in lower case. Any other character stands alone."""
    pieces = pc.ascii_split_whitespace(arrow.whole(texts.cast(pa.large_string())))
    # Splitting at spaces is quick. The slow steps then see each distinct piece only once.
    distinct = pieces.flatten().dictionary_encode()
    split = _split(distinct.dictionary)
    real = arrow.to_numpy(pc.binary_length(split.flatten())) > 0  # splitting leaves "" at the ends
    words = split.flatten().filter(arrow.from_numpy(real)).dictionary_encode()
    offsets = np.append(0, real.cumsum())[arrow.to_numpy(split.offsets)].astype(np.int32)
    by_piece = pa.ListArray.from_arrays(arrow.from_numpy(offsets), words.indices).take(distinct.indices)
    lengths = np.diff(arrow.to_numpy(by_piece.offsets)[arrow.to_numpy(pieces.offsets)])
    return Tokens(*_with_stems(words.dictionary), arrow.to_numpy(by_piece.flatten()), lengths)


def _with_stems(words: Any) -> tuple[Any, NDArray[np.int32]]:
    """A stem is the start of a word and a star. It joins the forms of a word, in any language."""
    is_long = arrow.to_numpy(pc.utf8_length(words)) >= STEM_LENGTH
    starts = pc.utf8_slice_codeunits(words.filter(arrow.from_numpy(is_long)), 0, STEM_LENGTH)
    stems = pc.utf8_rpad(starts, STEM_LENGTH + 1, "*").dictionary_encode()
    places = np.full(len(words), -1, np.int32)
    places[is_long] = len(words) + arrow.to_numpy(stems.indices)
    return pa.concat_arrays([words, stems.dictionary]), places


def _split(pieces: Any) -> Any:
    pieces = pc.utf8_lower(pc.utf8_normalize(pieces, "NFKD"))
    pieces = pc.replace_substring(pieces, "\N{RIGHT SINGLE QUOTATION MARK}", "'")
    mixed = pc.invert(pc.ascii_is_alpha(pieces))
    spaced = pc.replace_substring_regex(pieces.filter(mixed), _TOKEN, r"\0 ")
    return pc.utf8_split_whitespace(pc.replace_with_mask(pieces, mixed, spaced))
