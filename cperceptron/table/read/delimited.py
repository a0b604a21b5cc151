"""CSV and its relatives. The `csv` module looks at the first rows, and Arrow streams the file as text."""

from __future__ import annotations

import codecs
import csv
import os
import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cperceptron.table import arrow
from cperceptron.table.column import PADDING, PLAIN_NUMBER, Column
from cperceptron.table.messages import quoted
from cperceptron.table.read import lines
from cperceptron.table.read.layout import Layout, decimal_marks, find_layout, is_comment, is_number
from cperceptron.table.read.options import Hints, ReadOptions
from cperceptron.table.source import Table

MAX_ROW_BYTES = 2**22  # Arrow reads in blocks of this size, and a row must fit in one
_TOO_LONG = f"a row is longer than the limit of {MAX_ROW_BYTES // 2**20} MB, or a quote is never closed"
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 30, 2**16  # a sample reaches both, if the file does
_BATCH_ROWS, _BATCH_CELLS = 4096, 2**22  # a batch is complete at either
_MARKED = re.compile("[0-9][.,][0-9]").search
_GAP = re.compile(r'("[^"]*")|[ \t]+')


def native_file(path: Path) -> Any:
    """Arrow's own file, which its threads read without Python. The name is never taken for a URL."""
    return pa.OSFile(os.fsencode(path.absolute()))


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        while line := file.readline(MAX_ROW_BYTES):
            if len(line) == MAX_ROW_BYTES:
                raise ValueError(_TOO_LONG)
            yield line


def read(
    path: Path,
    copy: Path,
    options: ReadOptions,
    hints: Hints,
    notes: list[str],
    pointed: Set[int] = frozenset(),
) -> Table:
    """Columns that are lined up with spaces are first written to `copy`, with one space between cells.

    `pointed` has the columns whose decimal mark is known to be a point, unless the user gave one.
    """
    csv.field_size_limit(2**31 - 1)
    skipped = options.skip_rows or 0
    sample = _sample(path, skipped)
    if hints.texts and not options.separator and lines.are_texts(sample, hints):
        options = lines.options_for(sample, options, hints)
        if not options.header:
            notes.append("each line was read as one text; if the file is a table, give its `separator`")
    separator = options.separator or _separator(sample, least_cells=2 if hints.labelled else 3)
    if separator == " ":
        with copy.open("w", encoding="utf-8", newline="") as file:
            file.writelines(_single_spaced(line.strip()) + "\n" for line in _lines(path))
        path, sample = copy, _sample(copy, skipped)
    if separator == "\t" and _is_plain_tsv(sample):
        options = replace(options, quotes=False)
    quoting = csv.QUOTE_MINIMAL if options.quotes else csv.QUOTE_NONE
    dialect: dict[str, Any] = {"delimiter": separator, "quoting": quoting}
    reader = csv.reader(sample, **dialect)
    records, ends = [], [0]
    for record in reader:
        records.append([cell.strip(PADDING) for cell in record])
        ends.append(reader.line_num)
    spanning = next((at for at in range(len(records)) if ends[at + 1] > at + 1), None)
    if spanning is not None:
        _check_quotes(path, separator, skipped + spanning, skipped + spanning + 1)
    layout = find_layout(records, options, hints, separator)
    if layout.title_rows:
        notes.append(f"{layout.title_rows} row(s) above the table were skipped as a title")
    first_line, first_row = skipped + ends[layout.start], skipped + layout.start + 1
    marked = (x for x in islice(_lines(path), first_line, None) if ("," in x or "." in x) and _MARKED(x))
    later = islice(csv.reader(marked, **dialect), 1000 if separator != "," else 0)
    decimals = (
        [(options.decimal, True)] * layout.width
        if options.decimal
        else [
            (".", True) if at in pointed else mark
            for at, mark in enumerate(decimal_marks(layout, later, separator))
        ]
    )
    body = _Body(path, first_line, first_row, layout, separator, options.quotes, spanning is not None)

    def batches(positions: Sequence[int]) -> Iterator[list[Column]]:
        for cells, rows in body.batches():
            yield [Column(table.names[p], cells.column(p), rows, *decimals[p]) for p in positions]

    top = first_row if layout.header or layout.title_rows else skipped + 1  # with any empty rows above
    table = Table(layout.header, layout.width, layout.filled_width, batches, top)
    return table


def _single_spaced(line: str) -> str:
    if '"' in line:
        return _GAP.sub(lambda gap: gap[1] or " ", line)
    return " ".join(filter(None, line.replace("\t", " ").split(" ")))  # many times faster


def _sample(path: Path, skipped: int) -> list[str]:
    sample, size = [], 0
    for line in islice(_lines(path), skipped, None):
        sample.append(line)
        size += len(line)
        if len(sample) >= _SAMPLE_LINES and size >= _SAMPLE_CHARACTERS:
            break
    return sample


