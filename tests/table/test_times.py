"""Dates and durations become features by their value, however they are written or stored."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import cperceptron
from cperceptron.cli import main
from cperceptron.table.examples import ExampleOptions, prepare
from cperceptron.table.findings import Findings
from cperceptron.table.source import in_memory

MOMENTS = [dt.datetime(1969, 11, 28) + dt.timedelta(days=37 * i, minutes=433 * i) for i in range(60)]
DAYS = [moment.date() for moment in MOMENTS]
SPANS = [dt.timedelta(hours=7 * i - 50, microseconds=123_457 * i) for i in range(60)]
EAST = dt.timezone(dt.timedelta(hours=5, minutes=30))
ZONED = [moment.replace(tzinfo=dt.UTC).astimezone(EAST) for moment in MOMENTS]


def prepared(cells, **options):
    table = {"t": cells, "y": np.arange(len(cells)) % 2}
    return prepare(in_memory(table), ExampleOptions(**options), Findings())


def features(data, cells):
    return next(data.preparation.batches({"t": cells}, Findings()))[0]


def assert_same(stored, cells):
    """Whichever of the two is trained on, both give the same features."""
    expected, data = prepared(stored), prepared(cells)
    for X in data.X, features(data, stored), features(expected, cells):
        np.testing.assert_array_equal(X, expected.X)


def test_a_timestamp_gives_its_trend_month_weekday_and_hour():
    data = prepared(MOMENTS)
    names = np.array(data.preparation.feature_names())
    for moment, row in zip(MOMENTS, data.X, strict=True):
        parts = [f"month = {moment:%B}", f"weekday = {moment:%A}", f"hour = {moment.hour}"]
        assert names[row != 0].tolist() == [f"t: {part}" for part in ["trend", *parts]]
    steps = np.arange(60.0)
    np.testing.assert_allclose(data.X[:, 0], (steps - steps.mean()) / steps.std(), 1e-6)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%Y-%m-%d 00:00:00.000", " %Y-%m-%d "),
        *("%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d-%m-%Y", "%d.%m.%Y", "%d.%m.%y", "%Y-%b-%d"),
        *("%d %B %Y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%A, %b. %dth %Y"),
        *("%Y. %m. %d.", "%Y년 %m월 %d일", "%d%b%Y:00:00:00", "%Y-%m-%d 00:00 MSK"),
    ],
)
def test_spellings_of_a_date(form):
    assert_same(DAYS, [day.strftime(form) for day in DAYS])


@pytest.mark.parametrize("form", ["%Y-%m", "%m/%Y", "%B %Y", "%B, %Y", "%Y年%m月"])
def test_spellings_of_a_month(form):
    assert_same([day.replace(day=1) for day in DAYS], [day.strftime(form) for day in DAYS])


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%d.%m.%Y, %H:%M", "%c"])
def test_spellings_of_a_timestamp(form):
    assert_same(MOMENTS, [moment.strftime(form) for moment in MOMENTS])


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d %H:%M%z", "%a, %d %b %Y %H:%M:%S %z", "%a %b %d %H:%M:%S %z %Y", "%Y%m%dT%H%M%S%z"),
        *("%d/%b/%Y:%H:%M:%S %z", "%Y-%m-%d %H:%M:%S %z IST", "%Y/%m/%d %I:%M:%S %p GMT+5:30"),
        *("%a %b %d %Y %H:%M:%S GMT%z (India Standard Time)", "%Y-%m-%dT%H:%M+05:30[Asia/Kolkata]"),
        "%Y-%m-%d %H:%M +530",
    ],
)
def test_an_offset_is_applied(form):
    assert_same(ZONED, [moment.strftime(form) for moment in ZONED])


@pytest.mark.parametrize(
    ("stored", "cells"),
    [
        *((MOMENTS, pa.array(MOMENTS, pa.timestamp(unit))) for unit in ("s", "ms", "ns")),
        *((SPANS, pa.array(SPANS, pa.duration(unit))) for unit in ("us", "ns")),
        *((values, kind(values)) for values in (MOMENTS, DAYS, SPANS) for kind in (pd.Series, pl.Series)),
        *((values, [*map(str, values)]) for values in (MOMENTS, ZONED, SPANS)),
        (MOMENTS, ZONED),
        (MOMENTS, pd.Series(MOMENTS, dtype="category")),
        (DAYS, pa.array(DAYS, pa.date64())),
        (DAYS, np.array(DAYS, "datetime64[D]")),
        (SPANS, np.array(SPANS, "timedelta64[ns]")),
        (SPANS, pd.Series(SPANS, dtype="category")),
        (SPANS, [str(pd.Timedelta(span)) for span in SPANS]),
        (SPANS, [pd.Timedelta(span).isoformat() for span in SPANS]),
        (SPANS, pl.Series(SPANS).dt.to_string()),
        ([m.time() for m in MOMENTS], [f"{m:%I:%M %p}" for m in MOMENTS]),
        ([m.time() for m in MOMENTS], pa.array([m.time() for m in MOMENTS], pa.time32("s"))),
    ],
)
def test_storage_makes_no_difference(stored, cells):
    assert_same(stored, cells)


def test_a_model_of_a_csv_scores_parsed_dates_and_parquet_alike(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"day": DAYS, "wait": SPANS, "weekend": [day.weekday() > 4 for day in DAYS]})
    frame.to_csv("days.csv", index=False)
    main(["train", "days.csv", "--model", "days.npz"])
    model, parsed = cperceptron.load("days.npz"), pd.read_csv("days.csv", parse_dates=["day"])
    assert model.score(parsed) == 1
    assert model.decision_function(parsed).tolist() == model.decision_function(frame).tolist()
    frame.to_parquet("days.parquet")
    capsys.readouterr()
    outputs = [
        (main(["predict", "days.npz", f"days.{x}", "--scores"]), capsys.readouterr())
        for x in ("csv", "parquet")
    ]
    assert outputs[0] == outputs[1]
    assert "(60 of 60 rows)" in outputs[0][1].err


def test_day_and_month_in_doubt_are_asked_about():
    cells = [f"{day:02}/{month:02}/2024" for day in (1, 5) for month in (1, 3, 9)]
    with pytest.raises(ValueError, match=r"'01/03/2024' could have the day or the month first.*`day_first"):
        prepared(cells)
    for day_first, form in (True, "%d/%m/%Y"), (False, "%m/%d/%Y"):
        expected = prepared([dt.datetime.strptime(cell, form) for cell in cells])
        np.testing.assert_array_equal(prepared(cells, day_first=day_first).X, expected.X)
    with pytest.raises(ValueError, match="could have the day or the month first"):
        features(prepared(DAYS), cells)


def test_the_training_order_of_day_and_month_is_kept():
    data = prepared([f"{day:%d/%m/%Y}" for day in DAYS])
    np.testing.assert_array_equal(features(data, ["01/03/1971"]), features(data, ["1971-03-01"]))
    with pytest.raises(ValueError, match="'03/25/1971' is not a date with the day first"):
        features(data, ["03/25/1971"])


@pytest.mark.parametrize("stray", ["soon", "2023-02-29", "2024-13-01", "20240105"])
def test_a_stray_cell_is_named(stray):
    cells = [*map(str, DAYS), stray]
    with pytest.raises(ValueError, match=f"row 60, column 't': '{stray}' is not a date"):
        prepared(cells)
    assert not prepared(cells, missing=[stray]).X[-1].any()


@pytest.mark.parametrize("values", [DAYS, SPANS])
def test_a_bare_number_is_not_taken_for_a_time(values):
    with pytest.raises(ValueError, match="'5' is not a d"):
        features(prepared(values), [5])


def test_a_duration_is_not_taken_for_a_bare_number():
    with pytest.raises(ValueError, match="holds durations"):
        features(prepared([1.5, 2.5]), SPANS)


@pytest.mark.parametrize("cells", [[None], ["NA"], ["NaT"], pd.Series([pd.NaT]), [dt.date(1900, 1, 1)]])
def test_a_missing_date_sets_no_feature(cells):
    findings, preparation = Findings(), prepared(DAYS, missing=["1900-01-01"]).preparation
    assert not next(preparation.batches({"t": cells}, findings))[0].any()
    assert findings.missing == {"t": 1}


def test_dates_declared_text_are_categories():
    names = prepared(DAYS[:2] * 2, text=["t"]).preparation.feature_names()
    assert names == ["t = 1969-11-28", "t = 1970-01-04"]


@pytest.mark.parametrize("other", ["unknown", "%m/%d/%Y"])
def test_dates_are_not_dropped_for_having_many_strays(other):
    cells = [day.strftime("%d/%m/%Y" if i % 3 else other) for i, day in enumerate(DAYS)]
    with pytest.raises(ValueError, match="is not a date with the day first"):
        prepared(cells)


def test_dates_are_not_dropped_for_contradicting_the_given_order():
    with pytest.raises(ValueError, match="'11/28/1969' is not a date with the day first"):
        prepared([f"{day:%m/%d/%Y}" for day in DAYS], day_first=True)


def test_a_few_times_and_a_word_are_categories():
    names = prepared(["09:00", "10:00", "closed"] * 10).preparation.feature_names()
    assert names == ["t = 09:00", "t = 10:00", "t = closed"]


def test_periods_are_dates():
    assert_same([*DAYS, None], pd.Series([*MOMENTS, None]).dt.to_period("D"))
    assert_same([day.replace(day=1) for day in DAYS], pd.Series(MOMENTS).dt.to_period("M"))
