"""The page that an FMU carries."""

from collections.abc import Sequence
from typing import Any

from occusim.fmi.variables import Variable
from occusim.occupants.calendar import Calendar
from occusim.occupants.scenario import Scenario
from occusim.report.page import Section, model_sections, record_section, render_page


def fmu_page(
    title: str,
    scenario: Scenario,
    calendar: Calendar,
    variables: Sequence[Variable],
    messages: Sequence[str],
    record: dict[str, Any] | None,
) -> str:
    """A generic FMU has no `record`."""
    first_day = calendar.dates[0].item().strftime("%d %B")
    timing = (
        f"The calendar starts at 00:00 standard time on {first_day}, and lasts {len(calendar.dates):,} days. "
        "Inputs are held through a step, and each output is the mean over it. The same seed gives the same occupants."
    )
    rows = [[v.name, v.causality, v.unit, v.description, "" if v.start is None else str(v.start)] for v in variables]
    sections = [Section("Use", timing, bullets=messages), *model_sections(scenario)]
    sections.append(Section("Variables", table=[["Name", "Kind", "Unit", "Meaning", "Start"], *rows], text_columns=4))
    return render_page(title, f"Scenario {scenario.name}", sections + ([record_section(record)] if record else []))
