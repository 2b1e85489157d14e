"""Fit the house's surrogate to EnergyPlus runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from occusim.learn.networks import fit_correction
from occusim.models.dense import Dense
from occusim.models.schema import Provenance
from occusim.occupants.calendar import Floats
from occusim.surrogate.climate import HOURS, MONTH_DAYS, MONTH_STARTS_H, Climate
from occusim.surrogate.envelope import HEATED_AREA
from occusim.surrogate.house_model import (
    WARM_K,
    HouseSurrogate,
    hourly_table,
    monthly_reach,
    monthly_tables,
    range_values,
    schedule_values,
)
from occusim.surrogate.houses import COLUMNS
from occusim.surrogate.monthly import MONTHLY_FEATURES
from occusim.surrogate.prediction import conformal_limit
from occusim.surrogate.runs import FIXED, Site, sample_houses
from occusim.surrogate.schedules import Schedules, fixed_schedules

# The intervals come from the houses in these stations' climates, altered ones too, and from a share of the rest.
_HELD_OUT_STATIONS, _HELD_OUT_EVERY = ("Newark", "Fresno"), 13
_HOURS_PER_HOUSE, _TAUGHT_PER_RUN = 1000, 16
_STEPS_PER_RUN = 25
_RANGE_MARGIN = 0.02


@dataclass(frozen=True)
class _Runs:
    site: Site
    climate: Climate
    heating_kwh: Floats

    def each(self) -> Iterator[tuple[Floats, Schedules, Floats]]:
        """Each house's row, its schedules and its demand in watts."""
        houses = self.site.houses
        watts = 1000 * self.heating_kwh * houses[["boiler_efficiency"]].to_numpy()
        return zip(np.ascontiguousarray(houses[COLUMNS]), self.site.schedules(self.climate), watts, strict=True)


def _importance(mean_k: Floats) -> Floats:
    """Errors count relative to a house's heating, though less than in proportion where it has little."""
    return (mean_k + 0.3) ** -1.4


def _fit_hourly(runs: Sequence[_Runs], seed: int) -> tuple[Dense, list[dict[str, float]]]:
    """Also gives what each house's schedules were like."""
    random, tables, targets, weights, schedules_met = np.random.default_rng(seed), [], [], [], []
    for each in runs:
        for house, schedules, watts in each.each():
            table, loss = hourly_table(house, each.climate, schedules)
            hours = random.choice(HOURS, _HOURS_PER_HOUSE, replace=False)
            hours = hours[table[hours, 0] > WARM_K]
            tables.append(table[hours])
            targets.append(watts[hours] / loss)
            weights.append(np.full(len(hours), _importance(watts.mean() / loss)))
            schedules_met.append(schedule_values(schedules, house[HEATED_AREA]))
    y, steps = np.concatenate(targets), _STEPS_PER_RUN * len(tables)
    return fit_correction(
        np.concatenate(tables), y * 0 + 1, y, np.concatenate(weights), (64, 64), steps, seed
    ), schedules_met


def _fit_monthly(runs: Sequence[_Runs], model: HouseSurrogate, seed: int) -> Dense:
    """It learns from the runs with fixed schedules, and from many more houses as the hourly network predicts them."""
    random, tables, targets = np.random.default_rng(seed), [], []
    for each in runs:
        fixed = (each.site.houses["household"] == FIXED).to_numpy()
        simulated, taught = each.site.houses[fixed], sample_houses(_TAUGHT_PER_RUN * len(fixed), random)
        ((_, table, losses),) = monthly_tables(pd.concat([simulated, taught]), each.climate)
        watts = 1000 * each.heating_kwh[fixed] * simulated[["boiler_efficiency"]].to_numpy()
        pairs = zip(np.ascontiguousarray(taught[COLUMNS]), fixed_schedules(taught), strict=True)
        hours = [
            *(watts / losses[: len(watts), None]),
            *(model.hourly_kelvins(h, each.climate, s)[0] for h, s in pairs),
        ]
        tables.append(table)
        targets.append(np.add.reduceat(hours, MONTH_STARTS_H, axis=1) / (24 * MONTH_DAYS))
    x, y = np.concatenate(tables).reshape(-1, MONTHLY_FEATURES), np.concatenate(targets)
    weights, steps = np.repeat(_importance(y.mean(axis=1)), 12), 3 * len(y)
    return fit_correction(x, monthly_reach(x), y.ravel(), weights, (64, 48), steps, seed)


def _ranges(runs: Sequence[_Runs], schedules_met: list[dict[str, float]]) -> dict[str, tuple[float, float]]:
    met = range_values(pd.concat([each.site.houses for each in runs]))
    for rows in ([each.climate.summary for each in runs], schedules_met):
        met |= {name: np.array([row[name] for row in rows]) for name in rows[0]}
    for name in ("people", "lighting_w_m2", "equipment_w_m2"):  # These only add up to gains, which reach down to none.
        met[name] = np.append(met[name], 0)
    return {
        name: (v.min() - _RANGE_MARGIN * abs(v.min()), v.max() + _RANGE_MARGIN * abs(v.max()))
        for name, v in met.items()
    }


def _error_limits(runs: Sequence[_Runs], model: HouseSurrogate) -> tuple[float, ...]:
    """`model` has limits of 1, so the upper half of its intervals is the unit of error."""
    scaled: tuple[list[Floats], ...] = [], []
    for each in runs:
        for lived_in, rows, site in each.site.halves():
            found = model.predict(site.houses, each.climate, site.schedules(each.climate) if lived_in else None)
            scaled[lived_in].append(
                (found.heating_kwh - each.heating_kwh[rows].sum(axis=1)) / (found.high_kwh - found.heating_kwh)
            )
    return tuple(conformal_limit(np.concatenate(errors)) for errors in scaled)


def fit_house_surrogate(sites: Sequence[Site], heating_kwh: Sequence[Floats], seed: int = 0) -> HouseSurrogate:
    """From the hourly heating of each site's houses."""
    training, held_out = list[_Runs](), list[_Runs]()
    for number, (site, heating) in enumerate(zip(sites, heating_kwh, strict=True)):
        unseen = number % _HELD_OUT_EVERY == 0 or any(name in site.weather.path.name for name in _HELD_OUT_STATIONS)
        (held_out if unseen else training).append(_Runs(site, Climate.read(site.altered_weather()), heating))
    hourly, schedules_met = _fit_hourly(training, seed)
    counts = {
        name: sum(len(each.heating_kwh) for each in runs)
        for name, runs in (("training", training), ("interval", held_out))
    }
    model = HouseSurrogate(
        name="korean-house",
        provenance=Provenance(
            citation="EnergyPlus runs of occusim's parametric house",
            population=(
                "Synthetic houses and households, in the TMY3 files of NREL that come with the engine and in "
                "altered copies"
            ),
        ),
        scores={f"{name}_runs": count for name, count in counts.items()},
        hourly=hourly,
        monthly=Dense.of([(np.zeros((MONTHLY_FEATURES, 1)), [0.0], "identity")]),
        ranges=_ranges(training, schedules_met),
        error_limits=(1, 1),
    )
    model = model.model_copy(update={"monthly": _fit_monthly(training, model, seed)})
    return model.model_copy(update={"error_limits": _error_limits(held_out, model)})
