"""Numbers that are written with a unit, such as $5, +5.2% or 60 GB."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from cperceptron.table import arrow
from cperceptron.table.column import MISSING_NUMBER, PADDING, Column, NotANumberError
from cperceptron.table.messages import quoted

_CURRENCY = "[$¢-¥\u20a0-\u20bf]"
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_SPACE = f"[{_SPACES}]?"
_GREEK_CYRILLIC = "\u0391-\u044f"
_SIGN = "[-+\N{MINUS SIGN}]?"
# Both Arrow and Python's re read this pattern.
_MEASURE = (
    rf"^(?P<sign>{_SIGN})(?P<before>[A-Z]{{0,2}}{_CURRENCY}|USD|EUR|GBP|CHF|Rs\.?|kr\.?)?{_SPACE}"
    rf"(?P<number>{_SIGN}[.,]?[0-9]+(?:[.,'{_SPACES}][0-9]+)*){_SPACE}"
    rf"(?P<after>(?:[%‰°A-Za-zµ{_GREEK_CYRILLIC}]|{_CURRENCY})[A-Za-z{_GREEK_CYRILLIC}/²³]{{0,6}})?$"
)
_match = re.compile(_MEASURE).fullmatch
_PREFIX = re.compile("^[kKMGTmcµ\u03bcn]i?(?=.)")


def commonest_unit(cells: Sequence[str]) -> str:
    """The unit of nearly all the cells, or "". Multiples of it, as kg is of g, count towards it."""
    found = (_match(cell) for cell in cells)
    units = Counter((m["before"] or "") + (m["after"] or "") if m else "" for m in found)
    unit = max(units, key=units.__getitem__, default="")
    others = sum(n for other, n in units.items() if _PREFIX.sub("", other) != _PREFIX.sub("", unit))
    return unit if others * 10 <= len(cells) else ""


def without_unit(column: Column, unit: str, required: bool) -> Column:
    """The bare numbers. Raises for another unit, and for none if it is `required`."""
    text = pc.utf8_trim(arrow.whole(column.text()), PADDING)
    parts, empty = pc.extract_regex(text, _MEASURE), arrow.strings([""])[0]
    sign, before, number, after = (part.fill_null(empty) for part in parts.flatten())
    written = pc.binary_join_element_wise(before, after, empty)
    has_unit = pc.equal(written, arrow.strings([unit])[0])
    wrong = ~arrow.to_numpy(has_unit) & (required or arrow.to_numpy(pc.binary_length(written)) > 0)
    if wrong.any() and (wrong := wrong & ~column.is_in(MISSING_NUMBER, any_case=True)).any():
        raise NotANumberError(f"{column.describe(np.argmax(wrong))} is not a number in {quoted(unit)}")
    has_unit = arrow.from_numpy(arrow.to_numpy(has_unit) & ~column.is_in(frozenset()))
    return replace(column, cells=pc.if_else(has_unit, pc.binary_join_element_wise(sign, number, empty), text))
