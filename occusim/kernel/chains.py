"""Presence as a Markov chain: Page's for one person, or one over a group's head count."""

from occusim.kernel import streams
from occusim.kernel.jit import day_at, kernel, numbers_at, segment_at
from occusim.kernel.layout import DAY_MIN, NEVER, Row, State

# Our assumption: time-use matrices count only those awake at home. Whoever drops out from the
# first of these times is asleep, as is everyone inactive from the second; from the third, they are away.
EARLIEST_BEDTIME_MIN, ALL_HOME_MIN, ALL_UP_MIN = 1230.0, 1410.0, 600.0
LATEST_BEDTIME_MIN = 300.0

_STEPS = 40


@kernel
def page_transitions(now: float, then: float, mobility: float) -> tuple[float, float]:
    """The chances of arriving and of staying that take presence from `now` to `then` (Page et al. 2008)."""
    if now <= 0.0 or now >= 1.0 or then <= 0.0 or then >= 1.0:
        return then, then
    total, rise = now + then, then - now
    mobility = max(mobility, rise / (2.0 - total) if rise > 0.0 else -rise / total)
    if total != 1.0:
        mobility = min(mobility, (1.0 - rise) / (total - 1.0) if total > 1.0 else (1.0 + rise) / (1.0 - total))
    arrive = min(max(then + now * (mobility - 1.0) / (mobility + 1.0), 0.0), 1.0)
    return arrive, min(max((then - (1.0 - now) * arrive) / now, 0.0), 1.0)


@kernel
def next_page_change(plan: Row, group: Row, person: Row) -> None:
    """Step the person's chain until they arrive or leave."""
    settings = numbers_at(plan, group.settings)
    step_min, mobility = settings[0], settings[1]
    present, key = person.state != State.AWAY, streams.derive(person.key, _STEPS)
    scale = group.scale * person.share
    before = scale * segment_at(plan, person.cursor).value if person.scanned > 0.0 else 0.0
    while person.scanned < plan.end:
        time = person.scanned
        person.scanned += step_min
        while segment_at(plan, person.cursor).end <= time:
            person.cursor += 1
        chance = scale * segment_at(plan, person.cursor).value
        arrive, stay = page_transitions(before, chance, mobility)
        before = chance
        draw = streams.uniform(key, int((time + plan.origin * DAY_MIN) / step_min))
        if (draw < (stay if present else arrive)) != present:
            person.until, person.next_state = time, State.AWAY.value if present else State.AWAKE.value
            return
    person.until = NEVER


@kernel
def _inactive_state(state: int, clock: float) -> int:
    if clock >= ALL_HOME_MIN or clock < LATEST_BEDTIME_MIN:
        return State.ASLEEP.value
    if clock >= EARLIEST_BEDTIME_MIN:
        return State.AWAY.value if state == State.AWAY else State.ASLEEP.value
    return State.ASLEEP.value if state == State.ASLEEP and clock < ALL_UP_MIN else State.AWAY.value


@kernel
def next_count_change(plan: Row, group: Row, person: Row) -> None:
    """Step the group's chain until the head count passes this member.

    Every member replays the same draws, so each can look ahead alone. The numbers are: step, states,
    whether only those awake count, each state's head count, and for working days and then days off
    the starting shares and a matrix per step of the day.
    """
    offset = int(numbers_at(plan, group.settings)[group.size])
    chain, first = numbers_at(plan, offset), offset + 3
    step_min, states, counts_awake = chain[0], int(chain[1]), chain[2] > 0.0
    periods, key = int(DAY_MIN / step_min), streams.derive(group.key, _STEPS)
    while person.scanned < plan.end:
        time = person.scanned
        person.scanned += step_min
        today = int(time / DAY_MIN)
        day = day_at(plan, today)
        clock = time - today * DAY_MIN + 60.0 * day.dst
        clock -= DAY_MIN if clock >= DAY_MIN else 0.0
        row = first + states + day.day_off * states * (1 + periods * states)
        if time > 0.0:
            row += states * (1 + int(clock / step_min) * states + person.cursor)
        draw = streams.uniform(key, int((time + plan.origin * DAY_MIN) / step_min))
        person.cursor = streams.pick(numbers_at(plan, row), states, draw)
        state = State.AWAKE.value
        if chain[3 + person.cursor] <= person.member:
            state = _inactive_state(person.state, clock) if counts_awake else State.AWAY.value
        if state != person.state:
            person.until, person.next_state = time, state
            return
    person.until = NEVER
