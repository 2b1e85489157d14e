"""Connect a plan's readings to the engine's variables, and its outputs to actuators."""

from collections.abc import Iterator
from dataclasses import dataclass

from occusim.energyplus.document import Document
from occusim.energyplus.edits import Editor
from occusim.energyplus.jobs import Actuation, Sensor
from occusim.energyplus.survey import ZoneSurvey
from occusim.occupants.building import Zone
from occusim.occupants.plan import SITE, Plan, Reading

# Our assumptions: lumens per watt of sunlight, and the loss in glass at an angle, in frames and in dirt.
LUMINOUS_EFFICACY = 110.0
GLAZING_LOSS_FACTOR = 0.8

_SITE_VARIABLES = {
    "temp_outdoor": ("Site Outdoor Air Drybulb Temperature",),
    "humidity_outdoor": ("Site Outdoor Air Relative Humidity",),
    "wind_speed": ("Site Wind Speed",),
    "rain": ("Site Rain Status",),
    "illuminance_outdoor": ("Site Exterior Horizontal Sky Illuminance", "Site Exterior Horizontal Beam Illuminance"),
    "solar_outdoor": ("Site Diffuse Solar Radiation Rate per Area",),
}
_ZONE_VARIABLES = {
    "temp_air": "Zone Mean Air Temperature",
    "temp_radiant": "Zone Mean Radiant Temperature",
    "humidity": "Zone Air Relative Humidity",
    "co2": "Zone Air CO2 Concentration",
}
_SUN_ON_WINDOW = "Surface Outside Face Incident Solar Radiation Rate per Area"
_BEAM_ON_WINDOW = "Surface Outside Face Incident Beam Solar Radiation Rate per Area"


@dataclass(frozen=True)
class Wiring:
    """The connections, and the area that each zone's windows open to."""

    sensors: tuple[Sensor, ...]
    actuations: tuple[Actuation, ...]
    openable_m2: dict[str, float]


def site_sensors(name: str, slot: int) -> Iterator[Sensor]:
    yield from (Sensor(slot, variable, "Environment") for variable in _SITE_VARIABLES[name])
    if name == "solar_outdoor":
        direct = "Site Direct Solar Radiation Rate per Area"
        yield Sensor(slot, direct, "Environment", times_sine_of="Site Solar Altitude Angle")


def _zone_sensors(reading: Reading, zone: Zone) -> Iterator[Sensor]:
    if reading.name in _ZONE_VARIABLES:
        yield Sensor(reading.slot, _ZONE_VARIABLES[reading.name], zone.name)
        return
    # Sun on the outside of the glass does not depend on the blinds, which differ from room to room.
    glazed = sum(window.area_m2 for window in zone.windows)
    for window in zone.windows:
        admitted = window.area_m2 * window.light_transmittance * GLAZING_LOSS_FACTOR
        if reading.name == "solar_window":
            yield Sensor(reading.slot, _SUN_ON_WINDOW, window.name, window.area_m2 / glazed)
        elif reading.name in ("solar_inside", "sun_direct"):
            variable = _BEAM_ON_WINDOW if reading.name == "sun_direct" else _SUN_ON_WINDOW
            yield Sensor(reading.slot, variable, window.name, admitted / glazed)
        else:
            per_floor = LUMINOUS_EFFICACY * admitted / max(zone.floor_area_m2, 1.0)
            yield Sensor(reading.slot, _SUN_ON_WINDOW, window.name, per_floor)


def wire(plan: Plan, document: Document, survey: ZoneSurvey) -> Wiring:
    """Edit `document` so that the plan can drive it."""
    editor = Editor(document, survey)
    zones = {zone.name: zone for zone in survey.zones}
    sensors = tuple(
        sensor
        for reading in plan.readings
        for sensor in (
            site_sensors(reading.name, reading.slot)
            if reading.zone == SITE
            else _zone_sensors(reading, zones[reading.zone])
        )
    )
    if any(reading.name == "co2" for reading in plan.readings):
        editor.track_co2()
    actuations = tuple(
        Actuation(index, actuator, factor)
        for index, output in enumerate(plan.outputs)
        for actuator, factor in editor.connect(output)
    )
    return Wiring(sensors, actuations, editor.openable_m2)
