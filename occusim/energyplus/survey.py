"""Survey a model: what can be driven in each zone, and why the rest cannot."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from idfkit import IDFObject

from occusim.energyplus.document import SCHEDULE_TYPES, Document, by_name, key, members, number, objects, text
from occusim.energyplus.geometry import Geometry
from occusim.errors import InputError, suggestion
from occusim.occupants.building import CONTROLS, Load, Setpoint, Vent, Zone

LOAD_TYPES = {
    "People": "people",
    "Lights": "lights",
    "ElectricEquipment": "equipment",
    "GasEquipment": "equipment",
    "OtherEquipment": "equipment",
    "WaterUse:Equipment": "hot_water",
}
SETPOINT_TYPES = {
    "ThermostatSetpoint:SingleHeating": {"heating": "setpoint_temperature_schedule_name"},
    "ThermostatSetpoint:SingleCooling": {"cooling": "setpoint_temperature_schedule_name"},
    "ThermostatSetpoint:DualSetpoint": {
        "heating": "heating_setpoint_temperature_schedule_name",
        "cooling": "cooling_setpoint_temperature_schedule_name",
    },
}
OPENING_TYPE = "ZoneVentilation:WindandStackOpenArea"
_LEAST_DEADBAND_K = 0.5
_CUTOUT = "temperature_difference_between_cutout_and_setpoint"
_MISSING = {
    "people": "it has no People object with anyone in it",
    "lights": "it has no Lights object",
    "equipment": "it has no electric, gas or other equipment",
    "hot_water": "it has no WaterUse:Equipment",
    "heating": "it has no heating thermostat",
    "cooling": "it has no cooling thermostat",
    "windows": "it has no outside window",
    "blinds": "it has no outside window",
}

Actuator = tuple[str, str, str]  # Component type, control type, key.


def schedule_field(object_type: str) -> str:
    special = {"People": "number_of_people_schedule_name", "WaterUse:Equipment": "flow_rate_fraction_schedule_name"}
    return special.get(object_type, "schedule_name")


def place_field(object_type: str) -> str:
    return "zone_name" if object_type == "WaterUse:Equipment" else "zone_or_zonelist_or_space_or_spacelist_name"


def ems_actuators(document: Document) -> list[Actuator]:
    """The actuators that the model's own EMS or external interface drives."""
    types = (
        "EnergyManagementSystem:Actuator",
        "ExternalInterface:Actuator",
        "ExternalInterface:FunctionalMockupUnitImport:To:Actuator",
        "ExternalInterface:FunctionalMockupUnitExport:To:Actuator",
    )
    fields = ("actuated_component_type", "actuated_component_control_type", "actuated_component_unique_name")
    return [(key(item, fields[0]), key(item, fields[1]), key(item, fields[2])) for item in objects(document, *types)]


def uses_airflow_network(document: Document) -> bool:
    controls = objects(document, "AirflowNetwork:SimulationControl")
    return bool(controls) and key(controls[0], "airflownetwork_control").startswith("MULTIZONE")


def network_openings(document: Document, zone: Zone) -> list[IDFObject]:
    """The zone's windows that the airflow network can open."""
    kinds = ("SimpleOpening", "DetailedOpening", "HorizontalOpening")
    components = by_name(document, *(f"AirflowNetwork:MultiZone:Component:{kind}" for kind in kinds))
    names = {window.name.upper() for window in zone.windows}
    surfaces = objects(document, "AirflowNetwork:MultiZone:Surface")
    return [s for s in surfaces if key(s, "surface_name") in names and key(s, "leakage_component_name") in components]


def shading_controls(document: Document, zone: Zone) -> list[IDFObject]:
    return [item for item in objects(document, "WindowShadingControl") if key(item, "zone_name") == zone.name.upper()]


@dataclass(frozen=True)
class Place:
    """A zone or space that an object applies to."""

    name: str
    zone: str
    area_m2: float


