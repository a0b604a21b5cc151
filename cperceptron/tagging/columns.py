"""CoNLL-U and plain column files: a token a line, and an empty line between sentences.

Messages name options in backticks, for the command line to rewrite as flags.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Literal

from cperceptron._support import checks, records

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

FORMATS = ("conllu", "columns")
CONLLU_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
BLANKS = frozenset({"", "_"})

_CONLLU_START = re.compile(r"(?:#.*\n|[ \t]*\n)*+(?:1|1-\d+|0\.1)(?:\t[^\t\n]*){9}\t*(?:\n|$)")
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # the IDs of CoNLL-U's multiword tokens and empty nodes
_METADATA = re.compile(r"# ?[\w.]+( \w+)? = [^\t]*$")
_FULL_STOP = re.compile(r"(\d+\s)?[.!?。！？।؟][ \t]")  # noqa: RUF001
_WORD_NAMES = {"word", "words", "token", "tokens", "form"}
_TAG_NAMES = {"tag", "tags", "label", "labels", "pos", "upos", "xpos", "ner", "entity", "chunk"}
_ONE_TOKEN = "each line must hold one token, with an empty line after each sentence"
_SAMPLE_SENTENCES = 10  # that it takes to tell a column file from a table

_COLUMN = records.saved(partial(checks.integer, "it", at_least=0, at_most=10**6))


@dataclass(frozen=True)
class Layout(records.Record):
    """Where a tagger's training file had its words and tags, counting from 0."""

    format: str = field(metadata=records.saved(partial(checks.choice, "it", choices=FORMATS)))
    words: int = field(metadata=_COLUMN)
    tags: int = field(metadata=_COLUMN)
    words_chosen: bool = field(
        default=False, metadata=records.saved(partial(checks.flag, "it"))
    )  # by the user


def resembles(start: str) -> Literal["surely", "perhaps", "no"]:
    """Whether the start of a file is that of tagged sentences. It is sure only where no table looks so."""
    start = re.sub(r"\r\n?", "\n", start.removeprefix("\ufeff"))
    if _CONLLU_START.match(start) and re.search(r"(?m)^# ?\w.* = |\S\n[ \t]*\n(#.*\n)*+1[-\t]", start):
        return "surely"
    groups = [group.split("\n") for group in re.split(r"\n(?:[ \t,;]*+\n)++", start.strip())]
    if len(groups) < _SAMPLE_SENTENCES or len(set(map(len, groups))) <= 3:
        return "no"
    stops = sum(bool(_FULL_STOP.match(group[-1])) for group in groups)
    return "surely" if 4 * stops >= len(groups) else "perhaps"


