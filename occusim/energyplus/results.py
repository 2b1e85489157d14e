"""What to record in a run, and how that becomes tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from occusim.energyplus.jobs import Controller, Trace
from occusim.errors import listed
from occusim.kernel.inputs import Input
from occusim.kernel.layout import table_of
from occusim.occupants.building import Zone
from occusim.occupants.calendar import Floats
from occusim.occupants.devices import ACTION_SERIES
from occusim.occupants.feelings import felt_by_people
from occusim.occupants.plan import SITE, Plan
from occusim.occupants.scenario import Scenario

END_USES = {
    "Heating": "heating",
    "Cooling": "cooling",
    "InteriorLights": "lighting",
    "InteriorEquipment": "equipment",
    "WaterSystems": "hot_water",
    "Fans": "fans",
    "Pumps": "pumps",
    "ExteriorLights": "exterior",
    "ExteriorEquipment": "exterior",
    **dict.fromkeys(("HeatRejection", "Humidifier", "HeatRecovery", "Refrigeration", "Cogeneration"), "other"),
}
_FUELS = (
    "Electricity NaturalGas Gasoline Diesel Coal FuelOilNo1 FuelOilNo2 Propane OtherFuel1 OtherFuel2 "
    "DistrictCooling DistrictHeatingWater DistrictHeatingSteam DistrictHeating Steam"
)
_DEMAND = "Heating:EnergyTransfer"
METERS = (_DEMAND, *(f"{use}:{fuel}" for use in END_USES for fuel in _FUELS.split()))
OUTDOOR = ("Site Outdoor Air Drybulb Temperature", "Environment")
_ZONE_VARIABLES = {
    "Zone People Occupant Count": "people",
    "Zone Operative Temperature": "temp_operative",
    "Zone Thermostat Heating Setpoint Temperature": "heating_setpoint_c",
}
_AIR_CHANGES = (
    "Zone Ventilation Air Change Rate",
    "Zone Ventilation Current Density Air Change Rate",
    "AFN Zone Ventilation Air Change Rate",
)
ACTIONS = tuple(ACTION_SERIES.values())
JOULES_PER_KWH = 3.6e6

# Our definition of discomfort. The upper limit is that of category II in EN 16798-1's adaptive model.
TOO_COLD_C = 18.0
TOO_WARM_K = 3.0


@dataclass(frozen=True)
class Outcome:
    """One run's results. Time series are stamped with the start of each step, in standard time.

    `series` has the building's energy per step in kWh, by end use, and the outdoor temperature.
    `zones` has columns (quantity, zone), for one copy of a zone with a multiplier.
    Hours of discomfort are a share of person-hours, times `in_use_h`: the baseline's hours per person.
    With comfort models, `people` has each person's hours of wanting a change, and `discomfort_h` is their mean.
    """

    heating_kwh: float
    heating_demand_kwh: float
    electricity_kwh: float
    end_uses_kwh: dict[str, float]
    person_hours: float
    in_use_h: float
    too_cold_h: float
    too_warm_h: float
    discomfort_h: float | None
    people: pd.DataFrame | None
    series: pd.DataFrame
    zones: pd.DataFrame
    severe: list[str]
    simulation_s: float
    energyplus_dir: Path | None

    def summary(self) -> dict[str, object]:
        tables = ("series", "zones", "people")
        values = {name: value for name, value in vars(self).items() if name not in tables}
        return values | {"energyplus_dir": self.energyplus_dir and str(self.energyplus_dir)}


@dataclass(frozen=True)
class RunResult:
    """The two runs, and the record of what went into them.

    `zones` has a row per zone with its use, multiplier and openable area.
    """

    baseline: Outcome
    occupants: Outcome
    zones: pd.DataFrame
    scenario: Scenario
    messages: list[str]
    record: dict[str, Any]
    controllers: tuple[Controller, ...]
    folder: Path | None

    def summary(self) -> dict[str, Any]:
        """The figures and the record, ready for JSON."""
        report = self.folder and str(self.folder / "report.html")
        runs = {"baseline": self.baseline.summary(), "occupants": self.occupants.summary()}
        return runs | {"messages": self.messages, "report": report} | self.record


def variables_to_record(zones: list[Zone], plan: Plan) -> tuple[tuple[str, str], ...]:
    aired = {output.zone for output in plan.outputs if output.name == "window_open"}
    occupied = [zone.name for zone in zones if zone.people or "people" in dict(zone.withheld)]
    return (
        OUTDOOR,
        *((variable, name) for variable in _ZONE_VARIABLES for name in occupied),
        *((variable, name) for variable in _AIR_CHANGES for name in occupied if name in aired),
    )


def outputs_to_record(plan: Plan) -> tuple[int, ...]:
    wanted = {"temp_comfort", "people", "awake", "heating", *ACTIONS}
    return tuple(index for index, output in enumerate(plan.outputs) if output.name in wanted)


def _series(trace: Trace, index: pd.DatetimeIndex) -> pd.DataFrame:
    zero = np.zeros(len(index))
    columns = {f"{use}_kwh": zero for use in dict.fromkeys(END_USES.values())} | {"electricity_kwh": zero}
    for meter, joules in trace.meters.items():
        use, fuel = meter.split(":")
        names = ["heating_demand"] if meter == _DEMAND else [END_USES[use]] + ["electricity"] * (fuel == "Electricity")
        for name in names:
            columns[f"{name}_kwh"] = columns.get(f"{name}_kwh", zero) + joules / JOULES_PER_KWH
    columns.setdefault("heating_demand_kwh", zero)
    return pd.DataFrame(columns | {"temp_outdoor": trace.variables[OUTDOOR]}, index)


def _zone_table(trace: Trace, plan: Plan, index: pd.DatetimeIndex) -> pd.DataFrame:
    names = _ZONE_VARIABLES | dict.fromkeys(_AIR_CHANGES, "ventilation_ach")
    columns = {(names[variable], key): v for (variable, key), v in trace.variables.items() if variable in names}
    for position, values in trace.outputs.items():
        output = plan.outputs[position]
        if output.name in ("awake", *ACTIONS):
            columns[output.name, output.zone] = values
    labels = sorted(columns, key=lambda label: label[0])
    data = np.array([columns[label] for label in labels]).reshape(len(labels), len(index)).T
    header = pd.MultiIndex.from_tuples(labels, names=["quantity", "zone"])
    return pd.DataFrame(data, index, header, copy=False)


def _discomfort(zones: pd.DataFrame, plan: Plan, copies: dict[str, int], temp_comfort: Floats) -> tuple[float, ...]:
    """Person-hours; then, of those that count, all, those too cold and those too warm; then the most people at once."""
    step_h, hours = 1 / plan.calendar.steps_per_hour, plan.calendar.clock_hours()
    totals, everyone = np.zeros(3), np.zeros(len(zones))
    for name in zones.get("people", ()):
        people, temperature = copies[name] * zones["people", name].to_numpy(), zones["temp_operative", name].to_numpy()
        # A baseline does not say who sleeps, so leave out the night at home in both runs alike.
        counted = people * ((hours >= 7) & (hours < 23) if plan.uses.get(name) == "home" else 1)
        totals += (
            counted.sum(),
            counted @ (temperature < TOO_COLD_C),
            counted @ (temperature > temp_comfort + TOO_WARM_K),
        )
        everyone += people
    return float(everyone.sum() * step_h), *(totals * step_h).tolist(), float(everyone.max())


def outcome(
    trace: Trace,
    plan: Plan,
    zones: list[Zone],
    temp_comfort: Floats,
    severe: list[str],
    folder: Path | None,
    in_use_h: float | None = None,
) -> Outcome:
    index = pd.DatetimeIndex(plan.calendar.step_starts(), name="time")
    series, table = _series(trace, index), _zone_table(trace, plan, index)
    totals = {str(name).removesuffix("_kwh"): float(total) for name, total in series.sum().items()}
    copies = {zone.name: zone.multiplier for zone in zones}
    person_hours, counted, cold, warm, most = _discomfort(table, plan, copies, temp_comfort)
    in_use_h = counted / (most or 1) if in_use_h is None else in_use_h
    people = felt_by_people(plan, trace.block) if plan.tastes and trace.block is not None else None
    wanting = None if people is None else people["wants_warmer_h"] + people["wants_cooler_h"]
    return Outcome(
        discomfort_h=None if wanting is None else float(wanting.sum() / max(len(wanting), 1)),
        people=people,
        heating_kwh=totals["heating"],
        heating_demand_kwh=totals["heating_demand"],
        electricity_kwh=totals["electricity"],
        end_uses_kwh={use: totals[use] for use in END_USES.values()},
        person_hours=person_hours,
        in_use_h=in_use_h,
        too_cold_h=in_use_h * cold / (counted or 1),
        too_warm_h=in_use_h * warm / (counted or 1),
        series=series,
        zones=table,
        severe=severe,
        simulation_s=trace.simulation_s,
        energyplus_dir=folder,
    )


def comfort_temperatures(trace: Trace, plan: Plan) -> Floats:
    return trace.outputs[plan.column(SITE, "temp_comfort")]


def silent_faults(trace: Trace, plan: Plan, zones: list[Zone], table: pd.DataFrame) -> list[str]:
    """Report actions that had no effect in the engine, and inputs outside a model's range."""
    shared = {zone.name for zone in zones if "people" in dict(zone.withheld)}
    plain = {zone.name for zone in zones if zone.plain_thermostat}
    faults: dict[str, list[str]] = {}
    heating: dict[str, list[Floats]] = {}
    for position, asked in trace.outputs.items():
        name, zone = plan.outputs[position].name, plan.outputs[position].zone
        if name == "people" and zone not in shared and not np.allclose(table["people", zone], asked, 0.02, 0.01):
            faults.setdefault("EnergyPlus reports other head counts than the occupants'", []).append(zone)
        if name == "window_open" and asked.sum() > 5 and not table.get(("ventilation_ach", zone), asked * 0).any():
            faults.setdefault("Open windows let in no air", []).append(zone)
        if name == "heating" and zone in plain:
            heating.setdefault(zone, []).append(asked)
    for zone, schedules in heating.items():
        used = table["heating_setpoint_c", zone].to_numpy()
        followed = np.any([np.isclose(used, asked) for asked in schedules], axis=0)
        if followed[used > 0].sum() < 0.5 * (used > 0).sum():
            faults.setdefault("Something else overrides the occupants' heating set-points", []).append(zone)
    assert trace.block is not None
    for (zone, model), device in zip(plan.devices, table_of(trace.block, "device"), strict=True):
        if device["outside"]:
            name = Input(device["outside_input"]).name.lower()
            faults.setdefault(f"{name} left the range of the model {model} and was held at its edge", []).append(zone)
    return [f"{fault}, in {listed(list(dict.fromkeys(names)))}." for fault, names in faults.items()]
