"""Which period each row of a table stands for, from its stamps, dates, months or position."""

import calendar
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from occusim.errors import InputError
from occusim.occupants.calendar import Floats
from occusim.tables import Table
from occusim.tables.counters import increments
from occusim.tables.times import time_zone
from occusim.tables.units import our_unit, split_header, unit_of
from occusim.validation.series import DAY, HOUR, LEVELS, TYPICAL_YEAR, Series, Stamps, Times, month_ends, periods_of

_TIME_NAME = re.compile(r"date|time|month|period|\b(start|end|from|to|day|hour|minute|year)\b", re.IGNORECASE)
_END_NAME = re.compile(r"\b(end(ing)?|to|until)\b", re.IGNORECASE)
_START_NAME = re.compile(r"\b(start(ing)?|from|begin(ning)?)\b", re.IGNORECASE)
_PART = re.compile(r"(year|month|day|hour|minute)( of (the )?(day|month)| ending| beginning)?", re.IGNORECASE)
_SECOND, _SHORTEST_DATE = np.timedelta64(1, "s"), 8
_READING_NAME = re.compile(r"\bread(ings?)?\b|cumul|counter|register", re.IGNORECASE)
_LONGEST_RISE = 24  # Of amounts, by chance or by season. A longer one is a running total.
_MONTHS = {name.casefold(): number for number, name in enumerate(calendar.month_abbr) if name}
_MONTH = r"^(?:(?P<y1>\d{4})[-/. ])?(?P<month>\d\d?|[a-z]{3,9})\.?(?:[-/. ]+(?P<y2>\d{4}|(?<=[a-z].)\d\d))?$"
_LONGEST_HOURLY = 48  # More values than this with no times are hours, and fewer are months.


@dataclass(frozen=True)
class Reading:
    """How to read one of the two series. `role` names its options in messages."""

    role: str
    column: str | None = None
    unit: str | None = None
    stamps: Stamps = "auto"
    timezone: str | None = None
    day_first: bool | None = None


