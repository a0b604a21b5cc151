# What features.pyx offers. The .pxi files that it includes hold the descriptions.

from collections.abc import Iterable, Sequence
from typing import Any

class Vocabulary:
    count: int
    def __init__(self, names: bytes | None = None, sizes: bytes = b"") -> None: ...
    def names(self, numbers: bytes) -> tuple[bytes, bytes]: ...

class Batch:
    n_tokens: int
    def shrink_values(self) -> tuple[bytes, float]: ...

class Extractor:
    def __init__(
        self, vocabulary: Vocabulary, templates: Sequence[Sequence[tuple[str, int]]], word_key: str | None
    ) -> None: ...
    def extract(self, sentences: Iterable[object], first: int = 0) -> Batch: ...

def tokens_of(sentence: object, number: int) -> tuple[Any, ...]: ...
