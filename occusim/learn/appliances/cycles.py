"""Fit an appliance model: find each appliance's cycles, and how their starts depend on the hour and on each other."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from occusim.kernel.fitted import RECENT_MIN
from occusim.kernel.layout import PHASES
from occusim.learn.appliances.items import on_above
from occusim.learn.appliances.meters import Meters
from occusim.learn.columns import recognise
from occusim.models.appliances import MOST_FACTOR, Appliance, ApplianceModel, Cold, Cycle
from occusim.models.schema import Provenance
from occusim.occupants.calendar import Calendar
from occusim.occupants.metered import simulate_metered

_CALIBRATION_DAYS, _FLOOR = 7000, 0.2
_CALIBRATION_SEEDS = ((1,), (2,), (3,), (4, 5, 6, 7, 8, 9))
LONGEST_STEP = pd.Timedelta(minutes=15)
_LEAST_CYCLES, _KINDS_OF_CYCLE, _MOST_CAUSES = 20, 16, 6
_LONG_PAUSE_MIN, _LONG_CYCLE_MIN, _LEAST_ENERGY_SHARE = 25, 30, 0.02
_SMOOTHING, _PRIOR_DAYS, _PRIOR_STARTS, _PRIOR_CYCLES = 0.03, 15, 2.0, 5.0


@dataclass(frozen=True)
class Cycles:
    """Rows of the first step of each cycle, and of the step after its last. `watts` are by [cycle, phase]."""

    starts: np.ndarray
    ends: np.ndarray
    watts: np.ndarray
    standby_w: float


def _runs(on: np.ndarray, longest_pause: float) -> tuple[np.ndarray, np.ndarray]:
    edges = np.flatnonzero(np.diff(on, prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    apart = starts[1:] - ends[:-1] > longest_pause
    return starts[np.append(True, apart)], ends[np.append(apart, True)]


def find_cycles(watts: pd.Series, step_min: float) -> Cycles | None:
    """For an appliance that is usually off. A washing programme's pauses belong to its cycle; a kettle has none."""
    if (limit := on_above(watts)) is None:
        return None
    values = watts.fillna(0).to_numpy()
    on, energy = values > limit, np.cumsum(np.append(0, values))
    starts, ends = _runs(on, _LONG_PAUSE_MIN / step_min)
    on_min, sizes = np.add.reduceat(on, starts) * step_min, energy[ends] - energy[starts]
    if np.average(on_min, weights=sizes) < _LONG_CYCLE_MIN / 2:
        starts, ends = _runs(on, 0)
    sizes = energy[ends] - energy[starts]
    real = sizes > _LEAST_ENERGY_SHARE * np.quantile(sizes, 0.9)
    if real.sum() < _LEAST_CYCLES:
        return None
    starts, ends, sizes = starts[real], ends[real], sizes[real]
    phases = np.diff(np.interp(np.linspace(starts, ends, PHASES + 1).T, np.arange(len(energy)), energy))
    return Cycles(
        starts,
        ends,
        phases * PHASES / (ends - starts)[:, None],
        max(float(energy[-1] - sizes.sum()) / (watts.count() - (ends - starts).sum()), 0),
    )


def _during(starts: np.ndarray, ends: np.ndarray, steps: int) -> np.ndarray:
    """Whether each step lies after a start and before its end."""
    return (
        np.cumsum(
            np.bincount(starts + 1, minlength=steps + 1)[:steps]
            - np.bincount(ends.clip(0, steps), minlength=steps + 1)[:steps]
        )
        > 0
    )


def _hourly_rates(starts: np.ndarray, exposure_h: np.ndarray) -> np.ndarray:
    """By [day off, hour]. Each hour leans a little on its neighbours, and each kind of day on the other."""

    def smooth(values: np.ndarray) -> np.ndarray:
        return values + _SMOOTHING * (np.roll(values, 1, axis=-1) + np.roll(values, -1, axis=-1) - 2 * values)

    starts, exposure_h = smooth(starts.reshape(2, 24)), smooth(exposure_h.reshape(2, 24))
    common = starts.sum(axis=0) / np.maximum(exposure_h.sum(axis=0), 1e-9)
    rates = (starts + _PRIOR_DAYS * common) / (exposure_h + _PRIOR_DAYS)
    return (rates * starts.sum() / (rates * exposure_h).sum()).ravel()


