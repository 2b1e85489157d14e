"""Predictors as data: each checks its numbers and packs them for the kernel."""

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
Inputs = Any  # Scalars or arrays by name: a dict, or a pandas table.
Probability = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]


class Feature(Schema):
    """An input, transformed, less `offset`, over `scale`. `if_missing` stands in for NaN in `predict`.

    "at_least" gives 1 from `threshold` upwards and 0 below; "sin_day" and "cos_day" turn the hour into a circle.
    """

    input: str = Field(min_length=1)
    transform: Literal["none", "ln", "ln1p", "log10", "reciprocal", "complement", "at_least", "sin_day", "cos_day"] = (
        "none"
    )
    threshold: float = 0.0
    offset: float = 0.0
    scale: Positive = 1.0
    if_missing: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"input": data} if isinstance(data, str) else data

    def term(self) -> dict[str, float]:
        """Its fields in the kernel's table of terms."""
        code = layout.Transform[self.transform.upper()].value
        return {"transform": code, "threshold": self.threshold, "offset": self.offset, "scale": self.scale}


class BasePredictor(Schema):
    type: str
    features: tuple[Feature, ...] = Field((), max_length=10_000)

    @property
    def code(self) -> int:
        return layout.Predictor[self.type.upper()].value

    @property
    def work_size(self) -> int:
        """The numbers of scratch memory that the kernel needs."""
        return len(self.features)

    def numbers(self) -> ArrayLike:
        """The parameters, in the order in which `occusim.kernel.predictors` reads them."""
        raise NotImplementedError

    def _terms_and_table(self, inputs: Inputs) -> tuple[NDArray[np.void], NDArray[np.float64], tuple[int, ...]]:
        missing = [feature.input for feature in self.features if feature.input not in inputs]
        if missing:
            raise InputError(f"This predictor also needs: {', '.join(missing)}.")
        shape = np.broadcast_shapes(*(np.shape(values) for _, values in inputs.items()))
        table = np.empty((int(np.prod(shape)), len(self.features)))
        terms = np.zeros(len(self.features), layout.TABLES["term"])
        for column, feature in enumerate(self.features):
            table[:, column] = np.broadcast_to(inputs[feature.input], shape).ravel()
            if feature.if_missing is not None:
                table[np.isnan(table[:, column]), column] = feature.if_missing
            for field, value in feature.term().items():
                terms[field][column] = value
        return terms, table, shape

    def feature_table(self, inputs: Inputs) -> NDArray[np.float64]:
        """The features as the kernel makes them, with a row for each set of inputs."""
        from occusim.kernel.arrays import feature_rows

        terms, table, _ = self._terms_and_table(inputs)
        feature_rows(terms, table)
        return table

    def predict(self, inputs: Inputs) -> NDArray[np.float64]:
        """The kernel's prediction for scalars or arrays of the named inputs, or for a pandas table."""
        from occusim.kernel.arrays import feature_rows, predict_rows

        terms, table, shape = self._terms_and_table(inputs)
        unknown, results = np.isnan(table).any(axis=1), np.empty(len(table))
        feature_rows(terms, table)
        predict_rows(self.code, np.array(self.numbers(), float), table, np.empty(self.work_size + 1), results)
        if self.type != "trees":  # Only trees have a way for missing values to go.
            results[unknown] = np.nan
        return results.reshape(shape)


class _Linear(BasePredictor):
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


class Sigmoid(BasePredictor):
    """p = floor + height / (1 + exp(-slope · (x - midpoint))), kept within [0, 1]."""

    type: Literal["sigmoid"] = "sigmoid"
    features: tuple[Feature]
    floor: float
    height: float
    slope: float
    midpoint: float

    def numbers(self) -> list[float]:
        return [self.floor, self.height, self.slope, self.midpoint]


class Weibull(BasePredictor):
    """p = 1 - exp(-(d / scale) ^ shape), where d is how far x lies on `side` of `threshold`."""

    type: Literal["weibull"] = "weibull"
    features: tuple[Feature]
    side: Literal["above", "below"]
    threshold: float
    scale: Positive
    shape: Positive

    def numbers(self) -> list[float]:
        return [1.0 if self.side == "above" else -1.0, self.threshold, self.scale, self.shape]


class Table(BasePredictor):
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
