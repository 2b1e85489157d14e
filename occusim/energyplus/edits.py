"""Edit a model so that each of a plan's outputs has something of its own to drive.

Nearly every target gets a private copy of its schedule. The copy holds the original values until
it is actuated, so design days and warm-up, and with them all sizes, stay as they were.
"""

import re
from itertools import count

from idfkit import IDFObject

from occusim.energyplus.document import (
    SCHEDULE_TYPES,
    Document,
    ModelFile,
    add,
    by_name,
    clone,
    key,
    number,
    objects,
    text,
)
from occusim.energyplus.survey import (
    OPENING_TYPE,
    SETPOINT_TYPES,
    Actuator,
    ZoneSurvey,
    network_openings,
    place_field,
    schedule_field,
    shading_controls,
    uses_airflow_network,
)
from occusim.errors import InputError
from occusim.occupants.building import Load, Setpoint, Zone
from occusim.occupants.plan import Activity, Opening, Output

PREFIX = "occusim"
_LONGEST_NAME = 100  # EnergyPlus's limit.

# Our assumptions. One-sided airflow: 0.025 A v by wind and (0.6 / 3) A sqrt(g H dT / T) by stack effect.
WIND_EFFECTIVENESS = 0.025
STACK_DISCHARGE = 0.2
TALLEST_OPENING_M = 1.3
LARGEST_OPENING_PER_FLOOR_AREA = 0.05
ROLLER_BLIND = {
    "solar_transmittance": 0.15,
    "solar_reflectance": 0.6,
    "visible_transmittance": 0.15,
    "visible_reflectance": 0.6,
    "infrared_hemispherical_emissivity": 0.85,
    "infrared_transmittance": 0.0,
    "thickness": 0.001,
    "conductivity": 0.1,
}

# An actuator, and the factor from the output's value to the actuator's.
Drive = tuple[Actuator, float]


