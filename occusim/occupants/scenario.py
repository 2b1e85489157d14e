"""A scenario: who lives or works in which zones, and which models drive which devices."""

from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from occusim.errors import InputError, suggestion
from occusim.models.appliances import SHIPPED as SHIPPED_APPLIANCES
from occusim.models.appliances import ApplianceModel, shipped_appliance_model
from occusim.models.comfort_model import SHIPPED, ComfortModel, shipped_comfort_model
from occusim.models.model import Device, Model
from occusim.models.presence import Chains, PresenceModel, Routine
from occusim.models.published import DUTCH_HABITS, published_model, published_presence
from occusim.models.schema import Schema, read_toml, validated


def _load_model(source: str | Path, folder: Path = Path()) -> Model:
    is_file = isinstance(source, Path) or source.lower().endswith(".json")
    return Model.load(folder / source) if is_file else published_model(str(source))


def _folder(info: ValidationInfo) -> Path:
    return (info.context or {}).get("folder", Path())


def _model(value: Any, info: ValidationInfo) -> Any:
    """Turn a name or a file name into its model, and false into None."""
    if value is False or value is None or isinstance(value, dict):
        return value or None
    if value in ("tied", "daylight") and info.field_name == "lights":
        return value
    try:
        value = _load_model(value, _folder(info)) if isinstance(value, str | Path) else value
    except InputError as error:
        raise ValueError(str(error)) from None
    if not isinstance(value, Model):
        raise ValueError("give a model's name, a .json model file, or false")
    if value.device != info.field_name:
        raise ValueError(f"the model {value.name!r} operates {value.device}")
    return value


def _safe(value: Any) -> Any:
    if isinstance(value, Model) and value.unsafe_because:
        raise ValueError(f"the model {value.name!r} is unsafe in a closed loop: {value.unsafe_because}")
    if isinstance(value, Model) and value.unsupplied:
        raise ValueError(
            f"the model {value.name!r} needs {', '.join(value.unsupplied)}, which no simulation supplies. Train it "
            'without them, or give each a "constant" under "inputs" in its file'
        )
    return value


def _presence(value: Any, info: ValidationInfo) -> Any:
    """Turn a name, a model file or a folder of time-use matrices into its model."""
    if not isinstance(value, str | Path) or value in ("as-modelled", "household"):
        return value
    path = _folder(info) / value
    try:
        if path.suffix.lower() == ".json":
            return PresenceModel.load(path)
        if path.is_dir():
            from occusim.models.time_use import load_time_use

            return load_time_use(path)
        return published_presence(str(value))
    except InputError as error:
        raise ValueError(str(error)) from None


def _clock(value: Any) -> Any:
    """A number is hours, where pydantic would take it for seconds."""
    if isinstance(value, int | float) or (isinstance(value, str) and value.strip().isdigit()):
        if not 0 <= float(value) < 24:
            raise ValueError('give a time such as "08:30"')
        return time(*divmod(int(60 * float(value) + 1e-6), 60))
    return value.zfill(5) if isinstance(value, str) else value


