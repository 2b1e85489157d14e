"""Individuals whose presence has a given profile as its mean.

A person holds a rank between 0 and 1 and is present while the profile is above it. The rank is
uniform at every moment, so the mean is exact. It changes from spell to spell: usually it is the
person's habit or their mood for the day, and sometimes a fresh draw, which makes them come and go.
"""

import math

from occusim.kernel import streams
from occusim.kernel.jit import kernel, segment_at
from occusim.kernel.layout import DAY_MIN, NEVER, Row, State

# Our assumptions.
SPELL_MIN = 90.0
HABIT_SHARE = 0.2
DAY_SHARE = 0.45

_HABIT, _DAYS, _SPELLS, _JITTER = 0, 1, 2, 3


@kernel
def _spell_start(key: int, spell: int) -> float:
    return (spell + streams.uniform(streams.derive(key, spell), 0)) * SPELL_MIN


@kernel
def _rank(group: Row, person: Row, time: float) -> tuple[float, float]:
    """The person's rank at `time`, counted from the start of the year, and when it next changes."""
    key = streams.derive(person.key, _SPELLS)
    spell = math.floor(time / SPELL_MIN)
    start = _spell_start(key, spell)
    if time < start:
        spell, end = spell - 1, start
    else:
        end = _spell_start(key, spell + 1)
    day = math.floor((spell * SPELL_MIN - group.quiet_minute) / DAY_MIN)
    day_key = streams.derive(streams.derive(person.key, _DAYS), day)
    if person.share < 1.0 and streams.uniform(day_key, 0) > person.share:
        return NEVER, end  # The fraction in "5.4 people" is someone who is there on 40 % of days.
    spell_key = streams.derive(key, spell)
    source = streams.uniform(spell_key, 1)
    if source < HABIT_SHARE:
        return streams.uniform(person.key, _HABIT), end
    if source < HABIT_SHARE + DAY_SHARE:
        return streams.uniform(day_key, 1), end
    return streams.uniform(spell_key, 2), end


@kernel
def next_change(plan: Row, group: Row, person: Row, now: float) -> None:
    """Set when the person next arrives or leaves."""
    present = person.state != State.AWAY
    offset = plan.origin * DAY_MIN
    time = person.scanned
    while time < plan.end:
        while segment_at(plan, person.cursor).end <= time:
            person.cursor += 1
        segment = segment_at(plan, person.cursor)
        chance, until = segment.value * group.scale, segment.end
        wanted = chance > 0.0
        if wanted and (chance < 1.0 or person.share < 1.0):
            rank, spell_end = _rank(group, person, time + offset + 1e-6)
            wanted, until = rank < chance, min(until, spell_end - offset)
        if wanted != present:
            shift = streams.bell(streams.at_time(streams.derive(person.key, _JITTER), time + offset), 0)
            person.until = max(now, time + group.jitter * shift) if time > 0.0 else 0.0
            person.next_state = State.AWAKE.value if wanted else State.AWAY.value
            person.scanned = time
            return
        time = until
    person.until = NEVER
