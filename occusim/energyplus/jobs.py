"""What is sent to an engine worker, and what comes back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from occusim.errors import InputError
from occusim.kernel.layout import Block


@dataclass(frozen=True)
class Controller:
    """Your own Python control, called at the start of every step of the run period.

    `sensors` maps your names to (output variable, key), and `actuators` maps them to
    (component type, control type, key). `step` gets the step's start in standard time and the
    sensors' values. It returns values for any of the actuators; None hands one back to the model.
    It runs in the engine's process, so read its state from the result's `controllers`.
    """

    step: Callable[[datetime, dict[str, float]], Mapping[str, float | None] | None]
    sensors: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    actuators: Mapping[str, tuple[str, str, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        shapes = (
            (self.sensors, ("output variable", "key")),
            (self.actuators, ("component type", "control type", "key")),
        )
        for named, parts in shapes:
            for name, value in named.items():
                if (
                    isinstance(value, str)
                    or len(value) != len(parts)
                    or not all(isinstance(part, str) for part in value)
                ):
                    raise InputError(f"The controller's {name!r} must be ({', '.join(parts)}), got {value!r}.")


@dataclass(frozen=True)
class Sensor:
    """Adds `weight` times a variable to a plan's number `slot`, and times the sine of another if named."""

    slot: int
    variable: str
    key: str
    weight: float = 1.0
    times_sine_of: str = ""


@dataclass(frozen=True)
class Actuation:
    """Sets an actuator to `factor` times a plan's output."""

    output: int
    actuator: tuple[str, str, str]
    factor: float


@dataclass(frozen=True)
class Job:
    """One run of the engine in `folder`. Meters and variables that the model lacks are not recorded."""

    folder: Path
    model_name: str
    most_days: int
    meters: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()
    block: Block | None = None
    seed: int = 0
    sensors: tuple[Sensor, ...] = ()
    actuations: tuple[Actuation, ...] = ()
    recorded_outputs: tuple[int, ...] = ()
    controllers: tuple[Controller, ...] = ()
    design_days: bool = False  # Record design days instead of run periods.


DAY_COLUMNS = ("year", "month", "day", "day_of_week", "holiday", "dst", "environment")


@dataclass(frozen=True)
class Trace:
    """What a run recorded: a row per day (DAY_COLUMNS), and a value per step of each series."""

    steps_per_hour: int
    days: NDArray[np.int64]
    meters: dict[str, NDArray[np.float64]]
    variables: dict[tuple[str, str], NDArray[np.float64]]
    outputs: dict[int, NDArray[np.float64]]
    block: Block | None
    controllers: tuple[Controller, ...]
    simulation_s: float
    cpu_s: float
