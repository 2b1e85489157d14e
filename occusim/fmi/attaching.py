"""Wire an FMI 1.0 FMU into a model, through ExternalInterface and EMS."""

from collections.abc import Iterator, Sequence

import pandas as pd

from occusim.energyplus import ems
from occusim.energyplus.document import Document, add, members, objects
from occusim.energyplus.edits import PREFIX
from occusim.energyplus.wiring import Wiring
from occusim.errors import InputError
from occusim.fmi.variables import FIRST_INPUT, Variable, first_output
from occusim.occupants.calendar import Calendar
from occusim.occupants.plan import Plan

FMU_FILE = f"{PREFIX}_occupants.fmu"
CHANGED_CALENDAR_CODE = 7001
WARM_UP_MESSAGE = (
    "ReportDuringWarmup is turned on, or EnergyPlus would count its warm-up days in every total. "
    "So hourly and finer output starts with the warm-up days: skip those rows."
)
_IMPORT = "ExternalInterface:FunctionalMockupUnitImport"
_LIMITS = f"{PREFIX} FMU output"
_CHECKED, _SINE = f"{PREFIX}_checked", f"{PREFIX}_sine"


def check_attachable(document: Document) -> None:
    if len(objects(document, "RunPeriod")) > 1:
        raise InputError("EnergyPlus starts an FMU in the first run period only. Keep to one, or use --annual.")


def _sensing(document: Document, wiring: Wiring, inputs: dict[int, str]) -> Iterator[str]:
    """Lines that add the engine's variables up to the plan's readings, whose EMS names are by slot."""
    sensors: dict[tuple[str, str], str] = {}

    def sensed(variable: str, variable_key: str) -> str:
        if (variable, variable_key) not in sensors:
            name = f"{PREFIX}_sensor_{len(sensors) + 1}"
            sensors[variable, variable_key] = ems.add_sensor(document, name, variable, variable_key)
        return sensors[variable, variable_key]

    yield from (f"SET {name} = 0" for name in inputs.values())
    for sensor in wiring.sensors:
        term = f"{sensor.weight:.14f} * {sensed(sensor.variable, sensor.key)}"
        if sensor.times_sine_of:
            yield f"SET {_SINE} = @DegToRad {sensed(sensor.times_sine_of, sensor.key)}"
            yield from (f"SET {_SINE} = @Sin {_SINE}", f"SET {_SINE} = @Max {_SINE} 0")
            term += f" * {_SINE}"
        yield f"SET {inputs[sensor.slot]} = {inputs[sensor.slot]} + {term}"


def _calendar_check(calendar: Calendar) -> list[str]:
    """The FMU holds one calendar, so a run period that starts on another day must stop the run."""
    first, weekday = pd.Timestamp(calendar.dates[0]), (calendar.weekday[0] + 1) % 7 + 1
    return [
        f"IF {_CHECKED} == 0",
        f"SET {_CHECKED} = 1",
        f"IF (Month <> {first.month}) || (DayOfMonth <> {first.day}) || (DayOfWeek <> {weekday})",
        f"SET {PREFIX}_halted = @FatalHaltEp {CHANGED_CALENDAR_CODE}",
        "ENDIF",
        "ENDIF",
    ]


def _keep_warm_up_out_of_totals(document: Document) -> None:
    """With any imported FMU, the engine meters its warm-up days. Only this option makes it drop them afterwards."""
    diagnostics = (objects(document, "Output:Diagnostics") or [add(document, "Output:Diagnostics")])[0]
    others = [name for name in members(diagnostics, "diagnostics", "key") if name.upper() != "REPORTDURINGWARMUP"]
    diagnostics.diagnostics = [{"key": name} for name in (*others, "ReportDuringWarmup")]


def connected(variables: Sequence[Variable], plan: Plan, wiring: Wiring) -> list[Variable]:
    """Without the outputs that drive nothing, of which the engine would warn."""
    driving = {first_output(plan) + drive.output for drive in wiring.actuations}
    return [variable for variable in variables if variable.causality != "output" or variable.reference in driving]


def wire_fmu(document: Document, plan: Plan, wiring: Wiring, variables: Sequence[Variable]) -> None:
    """Each output actuates a spare schedule, which gives EMS a variable to apply outside sizing and warm-up.

    The direct routes fail: `To:Schedule` crashes the engine, and it takes only one `To:Variable` per FMU.
    """
    names = {variable.reference: variable.name for variable in variables}
    instance = {"fmu_file_name": FMU_FILE, "fmu_instance_name": PREFIX}
    if not objects(document, _IMPORT):
        add(document, "ExternalInterface", name_of_external_interface="FunctionalMockupUnitImport")
    add(document, _IMPORT, fmu_file_name=FMU_FILE, fmu_timeout=0, fmu_loggingon=0)

    _keep_warm_up_out_of_totals(document)

    inputs = {}
    for reference, reading in enumerate(plan.readings, start=FIRST_INPUT):
        name = inputs[reading.slot] = f"{PREFIX}_input_{reference}"
        kind = {"type_of_data_in_variable": "Averaged", "update_frequency": "ZoneTimestep"}
        add(document, "EnergyManagementSystem:OutputVariable", name, ems_variable_name=name, **kind)
        add(document, "Output:Variable", key_value="EMS", variable_name=name, reporting_frequency="RunPeriod")
        source = {"output_variable_index_key_name": "EMS", "output_variable_name": name}
        add(document, f"{_IMPORT}:From:Variable", **source, **instance, fmu_variable_name=names[reference])
    shared = [{"erl_variable_name": name} for name in (_CHECKED, *inputs.values())]
    add(document, "EnergyManagementSystem:GlobalVariable", variables=shared)
    for name, calling_point, lines in (
        ("begin", "BeginNewEnvironment", [f"SET {_CHECKED} = 0"]),
        ("sense", "EndOfZoneTimestepBeforeZoneReporting", list(_sensing(document, wiring, inputs))),
    ):
        ems.add_program(document, f"{PREFIX}_{name}", f"{PREFIX}_{name}_manager", calling_point, lines)

    add(document, "ScheduleTypeLimits", _LIMITS)
    outputs = {drive.output: f"{PREFIX}_output_{drive.output}" for drive in wiring.actuations}
    for index, name in outputs.items():
        add(document, "Schedule:Constant", name, schedule_type_limits_name=_LIMITS, hourly_value=0)
        target = {
            "actuated_component_unique_name": name,
            "actuated_component_type": "Schedule:Constant",
            "actuated_component_control_type": "Schedule Value",
        }
        source = {"fmu_variable_name": names[first_output(plan) + index]}
        add(document, f"{_IMPORT}:To:Actuator", name, **target, **instance, **source, initial_value=0)
    expressions = {drive.actuator: f"{drive.factor:.14f} * {outputs[drive.output]}" for drive in wiring.actuations}
    ems.drive_in_run_period(document, expressions, _calendar_check(plan.calendar))
