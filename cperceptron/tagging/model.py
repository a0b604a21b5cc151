"""The fitted tagger: all that tagging needs."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cperceptron import _core
from cperceptron._core import features
from cperceptron._support import checks, records, threads
from cperceptron.tagging import tags as tagsets
from cperceptron.tagging import templates as built_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from cperceptron._core.kernels import ChainWeights
    from cperceptron._support.records import State

MAX_WEIGHTS = 2**30
_LARGEST_WEIGHT = 1e15  # Training stays far below it, and no score overflows.
_CHUNK_SENTENCES = 256
_TAGS_WORTH_THREADS = 64  # With fewer, most of the time goes to reading tokens, which needs the GIL.


def check_size(n_features: int, n_tags: int) -> None:
    if n_tags > tagsets.MAX_TAGS or n_features * n_tags > MAX_WEIGHTS:
        raise ValueError(
            f"{n_features:,} features and {n_tags:,} tags need more than the limit of {MAX_WEIGHTS:,} weights"
        )


def _narrowed(counts: NDArray[Any]) -> NDArray[Any]:
    return counts.astype(np.min_scalar_type(counts.max(initial=0)))


def _save_vocabulary(vocabulary: features.Vocabulary) -> State:
    joined, sizes = vocabulary.names(np.arange(1, vocabulary.count + 1, dtype=np.int32).tobytes())
    return {"names": np.frombuffer(joined, np.uint8), "sizes": _narrowed(np.frombuffer(sizes, np.uint32))}


def _load_vocabulary(state: State) -> features.Vocabulary:
    names, sizes = (checks.array(name, state[name], "u", (None,)) for name in ("names", "sizes"))
    return features.Vocabulary(names.tobytes(), sizes.astype(np.uint32).tobytes())


def _save_weights(weights: ChainWeights) -> State:
    """Most weights are zero, so each feature lists its tags that have one."""
    table, transitions = weights.features, weights.transitions
    held, barred = table != 0, np.isinf(transitions)
    return {
        "counts": _narrowed(np.count_nonzero(held, axis=1)),
        "tags": _narrowed(np.flatnonzero(held) % table.shape[1]),
        "values": table[held],
        "transitions": np.where(barred, np.float32(0), transitions),
        "barred": barred,
    }


def _load_weights(state: State) -> ChainWeights:
    counts = checks.array("counts", state["counts"], "u", (None,))
    values = checks.array("values", state["values"], "f", (None,))
    tags = checks.array("tags", state["tags"], "u", values.shape)
    size = len(state["barred"])
    barred = checks.array("barred", state["barred"], "b", (size, size))
    transitions = checks.array("transitions", state["transitions"], "f", (size, size))
    check_size(len(counts), size - 1)
    if counts.max(initial=0) >= size or counts.sum() != len(values) or tags.max(initial=0) >= size - 1:
        raise ValueError("the counts, tags and values do not fit each other")
    if max(float(abs(array).max(initial=0)) for array in (values, transitions)) > _LARGEST_WEIGHT:
        raise ValueError("a weight is too large")
    weights = _core.kernels.ChainWeights(len(counts), np.where(barred, -np.inf, transitions))
    weights.features[np.repeat(np.arange(len(counts)), counts.astype(np.intp)), tags] = values
    return weights


def _load_tags(tags: object) -> tuple[Any, ...]:
    found = tagsets.distinct([tagsets.listed("it", tags, "tags")])
    if list(found) != tags:
        raise ValueError("the tags repeat, or are out of order")
    return found


def check_word_key(word_key: object) -> str | None:
    if word_key is not None and not isinstance(word_key, str):
        raise TypeError(f"word_key must be a string or None, not {word_key!r}")
    return word_key


@dataclass(frozen=True, eq=False)
class Model(records.Record):
    """It never changes, so threads can share it. Without templates, its tokens bring their own features."""

    tags: tuple[Any, ...] = field(metadata=records.saved(_load_tags, list))
    templates: tuple[str, ...] = field(metadata=records.saved(tuple, list))
    word_key: str | None = field(metadata=records.saved(check_word_key))
    vocabulary: features.Vocabulary = field(metadata=records.saved(_load_vocabulary, _save_vocabulary))
    weights: ChainWeights = field(metadata=records.saved(_load_weights, _save_weights))

    def check(self) -> None:
        if self.weights.features.shape != (self.vocabulary.count, len(self.tags)):
            raise ValueError("the weights do not fit the features and the tags")
        self.extractor.extract([])  # which checks the templates

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_state, (self.to_state(),)

    @cached_property
    def extractor(self) -> features.Extractor:
        return built_in.extractor(self.vocabulary, self.templates, self.word_key)

    def tag(self, sentences: list[Any], first: int = 0) -> list[list[Any]]:
        return self.weights.decode(self.extractor.extract(sentences, first), self.tags)

    def predict(self, sentences: list[Any], n_jobs: int | None) -> list[list[Any]]:
        """In chunks, which stay in the cache, and let one thread decode while another extracts features."""
        if len(sentences) <= _CHUNK_SENTENCES:
            return self.tag(sentences)
        found: list[Any] = [None] * len(sentences)

        def work(start: int) -> None:
            chunk = slice(start, start + _CHUNK_SENTENCES)
            found[chunk] = self.tag(sentences[chunk], start)

        starts = range(0, len(sentences), _CHUNK_SENTENCES)
        threads.each(work, starts, n_jobs if len(self.tags) >= _TAGS_WORTH_THREADS else 1)
        return found

    def feature_name(self, row: int) -> str:
        return built_in.readable(self.vocabulary.names(np.int32(row + 1).tobytes())[0], self.templates)
