"""The report of a run: the baseline beside the occupants."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from occusim.energyplus.results import TOO_COLD_C, TOO_WARM_K, Outcome, RunResult
from occusim.report import plots
from occusim.report.page import Section, model_sections, record_section, write_page
from occusim.report.tables import comparison

_ACTIONS = {
    "window_open": ("Windows open, share", "Window", plots.GREEN),
    "blind_down": ("Blinds down, share", "Blind", plots.PURPLE),
    "lights_on": ("Lights on, share", "Lights", plots.ORANGE),
    "cooling_on": ("Air conditioners on, share", "Cooling", plots.RED),
    "heater_on": ("Heaters on, share", "Heater", plots.BLUE),
    "fan_on": ("Fans on, share", "Fan", plots.GREY),
    "door_open": ("Doors open, share", "Door", plots.GREY),
    "thermostat_offset_k": ("Thermostat turned up or down, K", "", ""),
}


def _energy(runs: dict[str, Outcome]) -> Section:
    uses = pd.DataFrame({name: run.end_uses_kwh for name, run in runs.items()})
    uses = uses[uses.max(axis=1) > 0].rename(lambda use: use.replace("_", " ").capitalize())
    heating = pd.DataFrame({name: run.series["heating_kwh"] for name, run in runs.items()})
    monthly = heating.groupby(pd.DatetimeIndex(heating.index).to_period("M"), sort=False).sum()
    monthly.index = pd.PeriodIndex(monthly.index).strftime("%b" if len(monthly) <= 12 else "%m/%y")
    unit, scale = ("MWh", 1e-3) if uses.to_numpy().max(initial=0) > 1e5 else ("kWh", 1.0)
    panels = {f"Energy bought by end use, {unit}": uses * scale, f"Heating bought by month, {unit}": monthly * scale}
    return Section("Energy", svg=plots.paired_bars({title: table for title, table in panels.items() if len(table)}))


def _year(result: RunResult) -> Section:
    zones, copies = result.occupants.zones, result.zones["multiplier"]
    maps = {}
    for quantity, title in (
        {"people": "People in the building", "awake": "People awake at home"}
        | {quantity: labels[0] for quantity, labels in _ACTIONS.items()}
    ).items():
        if quantity in zones:
            table = pd.DataFrame(zones[quantity])
            weights = copies[table.columns]
            maps[title] = table @ (weights / weights.sum() if quantity in _ACTIONS else weights)
    text = "Each column is a day, in standard time. Actions are means over the zones that have the device."
    return Section("Presence and actions", text, svg=plots.heat_maps(maps))


def _main_zone(result: RunResult) -> str:
    zones = result.occupants.zones
    people = pd.DataFrame(zones["awake" if "awake" in zones else "people"]).sum()
    with_windows = people[people.index.isin(zones["window_open"].columns)] if "window_open" in zones else people
    return str((with_windows if len(with_windows) else people).idxmax())


def _weeks(result: RunResult, runs: dict[str, Outcome]) -> Section:
    zone, outdoor = _main_zone(result), result.baseline.series["temp_outdoor"]
    times = pd.DatetimeIndex(outdoor.index)
    per_day = len(times) // int(((times.hour == 0) & (times.minute == 0)).sum())
    days = min(7, len(times) // per_day)
    means = np.convolve(outdoor.to_numpy().reshape(-1, per_day).mean(axis=1), np.ones(days), "valid")
    starts = times[::per_day].to_numpy()
    whole = starts[days - 1 :] - starts[: len(means)] <= np.timedelta64(days, "D")  # Within one run period.
    means = np.where(whole | ~whole.any(), means, np.nan)
    firsts = {"Coldest week": int(np.nanargmin(means)), "Warmest week": int(np.nanargmax(means))}
    columns = {
        f"{label if len(means) > 1 else 'Run'}, from {times[first * per_day]:%d %b}": slice(
            first * per_day, (first + days) * per_day
        )
        for label, first in firsts.items()
    }

    def both(values: Any) -> list[plots.Line]:
        return [
            (name, colour, values(run))
            for (name, run), colour in zip(runs.items(), (plots.GREY, plots.BLUE), strict=True)
        ]

    rows = {
        "operative temperature, °C": both(lambda run: run.zones["temp_operative", zone]),
        "Outdoor temperature, °C": [("Outdoors", "#4a5868", outdoor)],
        "People in the zone": both(lambda run: run.zones["people", zone]),
        "Heating and cooling bought, whole building, kW": both(
            lambda run: (run.series["heating_kwh"] + run.series["cooling_kwh"]) * per_day / 24
        ),
    }
    table = result.occupants.zones
    shown = [
        (label, colour, table[name, zone])
        for name, (_, label, colour) in _ACTIONS.items()
        if label and (name, zone) in table
    ]
    return Section("A winter and a summer week", f"In the zone {zone}.", svg=plots.weeks(columns, rows, shown))


def _zones(result: RunResult) -> Section:
    means: Any = result.occupants.zones.mean()
    shown = {quantity: labels[1] for quantity, labels in _ACTIONS.items() if labels[1] and quantity in means}
    rows = [
        ["Zone", "Use", "Copies", "Mean people", "Opening, m²", *(f"{label}, % of time" for label in shown.values())]
    ]
    for name, zone in result.zones[result.zones["use"] != ""].iterrows():
        opening = "" if np.isnan(zone["openable_m2"]) else f"{zone['openable_m2']:.2f}"
        shares = [f"{100 * means[quantity, name]:.1f}" if (quantity, name) in means else "" for quantity in shown]
        rows.append([str(name), zone["use"], str(zone["multiplier"]), f"{means['people', name]:.2f}", opening, *shares])
    return Section("Zones with occupants", table=rows, text_columns=2)


def _comfort(people: pd.DataFrame) -> Section:
    wanting = people["wants_warmer_h"] + people["wants_cooler_h"]
    rows = [["Person", "Zone", "Comfort model", "Hours present", "Wanting it warmer", "Wanting it cooler", "Actions"]]
    for number, person in people.loc[wanting.sort_values(ascending=False).index[:50]].iterrows():
        rows.append([str(number), person["zone"], person["model"], *(f"{value:,.0f}" for value in person.iloc[2:])])
    text = (
        "Each hour counts by the chance that the person would vote for a change. The worst come first; "
        "people.csv has all."
    )
    return Section("Each person's comfort", text, table=rows, text_columns=3)


def write_run_report(result: RunResult, path: Path) -> None:
    runs = {"Baseline": result.baseline, "Occupants": result.occupants}
    inputs = result.record["inputs"]
    definition = (
        f"Too cold is an operative temperature under {TOO_COLD_C:g} °C; too warm is over {TOO_WARM_K:g} K above the "
        f"adaptive comfort temperature. Hours are per person, out of {result.baseline.in_use_h:,.0f} in the building "
        "(in homes, 07:00 to 23:00 only). One seed is one set of occupants: others will differ."
    )
    sections = [Section("Summary", definition, table=comparison(*runs.values()))]
    if result.messages:
        sections.append(Section("Messages", bullets=result.messages))
    sections.append(_energy(runs))
    if result.occupants.people is not None:
        sections.append(_comfort(result.occupants.people))
    if "people" in result.occupants.zones:
        sections += [_year(result), _weeks(result, runs), _zones(result)]
    sections += [*model_sections(result.scenario), record_section(result.record)]
    subtitle = (
        f"Scenario {inputs['scenario']['name']}, seed {result.record['seed']}, weather {inputs['weather']['name']}"
    )
    write_page(path, f"{inputs['model']['name']} with occupants", subtitle, sections)
