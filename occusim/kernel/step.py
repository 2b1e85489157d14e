"""The kernel's two calls. A host calls `start` once, then writes readings and calls `advance`."""

from occusim.kernel import actions, appliances, feelings, outputs, presence, senses, streams
from occusim.kernel.jit import alarm_at, behaviour_at, device_at, group_at, kernel, profile_at, room_at, segment_at
from occusim.kernel.layout import DAY_MIN, NEVER, Row


@kernel
def start(plan: Row, seed: int) -> None:
    """Draw every trait from `seed`. The plan must be a fresh copy."""
    plan.seed = seed
    plan.today = -1
    root = streams.derive(seed, 1)
    for index in range(plan.group_count):
        group = group_at(plan, index)
        group.key = streams.derive(root, group.name)
        for room_index in range(group.first_room, group.first_room + group.rooms):
            room = room_at(plan, room_index)
            room.group = index
            room.arrived = room.left = -DAY_MIN
            for device_index in range(room.first_device, room.first_device + room.devices):
                device = device_at(plan, device_index)
                device.key = streams.derive(group.key, device.name)
                device.habit = streams.uniform(group.key, behaviour_at(plan, device.behaviour).name)
                device.due, device.changed = NEVER, -DAY_MIN
        presence.start_group(plan, group)
    feelings.start(plan)


@kernel
def _live(plan: Row, group: Row, time: float, end: float) -> float:
    """Alternate between acting and moving until `end`. Returns when the group next needs attention."""
    while True:
        alarm = min(group.next_move, group.next_switch)
        until = min(alarm, end)
        if group.awake and group.reactive:
            for index in range(group.first_room, group.first_room + group.rooms):
                room = room_at(plan, index)
                if room.awake and until > time:
                    actions.during_presence(plan, room, time, until)
                    alarm = min(alarm, actions.next_look(plan, room))
        if until >= end:
            return float(alarm)
        if group.next_move <= group.next_switch:
            presence.move_next_person(plan, group)
        else:
            appliances.switch_next(plan, group)
        time = until


@kernel
def advance(plan: Row, minutes: float) -> None:
    """Live through the next `minutes` with the readings held, and set each output to its mean."""
    end = plan.time + minutes
    today = min(int(plan.time / DAY_MIN), plan.day_count - 1)
    if today != plan.today:
        senses.begin_day(plan, today)
    senses.note_weather(plan, minutes)
    if plan.remembers:
        senses.remember(plan, minutes)
    if plan.feeler_count:
        feelings.live(plan, minutes)
    for index in range(plan.group_count):
        alarm = alarm_at(plan, index)
        if alarm.time < end:
            alarm.time = _live(plan, group_at(plan, index), plan.time, end)
    outputs.finish_step(plan, minutes)
    plan.time = end


@kernel
def steady_until(plan: Row) -> float:
    """Until when no output can change, in a plan that takes no readings."""
    until: float = plan.end
    for index in range(plan.alarm_count):
        until = min(until, alarm_at(plan, index).time)
    for index in range(plan.profile_count):
        cursor = profile_at(plan, index).cursor
        while segment_at(plan, cursor).end <= plan.time:
            cursor += 1
        until = min(until, segment_at(plan, cursor).end)
    return until
