"""Tags that mark entities, such as B-PER, I-PER and O: reading them, and which may follow which."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from numpy.typing import NDArray

Entity = tuple[int, int, str]  # its first token, the one after its last, and what its tags end with: "-PER"

_MARK = re.compile(r"([BIMELSU])([-_].+)?", re.DOTALL)
_OUTSIDE = ("O", "")


class Scheme(NamedTuple):
    """The letter that a token gets for each place in an entity."""

    first: str
    inside: str
    last: str
    alone: str

    def spell(self, length: int, kind: str) -> list[str]:
        letters = self.alone if length == 1 else self.first + self.inside * (length - 2) + self.last
        return [letter + kind for letter in letters]

    def barred(self, tags: Sequence[str]) -> NDArray[np.bool_]:
        """Whether the tag of each column cannot follow that of each row. A sentence's edge comes last."""
        letters, kinds = map(np.array, zip(*map(_mark, tags), _OUTSIDE, strict=True))
        goes_on, continues = (np.isin(letters, [end, self.inside]) for end in (self.first, self.last))
        joins = goes_on[:, None] & continues & (kinds[:, None] == kinds)
        must_go_on = goes_on & ~np.isin(letters, [self.alone, self.last])
        barred: NDArray[np.bool_] = (continues | must_go_on[:, None]) & ~joins
        return barred


_SCHEMES = [Scheme(*letters) for letters in ("BIIB", "BIES", "BILU", "BMES")]


def marks_entities(tags: Iterable[object]) -> bool:
    """Whether some tag is like B-PER or I-PER, or all are bare letters of one scheme, such as B, I and O."""
    letters = set(tags)
    if any(letter in "BI" and kind for letter, kind in map(_mark, letters)):
        return True
    return "B" in letters and any({"B", s.inside, s.last, s.alone} == letters - {"O"} for s in _SCHEMES)


def scheme_of(tags: Sequence[object]) -> Scheme | None:
    letters = {letter for letter, _ in map(_mark, tags)} - {"O"}
    fitting = [scheme for scheme in _SCHEMES if letters <= set(scheme)]
    return fitting[0] if fitting and marks_entities(tags) else None


def in_entity(tags: Sequence[object]) -> NDArray[np.bool_]:
    """For each tag of a tag set, whether it is part of an entity."""
    marked = marks_entities(tags)
    return np.array([marked and _mark(tag) != _OUTSIDE for tag in tags])


def entities(tags: Sequence[object]) -> list[Entity]:
    """As the CoNLL shared tasks count them: an inside tag that continues nothing begins an entity."""
    found: list[Entity] = []
    open_kind = None
    for position, (letter, kind) in enumerate(map(_mark, tags)):
        if letter in "IMEL" and kind == open_kind:
            found[-1] = (found[-1][0], position + 1, kind)
        elif letter != "O":
            found.append((position, position + 1, kind))
        open_kind = kind if letter in "BIM" else None
    return found


def respelled(tags: Sequence[Any], scheme: Scheme) -> list[Any]:
    """The same entities, in tags that the scheme allows."""
    result = list(tags)
    for start, stop, kind in entities(tags):
        result[start:stop] = scheme.spell(stop - start, kind)
    return result


def entity_scores(right: Iterable[Sequence[object]], found: Iterable[Sequence[object]]) -> dict[str, Any]:
    wanted, given, hits = Counter[str](), Counter[str](), Counter[str]()
    for pair in zip(right, found, strict=True):
        truth, guess = (set(entities(tags)) for tags in pair)
        for counter, spans in ((wanted, truth), (given, guess), (hits, truth & guess)):
            counter.update(kind[1:] for _, _, kind in spans)
    types = {kind: _scores(wanted[kind], given[kind], hits[kind]) for kind in sorted(wanted | given)}
    return {**_scores(wanted.total(), given.total(), hits.total()), "types": types}


def _scores(wanted: int, given: int, hits: int) -> dict[str, Any]:
    return {
        "precision": hits / max(given, 1),
        "recall": hits / max(wanted, 1),
        "f1": 2 * hits / max(wanted + given, 1),
        "count": wanted,
    }


def _mark(tag: object) -> tuple[str, str]:
    found = _MARK.fullmatch(tag) if isinstance(tag, str) else None
    return (found[1], found[2] or "") if found else _OUTSIDE
