"""Bring two series onto the same clock, year and periods."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from occusim.errors import InputError
from occusim.occupants.calendar import Floats
from occusim.validation.metrics import Metrics, Resolution, guideline14
from occusim.validation.series import DAY, HOUR, LEAST_BILL, LEVELS, Series, Times
from occusim.validation.timing import standard_offset_h

MAX_YEARS = 100
_WHOLE = 1 - 1e-6
_LEAST_OF_A_MONTH, _LEAST_OF_A_BILL = 0.9, 0.995


@dataclass(frozen=True)
class Validation:
    """`pairs` has a table for "monthly" and, if the data allow, "hourly", by the start of each period."""

    monthly: Metrics
    hourly: Metrics | None
    pairs: dict[str, pd.DataFrame]
    names: tuple[str, str]
    unit: str
    messages: list[str]

    @property
    def metrics(self) -> dict[str, Metrics]:
        return {"monthly": self.monthly} | ({"hourly": self.hourly} if self.hourly else {})

    @property
    def passed(self) -> bool:
        """Whether something could be judged, and nothing failed."""
        verdicts = {each.passed for each in self.metrics.values()}
        return True in verdicts and False not in verdicts

    def summary(self) -> dict[str, Any]:
        metrics = {name: each.summary() for name, each in self.metrics.items()}
        return metrics | {"passed": self.passed, "unit": self.unit, "messages": self.messages}


def _on_one_clock(both: list[Series], timezone: str | None) -> list[Series]:
    """In the site's standard time or, if nothing says which that is and both are in UTC, in UTC."""
    year = pd.Timestamp(both[0].starts[0]).year
    offsets = [standard_offset_h(timezone, year)] if timezone else [s.utc_offset_h for s in both if s.utc_offset_h]
    if not offsets and both[0].in_utc != both[1].in_utc:
        name = next(series.name for series in both if series.in_utc)
        raise InputError(
            f"{name} is in UTC and the other series is not. Give the site's --timezone, such as Asia/Seoul."
        )
    shift = np.timedelta64(round(3600 * offsets[0]) if offsets else 0, "s")
    notes = []
    if offsets and not timezone and both[0].in_utc != both[1].in_utc:
        notes.append(f"Standard time is taken to be UTC{offsets[0]:+g}. If that is summer time, give --timezone.")
    return [
        replace(s, starts=s.starts + shift, ends=s.ends + shift, messages=s.messages + notes) if s.in_utc else s
        for s in both
    ]


def _in_the_years_of(typical: Series, other: Series) -> Series:
    """Each day of `other`'s years gets the same date's values. 29 February repeats the 28th if there is none."""
    if typical.ends[-1] - typical.starts[0] > 366 * DAY:
        raise InputError(f"{typical.name} has no real dates and spans over a year. Give it dates, or one year only.")
    months = typical.starts.astype("datetime64[M]")
    into, lengths = typical.starts - months.astype("datetime64[s]"), typical.ends - typical.starts
    first, last = (moment.astype("datetime64[Y]") for moment in (other.starts[0], other.ends[-1]))
    parts = []
    for year in np.arange(first - 1, last + 1):
        moved = year.astype("datetime64[M]") + months.astype(int) % 12
        starts, next_month = moved.astype("datetime64[s]") + into, (moved + 1).astype("datetime64[s]")
        ends = np.where(typical.ends == (months + 1).astype("datetime64[s]"), next_month, starts + lengths)
        ends = np.where(lengths <= DAY, starts + lengths, ends)
        parts.append((starts[starts < next_month], ends[starts < next_month], typical.values[starts < next_month]))
        leap_day = (next_month - moved > 28 * DAY) & (months + 1 - months.astype("datetime64[s]") == 28 * DAY)
        again = leap_day & (into >= 27 * DAY) & (lengths <= DAY)
        parts.append((starts[again] + DAY, ends[again] + DAY, typical.values[again]))
    note = f"{typical.name} is taken as a typical year, and matched by date and not by year or weekday."
    notes = typical.messages + [note] * (not other.typical)
    starts, ends, values = map(np.concatenate, zip(*parts, strict=True))
    return Series.of(typical.name, starts, ends, values, typical.unit, messages=notes)


def _amounts(series: Series, starts: Times, ends: Times, is_level: bool) -> tuple[Floats, Floats]:
    """The series' amount within each period, and the share of the period that it covers."""
    knots = (np.column_stack([series.starts, series.ends]).ravel() - series.starts[0]) / HOUR
    lengths = (series.ends - series.starts) / HOUR

    def within(amounts: Floats) -> Floats:
        total = np.repeat(np.cumsum([0, *amounts]), 2)[1:-1]
        before, after = (np.interp((edge - series.starts[0]) / HOUR, knots, total) for edge in (starts, ends))
        return after - before

    covered = within(lengths)
    amounts = within(series.values * lengths) / np.maximum(covered, 1e-9) if is_level else within(series.values)
    return amounts, covered / ((ends - starts) / HOUR)


