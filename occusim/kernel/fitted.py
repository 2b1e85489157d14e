"""Appliances that were fitted to meters: their starts depend on the hour, on each other and on the cold.

A cycle's `hours` are starts per minute. Its `people` say, for each of those hours, whether a start needs
someone awake (1), someone at home (2, as for a timer at night) or nobody (0).
"""

import math

from occusim.kernel import streams
from occusim.kernel.jit import appliance_at, cycle_at, day_at, kernel, numbers_at
from occusim.kernel.layout import DAY_MIN, NEVER, PHASES, Row
from occusim.kernel.outputs import change

RECENT_MIN = 60.0
NEEDS_AWAKE, NEEDS_HOME = 1, 2
_MOST_BOOST = 400.0


@kernel
def hour_of_week(plan: Row, time: float) -> int:
    """The hour on the clock, plus 24 on a day off."""
    today = int(time / DAY_MIN)
    day = day_at(plan, today)
    hour = int((time - today * DAY_MIN) / 60.0) + day.dst
    return int(24 * day.day_off + (hour if hour < 24 else 0))


@kernel
def set_level(plan: Row, appliance: Row, level: float, time: float) -> None:
    change(plan, appliance.channel, level - appliance.level, time)
    appliance.level = level


@kernel
def _boost(plan: Row, appliance: Row, cycle: Row, time: float, at_most: bool) -> float:
    """The product of the factors of recent appliances; or the most that it can be until another one starts."""
    boost, links = 1.0, numbers_at(plan, cycle.links)
    for link in range(cycle.link_count):
        if time < appliance_at(plan, appliance.first_sibling + int(links[2 * link])).recent_until:
            boost *= max(links[2 * link + 1], 1.0) if at_most else links[2 * link + 1]
    return min(boost, _MOST_BOOST)


@kernel
def find_start(plan: Row, appliance: Row, time: float) -> None:
    """Draw the next start by thinning, as things stand. Another appliance's start calls for a new draw."""
    cycle, key = cycle_at(plan, appliance.cycle), streams.at_time(appliance.key, time + plan.origin * DAY_MIN)
    appliance.next, draw = NEVER, 4
    while time < plan.end and cycle.peak_rate > 0.0:
        bound = cycle.peak_rate * _boost(plan, appliance, cycle, time, True)
        waited = streams.exponential(key, draw) / (bound * appliance.rate)
        time, draw = time + min(waited, RECENT_MIN), draw + 2  # The bound falls as causes pass, so look again.
        if waited < RECENT_MIN and time < plan.end:
            outdoors = day_at(plan, int(time / DAY_MIN)).temp_daily_mean
            weather = (
                1.0 if math.isnan(outdoors) else cycle.cold_factor if outdoors < cycle.cold_below else cycle.mild_factor
            )
            rate = numbers_at(plan, cycle.hours)[hour_of_week(plan, time)] * weather
            if streams.uniform(key, draw - 1) * bound < rate * _boost(plan, appliance, cycle, time, False):
                appliance.next = time
                return


@kernel
def _next_phase(plan: Row, appliance: Row, time: float) -> None:
    appliance.running += 1
    set_level(plan, appliance, numbers_at(plan, appliance.kind)[appliance.running], time)
    appliance.next = time + appliance.phase_min if time + appliance.phase_min < plan.end else NEVER


@kernel
def _start(plan: Row, group: Row, appliance: Row, time: float) -> None:
    cycle, key = cycle_at(plan, appliance.cycle), streams.at_time(appliance.key, time + plan.origin * DAY_MIN)
    appliance.kind = cycle.durations + (1 + PHASES) * int(cycle.bins * streams.uniform(key, 0))
    minutes = numbers_at(plan, appliance.kind)[0] * numbers_at(plan, cycle.stretches)[hour_of_week(plan, time)]
    appliance.phase_min, appliance.recent_until = minutes / PHASES, time + max(minutes, RECENT_MIN)
    _next_phase(plan, appliance, time)
    for index in range(appliance.first_sibling, group.first_appliance + group.appliances):
        other = appliance_at(plan, index)
        if not other.running and cycle_at(plan, other.cycle).link_count:
            find_start(plan, other, time)


@kernel
def switch(plan: Row, group: Row, appliance: Row, time: float) -> None:
    """Start a cycle if the people that it needs are there, or go on with one, or end it."""
    needs = numbers_at(plan, cycle_at(plan, appliance.cycle).people)[hour_of_week(plan, time)]
    if 0 < appliance.running < PHASES:
        _next_phase(plan, appliance, time)
    elif appliance.running or (needs == NEEDS_AWAKE and not group.awake) or (needs == NEEDS_HOME and not group.home):
        appliance.running = 0
        set_level(plan, appliance, appliance.watts, time)
        find_start(plan, appliance, time + 1.0 / 60.0)
    else:
        _start(plan, group, appliance, time)
