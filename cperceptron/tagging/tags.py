"""The tags of training sentences: checked, numbered, and with the transitions that they rule out."""

from __future__ import annotations

from collections.abc import Mapping, Set
from itertools import chain
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cperceptron.tagging import schemes

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import NDArray

MAX_TAGS = 1000  # The time for a token grows with their square.


class Gold(NamedTuple):
    tags: tuple[Any, ...]  # sorted
    codes: NDArray[np.int32]  # of each token
    barred: NDArray[np.bool_]  # as `Scheme.barred`


def listed(name: str, items: Any, of: str) -> list[Any]:
    if isinstance(items, (str, bytes, Mapping, Set)) or not np.iterable(items):
        raise TypeError(f"{name} must be a list of {of}, not {items!r:.60}")
    return list(items)


def aligned(tags: object, lengths: list[int]) -> list[list[Any]]:
    """A list of tags for each sentence, as long as the sentence."""
    lists = listed("tags", tags, "lists of tags")
    if len(lists) != len(lengths):
        raise ValueError(f"there are {len(lengths):,} sentences, but {len(lists):,} lists of tags")
    for number, (row, length) in enumerate(zip(lists, lengths, strict=True)):
        if type(row) is not list:
            row = lists[number] = listed(f"the tags of sentence {number}", row, "tags")
        if len(row) != length:
            raise ValueError(f"sentence {number} has {length:,} tokens, but {len(row):,} tags")
    return lists


def distinct(lists: list[list[Any]]) -> tuple[Any, ...]:
    """The tags, sorted, as plain strings or plain integers."""
    try:
        found = set(chain.from_iterable(lists))
    except TypeError:
        found = {None}
    for kind, plain in ((str, str.__str__), (Integral, int)):
        if all(isinstance(tag, kind) for tag in found):
            return tuple(sorted(map(plain, found)))
    wanted = str if isinstance(next(chain.from_iterable(lists)), str) else Integral
    number, tag = next((n, tag) for n, row in enumerate(lists) for tag in row if not isinstance(tag, wanted))
    raise TypeError(
        f"sentence {number} has the tag {tag!r:.60}, but tags must be all strings or all integers"
    )


def encode(lists: list[list[Any]], bounds: NDArray[np.intp]) -> Gold:
    """Entities that break their scheme are respelled, unless most do, as in IOB1. Then nothing is barred."""
    gold = _numbered(lists, distinct(lists))
    scheme = schemes.scheme_of(gold.tags)
    if scheme is None:
        return gold
    barred = scheme.barred(gold.tags)
    faults = _sentences_at_fault(gold.codes, bounds, barred)
    beginnings = np.isin(gold.codes, np.flatnonzero(~barred[-1, :-1] & schemes.in_entity(gold.tags)))
    if len(faults) > np.count_nonzero(beginnings):
        return gold
    # Every sentence needs a path, even one of a single token.
    spare = [] if (~barred[-1, :-1] & ~barred[:-1, -1]).any() else [scheme.alone + gold.tags[0][1:]]
    if len(faults) or spare:
        lists = lists.copy()
        for number in np.unique(faults):
            lists[number] = schemes.respelled(lists[number], scheme)
        gold = _numbered(lists, distinct([*lists, spare]))
    return gold._replace(barred=scheme.barred(gold.tags))


def _numbered(lists: Iterable[list[Any]], tags: tuple[Any, ...]) -> Gold:
    if len(tags) > MAX_TAGS:
        raise ValueError(f"there are {len(tags):,} different tags, but the limit is {MAX_TAGS:,}")
    numbers = {tag: number for number, tag in enumerate(tags)}
    codes = np.fromiter(map(numbers.__getitem__, chain.from_iterable(lists)), np.int32)
    return Gold(tags, codes, np.zeros((len(tags) + 1, len(tags) + 1), bool))


def _sentences_at_fault(
    codes: NDArray[np.int32], bounds: NDArray[np.intp], barred: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """The sentence of each barred transition."""
    path = np.insert(codes, bounds, len(barred) - 1)  # with an edge around each sentence
    places = np.flatnonzero(barred[path[:-1], path[1:]])
    return np.searchsorted(bounds + np.arange(len(bounds)), places, side="right") - 1