def _words(header: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", split_header(header)[0])


def _months(table: Table, column: str, year_column: str | None) -> tuple[Times, bool] | None:
    """The starts of months written as 2024-01, Jan 24, January or 1, and whether they have no year."""
    parts = table.cells[column].iloc[:2000].astype(object).str.lower().str.extract(_MONTH)
    month = pd.to_numeric(parts["month"], errors="coerce").fillna(parts["month"].str[:3].map(_MONTHS).astype(float))
    if len(parts) < len(table) or not month.between(1, 12).all():
        return None
    years = pd.to_numeric(parts["y1"].fillna(parts["y2"])).to_numpy(float)
    years = table.numbers(year_column) if year_column else np.where(years < 100, years + 2000, years)
    if typical := bool(np.isnan(years).any()):
        order = -1 if 2 * (np.diff(month) % 12 == 11).sum() > len(month) else 1  # The newest may come first.
        years = TYPICAL_YEAR + np.cumsum(np.diff(month[::order], prepend=0) <= 0)[::order]
    since_1970 = ((years - 1970) * 12 + month.to_numpy() - 1).astype(int)
    return since_1970.astype("datetime64[M]").astype("datetime64[s]"), typical


def used_between(readings: pd.Series, unit: str, name: str) -> pd.Series | None:
    """`increments`, if these readings of a series called "file (column)" are a running total."""
    named = _READING_NAME.search(name.partition(" (")[2].replace("_", " "))
    return increments(readings) if unit not in (*LEVELS, "W") and (named or len(readings) > _LONGEST_RISE) else None


def _standard_time(times: pd.DatetimeIndex, zone: str) -> pd.DatetimeIndex:
    """From the zone's clock. A series that has the hour which the clocks skip is in standard time already."""
    summer = ~times.duplicated()
    local = times.tz_localize(time_zone(zone), ambiguous=summer, nonexistent="NaT")
    if local.isna().any():
        return times
    return local.tz_convert("UTC").tz_localize(None) + pd.Timedelta(hours=standard_offset_h(zone, times[0].year))


def standard_offset_h(zone: str, year: int) -> float:
    offsets: list[Any] = [pd.Timestamp(year, month, 15, tz=time_zone(zone)).utcoffset() for month in (1, 7)]
    return min(offset.total_seconds() for offset in offsets) / 3600


def _site_times(table: Table, columns: list[str], how: Reading) -> tuple[pd.DatetimeIndex, dict[str, Any]]:
    """In UTC or in standard time, with the fields of a `Series` that say which."""
    written, utc = table.both_times(*columns, day_first=how.day_first)
    if utc is not None:
        return utc, {"in_utc": True, "utc_offset_h": float(((written - utc) / pd.Timedelta(hours=1)).min()) or None}
    on_a_clock = how.timezone and (written != written.normalize()).any()
    return (_standard_time(written, str(how.timezone)) if on_a_clock else written), {}


def _stamped(table: Table, columns: list[str], values: Any, unit: str, name: str, how: Reading) -> Series:
    times, known = _site_times(table, columns, how)
    order, words = np.argsort(times.to_numpy(), kind="stable"), " ".join(map(_words, columns))
    readings = pd.Series(values[order], times[order]).dropna()
    if (used := used_between(readings, unit, name)) is not None:
        at, note = readings.index.to_numpy(), f"{name} is taken as a running total."
        return Series.of(name, at[:-1], at[1:], used.to_numpy()[:-1], unit, messages=[note], **known)
    distinct, place = np.unique(times.to_numpy()[order], return_inverse=True)
    by_name: Stamps = "end" if _END_NAME.search(words) else "start" if _START_NAME.search(words) else "auto"
    if by_name == "auto" and _READING_NAME.search(words) and times.is_month_start.all():
        by_name = "end"
    stamps = by_name if how.stamps == "auto" else how.stamps
    starts, ends, notes = periods_of(pd.DatetimeIndex(distinct), stamps, name, amounts=unit not in (*LEVELS, "W"))
    values = np.where(starts[place] < ends[place], values[order], np.nan)
    return Series.of(name, starts[place], ends[place], values, unit, messages=notes, **known)


def _from_start_to_end(table: Table, first: str, last: str, how: Reading) -> tuple[Times, Times, dict[str, Any]]:
    """An end date is a day of the period, unless the next period starts on it."""
    columns = table.time_columns(first)
    starts, known = _site_times(table, columns, how)
    written = table.times(*columns, day_first=how.day_first).to_numpy()
    one_date = len(columns) > 1 and table.cells[last].str.match(r"\d\d?:").all()
    ends = table.times(*(columns[0], last) if one_date else (last,), day_first=how.day_first).to_numpy()
    if one_date:  # With one date for both, the day's last may end at 00:00.
        ends = ends + DAY * (ends < written)
    if (ends == ends.astype("datetime64[D]")).all():
        return written, ends + DAY * ((np.isin(ends, written) & (ends > written)).mean() < 0.5), {}
    lengths = ends - written
    for tick in (_SECOND, 60 * _SECOND):  # Some periods end at :59:59 or at :59.
        lengths = lengths + tick * (np.isin(ends + tick, written).mean() > 0.5)
    usual = np.sort(lengths)[len(lengths) // 2]
    clock_change = (np.abs(lengths - usual) == HOUR) & (usual <= HOUR)
    return starts.to_numpy(), starts.to_numpy() + np.where(clock_change, usual, lengths), known


def _with_one_time(table: Table, parts: dict[str, str], date: str | None, how: Reading) -> tuple[Table, bool] | None:
    """From numbers for the day or the hour, a table with the column "start"; and whether it has no year."""
    numbers = {word: table.numbers(c) for word, c in parts.items() if table.is_numeric(c)}
    if typical := {"month", "day"} <= set(numbers):
        dates = pd.DataFrame({"year": TYPICAL_YEAR} | numbers)[["year", "month", "day"]]
        days, typical = pd.DatetimeIndex(pd.to_datetime(dates, errors="coerce")), "year" not in numbers
    elif "hour" in numbers and date:
        days = table.times(date, day_first=how.day_first).normalize()
    else:
        return None
    hours = numbers.get("hour", np.zeros(len(table)))
    times = days + pd.to_timedelta(hours - (hours.max() == 24 and hours.min() > 0), "h")  # Hour 1 starts at midnight.
    times += pd.to_timedelta(numbers.get("minute", 0 * hours), "min")
    if (bad := times.isna()).any():
        raise InputError(f"{table.path}, row {table.cells.index[bad][0]}: the date and hour are not on the calendar.")
    stamps = pd.DataFrame({"start": times.strftime("%Y-%m-%d %H:%M")}, table.cells.index, dtype="string")
    return replace(table, cells=stamps), typical


def time_columns(table: Table, how: Reading) -> list[str]:
    """By their names or, failing that, the first column that is not numbers."""
    named = [
        name
        for name in table.columns
        if _TIME_NAME.search(_words(name)) and our_unit(unit_of(name, None)) not in ("kWh", "W")
    ]
    named = [name for name in named if name.casefold() != (how.column or "").casefold()]
    if len(table.columns) < 2:
        return []
    return named or [name for name in table.columns if not table.is_numeric(name)][:1]


def _is_a_full_stamp(table: Table, column: str) -> bool:
    """Such a column makes those for its month or hour beside it superfluous."""
    cells = table.cells[column]
    return (
        not table.is_numeric(column) and cells.nunique() > 0.9 * len(cells) and cells.str.len().min() >= _SHORTEST_DATE
    )


def _has_dates(table: Table, column: str) -> bool:
    """Unlike "End use" or "Cost to date". As numbers, dates have five digits or more."""
    return bool(table.cells[column].str.contains(r"^\d{5}" if table.is_numeric(column) else r"\d").mean() > 0.9)


def _counts_rows(table: Table, column: str) -> bool:
    return table.is_numeric(column) and (np.diff(numbers := table.numbers(column)) == 1).all() and numbers[0] < 2


def _by_position(values: Floats, unit: str, name: str) -> Series:
    hourly, year = len(values) > _LONGEST_HOURLY, np.datetime64(f"{2004 if len(values) == 8784 else TYPICAL_YEAR}-01")
    if hourly and len(values) not in (8760, 8784):
        raise InputError(
            f"{name} has no times, and its {len(values):,} rows are not the hours of a year. Add a column of times."
        )
    edges = (year + np.arange(len(values) + 1) * (HOUR if hourly else 1)).astype("datetime64[s]")
    note = f"{name} has no times, so its rows are taken as {'hours' if hourly else 'months'} from 1 January."
    return Series.of(name, edges[:-1], edges[1:], values, unit, typical=True, messages=[note])


def timed(table: Table, timing: list[str], values: Floats, unit: str, name: str, how: Reading) -> Series:
    """The rows' `values` over the periods that the columns `timing` give them."""
    called = {word: c for c in timing[::-1] for word in _words(c).casefold().split()}
    parts = {match[1].casefold(): c for c in timing if (match := _PART.fullmatch(_words(c)))}
    full = [column for column in timing if _is_a_full_stamp(table, column)]
    if not full and (composed := _with_one_time(table, parts, called.get("date"), how)):
        return replace(_stamped(composed[0], ["start"], values, unit, name, how), typical=composed[1])
    dated = [column for column in timing if _has_dates(table, column)]
    if len(dated) > 1 and (last := next((c for c in dated if _END_NAME.search(_words(c))), None)):
        first = next(c for c in sorted(dated, key=lambda c: not _START_NAME.search(_words(c))) if c != last)
        if table.time_columns(last) == [first, last]:  # A date, and the time at which each interval ends.
            return _stamped(table, [first, last], values, unit, name, how)
        starts, ends, known = _from_start_to_end(table, first, last, how)
        return Series.of(name, starts, ends, values, unit, **known)
    if not timing:
        return _by_position(values, unit, name)
    if months := _months(table, full[0] if full else called.get("month", timing[0]), parts.get("year")):
        return Series.of(name, months[0], month_ends(months[0]), values, unit, typical=months[1])
    if _counts_rows(table, column := (full or timing)[0]):
        return _by_position(values, unit, name)
    return _stamped(table, table.time_columns(column), values, unit, name, how)
