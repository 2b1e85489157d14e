"""Dates and times in the many ways in which they are spelt."""

import re
from collections.abc import Callable
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from occusim.errors import InputError

Refuse = Callable[[pd.Series, str], InputError]  # The cells at fault, and what is wrong with the first.

_CLOCK = r"(?P<hour>\d{1,2})[:h.](?P<minute>\d{2})(?:[:.](?P<second>\d{2}(?:[.,]\d+)?))?\s*(?P<half>[ap])?\.?m?\.?"
_STAMP = re.compile(
    r"^(?:[a-z]+day,?\s+|(?:mon|tue|wed|thu|fri|sat|sun),?\s+)?"
    r"(?P<a>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/.년年 ]+"
    r"(?P<b>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/.,월月 ]+(?P<c>\d{1,4})[.일日]?"
    rf"(?:[t ,_]+(?P<half_first>오전|오후)?\s*{_CLOCK})?\s*(?P<offset>z|utc|gmt|[-+]\d{{2}}:?\d{{2}})?$"
)
_MONTHS = {
    name: number
    for number, name in enumerate(
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"], 1
    )
}
_EXCEL_EPOCH = pd.Timestamp("1899-12-30")


def _since_midnight(parts: pd.DataFrame) -> pd.Series:
    """NaT for a time that no clock shows. 24:00 is the end of the day."""
    hour, minute, second = (
        parts[name].str.replace(",", ".").astype(float).fillna(0) for name in ("hour", "minute", "second")
    )
    half = (
        parts["half"].fillna(parts["half_first"].map({"오전": "a", "오후": "p"}))
        if "half_first" in parts
        else parts["half"]
    )
    hour = hour.where(half.isna(), hour % 12 + 12 * (half == "p").fillna(False).astype(int))
    seconds = 3600 * hour + 60 * minute + second
    return pd.to_timedelta(seconds.where((minute < 60) & (second < 61) & (seconds <= 86400)), unit="s")


def parse_clock(cells: pd.Series, refuse: Refuse) -> pd.Series:
    """Times of day, as time since midnight."""
    parts = cells.str.lower().str.extract(f"^{_CLOCK}$")
    times = _since_midnight(parts).where(parts["hour"].notna())
    if times.isna().any():
        raise refuse(cells[times.isna()], "is not a time of day")
    return times


def _dates(year: pd.Series, month: pd.Series, day: pd.Series) -> pd.Series:
    year = year.where(year >= 100, year + np.where(year < 50, 2000, 1900))
    return pd.to_datetime(pd.DataFrame({"year": year, "month": month, "day": day}), errors="coerce")


def _spelt_dates(cells: pd.Series, parts: pd.DataFrame, day_first: bool | None, refuse: Refuse) -> pd.Series:
    named = {name: parts[name].str[:3].map(_MONTHS).astype(float) for name in "ab"}
    a, b, c = (
        pd.to_numeric(parts[name], errors="coerce").astype(float).fillna(named.get(name, np.nan)) for name in "abc"
    )
    as_day_first, as_month_first = _dates(c, b, a), _dates(c, a, b)
    plain = as_day_first.where(named["b"].notna(), as_month_first).where(~(a > 31), _dates(a, b, c))
    unclear = (a <= 31) & named["a"].isna() & named["b"].isna()
    if day_first is None and unclear.any():
        fits = [not dates[unclear].isna().any() for dates in (as_day_first, as_month_first)]
        dotted = cells[unclear].str.match(r"\d+\.").all()  # Dates with points are day first wherever they are used.
        if all(fits) and not dotted and (differ := unclear & (as_day_first != as_month_first)).any():
            raise refuse(
                cells[differ],
                "could be day first or month first; "
                "say which, with --day-first or --month-first (day_first= in Python)",
            )
        day_first = bool(as_day_first[unclear].notna().sum() >= as_month_first[unclear].notna().sum())
    return plain.where(~unclear, as_day_first if day_first else as_month_first)


def _from_numbers(cells: pd.Series, refuse: Refuse) -> tuple[pd.Series, bool]:
    """Spreadsheet day numbers, yyyymmdd with or without a time, or Unix time. Also says whether it is in UTC."""
    numbers = cells.str.replace(",", ".").astype(float)
    if numbers.between(20_000, 80_000).all():
        return (_EXCEL_EPOCH + pd.to_timedelta(numbers, unit="D")).dt.round("s"), False
    for digits, layout in ((8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")):
        if cells.str.fullmatch(rf"(19|20)\d{{{digits - 2}}}").all():
            return pd.to_datetime(cells, format=layout, errors="coerce"), False
    for per_second in (1, 1e3, 1e6, 1e9):
        if (numbers / per_second).between(3e8, 4e9).all():
            return pd.to_datetime(numbers / per_second, unit="s").dt.round("ms"), True
    raise refuse(cells, "is not a date")


def time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"There is no time zone {name!r}. Give a name such as Europe/Paris.") from None


def on_the_clock(utc: pd.DatetimeIndex, zone: str) -> pd.DatetimeIndex:
    return utc.tz_localize("UTC").tz_convert(time_zone(zone)).tz_localize(None)


def parse_times(cells: pd.Series, day_first: bool | None, refuse: Refuse) -> tuple[pd.Series, Any]:
    """Times on the clock as written, and what to add to get UTC, or None if nothing says."""
    to_utc: Any = None
    if cells.str.fullmatch(r"\d{4}-\d\d-\d\d([ T]([01]\d|2[0-3]):\d\d(:\d\d(\.\d+)?)?)?").all():
        times = pd.to_datetime(cells, format="ISO8601", errors="coerce")
    elif cells.str.fullmatch(r"\d+([.,]\d+)?([eE]\+?\d+)?").all():
        times, in_utc = _from_numbers(cells, refuse)
        to_utc = pd.Series(pd.Timedelta(0), cells.index) if in_utc else None
    else:
        parts = cells.str.lower().str.extract(_STAMP)
        times = _spelt_dates(cells, parts, day_first, refuse) + _since_midnight(parts)
        if parts["offset"].notna().any():
            digits = pd.to_numeric(parts["offset"].str.replace(":", ""), errors="coerce").astype(float).fillna(0)
            to_utc = pd.to_timedelta(-np.sign(digits) * (digits.abs() // 100 * 60 + digits.abs() % 100), unit="min")
    if times.isna().any():
        raise refuse(cells[times.isna()], "is not a date and time")
    return times, to_utc
