"""Text that is not UTF-8. charset-normalizer names its encoding."""

from __future__ import annotations

import codecs
import re
import shutil
from pathlib import Path

from cperceptron._support.extras import require
from cperceptron.table.column import quoted

_WINDOWS = ["cp932", "gb18030", "cp949", "cp950", *(f"cp{page}" for page in range(1250, 1258))]
_UNICODE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_BLOCK = 2**16


def as_utf8(path: Path, copy: Path, encoding: str | None, notes: list[str]) -> Path:
    """The file itself if it is UTF-8, and otherwise a copy that is."""
    if encoding is None:
        # Valid UTF-8 is never put to the detector, which takes emoji for Cyrillic.
        if (sample := _not_utf8(path)) is None:
            return path
        encoding = _detect(sample, notes)
    try:
        with (
            path.open(encoding=encoding, newline="") as source,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            shutil.copyfileobj(source, target)
    except UnicodeError as error:
        raise ValueError(f"the text is not {encoding} ({error}); give its --encoding") from None
    return copy


def _not_utf8(path: Path) -> bytes | None:
    """The first part of the file that shows it is not UTF-8, which in a table may come late."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    with path.open("rb") as file:
        block = file.read(_BLOCK)
        if block.count(0) * 8 > len(block) or block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return block
        while block:
            try:
                decoder.decode(block)
            except UnicodeDecodeError:
                whole_lines = (block + file.readline(_BLOCK)).splitlines()
                return b"\n".join(line for line in whole_lines if not line.isascii()) or block
            block = file.read(_BLOCK)
    return None


def _detect(sample: bytes, notes: list[str]) -> str:
    matches = require("charset_normalizer", "cli").from_bytes(sample, cp_isolation=[*_UNICODE, *_WINDOWS])
    if (best := matches.best()) is None:
        raise ValueError("this is not text in a common encoding; if it is a table, give its --encoding")
    # A few accents fit several code pages equally well, and the Western one is by far the commonest.
    western = any("cp1252" in match.could_be_from_charset and match.chaos <= best.chaos for match in matches)
    encoding: str = "cp1252" if western else best.encoding
    if encoding in _WINDOWS:
        cells = re.split("[,;\t\n]", sample.decode(encoding))
        example = quoted(next((cell for cell in cells if not cell.isascii()), ""))
        notes.append(f"the text was read as {encoding}; if {example} is misspelled, give its --encoding")
    return encoding
