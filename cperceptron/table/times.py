"""Dates and durations as seconds, whether they are stored as such or written as text."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cperceptron.table import arrow
from cperceptron.table.column import PADDING, Column

Seconds = NDArray[np.float64]  # since 1970 in UTC, or of a duration; NaN for a cell that is neither
Fields = dict[str, Any]  # Arrow strings for each named group of a pattern

HOUR, DAY = 3600, 86400
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}

# Both Arrow and Python's re read these patterns, which are for text in lower case.
_WEEKDAY = rf"(?:(?:{'|'.join(day[:3].lower() for day in WEEKDAYS)})[a-z]*\.?,? +)?"
_MONTH = (
    rf"(?P<name>{'|'.join(month[:3].lower() for month in MONTHS)})(?:[a-z]?|[a-z]*(?:ry|ch|il|st|ber))\.?"
)
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th|\.)?"
_YEAR, _ANY_YEAR = "(?P<year>[0-9]{4})", "(?P<year>[0-9]{4}|[0-9]{2})"
_MINUTES = r":(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9]|60)(?:[.,](?P<fraction>[0-9]+))?)?"
_CLOCK = rf"(?P<hour>[01]?[0-9]|2[0-4]){_MINUTES}(?: ?(?P<half>[ap])\.?m\.?)?"
_ZONE_NAME = "(?:z|utc|msk|wib|[a-z]{1,4}t)"
_OFFSET = r"(?P<sign>[-+])(?P<zone_hour>[01][0-9]|[0-9]):?(?P<zone_minute>[0-9]{2})?"
# After an offset, Go repeats the zone's name, JavaScript puts it in brackets, and Java in square ones.
_ZONE = rf"(?: ?{_ZONE_NAME})?(?: ?{_OFFSET}(?: {_ZONE_NAME}| \([^)]*\)|\[[^\]]*\])?)?"
_TIME = rf"(?:(?:t|:|,? +| at ){_CLOCK}{_ZONE})?"
DATES = (
    rf"{_YEAR}[-/.年년] ?(?P<month>[0-9]{{1,2}})[-/.月월] ?(?P<day>[0-9]{{1,2}})[.日일]?{_TIME}",
    rf"(?P<first>[0-9]{{1,2}})[-/](?P<other>[0-9]{{1,2}})[-/]{_ANY_YEAR}{_TIME}",
    rf"(?P<day>[0-9]{{1,2}})\. ?(?P<month>[0-9]{{1,2}})\. ?{_YEAR}{_TIME}",
    rf"(?P<day>[0-9]{{2}})\.(?P<month>[0-9]{{2}})\.(?P<year>[0-9]{{2}}){_TIME}",  # unlike version 1.2.10
    rf"{_WEEKDAY}{_DAY}[-/ ]?{_MONTH},?[-/ ]?{_ANY_YEAR}{_TIME}",
    rf"{_WEEKDAY}{_MONTH}[-/ ]{_DAY},?[-/ ]{_ANY_YEAR}{_TIME}",
    rf"{_WEEKDAY}{_MONTH} +{_DAY} {_CLOCK}{_ZONE} {_YEAR}",
    rf"{_YEAR}[-/ ]{_MONTH}[-/ ]{_DAY}{_TIME}",
    rf"{_YEAR}(?P<month>[0-9]{{2}})(?P<day>[0-9]{{2}})t(?P<hour>[0-9]{{2}})(?P<minute>[0-9]{{2}})"
    rf"(?P<second>[0-9]{{2}}){_ZONE}",
    r"(?P<year>(?:19|20)[0-9]{2})[-/](?P<month>[0-9]{2})",
    r"(?P<month>[0-9]{1,2})/(?P<year>(?:19|20)[0-9]{2})",
    rf"{_MONTH},?[- ]{_YEAR}",
    rf"{_YEAR}[年년] ?(?P<month>[0-9]{{1,2}})[月월]",
)
DURATIONS = (
    _CLOCK,
    rf"(?P<minus>-)?(?P<hour>[0-9]{{1,9}}){_MINUTES}",
    rf"(?P<days>-?[0-9]{{1,9}}) days?(?:,? \+?(?P<hour>[0-9]{{1,2}}){_MINUTES})?",
    r"(?P<minus>-)?p(?:(?P<days>-?[0-9]{1,9})d)?t(?:(?P<hour>[0-9]{1,9})h)?(?:(?P<minute>[0-9]{1,9})m)?"
    r"(?:(?P<second>[0-9]{1,12})(?:\.(?P<fraction>[0-9]+))?s)?",
    r"(?P<minus>-)?p(?P<days>[0-9]{1,9})d",
)
_MAY_BE_TIME = re.compile(r"[0-9][-/.:年년t]|[0-9] ?(d|[a-z]{3})|[a-z]{3}[.,]?[- ][0-9]|^-?pt").search


def is_date(kind: Any) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def is_duration(kind: Any) -> bool:
    """A time of day counts, as the time since midnight."""
    return bool(pa.types.is_duration(kind) or pa.types.is_time(kind))


def mostly_match(cells: Sequence[str], patterns: tuple[str, ...]) -> bool:
    likely = [cell for cell in map(str.lower, cells) if _MAY_BE_TIME(cell)]
    matches = (any(pattern.fullmatch(cell) for pattern in _compiled(patterns)) for cell in likely)
    return len(likely) * 2 > len(cells) and sum(matches) * 2 > len(cells)


@cache
def _compiled(patterns: tuple[str, ...]) -> list[re.Pattern[str]]:
    return list(map(re.compile, patterns))


def dates(column: Column, day_first: bool) -> Seconds:
    """`day_first` says how to read 01/02/2024."""
    if is_date(column.cells.type):
        return _stored(column.cells)
    with suppress(pa.ArrowInvalid):  # Arrow reads plain ISO 8601 many times faster than a pattern does
        return _stored(arrow.parsed(column.text(), pa.timestamp("us")))
    return _written(column, DATES, lambda fields: _date_seconds(fields, day_first))


def may_swap_day_and_month(column: Column) -> bool:
    if is_date(column.cells.type):
        return False
    return bool(arrow.matches(column.text(), "^[^0-9]*[0-9]{1,2}[-/][0-9]{1,2}[-/]").any())


def durations(column: Column) -> Seconds:
    if is_duration(column.cells.type):
        return _stored(column.cells)
    return _written(column, DURATIONS, _duration_seconds)


def _stored(cells: Any) -> Seconds:
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("ms"))
    ticks = cells.cast(pa.int32() if cells.type.bit_width == 32 else pa.int64()).cast(pa.int64())
    ticks = ticks.fill_null(arrow.from_numpy(np.zeros(1, np.int64))[0])
    # The fraction is divided on its own, so that every unit rounds alike.
    whole, rest = np.divmod(arrow.to_numpy(ticks), _TICKS[cells.type.unit])
    return np.where(arrow.to_numpy(cells.is_null()), np.nan, whole + rest / _TICKS[cells.type.unit])


def _written(column: Column, patterns: tuple[str, ...], convert: Callable[[Fields], Seconds]) -> Seconds:
    encoded = arrow.whole(column.text()).dictionary_encode()
    text = pc.utf8_lower(pc.utf8_trim(encoded.dictionary, PADDING))
    text = pc.replace_substring(text, "\N{NARROW NO-BREAK SPACE}", " ")  # before AM and PM
    seconds, left = np.full(len(text), np.nan), np.flatnonzero(arrow.to_numpy(pc.binary_length(text)))
    for pattern in patterns:
        if not len(left):
            break
        found = pc.extract_regex(text.take(arrow.from_numpy(left)), f"^(?:{pattern})$")
        matched, found = arrow.to_numpy(found.is_valid()), found.drop_null()
        if len(found):
            seconds[left[matched]] = convert({field.name: found.field(field.name) for field in found.type})
        left = left[~matched]
    return seconds.take(arrow.to_numpy(encoded.indices))


def _number(fields: Fields, name: str, absent: int = 0) -> Any:
    if name not in fields:
        return absent
    return arrow.to_numpy(pc.ascii_lpad(fields[name], 1, "0").cast(pa.int64()))


def _holds(fields: Fields, name: str, word: str) -> Any:
    return name in fields and arrow.to_numpy(pc.starts_with(fields[name], word))


def _clock(fields: Fields) -> tuple[Any, Any]:
    """Whole seconds, and nanoseconds."""
    hour, after_noon = _number(fields, "hour"), _holds(fields, "half", "p")
    hour = np.where(after_noon | _holds(fields, "half", "a"), hour % 12 + 12 * after_noon, hour)
    whole = hour * HOUR + _number(fields, "minute") * 60 + _number(fields, "second")
    if "fraction" not in fields:
        return whole, 0
    nanoseconds = pc.ascii_rpad(pc.utf8_slice_codeunits(fields["fraction"], 0, 9), 9, "0").cast(pa.int64())
    return whole, arrow.to_numpy(nanoseconds)


def _duration_seconds(fields: Fields) -> Any:
    whole, nanoseconds = _clock(fields)
    sign = np.where(_holds(fields, "minus", "-"), -1, 1)
    borrowed, nanoseconds = np.divmod(sign * nanoseconds, _TICKS["ns"])
    return sign * (_number(fields, "days") * DAY + whole) + borrowed + nanoseconds / _TICKS["ns"]


def _date_seconds(fields: Fields, day_first: bool) -> Seconds:
    if "first" in fields:
        day_name, month_name = ("first", "other") if day_first else ("other", "first")
        fields = {**fields, "day": fields[day_name], "month": fields[month_name]}
    year, month, day = _number(fields, "year"), _number(fields, "month"), _number(fields, "day", 1)
    if "name" in fields:
        month = 1 + arrow.to_numpy(pc.index_in(fields["name"], arrow.strings(m[:3].lower() for m in MONTHS)))
    is_short = arrow.to_numpy(pc.binary_length(fields["year"])) == 2
    year = np.where(is_short, year + np.where(year < 69, 2000, 1900), year)  # as in POSIX
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]").astype(np.int64) + day - 1
    exists = (month >= 1) & (month <= 12) & (days.astype("datetime64[D]").astype("datetime64[M]") == months)
    zone = _number(fields, "zone_hour") * HOUR + _number(fields, "zone_minute") * 60
    whole, nanoseconds = _clock(fields)
    whole = days * DAY + whole - np.where(_holds(fields, "sign", "-"), -zone, zone)
    return np.where(exists, whole + nanoseconds / _TICKS["ns"], np.nan)