class Editor:
    """Makes the edits for one output at a time."""

    def __init__(self, document: Document, survey: ZoneSurvey) -> None:
        self._document, self._survey = document, survey
        self._zones = {zone.name: zone for zone in survey.zones}
        self._schedules = by_name(document, *SCHEDULE_TYPES)
        self._taken = {str(item.name).upper() for item in document.all_objects}
        self._parts: dict[tuple[str, str], dict[str, IDFObject]] = {}
        self._setpoints: dict[tuple[str, int], IDFObject] = {}
        self._blind_material = ""
        self._serials = count(1)
        self._originals: dict[str, str] = {}
        self.openable_m2: dict[str, float] = {}

    def connect(self, output: Output) -> list[Drive]:
        """Make the output's target drivable, and return what to actuate."""
        if output.target is None:
            return []
        zone, target = self._zones[output.zone], output.target
        if isinstance(target, Load):
            part = self._part(target.object_type, target.object_name, place_field(target.object_type), target.place)
            return [self._privatise(part, schedule_field(target.object_type), zone, output.name)]
        if isinstance(target, Activity):
            part = self._part("People", target.load.object_name, place_field("People"), target.load.place)
            drivable = target.load.activity_schedule
            return [self._privatise(part, "activity_level_schedule_name", zone, output.name)] if drivable else []
        if isinstance(target, Setpoint):
            return [self._privatise(self._setpoint(zone, target), target.field, zone, output.name)]
        if isinstance(target, Opening):
            return self._openings(zone, target.share, target.vents)
        return self._blinds(zone)

    def track_co2(self) -> None:
        """Make the engine balance carbon dioxide, which does not affect energy."""
        existing = objects(self._document, "ZoneAirContaminantBalance")
        balance = existing[0] if existing else add(self._document, "ZoneAirContaminantBalance")
        if key(balance, "carbon_dioxide_concentration") != "YES":
            balance.carbon_dioxide_concentration = "Yes"
            balance.outdoor_carbon_dioxide_schedule_name = self._constant("outdoor", "co2", 420.0).name

    def name(self, place: str, what: str) -> str:
        """A name for a new object, which nothing else has."""
        stem = f"{PREFIX} {place[: _LONGEST_NAME - len(PREFIX) - len(what) - 8]} {what}"
        candidates = (stem if index == 1 else f"{stem} {index}" for index in count(1))
        name = next(candidate for candidate in candidates if candidate.upper() not in self._taken)
        self._taken.add(name.upper())
        return name

    def _copy(self, item: IDFObject) -> IDFObject:
        """The copy's name says what it is a copy of, so that `without_occupants` can undo it after any editor."""
        names = (f"{PREFIX} {serial}: {item.name}"[:_LONGEST_NAME].strip() for serial in self._serials)
        name = next(name for name in names if name.upper() not in self._taken)
        self._originals[name] = str(item.name)
        return clone(self._document, item, name)

    def original_of(self, name: str) -> str:
        return self._originals[name]

    def _constant(self, place: str, what: str, value: float) -> IDFObject:
        name, limits = self.name(place, what), self.any_number()
        return add(self._document, "Schedule:Constant", name, schedule_type_limits_name=limits, hourly_value=value)

    def any_number(self) -> str:
        name = f"{PREFIX} any number"
        if name.upper() not in self._taken:
            self._taken.add(name.upper())
            add(self._document, "ScheduleTypeLimits", name)
        return name

    def _privatise(self, item: IDFObject, field: str, zone: Zone, what: str, factor: float = 1.0) -> Drive:
        if text(item, field):
            schedule = self._copy(self._schedules[key(item, field)])
        else:  # A blank schedule means "always on".
            schedule = self._constant(zone.name, what, 1.0)
        setattr(item, field, schedule.name)
        return _drive(schedule, factor)

    def _part(self, object_type: str, name: str, field: str, place: str) -> IDFObject:
        """The object's part in `place`. An object for a list is split, under the names the engine gives."""
        if (object_type, name) not in self._parts:
            item = by_name(self._document, object_type)[name.upper()]
            places = [place.name for place in self._survey.places.of(item, field)]
            if key(item, field) in self._survey.places.lists:
                self._document.removeidfobject(item)
                parts = {p: clone(self._document, item, f"{p} {name}", **{field: p}) for p in places}
                self._split_thermostat_options(name, places)
            else:
                parts = {places[0]: item}
            self._parts[object_type, name] = parts
        return self._parts[object_type, name][place]

    def _split_thermostat_options(self, thermostat: str, places: list[str]) -> None:
        kinds = ("ZoneControl:Thermostat:OperativeTemperature", "ZoneControl:Thermostat:TemperatureAndHumidity")
        for option in objects(self._document, *kinds):
            if key(option, "thermostat_name") == thermostat.upper():
                self._document.removeidfobject(option)
                for place in places:
                    clone(self._document, option, "", thermostat_name=f"{place} {thermostat}")

    def _setpoint(self, zone: Zone, target: Setpoint) -> IDFObject:
        """The zone's own copy of a set-point object, which many zones may share."""
        if (zone.name, target.control) not in self._setpoints:
            thermostat = self._part("ZoneControl:Thermostat", target.thermostat, "zone_or_zonelist_name", zone.name)
            kind = next(
                k for k in SETPOINT_TYPES if k.upper() == key(thermostat, f"control_{target.control}_object_type")
            )
            field = f"control_{target.control}_name"
            shared = by_name(self._document, kind)[key(thermostat, field)]
            own = self._copy(shared)
            setattr(thermostat, field, own.name)
            self._setpoints[zone.name, target.control] = own
        return self._setpoints[zone.name, target.control]

    def _openings(self, zone: Zone, share: float, vents: tuple[str, ...]) -> list[Drive]:
        document = self._document
        if uses_airflow_network(document):
            return [
                (
                    ("AirFlow Network Window/Door Opening", "Venting Opening Factor", text(surface, "surface_name")),
                    min(share, number(surface, "window_door_opening_factor_or_crack_factor", 1.0)),
                )
                for surface in network_openings(document, zone)
            ]
        schedule = self._constant(zone.name, "window", 0.0)
        drives, stated = [_drive(schedule)], [item for item in self._survey.openings(zone) if item.name in vents]
        fraction = "opening_area_fraction_schedule_name"
        # The occupants take over the model's openings: those stay shut, and twins without limits open.
        for opening in stated:
            twin = {
                f: v for f, v in opening.data.items() if v != "" and "temperature" not in f and "wind_speed" not in f
            }
            add(document, OPENING_TYPE, self.name(zone.name, "opening"), **(twin | {fraction: schedule.name}))
            drives.append(self._privatise(opening, fraction, zone, "modelled opening", factor=0.0))
        self.openable_m2[zone.name] = sum(number(opening, "opening_area") for opening in stated)
        if not stated:
            glazed = sum(window.area_m2 for window in zone.windows)
            area = min(share * glazed, LARGEST_OPENING_PER_FLOOR_AREA * zone.floor_area_m2 or glazed)
            height = sum(window.area_m2 * window.height_m for window in zone.windows) / glazed
            fields = {
                "zone_or_space_name" if document.version >= (22, 2) else "zone_name": zone.name,
                "opening_area": round(area, 4),
                fraction: schedule.name,
                "opening_effectiveness": WIND_EFFECTIVENESS,
                "effective_angle": 0.0,
                "height_difference": round(min(height, TALLEST_OPENING_M) / 2, 3),
                "discharge_coefficient_for_opening": STACK_DISCHARGE,
            }
            add(document, OPENING_TYPE, self.name(zone.name, "opening"), **fields)
            self.openable_m2[zone.name] = area
        return drives

    def _blinds(self, zone: Zone) -> list[Drive]:
        if controls := shading_controls(self._document, zone):
            return [self._privatise(control, "schedule_name", zone, "blind") for control in controls]
        if not self._blind_material:
            self._blind_material = add(
                self._document, "WindowMaterial:Shade", self.name("roller", "blind"), **ROLLER_BLIND
            ).name
        schedule = self._constant(zone.name, "blind", 0.0)
        add(
            self._document,
            "WindowShadingControl",
            self.name(zone.name, "blinds"),
            zone_name=zone.name,
            shading_control_sequence_number=1,
            shading_type="InteriorShade",
            shading_control_type="OnIfScheduleAllows",
            schedule_name=schedule.name,
            shading_control_is_scheduled="Yes",
            shading_device_material_name=self._blind_material,
            fenestration_surfaces=[{"fenestration_surface_name": w.name} for w in zone.windows if w.takes_blind],
        )
        return [_drive(schedule)]


