"""A presence or head-count log, as whole days of equal steps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from occusim.errors import InputError, suggestion
from occusim.models.presence import Chains
from occusim.tables import Table
from occusim.tables.align import align

STEPS_MIN = get_args(Chains.model_fields["step_min"].annotation)
_MOST_REPEATED = 0.3  # Fewer are changes within one second, or the hour that the clocks repeat.
MAX_HEAD_COUNT = 10_000
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_A_MONDAY = pd.Timestamp("2001-01-01")


@dataclass(frozen=True)
class Days:
    """`counts[day, step]` in whole people, NaN where the log has a gap, in the order of the log."""

    counts: NDArray[np.float64]
    day_off: NDArray[np.bool_]

    @property
    def step_min(self) -> int:
        return 1440 // int(self.counts.shape[1])

    def __getitem__(self, chosen: slice | NDArray[np.bool_]) -> "Days":
        return Days(self.counts[chosen], self.day_off[chosen])

    def __len__(self) -> int:
        return len(self.counts)

    @classmethod
    def of(cls, log: pd.Series, step_min: int = 10, *, on_change: bool = False, holidays: Iterable[str] = ()) -> "Days":
        """From head counts indexed by time on the local clock."""
        if step_min not in STEPS_MIN:
            raise InputError(f"The step must be one of {STEPS_MIN} minutes, got {step_min}.")
        if not isinstance(log.index, pd.DatetimeIndex):
            raise InputError("The head counts must be indexed by time.")
        log = log.tz_localize(None)
        if not pd.api.types.is_numeric_dtype(log):
            log = pd.Series(Table.of(pd.DataFrame({"count": log.to_numpy()})).numbers("count"), log.index)
        log = log.astype(float)
        if (repeated := log.index.duplicated().mean()) > _MOST_REPEATED and log.groupby(level=0).nunique().max() > 1:
            raise InputError(f"{repeated:.0%} of the log's rows repeat an earlier time. Give one room at a time.")
        if (wrong := log[(log < 0) | (log > MAX_HEAD_COUNT)]).size:
            raise InputError(
                f"A head count of {wrong.iloc[0]:g} at {wrong.index[0]} is impossible. "
                "If it is a code for no value, declare it with --missing (missing= in Python)."
            )
        on_change = on_change or _only_changes(log.dropna())
        steps = align(log.to_frame("people"), step_min, how="hold" if on_change else "mean")["people"].dropna()
        times = pd.DatetimeIndex(steps.index)
        rows, dates = pd.factorize(times.normalize())
        counts = np.full((len(dates), 1440 // step_min), np.nan)
        counts[rows, (60 * times.hour + times.minute) // step_min] = np.floor(steps.to_numpy() + 0.5)
        try:
            days_off = pd.to_datetime(list(holidays), format="ISO8601")
        except ValueError:
            raise InputError(f"Write holidays as 2024-12-25, got {list(holidays)}.") from None
        return cls(counts, np.asarray((pd.DatetimeIndex(dates).day_of_week >= 5) | dates.isin(days_off)))


def _only_changes(log: pd.Series) -> bool:
    """A sampled room is often the same twice running, if only at night."""
    return len(log) > 2 and bool((log.diff() != 0).mean() > 0.9)


def _weekdays(table: Table, column: str) -> NDArray[np.int64]:
    if table.is_numeric(column):
        numbers = table.numbers(column)
        if not np.isin(numbers, range(7)).all():
            raise InputError(
                f"{table.path}: the column {column!r} must count from 0 for Monday to 6, or name the days."
            )
        return numbers.astype(np.int64)
    names = [str(label)[:3].casefold() for label in table.labels(column)]
    for name in set(names) - set(_WEEKDAYS):
        raise InputError(f"{table.path}: {name!r} in {column!r} is no weekday. {suggestion(name, _WEEKDAYS)}")
    return np.array([_WEEKDAYS.index(name) for name in names])


def read_log(
    paths: Sequence[str | Path | pd.DataFrame],
    time: str,
    count: str,
    *,
    day: str | None = None,
    weekday: str | None = None,
    missing: Iterable[str | float] = (),
    day_first: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    timezone: str | None = None,
    sheet: str | None = None,
) -> pd.Series:
    """Head counts by time. With `day`, `time` is a time of day and `day` a date or, with `weekday`, any label."""
    if weekday and not day:
        raise InputError("A weekday column goes with a day column that labels each day.")
    parts, weeks = [], 0
    for path in paths:
        table = Table.given(path, missing=missing, decimal=decimal, sheet=sheet)
        if day and weekday:  # Undated days each get a week of their own.
            labels = pd.factorize(table.labels(day))[0]
            days = pd.to_timedelta(7 * (weeks + labels) + _weekdays(table, weekday), unit="D")
            times, weeks = _A_MONDAY + days + table.clock(time), weeks + labels.max() + 1
        else:
            times = table.local_times(*([day] if day else []), time, day_first=day_first, timezone=timezone)
        parts.append(pd.Series(table.numbers(count), times))
    return pd.concat(parts).sort_index(kind="stable")