class Places:
    """Expands the name of a zone, space, zone list or space list."""

    def __init__(self, document: Document, geometry: Geometry) -> None:
        self._named: dict[str, list[Place]] = {}
        zones = {
            name: Place(str(zone.name), name, geometry.zone_area(name))
            for name, zone in by_name(document, "Zone").items()
        }
        spaces = {
            name: Place(str(space.name), key(space, "zone_name"), geometry.space_area(name))
            for name, space in by_name(document, "Space").items()
            if key(space, "zone_name") in zones
        }
        # Where names clash, the engine prefers a zone, then a space, a zone list and a space list.
        for kind, places in (("space", spaces), ("zone", zones)):
            for name, item in by_name(document, f"{kind.title()}List").items():
                listed = (member.upper() for member in members(item, f"{kind}s", f"{kind}_name"))
                self._named[name] = [places[member] for member in listed if member in places]
        self.lists = self._named.keys() - zones.keys() - spaces.keys()
        self._named |= {name: [place] for name, place in (spaces | zones).items()}

    def of(self, item: IDFObject, *fields: str) -> list[Place]:
        name = text(item, *fields)
        if name.upper() not in self._named:
            raise InputError(
                f"{item.obj_type} {item.name!r} is in {name!r}, but the model has no such zone, space or list. "
                + (suggestion(name, self._named) if self._named else "Is the file cut short?")
            )
        return self._named[name.upper()]


