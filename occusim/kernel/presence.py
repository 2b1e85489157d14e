"""Where each person is, and what follows when they move."""

import math

from occusim.kernel import actions, appliances, chains, household, profile_presence, streams, workday
from occusim.kernel.jit import day_at, entry_at, kernel, numbers_at, person_at, profile_at, room_at, zone_at
from occusim.kernel.layout import DAY_MIN, NEVER, NONE, Presence, Row, State, Trigger
from occusim.kernel.outputs import change

# Our assumptions about moving between the rooms of a home.
MEAN_STAY_MIN = 45.0
BEDSIDE_MIN = 15.0
OWN_BEDROOM_WEIGHT = 0.15

_SIZE, _SETPOINTS, _MOVES = 20, 21, 22


@kernel
def _next_on_agenda(plan: Row, group: Row, person: Row, now: float) -> None:
    while True:
        if person.cursor == person.agenda_end:
            person.day += 1
            if person.day >= plan.day_count:
                person.until = NEVER
                return
            person.cursor = person.agenda_end = person.agenda
            if group.presence == Presence.HOUSEHOLD:
                household.plan_day(plan, group, person)
            else:
                workday.plan_day(plan, group, person)
        else:
            entry = entry_at(plan, person.cursor)
            person.cursor += 1
            if entry.state != person.state:
                person.until, person.next_state = max(entry.time, now), entry.state
                return


@kernel
def _next_change(plan: Row, group: Row, person: Row, now: float) -> None:
    """Set when the person's state next changes, and to what."""
    if group.presence >= Presence.HOUSEHOLD:
        _next_on_agenda(plan, group, person, now)
    elif group.presence == Presence.PROFILE:
        profile_presence.next_change(plan, group, person, now)
    elif group.presence == Presence.PAGE:
        chains.next_page_change(plan, group, person)
    else:
        chains.next_count_change(plan, group, person)


@kernel
def _schedule_group(plan: Row, group: Row) -> None:
    soonest = NEVER
    for index in range(group.first_person, group.first_person + group.persons):
        person = person_at(plan, index)
        soonest = min(soonest, person.until, person.move_at)
    group.next_move = soonest


@kernel
def _follow_habit(plan: Row, group: Row, time: float) -> None:
    """Set the heating to the household's habit for being awake, asleep or away."""
    if group.habit_count:
        column = 0 if group.awake else 1 if group.home else 2
        setpoint = numbers_at(plan, group.habits + group.habit_count)[3 * group.habit + column]
        change(plan, group.setpoint_channel, setpoint - group.setpoint, time)
        group.setpoint = setpoint


@kernel
def _bedroom(plan: Row, group: Row, member: int) -> int:
    """The two adults share the first bedroom; children take the others in turn."""
    count = 0
    for index in range(group.first_room, group.first_room + group.rooms):
        count += room_at(plan, index).is_bedroom
    wanted = 0 if member < 2 or count < 2 else member - 1
    while wanted >= max(count, 1):
        wanted -= count - 1
    for index in range(group.first_room, group.first_room + group.rooms):
        wanted -= room_at(plan, index).is_bedroom
        if wanted < 0:
            return index
    return int(group.first_room)


@kernel
def start_group(plan: Row, group: Row) -> None:
    """Draw the group's traits and its members' first moves."""
    group.size = group.persons
    if group.sizes:
        sizes = numbers_at(plan, group.sizes)
        group.size = streams.pick(sizes, group.persons + 1, streams.uniform(group.key, _SIZE))
    if group.habit_count:
        shares = numbers_at(plan, group.habits)
        group.habit = streams.pick(shares, group.habit_count, streams.uniform(group.key, _SETPOINTS))
    for member in range(group.persons):
        person = person_at(plan, group.first_person + member)
        person.key = streams.derive(streams.derive(plan.seed, 0), person.name)
        person.room, person.move_at, person.day = NONE, NEVER, -1
        person.bedroom = _bedroom(plan, group, member)
        person.member = member
        person.cursor = person.agenda_end = person.agenda
        if member >= group.size:
            person.until = NEVER
        elif group.presence == Presence.HOUSEHOLD:
            person.role = household.draw_role(group, person)
            weekday = day_at(plan, 0).weekday
            away = household.sleeps_away(plan, group, -1, weekday - 1 if weekday else 6)
            person.next_state = State.AWAY.value if away else State.ASLEEP.value
        else:
            if group.presence <= Presence.PAGE:
                person.cursor = profile_at(plan, group.profile).first
            _next_change(plan, group, person, 0.0)
    appliances.start(plan, group)
    _follow_habit(plan, group, 0.0)
    _schedule_group(plan, group)


