"""Predictors as data: each checks its numbers and packs them for the kernel."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import AfterValidator, Field, model_validator

from occusim.errors import InputError, suggestion
from occusim.kernel import layout
from occusim.kernel.inputs import GLOSSARY
from occusim.models.schema import Schema


def _known_input(name: str) -> str:
    if name not in GLOSSARY:
        raise ValueError(f"unknown input. {suggestion(name, GLOSSARY)}")
    return name


InputName = Annotated[str, AfterValidator(_known_input)]
Probability = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]


class Feature(Schema):
    """An input, as it is or transformed. "at_least" gives 1 from `threshold` upwards and 0 below."""

    input: InputName
    transform: Literal["none", "ln", "ln1p", "log10", "reciprocal", "complement", "at_least"] = "none"
    threshold: float = 0.0

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"input": data} if isinstance(data, str) else data

    @property
    def code(self) -> int:
        return layout.Transform[self.transform.upper()].value


class _Predictor(Schema):
    type: str
    features: tuple[Feature, ...] = ()

    @property
    def code(self) -> int:
        return layout.Predictor[self.type.upper()].value

    def numbers(self) -> list[float]:
        """The parameters, in the order in which `occusim.kernel.predictors` reads them."""
        raise NotImplementedError

    def predict(self, inputs: Mapping[str, ArrayLike]) -> NDArray[np.float64]:
        """The kernel's prediction for scalars or arrays of the named inputs."""
        from occusim.kernel.arrays import predict_rows

        missing = [feature.input for feature in self.features if feature.input not in inputs]
        if missing:
            raise InputError(f"This predictor also needs: {', '.join(missing)}.")
        shape = np.broadcast_shapes(*(np.shape(values) for values in inputs.values()))
        table = np.empty((int(np.prod(shape)), len(self.features)))
        for column, feature in enumerate(self.features):
            table[:, column] = np.broadcast_to(inputs[feature.input], shape).ravel()
        transforms = np.array([feature.code for feature in self.features], np.int64)
        thresholds = np.array([feature.threshold for feature in self.features], float)
        results = np.empty(len(table))
        predict_rows(self.code, np.array(self.numbers(), float), transforms, thresholds, table, results)
        return results.reshape(shape)


class _Linear(_Predictor):
    intercept: float
    coefficients: tuple[float, ...] = ()

    @model_validator(mode="after")
    def _one_coefficient_each(self) -> Self:
        if len(self.coefficients) != len(self.features):
            raise ValueError(f"{len(self.features)} features but {len(self.coefficients)} coefficients")
        return self

    def numbers(self) -> list[float]:
        return [self.intercept, *self.coefficients]


class Logistic(_Linear):
    """p = 1 / (1 + exp(-(intercept + coefficients · features)))."""

    type: Literal["logistic"] = "logistic"


class WeibullDuration(_Linear):
    """Minutes, from a Weibull distribution whose scale is exp(intercept + coefficients · features)."""

    type: Literal["weibull_duration"] = "weibull_duration"
    shape: Positive

    def numbers(self) -> list[float]:
        return [*super().numbers(), self.shape]


class Sigmoid(_Predictor):
    """p = floor + height / (1 + exp(-slope · (x - midpoint))), kept within [0, 1]."""

    type: Literal["sigmoid"] = "sigmoid"
    features: tuple[Feature]
    floor: float
    height: float
    slope: float
    midpoint: float

    def numbers(self) -> list[float]:
        return [self.floor, self.height, self.slope, self.midpoint]


class Weibull(_Predictor):
    """p = 1 - exp(-(d / scale) ^ shape), where d is how far x lies on `side` of `threshold`."""

    type: Literal["weibull"] = "weibull"
    features: tuple[Feature]
    side: Literal["above", "below"]
    threshold: float
    scale: Positive
    shape: Positive

    def numbers(self) -> list[float]:
        return [1.0 if self.side == "above" else -1.0, self.threshold, self.scale, self.shape]


class Table(_Predictor):
    """One probability below the first edge, and one from each edge upwards."""

    type: Literal["table"] = "table"
    features: tuple[Feature]
    edges: tuple[float, ...]
    probabilities: tuple[Probability, ...]

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        if any(low >= high for low, high in pairwise(self.edges)):
            raise ValueError("edges must rise")
        if len(self.probabilities) != len(self.edges) + 1:
            raise ValueError(f"{len(self.edges)} edges need {len(self.edges) + 1} probabilities")
        return self

    def numbers(self) -> list[float]:
        return [len(self.edges), *self.edges, *self.probabilities]


Predictor = Annotated[Logistic | Sigmoid | Weibull | Table | WeibullDuration, Field(discriminator="type")]
