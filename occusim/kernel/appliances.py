"""Appliances, lamps and taps: cycles that start only while someone is awake at home.

Candidate starts come at a constant rate, and are thinned by the hour, the daylight and the head
count. An appliance with no durations runs all the time instead, at its hourly level.
"""

import math

from occusim.kernel import fitted, streams
from occusim.kernel.fitted import set_level
from occusim.kernel.jit import appliance_at, cycle_at, kernel, numbers_at, room_at
from occusim.kernel.layout import DAY_MIN, NEVER, NONE, Row

# Richardson et al. 2009.
DARK_BELOW_W_M2 = 60.0
DARK_SPREAD_W_M2 = 10.0
DAYTIME_LIGHTING_SHARE = 0.05
MOST_PEOPLE = 5

_USAGE, _THRESHOLD = 50, 51
_LEAST_WAIT_MIN = 1e-6  # A shorter one could be lost in rounding, and the same time gives the same draw.


@kernel
def _awake(plan: Row, group: Row, appliance: Row) -> int:
    return int(group.awake if appliance.room == NONE else room_at(plan, appliance.room).awake)


@kernel
def _hourly(plan: Row, cycle: Row, time: float) -> float:
    return float(numbers_at(plan, cycle.hours)[fitted.hour_of_week(plan, time)])


@kernel
def _solar(plan: Row, time: float) -> float:
    """Outdoor irradiance, between the middles of the hours."""
    position = min(max(time / 60.0 - 0.5, 0.0), 24.0 * plan.day_count - 1.001)
    hourly = numbers_at(plan, plan.solar + int(position))
    return float(hourly[0] + (hourly[1] - hourly[0]) * (position - int(position)))


@kernel
def _find_start(plan: Row, appliance: Row, time: float) -> None:
    cycle = cycle_at(plan, appliance.cycle)
    while time < plan.end:
        key = streams.at_time(appliance.key, time + plan.origin * DAY_MIN)
        time += max(streams.exponential(key, 0) / appliance.rate, _LEAST_WAIT_MIN)
        if time < plan.end:
            weight = _hourly(plan, cycle, time)
            if cycle.follows_daylight and _solar(plan, time) >= appliance.threshold:
                weight *= DAYTIME_LIGHTING_SHARE
            if streams.uniform(key, 1) < weight:
                appliance.next = time
                return
    appliance.next = NEVER


@kernel
def _schedule(plan: Row, group: Row) -> None:
    soonest = NEVER
    for index in range(group.first_appliance, group.first_appliance + group.appliances):
        soonest = min(soonest, appliance_at(plan, index).next)
    group.next_switch = soonest


@kernel
def start(plan: Row, group: Row) -> None:
    """Draw how much the household uses each appliance. Half of a habit's variance is common to them all."""
    for index in range(group.first_appliance, group.first_appliance + group.appliances):
        appliance = appliance_at(plan, index)
        cycle = cycle_at(plan, appliance.cycle)
        appliance.key = streams.derive(group.key, appliance.name)
        own = streams.bell(streams.derive(group.key, _USAGE), cycle.name)
        habit = cycle.habit_spread * (streams.bell(group.key, _USAGE) + own) / math.sqrt(2.0)
        usage = math.exp(habit - 0.5 * cycle.habit_spread**2)
        usage *= math.pow(max(group.size, 1) / cycle.mean_size, cycle.size_exponent)
        # Whole 1024ths add and subtract exactly, so that an idle channel is exactly zero.
        appliance.watts = math.floor(appliance.watts * (usage if cycle.varies_power else 1.0) * 1024.0) / 1024.0
        appliance.rate *= 1.0 if cycle.varies_power else usage
        appliance.threshold = DARK_BELOW_W_M2 + DARK_SPREAD_W_M2 * streams.bell(group.key, _THRESHOLD)
        appliance.next = NEVER if cycle.bins or not group.size else 0.0
        if cycle.metered and group.size:
            set_level(plan, appliance, appliance.watts, 0.0)
            fitted.find_start(plan, appliance, 0.0)
    _schedule(plan, group)


@kernel
def follow_people(plan: Row, group: Row, time: float) -> None:
    """After a move: wake appliances that now have a user, and stop attended ones that have lost theirs."""
    for index in range(group.first_appliance, group.first_appliance + group.appliances):
        appliance = appliance_at(plan, index)
        cycle = cycle_at(plan, appliance.cycle)
        if not cycle.bins or cycle.metered:
            continue
        if _awake(plan, group, appliance):
            if appliance.next == NEVER:
                _find_start(plan, appliance, time)
        elif cycle.attended or not appliance.running:
            set_level(plan, appliance, 0.0, time)
            appliance.running, appliance.next = 0, NEVER
    _schedule(plan, group)


@kernel
def _switch(plan: Row, group: Row, appliance: Row, time: float) -> None:
    cycle, awake = cycle_at(plan, appliance.cycle), _awake(plan, group, appliance)
    if cycle.metered:
        fitted.switch(plan, group, appliance, time)
        return
    if not cycle.bins:
        level = appliance.watts * _hourly(plan, cycle, time) * (1.0 if awake else cycle.idle_share)
        set_level(plan, appliance, level, time)
        appliance.next = time + 60.0 if time + 60.0 < plan.end else NEVER
        return
    key = streams.at_time(appliance.key, time + plan.origin * DAY_MIN)
    if not appliance.running and streams.uniform(key, 2) < numbers_at(plan, cycle.people)[min(awake, MOST_PEOPLE)]:
        position = cycle.bins * streams.uniform(key, 3)
        edges = numbers_at(plan, cycle.durations + 2 * int(position))
        set_level(plan, appliance, appliance.watts, time)
        appliance.running, appliance.next = 1, time + edges[0] + (edges[1] - edges[0]) * (position - int(position))
        return
    set_level(plan, appliance, 0.0, time)
    appliance.running, appliance.next = 0, NEVER
    if awake:
        _find_start(plan, appliance, time)


@kernel
def switch_next(plan: Row, group: Row) -> None:
    """Carry out the household's next start or stop."""
    index = group.first_appliance
    while appliance_at(plan, index).next > group.next_switch:
        index += 1
    _switch(plan, group, appliance_at(plan, index), group.next_switch)
    _schedule(plan, group)
