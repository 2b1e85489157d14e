"""Learned predictors as data. Their checks keep the kernel, which has none, within its memory."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from occusim.kernel import layout
from occusim.models.predictors import BasePredictor, Positive
from occusim.models.schema import Schema

Vector = tuple[float, ...]


class Calibration(Schema):
    """p = 1 / (1 + exp(-(slope · score + intercept))), where the score is the margin or the raw probability."""

    of: Literal["margin", "probability", "libsvm"] = "margin"
    slope: float = 1.0
    intercept: float = 0.0


class Learned(BasePredictor):
    calibration: Calibration = Field(default_factory=Calibration)

    def parts(self) -> list[ArrayLike]:
        """The numbers, in the order in which `occusim.kernel.learned` reads them."""
        raise NotImplementedError

    def numbers(self) -> ArrayLike:
        head = [layout.Calibration[self.calibration.of.upper()], self.calibration.slope, self.calibration.intercept]
        return np.concatenate([np.ravel(np.asarray(part, float)) for part in (head, *self.parts())])


class Layer(Schema):
    """`weights` has a row for each input and a column for each unit."""

    weights: tuple[Vector, ...]
    biases: Vector = Field(min_length=1)
    activation: Literal["identity", "relu", "tanh", "logistic"] = "identity"


def output_width(layers: tuple[Layer, ...], width: int) -> int:
    """How many values the layers make of `width` inputs, if they fit each other."""
    for number, layer in enumerate(layers, start=1):
        if len(layer.weights) != width or any(len(row) != len(layer.biases) for row in layer.weights):
            raise ValueError(f"layer {number} needs {width} rows of {len(layer.biases)} weights")
        width = len(layer.biases)
    return width


class Network(Learned):
    """A feed-forward network whose one output is the margin."""

    type: Literal["network"] = "network"
    layers: tuple[Layer, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _layers_fit(self) -> Self:
        if output_width(self.layers, len(self.features)) != 1:
            raise ValueError("the last layer must have one unit")
        return self

    @property
    def work_size(self) -> int:
        return len(self.features) + sum(len(layer.biases) for layer in self.layers)

    def parts(self) -> list[ArrayLike]:
        parts: list[ArrayLike] = [len(self.layers)]
        for layer in self.layers:
            parts += [len(layer.biases), layout.Activation[layer.activation.upper()], layer.biases, layer.weights]
        return parts


class Tree(Schema):
    """Node 0 is the root. A leaf has the feature -1; any other goes left if the feature is at most its value."""

    feature: tuple[int, ...] = Field(min_length=1)
    value: Vector
    left: tuple[int, ...]
    right: tuple[int, ...]
    missing_left: tuple[bool, ...]

    @model_validator(mode="after")
    def _leads_to_leaves(self) -> Self:
        size = len(self.feature)
        if any(len(column) != size for column in (self.value, self.left, self.right, self.missing_left)):
            raise ValueError("a tree's lists must be of one length")
        links = zip(self.feature, self.left, self.right, strict=True)
        if not all(
            feature < 0 or (node < left < size and node < right < size)
            for node, (feature, left, right) in enumerate(links)
        ):
            raise ValueError("each node's children must come after it in the tree")
        return self


class Trees(Learned):
    """The margin is `base` plus the leaves or, if `averaged`, the log-odds of the leaves' mean probability."""

    type: Literal["trees"] = "trees"
    trees: tuple[Tree, ...] = Field(min_length=1)
    base: float = 0.0
    averaged: bool = False
    single_precision: bool = True

    @model_validator(mode="after")
    def _features_exist(self) -> Self:
        if any(max(tree.feature) >= len(self.features) or min(tree.feature) < -1 for tree in self.trees):
            raise ValueError(f"a tree uses a feature other than 0 to {len(self.features) - 1}")
        return self

    def parts(self) -> list[ArrayLike]:
        starts = 4 + len(self.trees) + 5 * np.cumsum([0, *(len(tree.feature) for tree in self.trees[:-1])])
        parts: list[ArrayLike] = [self.base, self.averaged, self.single_precision, len(self.trees), starts]
        for start, tree in zip(starts, self.trees, strict=True):
            left, right = start + 5 * np.array(tree.left, float), start + 5 * np.array(tree.right, float)
            parts.append(
                np.column_stack([tree.feature, tree.value, left, right, np.where(tree.missing_left, left, right)])
            )
        return parts


class SupportVectors(Learned):
    """The margin is `intercept` plus each vector's weight times its kernel with the features."""

    type: Literal["support_vectors"] = "support_vectors"
    kernel: Literal["linear", "rbf", "poly", "sigmoid"]
    gamma: float = Field(ge=0)
    offset: float = 0.0
    degree: int = Field(3, ge=0, le=20)
    intercept: float
    weights: Vector = Field(min_length=1)
    vectors: tuple[Vector, ...]

    @model_validator(mode="after")
    def _vectors_fit(self) -> Self:
        if len(self.vectors) != len(self.weights) or any(len(row) != len(self.features) for row in self.vectors):
            raise ValueError(f"it needs {len(self.weights)} vectors of {len(self.features)} numbers")
        return self

    def parts(self) -> list[ArrayLike]:
        head = [layout.SvmKernel[self.kernel.upper()], self.gamma, self.offset, self.degree, self.intercept]
        return [head, len(self.weights), np.column_stack([self.weights, self.vectors])]


class NaiveBayes(Learned):
    """For each feature, `normals` has its mean and variance when off, and then when on."""

    type: Literal["naive_bayes"] = "naive_bayes"
    prior_log_odds: float
    normals: tuple[tuple[float, Positive, float, Positive], ...]

    @model_validator(mode="after")
    def _one_each(self) -> Self:
        if len(self.normals) != len(self.features):
            raise ValueError(f"{len(self.features)} features but {len(self.normals)} normals")
        return self

    def parts(self) -> list[ArrayLike]:
        return [self.prior_log_odds, self.normals]
