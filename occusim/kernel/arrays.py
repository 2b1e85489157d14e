"""Entry points that run the kernel from Python, on arrays."""

from typing import Any

import numpy as np

from occusim.kernel import comfort, step
from occusim.kernel.jit import entry_point, floats_at, numbers_at, output_at, plan_at
from occusim.kernel.predictors import feature, predict
from occusim.kernel.two_node import two_node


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
            end = min(end, steps)  # The results may cover only the start of the calendar.
            step.advance(plan, (end - row) * step_min)
            for column in range(wanted.shape[0]):
                value, series = output_at(plan, wanted[column]).value, results[column, run]
                for filled in range(np.uint64(row), np.uint64(end)):
                    series[filled] = value
            row = end


@entry_point
def feature_rows(terms: Any, table: Any) -> None:
    """Turn each row of inputs into features, in place."""
    for row in range(table.shape[0]):
        for column in range(table.shape[1]):
            table[row, column] = feature(table[row, column], terms[column])


@entry_point
def predict_rows(kind: int, numbers: Any, table: Any, work: Any, results: Any) -> None:
    """Evaluate a predictor on each row of features."""
    packed, features = floats_at(numbers.ctypes.data), floats_at(work.ctypes.data)
    for row in range(table.shape[0]):
        for column in range(table.shape[1]):
            features[column] = table[row, column]
        results[row] = predict(kind, packed, features, table.shape[1])


INDICES = (
    "operative_temperature",
    "radiant_temperature",
    "dew_point",
    "wet_bulb",
    "wbgt",
    "pmv",
    "ppd",
    "two_node",
    "neutral_temperature",
    "body_surface_area",
    "comfort_temperature",
    "daily_clothing",
)


@entry_point
def index_rows(which: int, inputs: Any, results: Any) -> None:
    """Evaluate `INDICES[which]` on each row of six inputs. Only the two-node model fills more than one result."""
    for row in range(inputs.shape[0]):
        a, b, c, d, e, f = inputs[row]
        out = results[row]
        if which == 0:
            out[0] = comfort.operative_temperature(a, b)
        elif which == 1:
            out[0] = comfort.radiant_temperature(a, b, c, d)
        elif which == 2:
            out[0] = comfort.dew_point(a, b)
        elif which == 3:
            out[0] = comfort.wet_bulb(a, b)
        elif which == 4:
            out[0] = comfort.wbgt(a, b)
        elif which == 5:
            out[0] = comfort.pmv(a, b, c, d, e, f)
        elif which == 6:
            out[0] = comfort.ppd(a)
        elif which == 7:
            out[0], out[1], out[2], out[3] = two_node(a, b, c, d, e, f)
        elif which == 8:
            out[0] = comfort.neutral_temperature(a, b, c)
        elif which == 9:
            out[0] = comfort.body_surface_area(a, b, c)
        elif which == 10:
            out[0] = comfort.comfort_temperature(a)
        else:
            out[0] = comfort.daily_clothing(a)
