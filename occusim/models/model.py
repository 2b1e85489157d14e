"""A behaviour model: rules for one device, with their provenance. Stored as one JSON file."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from occusim.errors import InputError, suggestion
from occusim.kernel.inputs import GLOSSARY
from occusim.models.learned import NaiveBayes, Network, SupportVectors, Trees
from occusim.models.predictors import InputName, Logistic, Sigmoid, Table, Weibull, WeibullDuration
from occusim.models.schema import Schema, Shareable

Device = Literal["blinds", "cooling", "windows", "thermostat", "heater", "fan", "door", "lights"]
Predictor = Annotated[
    Logistic | Sigmoid | Weibull | Table | WeibullDuration | Network | Trees | SupportVectors | NaiveBayes,
    Field(discriminator="type"),
]


class Gate(Schema):
    """A rule applies only while `low <= input < high`."""

    input: InputName
    low: float | None = None
    high: float | None = None


class InputRange(Schema):
    """The values of an input for which a model holds. Others are held at the edge, and reported.

    An input that no simulation supplies, such as age, needs a `constant` before the model can run.
    """

    unit: str
    constant: float | None = None
    low: float | None = None
    high: float | None = None

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low is not None and self.high is not None and self.low > self.high:
            raise ValueError("low is above high")
        return self


class Rule(Schema):
    """When and how likely an action is.

    `kind` says what the predictor gives. "transition": the chance of the action within `step_min`
    of presence. "arrival", "departure": its chance at that event. "duration": the time until
    switching off. "state": the chance of being found on, reconsidered once per `step_min` on average.
    "full_travel": the chance that an action goes all the way; otherwise it stops at a uniform draw,
    or after the share that a later "part_travel" rule draws. "raise" and "lower" change the device by `amount`.
    """

    kind: Literal["transition", "arrival", "departure", "duration", "state", "full_travel", "part_travel"]
    action: Literal["on", "off", "raise", "lower"]
    predictor: Predictor
    step_min: float | None = Field(None, ge=0.01)
    amount: float = Field(1.0, gt=0)
    gates: tuple[Gate, ...] = ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.kind in ("transition", "state")) != (self.step_min is not None):
            raise ValueError("transition and state rules need step_min, and other kinds take none")
        if (self.kind in ("duration", "part_travel")) != isinstance(self.predictor, WeibullDuration):
            raise ValueError("duration and part_travel rules, and only they, take a weibull_duration predictor")
        if self.kind == "duration" and self.action != "off":
            raise ValueError('the action of a duration rule is "off"')
        if self.kind in ("state", "part_travel") and self.action != "on":
            raise ValueError(f'the action of a {self.kind} rule is "on"')
        return self

    @property
    def input_names(self) -> set[str]:
        return {feature.input for feature in self.predictor.features} | {gate.input for gate in self.gates}


class Model(Shareable):
    """How people operate one kind of device. With `unsafe_because`, no scenario may use it."""

    format: Literal["occusim-model"] = "occusim-model"
    device: Device
    rules: tuple[Rule, ...] = Field(min_length=1, max_length=200)
    inputs: dict[str, InputRange] = Field(default_factory=dict)
    unsafe_because: str = ""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in set(self.input_names) - GLOSSARY.keys() - self.inputs.keys():
            raise ValueError(f"the input {name!r} is neither known nor declared. {suggestion(name, GLOSSARY)}")
        for name, valid in self.inputs.items():
            if name in GLOSSARY and valid.unit != GLOSSARY[name].unit:
                raise ValueError(f"{name} is in {GLOSSARY[name].unit}, not {valid.unit}; convert the model")
        if self.device == "thermostat" and any(rule.action in ("on", "off") for rule in self.rules):
            raise ValueError('the actions of a thermostat are "raise" and "lower"')
        return self

    @property
    def input_names(self) -> list[str]:
        """Every input that the rules read."""
        return sorted(set().union(*(rule.input_names for rule in self.rules)))

    @property
    def unsupplied(self) -> list[str]:
        """The inputs that a simulation has no value for."""
        return [name for name in self.input_names if name not in GLOSSARY and self.inputs[name].constant is None]

    def with_constants(self, **values: float) -> "Model":
        """A copy in which these inputs are fixed."""
        for name in values.keys() - set(self.input_names):
            raise InputError(f"The model has no input {name!r}. {suggestion(name, self.input_names)}")
        units = {name: (self.inputs.get(name) or GLOSSARY[name]).unit for name in values}
        fixed = {name: InputRange(unit=units[name], constant=value) for name, value in values.items()}
        return self.model_copy(update={"inputs": self.inputs | fixed})

    def save(self, path: str | Path) -> None:
        """Write the model file, with the unit of each input."""
        inputs = {
            name: InputRange(unit=GLOSSARY[name].unit) for name in self.input_names if name in GLOSSARY
        } | self.inputs
        Shareable.save(self.model_copy(update={"inputs": inputs}), path)
