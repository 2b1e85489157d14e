"""Series from EnergyPlus's own output: eplusout.sql, and the CSV files that it or ReadVarsESO writes."""

import calendar
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from occusim.errors import InputError
from occusim.tables import Table
from occusim.tables.units import unit_of
from occusim.validation.series import DAY, TYPICAL_YEAR, Series, Times, choose_column, in_our_unit, month_ends

_FREQUENCIES = ("hourly", "zone timestep", "timestep", "daily", "monthly")  # Best first.
_NAMES = "SELECT ReportDataDictionaryIndex, KeyValue, Name, Units, ReportingFrequency FROM ReportDataDictionary"
_VALUES = """
SELECT Month, Day, 60 * Hour + Minute, Interval, Value FROM ReportData JOIN Time USING (TimeIndex)
JOIN EnvironmentPeriods USING (EnvironmentPeriodIndex)
WHERE ReportDataDictionaryIndex = ? AND EnvironmentType = 3 AND NOT coalesce(WarmupFlag, 0) ORDER BY TimeIndex
"""
_MONTHS = {name.casefold(): number for number, name in enumerate(calendar.month_name) if name}
_MINUTE = np.timedelta64(60, "s")


def _best_frequencies(series: list[tuple[str, str, object]]) -> dict[str, object]:
    """From (name, frequency, handle), the handle of each name's most useful frequency."""
    usable = [
        (_FREQUENCIES.index(f.casefold()), name, handle) for name, f, handle in series if f.casefold() in _FREQUENCIES
    ]
    return {name: handle for _, name, handle in sorted(usable, key=lambda item: -item[0])}


def _midnights(month: np.ndarray, day: np.ndarray) -> Times:
    """In a stand-in year. A run that passes New Year goes on into the next."""
    later = np.cumsum(np.diff(month, prepend=month[:1]) == -11)
    leap = (month == 2) & (day == 29)
    years = later + (2004 - later[leap][0] if leap.any() else TYPICAL_YEAR)
    months = ((years - 1970) * 12 + month - 1).astype("datetime64[M]")
    return months.astype("datetime64[s]") + (day - 1) * DAY


def _series(path: Path, header: str, unit: str | None, starts: Times, ends: Times, values: np.ndarray) -> Series:
    converted = in_our_unit(values, unit_of(header, unit), unit is not None)
    return Series.of(f"{path.name} ({header})", starts, ends, *converted, typical=True)


def read_sql(path: Path, column: str | None, unit: str | None, option: str) -> Series:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            named = [
                (f"{key + ':' if key else ''}{name} [{units}]", frequency, index)
                for index, key, name, units, frequency in database.execute(_NAMES)
            ]
            if not (found := _best_frequencies(named)):
                raise InputError(f"{path} has no hourly, daily or monthly series. Add an Output:Meter to the model.")
            header = choose_column(str(path), list(found), column, option)
            rows = np.array(database.execute(_VALUES, (found[header],)).fetchall(), float).reshape(-1, 5)
    except sqlite3.Error as error:
        raise InputError(f"Cannot read {path} as EnergyPlus's SQLite output: {error}.") from None
    if not len(rows):
        raise InputError(f"{path} has {header} for design days only. Run the weather file's run period.")
    month, day, minute, length = np.nan_to_num(rows[:, :4]).astype(int).T
    ends = _midnights(month, day) + np.where(length >= 1440, 1440, minute) * _MINUTE
    return _series(path, header, unit, ends - length * _MINUTE, ends, rows[:, 4])


def is_output(table: Table) -> bool:
    return table.columns[0].casefold() == "date/time" and any(re.search(r"\]\s*\(.+\)", name) for name in table.columns)


def _run_periods(month: np.ndarray, day: np.ndarray, minute: np.ndarray) -> np.ndarray:
    """Which rows to keep. Design days and repeated warm-up days stand alone, where a run period's days follow on."""
    first_rows = np.flatnonzero(np.append(True, (np.diff(minute) <= 0) | (np.diff(day) != 0)))
    dates = np.datetime64("2004-01") + (month[first_rows] - 1) + (day[first_rows] - 1).astype("timedelta64[D]")
    gaps = np.diff(dates).astype(int) % 366
    follows = (gaps == 1) | ((gaps == 2) & (month[first_rows[1:]] == 3))
    in_run = np.append(follows, False) | np.append(False, follows)
    in_run[-1] |= not in_run.any()
    return np.repeat(in_run, np.diff(first_rows, append=len(month)))


def read_csv(table: Table, column: str | None, unit: str | None, option: str) -> Series:
    split = [re.fullmatch(r"(.*\])\s*\(([^:)]+).*", name) for name in table.columns]
    found = _best_frequencies([(match[1], match[2], match[0]) for match in split if match])
    header = choose_column(str(table.path), list(found), column, option)
    values = table.numbers(str(found[header]), "kWh")  # As written: that unit converts nothing.
    stamps, values = table.cells.iloc[:, 0][~np.isnan(values)], values[~np.isnan(values)]
    parts = stamps.str.extract(r"^(\d\d?)/(\d\d?)(?:\s+(\d\d?):(\d\d))?").astype(float)
    month, day = parts[0].fillna(stamps.str.lower().map(_MONTHS).astype(float)), parts[1].fillna(1).to_numpy(int)
    if month.isna().any() or (month > 12).any():
        raise table.refuse(table.columns[0], stamps[~(month <= 12)], "is not a time as EnergyPlus writes it")
    months, minute = month.to_numpy(int), (60 * parts[2] + parts[3]).fillna(1440).to_numpy(int)
    if "(monthly" in str(found[header]).casefold():
        kept = ~pd.Series(months).duplicated(keep="last").to_numpy()  # Design days come first.
        starts = _midnights(months[kept], day[kept] * 0 + 1)
        return _series(table.path, header, unit, starts, month_ends(starts), values[kept])
    kept = _run_periods(months, day, minute)
    ends = _midnights(months[kept], day[kept]) + minute[kept] * _MINUTE
    return _series(table.path, header, unit, ends - minute[kept].min() * _MINUTE, ends, values[kept])
