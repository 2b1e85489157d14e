"""The kernel as an FMU calls it: with a calendar chosen at the start, and with steps of any length."""

import math
from typing import Any

from occusim.kernel import step
from occusim.kernel.jit import day_at, floats_at, kernel, numbers_at, output_at, plan_at, routine_at
from occusim.kernel.layout import DAY_MIN, Row

_LONGEST_STEP_MIN = 60.0
_ROUNDING_MIN = 1e-7


@kernel
def _set_calendar(plan: Row, first_weekday: int, dst_first_day: int, dst_last_day: int) -> None:
    """For a plan of 365-day years, whose routines have working hours on every day."""
    for index in range(plan.day_count):
        day, date = day_at(plan, index), index % 365 + 1
        day.weekday = (first_weekday + index) % 7
        day.day_off = day.weekday >= 5
        begun, not_ended = date >= dst_first_day, date <= dst_last_day
        in_summer = (begun and not_ended) if dst_first_day <= dst_last_day else (begun or not_ended)
        day.dst = dst_first_day > 0 and in_summer
        for routine in range(plan.routine_count * day.day_off):
            hours = numbers_at(plan, routine_at(plan, routine).hours + 2 * index)
            hours[0] = hours[1] = 0.0


@kernel
def _advance_to(plan: Row, until: float, means: Any) -> None:
    """Steps end at midnight, since the daily means roll over between steps."""
    length = until - plan.time
    if length <= _ROUNDING_MIN:
        return
    for index in range(plan.output_count):
        means[index] = 0.0
    while until - plan.time > _ROUNDING_MIN:
        midnight = DAY_MIN * (math.floor((plan.time + _ROUNDING_MIN) / DAY_MIN) + 1)
        end = min(midnight, plan.time + _LONGEST_STEP_MIN)
        minutes = (end if until - end > _ROUNDING_MIN else until) - plan.time
        step.advance(plan, minutes)
        for index in range(plan.output_count):
            means[index] += output_at(plan, index).value * (minutes / length)


def live(plan_address: int, parameters_address: int, until: float, means_address: int) -> None:
    """Live until the minute `until`, and give each output's mean. With parameters, first start a fresh plan.

    The parameters are the seed, the first weekday (negative to keep the plan's calendar), and the
    first and last days of daylight saving.
    """
    plan = plan_at(plan_address)
    if parameters_address:
        parameters = floats_at(parameters_address)
        if parameters[1] >= 0:
            _set_calendar(plan, int(parameters[1]), int(parameters[2]), int(parameters[3]))
        step.start(plan, int(parameters[0]))
    _advance_to(plan, min(until, plan.end), floats_at(means_address))
