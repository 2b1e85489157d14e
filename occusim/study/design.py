"""What a study crosses and samples. `Study` is the typed form of a study file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from occusim.energyplus.bundled import TEMPLATES
from occusim.energyplus.templates import KoreanHouse
from occusim.errors import InputError
from occusim.models.schema import Schema, read_toml, validated
from occusim.occupants.plan import MAX_SEED
from occusim.occupants.scenario import BUILT_IN, Scenario, Word, load_scenario

MAX_RUNS = 1_000_000
MAX_CASES = 1_000
BASE = "base"

Value = float | str


class Range(Schema):
    """A parameter that is drawn anew for each household: evenly, or with `log` evenly in its logarithm."""

    low: float
    high: float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be under high and, with log, above 0")
        return self

    def at(self, share: float) -> float:
        return self.low * (self.high / self.low) ** share if self.log else self.low + (self.high - self.low) * share


def _in_folder(value: Any, info: ValidationInfo) -> Any:
    """Text is relative to the study's file. A `Path` comes from an option, and stays relative to the caller."""
    return (info.context or {}).get("folder", Path()) / value if isinstance(value, str) else value


def _model(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, str | Path) and str(value) in TEMPLATES:
        return KoreanHouse() if str(value) == "korean-house" else str(value)
    return _in_folder(value, info)


def _several(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value,)


def _scenario(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, str | Path):
        return value
    try:
        return load_scenario(str(value) if str(value).casefold() in BUILT_IN else _in_folder(value, info))
    except InputError as error:
        raise ValueError(str(error)) from None


def _variants(value: Any) -> Any:
    """Files that are only listed go by their names."""
    if isinstance(value, Mapping) or not all(isinstance(path, str | Path) for path in _several(value)):
        return value
    named = {Path(path).stem: path for path in _several(value)}
    return named if len(named) == len(_several(value)) else {str(path): path for path in value}


def _parameter(value: Any) -> Any:
    if isinstance(value, Mapping):
        try:
            return validated(Range, value, "its range")
        except InputError as error:
            raise ValueError(" ".join(str(error).replace("top level:", "").split())) from None
    return value if isinstance(value, Range) else _several(value)


Source = Annotated[Any, BeforeValidator(_model)]  # Also an eppy IDF, an idfkit document or a KoreanHouse.
File = Annotated[Path, BeforeValidator(_in_folder)]


class Study(Schema):
    """Every design, in every weather, under every scenario, meets the same `runs` sets of occupants.

    A variant is another model, or a mapping of parameters to their new values. A parameter is a field of
    `KoreanHouse` or, for any model, "Type/Name/Field". A list of values multiplies the designs; a `Range`
    is sampled. With `precision_pct`, the study stops once every mean of heating is known that well.
    """

    version: Literal[1] = 1
    model: Source
    weather: Annotated[tuple[File, ...], BeforeValidator(_several)] = Field(min_length=1)
    scenarios: Annotated[tuple[Annotated[Scenario, BeforeValidator(_scenario)], ...], BeforeValidator(_several)] = (
        Field(("as-modelled",), min_length=1, validate_default=True)
    )
    variants: Annotated[dict[str, Source], BeforeValidator(_variants)] = Field(default_factory=dict)
    parameters: dict[str, Annotated[Range | tuple[Value, ...], BeforeValidator(_parameter)]] = Field(
        default_factory=dict
    )
    sampling: Annotated[Literal["sobol", "lhs"], Word] = "sobol"
    runs: int = Field(ge=1, le=MAX_RUNS)
    precision_pct: float | None = Field(None, gt=0)
    seed: int = Field(0, ge=0, le=MAX_SEED)
    annual: bool = False
    open_loop: bool = False
    hourly: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if BASE in self.variants:
            raise ValueError(f"{BASE!r} is the name of the model itself; give the variant another")
        for name, values in self.grid.items():
            if not values or len(set(values)) < len(values):
                raise ValueError(f"the parameter {name!r} needs some values, each given once")
        return self

    @property
    def sampled(self) -> dict[str, Range]:
        return {name: value for name, value in self.parameters.items() if isinstance(value, Range)}

    @property
    def grid(self) -> dict[str, tuple[Value, ...]]:
        return {name: value for name, value in self.parameters.items() if not isinstance(value, Range)}

    @classmethod
    def load(cls, path: str | Path, **overrides: Any) -> Self:
        """Read a study file. Paths in it are relative to the file."""
        path = Path(path)
        data = read_toml(path, "study")
        if isinstance(data.get("parameters"), dict):
            overrides["parameters"] = data["parameters"] | overrides.get("parameters", {})
        return validated(cls, data | overrides, str(path), folder=path.parent)