@kernel
def _choose_room(plan: Row, group: Row, person: Row, woke: bool, time: float) -> int:
    """The person's next room, and in `move_at` how long they stay there."""
    person.move_at = NEVER
    if person.state == State.AWAY:
        return NONE
    if person.state == State.ELSEWHERE:
        return int(group.meeting_room)
    if person.state == State.ASLEEP or group.rooms == 1:
        return int(person.bedroom)
    to_bed = person.until - BEDSIDE_MIN if person.next_state == State.ASLEEP else NEVER
    if time >= to_bed:
        return int(person.bedroom)
    if woke:
        person.move_at = time + BEDSIDE_MIN
        return int(person.bedroom)
    key = streams.at_time(streams.derive(person.key, _MOVES), time + plan.origin * DAY_MIN)
    person.move_at = min(time + 5.0 + (MEAN_STAY_MIN - 5.0) * streams.exponential(key, 0), to_bed)
    draw = (streams.uniform(key, 1) - OWN_BEDROOM_WEIGHT) / (1.0 - OWN_BEDROOM_WEIGHT)
    if draw >= 0.0:
        for index in range(group.first_room, group.first_room + group.rooms):
            draw -= room_at(plan, index).weight
            if draw < 0.0:
                return index
    return int(person.bedroom)


@kernel
def _count(plan: Row, group: Row, room_index: int, state: int, sign: int, time: float) -> None:
    """Count a person into (+1) or out of (-1) a room."""
    if room_index == NONE:
        return
    room = room_at(plan, room_index)
    zone = zone_at(plan, room.zone)
    room.heads += sign
    change(plan, group.occupied, (group.home + sign > 0) - (group.home > 0), time)
    group.home += sign
    change(plan, zone.heads, sign, time)
    change(plan, group.heads, sign, time)
    if state == State.AWAKE:
        was_active = group.awake > 0
        room.awake += sign
        group.awake += sign
        change(plan, group.active, (group.awake > 0) - was_active, time)
        change(plan, zone.awake, sign, time)


@kernel
def _time_to_return(plan: Row, group: Row, time: float) -> float:
    soonest = NEVER
    for index in range(group.first_person, group.first_person + group.persons):
        soonest = min(soonest, person_at(plan, index).until)
    return soonest - time


@kernel
def _leave(plan: Row, group: Row, person: Row, room: Row, time: float) -> None:
    """The room's last waking occupant has left it or fallen asleep."""
    room.left = time
    if group.awake:  # Someone is about, so the leaver can judge only their own absence.
        room.absence_after = min(person.until, person.move_at) - time
    else:
        room.absence_after = _time_to_return(plan, group, time)
    actions.on_event(plan, room, Trigger.DEPARTURE.value, time)
    if not group.awake and room.absence_after >= group.closing_absence:
        for index in range(group.first_room, group.first_room + group.rooms):
            actions.close_up(plan, room_at(plan, index), time)


@kernel
def _arrive(plan: Row, room: Row, time: float) -> None:
    # A day's first arrival is the first after 04:00, so that a late night does not count as one.
    room.first_arrival = math.floor((time - 240.0) / DAY_MIN) > math.floor((room.arrived - 240.0) / DAY_MIN)
    room.absence_before = time - room.left
    room.arrived = time
    actions.on_event(plan, room, Trigger.ARRIVAL.value, time)


@kernel
def move_next_person(plan: Row, group: Row) -> None:
    """Carry out the group's next event: someone arrives, leaves, wakes, sleeps or changes room."""
    time = group.next_move
    index = group.first_person
    while min(person_at(plan, index).until, person_at(plan, index).move_at) > time:
        index += 1
    person = person_at(plan, index)
    old_state, old_room = person.state, person.room
    if person.until <= time:
        person.state = person.next_state
        _next_change(plan, group, person, time)
    person.room = _choose_room(plan, group, person, old_state == State.ASLEEP, time)
    _count(plan, group, old_room, old_state, -1, time)
    _count(plan, group, person.room, person.state, 1, time)
    _follow_habit(plan, group, time)
    if group.appliances:
        appliances.follow_people(plan, group, time)
    if group.reactive and (person.room != old_room or person.state != old_state):
        if old_state == State.AWAKE and room_at(plan, old_room).awake == 0:
            _leave(plan, group, person, room_at(plan, old_room), time)
        if person.state == State.AWAKE and room_at(plan, person.room).awake == 1:
            _arrive(plan, room_at(plan, person.room), time)
    _schedule_group(plan, group)
