"""The report of a fitted presence model."""

from pathlib import Path

import numpy as np
import pandas as pd

from occusim.learn.presence import PresenceFit
from occusim.report import plots
from occusim.report.page import Section, write_page

_LABELS = {
    "first_arrival_min": "First arrival, min",
    "last_departure_min": "Last departure, min",
    "spell_min": "Length of spells, min",
    "profile_people": "Daily profile, people",
}
_COLOURS = ("#1d2733", plots.BLUE, plots.ORANGE)


def score_rows(fit: PresenceFit) -> list[list[str]]:
    rows = [[_LABELS[str(name)], *(f"{value:.3g}" for value in row)] for name, row in fit.scores.iterrows()]
    return [["Error on held-out days", *fit.scores.columns], *rows]


def _cumulative(minutes: np.ndarray) -> pd.Series:
    hours = np.repeat(np.sort(minutes) / 60, 2)
    return pd.Series(np.repeat(np.linspace(0, 1, len(minutes) + 1), 2)[1:-1], hours)


def _profile(people: np.ndarray) -> pd.Series:
    return pd.Series(people, (np.arange(len(people)) + 0.5) * 24 / len(people))


def write_presence_report(fit: PresenceFit, path: Path) -> None:
    panels = {
        title: [
            (label, colour, draw(found[name]))
            for (label, found), colour in zip(fit.descriptions.items(), _COLOURS, strict=True)
        ]
        for name, title, draw in (
            ("first_arrival_min", "Share of days with the first arrival by this hour", _cumulative),
            ("last_departure_min", "Share of days with the last departure by this hour", _cumulative),
            ("spell_min", "Share of spells of presence up to this many hours", _cumulative),
            ("profile_people", "Mean people by hour", _profile),
        )
    }
    method = (
        f"Fitted on the first {fit.training_days} days and compared with the last {fit.held_out_days} whole ones; "
        "the saved model then uses them all. Independent draws take each step afresh from the same training days. "
        "Errors are the mean gap between quantiles, and for the profile the root mean square. "
        "Lower is better; with few days they are rough."
    )
    sections = [
        Section("Scores", method, fit.messages, score_rows(fit)),
        Section("Generated and held-out days", svg=plots.curves(panels, 2, row_height_in=2.7)),
    ]
    write_page(path, f"Presence model {fit.model.name}", 'Name it in a scenario as presence = "model.json".', sections)
