"""The surrogate of the parametric house: a heat balance, and two networks that correct it."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from occusim.errors import InputError
from occusim.models.dense import Dense
from occusim.models.schema import Shareable
from occusim.occupants.calendar import Floats
from occusim.surrogate import features, monthly
from occusim.surrogate.climate import HOURS, MONTH_DAYS, MONTH_STARTS_H, TEMP, Climate
from occusim.surrogate.houses import COLUMNS
from occusim.surrogate.prediction import Prediction, outside_of
from occusim.surrogate.schedules import STEPS, Schedules, fixed_schedules, gain_levels

MAX_HOURLY_HOUSES = 25_000
WARM_K = -4.0  # With an estimate below this, the room is so warm that the network is not asked.
_MONTH_HOURS = 24 * MONTH_DAYS
_HOUSES_AT_ONCE = 2048
_PER_FLOOR_AREA = ("window_area", "door_area", "roof_area", "floor_area")


def range_values(houses: pd.DataFrame) -> dict[str, Floats]:
    """What the training range is stated in. The efficiency only divides the result, so any will do."""
    values = {name: houses[name].to_numpy() for name in COLUMNS if name not in ("boiler_efficiency", "orientation_deg")}
    area = values["heated_area"]
    values |= {f"{name}/heated_area": values.pop(name) / area for name in _PER_FLOOR_AREA}
    return values | {"wall_area/√heated_area": values.pop("wall_area") / np.sqrt(area)}


def schedule_values(schedules: Schedules, area: float) -> dict[str, float]:
    setpoints, gains = schedules.setpoint_c, schedules.gains_w
    return {
        "lowest_setpoint_c": setpoints.min(),
        "highest_setpoint_c": setpoints.max(),
        "mean_gains_w_m2": gains.mean() / area,
    }


def hourly_table(house: Floats, climate: Climate, schedules: Schedules) -> tuple[np.ndarray, float]:
    if any(np.shape(series) != (STEPS,) for series in schedules):  # Compiled code reads them unchecked.
        raise InputError(f"Each schedule needs {STEPS:,} values. predict_heating also takes them by the hour.")
    table = np.empty((HOURS, features.HOURLY_FEATURES), np.float32)
    return table, features.hourly_features(house, climate.hours, schedules, table)


def monthly_tables(houses: pd.DataFrame, climate: Climate) -> Iterable[tuple[slice, np.ndarray, Floats]]:
    """Some rows of the houses at a time, with their features and loss coefficients."""
    rows, levels = np.ascontiguousarray(houses[COLUMNS]), gain_levels(houses)
    terms = monthly.bearing_terms(houses["orientation_deg"].to_numpy())
    weather = climate.kept.get("coarse", lambda: monthly.coarse_weather(climate.hours))
    for first in range(0, len(rows), _HOUSES_AT_ONCE):
        part = slice(first, first + _HOUSES_AT_ONCE)
        table, losses = (
            np.empty((len(rows[part]), 12, monthly.MONTHLY_FEATURES), np.float32),
            np.empty(len(rows[part])),
        )
        monthly.monthly_features(rows[part], terms[part], levels[part], weather, table, losses)
        yield part, table, losses


def error_scale(annual_k: Floats) -> Floats:
    """What errors in the year's mean kelvins grow with."""
    return np.sqrt(annual_k + 0.01) + annual_k / 20


def _spread_over(hours: Floats, months: Floats, climate: Climate) -> Floats:
    """The hours, scaled to add up to the months. Where they show no heating, the coldest get it."""
    hours = hours + 1e-9 * np.exp(-climate.hours[TEMP] / 2)
    return hours * np.repeat(months / np.add.reduceat(hours, MONTH_STARTS_H), _MONTH_HOURS)


class HouseSurrogate(Shareable):
    """Predicts the heating of a `KoreanHouse`. `error_limits` are for fixed schedules and for given ones."""

    format: Literal["occusim-house-surrogate"] = "occusim-house-surrogate"
    hourly: Dense
    monthly: Dense
    ranges: dict[str, tuple[float, float]]
    error_limits: tuple[float, float]

    @model_validator(mode="after")
    def _networks_fit(self) -> Self:
        if (self.hourly.shape, self.monthly.shape) != ((features.HOURLY_FEATURES, 1), (monthly.MONTHLY_FEATURES, 1)):
            raise ValueError("the networks do not have this version's inputs and outputs")
        return self

    def hourly_kelvins(self, house: Floats, climate: Climate, schedules: Schedules) -> tuple[Floats, float]:
        """The demand of each hour divided by the loss coefficient, and that coefficient."""
        table, loss = hourly_table(house, climate, schedules)
        asked, kelvins = table[:, 0] > WARM_K, np.zeros(HOURS)
        kelvins[asked] = np.maximum(table[asked, 0] + self.hourly(table[asked])[:, 0], 0)
        return kelvins, loss

    def _monthly_kelvin_hours(self, houses: pd.DataFrame, climate: Climate) -> tuple[Floats, Floats]:
        months, losses = np.empty((len(houses), 12)), np.empty(len(houses))
        for part, table, losses[part] in monthly_tables(houses, climate):
            rows = table.reshape(-1, table.shape[2])
            months[part] = np.maximum(rows[:, 0] + self.monthly(rows)[:, 0] * monthly_reach(rows), 0).reshape(-1, 12)
        return months * _MONTH_HOURS, losses

    def predict(
        self, houses: pd.DataFrame, climate: Climate, schedules: Iterable[Schedules] | None = None, hourly: bool = False
    ) -> Prediction:
        """For checked `houses`, with their fixed schedules unless others are given."""
        count, rows = len(houses), np.ascontiguousarray(houses[COLUMNS])
        if hourly and count > MAX_HOURLY_HOUSES:
            raise InputError(f"Hourly values are limited to {MAX_HOURLY_HOUSES:,} houses at a time; split the table.")
        values: dict[str, Any] = range_values(houses) | climate.summary
        hours = np.empty((count if hourly else 0, HOURS), np.float32)
        if schedules is None:
            months, losses = self._monthly_kelvin_hours(houses, climate)
            for number, fixed in zip(range(len(hours)), fixed_schedules(houses), strict=False):
                hours[number] = _spread_over(
                    self.hourly_kelvins(rows[number], climate, fixed)[0], months[number], climate
                )
        else:
            months, losses, used = np.empty((count, 12)), np.empty(count), []
            for number, (area, given) in enumerate(zip(houses["heated_area"], schedules, strict=True)):
                kelvins, losses[number] = self.hourly_kelvins(rows[number], climate, given)
                months[number], hours[number : number + 1] = np.add.reduceat(kelvins, MONTH_STARTS_H), kelvins
                used.append(schedule_values(given, area))
            values |= {name: np.array([each[name] for each in used]) for name in used[0]}
        kwh = losses / 1000 / houses["boiler_efficiency"].to_numpy()
        year = months.sum(axis=1)
        error = self.error_limits[schedules is not None] * error_scale(year / HOURS) * HOURS
        hours *= kwh[: len(hours), None]
        low, high, by_month = np.maximum(year - error, 0) * kwh, (year + error) * kwh, months * kwh[:, None]
        return Prediction(
            year * kwh, low, high, by_month, hours if hourly else None, *outside_of(self.ranges, values, count)
        )


def monthly_reach(table: Floats) -> Floats:
    """What the monthly network's output is multiplied by, so that a month with no need of heat gets none."""
    return np.sqrt(table[:, 0] + table[:, 1])


@cache
def shipped_surrogate() -> HouseSurrogate:
    return HouseSurrogate.load(Path(__file__).with_name("korean-house.json"))
