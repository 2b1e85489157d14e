"""People who follow the model's own People schedules."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from occusim.kernel.layout import Presence, Signal
from occusim.occupants.building import Load, Zone
from occusim.occupants.calendar import Calendar, Floats
from occusim.occupants.devices import Fitting, add_room, tie_loads
from occusim.occupants.plan import PlanWriter, ZoneRow, name_key
from occusim.occupants.scenario import AsModelled
from occusim.occupants.uses import head_count

# Our assumptions.
LEFT_FOR_THE_DAY_MIN = 240.0
MOST_JITTER_MIN = 20.0
# Shifting a step of height h by a normal draw of s minutes moves an hourly mean by 0.4 h s / 60.
HOURLY_ERROR = 0.035
_PEOPLE_PER_GROUP = 8  # Without devices, groups only batch the work.


def _jitter_min(profile: Floats, calendar: Calendar) -> float:
    hourly = profile.reshape(-1, calendar.steps_per_hour).mean(axis=1)
    # An hour gains or loses at both of its ends.
    sharpest = max(float(np.abs(np.diff(hourly, 2)).max()), 1e-9)
    return min(MOST_JITTER_MIN, HOURLY_ERROR * 60 / 0.4 / sharpest)


def _peak(writer: PlanWriter, load: Load) -> float:
    """Some schedules hold head counts rather than fractions."""
    return max(float(writer.calendar.schedule(load.schedule).max()), 1.0)


def individuals(writer: PlanWriter, load: Load) -> Floats:
    """The share of days on which each of a People object's individuals exists: 1 for all but the last."""
    people = round(load.level * _peak(writer, load), 6)
    return np.minimum(people - np.arange(math.ceil(people)), 1.0)


def profile_presence(writer: PlanWriter, load: Load) -> dict[str, Any]:
    """The fields of a group that follows the People object's schedule."""
    calendar, peak = writer.calendar, _peak(writer, load)
    original = calendar.schedule(load.schedule)
    from_three = np.roll(original.reshape(-1, calendar.steps_per_day).mean(axis=0), -3 * calendar.steps_per_hour)
    return {
        "presence": Presence.PROFILE,
        "profile": writer.profile(original),
        "scale": 1 / peak,
        "jitter": _jitter_min(original / peak, calendar),
        "quiet_minute": 180 + np.argmin(from_three) * calendar.step_min,
    }


def add_crowd(
    writer: PlanWriter,
    row: ZoneRow,
    load: Load,
    shares: Floats,
    per_room: int,
    fittings: dict[str, Fitting],
    fields: dict[str, Any],
    team_fields: Callable[[int, int], dict[str, int]] = lambda _base, _first: {},
) -> None:
    """Put individuals into rooms, anew for each copy of the zone."""
    # A model that we have split by zone calls the object "<zone> <name>"; its people stay the same.
    name = re.sub(f"^({re.escape(load.place.upper())} )+", "", load.object_name.upper())
    for copy in range(row.zone.multiplier):
        base = name_key(load.place, name, copy)
        everyone = writer.people(
            base + np.arange(len(shares)), share=shares, agendas=fields["presence"] == Presence.WORKDAY
        )
        for first in range(0, len(shares), per_room):
            writer.rows.add(
                "group",
                name=base + first,
                first_person=everyone + first,
                persons=min(per_room, len(shares) - first),
                first_room=add_room(writer, row, fittings),
                rooms=1,
                reactive=bool(fittings),
                closing_absence=LEFT_FOR_THE_DAY_MIN,
                **fields,
                **team_fields(base, first),
            )


def follow_schedules(
    writer: PlanWriter, row: ZoneRow, per_room: int, fittings: dict[str, Fitting], **changes: Any
) -> None:
    """Give each of the zone's People objects individuals who keep its schedule's mean."""
    for load in row.zone.people:
        heads = writer.channel()
        fields = profile_presence(writer, load) | {"heads": heads} | changes
        add_crowd(writer, row, load, individuals(writer, load), per_room, fittings, fields)
        scale = 1 / (load.level * row.zone.multiplier)
        writer.output(row.zone.name, "occupancy", load, Signal.SCALED, channel=heads, scale=scale)


def drive_people(writer: PlanWriter, row: ZoneRow) -> None:
    """Share the zone's head count among its People objects."""
    scale = 1 / (row.zone.multiplier * sum(load.level for load in row.zone.people))
    for load in row.zone.people:
        writer.output(row.zone.name, "occupancy", load, Signal.SCALED, channel=row.heads, scale=scale)


def tie_to_head_count(writer: PlanWriter, row: ZoneRow, controls: list[str]) -> None:
    """Loads keep their mean if the head count keeps the model's, and fall if it is lower."""
    seats = sum(len(individuals(writer, load)) for load in row.zone.people)
    expected = np.clip(head_count([row.zone], writer.calendar) / seats, 0, 1)
    for control in controls:
        tie_loads(writer, row, control, row.heads, 1 / (seats * row.zone.multiplier), expected)


def add_as_modelled(writer: PlanWriter, zone: Zone, choice: AsModelled) -> None:
    """Individuals who keep the means of the zone's people, light and equipment schedules."""
    row = writer.zone(zone, "as-modelled")
    follow_schedules(writer, row, _PEOPLE_PER_GROUP, {})
    tie_to_head_count(writer, row, [control for control in ("lights", "equipment") if getattr(choice, control)])