class ColumnFile:
    """The tokens of a text, which can be given back with one column filled in and all else as it was.

    Without a separator, columns are parted by tabs, or in a file with none by spaces.
    """

    def __init__(
        self,
        text: str,
        format: str | None = None,
        separator: str | None = None,
        header: bool | None = None,
        skip_rows: int | None = None,
    ) -> None:
        self._mark = "\ufeff" * text.startswith("\ufeff")
        parts = re.split(r"(\r\n|\r|\n)", text[len(self._mark) :])
        self._lines, self._endings, first = parts[::2], [*parts[1::2], ""], skip_rows or 0
        is_conllu = _CONLLU_START.match("\n".join(self._lines[first : first + 1000]))
        self.format = format or ("conllu" if is_conllu else "columns")
        has_tabs = self.format == "conllu" or any("\t" in line.strip() for line in self._lines)
        self._separator = separator or ("\t" if has_tabs else " ")

        self._header: int | None = None
        self._cells: dict[int, list[str]] = {}  # of each token's line, by the line's index
        self.sentences = [group for group in self._groups(first) if group]
        """For each sentence, the indices of its tokens' lines."""
        self.names: Sequence[str] = CONLLU_COLUMNS if self.format == "conllu" else self._take_header(header)
        widths = Counter(len(self._cells[line]) for line in chain.from_iterable(self.sentences))
        self.width = (
            len(CONLLU_COLUMNS) if self.format == "conllu" else max(widths, key=widths.__getitem__, default=1)
        )
        if self.format == "columns":
            self.sentences = [kept for group in self.sentences if (kept := self._without_comments(group))]
        self._check_widths()
        if separator is None and self.width == 1:
            self._separator = "\t"  # for the column to come

    def check_separator(self) -> None:
        """Refuses running text and CSV, whose lines would pass for tokens unless a separator was given."""
        lines = [self._lines[line] for line in chain.from_iterable(self.sentences)]
        if self._separator == " " and len(lines) == len(self.sentences):
            raise ValueError(f"this looks like running text, but {_ONE_TOKEN}; or give `separator='space'`")
        for mark in ",;":
            if self.width == 1 and len(lines) > 1 and all(mark in line[1:] for line in lines):
                raise ValueError(f"every line holds {mark!r}; if that parts the columns, give `separator`")

    def column(self, position: int) -> list[list[str]]:
        """Its values for each sentence; "" where a line is too short."""
        rows = ([self._cells[line] for line in group] for group in self.sentences)
        return [[cells[position] if position < len(cells) else "" for cells in group] for group in rows]

    def position(self, name: str, option: str, spare: int = 0) -> int:
        """That of a column given by name or by its number from 1, which may be `spare` past the last."""
        names = [known.casefold() for known in self.names]
        if name.casefold() in names:
            return names.index(name.casefold())
        if name.isdecimal() and 1 <= int(name) <= self.width + spare * (self.format == "columns"):
            return int(name) - 1
        choices = ", ".join([*self.names, f"1 to {self.width}"])
        raise ValueError(f"`{option}`: there is no column {name!r:.40}; the columns are {choices}")

    def title(self, position: int) -> str:
        return f"column {position + 1}" + "".join(
            f" ({name})" for name in self.names[position : position + 1]
        )

    def word_position(self) -> int:
        """The first column, or the second if the first numbers each sentence's tokens."""
        if named := [i for i, name in enumerate(self.names) if name.casefold() in _WORD_NAMES]:
            return named[0]
        numbered = all(ids == [str(n + 1) for n in range(len(ids))] for ids in self.column(0))
        return int(numbered and self.width > 1)

    def filled(self, position: int, tags: Sequence[Sequence[object]]) -> str:
        lines = self._lines.copy()
        for line, tag in zip(chain.from_iterable(self.sentences), chain.from_iterable(tags), strict=True):
            lines[line] = self._with_cell(lines[line], position, str(tag))
        if self._header is not None and position >= len(self.names):
            lines[self._header] = self._with_cell(lines[self._header], position, "tag")
        return self._mark + "".join(chain.from_iterable(zip(lines, self._endings, strict=True)))

    def _groups(self, first: int) -> Iterator[list[int]]:
        group: list[int] = []
        conllu = self.format == "conllu"
        for index in range(first, len(self._lines)):
            line = self._lines[index]
            if not line.strip(f" \t{self._separator}"):
                yield group
                group = []
            elif not line.startswith("-DOCSTART-") and not (
                line[0] == "#" and (conllu or (not group and _METADATA.match(line)))
            ):
                cells = self._cells[index] = self._split(line)
                if not (conllu and _NOT_A_WORD.fullmatch(cells[0])):
                    group.append(index)
        yield group

    def _split(self, line: str) -> list[str]:
        if self._separator == " ":
            return [cell for cell in line.rstrip(" \t").split(" ") if cell]
        cells = line.rstrip(f" \t{self._separator}").split(self._separator)
        return [cell.strip(" ") for cell in cells] if " " in line else cells

    def _take_header(self, header: bool | None) -> list[str]:
        cells = self._cells[self.sentences[0][0]] if self.sentences else []
        names = {cell.casefold() for cell in cells}
        if not cells or not (names & _WORD_NAMES and names & _TAG_NAMES if header is None else header):
            return []
        self._header = self.sentences[0].pop(0)
        return cells

    def _without_comments(self, group: list[int]) -> list[int]:
        """A word may begin with #, so a comment must stand before its sentence and not fit the columns."""
        for start, line in enumerate(group):
            cells = self._cells[line]
            if not cells[0].startswith("#") or len(cells) == self.width or self._lines[line].strip() == "#":
                return group[start:]
        return []

    def _check_widths(self) -> None:
        """Only tabs and the like can show that a short line's last columns are empty."""
        may_be_short = self.format == "columns" and self._separator != " "
        for line in chain.from_iterable(self.sentences):
            count = len(self._cells[line])
            if count > self.width or (count < self.width and not may_be_short):
                rule = (
                    "CoNLL-U has 10, between tabs" if self.format == "conllu" else f"most have {self.width}"
                )
                advice = f"; {_ONE_TOKEN}. If words hold spaces, use tabs, and give `separator='tab'`" * (
                    self._separator == " "
                )
                raise ValueError(
                    f"line {line + 1:,} has {count} column{'s' * (count != 1)}, but {rule}{advice}"
                )

    def _with_cell(self, line: str, position: int, tag: str) -> str:
        if self._separator in tag or "\n" in tag or "\r" in tag:
            raise ValueError(f"the tag {tag!r:.40} would break this file's columns; give another `separator`")
        if self._separator == " ":
            spans = [cell.span() for cell in re.finditer(r"[^ \t]+", line)]
            start, stop = spans[position] if position < len(spans) else (spans[-1][1], spans[-1][1])
            return line[:start] + " " * (start == stop) + tag + line[stop:]
        cells = line.split(self._separator)
        cells += [""] * (position + 1 - len(cells))
        cells[position] = tag
        return self._separator.join(cells)
