"""What occupants need to know about a building, whatever program simulates it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

CONTROLS = ("people", "lights", "equipment", "hot_water", "heating", "cooling", "windows", "blinds")


@dataclass(frozen=True)
class Load:
    """The part of a People, Lights, equipment or water-use object that falls in one zone or space.

    `place` names that zone or space; `level` is its design head count or power [W].
    """

    object_type: str
    object_name: str
    place: str
    schedule: str
    level: float = 0.0
    activity_schedule: str = ""


@dataclass(frozen=True)
class Setpoint:
    """One schedule of a thermostat. Heating stays `gap_k` or more under the schedule `ceiling`."""

    thermostat: str
    control: int
    field: str
    schedule: str
    ceiling: str = ""
    gap_k: float = 0.0


@dataclass(frozen=True)
class Window:
    """An outside window. `area_m2` includes its multiplier."""

    name: str
    area_m2: float
    height_m: float
    light_transmittance: float
    takes_blind: bool


@dataclass(frozen=True)
class Vent:
    """An opening that the model has. With no schedule it is always open, unless temperatures limit it."""

    name: str
    schedule: str
    limited: bool


@dataclass
class Zone:
    """A zone and what may be driven in it. `obstacles` says why something may not."""

    name: str
    multiplier: int = 1
    floor_area_m2: float = 0.0
    above_ground: bool = False
    people: list[Load] = field(default_factory=list)
    lights: list[Load] = field(default_factory=list)
    equipment: list[Load] = field(default_factory=list)
    hot_water: list[Load] = field(default_factory=list)
    heating: list[Setpoint] = field(default_factory=list)
    cooling: list[Setpoint] = field(default_factory=list)
    windows: list[Window] = field(default_factory=list)
    vents: list[Vent] = field(default_factory=list)
    blind_schedules: list[str] = field(default_factory=list)
    # Whether the engine reports the heating set-point as given, rather than one derived from it.
    plain_thermostat: bool = True
    obstacles: dict[str, str] = field(default_factory=dict)
    # Controls that exist, but that something else drives or that we cannot reach.
    withheld: list[tuple[str, str]] = field(default_factory=list)

    def can_drive(self, control: str) -> bool:
        return control not in self.obstacles

    def schedules(self) -> Iterator[str]:
        """The names of the original schedules that a plan for this zone may read."""
        yield from (load.schedule for load in (*self.people, *self.lights, *self.equipment, *self.hot_water))
        yield from (setpoint.schedule for setpoint in (*self.heating, *self.cooling))
        yield from (setpoint.ceiling for setpoint in self.heating if setpoint.ceiling)
        yield from (vent.schedule for vent in self.vents if vent.schedule)
        yield from self.blind_schedules
