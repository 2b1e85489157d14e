"""The C functions that EnergyPlus calls at every step, with no Python in between.

A callback gets only the engine's state, so it finds its data through a global symbol. That and
the engine's functions are bound by name before the code loads, which lets numba cache it.
"""

import ctypes
import math
from dataclasses import dataclass
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic
from numba.types import ExternalFunction, float64, intc, void, voidptr

from occusim.energyplus.library import CLOCK_FUNCTIONS
from occusim.kernel import step
from occusim.kernel.jit import c_callback, floats_at, numbers_at, output_at, plan_at, pointer_cast, row_accessor
from occusim.kernel.layout import record

LINK_TABLES = {
    "sensor": record("handle sine_handle slot", "weight"),
    "actuator": record("handle output", "factor"),
    "meter": record("handle"),
    "variable": record("handle"),
    "recorded": record("output"),
}
# `plan`, `log` and `days` are addresses. The callbacks do nothing unless `active` is set.
LINK_HEADER = record(
    "active plan seed log days step most_steps steps_per_day "
    + " ".join(f"{name}_offset {name}_count" for name in LINK_TABLES),
    "step_min",
)

_LINK_SYMBOL = "occusim_link"
_EXCHANGE_FUNCTIONS = ("getVariableValue", "getMeterValue", "setActuatorValue")
_get_variable = ExternalFunction("occusim_getVariableValue", float64(voidptr, intc))
_get_meter = ExternalFunction("occusim_getMeterValue", float64(voidptr, intc))
_set_actuator = ExternalFunction("occusim_setActuatorValue", void(voidptr, intc, float64))
_year, _month, _day, _day_of_week, _holiday, _dst, _environment = (
    ExternalFunction(f"occusim_{name}", intc(voidptr)) for name in CLOCK_FUNCTIONS
)
_DAY_WIDTH = len(CLOCK_FUNCTIONS)

_link_at = pointer_cast(numba.from_dtype(LINK_HEADER))
_integers_at = pointer_cast(numba.types.CPointer(numba.int64))
_sensor_at, _actuator_at, _meter_at, _variable_at, _recorded_at = (
    row_accessor(LINK_HEADER, name, row) for name, row in LINK_TABLES.items()
)


@intrinsic
def _link_address(_context: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        return builder.load(cgutils.add_global_variable(builder.module, ir.IntType(64), _LINK_SYMBOL))

    return numba.int64(), generate


def _act(state: Any) -> None:
    link = _link_at(_link_address())
    if not link.active:
        return
    plan = plan_at(link.plan)
    if link.step == 0:
        step.start(plan, link.seed)
    numbers = numbers_at(plan, 0)
    for index in range(link.sensor_count):
        numbers[_sensor_at(link, index).slot] = 0.0
    for index in range(link.sensor_count):
        sensor = _sensor_at(link, index)
        value = sensor.weight * _get_variable(state, sensor.handle)
        if sensor.sine_handle >= 0:
            value *= max(math.sin(math.radians(_get_variable(state, sensor.sine_handle))), 0.0)
        numbers[sensor.slot] += value
    step.advance(plan, link.step_min)
    for index in range(link.actuator_count):
        actuator = _actuator_at(link, index)
        _set_actuator(state, actuator.handle, actuator.factor * output_at(plan, actuator.output).value)


def _record(state: Any) -> None:
    link = _link_at(_link_address())
    if not link.active or link.step >= link.most_steps:
        return
    if link.step % link.steps_per_day == 0:
        day = _integers_at(link.days + 8 * _DAY_WIDTH * (link.step // link.steps_per_day))
        day[0], day[1], day[2], day[3] = _year(state), _month(state), _day(state), _day_of_week(state)
        day[4], day[5], day[6] = _holiday(state), _dst(state), _environment(state)
    row = floats_at(link.log + 8 * link.step * (link.meter_count + link.variable_count + link.recorded_count))
    for index in range(link.meter_count):
        row[index] = _get_meter(state, _meter_at(link, index).handle)
    for index in range(link.variable_count):
        row[link.meter_count + index] = _get_variable(state, _variable_at(link, index).handle)
    for index in range(link.recorded_count):
        value = output_at(plan_at(link.plan), _recorded_at(link, index).output).value
        row[link.meter_count + link.variable_count + index] = value
    link.step += 1


@dataclass(frozen=True)
class Callbacks:
    """The two compiled callbacks, and the global that holds their link's address."""

    act: Any
    record: Any
    link_address: ctypes.c_int64


def load_callbacks(library: ctypes.CDLL) -> Callbacks:
    """Bind the callbacks to an engine. A process can do this once."""
    link_address = ctypes.c_int64()
    binding.add_symbol(_LINK_SYMBOL, ctypes.addressof(link_address))
    for name in (*_EXCHANGE_FUNCTIONS, *CLOCK_FUNCTIONS):
        binding.add_symbol(f"occusim_{name}", ctypes.cast(getattr(library, name), ctypes.c_void_p).value)
    return Callbacks(c_callback(_act), c_callback(_record), link_address)
