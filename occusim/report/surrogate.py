"""The reports of fitting a surrogate, of its predictions, and of checking it."""

import calendar
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from occusim.errors import counted
from occusim.models.schema import Shareable
from occusim.report import plots
from occusim.report.page import Section, write_page
from occusim.report.tables import figure
from occusim.surrogate.prediction import Prediction
from occusim.surrogate.table_model import TableSurrogate
from occusim.validation.metrics import FORMULAS, LIMITS

if TYPE_CHECKING:
    from occusim.surrogate.checking import SurrogateCheck
    from occusim.surrogate.paper import PaperFit

_MONTHS = list(calendar.month_abbr)[1:]
_MOST_LISTED = 15


def _shown(value: float | None, spec: str, times: float = 1.0) -> str:
    return "" if value is None else figure(times * value, spec)


def _groups(check: "SurrogateCheck") -> Iterator[tuple[str, pd.DataFrame]]:
    yield "All", check.judged
    for column in ("schedules", "weather", "design"):
        if column in check.judged and check.judged[column].nunique() > 1:
            yield from ((f"{column.capitalize()}: {label}", rows) for label, rows in check.judged.groupby(column))


def check_rows(check: "SurrogateCheck") -> list[list[str]]:
    per_house = [label for name in check.resolutions for label in (f"Median {name} CV(RMSE), %", "Pass, %")]
    rows = [["", "Houses", "Annual CV(RMSE), %", "NMBE, %", "R²", *per_house, "In the 90 % interval, %"]]
    for label, houses in _groups(check):
        figures = check.figures(houses)
        row = [label, str(len(houses))]
        row += [
            _shown(figures["annual"][name], spec)
            for name, spec in (("cv_rmse_pct", ".2f"), ("nmbe_pct", "+.2f"), ("r2", ".5f"))
        ]
        for name in check.resolutions:
            row += [_shown(figures[name]["median_cv_rmse_pct"], ".2f"), _shown(figures[name]["pass_share"], ".1f", 100)]
        rows.append([*row, _shown(figures["interval_coverage"], ".1f", 100)])
    return rows


def _house_rows(houses: pd.DataFrame, resolutions: list[str]) -> list[list[str]]:
    metrics = {
        f"{name}_{key}_pct": f"{name.capitalize()} {label}, %"
        for name in resolutions
        for key, label in (("cv_rmse", "CV(RMSE)"), ("nmbe", "NMBE"))
    }
    rows = [["House", "EnergyPlus, kWh", "Surrogate, kWh", *metrics.values()]]
    for _, house in houses.head(_MOST_LISTED).iterrows():
        label = ", ".join(str(house[name])[:28] for name in ("house", "schedules", "weather") if name in house)
        rows.append(
            [
                label,
                f"{house['reference_kwh']:,.0f}",
                f"{house['heating_kwh']:,.0f}",
                *(figure(house[name], ".1f") for name in metrics),
            ]
        )
    return rows


def write_check_report(check: "SurrogateCheck", model: Shareable, seed: int, path: Path) -> None:
    limits = "; ".join(
        f"{name} CV(RMSE) {LIMITS[name][0]:g} % and NMBE ±{LIMITS[name][1]:g} %" for name in check.resolutions
    )
    verdict = "At least" if check.passed else "Fewer than"
    text = (
        f"{verdict} nine houses in ten pass Guideline 14 ({limits}; p = 1). Annual figures are across houses. "
        f"{FORMULAS}"
    )
    sections = [Section("Summary", text, check.messages, check_rows(check))]
    if len(judged := check.judged):
        months = {
            f"House {house}, kWh": table.set_axis(_MONTHS)
            .set_axis(["EnergyPlus", "Surrogate"], axis=1)
            .rename(lambda m: m[0])
            for house, table in check.worst.items()
        }
        table = _house_rows(judged, check.resolutions)
        sections.append(
            Section("Worst cases", "All houses are in houses.csv.", table=table, svg=plots.paired_bars(months))
        )
        sections.append(
            Section("Annual heating", svg=plots.agreement(judged["reference_kwh"], judged["heating_kwh"], ", kWh"))
        )
    apart = check.houses[check.houses["almost_no_heating"]]
    apart = apart.loc[(apart["heating_kwh"] - apart["reference_kwh"]).abs().sort_values(ascending=False).index]
    text = f"Left out above: {counted(len(apart), 'house')} with {check.rule}. The largest errors come first."
    if len(apart):
        sections.append(Section("Almost no heating", text, table=_house_rows(apart, [])))
    subtitle = f"{len(check.houses)} fresh runs, seed {seed}. Training: {model.provenance.citation}."
    write_page(path, f"The surrogate of {model.name} against EnergyPlus", subtitle, sections)


