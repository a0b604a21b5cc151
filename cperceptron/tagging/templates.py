"""Which built-in features a word gets. `_core/words.pxi` extracts them."""

from __future__ import annotations

import re

from cperceptron._core import features

# Each is one or two aspects of the word at an offset. A model keeps its own list, so this one may change.
TEMPLATES = (
    *("bias", "form", "lower", "shape"),
    *("prefix1", "prefix2", "prefix3", "prefix4"),
    *("suffix1", "suffix2", "suffix3", "suffix4", "suffix5"),
    *("lower[-2]", "lower[-1]", "lower[+1]", "lower[+2]"),
    *("suffix3[-1]", "suffix3[+1]", "shape[-1]", "shape[+1]"),
    *("lower[-1]|lower", "lower|lower[+1]", "lower[-1]|shape", "lower|shape[+1]"),
)

_BUILT_IN, _BETWEEN, _NO_WORD = b"\xff", b"\xfe", b"\xfd"  # as in words.pxi


def extractor(
    vocabulary: features.Vocabulary, templates: tuple[str, ...], word_key: str | None
) -> features.Extractor:
    return features.Extractor(vocabulary, [_parts(template) for template in templates], word_key)


def readable(name: bytes, templates: tuple[str, ...]) -> str:
    """A feature's name as people read it, such as "suffix3=ing"."""
    if len(name) > 1 and name.startswith(_BUILT_IN) and name[1] < len(templates):
        template, values = templates[name[1]], name[2:].replace(_BETWEEN, b"|").replace(_NO_WORD, b"<none>")
        name = template.encode() + (b"" if template == "bias" else b"=" + values)
    return name.decode(errors="backslashreplace")


def _parts(template: str) -> list[tuple[str, int]]:
    found = [re.fullmatch(r"(\w+)(?:\[([-+]\d)\])?", part) for part in template.split("|")]
    if not all(found):
        raise ValueError(f"there is no template {template!r}")
    return [(part[1], int(part[2] or 0)) for part in found if part]
