"""Opens an input of any format. What is piped, compressed or not UTF-8 goes through a temporary file."""

from __future__ import annotations

import argparse
import bz2
import gzip
import lzma
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from cperceptron.cli import delimited, svmlight
from cperceptron.cli.encoding import as_utf8
from cperceptron.cli.layout import Expected
from cperceptron.table.column import NotANumberError
from cperceptron.table.indexed import IndexedRows
from cperceptron.table.source import Table, arrow_table

_COMPRESSED: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh.1AY&SY": bz2, rb"\xfd7zXZ\0": lzma}
_PARQUET_CELLS = 2**20  # in one batch


@contextmanager
def opened(name: str, args: argparse.Namespace, notes: list[str], expected: Expected) -> Iterator[Any]:
    """Gives a Table or IndexedRows."""
    try:
        with tempfile.TemporaryDirectory(prefix="cperceptron-") as folder:
            yield _read(_plain(name, Path(folder)), Path(folder), args, notes, expected)
    except ValueError as error:
        advice = ""
        if isinstance(error, NotANumberError):
            for_columns = ", --text COLUMN, --ignore COLUMN" * (args.command == "train" and name == args.file)
            advice = f"; correct it, or use --missing WORD{for_columns} or --decimal"
        raise ValueError(f"{'standard input' if name == '-' else name}: {error}{advice}") from None


def _plain(name: str, folder: Path) -> Path:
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
    path: Path, folder: Path, args: argparse.Namespace, notes: list[str], expected: Expected
) -> Table | IndexedRows:
    start = _start(path)
    if args.format == "parquet" or (args.format is None and re.match(rb"PAR1[^ -~\t\r\n]", start)):
        return _parquet(path, args.decimal or ".")
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise ValueError("this is a workbook or a zip archive; save the table as CSV, or unpack it")
    path = as_utf8(path, folder / "text", args.encoding, notes)
    if args.format is None and re.match(rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:', _start(path)):
        raise ValueError("this is JSON; save the table as CSV or Parquet")
    if args.format == "svmlight" or (args.format is None and (expected.svmlight or svmlight.resembles(path))):
        return svmlight.read(path)
    return delimited.read(path, folder / "spaced", args, notes, expected)


def _parquet(path: Path, decimal: str) -> Table:
    import pyarrow.parquet as pq

    @contextmanager
    def file() -> Iterator[Any]:
        try:
            with delimited.native_file(path) as source:
                yield pq.ParquetFile(source, buffer_size=2**16, pre_buffer=False)
        except (OSError, ValueError) as error:
            raise ValueError(f"this is not a readable Parquet file: {error}") from None

    with file() as parquet:
        fields = parquet.schema_arrow.names
        index = (parquet.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    # pandas stores its index last, where it would pass for the label. A named one goes first, as in its CSV.
    kept = [at for at, name in enumerate(fields) if not re.fullmatch(r"__index_level_\d+__", name)]
    kept.sort(key=lambda at: fields[at] not in index)
    unique = len(set(fields)) == len(fields)

    def read(positions: Sequence[int]) -> Iterator[list[Any]]:
        wanted = [fields[kept[p]] for p in positions]
        with file() as parquet:
            size = max(1024, _PARQUET_CELLS // len(wanted))
            for batch in parquet.iter_batches(size, columns=wanted if unique else None):
                yield [batch.column(fields[kept[p]] if unique else kept[p]) for p in positions]

    return arrow_table([fields[at] for at in kept], read, 1, decimal)


def check_output(name: str, flag: str, others: Sequence[str | None]) -> None:
    """Refuses, before any work is done, an output that cannot be written or would replace another file."""
    path = Path(name)
    if path.is_dir():
        raise ValueError(f"{flag}: {name} is a folder")
    if not path.parent.is_dir():
        raise ValueError(f"{flag}: there is no folder {path.parent}")
    for other in filter(None, others):
        if other == "-":
            with suppress(OSError):  # there may be no file behind standard input
                if path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno())):
                    raise ValueError(f"{flag} would overwrite {name}, which is standard input")
            continue
        both_exist = path.exists() and os.path.exists(other)
        if path.samefile(other) if both_exist else path.resolve() == Path(other).resolve():
            raise ValueError(f"{flag} would overwrite {other}")
