"""A home in a building: a different household in each copy, and what they do to its zones."""

from occusim.errors import InputError
from occusim.kernel.layout import Signal
from occusim.occupants import standards
from occusim.occupants.appliances import USES, Fittings, Slot, active_share, calibrate, ratio
from occusim.occupants.building import Load, Zone
from occusim.occupants.calendar import Calendar
from occusim.occupants.crowds import drive_people
from occusim.occupants.devices import add_room, drive_devices, fit_devices, tie_loads
from occusim.occupants.households import Dwelling, Room, add_household, size_shares
from occusim.occupants.metered import add_metered, without_metered
from occusim.occupants.plan import Activity, PlanWriter, name_key
from occusim.occupants.scenario import Home
from occusim.occupants.uses import MAX_HOUSEHOLD, head_count, is_slept_in, room_kind

# Our assumptions: how waking time outside one's own bedroom is shared between rooms.
ROOM_WEIGHTS = {"living": 6.0, "kitchen": 2.5, "study": 1.0, "other": 2.5, "service": 0.4, "bedroom": 0.0}
AREA_PER_BEDROOM_M2 = 45.0


def _dwelling(home: Home, zones: list[Zone], calendar: Calendar) -> Dwelling:
    people = float(head_count(zones, calendar).max())
    if people > MAX_HOUSEHOLD and home.size is None:
        raise InputError(
            f"{', '.join(zone.name for zone in zones)} hold up to {people:.0f} people, too many for one home. "
            "Give each home its own [[homes]] entry, or set its size."
        )
    kinds = [room_kind(zone) for zone in zones]
    if "bedroom" not in kinds and len(zones) > 1:
        # Where every room has the same schedule, the largest is the living room and the rest are bedrooms.
        slept_in = [kind == "other" and is_slept_in(zone, calendar) for zone, kind in zip(zones, kinds, strict=True)]
        kinds = ["bedroom" if sleeps else kind for sleeps, kind in zip(slept_in, kinds, strict=True)]
        if all(slept_in):
            kinds[max(range(len(zones)), key=lambda index: zones[index].floor_area_m2)] = "living"
    total = sum(ROOM_WEIGHTS[kind] for kind in kinds) or 1.0
    return Dwelling(home, size_shares(home, people), tuple(Room(kind, ROOM_WEIGHTS[kind] / total) for kind in kinds))


