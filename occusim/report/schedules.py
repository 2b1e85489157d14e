"""Generated schedules beside the model's own: as tables, and as a report."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from occusim.occupants.building import Load, Setpoint, Zone
from occusim.occupants.plan import Plan
from occusim.occupants.scenario import Scenario

# By output: the column, its title, and how a column's sum of hours is reported.
_TOTALS = {
    "occupancy": ("people", "People", "Person-hours", 1.0),
    "lights": ("lighting_w", "Lighting, W", "Lighting, kWh", 1e-3),
    "equipment": ("equipment_w", "Equipment, W", "Equipment, kWh", 1e-3),
}


@dataclass(frozen=True)
class ScheduleResult:
    """A model with stochastic schedules.

    `model` has the type that was given, and `idf` is where it was saved. `zones` has columns
    (quantity, zone) for one copy of each zone, before any daylight dimming; `generated` and `original`
    add up the driven objects of the whole building. Rows are stamped with the step's start, in standard time.
    """

    model: Any
    idf: Path | None
    zones: pd.DataFrame
    generated: pd.DataFrame
    original: pd.DataFrame
    day_off: NDArray[np.bool_]
    scenario: Scenario
    messages: list[str]
    record: dict[str, Any]

    @classmethod
    def of(
        cls,
        model: Any,
        idf: Path | None,
        plan: Plan,
        values: NDArray[np.float32],
        zones: list[Zone],
        scenario: Scenario,
        messages: list[str],
        record: dict[str, Any],
    ) -> "ScheduleResult":
        calendar, copies = plan.calendar, {zone.name: zone.multiplier for zone in zones}
        by_zone: dict[tuple[str, str], Any] = {}
        generated: dict[str, Any] = {}
        original: dict[str, Any] = {}
        for output, series in zip(plan.outputs, values, strict=True):
            if isinstance(output.target, Load) and output.name in _TOTALS:
                name, level = _TOTALS[output.name][0], output.target.level
                by_zone[name, output.zone] = by_zone.get((name, output.zone), 0) + level * series
                level *= copies[output.zone]
                generated[name] = generated.get(name, 0) + np.float64(level) * series
                original[name] = original.get(name, 0) + level * calendar.schedule(output.target.schedule)
            elif isinstance(output.target, Setpoint) or output.name in ("awake", "activity", "hot_water"):
                name = {"heating": "heating_setpoint_c", "activity": "activity_w"}.get(output.name, output.name)
                by_zone[name, output.zone] = series
        index, labels = pd.DatetimeIndex(calendar.step_starts(), name="time"), sorted(by_zone)
        header = pd.MultiIndex.from_tuples(labels, names=["quantity", "zone"])
        table = pd.DataFrame(np.array([by_zone[label] for label in labels]).T, index, header, copy=False)
        totals = pd.DataFrame(generated, index), pd.DataFrame(original, index)
        return cls(model, idf, table, *totals, calendar.day_off, scenario, messages, record)

    def _totals(self) -> dict[str, tuple[float, float]]:
        step_h = 24 * len(self.day_off) / len(self.generated)
        return {
            label: (
                float(self.original[name].sum() * step_h * factor),
                float(self.generated[name].sum() * step_h * factor),
            )
            for name, _, label, factor in _TOTALS.values()
            if name in self.generated
        }

    def comparison(self) -> list[list[str]]:
        """The totals over the run periods, as rows of text under a header."""
        from occusim.report.tables import change_row

        return [
            ["", "Original", "Generated", "Change"],
            *(change_row(label, *pair) for label, pair in self._totals().items()),
        ]

    def summary(self) -> dict[str, Any]:
        """The totals and the record, ready for JSON."""
        keys = {label: re.sub(r"\W+", "_", label).lower() for label in self._totals()}  # As in run.json.
        totals = {keys[label]: {"original": a, "generated": b} for label, (a, b) in self._totals().items()}
        return {"idf": self.idf and str(self.idf), "totals": totals, "messages": self.messages} | self.record

    def write_report(self, path: Path) -> None:
        from occusim.report import plots
        from occusim.report.page import Section, model_sections, record_section, write_page

        titles = {name: title for name, title, _, _ in _TOTALS.values() if name in self.generated}
        days = len(self.day_off)
        hours = (np.arange(len(self.generated) // days) + 0.5) * 24 * days / len(self.generated)
        profiles = {
            f"{title}, {kind}": [
                (label, colour, pd.Series(table[name].to_numpy().reshape(days, -1)[chosen].mean(axis=0), hours))
                for label, colour, table in (
                    ("Original", plots.GREY, self.original),
                    ("Generated", plots.BLUE, self.generated),
                )
            ]
            for kind, chosen in (("working days", ~self.day_off), ("days off", self.day_off))
            for name, title in titles.items()
            if chosen.any()
        }
        maps = {title: self.generated[name] for name, title in titles.items()}
        if "heating_setpoint_c" in self.zones:
            maps["Heating set-point, mean of the homes, °C"] = pd.DataFrame(self.zones["heating_setpoint_c"]).mean(
                axis=1
            )
        text = "Totals of the objects that occusim drives, over the run periods, before any daylight dimming."
        sections = [Section("Summary", text, table=self.comparison())]
        sections += [Section("Messages", bullets=self.messages)] * bool(self.messages)
        sections.append(
            Section("The mean day", "Hours are in standard time.", svg=plots.curves(profiles, len(titles), hours=True))
        )
        sections.append(Section("Every day", svg=plots.heat_maps(maps)))
        sections += [*model_sections(self.scenario), record_section(self.record)]
        inputs = self.record["inputs"]
        subtitle = f"Scenario {inputs['scenario']['name']}, seed {self.record['seed']}"
        write_page(path, f"{inputs['model']['name']} with stochastic schedules", subtitle, sections)
