"""The plan of one room or home, for an FMU that belongs to no particular building."""

from dataclasses import replace

import numpy as np

from occusim.errors import InputError
from occusim.fmi.variables import COMMON, Outputs
from occusim.models.model import Model
from occusim.models.presence import Chains, Routine
from occusim.occupants.binding import build_plan
from occusim.occupants.building import Load, Setpoint, Window, Zone
from occusim.occupants.calendar import Calendar
from occusim.occupants.plan import Plan
from occusim.occupants.scenario import Home, Office, Scenario

ZONE = "Room"
YEARS = 3
# Our assumptions.
HOME_AREA_M2, HOME_PEOPLE, HEATING_C, COOLING_C = 90.0, 2.5, 20.0, 26.0


def _only_use(scenario: Scenario) -> Home | Office:
    uses: tuple[Home | Office, ...] = (*scenario.homes, *scenario.offices)
    if len(uses) != 1:
        raise InputError(
            "Without --idf, an FMU is one room or home, so its scenario needs one [[homes]] or [[offices]]."
        )
    if isinstance(uses[0], Office) and not isinstance(getattr(uses[0].presence, "process", None), Routine | Chains):
        raise InputError("This presence follows a model's People schedule, so name the model with --idf.")
    return uses[0]


def generic_plan(scenario: Scenario, calendar: Calendar | None = None) -> tuple[Plan, Outputs]:
    """The plan and what it offers. By default its calendar is the blank one that the FMU fills in at its start."""
    use = _only_use(scenario)
    if calendar is None:
        calendar = Calendar.regular(days=365 * YEARS, steps_per_hour=1)
        if isinstance(use, Office):
            calendar = replace(calendar, weekday=np.zeros_like(calendar.weekday))
    ones = np.ones(calendar.steps)
    schedules = {
        "ALWAYS": ones,
        "SWITCHED": ones.cumsum() % 2,
        "HEATING": HEATING_C * ones,
        "COOLING": COOLING_C * ones,
    }
    # With a design level of 1 W, a load's schedule value is its power.
    zone = Zone(
        ZONE,
        floor_area_m2=HOME_AREA_M2,
        people=[
            Load("People", "people", ZONE, "always", HOME_PEOPLE if isinstance(use, Home) else use.people_per_room)
        ],
        lights=[Load("Lights", "lights", ZONE, "switched", 1.0)] * (use.lights != "tied"),
        equipment=[Load("ElectricEquipment", "equipment", ZONE, "always", 1.0)] * (use.equipment == "appliances"),
        heating=[Setpoint("thermostat", 1, "heating", "heating")],
        cooling=[Setpoint("thermostat", 1, "cooling", "cooling")],
        windows=[Window("window", 1.0, 1.0, 1.0, True)],
    )
    if isinstance(use, Home):
        alone = Scenario(homes=(use.model_copy(update={"zones": (ZONE,), "energy": "standard"}),))
    else:
        alone = Scenario(offices=(use.model_copy(update={"zones": (ZONE,), "meeting_zones": ()}),))
    outputs = {**COMMON, "equipment": ("equipment", "W", "Power of appliances and plug loads")}
    if not isinstance(use.lights, Model):
        outputs["lights"] = ("lighting", "W", "Power of lamps")
    return replace(build_plan(alone, [zone], replace(calendar, schedules=schedules)), messages=()), outputs
