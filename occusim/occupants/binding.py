"""Bind a scenario to a building and a calendar."""

from occusim.errors import listed
from occusim.occupants.building import CONTROLS, Zone
from occusim.occupants.calendar import Calendar
from occusim.occupants.crowds import add_as_modelled
from occusim.occupants.feelings import add_feelers
from occusim.occupants.homes import add_home
from occusim.occupants.offices import add_offices
from occusim.occupants.plan import Plan, PlanWriter
from occusim.occupants.scenario import Occupancy, Scenario
from occusim.occupants.uses import assign_uses


def _controls(use: Occupancy) -> set[str]:
    wanted = {name for name in CONTROLS if getattr(use, name, None)}
    return wanted | ({"heating"} if any((use.thermostat, use.heater, getattr(use, "setpoints", ()))) else set())


def build_plan(scenario: Scenario, zones: list[Zone], calendar: Calendar) -> Plan:
    """The plan in which the scenario's occupants live in `zones`."""
    uses = assign_uses(scenario, zones, calendar)
    writer = PlanWriter(calendar)
    wanted: dict[str, set[str]] = {}
    for home, rooms in uses.homes:
        first_person = writer.rows.count("person")
        add_home(writer, rooms, home)
        add_feelers(writer, first_person, home)
        wanted |= {zone.name: _controls(home) for zone in rooms}
    for office in scenario.offices:
        desks, meetings = (
            [zone for use, zone in found if use is office] for found in (uses.offices, uses.meeting_rooms)
        )
        first_person = writer.rows.count("person")
        add_offices(writer, desks, meetings, office)
        add_feelers(writer, first_person, office)
        wanted |= {zone.name: _controls(office) for zone in desks + meetings}
    for zone in uses.others if scenario.as_modelled.people else ():
        add_as_modelled(writer, zone, scenario.as_modelled)
        wanted[zone.name] = {name for name in ("lights", "equipment") if getattr(scenario.as_modelled, name)}

    if found := [rooms for home, rooms in uses.homes if home.zones is None]:
        homes = listed([" + ".join(zone.name for zone in rooms) for rooms in found])
        writer.messages.append(f"Found {len(found)} home{'s' * (len(found) > 1)}: {homes}.")
    if (uses.homes or uses.offices) and uses.others:
        names = listed([zone.name for zone in uses.others])
        writer.messages.append(f"Neither a home nor an office in this scenario, so kept as modelled: {names}.")
    if not any(zone.can_drive("people") for zone in zones):
        writer.messages.append("No zone has People that can be driven, so there are no occupants to simulate.")
    for zone in zones:
        for control, reason in zone.withheld:
            if control == "people" or control in wanted.get(zone.name, ()):
                writer.note(zone.name, f"Left as modelled: {control} in {{}} ({reason}).")
    return writer.finish()
