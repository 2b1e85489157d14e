"""Which zones are homes and which are offices, from their names and their People schedules."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from occusim.errors import InputError, suggestion
from occusim.occupants.building import Zone
from occusim.occupants.calendar import Calendar, Floats
from occusim.occupants.scenario import Home, Office, Scenario

MAX_HOUSEHOLD = 12
_ROOM_WORDS = {
    "bedroom": r"(?:master[ _-]*)?(?:bed[ _-]*room|bed(?![a-z])|sleep)",
    "living": r"living(?:[ _-]*room)?|lounge|sitting(?:[ _-]*room)?|family[ _-]*room",
    "kitchen": r"kitchen|dining(?:[ _-]*room)?",
    "study": r"study",
    "service": r"bath(?:[ _-]*room)?|toilet|wc(?![a-z])|hall(?:way)?|landing|utility|laundry",
}
_COMMON_SPACE = re.compile(
    r"corridor|stair|stor(?:age|e(?!y))|toilet|restroom|lobby|cafe|banquet|gym|class|auditorium|retail|sale|mech|laundry"
    r"|plenum|data ?cent|exam|patient|librar|nurse|elevator|garage",
    re.IGNORECASE,
)
_DWELLING = re.compile(r"(?<![a-z])(apartment|apt|flat|unit|dwelling|house|home|guest ?room)(?![a-z])", re.IGNORECASE)
_STOREY = re.compile(
    r"(?<![a-z])(gf|ff|sf|ground|first|second|upper|lower|floor|storey|level|\w+stairs)(?![a-z])", re.IGNORECASE
)
# Names that say where a zone is, and not what it is for.
_PLACE_ONLY = re.compile(r"core|perim|zone|block|space|north|south|east|west|open", re.IGNORECASE)
SMALLEST_FLAT_M2 = 30.0


@dataclass(frozen=True)
class Uses:
    """Each occupied zone's use under a scenario."""

    homes: list[tuple[Home, list[Zone]]]
    offices: list[tuple[Office, Zone]]
    meeting_rooms: list[tuple[Office, Zone]]
    others: list[Zone]


def _room_word(zone: Zone) -> tuple[str, re.Match[str] | None]:
    for kind, pattern in _ROOM_WORDS.items():
        if match := re.search(pattern, zone.name, re.IGNORECASE):
            return kind, match
    return "other", None


def room_kind(zone: Zone) -> str:
    """One of "bedroom", "living", "kitchen", "study", "service" and "other"."""
    return _room_word(zone)[0]


def head_count(zones: Iterable[Zone], calendar: Calendar) -> Floats:
    """The model's own number of people at each step, without zone multipliers."""
    loads = [load for zone in zones for load in zone.people]
    return sum((load.level * calendar.schedule(load.schedule) for load in loads), np.zeros(calendar.steps))


def _night_and_day(zone: Zone, calendar: Calendar) -> tuple[float, float, float]:
    """Mean people in the small hours and in working hours, and the peak."""
    people, hours = head_count([zone], calendar), calendar.clock_hours()
    workday = calendar.per_step(~calendar.day_off if not calendar.day_off.all() else calendar.day_off)
    night, day = (people[(hours >= 2) & (hours < 4)], people[(hours >= 10) & (hours < 16) & workday.astype(bool)])
    return night.mean(), day.mean(), people.max()


def is_slept_in(zone: Zone, calendar: Calendar) -> bool:
    night, day, peak = _night_and_day(zone, calendar)
    return 0 < peak <= MAX_HOUSEHOLD and night >= 0.5 * peak and night >= 0.999 * day


def _is_office(zone: Zone, calendar: Calendar, some_are_named: bool) -> bool:
    if "office" in zone.name.casefold():
        return True
    if _COMMON_SPACE.search(zone.name) or _DWELLING.search(zone.name) or room_kind(zone) not in ("other", "study"):
        return False
    night, day, peak = _night_and_day(zone, calendar)
    in_use_by_day = day >= 0.4 * peak > 0 and night <= 0.25 * peak <= zone.floor_area_m2 / 16
    return in_use_by_day and (not some_are_named or bool(_PLACE_ONLY.search(zone.name)))


def _group_by_name(zones: list[Zone], side: str) -> list[list[Zone]]:
    """Rooms whose names agree before (or after) the room word, as in "Flat 2 Kitchen"."""
    groups = defaultdict(list)
    for zone in zones:
        if match := _room_word(zone)[1]:
            label = zone.name[: match.start()] if side == "before" else zone.name[match.end() :]
            if side == "after":  # "Bedroom 2 Flat A" belongs with "Kitchen Flat A".
                label = re.sub(r"^[\W_]*\d+(?=[\W_]+\w)", "", label)
            groups[re.sub(r"[\W_]+", " ", _STOREY.sub("", label)).strip().casefold(), zone.multiplier].append(zone)
    return [rooms for rooms in groups.values() if sum(room_kind(room) == "living" for room in rooms) == 1]


