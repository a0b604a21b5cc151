"""What the first rows of a text table mean: title, header or data, and which decimal mark they use."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from cperceptron.table.categories import FEW_VALUES
from cperceptron.table.column import MISSING_NUMBER, NUMBER, PADDING, PLAIN_NUMBER
from cperceptron.table.messages import quoted
from cperceptron.table.read.options import Hints, ReadOptions
from cperceptron.table.source import name_key

Record = list[str]
_POINT, _COMMA = (re.compile(NUMBER[mark]).match for mark in ".,")


@dataclass
class Layout:
    header: Record | None
    start: int  # the first record of the data
    title_rows: int
    width: int
    filled_width: int
    body: list[Record]


def is_comment(line: str, separator: str) -> bool:
    """Whether a line with the wrong number of cells is a comment or a code fence, and not a broken row."""
    return line.startswith(("# ", "##", "```")) or (line.startswith("#") and separator not in line)


def is_number(cell: str) -> bool:
    return bool(_POINT(cell) or _COMMA(cell))


def _is_word(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in MISSING_NUMBER


def _is_numeric(cells: Sequence[str]) -> bool:
    """Judged by the later cells, which lie below any title and header."""
    present = [cell for cell in cells if cell.lower() not in MISSING_NUMBER]
    late = present[len(present) // 2 :][-15:]
    return sum(map(is_number, late)) * 2 >= len(late) > 0


def _filled_width(record: Record) -> int:
    return next((at + 1 for at in reversed(range(len(record))) if record[at]), 0)


class _Sample:
    """The first rows of a file, against whose columns a record is judged."""

    def __init__(self, rows: list[Record], known: frozenset[str]) -> None:
        self.numeric = list(map(_is_numeric, zip(*rows, strict=True)))
        if any(self.numeric) and not any(map(is_number, rows[0])):  # joined files repeat their header
            rows = [rows[0], *(row for row in rows if row != rows[0])]
        self.rows, self.known = rows, known
        self.counts = [Counter(cells) for cells in zip(*rows, strict=True)]
        late = rows[len(rows) // 2 :][-15:]  # below any title
        self.median_filled = sorted(sum(map(bool, row)) for row in late)[len(late) // 2]

    def is_full(self, record: Record) -> bool:
        return sum(map(bool, record)) * 2 > self.median_filled

    def data_score(self, record: Record) -> int:
        """Above zero if the record reads like data, and below if like a header."""
        numbers = words = recurring = unique = 0
        for cell, numeric, counts in zip(record, self.numeric, self.counts, strict=False):
            recurs = counts[cell] > 1 or cell in self.known
            if numeric:
                numbers += is_number(cell)
                words += _is_word(cell) and not recurs
            elif cell:
                recurring += recurs
                others = len(self.rows) - 1
                unique += (
                    not recurs and len(counts) - 1 <= others * 0.7 > 2
                )  # in a column whose values repeat
        total = 2 * (numbers + recurring - words) - unique
        return max(total, 0) if numbers and not words else total

    def may_be_repeated_header(self, record: Record) -> bool:
        """Whether a record recurs but is the rarest in every column, as when files of text are joined."""
        copies = self.rows.count(record)
        return 1 < copies <= len(self.rows) / 4 and all(
            _is_word(cell) and sum(n <= copies for n in counts.values()) == 1 and counts[cell] == copies
            for cell, counts in zip(record, self.counts, strict=False)
        )

    def numbers_its_columns(self, record: Record) -> bool | None:
        """Whether a record such as 0,1,2,3 or 2019,2020,class is a header. None if it may be."""
        if len(self.rows) < 10:
            return False
        cells = list(zip(record, self.counts, strict=False))
        unique_word = any(_is_word(c) and n[c] == 1 and len(n) * 4 < len(self.rows) for c, n in cells)
        steps = _even_steps(record)
        if not steps or sum(map(bool, map(_even_steps, self.rows[:200]))) > 1:
            return None if unique_word and _is_monotonic(record) else False
        if steps >= 3:
            return True
        fractions = all(any("." in x for x in n) for c, n in cells if c.isdecimal())
        return None if unique_word or fractions else False


def _is_monotonic(record: Record) -> bool:
    """Whether a record's numbers only rise or only fall, as wavelengths or years in a header do."""
    numbers = [float(x) for cell in record if PLAIN_NUMBER.fullmatch(x := cell.replace(",", "."))]
    rising = sorted(set(numbers))
    return len(numbers) > 2 and numbers in (rising, rising[::-1])


def _even_steps(record: Record) -> int:
    """How many equal steps up a record's numbers take, if they are whole and take no others."""
    if any(PLAIN_NUMBER.fullmatch(cell) and not cell.isdecimal() for cell in record):
        return 0
    steps = [b - a for a, b in pairwise(float(cell) for cell in record if cell.isdecimal())]
    return len(steps) if len(set(steps)) == 1 and steps[0] > 0 else 0


