"""What a caller can tell the readers about a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The user's choices. Whatever is None is inferred from the file."""

    format: Literal["csv", "parquet", "svmlight"] | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    quotes: bool = True


@dataclass(frozen=True, kw_only=True)
class Hints:
    """What is known of a file before it is opened, and helps to infer the rest."""

    names: Sequence[str] = ()  # that its header would have
    values: frozenset[str] = frozenset()  # that its text columns would have
    labelled: bool = False  # it must have a label as well as features
    svmlight: bool = False
