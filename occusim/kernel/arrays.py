"""Entry points that run the kernel from Python, on arrays."""

from typing import Any

from occusim.kernel import step
from occusim.kernel.jit import entry_point, numbers_at, output_at, plan_at
from occusim.kernel.predictors import predict, transform


@entry_point
def run_steps(block: Any, seed: int, step_min: float, slots: Any, readings: Any, results: Any) -> None:
    """Run a fresh plan for one step per row of `results`, with `readings[row]` put into `slots`."""
    plan = plan_at(block.ctypes.data)
    step.start(plan, seed)
    for row in range(results.shape[0]):
        for column in range(slots.shape[0]):
            numbers_at(plan, slots[column])[0] = readings[row, column]
        step.advance(plan, step_min)
        for column in range(results.shape[1]):
            results[row, column] = output_at(plan, column).value


@entry_point
def predict_rows(kind: int, numbers: Any, transforms: Any, thresholds: Any, inputs: Any, results: Any) -> None:
    """Evaluate a predictor on each row of `inputs`, which is overwritten with the features."""
    for row in range(inputs.shape[0]):
        features = inputs[row]
        for column in range(features.shape[0]):
            features[column] = transform(features[column], transforms[column], thresholds[column])
        results[row] = predict(kind, numbers, features, features.shape[0])
