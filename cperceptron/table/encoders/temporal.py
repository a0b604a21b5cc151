"""A column of dates or durations becomes a trend, and indicators for the month, the weekday and the hour."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cperceptron._support.wording import counted
from cperceptron.table import arrow, times
from cperceptron.table.categories import FEW_VALUES
from cperceptron.table.column import MISSING_NUMBER, Column
from cperceptron.table.encoders.base import Features, LeftOut, TrainingColumn
from cperceptron.table.encoders.numeric import Numeric, standardise
from cperceptron.table.messages import listing
from cperceptron.table.times import DAY, HOUR, Seconds


class _Cycle(NamedTuple):
    names: Sequence[str]
    elapsed: Callable[[NDArray[np.int64]], NDArray[np.int64]]  # from seconds since 1970, a Thursday

    def of(self, seconds: Seconds) -> NDArray[np.int64]:
        return self.elapsed(np.floor(seconds).astype(np.int64)) % len(self.names)


_CYCLES = {
    "month": _Cycle(
        times.MONTHS, lambda s: s.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
    ),
    "weekday": _Cycle(times.WEEKDAYS, lambda s: s // DAY + 3),
    "hour": _Cycle([str(hour) for hour in range(24)], lambda s: s // HOUR),
}
_NO_TIME = frozenset({*MISSING_NUMBER, "nat", "0000-00-00", "0000-00-00 00:00:00"})


@dataclass(frozen=True)
class Temporal:
    is_date: bool  # or else a duration, or a time of day
    day_first: bool | None  # None if the training table did not show
    trend: Numeric
    cycles: dict[str, list[int]]  # the values that have an indicator

    state_key: ClassVar[str] = "trend"
    summary_key: ClassVar[str] = "time_columns"
    known_cells = ()

    @property
    def width(self) -> int:
        return 1 + sum(map(len, self.cycles.values()))

    @property
    def nonzeros(self) -> int:
        return 1 + len(self.cycles)

    @classmethod
    def learn(cls, column: TrainingColumn) -> Temporal | LeftOut | None:
        kind = column.whole.cells.type
        if column.as_text:
            return None
        is_date = times.is_date(kind) or times.mostly_match(column.sample, times.DATES)
        if not (is_date or times.is_duration(kind) or times.mostly_match(column.sample, times.DURATIONS)):
            return None
        reading = _read(column.whole, is_date, column.day_first)
        if _only_looks_like_time(column.whole, reading, is_date):
            return None
        reading.check(column.whole, is_date, "correct it, or use `missing`, `text` or `ignore`")
        if reading.in_doubt.any():
            raise ValueError(
                f"{_doubt(column.whole, reading)}; say which with `day_first=True` or `day_first=False`"
            )
        training = column.training_part(_as_column(column.whole, reading.seconds))
        trend, seconds = standardise(training, None), training.numbers()
        if isinstance(trend, LeftOut):
            return trend
        seconds = seconds[~np.isnan(seconds)]
        names = [*_CYCLES] if is_date else ["hour"] * bool(0 <= seconds.min() <= seconds.max() < DAY)
        seen = {name: np.flatnonzero(np.bincount(_CYCLES[name].of(seconds))).tolist() for name in names}
        return cls(is_date, reading.day_first, trend, {name: v for name, v in seen.items() if len(v) > 1})

    def encode(self, column: Column) -> Features:
        reading = _read(column, self.is_date, self.day_first)
        reading.check(column, self.is_date, "correct it, or use `missing`")
        if reading.in_doubt.any():
            raise ValueError(
                f"{_doubt(column, reading)}; write the dates with the year first, as in 2024-01-31"
            )
        trend = self.trend.encode(_as_column(column, reading.seconds))
        present = np.flatnonzero(~np.isnan(reading.seconds))
        rows, features, offset = [present], [np.zeros(len(present), np.intp)], 1
        for name, values in self.cycles.items():
            places = np.full(len(_CYCLES[name].names), -1)
            places[values] = offset + np.arange(len(values))
            found = places[_CYCLES[name].of(reading.seconds[present])]
            rows.append(present[found >= 0])
            features.append(found[found >= 0])
            offset += len(values)
        entries = np.ones(sum(map(len, rows)), np.float32)
        entries[: len(present)] = trend.values[present, 0]
        return Features(entries, (np.concatenate(rows), np.concatenate(features)), missing=trend.missing)

    def feature_names(self, column: str) -> list[str]:
        cycles = [
            f"{name} = {_CYCLES[name].names[v]}" for name, values in self.cycles.items() for v in values
        ]
        return [f"{column}: trend" if self.is_date else column, *(f"{column}: {name}" for name in cycles)]

    def to_state(self) -> dict[str, Any]:
        return {**vars(self), "trend": self.trend.to_state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Temporal:
        cycles = {name: list(map(int, values)) for name, values in state["cycles"].items()}
        if any(not set(values) <= set(range(len(_CYCLES[name].names))) for name, values in cycles.items()):
            raise ValueError("a column's months, weekdays or hours are out of range")
        day_first = None if state["day_first"] is None else bool(state["day_first"])
        return cls(bool(state["is_date"]), day_first, Numeric.from_state(state["trend"]), cycles)

    @staticmethod
    def summarise(widths: dict[str, int]) -> dict[str, int]:
        return widths

    @staticmethod
    def describe(summary: dict[str, int]) -> str:
        return f"{counted(sum(summary.values()), 'time feature')} for {listing([*summary])}"


class _Reading(NamedTuple):
    seconds: Seconds
    strays: NDArray[np.bool_]  # cells that are neither times nor missing
    in_doubt: NDArray[np.bool_]  # cells whose day and month could be either way round
    day_first: bool | None

    def check(self, column: Column, is_date: bool, advice: str) -> None:
        if self.strays.any():
            order = {None: "", True: " with the day first", False: " with the month first"}[self.day_first]
            kind = f"a date{order}" if is_date else "a duration or a time of day"
            raise ValueError(f"{column.describe(self.strays.argmax())} is not {kind}; {advice}")


def _read(column: Column, is_date: bool, day_first: bool | None) -> _Reading:
    """If `day_first` is None, the order is the one in which more of the dates exist."""
    seconds = times.dates(column, bool(day_first)) if is_date else times.durations(column)
    in_doubt = np.zeros(len(column), bool)
    if is_date and day_first is None and times.may_swap_day_and_month(column):
        swapped = times.dates(column, True)
        if gain := np.isnan(seconds).sum() - np.isnan(swapped).sum():
            seconds, day_first = (swapped, True) if gain > 0 else (seconds, False)
        else:
            in_doubt = np.abs(seconds - swapped) > 0
    strays = np.isnan(seconds)
    if strays.any():
        strays[strays] = ~column[strays].is_in(_NO_TIME, any_case=True)
    if column.missing:  # such as 1900-01-01
        missing = column.is_in(frozenset()) | _is_missing_date(column, seconds, bool(day_first))
        seconds, in_doubt = np.where(missing, np.nan, seconds), in_doubt & ~missing
    return _Reading(seconds, strays, in_doubt, day_first)


def _only_looks_like_time(column: Column, reading: _Reading, is_date: bool) -> bool:
    """Whether it holds codes or a few categories. Many dates among words, or in two orders, are a fault."""

    def are_many(strays: NDArray[np.bool_]) -> bool:
        return bool(strays.sum() > 1 and strays.sum() * 9 > np.isfinite(reading.seconds).sum())

    if not are_many(reading.strays):
        return False
    codes = reading.strays & arrow.matches(column.text(), "[0-9]")
    if is_date:
        codes &= np.isnan(times.dates(column, not reading.day_first))
    return are_many(codes) or len(column.text().unique()) <= FEW_VALUES


def _is_missing_date(column: Column, seconds: Seconds, day_first: bool) -> NDArray[np.bool_]:
    words = Column(column.name, arrow.strings(column.missing), np.arange(len(column.missing)))
    return np.isin(seconds, times.dates(words, day_first))


def _doubt(column: Column, reading: _Reading) -> str:
    return f"{column.describe(reading.in_doubt.argmax())} could have the day or the month first"


def _as_column(column: Column, seconds: Seconds) -> Column:
    return replace(column, cells=arrow.from_numpy(seconds), decimal=".", missing=(), decimal_known=False)