def _fit_starts(
    started: np.ndarray, idle: np.ndarray, hour: np.ndarray, causes: list[np.ndarray], step_h: float
) -> tuple[np.ndarray, np.ndarray]:
    """A Poisson model of starts while idle, by proportional fitting: a rate by hour, and a factor by cause."""
    cell = (hour + 48 * sum(cause * 2**bit for bit, cause in enumerate(causes)))[idle]
    size = 48 * 2 ** len(causes)
    starts, exposure_h = (
        np.bincount(cell, started[idle], size).reshape(-1, 48),
        np.bincount(cell, minlength=size).reshape(-1, 48) * step_h,
    )
    active, factors = (np.arange(len(starts))[:, None] >> np.arange(len(causes))) & 1 == 1, np.ones(len(causes))
    for _ in range(50):
        rates = _hourly_rates(starts.sum(axis=0), np.where(active, factors, 1).prod(axis=1) @ exposure_h)
        for cause, rows in enumerate(active.T):
            expected = np.where(active, factors, 1).prod(axis=1)[rows] @ exposure_h[rows] @ rates / factors[cause]
            factors[cause] = np.clip(
                (starts[rows].sum() + _PRIOR_STARTS) / (expected + _PRIOR_STARTS), 1 / MOST_FACTOR, MOST_FACTOR
            )
    return rates, factors


def _kinds_of_cycle(cycles: Cycles, step_min: float, hour: np.ndarray) -> dict[str, Any]:
    """How much longer cycles are by the hour of their start; and equally likely kinds, with that taken out."""
    minutes = (cycles.ends - cycles.starts) * step_min
    sizes = minutes * cycles.watts.mean(axis=1)
    by_hour = np.bincount(hour, sizes / sizes.mean(), 24), np.bincount(hour, minlength=24)
    stretch = ((by_hour[0] + _PRIOR_CYCLES) / (by_hour[1] + _PRIOR_CYCLES)).clip(0.1, 10)
    minutes = minutes / stretch[hour]
    order = np.repeat(np.argsort(sizes / stretch[hour], kind="stable"), _KINDS_OF_CYCLE).reshape(_KINDS_OF_CYCLE, -1)
    kinds = [
        Cycle(
            minutes=max(minutes[some].mean(), 0.1),
            watts=np.average(cycles.watts[some], 0, minutes[some]).clip(0).tolist(),
        )
        for some in order
    ]
    return {"cycles": kinds, "stretch": stretch.tolist()}


def _yesterdays_mean(meters: Meters) -> tuple[str, np.ndarray] | None:
    """Of the outdoor temperature: the one condition that every simulation knows in advance."""
    for name in recognise(list(meters.conditions.columns)).get("temp_outdoor", ())[:1]:
        days = pd.DatetimeIndex(meters.conditions.index).normalize()
        means = meters.conditions[name].groupby(days).mean()
        return name, means.shift(freq="D").reindex(means.index).fillna(means).reindex(days).to_numpy()
    return None


def _energy_by_lag(appliance: Appliance) -> np.ndarray:
    """The share of a cycle's energy that falls in the hour of its start, the next, and so on."""
    minutes = np.array([cycle.minutes for cycle in appliance.cycles])[:, None]
    energy = minutes * [cycle.watts for cycle in appliance.cycles]
    hours, part = np.divmod(minutes / 60 * (np.arange(PHASES) + 0.5) / PHASES, 1)
    shares = [
        np.bincount((hours.astype(int) + k).ravel() % 24, (energy * w).ravel(), 24)
        for k, w in enumerate((1 - part, part))
    ]
    return np.sum(shares, axis=0) / energy.sum()


