"""What a caller can tell the readers about a file."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass

from cperceptron._support import checks

FORMATS = ("csv", "excel", "parquet", "feather", "jsonl", "arff", "svmlight")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The user's choices. Whatever is None is inferred from the file."""

    format: str | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    quotes: bool = True

    def __post_init__(self) -> None:
        for name, choices in ("format", FORMATS), ("decimal", (".", ",")):
            if getattr(self, name) is not None:
                checks.choice(name, getattr(self, name), choices)
        if self.separator is not None and not re.fullmatch(r'(?!["\r\n])[\0-\x7f]', self.separator):
            raise ValueError(
                f"separator must be one ASCII character that is no quote, not {self.separator!r}"
            )
        if self.encoding is not None:
            codecs.lookup(self.encoding)
        if self.header is not None:
            checks.flag("header", self.header)
        if self.skip_rows is not None:
            checks.integer("skip_rows", self.skip_rows, at_least=0)


@dataclass(frozen=True, kw_only=True)
class Hints:
    """What is known of a file before it is opened, and helps to infer the rest."""

    names: Sequence[str] = ()  # that its header would have
    values: frozenset[str] = frozenset()  # that its text columns would have
    labelled: bool = False  # it must have a label as well as features
    svmlight: bool = False
    texts: bool = False  # it may be one text on each line
