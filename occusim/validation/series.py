"""A series of amounts over periods, whatever it was read from."""

import re
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from occusim.errors import InputError, suggestion
from occusim.occupants.calendar import Floats
from occusim.tables.units import conversion, our_unit, split_header, unit_of

Times = NDArray[np.datetime64]
Stamps = Literal["auto", "start", "end"]
HOUR, DAY = np.timedelta64(3600, "s"), np.timedelta64(86_400, "s")
LEVELS = ("°C", "m/s", "Pa", "lx", "%", "ppm", "W/m2")  # These are averaged over a period, and all else is added up.
LEAST_BILL = 20 * DAY
_JITTER, _GAPS_ALIKE = 0.1, 6
TYPICAL_YEAR = 2001  # Stands for "no year". Like a typical one, it has no leap day.


@dataclass(frozen=True)
class Series:
    """Periods in order, with no overlap. `unit` is "kWh", another of ours, or "" if the source states none.

    A `typical` series has no real year; one `in_utc` has times in UTC rather than the site's standard time.
    """

    name: str
    starts: Times
    ends: Times
    values: Floats
    unit: str
    typical: bool = False
    in_utc: bool = False
    utc_offset_h: float | None = None
    messages: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, name: str, starts: Times, ends: Times, values: Floats, unit: str, **known: object) -> "Series":
        """Sort the periods, drop those with no value, and turn power into energy."""
        order = np.argsort(starts, kind="stable")
        order = order[~np.isnan(values[order])]
        starts, ends, values = starts[order].astype("datetime64[s]"), ends[order].astype("datetime64[s]"), values[order]
        if not len(values):
            raise InputError(f"{name} has no values.")
        for row in np.flatnonzero(ends <= starts)[:1]:
            raise InputError(f"{name}: the period from {starts[row]} does not end after it starts.")
        for row in np.flatnonzero(starts[1:] < ends[:-1])[:1]:
            raise InputError(
                f"{name} has two values for {starts[row + 1]}. If the clocks went back then, give --timezone; "
                "otherwise remove one."
            )
        if unit == "W":
            values, unit = values * ((ends - starts) / HOUR) / 1000, "kWh"
        return cls(name, starts, ends, values, unit, **known)  # type: ignore[arg-type]

    @property
    def usual_length(self) -> np.timedelta64:
        return np.timedelta64(int(np.median((self.ends - self.starts).astype(int))), "s")

    @property
    def span(self) -> str:
        return f"{self.starts[0].astype('datetime64[D]')} to {(self.ends[-1] - 1).astype('datetime64[D]')}"


def in_our_unit(values: Floats, unit: str, stated: bool) -> tuple[Floats, str]:
    """A unit that we do not know stays as it is written, unless the user stated it."""
    factor, offset = conversion(unit if stated else None, unit)
    return values * factor + offset, our_unit(unit)


def choose_column(source: str, names: list[str], wanted: str | None, option: str) -> str:
    """The named one; or the only one, or the only energy; or the only one about heating."""
    if wanted is None:
        energies = [name for name in names if our_unit(unit_of(name, None)) in ("kWh", "W")] or names
        about = re.compile(r"heating(?![\W_]*(demand|energytransfer|degree|set))", re.IGNORECASE)
        found = energies if len(energies) == 1 else list(filter(about.match, energies))
    else:
        exact = [name for name in names if wanted.casefold() in (name.casefold(), split_header(name)[0].casefold())]
        found = exact or [name for name in names if wanted.casefold() in name.casefold()]
    if len(found) == 1:
        return found[0]
    if not names:
        raise InputError(f"{source} has no column of numbers.")
    problem = f"has no series {wanted!r}" if wanted and not found else "has several series"
    raise InputError(
        f"{source} {problem}; name one with {option}. {suggestion('' if found else wanted or '', found or names)}"
    )


def month_ends(starts: Times) -> Times:
    return (starts.astype("datetime64[M]") + 1).astype("datetime64[s]")


def _check_one_interval(at: Times, step: np.timedelta64, name: str) -> None:
    """A long gap is missing data; but a short one, or several long ones alike, is another interval."""
    gaps = np.diff(at) / step
    steady = np.abs(gaps[1:] / gaps[:-1] - 1) < _JITTER
    lasting = np.convolve(steady, np.ones(_GAPS_ALIKE), "full")[_GAPS_ALIKE - 1 :] == _GAPS_ALIKE if len(steady) else []
    for row in np.flatnonzero((gaps < 1 - _JITTER) | ((gaps > 1 + _JITTER) & np.append(lasting, False).astype(bool)))[
        :1
    ]:
        usual, other = (length / np.timedelta64(60, "s") for length in (step, at[row + 1] - at[row]))
        raise InputError(
            f"{name} has a value every {usual:g} minutes, but from {at[row]} after {other:g}. Give each row a "
            "Start and an End, or add the values up to one interval."
        )


def periods_of(times: pd.DatetimeIndex, stamps: Stamps, name: str, *, amounts: bool) -> tuple[Times, Times, list[str]]:
    """The period that each of some distinct, sorted stamps stands for, and what was assumed about that."""
    at = times.to_numpy().astype("datetime64[s]")
    gaps, months = np.diff(at), at.astype("datetime64[M]")
    step = np.sort(gaps)[len(gaps) // 2] if len(gaps) else 30 * DAY
    dates_only = bool((times == times.normalize()).all())
    if step > 27 * DAY and (times.is_month_start.all() or times.is_month_end.all()):
        before = stamps == "end" and times.is_month_start.all()
        starts = (months - int(before)).astype("datetime64[s]")
        note = f"{name}: each date is taken as the {'end of the month before' if before else 'name of its month'}."
        return starts, month_ends(starts), [note] * bool(times.is_month_start.all())
    if step > LEAST_BILL or (step > DAY and (gaps % step).any()):
        if stamps == "start":
            return at, np.append(at[1:], at[-1]), [f"{name}: the last period has no end, and is left out."]
        note = f"{name}: each date is taken as the last day of its period, so the first, with no start, is left out."
        return np.append(at[0], at[:-1]) + DAY * dates_only, at + DAY * dates_only, [note]
    if amounts:  # Samples of a power or a temperature may come at any times.
        _check_one_interval(at, step, name)
    midnights = at.astype("datetime64[D]")
    ending = step < DAY and at[0] - midnights[0] == step and at[-1] == midnights[-1]
    ending = ending if stamps == "auto" else stamps == "end"
    note = f"{name}: each time is taken as the {'end' if ending else 'start'} of its interval."
    lengths = np.where(gaps <= step * (1 + _JITTER if amounts else 1.9), gaps, step)
    lengths = np.append(step, lengths) if ending else np.append(lengths, step)
    starts = at - lengths * ending + DAY * (ending and dates_only)
    return starts, starts + lengths, [note] * (stamps == "auto" and bool(step != DAY))
