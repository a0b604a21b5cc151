"""Files to batches of Arrow columns. What is piped, compressed or not UTF-8 goes through a temporary file."""

from __future__ import annotations

import bz2
import gzip
import lzma
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from cperceptron.table.column import NotANumberError
from cperceptron.table.read import delimited, parquet, svmlight
from cperceptron.table.read.encoding import as_utf8
from cperceptron.table.read.options import Hints, ReadOptions
from cperceptron.table.source import SparseRows, Table

_COMPRESSED: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh.1AY&SY": bz2, rb"\xfd7zXZ\0": lzma}


@contextmanager
def open_file(
    name: str, options: ReadOptions, hints: Hints, notes: list[str]
) -> Iterator[Table | SparseRows]:
    """`name` may be "-" for standard input. A ValueError from within the block gets the file's name."""
    try:
        with tempfile.TemporaryDirectory(prefix="cperceptron-") as folder:
            yield _read(_unpacked(name, Path(folder)), Path(folder), options, hints, notes)
    except ValueError as error:
        message = str(error)
        if isinstance(error, UnicodeError):
            message = f"this is not text in the encoding expected ({error}); give its `encoding`"
        kind = NotANumberError if isinstance(error, NotANumberError) else ValueError
        raise kind(f"{'standard input' if name == '-' else name}: {message}") from None


def _unpacked(name: str, folder: Path) -> Path:
    path = Path(name)
    if name == "-":
        path = _copy(sys.stdin.buffer, folder / "piped")
    elif not path.is_file():
        with open(name, "rb") as pipe:
            path = _copy(pipe, folder / "piped")
    for magic, module in _COMPRESSED.items():
        if re.match(magic, _start(path)):
            try:
                with module.open(path) as packed:
                    return _copy(packed, folder / "unpacked")
            except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
                raise ValueError(f"the compressed data is damaged: {error}") from None
    return path


def _copy(source: IO[bytes], path: Path) -> Path:
    with path.open("wb") as target:
        shutil.copyfileobj(source, target)
    return path


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _read(
    path: Path, folder: Path, options: ReadOptions, hints: Hints, notes: list[str]
) -> Table | SparseRows:
    start = _start(path)
    if options.format == "parquet" or (options.format is None and re.match(rb"PAR1[^ -~\t\r\n]", start)):
        return parquet.read(path, options.decimal)
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise ValueError("this is a workbook or a zip archive; save the table as CSV, or unpack it")
    path = as_utf8(path, folder / "text", options.encoding, notes)
    if options.format is None and re.match(rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:', _start(path)):
        raise ValueError("this is JSON; save the table as CSV or Parquet")
    if options.format == "svmlight" or (
        options.format is None and (hints.svmlight or svmlight.resembles(path))
    ):
        return SparseRows(svmlight.batches(path))
    return delimited.read(path, folder / "spaced", options, hints, notes)