def _drive(schedule: IDFObject, factor: float = 1.0) -> Drive:
    return (schedule.obj_type, "Schedule Value", str(schedule.name)), factor


_OUR_NAME = re.compile(
    rf"{PREFIX}( \d+: | column \d+$| any number$|_(column_\d+|target_\d+|day_type|copy|manager)$)", re.IGNORECASE
)
_COPY = re.compile(rf"{PREFIX} \d+: (.*)", re.IGNORECASE)


def without_occupants(model: ModelFile) -> ModelFile:
    """The model without any schedules that we wrote into it before."""
    if PREFIX not in model.text.casefold():
        return model
    document = model.parse()
    ours = [item for item in document.all_objects if _OUR_NAME.match(str(item.name))]
    if any(
        item.obj_type.startswith("ExternalInterface:") and PREFIX in str(item.name) for item in document.all_objects
    ):
        raise InputError(f"{model.path} already has occusim's FMU. Give the original model instead.")
    for item in ours:
        document.removeidfobject(item)
    originals = by_name(document, *SCHEDULE_TYPES, *SETPOINT_TYPES)
    for item in list(document.all_objects):
        for field, value in list(item.data.items()):
            if isinstance(value, str) and (copied := _COPY.match(value)):
                cut_short = (
                    name for name in originals if len(value) >= _LONGEST_NAME - 1 and name.startswith(copied[1].upper())
                )
                original = originals.get(copied[1].upper()) or originals.get(next(cut_short, ""))
                if original is None:
                    raise InputError(
                        f"{model.path} has occusim's schedules, but no longer the original {copied[1]!r} that "
                        f"{item.obj_type} {item.name!r} used. Start again from the original model."
                    )
                setattr(item, field, original.name)
    edited = model.with_document(document)
    return edited.with_text(edited.text.rstrip() + "\n") if ours else model
