"""Small EMS programs, through which a plain EnergyPlus applies our values."""

from collections.abc import Iterable, Mapping

from occusim.energyplus.document import Document, add, key, objects
from occusim.energyplus.edits import PREFIX
from occusim.energyplus.survey import Actuator

SIZING_TYPES = ("SizingPeriod:DesignDay", "SizingPeriod:WeatherFileDays", "SizingPeriod:WeatherFileConditionType")
DESIGN_DAY_TYPES = ("SUMMERDESIGNDAY", "WINTERDESIGNDAY")


def sizing_day_types(document: Document) -> list[str]:
    return [key(period, "day_type", "day_of_week_for_start_day") for period in objects(document, *SIZING_TYPES)]


def add_sensor(document: Document, name: str, variable: str, variable_key: str) -> str:
    add(
        document,
        "EnergyManagementSystem:Sensor",
        name,
        output_variable_or_output_meter_index_key_name=variable_key,
        output_variable_or_output_meter_name=variable,
    )
    return name


def add_program(document: Document, name: str, manager: str, calling_point: str, lines: Iterable[str]) -> None:
    add(document, "EnergyManagementSystem:Program", name, lines=[{"program_line": line} for line in lines])
    add(
        document,
        "EnergyManagementSystem:ProgramCallingManager",
        manager,
        energyplus_model_calling_point=calling_point,
        programs=[{"program_name": name}],
    )


def _in_run_period(document: Document) -> str:
    """An EMS condition. Day types are best, since they still hold after the user adds or removes periods."""
    types = sizing_day_types(document)
    special = {key(day, "special_day_type") for day in objects(document, "RunPeriodControl:SpecialDays")}
    if set(types) <= set(DESIGN_DAY_TYPES) and not special & set(DESIGN_DAY_TYPES):
        day_type = add_sensor(document, f"{PREFIX}_day_type", "Site Day Type Index", "Environment")
        return f"({day_type} <> 9) && ({day_type} <> 10)"
    last = len(types) + len(objects(document, "RunPeriod"))
    return f"(CurrentEnvironment > {len(types)}) && (CurrentEnvironment <= {last})"


def drive_in_run_period(document: Document, expressions: Mapping[Actuator, str], first: Iterable[str] = ()) -> None:
    """Run the lines `first` and set each actuator, except in sizing and warm-up, which stay as modelled."""
    setting, releasing = list(first), []
    for number, ((kind, control, name), expression) in enumerate(expressions.items(), start=1):
        actuator = f"{PREFIX}_target_{number}"
        add(
            document,
            "EnergyManagementSystem:Actuator",
            actuator,
            actuated_component_unique_name=name,
            actuated_component_type=kind,
            actuated_component_control_type=control,
        )
        setting.append(f"SET {actuator} = {expression}")
        releasing.append(f"SET {actuator} = Null")
    lines = [f"IF (WarmupFlag == 0) && {_in_run_period(document)}", *setting, "ELSE", *releasing, "ENDIF"]
    add_program(document, f"{PREFIX}_copy", f"{PREFIX}_manager", "BeginZoneTimestepBeforeInitHeatBalance", lines)