def _folded(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip().casefold()
    return None if value is False else value


Word = BeforeValidator(_folded)
ModelChoice = Annotated[Model | None, BeforeValidator(_model), AfterValidator(_safe)]
Clock = Annotated[time | None, BeforeValidator(_clock)]
Celsius = Annotated[float, Field(ge=0, le=35)]


def _default(name: str | None) -> Any:
    return Field(default=name, validate_default=True)


class Habit(Schema):
    """Heating set-points [°C] while anyone is awake, while those at home sleep, and while all are away."""

    awake: Celsius
    asleep: Celsius
    away: Celsius
    share: float = Field(1.0, gt=0)


def _habits(value: Any) -> Any:
    if value == "leidelmeijer-2005":
        return DUTCH_HABITS
    if value == "en-16798":
        return ({"awake": 20, "asleep": 20, "away": 16},)
    if isinstance(value, str) or value is True:
        raise ValueError('give "leidelmeijer-2005", "en-16798", { awake = 20, asleep = 16, away = 15 }, or false')
    return (value,) if isinstance(value, dict | Habit) else value or ()


class AsModelled(Schema):
    """Zones that are neither a home nor an office: which of their own schedules become stochastic."""

    people: bool = True
    lights: bool = True
    equipment: bool = True


def _comfort_model(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, str | Path):
        return value
    try:
        return shipped_comfort_model() if value == SHIPPED else ComfortModel.load(_folder(info) / value)
    except InputError as error:
        raise ValueError(str(error)) from None


class Comfort(Schema):
    """People with comfort models. `people` names some of the model's, or is "drawn" for draws from its population.

    An uncomfortable person takes the first of `actions` that can still help. The "personal" `control` keeps a zone
    where the expected share of people who want a change is within `tolerance` of the least possible.
    """

    model: Annotated[ComfortModel, BeforeValidator(_comfort_model)] = _default(SHIPPED)
    people: Annotated[tuple[str, ...], Field(min_length=1)] | Literal["drawn"] | None = None
    actions: tuple[Annotated[Literal["clothing", "window", "fan", "thermostat"], Word], ...] = (
        "clothing",
        "thermostat",
    )
    control: Annotated[Literal["fixed", "pmv", "personal"], Word] = "fixed"
    tolerance: float = Field(0.005, ge=0, le=1)

    @model_validator(mode="after")
    def _people_exist(self) -> Self:
        for name in set(self.names) - self.model.people.keys():
            raise ValueError(f"the model has no person {name!r}. {suggestion(name, self.model.people)}")
        if not self.names and self.model.pooled is None:
            raise ValueError("people can be drawn only from a pooled model")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        """The model's people who take part; none if they are drawn."""
        return () if isinstance(self.people, str) else self.people or tuple(self.model.people)

    @property
    def moves_setpoints(self) -> bool:
        return self.control != "fixed" or "thermostat" in self.actions


def _comfort(value: Any) -> Any:
    return (
        {}
        if value is True
        else None
        if value is False
        else {"model": value}
        if isinstance(value, str | Path | ComfortModel)
        else value
    )


class Occupancy(Schema):
    """What homes and offices have in common. None (false in TOML) leaves a device as modelled."""

    zones: tuple[str, ...] | None = Field(None, min_length=1)
    windows: ModelChoice = None
    blinds: ModelChoice = _default("reinhart-2004-blinds")
    cooling: ModelChoice = None
    thermostat: ModelChoice = None
    heater: ModelChoice = None
    fan: ModelChoice = None
    door: ModelChoice = None
    comfort: Annotated[Comfort | None, BeforeValidator(_comfort)] = None
    opening_share: float = Field(0.2, gt=0, le=1)
    frost_floor_c: Celsius = 7.0
    thermostat_range_k: float = Field(3.0, ge=0, le=10)


def load_appliance_model(source: ApplianceModel | str | Path, folder: Path = Path()) -> ApplianceModel:
    """The shipped appliance model by its name, or the one in a file."""
    if isinstance(source, ApplianceModel):
        return source
    return shipped_appliance_model() if source == SHIPPED_APPLIANCES else ApplianceModel.load(folder / source)


def _appliances(value: Any, info: ValidationInfo) -> Any:
    try:
        return load_appliance_model(value, _folder(info)) if isinstance(value, str | Path) else value or None
    except InputError as error:
        raise ValueError(str(error)) from None


class Home(Occupancy):
    """One home made of `zones`, or every home in the building if `zones` is left out."""

    size: int | None = Field(None, ge=0, le=12)
    household: Annotated[Literal["any", "working", "at-home"], Word] = "any"
    holiday_nights: float = Field(18.0, ge=0, le=60)
    presence: Annotated[PresenceModel | Literal["household"], BeforeValidator(_presence)] = "household"
    setpoints: Annotated[tuple[Habit, ...], BeforeValidator(_habits)] = _default("leidelmeijer-2005")
    windows: ModelChoice = _default("rijal-2007-windows")
    cooling: ModelChoice = _default("ren-2014-cooling")
    thermostat: ModelChoice = _default("kaspar-2024-thermostat")
    lights: Annotated[Model | Literal["daylight", "tied"] | None, BeforeValidator(_model), AfterValidator(_safe)] = (
        _default("reinhart-2004-lights")
    )
    equipment: Annotated[Literal["appliances", "tied"] | None, Word] = "appliances"
    appliances: Annotated[ApplianceModel | None, BeforeValidator(_appliances)] = None
    hot_water: Annotated[Literal["tied"] | None, Word] = "tied"
    standard: Annotated[Literal["resnet-301", "en-16798-apartment", "en-16798-detached"], Word] = "resnet-301"
    energy: Annotated[Literal["model", "standard"], Word] = "model"
    lamps: Annotated[Literal["led", "fluorescent", "incandescent", "reference"], Word] = "led"
    bedrooms: int | None = Field(None, ge=1, le=12)

    @model_validator(mode="after")
    def _presence_fits(self) -> Self:
        if isinstance(self.presence, PresenceModel) and not isinstance(self.presence.process, Chains):
            raise ValueError(f"the presence model {self.presence.name!r} is for offices")
        if self.appliances and self.equipment != "appliances":
            raise ValueError('an appliance model needs equipment = "appliances"')
        return self


class Office(Occupancy):
    """The office zones `zones`, or all that look like offices if `zones` is left out."""

    people_per_room: int = Field(2, ge=1, le=200)
    presence: Annotated[PresenceModel | Literal["as-modelled"], BeforeValidator(_presence)] = _default("office-routine")
    arrive: Clock = None
    leave: Clock = None
    home_days: float | None = Field(None, ge=0, le=5)
    absence_days: float | None = Field(None, ge=0, le=200)
    meeting_zones: tuple[str, ...] = ()
    windows: ModelChoice = _default("haldi-2009-windows")
    lights: Annotated[Model | Literal["tied"] | None, BeforeValidator(_model), AfterValidator(_safe)] = _default(
        "reinhart-2004-lights"
    )
    equipment: Annotated[Literal["tied"] | None, Word] = "tied"

    @model_validator(mode="after")
    def _routine_settings_fit(self) -> Self:
        process = getattr(self.presence, "process", None)
        if isinstance(process, Chains) and process.counts_awake:
            raise ValueError("time-use matrices are for homes")
        given = [
            name
            for name in ("arrive", "leave", "home_days", "absence_days", "meeting_zones")
            if getattr(self, name) not in (None, ())
        ]
        if given and not isinstance(process, Routine):
            raise ValueError(f"{', '.join(given)} cannot be used with this presence, which has no routine")
        if (self.arrive is None) != (self.leave is None) or (self.arrive and self.leave and self.arrive >= self.leave):
            raise ValueError("give both arrive and leave, with arrive the earlier")
        return self


class Fmu(Schema):
    """Someone else's FMU. By variable name, `inputs` and `outputs` are a `Controller`'s sensors and actuators."""

    path: Annotated[Path, AfterValidator(lambda path, info: _folder(info) / path)]
    inputs: dict[str, tuple[str, str]] = Field(default_factory=dict)
    outputs: dict[str, tuple[str, str, str]] = Field(min_length=1)
    parameters: dict[str, float] = Field(default_factory=dict)


class Scenario(Schema):
    """The typed form of a scenario file."""

    version: Literal[1] = 1
    name: str = "scenario"
    as_modelled: AsModelled = Field(default_factory=AsModelled)
    homes: tuple[Home, ...] = ()
    offices: tuple[Office, ...] = ()
    fmus: tuple[Fmu, ...] = ()

    @model_validator(mode="after")
    def _one_catch_all(self) -> Self:
        for label, entries in (("homes", self.homes), ("offices", self.offices)):
            if sum(entry.zones is None for entry in entries) > 1:
                raise ValueError(f"only one of the [[{label}]] may leave out its zones")
        return self

    def reactive_devices(self) -> list[str]:
        """The devices whose use depends on the simulated rooms."""
        uses = (*self.homes, *self.offices)
        return sorted({name for use in uses for name, value in use if isinstance(value, Model | Comfort)})

    def open_loop(self) -> "Scenario":
        """Without what reacts to the rooms. Lights follow daylight at home, and presence at work."""

        def without(use: Occupancy, lights: str) -> Any:
            reactive = [name for name, value in use if isinstance(value, Model | Comfort)]
            return use.model_copy(update={name: lights if name == "lights" else None for name in reactive})

        homes, offices = (
            tuple(without(use, lights) for use in uses)
            for uses, lights in ((self.homes, "daylight"), (self.offices, "tied"))
        )
        return self.model_copy(update={"homes": homes, "offices": offices, "fmus": ()})

    def with_only(self, source: Model | str | Path) -> "Scenario":
        """The same people, who do nothing but operate this model's device."""
        model = source if isinstance(source, Model) else _load_model(source)
        if not (self.homes or self.offices):
            raise InputError("A model needs people: choose the scenario home or office, or a file with one of them.")
        idle = dict.fromkeys((*get_args(Device), "equipment", "hot_water", "setpoints", "comfort", "appliances")) | {
            model.device: model
        }
        uses = {
            label: [{name: idle.get(name, value) for name, value in use} for use in getattr(self, label)]
            for label in ("homes", "offices")
        }
        return validated(Scenario, dict(self) | uses, f"The model {model.name!r}")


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
    data = read_toml(path, "scenario")
    if not data:
        raise InputError(f"The scenario {path} is empty. Give it [[homes]], [[offices]] or [as_modelled].")
    return validated(Scenario, {"name": path.stem, **data}, str(path), folder=path.parent)


def home_of(source: Home | Scenario | str | Path) -> Home:
    """A home, or a scenario's first."""
    homes = (source,) if isinstance(source, Home) else load_scenario(source).homes
    if not homes:
        raise InputError("The scenario has no [[homes]] entry.")
    return homes[0]
