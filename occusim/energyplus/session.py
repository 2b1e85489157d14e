"""One run of the engine, inside a worker process."""

import ctypes
import math
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from occusim.energyplus.callbacks import LINK_HEADER, LINK_TABLES, Callbacks
from occusim.energyplus.jobs import DAY_COLUMNS, Controller, Job, Trace
from occusim.energyplus.library import PROGRESS_CALLBACK, STATE_CALLBACK
from occusim.errors import InputError, SimulationError
from occusim.kernel.layout import BlockWriter

_DESIGN_DAY, _RUN_PERIOD = 1, 3
MAX_LOG_BYTES = 6_000_000_000


class EngineFailed(Exception):
    """The engine stopped with a fatal error, which its error file explains."""


class Session:
    """Python runs only between environments, unless the user has a controller."""

    def __init__(self, library: ctypes.CDLL, callbacks: Callbacks, job: Job) -> None:
        self._api, self._callbacks, self._job = library, callbacks, job
        self._state = library.stateNew()
        self._block = None if job.block is None else job.block.copy()
        self._error: BaseException | None = None
        self._alive: list[Any] = []
        self._actuators: list[int] = []
        self._controls: list[tuple[Controller, dict[str, int], dict[str, int]]] = []
        self._set_link(BlockWriter(LINK_HEADER, LINK_TABLES).finish())

    def run(self, engine_root: bytes, on_progress: Callable[[int], None]) -> Trace:
        api, state, job = self._api, self._state, self._job
        api.setConsoleOutputState(state, 0)
        api.setEnergyPlusRootDirectory(state, engine_root)
        self._request_variables()
        progress = PROGRESS_CALLBACK(on_progress)
        api.registerProgressCallback(state, progress)
        api.callbackBeginNewEnvironment(state, self._guarded(self._release))
        api.callbackAfterNewEnvironmentWarmupComplete(state, self._guarded(self._engage))
        if self._block is not None:
            api.callbackBeginZoneTimeStepBeforeInitHeatBalance(state, self._callbacks.act.address)
        if job.controllers:
            api.callbackBeginZoneTimeStepBeforeInitHeatBalance(state, self._guarded(self._control))
        api.callbackEndOfZoneTimeStepAfterZoneReporting(state, self._callbacks.record.address)

        arguments = [b"energyplus", b"-d", b".", b"-w", b"in.epw", *[b"-D"] * job.design_days, job.model_name.encode()]
        started, cpu_started = time.perf_counter(), time.process_time()
        try:
            status = api.energyplus(state, len(arguments), (ctypes.c_char_p * len(arguments))(*arguments))
            seconds = time.perf_counter() - started, time.process_time() - cpu_started
        finally:
            api.stateDelete(state)
            self._alive.clear()  # The callbacks refer to this session, and would keep its log in memory.
        if self._error is not None:
            raise self._error
        if status != 0 or self._link["step"] == 0:
            raise EngineFailed
        return self._trace(*seconds)

    def _guarded(self, function: Callable[[], None]) -> Any:
        """The engine would swallow an exception and report success, so keep it and stop the run."""

        def callback(_state: int) -> None:
            try:
                if self._error is None:
                    function()
            except BaseException as error:
                self._error = error
                self._link["active"] = 0
                self._api.stopSimulation(self._state)

        self._alive.append(STATE_CALLBACK(callback))
        return self._alive[-1]

    def _set_link(self, block: np.ndarray) -> None:
        self._link_block = block
        self._link = block[: LINK_HEADER.itemsize].view(LINK_HEADER)[0]
        self._callbacks.link_address.value = block.ctypes.data

    def _request_variables(self) -> None:
        job = self._job
        wanted = [(sensor.variable, sensor.key) for sensor in job.sensors] + list(job.variables)
        wanted += [(sensor.times_sine_of, sensor.key) for sensor in job.sensors if sensor.times_sine_of]
        wanted += [variable for controller in job.controllers for variable in controller.sensors.values()]
        for variable, key in dict.fromkeys(wanted):
            self._api.requestVariable(self._state, variable.encode(), key.encode())

    def _variable(self, variable: str, key: str) -> int:
        return int(self._api.getVariableHandle(self._state, variable.encode(), key.encode()))

    def _sensor(self, variable: str, key: str, error: type[Exception] = SimulationError) -> int:
        if (handle := self._variable(variable, key)) < 0:
            raise error(f"EnergyPlus has no output variable {variable!r} with the key {key!r} in this model.")
        return handle

    def _actuator(self, actuator: tuple[str, str, str], error: type[Exception] = SimulationError) -> int:
        handle = int(self._api.getActuatorHandle(self._state, *(part.encode() for part in actuator)))
        if handle < 0:
            raise error(f"EnergyPlus has no actuator {actuator} (component type, control type, key) in this model.")
        self._actuators.append(handle)
        return handle

    def _release(self) -> None:
        """Hand everything back to the model for design days and warm-up."""
        self._link["active"] = 0
        for handle in self._actuators:
            self._api.resetActuator(self._state, handle)

    def _engage(self) -> None:
        wanted = _DESIGN_DAY if self._job.design_days else _RUN_PERIOD
        if self._api.apiDataFullyReady(self._state) and self._api.kindOfSim(self._state) == wanted:
            if not self._link["most_steps"]:
                self._connect()
            self._link["active"] = 1

    def _connect(self) -> None:
        """Look up every handle, once."""
        job, rows = self._job, BlockWriter(LINK_HEADER, LINK_TABLES)
        for sensor in job.sensors:
            sine = self._sensor(sensor.times_sine_of, sensor.key) if sensor.times_sine_of else -1
            handle = self._sensor(sensor.variable, sensor.key)
            rows.add("sensor", handle=handle, sine_handle=sine, slot=sensor.slot, weight=sensor.weight)
        for drive in job.actuations:
            rows.add("actuator", handle=self._actuator(drive.actuator), output=drive.output, factor=drive.factor)
        for controller in job.controllers:
            sensors = {name: self._sensor(*pair, InputError) for name, pair in controller.sensors.items()}
            actuators = {name: self._actuator(triple, InputError) for name, triple in controller.actuators.items()}
            self._controls.append((controller, sensors, actuators))
        meters = {name: self._api.getMeterHandle(self._state, name.encode()) for name in job.meters}
        variables = {pair: self._variable(*pair) for pair in job.variables}
        self._meters = {name: handle for name, handle in meters.items() if handle >= 0}
        self._variables = {pair: handle for pair, handle in variables.items() if handle >= 0}
        rows.add("meter", len(self._meters), handle=list(self._meters.values()))
        rows.add("variable", len(self._variables), handle=list(self._variables.values()))
        rows.add("recorded", len(job.recorded_outputs), output=job.recorded_outputs)

        self._steps_per_hour = self._api.numTimeStepsInHour(self._state)
        steps_per_day = 24 * self._steps_per_hour
        shape = (job.most_days * steps_per_day, len(self._meters) + len(self._variables) + len(job.recorded_outputs))
        if 8 * math.prod(shape) > MAX_LOG_BYTES:
            raise InputError(
                f"{shape[1]} series of {shape[0]:,} steps exceed the limit of {MAX_LOG_BYTES / 1e9:g} GB. "
                "Use a shorter run period or a longer time step."
            )
        self._log, self._days = np.empty(shape), np.empty((job.most_days, len(DAY_COLUMNS)), np.int64)
        self._set_link(
            rows.finish(
                plan=0 if self._block is None else self._block.ctypes.data,
                seed=job.seed,
                log=self._log.ctypes.data,
                days=self._days.ctypes.data,
                most_steps=shape[0],
                steps_per_day=steps_per_day,
                step_min=60 / self._steps_per_hour,
            )
        )

    def _control(self) -> None:
        if not self._link["active"]:
            return
        api, state = self._api, self._state
        step_of_day = int(self._link["step"]) % (24 * self._steps_per_hour)
        if step_of_day == 0:
            self._midnight = datetime(api.calendarYear(state), api.month(state), api.dayOfMonth(state))
        now = self._midnight + timedelta(minutes=step_of_day * 60 // self._steps_per_hour)
        for controller, sensors, actuators in self._controls:
            readings = {name: api.getVariableValue(state, handle) for name, handle in sensors.items()}
            values = controller.step(now, readings)
            if values is not None and not hasattr(values, "items"):
                raise InputError(f"The controller must return a dict by actuator name, or None; got {values!r}.")
            for name, value in (values or {}).items():
                if name not in actuators:
                    raise InputError(f"The controller returned {name!r}, but its actuators are {list(actuators)}.")
                if value is None:
                    api.resetActuator(state, actuators[name])
                elif hasattr(value, "__float__") and math.isfinite(value):
                    api.setActuatorValue(state, actuators[name], float(value))
                else:
                    raise InputError(f"The controller returned {value!r} for {name!r} at {now}.")

    def _trace(self, simulation_s: float, cpu_s: float) -> Trace:
        steps = int(self._link["step"])
        columns = iter(self._log[:steps].T)
        return Trace(
            steps_per_hour=self._steps_per_hour,
            days=self._days[: steps // (24 * self._steps_per_hour)],
            meters={name: next(columns) for name in self._meters},
            variables={pair: next(columns) for pair in self._variables},
            outputs={index: next(columns) for index in self._job.recorded_outputs},
            block=self._block,
            controllers=self._job.controllers,
            simulation_s=simulation_s,
            cpu_s=cpu_s,
        )
