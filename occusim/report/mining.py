"""The report and files of mining appliance rules."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm

from occusim.learn.appliances.mining import MinedRules
from occusim.models.appliances import ApplianceModel
from occusim.report import plots
from occusim.report.page import Section, write_page
from occusim.report.tables import write_csv

_MOST_SENTENCES, _MOST_ROWS, _MOST_DRAWN = 8, 100, 16


def rule_rows(rules: pd.DataFrame, most: int = _MOST_ROWS) -> list[list[str]]:
    rows = [["If", "Then", "Support", "Confidence", "Lift", "Energy, kWh"]]
    rule: Any
    for rule in rules.head(most).itertuples():
        sides = ", ".join(rule.premise), ", ".join(rule.conclusion)
        rows.append(
            [*sides, f"{rule.support:.3f}", f"{rule.confidence:.2f}", f"{rule.lift:.2f}", f"{rule.energy_kwh:,.0f}"]
        )
    return rows


def sentences(found: MinedRules, rules: pd.DataFrame) -> list[str]:
    """One for each of the best sets of items."""
    steps = {pd.Timedelta(hours=1): "hours", pd.Timedelta(days=1): "days"}.get(found.step, "steps")

    def words(side: tuple[str, ...]) -> str:
        return " and ".join(f"{found.items['column'][item]} is {found.items['level'][item].lower()}" for item in side)

    best: Any = rules.head(_MOST_ROWS)
    best = best[~(best["premise"] + best["conclusion"]).map(frozenset).duplicated()].head(_MOST_SENTENCES)
    return [
        f"When {words(rule.premise)}, {words(rule.conclusion)} in {100 * rule.confidence:.0f} % of {steps}, against "
        f"{100 * rule.confidence / rule.lift:.0f} % in general. That happened in "
        f"{rule.support * found.steps:,.0f} {steps}"
        + (f", in which these appliances used {rule.energy_kwh:,.0f} kWh." if rule.energy_kwh else ".")
        for rule in best.itertuples()
    ]


def _network(axes: Any, found: MinedRules, items: list[str]) -> None:
    angles = 2 * np.pi * np.arange(len(items)) / len(items)
    places = dict(zip(items, np.column_stack([np.sin(angles), np.cos(angles)]), strict=True))
    links = {
        (cause, effect): lift
        for premise, conclusion, lift in found.rules[["premise", "conclusion", "lift"]]
        .head(_MOST_ROWS)
        .to_numpy()[::-1]
        for cause in premise
        for effect in conclusion
        if cause in places and effect in places
    }
    for (cause, effect), lift in links.items():
        arrow = {
            "arrowstyle": "-|>",
            "color": plots.GREY,
            "shrinkA": 7,
            "shrinkB": 7,
            "linewidth": min(0.4 + abs(np.log2(lift)), 4),
        }
        axes.annotate("", places[effect], places[cause], arrowprops=arrow | {"connectionstyle": "arc3,rad=0.12"})
    for item, (x, y) in places.items():
        axes.plot(x, y, "o", markersize=10, color=plots.BLUE if found.items["kind"][item] == "load" else plots.ORANGE)
        axes.text(
            1.12 * x,
            1.14 * y,
            item[:26],
            ha="left" if x > 0.1 else "right" if x < -0.1 else "center",
            va="center",
            fontsize=7.5,
        )
    axes.set(title="Rules, thicker for more lift", xlim=(-2, 2), ylim=(-1.3, 1.3))
    axes.set_axis_off()


def _pictures(found: MinedRules) -> Section:
    named = [
        item
        for pair in found.rules[["premise", "conclusion"]].head(_MOST_ROWS).to_numpy()
        for side in pair
        for item in side
    ]
    items = list(dict.fromkeys(named or found.items.index))[:_MOST_DRAWN]
    lifts = found.lifts.loc[items, items].to_numpy(float, copy=True).clip(0.25)
    np.fill_diagonal(lifts, np.nan)
    with plots.canvas(1, 2, 4.4, right=0.95) as drawn:
        drawn.figure.subplots_adjust(left=0.01, bottom=0.25, wspace=0.5)
        _network(drawn.axes[0, 0], found, items)
        axes = drawn.axes[0, 1]
        mesh = axes.pcolormesh(lifts, cmap="RdBu_r", norm=LogNorm(0.25, 4))
        for axis, turn in ((axes.xaxis, {"rotation": 45, "ha": "right"}), (axes.yaxis, {})):
            axis.set_ticks(np.arange(len(items)) + 0.5, [item[:22] for item in items], fontsize=7, **turn)
        axes.set(title="Lift of each pair", ylim=(len(items), 0))
        drawn.figure.colorbar(mesh, ax=axes, ticks=(0.25, 0.5, 1, 2, 4), format="%g").minorticks_off()
    return Section("Network and lifts", "A lift of 1 is independence. Conditions are orange.", svg=drawn.svg)


def _model(model: ApplianceModel) -> Section:
    rows = [["Appliance", "Starts are multiplied", "Mean cycle, min", "kWh a cycle", "kWh a year"]]
    panels = {}
    for name, each in model.appliances.items():
        minutes, watts = np.array([(kind.minutes, np.mean(kind.watts)) for kind in each.cycles]).T
        causes = [f"{factor:.1f} after {cause}" for cause, factor in each.after.items()]
        causes += [f"{each.cold.factor:.1f} under {each.cold.below_c:.0f} °C"] if each.cold else []
        rows.append(
            [
                name,
                "; ".join(causes),
                f"{minutes.mean():.0f}",
                f"{(minutes * watts).mean() / 6e4:.2f}",
                f"{8.76 * each.mean_w:,.0f}",
            ]
        )
        days = zip(("Working day", "Day off"), (plots.BLUE, plots.ORANGE), each.starts_per_h, strict=True)
        panels[f"{name[:24]}: starts an hour"] = [
            (day, colour, pd.Series(rates, np.arange(24) + 0.5)) for day, colour, rates in days
        ]
    text = "Name model.json as the appliances of a home. After means while it runs, or within an hour of its start."
    svg = plots.curves(dict(list(panels.items())[:_MOST_DRAWN]), 4, hours=True)
    return Section("Appliance model", text, table=rows, text_columns=2, svg=svg)


def _rule_sections(found: MinedRules) -> Iterator[Section]:
    for heading, with_conditions in (("Between appliances", False), ("With weather and other conditions", True)):
        if len(rules := found.rules[found.rules["with_conditions"] == with_conditions]):
            text = (
                f"The best of {len(rules):,}; rules.csv has all. A rule says what coincides, and not what causes what."
            )
            yield Section(heading, text, sentences(found, rules), rule_rows(rules), 2)


def write_mining_files(found: MinedRules, source: str, folder: Path) -> None:
    settings = found.settings
    subtitle = (
        f"Support from {settings.min_support:g}, confidence from {settings.min_confidence:g}, lift from "
        f"{settings.min_lift:g}"
    )
    items = [[item, about["meaning"], f"{100 * about['share']:.1f}"] for item, about in found.items.iterrows()]
    sections = [Section("Messages", bullets=found.messages), *_rule_sections(found), _pictures(found)]
    sections += [_model(found.model)] if found.model else []
    text = (
        f"Watts are means over the step. LOW ends at the {settings.split}, after outliers are removed, or where "
        "an appliance that is usually off comes on."
    )
    sections.append(Section("Items", text, table=[["Item", "Means", "Share of steps, %"], *items], text_columns=2))  # type: ignore[list-item]
    write_page(folder / "report.html", f"Appliance rules in {source}", subtitle, sections)
    write_csv(
        found.rules.assign(**{side: found.rules[side].map(", ".join) for side in ("premise", "conclusion")}),
        folder / "rules.csv",
    )
    if found.model:
        found.model.save(folder / "model.json")
