"""Predictors: functions from features to a probability, given their packed numbers.

To add one, give it a code in `layout.Predictor`, a branch in `predict`, and a class that
checks and packs its numbers in `occusim.models.predictors`.
"""

import math
from typing import Any

from occusim.kernel import learned
from occusim.kernel.jit import inlined, kernel
from occusim.kernel.layout import Predictor, Transform

_TINY = 1e-12


@inlined
def feature(value: float, term: Any) -> float:
    """Turn an input into a feature."""
    value = _transformed(value, term.transform, term.threshold) - term.offset
    return value if term.scale == 1.0 else value / term.scale


@inlined
def _transformed(value: float, kind: int, threshold: float) -> float:
    if kind == Transform.NONE:
        return value
    if kind == Transform.AT_LEAST:
        return 1.0 if value >= threshold else 0.0
    if kind == Transform.COMPLEMENT:
        return 1.0 - value
    if kind >= Transform.SIN_DAY:
        angle = value * math.pi / 12.0
        return math.sin(angle) if kind == Transform.SIN_DAY else math.cos(angle)
    value = max(value, _TINY)
    if kind == Transform.LN:
        return math.log(value)
    if kind == Transform.LN1P:
        return math.log1p(value)
    if kind == Transform.LOG10:
        return math.log10(value)
    return 1.0 / value


@kernel
def _linear(numbers: Any, features: Any, count: int) -> float:
    total: float = numbers[0]
    for index in range(count):
        total += numbers[1 + index] * features[index]
    return total


@kernel
def _logistic(z: float) -> float:
    return 1.0 / (1.0 + math.exp(-z))


@kernel
def _table(numbers: Any, feature: float) -> float:
    edges = int(numbers[0])
    row = 0
    while row < edges and feature >= numbers[1 + row]:
        row += 1
    return float(numbers[1 + edges + row])


@kernel
def _learned(kind: int, numbers: Any, features: Any, count: int) -> float:
    at = 3  # After the calibration.
    if kind == Predictor.NETWORK:
        margin = learned.network(numbers, at, features, count)
    elif kind == Predictor.TREES:
        margin = learned.trees(numbers, at, features, count)
    elif kind == Predictor.SUPPORT_VECTORS:
        margin = learned.support_vectors(numbers, at, features, count)
    else:
        margin = learned.naive_bayes(numbers, at, features, count)
    return learned.calibrated(margin, numbers)


@inlined
def predict(kind: int, numbers: Any, features: Any, count: int) -> float:
    """A probability or, for a duration, its Weibull scale in minutes."""
    if kind == Predictor.LOGISTIC:
        return _logistic(_linear(numbers, features, count))
    if kind == Predictor.SIGMOID:
        curve: float = numbers[0] + numbers[1] * _logistic(numbers[2] * (features[0] - numbers[3]))
        return min(max(curve, 0.0), 1.0)
    if kind == Predictor.WEIBULL:
        excess = numbers[0] * (features[0] - numbers[1])
        return -math.expm1(-math.pow(excess / numbers[2], numbers[3])) if excess > 0.0 else 0.0
    if kind == Predictor.TABLE:
        return _table(numbers, features[0])
    if kind == Predictor.WEIBULL_DURATION:
        return math.exp(_linear(numbers, features, count))
    return _learned(kind, numbers, features, count)


@kernel
def weibull_duration(scale: float, numbers: Any, count: int, exponential_draw: float) -> float:
    """A duration in minutes. The shape follows the coefficients of the scale in `numbers`."""
    return scale * math.pow(exponential_draw, 1.0 / numbers[1 + count])
