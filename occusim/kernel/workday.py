"""An office worker's day: arrival, breaks, lunch, meetings, errands and departure.

Times are minutes after midnight on the clock.
"""

import math

from occusim.kernel import streams
from occusim.kernel.agenda import last_time, note, note_absence
from occusim.kernel.jit import day_at, kernel, numbers_at, routine_at
from occusim.kernel.layout import AGENDA_ROWS, NEVER, Row, State

# Our assumptions.
WHOLE_WEEK_SHARE = 0.7  # Of the days of leave and sickness.
USUAL_HOME_DAY_SHARE = 0.75  # Of the days worked at home; the rest fall on any day.
LATEST_JOINING_MIN = 10.0

_DAYS, _WEEKS, _HOME_DAYS, _HABIT = range(30, 34)
_ERRANDS = 100


@kernel
def _comes_in(routine: Row, person: Row, day: int, weekday: int, key: int) -> bool:
    on_leave = routine.absence_share * WHOLE_WEEK_SHARE
    if streams.uniform(streams.derive(person.key, _WEEKS), day - weekday) < on_leave:
        return False
    if streams.uniform(key, 0) < (routine.absence_share - on_leave) / (1.0 - on_leave):
        return False
    usual = streams.uniform(streams.derive(person.key, _HOME_DAYS), weekday)
    draw = usual if streams.uniform(key, 1) < USUAL_HOME_DAY_SHARE else streams.uniform(key, 2)
    return bool(draw >= routine.home_share and streams.uniform(key, 3) < person.share)


@kernel
def _shift(routine: Row, key: int, counter: int) -> float:
    draw = 2.0 * streams.uniform(key, counter) - 1.0 if routine.even_spread else streams.bell(key, counter)
    return float(routine.day_spread * draw)


@kernel
def _pause(routine: Row, key: int, index: int, opens: float, closes: float) -> tuple[float, float]:
    """Start and length of the morning break (0), lunch (1) or the afternoon break (2) (Reinhart 2001)."""
    length = closes - opens
    start, minutes = opens + length * (0.2 if index == 0 else 0.7), routine.break_min
    if index == 1:
        start = routine.lunch_at if opens + 120.0 < routine.lunch_at < closes - 120.0 else opens + 0.45 * length
        minutes = routine.lunch_min + routine.lunch_spread * streams.bell(key, 6) if routine.lunch_min else 0.0
    needed = length > 360.0 if index == 1 else index == 0 or length >= 180.0
    return start + _shift(routine, key, 7 + index), minutes if needed else 0.0


@kernel
def _meeting(routine: Row, person: Row, key: int, index: int, opens: float, closes: float) -> tuple[float, float]:
    """Start and length of the team's meeting `index`; no length if the person is not in it.

    As in the LBNL Occupancy Simulator, a room has 2 to 6 meetings a day, of 2 to 8 people.
    """
    count = 2 + int(5.0 * streams.uniform(key, 0))
    if index >= count or not routine.team_size:
        return NEVER, 0.0
    slot, own = (closes - opens - 60.0) / count, streams.derive(key, 1 + index)
    draw = streams.uniform(own, 0)
    minutes = min(30.0 if draw < 0.13 else 60.0 if draw < 0.83 else 90.0 if draw < 0.95 else 120.0, slot)
    start = opens + 30.0 + index * slot + 15.0 * math.floor((slot - minutes) * streams.uniform(own, 1) / 15.0)
    size = 2 + int(7.0 * streams.uniform(own, 2))
    return start, minutes if streams.uniform(own, person.name) * routine.team_size < size else 0.0


@kernel
def plan_day(plan: Row, group: Row, person: Row) -> None:
    """Fill the person's agenda from arriving to leaving."""
    routine, day = routine_at(plan, group.settings), plan.origin + person.day
    hours = numbers_at(plan, routine.hours + 2 * person.day)
    opens, closes = hours[0], hours[1]
    key = streams.derive(streams.derive(person.key, _DAYS), day)
    if closes <= opens or not _comes_in(routine, person, day, day_at(plan, person.day).weekday, key):
        return
    team_key = streams.derive(streams.derive(plan.seed, group.team), day)
    habit = routine.habit_spread * streams.bell(person.key, _HABIT)
    leave = closes + habit + _shift(routine, key, 5)
    note(plan, person, opens + habit + _shift(routine, key, 4), State.AWAKE)
    pause, meeting, now = 0, 0, 0.0
    for turn in range(AGENDA_ROWS // 2 - 1):
        now = max(now, last_time(plan, person))
        start, minutes = _pause(routine, key, pause, opens, closes) if pause < 3 else (NEVER, 0.0)
        meets, meeting_min = _meeting(routine, person, team_key, meeting, opens, closes)
        errand_key = streams.derive(key, _ERRANDS + turn)
        errand = now + routine.stay_min * streams.exponential(errand_key, 0) if routine.stay_min else NEVER
        state = State.AWAY
        if meets <= min(start, errand):
            meeting += 1
            start, state = meets, State.ELSEWHERE
            minutes = meets + meeting_min - max(now, meets) if now < meets + LATEST_JOINING_MIN else 0.0
        elif start <= errand:
            pause += 1
        else:
            start, minutes = errand, routine.errand_min * streams.exponential(errand_key, 1)
            state = State.ELSEWHERE if streams.uniform(errand_key, 2) < routine.indoors_share else State.AWAY
        start = now = max(start, now)
        if start >= leave or (state == State.AWAY and minutes > 0.0 and start + minutes >= leave):
            leave = min(leave, start)
            break
        if minutes > 0.0:
            note_absence(plan, person, start, minutes, state)
    note(plan, person, leave, State.AWAY)
