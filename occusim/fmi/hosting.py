"""Run someone else's FMU as a controller, through FMPy."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from occusim.energyplus.jobs import Controller
from occusim.errors import InputError, SimulationError, optional_module, suggestion
from occusim.files import read_bytes
from occusim.occupants.calendar import Calendar
from occusim.occupants.scenario import Fmu
from occusim.scratch import scratch_folder

_ZERO_C_IN_K = 273.15
MAX_FMU_BYTES = 2_000_000_000


@dataclass(frozen=True)
class _Port:
    """`kind` ends the name of FMPy's getter and setter. `offset` turns °C into the variable's unit."""

    reference: int
    kind: str
    offset: float

    def set(self, instance: Any, value: float) -> None:
        number = value + self.offset if self.kind.startswith(("Real", "Float")) else round(value)
        getattr(instance, f"set{self.kind}")([self.reference], [number])

    def get(self, instance: Any) -> float:
        return float(getattr(instance, f"get{self.kind}")([self.reference])[0]) - self.offset


@dataclass
class _Stepper:
    """The FMU's library is loaded at the first step, so only ever in the engine's process."""

    fmu: Fmu
    folder: Path
    ports: dict[str, _Port]
    step_s: float
    steps_left: int
    time_s: float = 0.0
    instance: Any = field(default=None, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"instance": None}

    def _set(self, values: dict[str, float]) -> None:
        for name, value in values.items():
            self.ports[name].set(self.instance, value)

    def _start(self, now: datetime, sensors: dict[str, float]) -> None:
        fmpy = optional_module("fmpy", "fmu")
        description = fmpy.read_model_description(self.folder, validate=False)
        self.instance = fmpy.instantiate_fmu(str(self.folder), description, "CoSimulation")
        self.time_s = (now - datetime(now.year, 1, 1)).total_seconds()
        self._set(self.fmu.parameters)
        if description.fmiVersion == "2.0":
            self.instance.setupExperiment(startTime=self.time_s)
            self.instance.enterInitializationMode()
        else:
            self.instance.enterInitializationMode(startTime=self.time_s)
        self._set(sensors)
        self.instance.exitInitializationMode()

    def __call__(self, now: datetime, sensors: dict[str, float]) -> dict[str, float]:
        try:
            if self.instance is None:
                self._start(now, sensors)
            self._set(sensors)
            self.instance.doStep(self.time_s, self.step_s)
            self.time_s, self.steps_left = self.time_s + self.step_s, self.steps_left - 1
            values = {name: self.ports[name].get(self.instance) for name in self.fmu.outputs}
            if not self.steps_left:
                self.instance.terminate()
                self.instance.freeInstance()  # Unloads its library too, so that Windows lets the folder go.
        except Exception as error:  # FMPy raises plain Exceptions.
            raise SimulationError(f"The FMU {self.fmu.path} failed at {now}: {error}") from None
        return values


def _differences(folder: Path) -> set[str]:
    """The variables that are marked as relative quantities, a mark that FMPy drops."""
    variables = ElementTree.parse(folder / "modelDescription.xml").findall("ModelVariables/*")
    return {v.attrib["name"] for v in variables if any(e.get("relativeQuantity") in ("true", "1") for e in v.iter())}


def _port(fmu: Fmu, description: Any, name: str, causality: str, differences: set[str]) -> _Port:
    variables = {variable.name: variable for variable in description.modelVariables if variable.causality == causality}
    if name not in variables:
        raise InputError(f"The FMU {fmu.path} has no {causality} {name!r}. {suggestion(name, variables)}")
    variable = variables[name]
    if variable.type in ("String", "Binary", "Clock") or variable.dimensions:
        raise InputError(f"The {causality} {name!r} of {fmu.path} is not a single number, so it cannot be coupled.")
    enumeration = "Integer" if description.fmiVersion == "2.0" else "Int64"
    unit = variable.unit or getattr(variable.declaredType, "unit", None)
    relative = name in differences or getattr(variable.declaredType, "relativeQuantity", False)
    in_kelvin = unit == "K" and not relative and causality != "parameter"
    kind = enumeration if variable.type == "Enumeration" else variable.type
    return _Port(variable.valueReference, kind, _ZERO_C_IN_K * in_kelvin)


def _controller_for(fmu: Fmu, calendar: Calendar, folder: Path) -> tuple[Controller, str]:
    """Check the FMU and unpack it into `folder`, without loading its code. Also gives a message for the report."""
    fmpy = optional_module("fmpy", "fmu")
    digest = hashlib.sha256(read_bytes(fmu.path, "FMU", MAX_FMU_BYTES)).hexdigest()
    try:
        description = fmpy.read_model_description(str(fmu.path), validate=False)
        fmpy.extract(str(fmu.path), str(folder))
    except Exception as error:
        raise InputError(f"{fmu.path} is not a readable FMU ({error}). Export or copy it again.") from None
    if description.coSimulation is None or description.fmiVersion == "1.0":
        kind = "model exchange" if description.coSimulation is None else "FMI 1.0"
        raise InputError(f"{fmu.path} is for {kind}. Export it for co-simulation, as FMI 2.0 or 3.0.")
    platform = fmpy.platform if description.fmiVersion == "2.0" else fmpy.platform_tuple
    library = f"{description.coSimulation.modelIdentifier}{fmpy.sharedLibraryExtension}"
    if not (folder / "binaries" / platform / library).is_file():
        raise InputError(f"{fmu.path} has no library for this platform. Export it for {platform}.")
    differences = _differences(folder)
    ports = {
        name: _port(fmu, description, name, causality, differences)
        for causality, names in (("parameter", fmu.parameters), ("input", fmu.inputs), ("output", fmu.outputs))
        for name in names
    }
    notes = {
        "Converted between °C and K": [name for name, port in ports.items() if port.offset],
        "Inputs left at their start values": [
            v.name for v in description.modelVariables if v.causality == "input" and v.name not in ports
        ],
    }
    message = f"Coupled the FMU {fmu.path.name} (SHA-256 {digest})."
    message += "".join(f" {label}: {', '.join(names)}." for label, names in notes.items() if names)
    stepper = _Stepper(fmu, folder, ports, 60 * calendar.step_min, calendar.steps)
    return Controller(stepper, fmu.inputs, fmu.outputs), message


def hosted_fmus(fmus: Sequence[Fmu], calendar: Calendar, stack: ExitStack) -> tuple[list[Controller], list[str]]:
    """A controller and a message for each FMU, which stays unpacked while `stack` is open."""
    folders = (Path(stack.enter_context(scratch_folder())) for _ in fmus)
    hosted = [_controller_for(fmu, calendar, folder) for fmu, folder in zip(fmus, folders, strict=True)]
    return [controller for controller, _ in hosted], [message for _, message in hosted]
