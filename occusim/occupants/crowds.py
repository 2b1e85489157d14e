"""People who follow the model's own People schedules: as-modelled zones and offices."""

import math

import numpy as np

from occusim.kernel.layout import Presence, Signal
from occusim.occupants.building import Load, Zone
from occusim.occupants.calendar import Calendar, Floats
from occusim.occupants.devices import Fitting, add_room, drive_devices, fit_devices, tie_loads
from occusim.occupants.plan import PlanWriter, ZoneRow, name_key
from occusim.occupants.scenario import AsModelled, Office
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


def _add_crowd(writer: PlanWriter, row: ZoneRow, load: Load, per_room: int, fittings: dict[str, Fitting]) -> int:
    """Turn one People object into individuals, and return how many there are per copy of the zone."""
    original = writer.calendar.schedule(load.schedule)
    peak = max(float(original.max()), 1.0)  # Some schedules hold head counts rather than fractions.
    people = round(load.people * peak, 6)
    shares = np.minimum(people - np.arange(math.ceil(people)), 1.0)
    heads = writer.channel()
    daily = original.reshape(-1, writer.calendar.steps_per_day).mean(axis=0)
    shared = {
        "presence": Presence.PROFILE,
        "rooms": 1,
        "reactive": bool(fittings),
        "heads": heads,
        "closing_absence": LEFT_FOR_THE_DAY_MIN,
        "profile": writer.profile(original),
        "scale": 1 / peak,
        "jitter": _jitter_min(original / peak, writer.calendar),
        "quiet_minute": np.argmin(np.roll(daily, -3 * writer.calendar.steps_per_hour)) * writer.calendar.step_min + 180,
    }
    for copy in range(row.zone.multiplier):
        base = name_key(load.place, load.object_name, copy)
        everyone = writer.people(base + np.arange(len(shares)), share=shares)
        for first in range(0, len(shares), per_room):
            persons = min(per_room, len(shares) - first)
            room = add_room(writer, row, fittings)
            writer.rows.add(
                "group", name=base + first, first_person=everyone + first, persons=persons, first_room=room, **shared
            )
    scale = 1 / (load.people * row.zone.multiplier)
    writer.output(row.zone.name, "occupancy", load, Signal.SCALED, channel=heads, scale=scale)
    return len(shares)


def _populate(writer: PlanWriter, row: ZoneRow, per_room: int, fittings: dict[str, Fitting], tied: list[str]) -> None:
    seats = sum(_add_crowd(writer, row, load, per_room, fittings) for load in row.zone.people)
    expected = np.clip(head_count([row.zone], writer.calendar) / seats, 0, 1)
    for control in tied:
        tie_loads(writer, row, control, row.heads, 1 / (seats * row.zone.multiplier), expected)


def add_as_modelled(writer: PlanWriter, zone: Zone, choice: AsModelled) -> None:
    """Individuals who keep the means of the zone's people, light and equipment schedules."""
    tied = [control for control in ("lights", "equipment") if getattr(choice, control)]
    _populate(writer, writer.zone(zone, "as-modelled"), _PEOPLE_PER_GROUP, {}, tied)


def add_office(writer: PlanWriter, zone: Zone, office: Office) -> None:
    """The same individuals, in small rooms that each have a share of the zone's devices."""
    row = writer.zone(zone, "office")
    fittings = fit_devices(writer, row, office)
    tied = [control for control in ("lights", "equipment") if getattr(office, control) == "tied"]
    _populate(writer, row, office.people_per_room, fittings, tied)
    drive_devices(writer, row, office, fittings, None)
