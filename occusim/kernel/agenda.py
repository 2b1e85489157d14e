"""A person's agenda: the day's changes of state, in order."""

from occusim.kernel.jit import day_at, entry_at, kernel
from occusim.kernel.layout import AGENDA_ROWS, DAY_MIN, Row, State

_SHORTEST_MIN = 0.01


@kernel
def last_time(plan: Row, person: Row) -> float:
    """The time of the latest entry, on the clock of the day being planned."""
    if person.agenda_end == person.agenda:
        return 0.0
    return float(entry_at(plan, person.agenda_end - 1).time - _midnight(plan, person))


@kernel
def _midnight(plan: Row, person: Row) -> float:
    return float(person.day * DAY_MIN - 60.0 * day_at(plan, person.day).dst)


@kernel
def note(plan: Row, person: Row, clock_min: float, state: State) -> None:
    """Add an entry at a time on the clock, or just after the latest entry if that is later."""
    if person.agenda_end - person.agenda < AGENDA_ROWS:
        entry = entry_at(plan, person.agenda_end)
        entry.time = _midnight(plan, person) + max(clock_min, last_time(plan, person) + _SHORTEST_MIN)
        entry.state = state.value
        person.agenda_end += 1


@kernel
def note_absence(plan: Row, person: Row, clock_min: float, minutes: float, state: State = State.AWAY) -> None:
    """Add a departure and the return from it."""
    note(plan, person, clock_min, state)
    note(plan, person, last_time(plan, person) + minutes, State.AWAKE)