class ZoneSurvey:
    """The model's zones. `claimed` are actuators that a Python controller drives."""

    def __init__(self, document: Document, claimed: Iterable[Actuator] = ()) -> None:
        self._document = document
        geometry = Geometry(document)
        self.places = Places(document, geometry)
        self._schedules = by_name(document, *SCHEDULE_TYPES)
        claimed = list(claimed)
        actuators = (*ems_actuators(document), *claimed)
        self._controlled = {(control.upper(), name.upper()) for _, control, name in actuators}
        self._drivers = {(kind, name): "the model's own EMS" for kind, _, name in ems_actuators(document)}
        self._drivers |= {(kind.upper(), name.upper()): "a Python controller" for kind, _, name in claimed}
        windows = geometry.windows()
        self._zones = {
            name: Zone(
                str(zone.name),
                int(number(zone, "multiplier", 1)),
                geometry.zone_area(name),
                geometry.is_above_ground(name),
                windows=windows[name],
            )
            for name, zone in by_name(document, "Zone").items()
        }
        if not self._zones:
            raise InputError("The model has no Zone object. Is the file cut short?")
        for group in objects(document, "ZoneGroup"):
            for place in self.places.of(group, "zone_list_name"):
                self._zones[place.zone].multiplier *= int(number(group, "zone_list_multiplier", 1))
        for item in objects(document, *LOAD_TYPES):
            self._add_load(item)
        for thermostat in objects(document, "ZoneControl:Thermostat"):
            self._add_thermostat(thermostat)
        for kind in (kind for kind in document.collections if kind.startswith("HVACTemplate:Zone:")):
            for item in objects(document, kind):
                if zone := self._zones.get(key(item, "zone_name")):
                    reason = "its thermostat is an HVACTemplate; expand the templates first"
                    zone.withheld += [
                        (control, reason) for control in ("heating", "cooling") if not getattr(zone, control)
                    ]
        for zone in self._zones.values():
            self._conclude(zone)

    @property
    def zones(self) -> list[Zone]:
        return list(self._zones.values())

    def _schedule_obstacle(self, name: str, user: IDFObject) -> str:
        schedule = self._schedules.get(name.upper())
        if schedule is None:
            external = [kind for kind in self._document.collections if kind.startswith("ExternalInterface")]
            if name.upper() in by_name(self._document, *external):
                return "an external interface drives its schedule"
            raise InputError(
                f"{user.obj_type} {user.name!r} uses the schedule {name!r}, which the model does not have. "
                + (suggestion(name, (str(s.name) for s in self._schedules.values())) if self._schedules else "")
            )
        driver = self._drivers.get((schedule.obj_type.upper(), name.upper()))
        return f"{driver} drives its schedule" if driver else ""

    def _driver(self, kinds: Iterable[str], names: Iterable[str]) -> str:
        found = (self._drivers.get((kind.upper(), name.upper())) for name in names for kind in kinds)
        return next((f"{driver} drives it" for driver in found if driver), "")

    def _list_obstacle(self, item: IDFObject, *fields: str) -> str:
        """An object for a list is split by member, which would break references to it by name."""
        if key(item, *fields) in self.places.lists:
            for user in self._document.get_referencing(item.name):
                if user.obj_type.startswith(("DemandManager", "FaultModel")):
                    return f"it covers a list of zones and a {user.obj_type} refers to it"
        return ""

    def _add_load(self, item: IDFObject) -> None:
        control, schedule = LOAD_TYPES[item.obj_type], text(item, schedule_field(item.obj_type))
        field = place_field(item.obj_type)
        if control == "hot_water" and not (schedule and text(item, field)):
            return
        # An actuator's key is the object's name, or that with a zone's or a space's name in front.
        keys = [name for kind, name in self._drivers if f" {name}".endswith(f" {item.name}".upper())]
        places = self.places.of(item, field)
        for place in places:
            own = [name for name in keys if self._is_key_of(name, item, place)]
            obstacle = (
                self._schedule_obstacle(schedule, item)
                or self._driver([item.obj_type], own)
                or self._list_obstacle(item, field)
            )
            everyone = sum(load.level for load in self._zones[place.zone].people)
            level = (
                _design_people(item, place.area_m2)
                if control == "people"
                else _design_watts(item, place.area_m2, everyone)
            )
            activity = text(item, "activity_level_schedule_name")
            if activity and self._schedule_obstacle(activity, item):
                activity = ""
            if obstacle:
                self._zones[place.zone].withheld.append((control, obstacle))
            elif level > 0 or control == "hot_water":
                load = Load(item.obj_type, str(item.name), place.name, schedule, level, activity)
                getattr(self._zones[place.zone], control).append(load)

    def _is_key_of(self, actuator_key: str, item: IDFObject, place: Place) -> bool:
        prefix = actuator_key.removesuffix(str(item.name).upper()).strip()
        space = by_name(self._document, "Space").get(prefix)
        return prefix in ("", place.name.upper()) or (
            space is not None and key(space, "zone_name") == place.name.upper()
        )

    def _setpoints(self, thermostat: IDFObject) -> Iterator[tuple[str, Setpoint, str]]:
        gap = _LEAST_DEADBAND_K + 2 * number(thermostat, _CUTOUT)
        for slot in range(1, 5):
            for kind, fields in SETPOINT_TYPES.items():
                item = by_name(self._document, kind).get(key(thermostat, f"control_{slot}_name"))
                if item and key(thermostat, f"control_{slot}_object_type") == kind.upper():
                    obstacle = next(
                        filter(None, (self._schedule_obstacle(text(item, f), item) for f in fields.values())), ""
                    )
                    for control, field in fields.items():
                        ceiling = text(item, fields["cooling"]) if control == "heating" and "cooling" in fields else ""
                        yield (
                            control,
                            Setpoint(str(thermostat.name), slot, field, text(item, field), ceiling, gap),
                            obstacle,
                        )

    def _add_thermostat(self, thermostat: IDFObject) -> None:
        setpoints = list(self._setpoints(thermostat))
        options = objects(self._document, "ZoneControl:Thermostat:OperativeTemperature")
        operative = {key(option, "thermostat_name") for option in options}
        by_comfort = {
            place.zone
            for item in objects(self._document, "ZoneControl:Thermostat:ThermalComfort")
            for place in self.places.of(item, "zone_or_zonelist_name")
        }
        for place in self.places.of(thermostat, "zone_or_zonelist_name"):
            zone = self._zones[place.zone]
            obstacle = (
                next((reason for _, _, reason in setpoints if reason), "")
                or self._list_obstacle(thermostat, "zone_or_zonelist_name")
                or ("a thermal comfort thermostat controls it" if place.zone in by_comfort else "")
                or ("" if setpoints else "one set-point serves both heating and cooling")
            )
            names = {str(thermostat.name).upper(), f"{zone.name} {thermostat.name}".upper()}
            zone.plain_thermostat = not names & operative and not number(thermostat, _CUTOUT)
            # Occupants' heating is kept under the model's cooling, which another driver could undercut.
            driven = {c for c in ("heating", "cooling") if (f"{c.upper()} SETPOINT", place.zone) in self._controlled}
            if "cooling" in driven and any(setpoint.ceiling for _, setpoint, _ in setpoints):
                driven.add("heating")
            for control in ("heating", "cooling"):
                reason = obstacle or (self._driver(["Zone Temperature Control"], [zone.name]) * (control in driven))
                if reason:
                    zone.withheld.append((control, reason))
                else:
                    getattr(zone, control).extend(setpoint for kind, setpoint, _ in setpoints if kind == control)

    def openings(self, zone: Zone) -> list[IDFObject]:
        """The model's own openable areas in the zone."""
        fields = ("zone_or_space_name", "zone_name")
        items = objects(self._document, OPENING_TYPE)
        return [item for item in items if self.places.of(item, *fields)[0].zone == zone.name.upper()]

    def _window_obstacle(self, zone: Zone) -> str:
        if uses_airflow_network(self._document):
            openings = network_openings(self._document, zone)
            names = [text(opening, "surface_name") for opening in openings]
            driver = self._driver(["AirFlow Network Window/Door Opening"], names)
            return driver if openings else "none of its windows is an opening of the AirflowNetwork"
        for opening in self.openings(zone):
            schedule = text(opening, "opening_area_fraction_schedule_name")
            if obstacle := self._driver(["Zone Ventilation"], [str(opening.name)]) or (
                schedule and self._schedule_obstacle(schedule, opening)
            ):
                return obstacle
        return ""

    def _blind_obstacle(self, zone: Zone) -> str:
        controls = shading_controls(self._document, zone)
        for control in controls:
            if key(control, "shading_control_type") != "ONIFSCHEDULEALLOWS":
                return f"its shading control is of the type {text(control, 'shading_control_type')}, not a schedule"
            if obstacle := self._schedule_obstacle(text(control, "schedule_name"), control):
                return obstacle
        if not controls and not any(window.takes_blind for window in zone.windows):
            return "its windows have a fixed shade or a construction that takes none"
        return self._driver(["Window Shading Control"], [window.name for window in zone.windows])

    def _conclude(self, zone: Zone) -> None:
        for control, find in (("windows", self._window_obstacle), ("blinds", self._blind_obstacle)):
            if zone.windows and (obstacle := find(zone)):
                zone.withheld.append((control, obstacle))
        if "windows" not in dict(zone.withheld) and zone.windows and not uses_airflow_network(self._document):
            zone.vents = [_vent(opening) for opening in self.openings(zone)]
        if "blinds" not in dict(zone.withheld) and zone.windows:
            zone.blind_schedules = [text(c, "schedule_name") for c in shading_controls(self._document, zone)]
        zone.withheld = list(dict.fromkeys(zone.withheld))
        reasons = dict(zone.withheld)
        for control in CONTROLS:
            if control in ("windows", "blinds"):
                blocked = control in reasons or not zone.windows
            else:
                blocked = not getattr(zone, control)
            if blocked:
                zone.obstacles[control] = reasons.get(control, _MISSING[control])
            elif "people" in zone.obstacles:
                zone.obstacles[control] = "nobody is simulated there"


