"""Entry points that run the kernel from Python, on arrays."""

from typing import Any

import numpy as np

from occusim.kernel import step
from occusim.kernel.jit import entry_point, numbers_at, output_at, plan_at
from occusim.kernel.predictors import predict, transform


@entry_point
def run_steps(
    fresh: Any, block: Any, seeds: Any, step_min: float, slots: Any, readings: Any, wanted: Any, results: Any
) -> None:
    """Run a copy of the plan `fresh` in `block` for each seed, and fill `results[output, seed, step]`.

    Before each step, a row of `readings` goes into `slots`. With no slots, steps in which nothing
    happens are taken together.
    """
    plan, steps = plan_at(block.ctypes.data), results.shape[2]
    for run in range(seeds.shape[0]):
        for byte in range(fresh.shape[0]):
            block[byte] = fresh[byte]
        step.start(plan, seeds[run])
        row = 0
        while row < steps:
            for column in range(slots.shape[0]):
                numbers_at(plan, slots[column])[0] = readings[row, column]
            end = row + 1 if slots.shape[0] else max(int(step.steady_until(plan) / step_min), row + 1)
            step.advance(plan, (end - row) * step_min)
            for column in range(wanted.shape[0]):
                value, series = output_at(plan, wanted[column]).value, results[column, run]
                for filled in range(np.uint64(row), np.uint64(end)):
                    series[filled] = value
            row = end


@entry_point
def predict_rows(kind: int, numbers: Any, transforms: Any, thresholds: Any, inputs: Any, results: Any) -> None:
    """Evaluate a predictor on each row of `inputs`, which is overwritten with the features."""
    for row in range(inputs.shape[0]):
        features = inputs[row]
        for column in range(features.shape[0]):
            features[column] = transform(features[column], transforms[column], thresholds[column])
        results[row] = predict(kind, numbers, features, features.shape[0])