def write_prediction_report(found: Prediction, path: Path) -> None:
    text = "The intervals cover the surrogate's error against what it was trained on, and not that of the inputs."
    sections = [Section("Houses", f"{text} All houses are in heating.csv.", found.messages, found.rows(), 2)]
    if found.monthly_kwh is not None:
        months = pd.DataFrame({"Mean of the houses": found.monthly_kwh.mean(axis=0)}, _MONTHS)
        sections.insert(0, Section("Months", svg=plots.paired_bars({"Heating bought, kWh": months})))
    subtitle = f"{found.heating_kwh.sum():,.0f} kWh a year are bought by {counted(len(found.heating_kwh), 'house')}."
    write_page(path, "Predicted heating", subtitle, sections)


def _inputs(model: TableSurrogate) -> Section:
    rows = [["Column", "Trained on", "If left out"]]
    for name, each in model.inputs.items():
        rows.append(
            [name, "; ".join(each.choices) or f"{each.low:.4g} to {each.high:.4g}", _shown(each.default, ".4g")]
        )
    return Section("Inputs", "The table given to the surrogate needs these columns.", table=rows, text_columns=3)


def score_rows(scores: dict[Any, Any]) -> list[list[str]]:
    columns = {"r2": ("R²", ".4f"), "cv_rmse_pct": ("CV(RMSE), %", ".2f"), "nmbe_pct": ("NMBE, %", "+.2f")}
    rows = [[name, *(_shown(each[key], spec) for key, (_, spec) in columns.items())] for name, each in scores.items()]
    return [["Method", *(label for label, _ in columns.values())], *rows]


def write_study_fit_report(model: TableSurrogate, pairs: pd.DataFrame, path: Path) -> None:
    text = (
        "Annual heating, with a fifth of the households left out in turn. Check it on fresh runs with surrogate "
        "validate."
    )
    svg = plots.agreement(pairs["reference"], pairs["predicted"], ", kWh")
    sections = [Section("Scores", text, table=score_rows({"network": model.scores}), svg=svg), _inputs(model)]
    write_page(path, f"A surrogate of {model.name}", model.provenance.citation, sections)


def write_paper_report(fit: "PaperFit", path: Path) -> None:
    shape = f"{fit.shape[0]} x {fit.shape[1]}"
    text = f"On the test rows, which had no part in any choice. The network has {shape} hidden neurons."
    svg = plots.agreement(fit.test["reference"], fit.test["network"], "")
    removed = "Impossible rows have a target not above zero, or a negative size. Outliers are by Mahalanobis distance."
    sections = [
        Section("Scores", text, fit.messages, score_rows(fit.scores.to_dict("index")), svg=svg),
        Section(
            "Rows",
            removed,
            table=[[name.capitalize() for name in fit.rows], [f"{n:,}" for n in fit.rows.values()]],
            text_columns=0,
        ),
        Section(
            "Correlations",
            svg=plots.ranked_bars({"Pearson's r with the target, on the training rows": fit.correlations}),
        ),
    ]
    sweep = pd.Series(fit.sweep.to_numpy(), [f"{layers} x {neurons}" for layers, neurons in fit.sweep.index])
    for heading, scores in (("Subsets of inputs", fit.subsets), ("Layers by neurons", sweep)):
        if len(scores) > 1:
            rows = [[str(name), f"{score:.4f}"] for name, score in scores.items()]
            sections.append(Section(heading, table=[["", "Mean R² on the validation rows"], *rows]))
    write_page(path, f"A network for {fit.model.name}", fit.model.provenance.citation, [*sections, _inputs(fit.model)])
