"""A wide table of meters and conditions, cleaned: loads in watts, without outages, and totals less their parts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from occusim.errors import InputError, listed, suggestion
from occusim.tables import Table
from occusim.tables.align import align
from occusim.tables.counters import increments
from occusim.tables.table import IDENTIFIER
from occusim.tables.units import our_unit, unit_of

MAX_COLUMNS, MOST_LABELS = 200, 20
SEASONS = {"winter": (12, 1, 2), "spring": (3, 4, 5), "summer": (6, 7, 8), "autumn": (9, 10, 11)}
_CONDITION = re.compile(
    r"temp|humidity|wind(?!ow)|velocity|pressure|visib|dew|solar|radiation|irrad|cloud|co2|(?<![a-z])(press|rain|lux)"
    r"|^(t|rh)[\W_]?(\d+|out|in|a|air)?$",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"total|aggregate|mains|whole|overall", re.IGNORECASE)
_DEAD_METER = pd.Timedelta(hours=24)
_LONG_SILENCE = pd.Timedelta(days=14)
_MOST_REPEATED = 0.05
_HOUR = pd.Timedelta(hours=1)


@dataclass(frozen=True)
class Meters:
    """Three tables with one index of times. `loads` are mean watts; `labels` are nominal."""

    loads: pd.DataFrame
    conditions: pd.DataFrame
    labels: pd.DataFrame
    step: pd.Timedelta
    messages: list[str]

    def resampled(self, step: pd.Timedelta) -> "Meters":
        """Means weighted by time, which is right for power and so for the energy that became power on reading."""
        if step == self.step and not (np.diff(self.loads.index) % step).any():
            return self
        numbers = align(pd.concat([self.loads, self.conditions], axis=1), step / pd.Timedelta(minutes=1))
        bins = numbers.index[numbers.index.searchsorted(self.labels.index, "right") - 1]
        commonest = {
            name: pd.crosstab(bins, values.to_numpy()).idxmax(axis=1).reindex(numbers.index)
            for name, values in self.labels.items()
        }
        parts = numbers[self.loads.columns], numbers[self.conditions.columns], pd.DataFrame(commonest, numbers.index)
        return Meters(*parts, step, self.messages)

    def on_its_grid(self) -> "Meters":
        """With a row for every step, so that neighbouring rows are neighbouring times."""
        even = self.resampled(self.step)
        times = pd.date_range(even.loads.index[0], even.loads.index[-1], freq=self.step)
        return replace(even, loads=even.loads.reindex(times), conditions=even.conditions.reindex(times))

    def rows(self, kept: Any) -> "Meters":
        return replace(self, loads=self.loads[kept], conditions=self.conditions[kept], labels=self.labels[kept])


def _watts(values: pd.Series, unit: str, step: pd.Timedelta, counters: list[str]) -> pd.Series:
    """A meter's running total becomes the energy until its next reading."""
    if unit != "kWh":
        return values
    if (used := increments(values)) is not None:
        counters.append(str(values.name))
        hours = np.append(np.diff(used.index) / np.timedelta64(1, "h"), np.nan)
        return (1000 * used / hours).reindex(values.index)
    return 1000 * values / (step / _HOUR)


def _long_runs(flags: pd.Series, step: pd.Timedelta, least: pd.Timedelta = _DEAD_METER) -> pd.Series:
    run = (flags != flags.shift()).cumsum().to_numpy()
    return flags & (np.bincount(run)[run] >= least / step)


