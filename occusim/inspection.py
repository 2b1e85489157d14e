"""What occupants could drive in a model."""

from dataclasses import dataclass
from pathlib import Path

from occusim.energyplus.bundled import bundled_weather
from occusim.energyplus.engine import Engine
from occusim.energyplus.foreign import ModelSource, model_file
from occusim.energyplus.setting import read_setting
from occusim.energyplus.weather import Weather
from occusim.occupants.building import CONTROLS
from occusim.occupants.scenario import Scenario
from occusim.occupants.uses import find_homes, find_offices


@dataclass(frozen=True)
class ZoneReport:
    """One zone. `home` numbers the home that the scenario "home" would put it in."""

    name: str
    multiplier: int
    floor_area_m2: float
    people: float
    home: int | None
    office: bool
    can_drive: list[str]
    cannot_drive: dict[str, str]


def inspect(
    idf: ModelSource, *, weather: str | Path | None = None, energyplus: str | Path | None = None
) -> list[ZoneReport]:
    """List what can be driven in each zone and why the rest cannot, for a model of any version from 9.6."""
    with Engine(energyplus) as engine:
        epw = Weather.read(weather or bundled_weather())
        setting = read_setting(engine, model_file(idf), epw, Scenario())
    occupied = [zone for zone in setting.survey.zones if zone.can_drive("people")]
    homes = find_homes(occupied, setting.calendar)
    home_of = {zone.name: number for number, rooms in enumerate(homes, start=1) for zone in rooms}
    offices = {zone.name for zone in find_offices(occupied, setting.calendar)}
    return [
        ZoneReport(
            name=zone.name,
            multiplier=zone.multiplier,
            floor_area_m2=zone.floor_area_m2,
            people=sum(load.level for load in zone.people),
            home=home_of.get(zone.name),
            office=zone.name in offices,
            can_drive=[control for control in CONTROLS if zone.can_drive(control)],
            cannot_drive=zone.obstacles,
        )
        for zone in setting.survey.zones
    ]
