"""The report of a trained behaviour model."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from occusim.learn.behaviour import BehaviourFit
from occusim.learn.replay import SEEDS
from occusim.report import plots
from occusim.report.page import Section, write_page

_SCORES = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F-measure",
    "auc": "AUC",
    "log_loss": "Log loss",
}
_ROWS = {"best": "best, chosen in each fold", "baseline": "baseline: a constant rate"}


def _what(fit: BehaviourFit, action: str) -> str:
    return f"switching {action}" if len(fit.chosen) > 1 else "being on"


def score_rows(fit: BehaviourFit) -> list[list[str]]:
    backwards = {name for found in fit.candidates.values() for name, candidate in found.items() if candidate.backwards}
    rows = [
        [
            _ROWS.get(str(name), str(name)) + " (can respond the wrong way)" * (name in backwards),
            *(f"{row[key]:.3f}" for key in _SCORES),
        ]
        for name, row in fit.scores.iterrows()
    ]
    return [["Method", *_SCORES.values()], *rows]


def _confusion(fit: BehaviourFit) -> Section:
    rows = [["Outcome", "Predicted yes", "Predicted no"]]
    for (action, happened), part in fit.predictions.groupby(["action", "outcome"]):
        predicted = int((part["best"] >= 0.5).sum())
        rows.append(
            [
                f"{_what(fit, str(action)).capitalize()}: {'yes' if happened else 'no'}",
                f"{predicted:,}",
                f"{len(part) - predicted:,}",
            ]
        )
    text = (
        "A switch is seldom likelier than not in any one step, so judge a switching model by its log loss and "
        "calibration."
    )
    return Section("Confusion matrix", text * (len(fit.chosen) > 1), table=rows)


def _checks(fit: BehaviourFit) -> Section:
    panels = {}
    for action, part in fit.predictions.groupby("action", sort=False):
        bins = part.groupby(pd.qcut(part["best"].rank(method="first"), 10), observed=True)[["best", "outcome"]].mean()
        ideal = pd.Series([0, bins["best"].max()], [0, bins["best"].max()])
        observed = pd.Series(bins["outcome"].to_numpy(), bins["best"].to_numpy())
        panels[f"Observed share of {_what(fit, str(action))}, by predicted chance"] = [
            ("Ideal", plots.GREY, ideal),
            ("Model", plots.BLUE, observed),
        ]
    if "time" in fit.predictions:
        timed = fit.predictions.dropna(subset="time")
        days = (timed["time"] - timed["time"].min().normalize()).dt.days
        for unit, index in (("day", days), ("week", days // 7)):
            panels[f"Accuracy by {unit}, from {timed['time'].min():%d %b %Y}"] = [
                (
                    label,
                    colour,
                    ((timed[name] >= 0.5) == timed["outcome"]).groupby(index).mean().reindex(range(index.max() + 1)),
                )
                for name, label, colour in (("baseline", "Baseline", plots.GREY), ("best", "Model", plots.BLUE))
            ]
    return Section(
        "Calibration, and accuracy over time",
        "On held-out rows.",
        svg=plots.curves(panels, 2, row_height_in=2.5, every_legend=True),
    )


def _replay(fit: BehaviourFit) -> Iterator[Section]:
    if fit.replay:
        totals, monthly = fit.replay.totals, fit.replay.monthly_share
        rows = [["", "Observed", "5 %", "Median", "95 %"]]
        rows.append(["Share of time on or open", *(f"{value:.3f}" for value in totals.to_numpy()[0])])
        rows.append(["Times switched on or opened", *(f"{value:,.0f}" for value in totals.to_numpy()[1])])
        text = (
            f"The saved model, over {SEEDS} seeds, driven by the measured conditions but its own state. It was fitted "
            "on these data."
        )
        bars = {
            "Share of time on or open, by month": monthly[["observed", "median"]].set_axis(
                ["Observed", "Model, median"], axis=1
            )
        }
        yield Section("As a controller", text, table=rows, svg=plots.paired_bars(bars))


def _tuning(fit: BehaviourFit) -> Section:
    rows, surfaces = [["Rule", "Method", "Settings", "Features"]], {}
    for action, found in fit.candidates.items():
        for name, candidate in found.items():
            settings = ", ".join(f"{setting} {value:g}" for setting, value in candidate.search.settings.items())
            features = ", ".join(dict.fromkeys(feature.input for feature in candidate.predictor.features))
            rows.append([_what(fit, action), name + " (saved)" * (name == fit.chosen[action]), settings, features])
            if name in ("svm", "dnn"):
                surfaces[f"{name}, {_what(fit, action)}"] = (
                    candidate.search.surface.unstack(),
                    tuple(candidate.search.settings.values()),
                )
    text = (
        "Response surfaces show the score on a sample of the rows (darker is better). The star is the optimum on "
        "all rows."
    )
    return Section(
        "Tuning", text * bool(surfaces), table=rows, text_columns=4, svg=plots.surfaces(surfaces) if surfaces else ""
    )


def _regressions(fit: BehaviourFit) -> Iterator[Section]:
    for action, table in fit.regressions.items():
        rows = [
            [str(name), row["note"], *("" if np.isnan(value) else f"{value:.3g}" for value in row.drop("note"))]
            for name, row in table.iterrows()
        ]
        header = ["Input", "Note", "Coefficient", "Std. error", "z", "p", "95 % from", "to"]
        text = (
            "With no constraints. The errors treat rows as independent, so they are too small if people or "
            "buildings repeat."
        )
        yield Section(f"Logistic regression of {_what(fit, action)}", text, table=[header, *rows], text_columns=2)


def write_behaviour_report(fit: BehaviourFit, path: Path) -> None:
    sections = [Section("Scores", f"Scored on {fit.split}.", fit.messages, score_rows(fit)), *_replay(fit)]
    sections += [_confusion(fit), _checks(fit), _tuning(fit), *_regressions(fit)]
    write_page(
        path,
        f"Behaviour model {fit.model.name}",
        f'Name it in a scenario as {fit.model.device} = "model.json".',
        sections,
    )
