"""Office workers, in small rooms that each have a share of their zone's devices."""

from datetime import time

import numpy as np

from occusim.kernel.layout import Presence
from occusim.models.presence import Chains, Page, Routine
from occusim.occupants import crowds
from occusim.occupants.building import Load, Zone
from occusim.occupants.calendar import Calendar, Floats
from occusim.occupants.devices import Fitting, add_room, drive_devices, fit_devices
from occusim.occupants.households import chain_settings
from occusim.occupants.plan import PlanWriter, ZoneRow
from occusim.occupants.scenario import Office

# Our assumptions.
USUAL_HOURS = time(8, 30), time(17, 30)
LONGEST_DAY_MIN = 14 * 60
WORKING_DAYS = 260


def _working_hours(calendar: Calendar, load: Load, office: Office) -> Floats:
    """Each day's start and end on the clock: when the People schedule is at half its peak or more."""
    original = calendar.schedule(load.schedule).reshape(-1, calendar.steps_per_day)
    busy = (original >= 0.5 * original.max()) & (original > 0)
    steps = np.column_stack([busy.argmax(axis=1), calendar.steps_per_day - busy[:, ::-1].argmax(axis=1)])
    hours = (steps * calendar.step_min + 60 * calendar.dst[:, None]) * busy.any(axis=1)[:, None]
    if office.arrive is None and np.ptp(hours, axis=1).max() <= LONGEST_DAY_MIN:
        return np.asarray(hours)
    stated = (office.arrive or USUAL_HOURS[0], office.leave or USUAL_HOURS[1])
    return np.outer(~calendar.day_off, [60.0 * clock.hour + clock.minute for clock in stated])


def _add_routine(writer: PlanWriter, load: Load, office: Office, routine: Routine) -> int:
    home_days = routine.home_days if office.home_days is None else office.home_days
    absence_days = routine.absence_days if office.absence_days is None else office.absence_days
    return writer.rows.add(
        "routine",
        hours=writer.numbers(_working_hours(writer.calendar, load, office).ravel()),
        even_spread=routine.even_spread,
        team_size=routine.team_size,
        day_spread=routine.day_spread_min,
        habit_spread=routine.habit_spread_min,
        lunch_at=720.0,
        lunch_min=routine.lunch_min,
        lunch_spread=routine.lunch_spread_min,
        break_min=routine.break_min,
        stay_min=routine.stay_min,
        errand_min=routine.errand_min,
        indoors_share=routine.indoors_share,
        home_share=home_days / 5,
        absence_share=absence_days / WORKING_DAYS,
    )


def _follow_routine(
    writer: PlanWriter,
    row: ZoneRow,
    office: Office,
    routine: Routine,
    fittings: dict[str, Fitting],
    meeting_rooms: list[int],
) -> None:
    rooms = meeting_rooms or [add_room(writer, row, {}, counted=False)]

    def team_fields(base: int, first: int) -> dict[str, int]:
        team = base + first // max(routine.team_size, 1)
        return {"team": team, "meeting_room": rooms[team % len(rooms)]}

    for load in row.zone.people:
        fields = {"presence": Presence.WORKDAY, "settings": _add_routine(writer, load, office, routine)}
        shares = crowds.individuals(writer, load)
        crowds.add_crowd(writer, row, load, shares, office.people_per_room, fittings, fields, team_fields)


def _follow_chain(writer: PlanWriter, row: ZoneRow, chains: Chains, fittings: dict[str, Fitting]) -> None:
    """Fill the zone with as many rooms like the logged one as its design head count needs."""
    capacity = max(chains.sizes)
    rooms = max(round(sum(len(crowds.individuals(writer, load)) for load in row.zone.people) / capacity), 1)
    fields = {"presence": Presence.CHAIN, "settings": chain_settings(writer, chains)}
    crowds.add_crowd(writer, row, row.zone.people[0], np.ones(rooms * capacity), capacity, fittings, fields)


def add_offices(writer: PlanWriter, zones: list[Zone], meeting_zones: list[Zone], office: Office) -> None:
    """The workers in `zones`. They meet in `meeting_zones`, or else in their own zone."""
    process = getattr(office.presence, "process", None)
    meeting_rooms = []
    for zone in meeting_zones:
        row = writer.zone(zone, "meeting room")
        meeting_rooms.append(add_room(writer, row, {}))
        crowds.drive_people(writer, row)
        crowds.tie_to_head_count(writer, row, [name for name in ("lights", "equipment") if getattr(office, name)])
    for zone in zones:
        row = writer.zone(zone, "office")
        fittings = fit_devices(writer, row, office)
        if isinstance(process, Routine):
            _follow_routine(writer, row, office, process, fittings, meeting_rooms)
            crowds.drive_people(writer, row)
        elif isinstance(process, Chains):
            _follow_chain(writer, row, process, fittings)
            crowds.drive_people(writer, row)
        elif isinstance(process, Page):
            settings = writer.numbers([process.step_min, process.mobility])
            crowds.follow_schedules(
                writer, row, office.people_per_room, fittings, presence=Presence.PAGE, settings=settings
            )
        else:
            crowds.follow_schedules(writer, row, office.people_per_room, fittings)
        crowds.tie_to_head_count(
            writer, row, [name for name in ("lights", "equipment") if getattr(office, name) == "tied"]
        )
        drive_devices(writer, row, office, fittings, None)
