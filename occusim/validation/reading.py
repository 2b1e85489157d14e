"""Read a series from meters, bills or simulation output."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from occusim.errors import InputError
from occusim.tables import Table
from occusim.tables.counters import increments
from occusim.tables.times import time_zone
from occusim.tables.units import our_unit, split_header, unit_of
from occusim.validation import energyplus_output
from occusim.validation.series import (
    DAY,
    HOUR,
    TYPICAL_YEAR,
    Series,
    Stamps,
    Times,
    choose_column,
    in_our_unit,
    month_ends,
    periods_of,
)

Source = str | Path | pd.Series | pd.DataFrame
_TIME_NAME = re.compile(r"date|time|month|period|\b(start|end|from|to|day|hour|year)\b", re.IGNORECASE)
_END_NAME = re.compile(r"\b(end(ing)?|to|until)\b", re.IGNORECASE)
_START_NAME = re.compile(r"\b(start(ing)?|from|begin(ning)?)\b", re.IGNORECASE)
_PARTS, _SECOND = ("year", "month", "day", "hour"), np.timedelta64(1, "s")
_READING_NAME = re.compile(r"\bread(ing)?\b|cumul|counter|register", re.IGNORECASE)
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
    return ((years - 1970) * 12 + month.to_numpy() - 1).astype(int).astype("datetime64[M]").astype(
        "datetime64[s]"
    ), typical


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
    written, utc = table.times(*columns, day_first=how.day_first), table.utc_times(*columns, day_first=how.day_first)
    if utc is not None:
        return utc, {"in_utc": True, "utc_offset_h": float(((written - utc) / pd.Timedelta(hours=1)).min()) or None}
    on_a_clock = how.timezone and (written != written.normalize()).any()
    return (_standard_time(written, str(how.timezone)) if on_a_clock else written), {}


def _stamped(table: Table, columns: list[str], values: Any, unit: str, name: str, how: Reading) -> Series:
    times, known = _site_times(table, columns, how)
    order, words = np.argsort(times.to_numpy(), kind="stable"), " ".join(map(_words, columns))
    if unit in ("kWh", "") and (np.isfinite(values).sum() > _LONGEST_RISE or _READING_NAME.search(name)):
        readings = pd.Series(values[order], times[order]).dropna()
        if (used := increments(readings)) is not None:
            at, note = readings.index.to_numpy(), f"{name} is taken as a running total."
            return Series.of(name, at[:-1], at[1:], used.to_numpy()[:-1], unit, messages=[note], **known)
    distinct, place = np.unique(times.to_numpy()[order], return_inverse=True)
    by_name: Stamps = "end" if _END_NAME.search(words) else "start" if _START_NAME.search(words) else "auto"
    if by_name == "auto" and _READING_NAME.search(words) and times.is_month_start.all():
        by_name = "end"
    starts, ends, notes = periods_of(pd.DatetimeIndex(distinct), by_name if how.stamps == "auto" else how.stamps, name)
    values = np.where(starts[place] < ends[place], values[order], np.nan)
    return Series.of(name, starts[place], ends[place], values, unit, messages=notes, **known)


def _from_start_to_end(table: Table, first: str, last: str, how: Reading) -> tuple[Times, Times, dict[str, Any]]:
    """An end date is a day of the period, unless the next period starts on it."""
    columns = table.time_columns(first)
    starts, known = _site_times(table, columns, how)
    written = table.times(*columns, day_first=how.day_first).to_numpy()
    ends = table.times(*columns[:-1], last, day_first=how.day_first).to_numpy()
    ends = ends + DAY * (len(columns) > 1) * (
        ends < written
    )  # With one date for both, the day's last may end at 00:00.
    if (ends == ends.astype("datetime64[D]")).all():
        return written, ends + DAY * (np.isin(ends, written).mean() < 0.5), {}
    lengths = ends - written
    for tick in (_SECOND, 60 * _SECOND):  # Some periods end at :59:59 or at :59.
        lengths = lengths + tick * (np.isin(ends + tick, written).mean() > 0.5)
    usual = np.sort(lengths)[len(lengths) // 2]
    clock_change = (np.abs(lengths - usual) == HOUR) & (usual <= HOUR)
    return starts.to_numpy(), starts.to_numpy() + np.where(clock_change, usual, lengths), known


def _with_one_time(table: Table, by_word: dict[str, str], how: Reading) -> tuple[Table, bool] | None:
    """From numbers for the day or the hour, a table with the column "start"; and whether it has no year."""
    numbers = {word: table.numbers(c) for word, c in by_word.items() if word in _PARTS and table.is_numeric(c)}
    if typical := {"month", "day"} <= set(numbers):
        parts = pd.DataFrame({"year": TYPICAL_YEAR} | numbers)[["year", "month", "day"]]
        days, typical = pd.DatetimeIndex(pd.to_datetime(parts, errors="coerce")), "year" not in numbers
    elif "hour" in numbers and by_word.get("date") not in (None, by_word["hour"]):
        days = table.times(by_word["date"], day_first=how.day_first).normalize()
    else:
        return None
    hours = numbers.get("hour", np.zeros(len(table)))
    times = days + pd.to_timedelta(hours - (hours.max() == 24 and hours.min() > 0), "h")  # Hour 1 starts at midnight.
    if (bad := times.isna()).any():
        raise InputError(f"{table.path}, row {table.cells.index[bad][0]}: the date and hour are not on the calendar.")
    return replace(
        table, cells=table.cells.assign(start=times.strftime("%Y-%m-%d %H:%M"))[["start"]].astype("string")
    ), typical


def _time_columns(table: Table, how: Reading) -> list[str]:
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


def _from_table(table: Table, how: Reading) -> Series:
    timing = _time_columns(table, how)
    numeric = [name for name in table.columns if name not in timing and table.is_numeric(name)]
    column = choose_column(str(table.path), numeric, how.column, f"--{how.role}-column")
    name, stated = f"{table.path.name} ({column})", unit_of(column, how.unit)
    values, unit = in_our_unit(table.numbers(column, "kWh"), stated, how.unit is not None)
    by_word = {word: c for c in timing[::-1] for word in _words(c).casefold().split()}
    if composed := _with_one_time(table, by_word, how):
        return replace(_stamped(composed[0], ["start"], values, unit, name, how), typical=composed[1])
    if len(timing) > 1 and (last := next((c for c in timing if _END_NAME.search(_words(c))), None)):
        first = by_word.get("start") or by_word.get("from") or next(c for c in timing if c != last)
        if table.time_columns(last) == [first, last]:  # A date, and the time at which each interval ends.
            return _stamped(table, [first, last], values, unit, name, how)
        starts, ends, known = _from_start_to_end(table, first, last, how)
        return Series.of(name, starts, ends, values, unit, **known)
    if (
        timing
        and "day" not in by_word
        and (months := _months(table, by_word.get("month", timing[0]), by_word.get("year")))
    ):
        return Series.of(name, months[0], month_ends(months[0]), values, unit, typical=months[1])
    if timing and not (
        table.is_numeric(timing[0])
        and (np.diff(table.numbers(timing[0])) == 1).all()
        and table.numbers(timing[0])[0] < 2
    ):
        clock = []
        for other in timing[1:2]:
            with suppress(InputError):
                table.clock(other)
                clock = [other]
        return _stamped(table, [timing[0], *clock], values, unit, name, how)
    hourly, year = len(values) > _LONGEST_HOURLY, np.datetime64(f"{2004 if len(values) == 8784 else TYPICAL_YEAR}-01")
    edges = (year + np.arange(len(values) + 1) * (HOUR if hourly else 1)).astype("datetime64[s]")
    note = f"{name} has no times, so its rows are taken as {'hours' if hourly else 'months'} from 1 January."
    if hourly and len(values) not in (8760, 8784):
        raise InputError(
            f"{name} has no times, and its {len(values):,} rows are not the hours of a year. Add a column of times."
        )
    return Series.of(name, edges[:-1], edges[1:], values, unit, typical=True, messages=[note])


def read_series(source: Source, how: Reading, **table_options: Any) -> Series:
    if how.stamps not in ("auto", "start", "end"):
        raise InputError(f"--{how.role}-stamps is auto, start or end, not {how.stamps!r}.")
    if isinstance(source, pd.Series | pd.DataFrame):
        frame = source.to_frame(source.name or how.role) if isinstance(source, pd.Series) else source
        return _from_table(Table.of(frame.rename_axis("time")), how)
    option = f"--{how.role}-column"
    if Path(source).suffix.casefold() in (".sql", ".sqlite"):
        return energyplus_output.read_sql(Path(source), how.column, how.unit, option)
    table = Table.read(source, **table_options)
    if energyplus_output.is_output(table):
        return energyplus_output.read_csv(table, how.column, how.unit, option)
    return _from_table(table, how)
