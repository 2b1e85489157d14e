"""Households, and the rooms that they live in."""

import math
from functools import cache

import numpy as np

from occusim.errors import InputError
from occusim.kernel.layout import AGENDA_ROWS, Household, Presence, Signal
from occusim.occupants.building import Zone
from occusim.occupants.calendar import Calendar, Floats
from occusim.occupants.devices import add_room, drive_devices, fit_devices, tie_loads
from occusim.occupants.plan import Activity, PlanWriter, name_key
from occusim.occupants.scenario import Home
from occusim.occupants.uses import MAX_HOUSEHOLD, head_count, is_slept_in, room_kind

# Our assumptions: how waking time outside one's own bedroom is shared between rooms.
ROOM_WEIGHTS = {"living": 6.0, "kitchen": 2.5, "study": 1.0, "other": 2.5, "service": 0.4, "bedroom": 0.0}
LARGEST_DRAWN_HOUSEHOLD = 7


def size_shares(mean: float) -> tuple[float, ...]:
    """The chance of each household size from 0 upwards.

    A whole number is taken at its word. A fraction is an average over many homes, so sizes
    spread around it: one adult, plus a binomial number of others.
    """
    if abs(mean - round(mean)) < 0.01:
        return (0.0,) * round(mean) + (1.0,)
    if mean < 1:
        return (1 - mean, mean)
    others = max(LARGEST_DRAWN_HOUSEHOLD, math.ceil(mean)) - 1
    chance = (mean - 1) / others
    return (0.0, *(math.comb(others, k) * chance**k * (1 - chance) ** (others - k) for k in range(others + 1)))


def _add_household(
    writer: PlanWriter, name: int, sizes: tuple[float, ...], household: str, holiday_nights: float, **fields: int
) -> None:
    members = np.arange(len(sizes) - 1)
    agendas = writer.rows.add("entry", AGENDA_ROWS * len(members)) + AGENDA_ROWS * members
    writer.rows.add(
        "group",
        name=name,
        presence=Presence.HOUSEHOLD,
        first_person=writer.people(name + members, agenda=agendas),
        persons=len(members),
        sizes=writer.numbers(sizes),
        household=Household[household.upper().replace("-", "_")],
        holiday_nights=holiday_nights,
        **fields,
    )


@cache
def _active_share(sizes: tuple[float, ...], household: str, holiday_nights: float) -> Floats:
    """The share of such households with someone awake at home, by (day off, hour), from a large sample."""
    calendar, households = Calendar.regular(days=70, steps_per_hour=1), 400
    writer = PlanWriter(calendar)
    row, active = writer.zone(Zone("sample"), "home"), writer.channel()
    for copy in range(households):
        room = add_room(writer, row, {})
        _add_household(writer, copy * 100, sizes, household, holiday_nights, first_room=room, rooms=1, active=active)
    writer.output("sample", "active", None, Signal.SCALED, channel=active, scale=1 / households)
    days = writer.finish().simulate(0)[0][:, -1].reshape(-1, 24)
    return np.array([days[~calendar.day_off].mean(axis=0), days[calendar.day_off].mean(axis=0)])


def _sizes(home: Home, zones: list[Zone], calendar: Calendar) -> tuple[float, ...]:
    mean = home.size if home.size is not None else float(head_count(zones, calendar).max())
    if mean > MAX_HOUSEHOLD:
        raise InputError(
            f"{', '.join(zone.name for zone in zones)} hold up to {mean:.0f} people, too many for one home. "
            "Give each home its own [[homes]] entry, or set its size."
        )
    return size_shares(mean)


def _layout(zones: list[Zone], calendar: Calendar) -> list[dict[str, float]]:
    """Which rooms are bedrooms, and each room's share of waking time."""
    kinds = [room_kind(zone) for zone in zones]
    if "bedroom" not in kinds and len(zones) > 1:
        kinds = ["bedroom" if is_slept_in(zone, calendar) else kind for zone, kind in zip(zones, kinds, strict=True)]
    total = sum(ROOM_WEIGHTS[kind] for kind in kinds) or 1.0
    return [{"is_bedroom": kind == "bedroom", "weight": ROOM_WEIGHTS[kind] / total} for kind in kinds]


def add_home(writer: PlanWriter, zones: list[Zone], home: Home) -> None:
    """A different household in each copy of the home."""
    calendar, copies = writer.calendar, zones[0].multiplier
    # The first bedroom is the adults', so the one modelled with most people goes first.
    zones = sorted(zones, key=lambda zone: (-sum(load.people for load in zone.people), zone.name.upper()))
    sizes, layout = _sizes(home, zones, calendar), _layout(zones, calendar)
    rows = [writer.zone(zone, "home") for zone in zones]
    fittings = [fit_devices(writer, row, home) for row in rows]
    active, habit_channel = writer.channel(), writer.channel()
    total_share = sum(habit.share for habit in home.setpoints)
    habits = writer.numbers(
        [habit.share / total_share for habit in home.setpoints]
        + [value for habit in home.setpoints for value in (habit.awake, habit.asleep, habit.away)]
    )
    for copy in range(copies):
        rooms = [
            add_room(writer, row, fitted, **place) for row, fitted, place in zip(rows, fittings, layout, strict=True)
        ]
        _add_household(
            writer,
            name_key(min(zone.name.upper() for zone in zones), "household", copy),
            sizes,
            home.household,
            home.holiday_nights,
            first_room=rooms[0],
            rooms=len(rooms),
            reactive=any(fittings),
            active=active,
            habits=habits,
            habit_count=len(home.setpoints),
            setpoint_channel=habit_channel,
        )
    for row, fitted in zip(rows, fittings, strict=True):
        zone = row.zone
        writer.output(zone.name, "awake", None, Signal.SCALED, channel=row.awake, scale=1 / copies)
        per_person = 1 / (copies * sum(load.people for load in zone.people))
        for load in zone.people:
            writer.output(zone.name, "occupancy", load, Signal.SCALED, channel=row.heads, scale=per_person)
            writer.output(
                zone.name, "activity", Activity(load), Signal.ACTIVITY, channel=row.heads, scale=1, other=row.awake
            )
        drive_devices(writer, row, home, fitted, habit_channel if home.setpoints else None)
        for control in ("lights", "equipment"):
            if getattr(home, control) == "tied":
                by_hour = _active_share(sizes, home.household, home.holiday_nights)
                expected = by_hour[calendar.per_step(calendar.day_off).astype(int), calendar.clock_hours()]
                tie_loads(writer, row, control, active, 1 / copies, expected)
