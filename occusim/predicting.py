"""Predict heating with a trained surrogate. This needs neither EnergyPlus nor torch."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from occusim.errors import InputError
from occusim.files import check_new_folder, new_folder
from occusim.models.schema import load_one_of
from occusim.occupants.calendar import Calendar, Floats
from occusim.occupants.population import household_seeds
from occusim.occupants.scenario import Home, Scenario, home_of
from occusim.surrogate.climate import HOURS, Climate
from occusim.surrogate.house_model import HouseSurrogate, shipped_surrogate
from occusim.surrogate.houses import Houses, read_houses
from occusim.surrogate.prediction import Prediction
from occusim.surrogate.schedules import STEPS, Schedules, fixed_schedules, household_schedules
from occusim.surrogate.table_model import TableSurrogate
from occusim.tables import Table

Surrogate = HouseSurrogate | TableSurrogate
_NAMING = re.compile(r"(^|[\W_])(id|name)$|^(house|building|address|number)$", re.IGNORECASE)


def load_surrogate(source: Surrogate | str | Path | None = None) -> Surrogate:
    """The surrogate in a file or, with no argument, the shipped one of the parametric house."""
    if isinstance(source, str | Path):
        return load_one_of(source, HouseSurrogate, TableSurrogate)
    return source or shipped_surrogate()


def _per_house(name: str, values: ArrayLike, houses: int, low: float, high: float) -> Floats:
    table = np.atleast_2d(np.asarray(values))
    if table.ndim > 2 or len(table) not in (1, houses) or table.shape[1] not in (HOURS, STEPS):
        raise InputError(
            f"{name} needs {HOURS:,} or {STEPS:,} values, for all houses or in a row for each; got {table.shape}."
        )
    if not ((table >= low) & (table <= high)).all():
        raise InputError(f"{name} must be from {low:g} to {high:g} throughout, with no gaps.")
    return np.broadcast_to(table, (houses, table.shape[1]))


def _given_schedules(
    houses: pd.DataFrame, setpoint_c: ArrayLike | None, gains_w: ArrayLike | None
) -> Iterator[Schedules]:
    tables = {
        name: _per_house(name, values, len(houses), low, high)
        for name, values, low, high in (("setpoint_c", setpoint_c, -60, 40), ("gains_w", gains_w, 0, 1e7))
        if values is not None
    }
    for number, fixed in enumerate(fixed_schedules(houses)):
        own = {name: np.repeat(table[number].astype(float), STEPS // table.shape[1]) for name, table in tables.items()}
        # The user's gains take the place of the lights and people too.
        yield (Schedules(*fixed[:2]) if "gains_w" in own else fixed)._replace(**own)


def _write_files(found: Prediction, out: Path) -> None:
    from occusim.report.surrogate import write_prediction_report
    from occusim.report.tables import write_csv

    with new_folder(out) as folder:
        write_csv(found.table().reset_index(), folder / "heating.csv")
        write_prediction_report(found, folder / "report.html")
        if found.hourly_kwh is not None:
            houses, times = found.table().index.to_flat_index(), Calendar.regular(steps_per_hour=1).step_starts()
            codes, names = pd.factorize(houses.astype(str))
            house: Any = pd.Categorical.from_codes(np.repeat(codes.astype(np.int32), HOURS), names)
            house = np.repeat(houses.to_numpy(), HOURS) if pd.api.types.is_integer_dtype(houses) else house
            columns = {"house": house, "time": np.tile(times, len(houses)), "heating_kwh": found.hourly_kwh.ravel()}
            pd.DataFrame(columns, copy=False).to_parquet(folder / "hourly.parquet", index=False)


def _names(houses: Any) -> pd.Index | None:
    if isinstance(houses, pd.DataFrame):
        return houses.index.rename("house") if houses.index.names == [None] else houses.index
    for column in filter(_NAMING.search, houses.columns if isinstance(houses, Table) else ()):
        if (cells := houses.cells[column]).is_unique:
            return pd.Index(cells.to_numpy(object), name="house")
    return None


def predict_heating(
    houses: Houses,
    weather: str | Path | Climate | None = None,
    *,
    model: Surrogate | str | Path | None = None,
    out: str | Path | None = None,
    hourly: bool = False,
    scenario: Home | Scenario | str | Path | None = None,
    seed: int = 0,
    setpoint_c: ArrayLike | None = None,
    gains_w: ArrayLike | None = None,
    **reading: Any,
) -> Prediction:
    """The heating that each house buys in a year, by month and, on request, by hour.

    Parameters
    ----------
    houses
        A table, in a file or in memory, or one or more `KoreanHouse`.
    weather
        An EPW file, or a `Climate` read from one. Only the surrogate of the parametric house takes it.
    model
        A surrogate or its file; by default the shipped one.
    out
        A new folder for the report and the tables.
    scenario, seed
        Give each house a stochastic household of this scenario's home, with nothing that reacts to the rooms.
    setpoint_c, gains_w
        Or your own schedules, from 1 January in standard time, by the hour or by ten minutes. Gains are sensible.
    reading
        `missing`, `decimal` and `sheet`, as in `read_table`.
    """
    surrogate, scheduled = load_surrogate(model), setpoint_c is not None or gains_w is not None
    check_new_folder(out)
    source = Table.read(houses, **reading) if isinstance(houses, str | Path) else houses
    if isinstance(surrogate, TableSurrogate):
        if hourly or scenario or scheduled or not isinstance(source, Table | pd.DataFrame):
            raise InputError("This surrogate takes a table of its inputs, and has no hourly values or schedules.")
        found = surrogate.predict(source if isinstance(source, Table) else Table.of(source))
        messages = ["The weather file is not used: this surrogate knows only the climates it was trained on."] * bool(
            weather
        )
    else:
        if weather is None or (scenario and scheduled):
            raise InputError("Give a weather file (--weather), and at most one of a scenario and your own schedules.")
        (table, messages), climate = read_houses(source), Climate.read(weather)
        schedules = _given_schedules(table, setpoint_c, gains_w) if scheduled else None
        if scenario:
            schedules = household_schedules(table, climate, home_of(scenario), household_seeds(seed, len(table)))
        found = surrogate.predict(table, climate, schedules, hourly)
    found = replace(found, messages=messages + found.messages, names=_names(source))
    if out is not None:
        _write_files(found, Path(out))
    return found