def _paired(both: list[Series], starts: Times, ends: Times, is_level: bool, least: float) -> pd.DataFrame:
    (reference, one), (predicted, other) = (_amounts(series, starts, ends, is_level) for series in both)
    table = pd.DataFrame({"reference": reference, "predicted": predicted}, pd.DatetimeIndex(starts, name="start"))
    return table.assign(end=ends)[np.minimum(one, other) >= least]


def _by_month(pairs: pd.DataFrame, step: np.timedelta64, is_level: bool) -> tuple[pd.DataFrame, list[str]]:
    months = pairs.groupby(pd.DatetimeIndex(pairs.index.to_numpy().astype("datetime64[M]"), name="start"))
    table = months[["reference", "predicted"]].agg("mean" if is_level else "sum")
    whole = months.size() * (step / DAY) >= _LEAST_OF_A_MONTH * pd.DatetimeIndex(table.index).days_in_month
    left = ", ".join(pd.DatetimeIndex(table.index[~whole]).strftime("%b %Y")[:12])
    return table[whole], [
        f"Months with under {100 * _LEAST_OF_A_MONTH:g} % of their data are left out: {left}."
    ] * bool(left)


def _common_unit(both: list[Series]) -> tuple[str, list[str]]:
    stated = {series.unit for series in both} - {""}
    if len(stated) > 1:
        raise InputError(
            f"{both[0].name} is in {both[0].unit} and {both[1].name} in {both[1].unit}, which cannot be converted. "
            "Give both as energy, or correct one with --reference-unit or --predicted-unit."
        )
    unit = next(iter(stated), "")
    return unit, [f"{s.name} states no unit, and is taken to be in {unit}." for s in both if unit and not s.unit]


def compare(reference: Series, predicted: Series, *, p: int, timezone: str | None, typical_year: bool) -> Validation:
    both = _on_one_clock([reference, replace(predicted, typical=predicted.typical or typical_year)], timezone)
    if max(series.ends[-1] - series.starts[0] for series in both) > MAX_YEARS * 366 * DAY:
        raise InputError(
            f"The series run from {both[0].span} and {both[1].span}: over {MAX_YEARS} years. Is a date wrong?"
        )
    moved = int(both[1].typical)
    if both[moved].typical and not np.array_equal(both[0].starts, both[1].starts):
        both[moved] = _in_the_years_of(both[moved], both[1 - moved])
    unit, messages = _common_unit(both)
    is_level, messages = unit in LEVELS, [*both[0].messages, *both[1].messages, *messages]
    first, last = max(series.starts[0] for series in both), min(series.ends[-1] for series in both)
    coarse, fine = sorted(both, key=lambda series: -round(series.usual_length / HOUR / 120))
    longest = max(series.usual_length for series in both)
    pairs: dict[Resolution, pd.DataFrame] = {}
    if longest > LEAST_BILL:
        pairs["monthly"] = found = _paired(both, coarse.starts, coarse.ends, is_level, _LEAST_OF_A_BILL)
        if len(found) < len(coarse.starts) and not coarse.typical and coarse is not both[moved]:
            messages.append(
                f"{len(coarse.starts) - len(found)} periods of {coarse.name} lack data in the other, and are left out."
            )
        if fine.usual_length > DAY and not np.isin(found.index, fine.starts).all():
            messages.append(f"The periods differ, so those of {fine.name} are shared out by their days.")
    else:
        step = HOUR if longest <= HOUR else DAY
        edges = np.arange(first.astype("datetime64[D]"), last + step, step)
        found = _paired(both, edges[:-1], edges[1:], is_level, _WHOLE)
        pairs["monthly"], notes = _by_month(found, step, is_level)
        pairs |= {"hourly": found} if step == HOUR else {}
        messages += notes + _gaps(found, step)
    if found.empty:
        raise InputError(
            f"The series do not overlap: {reference.name} runs from {reference.span}, and {predicted.name} from "
            f"{predicted.span}. If the prediction is for a typical year, add --typical-year."
        )
    if len(pairs["monthly"]) < 12:
        messages.append(
            f"Guideline 14 expects a whole year; these series share {len(pairs['monthly'])} monthly periods."
        )
    judged = {name: guideline14(table["reference"], table["predicted"], name, p=p) for name, table in pairs.items()}
    tables = {str(name): table for name, table in pairs.items()}
    return Validation(judged["monthly"], judged.get("hourly"), tables, (reference.name, predicted.name), unit, messages)


def _gaps(pairs: pd.DataFrame, step: np.timedelta64) -> list[str]:
    starts, name = pairs.index.to_numpy(), "hours" if step == HOUR else "days"
    missing = np.diff(starts) / step - 1
    if not missing.any():
        return []
    longest = int(missing.argmax())
    return [
        f"{missing.sum():,.0f} {name} in {np.count_nonzero(missing)} gaps are left out of both series. "
        f"The longest gap is {missing[longest]:,.0f} {name}, from "
        f"{pd.Timestamp(starts[longest] + step):%d %b %Y %H:%M}."
    ]
