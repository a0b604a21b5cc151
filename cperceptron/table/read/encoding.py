"""Gives the readers UTF-8. chardet names a file's encoding."""

import re
import shutil
from pathlib import Path

from cperceptron._support.extras import require
from cperceptron.table.messages import quoted

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_BLOCK = 2**16


def encoding_of(path: Path, encoding: str | None, notes: list[str]) -> str:
    """The one given, or else the file's. UTF-8 is "utf-8", with a byte order mark or without."""
    if encoding is None and (sample := _first_block_beyond_ascii(path)):
        detect = require("chardet", "cli").detect
        encoding = detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
        if encoding == "cp1252":
            cells = re.split("[,;\t\r\n]", sample.decode(encoding, "replace"))
            example = quoted(next((cell for cell in cells if not cell.isascii()), ""))
            notes.append(f"the text was read as cp1252; if {example} is misspelled, give its `encoding`")
    return "utf-8" if encoding is None or encoding in ("ascii", "utf-8-sig") else encoding


def as_utf8(path: Path, copy: Path, encoding: str | None, notes: list[str]) -> Path:
    """The file itself if it is UTF-8, and otherwise a copy that is."""
    encoding = encoding_of(path, encoding, notes)
    if encoding == "utf-8":
        return path
    with (
        path.open(encoding=encoding, newline="") as source,
        copy.open("w", encoding="utf-8", newline="") as target,
    ):
        shutil.copyfileobj(source, target)
    return copy


def _first_block_beyond_ascii(path: Path) -> bytes:
    """A file may not fit in memory, and its first accent may come late. UTF-16 has zeros among its ASCII."""
    with path.open("rb") as file:
        while (block := file.read(_BLOCK)) and block.isascii() and b"\0" not in block:
            pass
        return block + file.read(4)  # completes any character that the block cuts