def _separator(sample: list[str], least_cells: int) -> str:
    # Quotes and apostrophes in text mislead the sniffer, so it gets the lines without them.
    bare = re.sub(r"\"[^\"]*\"|['\"]", "", "".join(sample))
    filled = [line[:50_000] for line in re.split("[\r\n]", bare) if line.strip()][:100]
    sniffer = csv.Sniffer()
    sniffer.preferred = list("\t;,|")  # where both fit, as in 1,5;2,5, the comma is a decimal one
    for part in filled, filled[len(filled) // 2 :]:  # the second try leaves out any title
        try:
            return sniffer.sniff("\n".join(part), "".join(sniffer.preferred)).delimiter
        except csv.Error:
            continue
    # Sentences have spaces too, so a space is the separator only if the rows have numbers and no other.
    late = [line.split() for line in sample[len(sample) // 2 :][:50] if line.strip()]
    spaced = all(len(cells) >= least_cells and any(map(PLAIN_NUMBER.fullmatch, cells)) for cells in late)
    return " " if spaced and not re.search("[;,|]", "".join(filled[len(filled) // 2 :])) else ","


def _is_plain_tsv(sample: list[str]) -> bool:
    """Whether each line is a row, and quotes cannot be enclosing the cells, as in many files of text."""
    if len({line.count("\t") for line in sample if line.strip()}) > 1:
        return False
    try:
        for _ in csv.reader(sample, delimiter="\t", strict=True):
            pass
    except csv.Error as error:
        return "end of data" not in str(error)  # the sample may end within a quoted cell
    return False


@dataclass
class _Body:
    """The rows below the header."""

    path: Path
    first_line: int  # counted from 0
    first_row: int
    layout: Layout
    separator: str
    quotes: bool
    quotes_checked: bool

    def batches(self) -> Iterator[tuple[Any, Any]]:
        """Arrow batches of the rows that hold data, and each row's number as a spreadsheet shows it."""
        for group in self._groups():
            blocks, numbers = zip(*group, strict=True)
            cells, rows = pa.concat_batches(blocks) if len(blocks) > 1 else blocks[0], np.concatenate(numbers)
            del blocks, group[:]
            if self.quotes and not self.quotes_checked and any(map(_spans_lines, cells.columns)):
                _check_quotes(self.path, self.separator, self.first_line, self.first_row)
                self.quotes_checked = True
            no_data = _rows_of(cells, [""] * self.layout.width)
            if self.layout.header and not all(map(is_number, filter(None, self.layout.header))):
                no_data |= _rows_of(cells, self.layout.header)
            if no_data.any():
                cells, rows = cells.filter(arrow.from_numpy(~no_data)), rows[~no_data]
            if len(rows):
                yield cells, rows

    def _groups(self) -> Iterator[list[tuple[Any, Any]]]:
        """Joins the blocks of a wide table, which have too few rows to be worth a pass over the columns."""
        group, size = [], 0
        for block, rows in self._blocks():
            group.append((block, rows))
            size += len(rows)
            if size >= _BATCH_ROWS or size * self.layout.width >= _BATCH_CELLS:
                yield group
                group, size = [], 0
        if group:
            yield group

    def _blocks(self) -> Iterator[tuple[Any, Any]]:
        with self.path.open("rb") as file:
            offset = len(codecs.BOM_UTF8) * (file.read(3) == codecs.BOM_UTF8)
        offset += sum(len(line.encode()) for line in islice(_lines(self.path), self.first_line))
        if offset >= self.path.stat().st_size:
            return
        skipped: list[int] = []
        ragged: list[Any] = []

        def uneven(row: Any) -> str:
            text = row.text.strip(PADDING + self.separator)
            if text and not is_comment(text, self.separator):
                ragged.append(row)
                return "error"
            skipped.append(row.number)
            return "skip"

        names = [str(position) for position in range(self.layout.width)]
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.separator,
            quote_char='"' if self.quotes else False,
            newlines_in_values=self.quotes,
            ignore_empty_lines=False,  # they count in the numbering
            invalid_row_handler=uneven,
        )
        # Without threads, Arrow knows the number of an uneven row.
        reading = pyarrow.csv.ReadOptions(use_threads=False, block_size=MAX_ROW_BYTES, column_names=names)
        as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        source = native_file(self.path)  # Arrow reads ahead, and closes it when done
        source.seek(offset)
        done = 0
        try:
            for block in pyarrow.csv.open_csv(source, reading, parsing, as_text):
                if len(block):
                    rows = np.arange(done + 1, done + 1 + len(block) + len(skipped))
                    rows = rows[~np.isin(rows, skipped)][: len(block)] if skipped else rows
                    done = rows[-1]
                    skipped[:] = [number for number in skipped if number > done]
                    yield block, rows + (self.first_row - 1)
        except pa.ArrowInvalid as error:
            if "invalid UTF8" in str(error):
                raise UnicodeError(str(error)) from None
            if not ragged:
                raise ValueError(_TOO_LONG if "straddl" in str(error) else str(error)) from None
            row = ragged[0]
            advice = "correct it, or give the `separator`" + " or `quotes=False`" * ('"' in row.text)
            raise ValueError(
                f"row {row.number + self.first_row - 1} has {row.actual_columns} cells where the others have "
                f"{self.layout.width}: {quoted(row.text)}; {advice}"
            ) from None


def _check_quotes(path: Path, separator: str, first_line: int, first_row: int) -> None:
    """A cell that spans lines may be a stray quote swallowing rows, which only a strict reader notices."""
    row = first_row
    try:
        for _ in csv.reader(islice(_lines(path), first_line, None), delimiter=separator, strict=True):
            row += 1
    except csv.Error:
        raise ValueError(
            f"row {row} has a quote that does not enclose its cell; correct it, or give `quotes=False`"
        ) from None


def _spans_lines(cells: Any) -> bool:
    characters = np.frombuffer(cells.buffers()[2] or b"", np.uint8)
    return bool(characters.min(initial=255) <= 13 and np.isin(characters, [10, 13]).any())


def _rows_of(block: Any, record: list[str]) -> Any:
    """Which rows hold just these cells."""
    same = np.ones(len(block), bool)
    for cells, cell in zip(block.columns, record, strict=True):
        same &= arrow.to_numpy(pc.equal(pc.ascii_trim_whitespace(cells), arrow.strings([cell])[0]))
        if not same.any():
            break
    return same
