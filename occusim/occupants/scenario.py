"""A scenario: who lives or works in which zones, and which models drive which devices."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from occusim.errors import InputError, suggestion
from occusim.files import read_text
from occusim.models.model import Model
from occusim.models.published import published_model
from occusim.models.schema import Schema, validated


def _model(value: Any, info: ValidationInfo) -> Any:
    """Turn a name or a file name into its model, and false into None."""
    if value is False or value is None or isinstance(value, dict):
        return value or None
    if value == "tied" and info.field_name == "lights":
        return value
    try:
        if isinstance(value, Path) or (isinstance(value, str) and value.lower().endswith(".json")):
            value = Model.load((info.context or {}).get("folder", Path()) / value)
        elif isinstance(value, str):
            value = published_model(value)
    except InputError as error:
        raise ValueError(str(error)) from None
    if not isinstance(value, Model):
        raise ValueError("give a model's name, a .json model file, or false")
    if value.device != info.field_name:
        raise ValueError(f"the model {value.name!r} operates {value.device}")
    return value


def _none_if_false(value: Any) -> Any:
    return None if value is False else value


ModelChoice = Annotated[Model | None, BeforeValidator(_model)]
LightsChoice = Annotated[Model | Literal["tied"] | None, BeforeValidator(_model)]
Celsius = Annotated[float, Field(ge=0, le=35)]


def _default(name: str | None) -> Any:
    return Field(default=name, validate_default=True)


class Habit(Schema):
    """Heating set-points [°C] while anyone is awake, while those at home sleep, and while all are away."""

    awake: Celsius
    asleep: Celsius
    away: Celsius
    share: float = Field(1.0, gt=0)


# Leidelmeijer and van Grieken 2005, Dutch homes, read from one implementation. The shares add up to 0.95.
DUTCH_HABITS = (
    {"share": 0.16, "awake": 18.5, "asleep": 15.0, "away": 18.5},
    {"share": 0.35, "awake": 20.0, "asleep": 15.0, "away": 19.5},
    {"share": 0.08, "awake": 20.0, "asleep": 11.0, "away": 19.5},
    {"share": 0.11, "awake": 20.0, "asleep": 14.5, "away": 15.0},
    {"share": 0.05, "awake": 21.0, "asleep": 20.5, "away": 21.0},
    {"share": 0.20, "awake": 21.5, "asleep": 15.5, "away": 21.5},
)


def _habits(value: Any) -> Any:
    if value == "leidelmeijer-2005":
        return DUTCH_HABITS
    if isinstance(value, str) or value is True:
        raise ValueError('give "leidelmeijer-2005", { awake = 20, asleep = 16, away = 15 }, or false')
    return (value,) if isinstance(value, dict | Habit) else value or ()


class AsModelled(Schema):
    """Zones that are neither a home nor an office: which of their own schedules become stochastic."""

    people: bool = True
    lights: bool = True
    equipment: bool = True


class Occupancy(Schema):
    """What homes and offices have in common. None (false in TOML) leaves a device as modelled."""

    zones: tuple[str, ...] | None = Field(None, min_length=1)
    windows: ModelChoice = None
    blinds: ModelChoice = _default("reinhart-2004-blinds")
    lights: LightsChoice = _default("reinhart-2004-lights")
    cooling: ModelChoice = None
    thermostat: ModelChoice = None
    equipment: Annotated[Literal["tied"] | None, BeforeValidator(_none_if_false)] = "tied"
    opening_share: float = Field(0.2, gt=0, le=1)
    frost_floor_c: Celsius = 7.0
    thermostat_range_k: float = Field(3.0, ge=0, le=10)


class Home(Occupancy):
    """One home made of `zones`, or every home in the building if `zones` is left out."""

    size: int | None = Field(None, ge=0, le=12)
    household: Literal["any", "working", "at-home"] = "any"
    holiday_nights: float = Field(18.0, ge=0, le=60)
    setpoints: Annotated[tuple[Habit, ...], BeforeValidator(_habits)] = _default("leidelmeijer-2005")
    windows: ModelChoice = _default("rijal-2007-windows")
    cooling: ModelChoice = _default("ren-2014-cooling")
    thermostat: ModelChoice = _default("kaspar-2024-thermostat")


class Office(Occupancy):
    """The office zones `zones`, or all that look like offices if `zones` is left out."""

    people_per_room: int = Field(2, ge=1, le=200)
    windows: ModelChoice = _default("haldi-2009-windows")


class Scenario(Schema):
    """The typed form of a scenario file."""

    version: Literal[1] = 1
    name: str = "scenario"
    as_modelled: AsModelled = Field(default_factory=AsModelled)
    homes: tuple[Home, ...] = ()
    offices: tuple[Office, ...] = ()

    @model_validator(mode="after")
    def _one_catch_all(self) -> Self:
        for label, entries in (("homes", self.homes), ("offices", self.offices)):
            if sum(entry.zones is None for entry in entries) > 1:
                raise ValueError(f"only one of the [[{label}]] may leave out its zones")
        return self


BUILT_IN: dict[str, dict[str, Any]] = {"as-modelled": {}, "home": {"homes": [{}]}, "office": {"offices": [{}]}}


def load_scenario(source: Scenario | str | Path) -> Scenario:
    """A built-in scenario by name, or the one in a TOML file."""
    if isinstance(source, Scenario):
        return source
    if isinstance(source, str) and source.casefold() in BUILT_IN:
        return Scenario(name=source.casefold(), **BUILT_IN[source.casefold()])
    path = Path(source)
    if not path.suffix and not path.is_file():
        raise InputError(f"{source} is no built-in scenario and no file. {suggestion(str(source), BUILT_IN)}")
    try:
        data = tomllib.loads(read_text(path, "scenario", limit=5_000_000))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "Write decimals with a point, and put Windows paths in single quotes."
        raise InputError(f"{path} is not valid TOML: {error}. {hint}") from None
    if not data:
        raise InputError(f"The scenario {path} is empty. Give it [[homes]], [[offices]] or [as_modelled].")
    return validated(Scenario, {"name": path.stem, **data}, str(path), folder=path.parent)