def _could_be_a_flat(zone: Zone, calendar: Calendar) -> bool:
    """Whether the zone, by its name or its size, is a whole dwelling rather than a room or a storey of one."""
    if room_kind(zone) != "other" or _COMMON_SPACE.search(zone.name) or not is_slept_in(zone, calendar):
        return False
    roomy = zone.floor_area_m2 >= SMALLEST_FLAT_M2 and head_count([zone], calendar).max() >= 1
    return not _STOREY.search(zone.name) and bool(_DWELLING.search(zone.name) or roomy)


def _is_one_home(zones: list[Zone], calendar: Calendar) -> bool:
    kinds = [room_kind(zone) for zone in zones]
    return (
        any(is_slept_in(zone, calendar) for zone in zones)
        and 2 * sum(_could_be_a_flat(zone, calendar) for zone in zones) <= max(len(zones) - 1, 2)
        and min(kinds.count("living"), kinds.count("kitchen")) <= 1
        and len({zone.multiplier for zone in zones}) == 1
        and head_count(zones, calendar).max() <= MAX_HOUSEHOLD
    )


def find_homes(zones: list[Zone], calendar: Calendar) -> list[list[Zone]]:
    """Flats named after their rooms; else the whole house; else each zone in which people sleep."""
    by_name = [
        [rooms for rooms in _group_by_name(zones, side) if any(is_slept_in(room, calendar) for room in rooms)]
        for side in ("before", "after")
    ]
    homes = max(by_name, key=lambda found: sum(map(len, found)))
    if len(homes) < 2 and _is_one_home(zones, calendar):
        return [zones]
    taken = {zone.name for rooms in homes for zone in rooms}
    rest = (zone for zone in zones if zone.name not in taken and room_kind(zone) in ("other", "living", "bedroom"))
    return homes + [[zone] for zone in rest if not _COMMON_SPACE.search(zone.name) and is_slept_in(zone, calendar)]


def find_offices(zones: list[Zone], calendar: Calendar) -> list[Zone]:
    """Zones called an office, or in use by day only, at 4 m² a person or more."""
    some_are_named = any("office" in zone.name.casefold() for zone in zones)
    return [zone for zone in zones if _is_office(zone, calendar, some_are_named)]


def check_zone_names(scenario: Scenario, zones: list[Zone]) -> None:
    """Refuse zones that do not exist, cannot hold occupants, or are named twice."""
    by_name = {zone.name.casefold(): zone for zone in zones}
    problems, seen = [], set()
    for entry in (*scenario.homes, *scenario.offices):
        for name in (*(entry.zones or ()), *getattr(entry, "meeting_zones", ())):
            zone = by_name.get(name.casefold())
            if zone is None:
                problems.append(f"the model has no zone {name!r}. {suggestion(name, (z.name for z in zones))}")
            elif not zone.can_drive("people"):
                problems.append(f"zone {name!r} cannot take occupants: {zone.obstacles['people']}.")
            elif zone.name in seen:
                problems.append(f"zone {name!r} is named twice; give it one use.")
            else:
                seen.add(zone.name)
    if problems:
        raise InputError(f"In the scenario {scenario.name!r}, " + "\nAlso, ".join(problems))


def assign_uses(scenario: Scenario, zones: list[Zone], calendar: Calendar) -> Uses:
    """Give named zones their stated use, then find homes and offices among the rest."""
    check_zone_names(scenario, zones)
    free = {zone.name.casefold(): zone for zone in zones if zone.can_drive("people")}
    uses = Uses([], [], [], [])
    for home in scenario.homes:
        if home.zones:
            rooms = [free.pop(name.casefold()) for name in home.zones]
            if len({zone.multiplier for zone in rooms}) > 1:
                raise InputError(f"The zones of one home need the same multiplier: {', '.join(home.zones)}.")
            uses.homes.append((home, rooms))
    for office in scenario.offices:
        uses.offices.extend((office, free.pop(name.casefold())) for name in office.zones or ())
        uses.meeting_rooms.extend((office, free.pop(name.casefold())) for name in office.meeting_zones)
    for home in scenario.homes:
        if home.zones is None:
            for rooms in find_homes(list(free.values()), calendar):
                uses.homes.append((home, [free.pop(zone.name.casefold()) for zone in rooms]))
    for office in scenario.offices:
        if office.zones is None:
            for zone in find_offices(list(free.values()), calendar):
                uses.offices.append((office, free.pop(zone.name.casefold())))
    if (scenario.homes or scenario.offices) and not (uses.homes or uses.offices):
        wanted = "a home (people sleep there)" if scenario.homes else "an office (in use by day only)"
        raise InputError(
            f"No zone looks like {wanted}. Run `occusim inspect` on the model, and name the zones in a "
            "scenario file, or use the scenario as-modelled."
        )
    uses.others.extend(free.values())
    return uses
