"""The daily routine of a household's members. Every number here is our assumption.

Together they give about 16.5 hours a day at home, as RESNET 301 and EN 16798-1 do.
Times are minutes after midnight on the clock.
"""

import math

from occusim.kernel import streams
from occusim.kernel.agenda import last_time, note, note_absence
from occusim.kernel.jit import day_at, kernel
from occusim.kernel.layout import Household, Row, State

FULL_TIME, PART_TIME, PUPIL, AT_HOME = 0, 1, 2, 3
RETIRED_SHARE = 0.2  # Of households of one or two.
WEEKEND_NIGHT_SHARE = 0.3  # Of nights away; the rest come in whole weeks.

_TYPE, _ROLE, _EARLY, _OUTGOING, _TRAVEL, _WEEKS, _DAYS, _SHIFT, _HOURS = range(10, 19)
_SATURDAY = 5


@kernel
def draw_role(group: Row, person: Row) -> int:
    """The first two members are adults and the rest go to school."""
    member = person.member
    retired = group.size <= 2 and streams.uniform(group.key, _TYPE) < RETIRED_SHARE
    if member >= 2:
        return PUPIL
    if group.household == Household.AT_HOME or (group.household == Household.ANY and retired):
        return AT_HOME
    draw = streams.uniform(person.key, _ROLE)
    if draw < (0.85 if member == 0 else 0.6):
        return FULL_TIME
    return PART_TIME if draw < 0.85 or group.household == Household.WORKING or member == 0 else AT_HOME


@kernel
def sleeps_away(plan: Row, group: Row, day: int, weekday: int) -> bool:
    """Whether the household is on a trip in the night after `day`. Trips start on Saturdays."""
    nights = group.holiday_nights * 2.0 * streams.uniform(group.key, _TRAVEL)
    since_saturday = weekday - _SATURDAY if weekday >= _SATURDAY else weekday + 2
    draw = streams.uniform(streams.derive(group.key, _WEEKS), plan.origin + day - since_saturday)
    week_chance = nights * (1.0 - WEEKEND_NIGHT_SHARE) / 365.0
    weekend_chance = nights * WEEKEND_NIGHT_SHARE * 7.0 / 365.0
    return bool(draw < week_chance or (since_saturday == 0 and draw < week_chance + weekend_chance))


@kernel
def _work(plan: Row, person: Row, key: int, late: float) -> None:
    pupil = person.role == PUPIL
    leave = 470.0 + 8.0 * streams.bell(key, 0)
    minutes = 480.0 + 40.0 * streams.bell(key, 1)
    if not pupil:
        leave = 460.0 + late + 35.0 * streams.bell(person.key, _SHIFT) + 15.0 * streams.bell(key, 0)
        minutes += 45.0 * streams.bell(person.key, _HOURS) + (115.0 if person.role == FULL_TIME else -90.0)
    note(plan, person, leave - 70.0 + 12.0 * streams.bell(key, 2), State.AWAKE)
    note_absence(plan, person, leave, minutes)


@kernel
def _free_day(plan: Row, key: int, person: Row, outgoing: float) -> None:
    if streams.uniform(key, 3) < 0.75 * outgoing:
        start = max(540.0 + 330.0 * streams.uniform(key, 4), last_time(plan, person) + 30.0)
        note_absence(plan, person, start, 60.0 + 360.0 * streams.uniform(key, 5))


@kernel
def _evening(plan: Row, key: int, person: Row, outgoing: float) -> None:
    start = 1110.0 + 80.0 * streams.uniform(key, 6)
    if streams.uniform(key, 7) < 0.25 * outgoing and start > last_time(plan, person) + 20.0:
        longest = 90.0 if person.role == PUPIL else 180.0
        note_absence(plan, person, start, 45.0 + longest * streams.uniform(key, 8))


@kernel
def plan_day(plan: Row, group: Row, person: Row) -> None:
    """Fill the person's agenda from waking up to going to bed."""
    day = day_at(plan, person.day)
    own = streams.derive(streams.derive(person.key, _DAYS), plan.origin + person.day)
    shared = streams.derive(streams.derive(group.key, _DAYS), plan.origin + person.day)
    late = 25.0 * streams.bell(group.key, _EARLY)
    outgoing = 0.7 + 0.6 * streams.uniform(group.key, _OUTGOING)
    away_tonight = sleeps_away(plan, group, person.day, day.weekday)
    attendance = 0.9 if person.role == FULL_TIME else 0.7 if person.role == PART_TIME else 0.85

    if sleeps_away(plan, group, person.day - 1, day.weekday - 1 if day.weekday else 6):
        if away_tonight:
            return
        note(plan, person, 1020.0 + 70.0 * streams.bell(shared, 9), State.AWAKE)
    elif not day.day_off and person.role != AT_HOME and streams.uniform(own, 10) < attendance:
        _work(plan, person, own, late)
        _evening(plan, own, person, outgoing)
    else:
        wake = (480.0 if day.day_off else 440.0) + late + 35.0 * streams.bell(own, 11)
        note(plan, person, wake, State.AWAKE)
        if away_tonight:
            note(plan, person, 630.0 + 40.0 * streams.bell(shared, 9), State.AWAY)
            return
        outings = shared if streams.uniform(shared, 12) < 0.5 else own
        _free_day(plan, outings, person, outgoing)
        _evening(plan, outings, person, outgoing)

    bedtime = (1290.0 if person.role == PUPIL else 1375.0) + late + 25.0 * streams.bell(own, 13)
    bedtime += 35.0 if 4 <= day.weekday <= _SATURDAY else 0.0
    note(plan, person, math.floor(max(bedtime, last_time(plan, person) + 25.0)), State.ASLEEP)