def _without_outages(loads: pd.DataFrame, step: pd.Timedelta, messages: list[str]) -> pd.DataFrame:
    """A house never draws nothing at all, and neither does a fridge for a whole day."""
    zero = loads == 0
    totals = [name for name in loads.columns if _TOTAL.search(name)]
    dead = zero.all(axis=1)
    if totals and zero[whole := loads[totals].mean().idxmax()].mean() < 0.9:
        dead = zero[whole]
    else:  # Where all the appliances are often off together, a quiet day or two is no outage.
        lasting = _long_runs(dead, step)
        dead = lasting if dead[~lasting].mean() < 0.05 else _long_runs(dead, step, _LONG_SILENCE)
    loads = loads.mask(dead, axis=0)
    messages += [f"{100 * dead.mean():.1f} % of the rows are outages recorded as zeros, and are left out."] * bool(
        dead.any()
    )
    for name in loads.columns if step < _DEAD_METER else ():
        stopped = _long_runs(loads[name] == 0, step)
        if stopped.any() and (loads[name][~stopped & ~dead] > 0).mean() > 0.9:
            loads[name] = loads[name].mask(stopped)
            messages.append(
                f"{name} is otherwise always on, so its {100 * stopped.mean():.1f} % of lasting zeros count as outages."
            )
    return loads


def _parts_of(total: str, hourly: pd.DataFrame, leaves: list[str]) -> list[str]:
    """The loads that it is never less than and, unless its name says that it is a total, that add to it one for one."""
    others = [name for name in leaves if name != total and hourly[name].any()]
    within = [
        name
        for name in others
        if (hourly[total] >= 0.8 * hourly[name])[hourly[name] > hourly[name].mean()].mean() >= 0.9
    ]
    if not within:
        return []
    centred = hourly - hourly.mean()
    slopes = dict(zip(within, np.linalg.lstsq(centred[within], centred[total], rcond=None)[0], strict=True))
    if _TOTAL.search(total):
        return [name for name in within if slopes[name] > 0.5]
    parts = [name for name in within if 0.85 < slopes[name] < 1.2]
    return parts if len(parts) >= 2 else []


def _less_parts(meters: Meters) -> Meters:
    hourly = meters.resampled(max(meters.step, _HOUR)).loads.dropna()
    leaves, loads, messages = (
        [name for name in hourly.columns if not _TOTAL.search(name)],
        meters.loads.copy(),
        list(meters.messages),
    )
    for total in hourly.mean().sort_values().index if len(hourly) > 10 else ():
        if parts := _parts_of(total, hourly, leaves):
            leaves = [name for name in leaves if name != total]
            rest = (loads.pop(total) - meters.loads[parts].sum(axis=1, skipna=False)).clip(lower=0)
            if kept := rest.mean() > 0.02 * meters.loads[total].mean():
                loads[f"{total} (rest)"] = rest
                hourly[f"{total} (rest)"] = hourly[total] - hourly[parts].sum(axis=1)
                leaves.append(f"{total} (rest)")
                meters = replace(meters, loads=meters.loads.assign(**{f"{total} (rest)": rest}))
            messages.append(
                f"{total} includes {listed(parts, 8)}, so "
                f"{'only the rest of it is mined' if kept else 'it is left out'}."
            )
    return replace(meters, loads=loads, messages=messages)


def _months(season: str) -> Sequence[int]:
    months = SEASONS.get(season.casefold().replace("fall", "autumn")) or [
        int(month) if month.strip().isdigit() else 0 for month in season.split(",")
    ]
    if not all(1 <= month <= 12 for month in months):
        raise InputError(f"{season!r} is no season, and no list of months such as 6,7,8. {suggestion(season, SEASONS)}")
    return months


def within(meters: Meters, season: str | None, start: str | None, end: str | None) -> Meters:
    """The rows in the season, from the day `start` and before the day `end`."""
    times = pd.DatetimeIndex(meters.loads.index)
    try:
        first, last = (pd.to_datetime(day, format="ISO8601") for day in (start or times[0], end or times[-1] + _HOUR))
        kept = (times >= first) & (times < last)
    except (ValueError, TypeError):
        raise InputError(f"Write --start and --end as dates such as 2014-06-01; got {start} and {end}.") from None
    kept &= times.month.isin(_months(season)) if season else True
    if not kept.any():
        raise InputError(f"No rows lie in that season and period: the table runs from {times[0]} to {times[-1]}.")
    return meters.rows(kept)