class _HomeLoads:
    """Runs the zones' lights and equipment by the household's lamps and appliances."""

    def __init__(self, writer: PlanWriter, zones: list[Zone], dwelling: Dwelling) -> None:
        self._writer, self._zones, self._dwelling, home = writer, zones, dwelling, dwelling.home
        self.channels: dict[Slot, int] = {}
        self.watts: dict[str, float] = {}
        self.fittings: Fittings | None = None
        area = sum(zone.floor_area_m2 for zone in zones)
        named = sum(room.kind == "bedroom" for room in dwelling.rooms)
        bedrooms = home.bedrooms or named or min(max(round(area / AREA_PER_BEDROOM_M2), 1), 5)
        hourly = standards.hourly_means(home, area, bedrooms, dwelling.mean_size)
        lit = home.lights == "daylight" and any(zone.lights for zone in zones)
        equipped = home.equipment == "appliances" and any(zone.equipment for zone in zones)
        hourly = {
            name: hourly[name] for name in USES if name != "hot_water" and (lit if name == "lighting" else equipped)
        }
        self._metered = home.appliances if equipped else None
        self._metered_channel = 0
        hourly = without_metered(hourly, self._metered)
        self._means = {name: float(values.mean()) for name, values in hourly.items()}
        if hourly:
            self.fittings, self._levels = calibrate(writer, dwelling, hourly)
        if lit:
            self._drive_lights()
        if equipped:
            self._drive_equipment()

    def add(self, first_room: int) -> dict[str, int]:
        """Add one household's lamps and appliances, and return its group's fields."""
        fields = self.fittings.add(first_room, self.channels, self.watts) if self.fittings else {}
        if self._metered is None:
            return fields
        channels = dict.fromkeys(self._metered.appliances, self._metered_channel)
        return add_metered(self._writer, self._metered, channels, self._dwelling, fields)

    def _mean(self, load: Load) -> float:
        return float(self._writer.calendar.schedule(load.schedule).mean())

    def _modelled_watts(self, control: str) -> float:
        return sum(load.level * self._mean(load) for zone in self._zones for load in getattr(zone, control))

    def _drive_lights(self) -> None:
        """One factor for the whole home, so that light is used where its people are."""
        home, copies = self._dwelling.home, self._zones[0].multiplier
        wanted = self._means["lighting"] if home.energy == "standard" else self._modelled_watts("lights")
        rooms = list(enumerate(self._zones))
        usual = sum(
            self._levels["lighting", i] * load.level * self._mean(load) for i, zone in rooms for load in zone.lights
        )
        self.watts["lighting"] = 1.0
        for index, zone in rooms:
            channel = self.channels["lighting", index] = self._writer.channel()
            for load in zone.lights:
                scale = ratio(wanted, usual) * self._mean(load) / copies
                self._writer.output(zone.name, "lights", load, Signal.SCALED, channel=channel, scale=scale)

    def _drive_equipment(self) -> None:
        """Appliances go to the kitchen or living room, and plug loads to all rooms. Each object keeps its mean."""
        zones, rooms, copies = self._zones, self._dwelling.rooms, self._zones[0].multiplier
        equipped = [index for index, zone in enumerate(zones) if zone.equipment]
        own = {index: self._writer.channel() for index in equipped}
        plugs, appliance_w = self._writer.channel(), dict.fromkeys(equipped, 0.0)
        for name in (name for name in self._means if name != "lighting"):
            self.watts[name] = ratio(self._means[name], self._levels[name, 0])
            host = max(equipped, key=lambda index: (rooms[index].kind == USES[name].room, rooms[index].weight))
            self.channels[name, 0] = own[host] if USES[name].room else plugs
            appliance_w[host] += self._means[name] if USES[name].room else 0.0
        if self._metered:
            host = max(equipped, key=lambda index: (rooms[index].kind == "kitchen", rooms[index].weight))
            self._metered_channel = own[host]
            appliance_w[host] += sum(each.mean_w for each in self._metered.appliances.values())
        total_w, area = (
            sum(appliance_w.values()) + self._means["plug_loads"],
            sum(zones[i].floor_area_m2 for i in equipped),
        )
        factor = ratio(total_w, self._modelled_watts("equipment")) if self._dwelling.home.energy == "standard" else 1.0
        for index in equipped:
            share = zones[index].floor_area_m2 / area if area else 1 / len(equipped)
            for load in zones[index].equipment:
                scale = ratio(
                    factor * self._mean(load) / copies, appliance_w[index] + share * self._means["plug_loads"]
                )
                parts = {"channel": own[index], "scale": scale, "other": plugs, "other_scale": scale * share}
                self._writer.output(zones[index].name, "equipment", load, Signal.SCALED, **parts)


def add_home(writer: PlanWriter, zones: list[Zone], home: Home) -> None:
    """A different household in each copy of the home."""
    calendar, copies = writer.calendar, zones[0].multiplier
    # The first bedroom is the adults', so the one modelled with most people goes first.
    zones = sorted(zones, key=lambda zone: (-sum(load.level for load in zone.people), zone.name.upper()))
    dwelling = _dwelling(home, zones, calendar)
    rows = [writer.zone(zone, "home") for zone in zones]
    fittings = [fit_devices(writer, row, home) for row in rows]
    loads, active, habit_channel = _HomeLoads(writer, zones, dwelling), writer.channel(), writer.channel()
    for copy in range(copies):
        rooms = [
            add_room(writer, row, fitted, is_bedroom=room.kind == "bedroom", weight=room.weight)
            for row, fitted, room in zip(rows, fittings, dwelling.rooms, strict=True)
        ]
        appliances = loads.add(rooms[0])
        name = name_key(min(zone.name.upper() for zone in zones), "household", copy)
        fields = {"reactive": any(fittings), "active": active, "setpoint_channel": habit_channel}
        add_household(writer, dwelling, name, rooms[0], **fields, **appliances)
    for row, fitted in zip(rows, fittings, strict=True):
        zone = row.zone
        writer.output(zone.name, "awake", None, Signal.SCALED, channel=row.awake, scale=1 / copies)
        drive_people(writer, row)
        for load in zone.people:
            writer.output(
                zone.name, "activity", Activity(load), Signal.ACTIVITY, channel=row.heads, scale=1, other=row.awake
            )
        drive_devices(writer, row, home, fitted, habit_channel if home.setpoints else None)
        for control in ("lights", "equipment", "hot_water"):
            if getattr(home, control) != "tied" or not getattr(zone, control):
                continue
            if not dwelling.mean_size:
                for load in getattr(zone, control):
                    writer.output(zone.name, control, load, Signal.SCALED)
                continue
            expected = active_share(writer, dwelling)[
                calendar.per_step(calendar.day_off).astype(int), calendar.clock_hours()
            ]
            tie_loads(writer, row, control, active, 1 / copies, expected)
