"""A surrogate's predictions beside EnergyPlus runs that it has never seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from occusim.errors import counted
from occusim.occupants.calendar import Floats
from occusim.study.results import StudyResult
from occusim.surrogate.climate import MONTH_STARTS_H, Climate
from occusim.surrogate.house_model import HouseSurrogate
from occusim.surrogate.prediction import Prediction
from occusim.surrogate.runs import Site
from occusim.surrogate.study_training import monthly_heating, study_rows
from occusim.surrogate.table_model import TableSurrogate
from occusim.tables import Table
from occusim.validation.metrics import LIMITS, guideline14

# Houses with less demand are shown apart, since a percentage of almost nothing says nothing.
ALMOST_NO_HEATING_KWH_M2, ALMOST_NO_HEATING_OF_MEAN = 5.0, 0.05
LEAST_PASS_SHARE = 0.9


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


@dataclass(frozen=True)
class SurrogateCheck:
    """`houses` has a row for each run, the worst first. `worst` has the first few's series beside EnergyPlus's."""

    houses: pd.DataFrame
    worst: dict[str, pd.DataFrame]
    rule: str
    messages: list[str]

    @property
    def judged(self) -> pd.DataFrame:
        return self.houses[~self.houses["almost_no_heating"]]

    @property
    def resolutions(self) -> list[str]:
        return [name for name in LIMITS if f"{name}_passed" in self.houses]

    def figures(self, rows: pd.DataFrame) -> dict[str, Any]:
        annual = guideline14(rows["reference_kwh"], rows["heating_kwh"]).summary()
        figures: dict[str, Any] = {"annual": {name: annual[name] for name in ("cv_rmse_pct", "nmbe_pct", "r2", "n")}}
        for name in self.resolutions:
            median, share = rows[f"{name}_cv_rmse_pct"].median(), rows[f"{name}_passed"].astype(float).mean()
            figures[name] = {"median_cv_rmse_pct": _number(median), "pass_share": _number(share)}
        covered = rows["reference_kwh"].between(rows["low_kwh"], rows["high_kwh"])
        return figures | {"interval_coverage": _number(covered.mean())}

    @property
    def passed(self) -> bool:
        """Whether nine houses in ten meet Guideline 14 at each resolution."""
        figures = self.figures(self.judged)
        return all((figures[name]["pass_share"] or 0) >= LEAST_PASS_SHARE for name in self.resolutions)

    def summary(self) -> dict[str, Any]:
        apart = self.houses[self.houses["almost_no_heating"]]
        largest = _number((apart["heating_kwh"] - apart["reference_kwh"]).abs().max())
        return self.figures(self.judged) | {
            "passed": self.passed,
            "almost_no_heating": {"houses": len(apart), "rule": self.rule, "largest_error_kwh": largest},
            "messages": self.messages,
        }


def _rows(found: Prediction, monthly: Floats, hourly: Floats | None) -> pd.DataFrame:
    table = found.table().iloc[:, :4].reset_index(drop=True).assign(reference_kwh=monthly.sum(axis=1))
    for name, reference, predicted in (("monthly", monthly, found.monthly_kwh), ("hourly", hourly, found.hourly_kwh)):
        if reference is not None and predicted is not None:
            metrics = [guideline14(y, s, name) for y, s in zip(reference, predicted, strict=True)]  # type: ignore[arg-type]
            table[f"{name}_cv_rmse_pct"], table[f"{name}_nmbe_pct"] = zip(
                *((m.cv_rmse_pct, m.nmbe_pct) for m in metrics), strict=True
            )
            table[f"{name}_passed"] = [bool(each.passed) for each in metrics]
    return table


def _ranked(
    table: pd.DataFrame, series: Sequence[tuple[Floats, Floats]], rule: str, messages: list[str]
) -> SurrogateCheck:
    """Worst first, by how near each house comes to any limit."""
    limits = {
        f"{name}_{metric}_pct": limit
        for name in LIMITS
        for metric, limit in zip(("cv_rmse", "nmbe"), LIMITS[name], strict=True)
    }
    nearness = (table.reindex(columns=list(limits)).abs() / list(limits.values())).max(axis=1)
    table = table.loc[nearness.mask(table["almost_no_heating"], -1).sort_values(ascending=False, kind="stable").index]
    worst = {
        str(table["house"][row]): pd.DataFrame({"reference": series[row][0], "predicted": series[row][1]})
        for row in table.index[~table["almost_no_heating"]][:3]
    }
    return SurrogateCheck(table.reset_index(drop=True), worst, rule, list(dict.fromkeys(messages)))


def check_house_surrogate(
    model: HouseSurrogate, sites: Sequence[Site], heating_kwh: Sequence[Floats]
) -> SurrogateCheck:
    tables, series, messages = [], list[tuple[Floats, Floats]](), []
    for site, heating in zip(sites, heating_kwh, strict=True):
        climate = Climate.read(site.altered_weather())
        for lived_in, rows, part in site.halves():
            found = model.predict(part.houses, climate, part.schedules(climate) if lived_in else None, hourly=True)
            hourly, houses = heating[rows].astype(float), part.houses.reset_index(drop=True)
            monthly = np.add.reduceat(hourly, MONTH_STARTS_H, axis=1)
            demand = monthly.sum(axis=1) * houses["boiler_efficiency"] / houses["heated_area"]
            labels = {"house": part.houses.index + 1, "weather": site.weather.path.stem}
            labels |= {
                "schedules": "household" if lived_in else "fixed",
                "almost_no_heating": demand < ALMOST_NO_HEATING_KWH_M2,
            }
            tables.append(pd.concat([pd.DataFrame(labels), _rows(found, monthly, hourly), houses], axis=1))
            series += zip(monthly, np.asarray(found.monthly_kwh), strict=True)
    table = pd.concat(tables, ignore_index=True)
    if outside := (table["outside"] != "").sum():
        messages.append(f"Outside the training range, but scored too: {counted(outside, 'house')}.")
    return _ranked(table, series, f"a demand under {ALMOST_NO_HEATING_KWH_M2:g} kWh/m² a year in EnergyPlus", messages)


def check_study_surrogate(model: TableSurrogate, fresh: StudyResult) -> SurrogateCheck:
    rows = study_rows(fresh).reset_index(drop=True)
    inputs = rows[[name for name in model.inputs if name in rows]]
    found, monthly = model.predict(Table.of(inputs)), monthly_heating(rows)
    little = rows["heating_kwh"] < ALMOST_NO_HEATING_OF_MEAN * rows["heating_kwh"].mean()
    labels = pd.DataFrame({"house": rows["run"], "almost_no_heating": little})
    table = pd.concat([labels, _rows(found, monthly, None), inputs], axis=1)
    messages = found.messages + [f"Left out: {counted(fresh.failed, 'failed run')}."] * bool(fresh.failed)
    if (months := int(rows.columns.str.match(r"heating_kwh_\d\d").sum())) < 12:
        table["monthly_passed"] = False
        messages.append(f"The study covers {months} months, so Guideline 14 cannot judge it. Run it with --annual.")
    rule = f"under {100 * ALMOST_NO_HEATING_OF_MEAN:g} % of the mean heating in EnergyPlus"
    return _ranked(table, list(zip(monthly, np.asarray(found.monthly_kwh), strict=True)), rule, messages)
