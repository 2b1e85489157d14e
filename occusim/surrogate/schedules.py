"""A house's set-point and sensible gains through the year: its fixed ones, or a stochastic household's."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from occusim.occupants import standards
from occusim.occupants.calendar import Calendar, Floats
from occusim.occupants.plan import Plan
from occusim.occupants.population import HOME, household_plan
from occusim.occupants.scenario import Home
from occusim.surrogate.climate import HOURS, Climate

STEPS_PER_HOUR = 6
STEPS = HOURS * STEPS_PER_HOUR
SENSIBLE_SHARE = 0.75  # Of a person's heat, at room temperature.
_STANDARD_SETPOINT_C = 20.0
_APPLIANCES = ("refrigerator", "cooking", "dishwasher", "clothes_washer", "clothes_dryer", "television", "plug_loads")
# The template's schedules, as (hours, share) from midnight.
_WEEKDAY = (6, 1), (3, 0.5), (4, 0.1), (3, 0.2), (3, 0.5), (3, 0.8), (2, 1)
_DAY_OFF = (6, 1), (16, 0.8), (2, 1)
_LIGHTS = (6, 0), (4, 0.75), (6, 0.25), (6, 1), (2, 0.75)
_EQUIPMENT = (7, 0.5), (2, 0.7), (2, 0.5), (4, 0.6), (2, 0.5), (2, 0.7), (3, 0.8), (2, 0.6)

_NONE = np.zeros(STEPS)


class Schedules(NamedTuple):
    """At each step. `gains_w` are sensible; the template's own lights and people come on top."""

    setpoint_c: Floats
    gains_w: Floats
    lights_w: Floats = _NONE
    people: Floats = _NONE


@cache
def fixed_profiles() -> Floats:
    """The share of the people, lights and equipment at each step."""
    weekday, day_off, lights, equipment = (
        np.repeat([share for _, share in day], [hours * STEPS_PER_HOUR for hours, _ in day])
        for day in (_WEEKDAY, _DAY_OFF, _LIGHTS, _EQUIPMENT)
    )
    present = np.where(Calendar.regular().day_off[:, None], day_off, weekday).ravel()
    return np.array([present, np.tile(lights, 365), np.tile(equipment, 365)])


def gain_levels(houses: pd.DataFrame) -> Floats:
    """For each house, what multiplies each of `fixed_profiles`."""
    area = houses["heated_area"].to_numpy()
    return np.column_stack([houses["people"], houses["lighting_w_m2"] * area, houses["equipment_w_m2"] * area])


def fixed_schedules(houses: pd.DataFrame) -> Iterator[Schedules]:
    for setpoint, levels in zip(houses["setpoint_c"], gain_levels(houses), strict=True):
        people, lights, equipment = levels[:, None] * fixed_profiles()
        yield Schedules(np.full(STEPS, setpoint), equipment, lights, people)


def household_schedules(houses: pd.DataFrame, climate: Climate, home: Home, seeds: np.ndarray) -> Iterator[Schedules]:
    """A household of each house's size. Its habit moves by as much as `setpoint_c` differs from 20 °C.

    Over many households, lights and appliances give the same heat as the house's fixed schedules do.
    """
    calendar = replace(Calendar.regular(), daylight=climate.daylight)
    area, bedrooms = standards.REFERENCE_AREA_M2, home.bedrooms or standards.REFERENCE_BEDROOMS
    names = ("heating_setpoint_c", "people", "activity_w", "lighting_w", *(f"{name}_w" for name in _APPLIANCES))
    usual = {name: values.mean() for name, values in standards.hourly_means(home, area, bedrooms, 1).items()}
    per_watt = fixed_profiles()[1:].mean(axis=1) / [usual["lighting"], sum(usual[name] for name in _APPLIANCES)]

    @cache
    def plan_for(size: int) -> Plan:
        return household_plan(home.model_copy(update={"size": size}), calendar, area, names)

    values = np.empty((len(names), 1, STEPS))
    for setpoint, (people, *watts), seed in zip(houses["setpoint_c"], gain_levels(houses), seeds, strict=True):
        size = int(people + int(seed) % 1000 / 1000)  # A fraction is an average over many houses.
        plan = plan_for(size if home.size is None else home.size)
        plan.fill(values, [seed], [plan.column(HOME, name) for name in names], {})
        habit, heads, activity, lights, *appliances = values[:, 0]
        gains = SENSIBLE_SHARE * heads * activity + (per_watt * watts) @ [lights, sum(appliances)]
        yield Schedules(habit + setpoint - _STANDARD_SETPOINT_C if home.setpoints else np.full(STEPS, setpoint), gains)