def _vent(opening: IDFObject) -> Vent:
    """Temperature limits that can bite mean that the opening stands for people's windows."""
    scheduled = any(text(opening, name) for name in opening.data if name.endswith("temperature_schedule_name"))
    lowest = max(number(opening, f"minimum_{place}door_temperature", -100) for place in ("in", "out"))
    limited = scheduled or lowest > 0 or number(opening, "delta_temperature", -100) >= 0
    return Vent(str(opening.name), text(opening, "opening_area_fraction_schedule_name"), limited)


def _design_people(item: IDFObject, area_m2: float) -> float:
    method = key(item, "number_of_people_calculation_method")
    if method == "PEOPLE/AREA":
        return number(item, "people_per_floor_area") * area_m2
    if method == "AREA/PERSON":
        per_person = number(item, "floor_area_per_person")
        return area_m2 / per_person if per_person > 0 else 0.0
    return number(item, "number_of_people")


def _design_watts(item: IDFObject, area_m2: float, people: float) -> float:
    """The fields are named differently by type and by version."""
    method = key(item, "design_level_calculation_method")
    if method.endswith("/AREA"):
        return area_m2 * sum(number(item, name) for name in item.data if name.endswith("floor_area"))
    if method.endswith("/PERSON"):
        return people * (number(item, "watts_per_person") or number(item, "power_per_person"))
    return number(item, "lighting_level") or number(item, "design_level")
