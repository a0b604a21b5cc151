"""A file with one text on each line, whose commas belong to the sentences."""

import csv
import re
from dataclasses import replace

from cperceptron.table.read.options import Hints, ReadOptions
from cperceptron.table.source import name_key

_NO_SEPARATOR = "\x1f"  # ASCII's unit separator, which typed text does not hold


def are_texts(sample: list[str], hints: Hints) -> bool:
    """Whether nothing shows these lines to be a table: no header, no labels, and no even columns."""
    filled, names = [line for line in sample if line.strip()], set(map(name_key, hints.names))
    for separator in ",;\t|":
        rows = list(csv.reader(filled, delimiter=separator))
        is_named = any(name_key(cell) in names for row in rows[:5] if len(row) > 1 for cell in row)
        labelled = sum(len(row) > 1 and not hints.values.isdisjoint(map(str.strip, row)) for row in rows)
        is_even = len(set(map(len, rows))) == 1 and len(rows[0]) > 1
        is_prose = separator in ",;" and not any(re.search(rf"{separator}\S", line) for line in filled)
        if is_named or labelled * 2 > len(rows) or (is_even and not is_prose):
            return False
    return True


def options_for(sample: list[str], options: ReadOptions, hints: Hints) -> ReadOptions:
    """Quotes enclose the texts only if the lines are also a valid CSV file of one column."""
    try:
        quotes = options.quotes and all(len(row) <= 1 for row in csv.reader(sample, strict=True))
    except csv.Error:
        quotes = False
    header = _has_header(sample, hints) if options.header is None else options.header
    return replace(options, separator=_NO_SEPARATOR, quotes=quotes, header=header)


def _has_header(sample: list[str], hints: Hints) -> bool:
    return bool(sample) and name_key(sample[0]) in map(name_key, hints.names)
