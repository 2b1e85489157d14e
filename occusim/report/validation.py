"""The report of a Guideline 14 comparison."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from occusim.report import plots
from occusim.report.page import Section, write_page
from occusim.report.tables import figure
from occusim.validation.metrics import FORMULAS, LIMITS, Metrics
from occusim.validation.pairing import Validation


def metric_rows(metrics: Mapping[str, Metrics]) -> list[list[str]]:
    rows = [["", "Verdict", "n", "p", "CV(RMSE), %", "Limit", "NMBE, %", "Limit", "R²"]]
    for name, each in metrics.items():
        scatter, bias = (
            (figure(each.cv_rmse_pct, ".2f"), f"{LIMITS[name][0]:g}"),
            (figure(each.nmbe_pct, "+.2f"), f"±{LIMITS[name][1]:g}"),
        )
        rows.append(
            [name.capitalize(), each.verdict, f"{each.n:,}", str(each.p), *scatter, *bias, figure(each.r2, ".4f")]
        )
    return rows


def _monthly(pairs: pd.DataFrame, unit: str) -> Section:
    starts = pd.DatetimeIndex(pairs.index)
    labels = starts.strftime("%b" if starts.is_month_start.all() and len(starts) <= 12 else "%d %b %y")
    both = pairs[["reference", "predicted"]].set_axis(labels).rename(columns=str.capitalize)
    svg = plots.paired_bars({f"Each period{unit}": both}) + plots.agreement(
        pairs["reference"], pairs["predicted"], unit
    )
    return Section("Monthly", svg=svg)


def _hourly(pairs: pd.DataFrame, unit: str) -> Section:
    times, errors = pd.DatetimeIndex(pairs.index), pairs["reference"] - pairs["predicted"]
    worst: Any = errors.abs().groupby(times.normalize()).sum().idxmax()
    week = pairs.loc[worst - pd.Timedelta(days=3) : worst + pd.Timedelta(days=4)]
    tables = {
        f"Daily means{unit}": pairs[["reference", "predicted"]].resample("D").mean(),
        f"The week round the worst day{unit}": week.asfreq("h"),
        f"Mean by hour of the day{unit}": pairs[["reference", "predicted"]].groupby(times.hour).mean(),
    }
    panels = {
        title: [("Reference", plots.GREY, table["reference"]), ("Predicted", plots.BLUE, table["predicted"])]
        for title, table in tables.items()
    }
    text = "If the two daily shapes are an hour apart, check the stamps and the time zone."
    return Section(
        "Hourly", text, svg=plots.curves(panels, 1) + plots.agreement(pairs["reference"], pairs["predicted"], unit)
    )


def write_validation_report(result: Validation, path: Path) -> None:
    sections = [Section("ASHRAE Guideline 14", FORMULAS, table=metric_rows(result.metrics), text_columns=2)]
    if result.messages:
        sections.append(Section("Messages", bullets=result.messages))
    for name, pairs in result.pairs.items():
        if len(pairs):
            sections.append((_monthly if name == "monthly" else _hourly)(pairs, f", {result.unit}" * bool(result.unit)))
    write_page(path, "Validation", f"Reference: {result.names[0]}. Prediction: {result.names[1]}.", sections)