def find_layout(records: list[Record], options: ReadOptions, hints: Hints, separator: str) -> Layout:
    filled = {at: record for at, record in enumerate(records) if any(record)}
    if not filled:
        raise ValueError("the file is empty" if not options.skip_rows else "`skip_rows` leaves no rows")
    lengths = [len(record) for record in filled.values() if not is_comment(record[0], separator)]
    width = Counter(lengths[len(lengths) // 3 :] or map(len, filled.values())).most_common(1)[0][0]
    if hints.labelled and width == 1:
        advice = "; give its `separator`" * (options.separator is None)
        raise ValueError(f"the table has one column, and needs a label and a feature{advice}")
    if hints.labelled and len(filled) == 1 and not hints.values:
        raise ValueError("the table has no rows below its first")
    sample = _Sample([record for record in filled.values() if len(record) == width], hints.values)
    top = {}  # the records down to the first that is plainly data
    for row, record in filled.items():
        top[row] = record
        is_data = len(record) == width and sample.is_full(record) and sample.data_score(record) > 0
        if is_data or options.skip_rows is not None:
            break
    titles = {row for row, record in top.items() if options.skip_rows is None and _is_title(record, sample)}
    candidates = {row: record for row, record in top.items() if row not in titles} or top
    at = None if options.header is False else _header(candidates, sample, width, options, hints.names)
    if at is None:  # with no header to mark the table's top, a row that could be data is data
        titles = {row for row in titles if not _may_be_data(top[row], sample, hints.labelled)}
    start = next((row for row in filled if row not in titles), len(records)) if at is None else at + 1
    body = [record for record in records[start:] if len(record) == width and any(record)]
    names = [] if at is None else records[at]
    filled_width = max(map(_filled_width, [*body, names]))
    # A header one name short may mean row names. Between commas, a decimal comma is likelier.
    one_short = 0 < len(names) == filled_width - 1 == width - 1
    if one_short and separator != "," and _are_row_names([record[0] for record in body]):
        names = ["", *names]
    if names and not (filled_width <= len(names) and filled_width <= width):
        raise ValueError(
            f"the header, {quoted(separator.join(names))}, has {_filled_width(names)} names for "
            f"{width} columns; correct it, or give `skip_rows` or `separator`"
        )
    commas = body and all(any("," in cell and _is_word(cell) for cell in record) for record in body)
    if separator == ";" and commas and not names and not options.separator:
        raise ValueError("both ';' and ',' divide every row; say which with `separator`")
    header = (names + [""] * width)[:width] if names else None
    return Layout(header, start, sum(row < start for row in filled) - bool(names), width, filled_width, body)


def _are_row_names(cells: list[str]) -> bool:
    """R's `write.table` begins each row with its name or number, and gives that column no header."""
    distinct = len(set(cells)) == len(cells) > FEW_VALUES and all(c.isdecimal() or _is_word(c) for c in cells)
    return distinct or cells == [str(row + 1) for row in range(len(cells))]


def _is_title(record: Record, sample: _Sample) -> bool:
    if len(record) == len(sample.counts) and sample.data_score(record[:1]) > 0:
        return False
    commented = record[0].startswith("#") and len(record) != len(sample.counts)
    return commented or (_is_word(record[0]) and not sample.is_full(record))


def _may_be_data(record: Record, sample: _Sample, labelled: bool) -> bool:
    if len(record) != len(sample.counts) or sum(map(bool, record)) <= labelled:
        return False
    return not any(numeric and _is_word(cell) for cell, numeric in zip(record, sample.numeric, strict=True))


def _header(
    candidates: dict[int, Record], sample: _Sample, width: int, options: ReadOptions, names: Sequence[str]
) -> int | None:
    keys = set(map(name_key, names))

    def is_named(record: Record) -> bool:
        # A file to predict may have no more than the columns that the model reads.
        return len(keys.intersection(map(name_key, record))) * 2 > min(len(keys), width)

    def rank(at: int) -> tuple[bool, bool, bool, int]:
        record = candidates[at]
        fits = _filled_width(record) <= width <= len(record) + 1
        unlike_data = sample.data_score(record) <= 0 and any(map(_is_word, record))
        return fits and is_named(record), unlike_data, fits, len(set(record) - {""})

    at = max(candidates, key=rank)
    record = candidates[at]
    score = sample.data_score(record)
    if options.header or is_named(record) or score < 0:
        return at
    verdict = None if sample.may_be_repeated_header(record) else sample.numbers_its_columns(record)
    if verdict is None or (score == 0 and any(map(_is_word, record))):
        row = at + 1 + (options.skip_rows or 0)
        raise ValueError(
            f"row {row} could be a header or data; say which with `header=True` or `header=False`"
        )
    return at if verdict else None


def decimal_marks(layout: Layout, later: Iterable[Record], separator: str) -> list[tuple[str | None, bool]]:
    """Each column's decimal mark: the one its numbers show, or else the one the other columns show.

    `later` is read only if the first rows show none. None stands for a column that could have either.
    With each mark comes whether the file showed it.
    """
    rows = layout.body
    if not any(map(_shown_mark, zip(*rows, strict=True))):
        rows = rows + [[cell.strip(PADDING) for cell in row] for row in later if len(row) == layout.width]
    columns = list(zip(*rows, strict=True)) or [()] * layout.width
    shown = list(map(_shown_mark, columns))
    marks = set(shown) - {None}
    common = marks.pop() if len(marks) == 1 else None

    def is_ambiguous(cell: str) -> bool:
        return ("," in cell or ("." in cell and separator == ";")) and is_number(cell)

    return [
        (mark or common or (None if any(map(is_ambiguous, cells)) else "."), bool(mark or common))
        for mark, cells in zip(shown, columns, strict=True)
    ]


def _shown_mark(cells: Sequence[str]) -> str | None:
    if any("." in cell and _POINT(cell) and not _COMMA(cell) for cell in cells):
        return "."
    return "," if any("," in cell and _COMMA(cell) and not _POINT(cell) for cell in cells) else None
