"""The one list of an FMU's variables, from which its XML, its C constants and its page are made."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from occusim.errors import InputError
from occusim.kernel.inputs import GLOSSARY
from occusim.occupants.building import Load
from occusim.occupants.plan import SITE, Plan, check_seed

MAX_SEED = 2**31 - 1  # An FMI integer has 32 bits.
FIRST_INPUT = 5
# In the order in which the kernel reads them: meaning, start and highest value.
_PARAMETERS = {
    "seed": ("Picks the occupants", 0, MAX_SEED),
    "first_weekday": ("The weekday of 1 January, with 0 for Monday", 6, 6),
    "dst_first_day": ("The day of the year on which daylight saving starts, or 0 for none", 0, 365),
    "dst_last_day": ("The last day of the year with daylight saving", 0, 365),
}
UNITS: dict[str, dict[str, Any]] = {
    "1": {},
    "%": {"factor": 0.01},
    "ppm": {"factor": 1e-6},
    "s": {"s": 1},
    "K": {"K": 1},
    "degC": {"K": 1, "offset": 273.15},
    "m/s": {"m": 1, "s": -1},
    "lx": {"cd": 1, "m": -2},
    "W": {"kg": 1, "m": 2, "s": -3},
    "W/m2": {"kg": 1, "s": -3},
}
_SPELLINGS = {"°C": "degC", "W/m²": "W/m2"}
_STARTS = {"°C": 20.0, "%": 50.0, "ppm": 420.0}

# By a plan's name for an output: the variable's name, unit and meaning.
Outputs = Mapping[str, tuple[str, str, str]]
COMMON: Outputs = {
    "people": ("people", "1", "People present"),
    "awake": ("awake", "1", "People present and awake"),
    "activity": ("activity_w", "W", "Heat given off by each person"),
    "heating": ("heating_setpoint_c", "degC", "Heating set-point"),
    "cooling": ("cooling_setpoint_c", "degC", "Cooling set-point, which is 60 while cooling is off"),
    "temp_comfort": ("temp_comfort", "degC", "Adaptive comfort temperature"),
    "thermostat_offset_k": ("thermostat_offset_k", "K", "How far the thermostat is turned up"),
    **{
        name: (name, "1", f"Share of the {things}")
        for name, things in {
            "window_open": "windows open",
            "blind_down": "window covered by blinds",
            "lights_on": "lights on",
            "cooling_on": "air conditioners on",
            "heater_on": "heaters on",
            "fan_on": "fans on",
            "door_open": "doors open",
        }.items()
    },
}
OF_A_BUILDING: Outputs = {
    **COMMON,
    "blinds": ("blinds_schedule", "1", "0 or 1, with the mean of blind_down"),
    **{name: (f"{name}_schedule", "1", "Schedule value") for name in ("occupancy", "lights", "equipment", "hot_water")},
}


@dataclass(frozen=True)
class Variable:
    """Only a parameter has `highest`, and it is a whole number."""

    name: str
    reference: int
    causality: str
    description: str
    unit: str = ""
    start: float | None = None
    highest: int = 0


def identifier(text: str, otherwise: str) -> str:
    """A name that C, XML, IDF and Modelica all take."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = re.sub(r"[\W_]+", "_", plain).strip("_")[:40]
    return name if name[:1].isalpha() else f"{otherwise}_{name}".rstrip("_")


def first_output(plan: Plan) -> int:
    return FIRST_INPUT + len(plan.readings)


def list_variables(plan: Plan, seed: int, outputs: Outputs, *, generic: bool) -> list[Variable]:
    """A generic FMU has one zone, which goes unnamed, and a calendar that the host can choose."""
    if check_seed(seed) > MAX_SEED:
        raise InputError(f"An FMU's seed must be at most {MAX_SEED}, got {seed}.")
    seen = Counter[str]()

    def named(zone: str, name: str, meaning: str) -> dict[str, Any]:
        if not generic and zone != SITE:
            name, meaning = f"{identifier(zone, 'zone').lower()}.{name}", f"{meaning}, in {zone}"
        seen[name] += 1
        return {"name": name + f"_{seen[name]}" * (seen[name] > 1), "description": meaning[0].upper() + meaning[1:]}

    variables = [
        Variable(name, index, "parameter", meaning, start=seed if name == "seed" else start, highest=highest)
        for index, (name, (meaning, start, highest)) in enumerate(_PARAMETERS.items(), start=1)
        if generic or name == "seed"
    ]
    for index, reading in enumerate(plan.readings, start=FIRST_INPUT):
        unit, labels = GLOSSARY[reading.name].unit, named(reading.zone, reading.name, GLOSSARY[reading.name].meaning)
        variables.append(
            Variable(
                reference=index,
                causality="input",
                unit=_SPELLINGS.get(unit, unit),
                start=_STARTS.get(unit, 0.0),
                **labels,
            )
        )
    for index, output in enumerate(plan.outputs, start=first_output(plan)):
        if output.name in outputs:
            name, unit, meaning = outputs[output.name]
            if isinstance(output.target, Load) and not generic:
                meaning += f" of {output.target.object_name}"
            variables.append(
                Variable(reference=index, causality="output", unit=unit, **named(output.zone, name, meaning))
            )
    return variables