def read_meters(
    table: Table,
    time: str,
    columns: Sequence[str] | None,
    conditions: Sequence[str],
    units: Mapping[str, str],
    clock: dict[str, Any],
) -> Meters:
    """In `units`, the name "*" stands for every load whose header has no unit."""
    timing, stated = (
        table.time_columns(time),
        {name if name == "*" else table.find(name): unit for name, unit in units.items()},
    )
    named_conditions = [table.find(name) for name in conditions]
    names = (
        [table.find(name) for name in columns]
        if columns
        else [n for n in table.columns if n not in timing and not IDENTIFIER.search(n)]
    )
    if len(names := list(dict.fromkeys(names + named_conditions))) > MAX_COLUMNS:
        raise InputError(
            f"{table.path} has {len(names)} columns; the limit is {MAX_COLUMNS}. Choose some with --columns."
        )
    times = table.times(*timing, **clock)
    rows = np.flatnonzero(~(repeated := times.duplicated()))  # The clocks repeat an hour in autumn.
    if repeated.mean() > _MOST_REPEATED:
        raise InputError(
            f"{table.path}, row {table.cells.index[repeated][0]}: {times[repeated][0]} comes again, as do "
            f"{repeated.sum() - 1:,} more times. Give one house at a time, with a column for each meter."
        )
    rows = rows[np.argsort(times[rows], kind="stable")]
    if len(times := times[rows]) < 2:
        raise InputError(f"{table.path} has only one time, and so nothing to mine.")
    step, counters, unitless = pd.Timedelta(np.median(np.diff(times))), list[str](), list[str]()
    found: dict[str, dict[str, Any]] = {"loads": {}, "conditions": {}, "labels": {}}
    for name in names:
        if not table.is_numeric(name):
            words = pd.Series(table.labels(name)[rows])
            switched = {str(label).upper() for label in words.dropna().unique()} == {"ON", "OFF"}
            found["labels"][name] = (words.str.upper() if switched else words).to_numpy(object)
            continue
        unit = unit_of(name, stated.get(name))
        is_load = name not in named_conditions and (
            our_unit(unit) in ("W", "kWh") or not (unit or _CONDITION.search(name))
        )
        if is_load and not unit:
            unit = stated.get("*", "W")
            unitless += [name] * ("*" not in stated)
        values = pd.Series(table.numbers(name, unit if is_load or name in stated else None)[rows], times, name=name)
        if set(values.iloc[:1000].dropna()) <= {0, 1} and set(values.dropna().unique()) == {0, 1} and name in unitless:
            found["labels"][unitless.pop()] = values.map({0: "OFF", 1: "ON"}).to_numpy(object)
        elif name in unitless and increments(values) is not None:
            raise InputError(f"{table.path}: {name!r} is a running total with no unit. Give one, as in --unit *=kWh.")
        else:
            found["loads" if is_load else "conditions"][name] = (
                _watts(values, our_unit(unit), step, counters) if is_load else values
            )
    loads, measured, labels = (pd.DataFrame(columns, times) for columns in found.values())
    worded = [name for name in labels.columns if labels[name].nunique() > MOST_LABELS]
    notes = {
        "Taken as watts, having no unit (see --unit)": unitless,
        "Taken as running totals": counters,
        "Taken as conditions, and not as appliances": list(measured.columns),
        f"Not used, being text with over {MOST_LABELS} values": worded,
    }
    messages = [f"{label}: {listed(some, 8)}." for label, some in notes.items() if some]
    messages += [f"{repeated.sum():,} rows repeat an earlier time, and are left out."] * bool(repeated.any())
    loads = _without_outages(loads, step, messages) if loads.shape[1] else loads
    meters = Meters(loads, measured, labels.drop(columns=worded), step, messages)
    return _less_parts(meters) if loads.shape[1] > 1 else meters
