"""Reading and checking an EPW weather file, which EnergyPlus itself checks poorly."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occusim.errors import InputError
from occusim.files import decode, read_bytes
from occusim.occupants.calendar import YEAR_DAYS, Calendar, Daylight, Floats, year_day

_HEADER_LINES = 8
# Position in a row, counting from 0, of each field that a simulation cannot do without.
_FIELDS = {
    1: "month",
    2: "day",
    3: "hour",
    6: "dry-bulb temperature",
    7: "dew point",
    8: "relative humidity",
    9: "pressure",
    13: "global radiation",
    14: "direct normal radiation",
    15: "diffuse radiation",
    20: "wind direction",
    21: "wind speed",
}
_MISSING_TEMPERATURE = 99.9
_MISSING_RADIATION = 9999


@dataclass(frozen=True)
class Weather:
    """A checked weather file. `text` is what the engine is given."""

    path: Path
    text: str
    sha256: str
    month_days: NDArray[np.int64]
    temp_daily_mean: Floats
    daylight: Daylight

    @classmethod
    def read(cls, path: str | Path) -> "Weather":
        return cls.of(read_bytes(Path(path), "weather file"), Path(path))

    @classmethod
    def of(cls, data: bytes, path: Path) -> "Weather":
        numbered = [
            (number, line.strip())
            for number, line in enumerate(decode(data, path)[0].splitlines(), start=1)
            if line.strip(" \t,;")
        ]
        header, rows = [line for _, line in numbered[:_HEADER_LINES]], numbered[_HEADER_LINES:]
        per_hour, last_day = _data_period(path, header)
        table = _table(path, rows)
        _check_order(path, rows, table, per_hour, last_day)
        days = table.reshape(-1, 24 * per_hour, len(_FIELDS))
        temperature = np.ma.masked_greater_equal(days[:, :, 3], _MISSING_TEMPERATURE).mean(axis=1)
        month_days = (100 * days[:, 0, 0] + days[:, 0, 1]).astype(np.int64)
        text = "".join(f"{line}\n" for _, line in numbered)
        return cls(
            path, text, hashlib.sha256(data).hexdigest(), month_days, temperature.filled(np.nan), _daylight(days)
        )

    def on(self, calendar: Calendar) -> Calendar:
        """The calendar with this daylight, and each date's mean and running mean of earlier days, wrapping round."""
        weights, rows = 0.8 ** np.arange(30), _nearest_days(*divmod(self.month_days, 100))[calendar.year_days]
        before = rows[:, None] - 1 - np.arange(30)
        whole_year = len(self.month_days) >= 365
        earlier = self.temp_daily_mean[before % len(self.month_days) if whole_year else np.maximum(before, 0)]
        means = {"temp_daily_mean": earlier[:, 0], "temp_running_mean": earlier @ weights / weights.sum()}
        return replace(calendar, daylight=self.daylight, **means)


def _nearest_days(months: Any, days: Any) -> Any:
    """For each day of a leap year, the file's day with that date or else the nearest."""
    return np.abs(np.arange(YEAR_DAYS)[:, None] - year_day(months.clip(1, 12), days)).argmin(axis=1)


def _daylight(days: Floats) -> Daylight:
    nearest = _nearest_days(*days[:, 0, :2].astype(int).T)
    hourly = days[nearest, :, 7:10].reshape(YEAR_DAYS, 24, -1, 3).mean(axis=2)
    overall, direct, diffuse = np.where(hourly < _MISSING_RADIATION, hourly, 0).transpose(2, 0, 1)
    # The engine ignores the global column, so some files leave it empty.
    return Daylight(overall if overall.any() else diffuse + 0.5 * direct, (direct > 120).sum(axis=1).astype(float))


def _data_period(path: Path, header: list[str]) -> tuple[int, str]:
    first = header[0] if header else ""
    if first.upper().startswith(("LOCATION;", "LOCATION\t")):
        raise InputError(f"{path} is not separated by commas; a spreadsheet may have saved it. Use the original.")
    if not first.upper().startswith("LOCATION,"):
        raise InputError(f"{path} is not an EPW file: it starts with {first[:30]!r}, not with 'LOCATION,'.")
    fields = [field.strip() for field in header[-1].rstrip(",").split(",")]
    if fields[0].upper() != "DATA PERIODS" or len(fields) < 7 or not fields[2].isdigit() or not int(fields[2]):
        raise InputError(f"{path} has a damaged header: its line {_HEADER_LINES} must state the DATA PERIODS.")
    return int(fields[2]), fields[-1].replace(" ", "")


def _table(path: Path, rows: list[tuple[int, str]]) -> Floats:
    values = []
    for line_number, line in rows:
        cells = line.split(",")
        if len(cells) <= max(_FIELDS):
            raise InputError(f"{path}, line {line_number}: {len(cells)} fields instead of 35. Is it cut short?")
        try:
            values.append([float(cells[position]) for position in _FIELDS])
        except ValueError:
            values.append([_number_or_nan(cells[position]) for position in _FIELDS])
    table = np.array(values).reshape(-1, len(_FIELDS))
    for row, column in np.argwhere(~np.isfinite(table))[:1]:
        position = list(_FIELDS)[column]
        raise InputError(
            f"{path}, line {rows[row][0]}: the {_FIELDS[position]} (field {position + 1}) is "
            f"{rows[row][1].split(',')[position]!r}, not a number. Fill in this and any other gaps "
            f"({int((~np.isfinite(table)).sum())} in all)."
        )
    return table


def _number_or_nan(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def _check_order(path: Path, rows: list[tuple[int, str]], table: Floats, per_hour: int, last_day: str) -> None:
    expected = np.arange(len(table)) // per_hour % 24 + 1
    for row in np.flatnonzero(table[:, 2] != expected)[:1]:
        raise InputError(
            f"{path}, line {rows[row][0]}: hour {table[row, 2]:g} where hour {expected[row]} is due. "
            "A row is missing or repeated."
        )
    days = table[:: 24 * per_hour]
    month, day = days[:, 0], days[:, 1]
    follows = (np.diff(day) == 1) & (np.diff(month) == 0) | (day[1:] == 1) & (day[:-1] >= 28) & (
        np.diff(month) % 12 == 1
    )
    for index in np.flatnonzero(~follows)[:1] + 1:
        raise InputError(
            f"{path}, line {rows[index * 24 * per_hour][0]}: day {day[index]:g} of month {month[index]:g} "
            "does not follow the day before it. A day is missing or repeated."
        )
    declared = [_number_or_nan(part) for part in last_day.split("/") if len(part) <= 2][
        :2
    ]  # A year may come first or last.
    wrong_end = len(table) and not np.isnan(declared).any() and list(table[-1, :2]) != declared
    if not len(table) or len(table) % (24 * per_hour) or wrong_end:
        raise InputError(f"{path} is cut short: its {len(table)} rows do not run to {last_day}, as its header says.")
