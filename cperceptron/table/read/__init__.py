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
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from cperceptron.table.column import NotANumberError
from cperceptron.table.read import columnar, delimited, records, svmlight, workbook
from cperceptron.table.read.encoding import as_utf8
from cperceptron.table.read.options import Hints, ReadOptions
from cperceptron.table.source import SparseRows, Table

_COMPRESSED: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh.1AY&SY": bz2, rb"\xfd7zXZ\0": lzma}
_BINARY = {
    "parquet": rb"PAR1[^ -~\t\r\n]",
    "feather": rb"ARROW1\0\0",
    "excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
}
_TEXT = {
    "jsonl": rf'(({"|".join(records.JSON_COMMENTS)}).*+\n)*+\s*(\[\s*)?\{{\s*"[^"]*"\s*:|\s*\[\s*\]\s*$',
    "arff": r"(?i)(\s*+%.*+)*+\s*@relation\s",
}


@contextmanager
def open_file(
    name: str, options: ReadOptions, hints: Hints, notes: list[str]
) -> Iterator[Table | SparseRows]:
    """`name` may be "-" for standard input. A ValueError from within the block gets the file's name."""
    with local_copy(name) as (path, folder, guesses):
        source = _read(path, folder, options, hints, guesses)
        notes += guesses
        yield source


def first_bytes(name: str) -> bytes:
    """The start of a file, unpacked. It is empty for a pipe, which can be read only once, and on an error."""
    with suppress(OSError, EOFError, zlib.error, lzma.LZMAError):
        if name != "-" and Path(name).is_file():
            start = _start(Path(name))
            for magic, module in _COMPRESSED.items():
                if re.match(magic, start):
                    with module.open(name) as packed:
                        return bytes(packed.read(2**16))
            return start
    return b""


@contextmanager
def local_copy(name: str) -> Iterator[tuple[Path, Path, list[str]]]:
    """The unpacked file, a temporary folder, and a list for guesses, which errors in the block will quote."""
    guesses: list[str] = []
    try:
        with tempfile.TemporaryDirectory(prefix="cperceptron-") as folder:
            yield _unpacked(name, Path(folder)), Path(folder), guesses
    except ValueError as error:
        message = str(error)
        if isinstance(error, UnicodeError):
            message = f"this is not text in the encoding expected ({error}); give its `encoding`"
        message += "".join(f" ({guess})" for guess in guesses)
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
        return file.read(2**16)


def _read(
    path: Path, folder: Path, options: ReadOptions, hints: Hints, notes: list[str]
) -> Table | SparseRows:
    start, decimal = _start(path), options.decimal
    format = options.format or next((name for name in _BINARY if re.match(_BINARY[name], start)), None)
    if format == "excel":
        return workbook.read(path, folder, options, hints, notes)
    if format in _BINARY:
        read = columnar.read_parquet if format == "parquet" else columnar.read_feather
        return read(path, decimal, hints.names)
    path = as_utf8(path, folder / "text", options.encoding, notes)
    text = _start(path).decode("utf-8-sig", "replace")
    format = format or next((name for name in _TEXT if re.match(_TEXT[name], text)), None)
    if format == "jsonl":
        return records.read_json_lines(path, decimal or ".")
    if format == "arff":
        return records.read_arff(path)
    if format == "svmlight" or (format is None and (svmlight.resembles(path) or hints.svmlight)):
        return SparseRows(svmlight.batches(path))
    return delimited.read(path, folder / "spaced", options, hints, notes)
