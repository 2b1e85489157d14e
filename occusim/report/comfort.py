"""The report of training comfort models."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from occusim.learn.comfort.evaluation import PMV, SHARES, ComfortFit
from occusim.learn.comfort.scoring import class_aucs, confusion
from occusim.models.comfort_model import ComfortModel
from occusim.report import plots
from occusim.report.page import Section, write_page
from occusim.report.tables import figure

_MOST_SHOWN, _MOST_LISTED = 40, 200
_SCORES = {
    "auc": "AUC",
    "log_loss": "Log loss",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}
_CLASS_COLOURS = {
    3: (plots.BLUE, plots.GREEN, plots.RED),
    7: ("#123f73", plots.BLUE, "#8fbbe0", plots.GREEN, "#f0bd7a", plots.ORANGE, plots.RED),
}


def score_rows(fit: ComfortFit) -> list[list[str]]:
    rows = [["Method", "Settings", *_SCORES.values()]]
    for name, scores in fit.scores.iterrows():
        role = " (chosen)" * (name == fit.chosen) + " (baseline)" * (name in (SHARES, PMV))
        settings = ", ".join(f"{key} {value}" for key, value in fit.settings.get(str(name), {}).items())
        rows.append([f"{name}{role}", settings, *(figure(scores[key], ".3f") for key in _SCORES)])
    return rows


def _response(model: ComfortModel, person: str, along: str) -> pd.DataFrame:
    """The chances along one input, with the others at their means."""
    values = np.linspace(model.inputs[along].low, model.inputs[along].high, 60)
    return model.predict(dict.fromkeys(model.inputs, np.nan) | {along: values}, person).set_axis(values)


def _zone(response: pd.DataFrame) -> str:
    content = response.index[response.to_numpy().argmax(axis=1) == response.shape[1] // 2]
    if len(content) in (0, len(response)):
        return "all observed" if len(content) else "none"
    return f"{content.min():.3g} to {content.max():.3g}"


def _people(fit: ComfortFit, names: list[str]) -> Section:
    pmv = [name for name in fit.people.columns if name.startswith("pmv_")]
    rows = [["Person", "Votes", *_SCORES.values(), "Comfort zone", *["PMV's clo, met, m/s"] * bool(pmv)]]
    for name in names[:_MOST_LISTED]:
        person: Any = fit.people.loc[name]
        scores, zone = (
            (figure(person[key], ".2f") for key in _SCORES),
            _zone(_response(fit.model, name, fit.main_input)),
        )
        rows.append(
            [
                name,
                f"{person['votes']:.0f}",
                *scores,
                zone,
                *[", ".join(f"{person[key]:.2g}" for key in pmv)] * bool(pmv),
            ]
        )
    text = (
        f"The comfort zone is the range of {fit.main_input} in which the middle class is the likeliest, with "
        "other inputs at their means."
    )
    return Section("People", f"{text} Someone who cast one class alone in the test votes has no AUC.", table=rows)


def _adaptation(fit: ComfortFit) -> Iterator[Section]:
    if len(fit.curves):
        means = fit.curves.pivot_table("log_loss", "votes", "method", sort=False)
        counts: Any = fit.curves.groupby("votes")["person"].nunique()
        rows = [
            [str(votes), str(counts[votes]), *(figure(loss, ".3f") for loss in row)] for votes, row in means.iterrows()
        ]
        text = "Log loss on the test votes after a person's first few. The pooled model has seen only other people."
        yield Section(
            "Learning a new person",
            text,
            table=[["Votes given", "People", *map(str, means.columns)], *rows],
            text_columns=0,
        )


def _correlations(fit: ComfortFit) -> Iterator[Section]:
    if len(fit.correlations):
        strongest = fit.correlations.mean().dropna().sort_values(key=abs, ascending=False).head(12)
        yield Section(
            "Correlations", svg=plots.ranked_bars({"Pearson's r with feeling warmer, mean over people": strongest})
        )


def _draw_person(row: Any, fit: ComfortFit, name: str, legends: bool) -> None:
    response_axes, roc_axes, matrix_axes, curve_axes = row
    classes, test = list(fit.model.classes), fit.test[fit.test["person"] == name]
    y, chances, response = test["vote"].to_numpy(), test[classes].to_numpy(), _response(fit.model, name, fit.main_input)
    for number, (word, colour, auc) in enumerate(
        zip(classes, _CLASS_COLOURS[len(classes)], class_aucs(y, chances), strict=True)
    ):
        response_axes.plot(response.index, response[word], color=colour, label=word)
        if not np.isnan(auc):
            roc_axes.plot(*roc_curve(y == number, chances[:, number])[:2], color=colour, label=f"{auc:.2f}")
    response_axes.set(title=f"{name[:14]}: chance by {fit.main_input[:16]}", ylim=(0, 1), yticks=(0, 0.5, 1))
    roc_axes.plot((0, 1), (0, 1), color=plots.GREY, linewidth=0.5)
    roc_axes.set(title="ROC, with AUC", xticks=(0, 1), yticks=(0, 1))
    counts, initials = confusion(y, chances), ["".join(part[0] for part in word.split()).upper() for word in classes]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    matrix_axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.5)
    for (voted, said), share in np.ndenumerate(shares if len(classes) == 3 else ()):
        matrix_axes.text(said + 0.5, voted + 0.5, f"{share:.2f}", ha="center", va="center", fontsize=8)
    labels = initials if len(classes) == 3 else range(-3, 4)
    for axis in (matrix_axes.xaxis, matrix_axes.yaxis):
        axis.set_ticks(np.arange(len(classes)) + 0.5, labels)
    matrix_axes.set(title="Voted (rows) and predicted", ylim=(len(classes), 0))
    for (method, curve), colour in zip(
        fit.curves[fit.curves["person"] == name].groupby("method"), plots.COLOURS[1:], strict=False
    ):
        curve_axes.plot(curve["votes"], curve["log_loss"], ".-", color=colour, label=method)
    curve_axes.set_title("Log loss by votes given")
    for axes in (roc_axes, *[response_axes, curve_axes] * legends):
        if axes.get_legend_handles_labels()[0]:
            axes.legend(fontsize=6.5, handlelength=1, labelspacing=0.2)


def _each_person(fit: ComfortFit, names: list[str]) -> Section:
    with plots.canvas(len(names), 4, 1.9) as drawn:
        for number, (row, name) in enumerate(zip(drawn.axes, names, strict=True)):
            _draw_person(row, fit, name, number == 0)
    return Section("Each person", f"The {len(names)} people with most votes.", svg=drawn.svg)


def write_comfort_report(fit: ComfortFit, path: Path) -> None:
    names = [str(name) for name in fit.people.sort_values("votes", ascending=False, kind="stable").index]
    text = (
        f"Means over people, on {fit.split}. The method and its settings were chosen by log loss within the training "
        "votes. AUC is each class against the rest. The saved model is fitted to all votes."
    )
    sections = [
        Section("Scores", text, table=score_rows(fit), text_columns=2),
        Section("Messages", bullets=fit.messages),
    ]
    sections += [_people(fit, names), *_adaptation(fit), *_correlations(fit), _each_person(fit, names[:_MOST_SHOWN])]
    write_page(path, "Personal comfort models", fit.model.provenance.population, sections)
