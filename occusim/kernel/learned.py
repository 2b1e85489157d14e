"""Learned predictors. Each gives a margin: the log-odds, before any calibration.

`at` is where a predictor's own numbers start; `occusim.models.learned` packs them.
"""

import math
from typing import Any

import numpy as np

from occusim.kernel.jit import kernel
from occusim.kernel.layout import Activation, Calibration, SvmKernel


@kernel
def _activated(value: float, kind: int) -> float:
    if kind == Activation.RELU:
        return max(value, 0.0)
    if kind == Activation.TANH:
        return math.tanh(value)
    return 1.0 / (1.0 + math.exp(-value)) if kind == Activation.LOGISTIC else value


@kernel
def network(numbers: Any, at: int, work: Any, count: int) -> float:
    """Layers, then for each: its width, activation, biases, and weights by input. `work` starts with the features."""
    layers, source = int(numbers[at]), 0
    at += 1
    for _ in range(layers):
        width, activation, target = int(numbers[at]), int(numbers[at + 1]), source + count
        at += 2
        for unit in range(width):
            work[target + unit] = numbers[at + unit]
        for index in range(count):
            at += width
            value = work[source + index]
            if value != 0.0:
                for unit in range(width):
                    work[target + unit] += value * numbers[at + unit]
        for unit in range(width):
            work[target + unit] = _activated(work[target + unit], activation)
        at, source, count = at + width, target, width
    return work[source]


@kernel
def trees(numbers: Any, at: int, features: Any, count: int) -> float:
    """Base, whether leaves are probabilities to average, whether inputs are float32, the roots, then the nodes.

    A node is: feature (-1 in a leaf), threshold or value, and where its left, right and missing cases go.
    """
    total, averaged, roots = numbers[at], numbers[at + 1] > 0.0, int(numbers[at + 3])
    if numbers[at + 2] > 0.0:
        for index in range(count):
            features[index] = np.float32(features[index])
    for tree in range(roots):
        node = at + int(numbers[at + 4 + tree])
        while numbers[node] >= 0.0:
            value = features[int(numbers[node])]
            node = at + int(numbers[node + 2 + (value > numbers[node + 1]) + 2 * (value != value)])
        total += numbers[node + 1]
    if averaged:
        share = min(max(total / roots, 1e-12), 1.0 - 1e-12)
        return math.log(share / (1.0 - share))
    return total


@kernel
def support_vectors(numbers: Any, at: int, features: Any, count: int) -> float:
    """Kernel, gamma, offset, degree, intercept, the number of vectors, then each one's weight and position."""
    kind, gamma, offset, degree, total = (
        int(numbers[at]),
        numbers[at + 1],
        numbers[at + 2],
        numbers[at + 3],
        numbers[at + 4],
    )
    for vector in range(int(numbers[at + 5])):
        row, product, distance = at + 6 + vector * (count + 1), 0.0, 0.0
        for index in range(count):
            product += features[index] * numbers[row + 1 + index]
            distance += (features[index] - numbers[row + 1 + index]) ** 2
        if kind == SvmKernel.RBF:
            product = math.exp(-gamma * distance)
        elif kind == SvmKernel.POLY:
            product = math.pow(gamma * product + offset, degree)
        elif kind == SvmKernel.SIGMOID:
            product = math.tanh(gamma * product + offset)
        total += numbers[row] * product
    return total


@kernel
def naive_bayes(numbers: Any, at: int, features: Any, count: int) -> float:
    """The prior log-odds, then for each feature its mean and variance when off and when on."""
    total = numbers[at]
    for index in range(count):
        row, value = at + 1 + 4 * index, features[index]
        off, on = (value - numbers[row]) ** 2 / numbers[row + 1], (value - numbers[row + 2]) ** 2 / numbers[row + 3]
        total += 0.5 * (off - on + math.log(numbers[row + 1] / numbers[row + 3]))
    return total


@kernel
def _coupled(on: float) -> float:
    """libsvm passes even two classes through its iterative coupling (Wu, Lin and Weng 2004), and stops early."""
    on = min(max(on, 1e-7), 1.0 - 1e-7)
    q00, q11, q01 = on * on, (1.0 - on) ** 2, -on * (1.0 - on)
    p0 = p1 = 0.5
    for _ in range(100):
        g0, g1 = q00 * p0 + q01 * p1, q01 * p0 + q11 * p1
        mean = p0 * g0 + p1 * g1
        if max(abs(g0 - mean), abs(g1 - mean)) < 0.0025:
            break
        step = (mean - g0) / q00
        p0, p1 = (p0 + step) / (1.0 + step), p1 / (1.0 + step)
        g0, g1 = q00 * p0 + q01 * p1, q01 * p0 + q11 * p1
        step = (p0 * g0 + p1 * g1 - g1) / q11
        p0, p1 = p0 / (1.0 + step), (p1 + step) / (1.0 + step)
    return p1


@kernel
def calibrated(margin: float, numbers: Any) -> float:
    """The probability, by the calibration in the first three numbers: its kind, slope and intercept."""
    kind = int(numbers[0])
    score = 1.0 / (1.0 + math.exp(-margin)) if kind == Calibration.PROBABILITY else margin
    chance = 1.0 / (1.0 + math.exp(-(numbers[1] * score + numbers[2])))
    return _coupled(chance) if kind == Calibration.LIBSVM else chance
