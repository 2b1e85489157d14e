"""The published models, with their curves."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from occusim.kernel.inputs import GLOSSARY
from occusim.models.model import Model, Rule
from occusim.models.published import library, published_models, trained_models
from occusim.report import plots
from occusim.report.page import Section, write_page

# The inputs that a curve may run along, in order of preference, and what the others are held at.
_AXES = {
    "co2": (400, 3000),
    "temp_operative": (15, 35),
    "temp_air": (12, 36),
    "illuminance": (1, 800),
    "illuminance_window": (0, 8000),
    "sun_direct": (0, 150),
    "solar_inside": (0, 500),
    "temp_outdoor": (-10, 35),
    "wind_speed": (0, 15),
}
_HELD = {
    "temp_air": 22,
    "temp_outdoor": 15,
    "temp_daily_mean": 15,
    "temp_running_mean": 10,
    "humidity": 45,
    "humidity_outdoor": 70,
    "wind_speed": 3,
    "solar_outdoor": 200,
    "sunshine_h": 5,
    "present_min": 60,
    "blind_down": 0.5,
    "hour": 12,
    "habit": 0.25,
}
_COLOURS = (plots.BLUE, plots.ORANGE, plots.GREEN, plots.PURPLE)


def _applies(rule: Rule) -> bool:
    gates = (gate for gate in rule.gates if gate.input in _HELD)
    return all((gate.low or 0) <= _HELD[gate.input] < (gate.high or np.inf) for gate in gates)


def _curves(model: Model) -> tuple[str, list[plots.Line]]:
    along = next(name for name in _AXES if name in model.input_names)
    x = np.linspace(*_AXES[along], 80)
    inputs = dict.fromkeys(GLOSSARY, 0.0) | _HELD | {along: x}
    rules = [rule for rule in model.rules if rule.kind in ("transition", "state", "arrival") and _applies(rule)]
    lines = [
        (f"{rule.action}, {rule.kind}", colour, pd.Series(rule.predictor.predict(inputs), x))
        for rule, colour in zip(rules, _COLOURS, strict=False)
    ]
    return f"{model.name}\nchance by {along}, {GLOSSARY[along].unit}", lines


def _sections() -> Iterator[Section]:
    for subject in dict.fromkeys(item.subject for item in library()):
        rows = [
            [
                item.name,
                f"{', '.join(item.kinds)}{f'; {item.step_min:g} min' if item.step_min else ''}",
                f"{item.provenance.citation}. {item.provenance.population}.",
                " ".join((item.provenance.verification, *item.provenance.assumptions))
                + (f" Refused in a closed loop: {item.unsafe_because}." if item.unsafe_because else ""),
            ]
            for item in library()
            if item.subject == subject
        ]
        panels = dict(
            _curves(model) for model in (published_models() | trained_models()).values() if model.device == subject
        )
        svg = plots.curves(panels, 3, every_legend=True) if panels else ""
        yield Section(
            subject.capitalize(),
            table=[["Name", "Kind", "Source", "Checks and our assumptions"], *rows],
            text_columns=4,
            svg=svg,
        )


def write_library_report(path: Path) -> None:
    held = ", ".join(f"{name} {value:g}" for name, value in _HELD.items())
    subtitle = f"A transition's chance is per native step. Other inputs are held at {held}, and otherwise at 0."
    write_page(path, "Published models", subtitle, list(_sections()))