def _with_metered_profiles(model: ApplianceModel, profiles: pd.DataFrame) -> ApplianceModel:
    """Appliances that start each other run more or less than fitted, so scale their rates to the metered hours."""
    calendar = Calendar.regular(days=_CALIBRATION_DAYS, steps_per_hour=1)
    for seeds in _CALIBRATION_SEEDS:
        hours = np.hstack([simulate_metered(model, calendar, seed) for seed in seeds])
        simulated, scaled = hours.reshape(len(hours), -1, 24).mean(axis=1), {}
        for (name, each), watts in zip(model.appliances.items(), simulated, strict=True):
            used_w = max(each.mean_w - each.standby_w, 1e-9)
            # The floor keeps hours with next to no use from being scaled by noise.
            metered, made = (
                np.maximum(w - each.standby_w, 0) + _FLOOR * used_w for w in (profiles[name].to_numpy(), watts)
            )
            ratio = np.nan_to_num(metered / made, nan=1)
            factors = sum(share * np.roll(ratio, -lag) for lag, share in enumerate(_energy_by_lag(each)))
            if seeds == _CALIBRATION_SEEDS[-1]:  # The last and longest round sets the total alone.
                factors = used_w / max(watts.mean() - each.standby_w, 1e-9)
            rates = (np.clip(factors, 0.5, 2) * np.array(each.starts_per_h)).clip(0, 600)
            scaled[name] = Appliance(**(dict(each) | {"starts_per_h": rates.tolist()}))
        model = model.model_copy(update={"appliances": scaled})
    return model


def fit_appliance_model(meters: Meters, linked: list[set[str]], name: str) -> ApplianceModel | None:
    """`linked` has the columns of each rule, best first. None if no appliance has enough cycles."""
    step_min = meters.step / pd.Timedelta(minutes=1)
    meters = meters.on_its_grid()
    times = pd.DatetimeIndex(meters.loads.index)
    found = {str(column): cycles for column, watts in meters.loads.items() if (cycles := find_cycles(watts, step_min))}
    hour, weather = (times.hour + 24 * (times.day_of_week >= 5)).to_numpy(), _yesterdays_mean(meters)
    recent = {
        column: _during(each.starts, np.maximum(each.ends, each.starts + round(RECENT_MIN / step_min)), len(times))
        for column, each in found.items()
    }
    appliances = {}
    for column, cycles in found.items():
        partners = list(dict.fromkeys(other for rule in linked if column in rule for other in sorted(rule)))
        after = [column, *(other for other in partners if other in found and other != column)][:_MOST_CAUSES]
        causes, known, cold = [recent[other].copy() for other in after], meters.loads[column].notna().to_numpy(), None
        for cause, other in zip(
            causes, after, strict=True
        ):  # Of two starts in one step, the earlier column's is first.
            cause[found[other].starts] |= list(found).index(other) < list(found).index(column)
        if weather and weather[0] in partners:
            below_c = float(np.nanmedian(weather[1][known]))
            causes.append(weather[1] < below_c)
        idle, started = (
            known & ~_during(cycles.starts, cycles.ends, len(times)),
            np.bincount(cycles.starts, minlength=len(times)),
        )
        rates, factors = _fit_starts(started, idle, hour, causes, step_min / 60)
        if len(causes) > len(after):
            usual = 1 + (factors[-1] - 1) * causes[-1][known].mean()
            rates, cold = rates * usual, Cold(below_c=below_c, factor=factors[-1] / usual, otherwise=1 / usual)
        appliances[column] = Appliance(
            starts_per_h=rates.reshape(2, 24).tolist(),
            standby_w=cycles.standby_w,
            mean_w=meters.loads[column].mean(),
            after=dict(zip(after, factors.tolist(), strict=False)),
            cold=cold,
            **_kinds_of_cycle(cycles, step_min, hour[cycles.starts] % 24),
        )
    observed = f"One household, from {times[0]:%Y-%m-%d} to {times[-1]:%Y-%m-%d}"
    source = Provenance(citation="Fitted by occusim to appliance meters", population=observed)
    if not appliances:
        return None
    profiles = meters.loads.groupby(times.hour).mean().reindex(range(24))
    return _with_metered_profiles(ApplianceModel(name=name, provenance=source, appliances=appliances), profiles)
