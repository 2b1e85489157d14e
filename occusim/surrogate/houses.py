"""A table of houses, as users have it, turned into the parameters of `KoreanHouse`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from occusim.energyplus.templates import KoreanHouse
from occusim.errors import InputError, counted, listed
from occusim.occupants.calendar import Floats
from occusim.tables import Table
from occusim.tables.units import our_unit, split_header

MAX_HOUSES = 5_000_000
NUMBERS = [name for name in KoreanHouse.model_fields if name != "structure"]
COLUMNS = [*NUMBERS, "heavy"]
Houses = str | Path | pd.DataFrame | KoreanHouse | Sequence[KoreanHouse]

_PARTS = ("wall", "window", "door", "roof", "floor")
_REQUIRED = ("heated_area", "wall_area", "window_area")
_OTHER_NAMES = {
    "heated_area": "heatingarea heatingspacearea heatingspace heatedfloorarea",
    "air_changes_per_h": "ach airchanges airchangesperhour",
    "boiler_efficiency": "efficiency",
    "orientation_deg": "orientation buildingorientation",
    "setpoint_c": "setpoint",
    "people": "residents occupants",
    "lighting_w_m2": "lighting",
    "equipment_w_m2": "equipment",
    "ceiling_height_m": "ceilingheight",
    "year": "completed yearofcompletion yearbuilt",
    **{f"{part}_u": f"{part}uvalue u{part}" for part in _PARTS},
}
_BY_SPELLING = {
    spelling: name
    for name in (*KoreanHouse.model_fields, "year")
    for spelling in (name.replace("_", ""), *_OTHER_NAMES.get(name, "").split())
}
_UNITS = {"_area": "m2", "_u": "W/m2K", "_w_m2": "W/m2", "_c": "°C", "_m": "m"}
_COMPASS = {point: 45.0 * turn for turn, point in enumerate(("n", "ne", "e", "se", "s", "sw", "w", "nw"))}
# From the first year given, as in the surveyed houses of the paper's Table 1. Its windows and doors show no trend.
_FIRST_YEARS = (1000, 1980, 1983, 1985, 1988, 2001)
_U_BY_YEAR = {
    "wall_u": (1.54, 1.05, 0.58, 0.58, 0.76, 0.58),
    "roof_u": (1.54, 1.05, 0.58, 0.58, 0.52, 0.35),
    "floor_u": (1.54, 1.05, 1.16, 0.58, 0.76, 0.41),
    "window_u": (5.3,) * 6,
    "door_u": (2.5,) * 6,
}
_LAST_SURVEYED_YEAR = 2003
_PERCENT_ABOVE = 1.5


def u_values_of(years: Floats) -> dict[str, Floats]:
    """What Korean houses of these years have; NaN where there is no year."""
    period = np.searchsorted(_FIRST_YEARS, np.nan_to_num(years), "right")
    return {name: np.array([np.nan, *values])[period] for name, values in _U_BY_YEAR.items()}


def _spelling(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def parameter_of(header: str) -> str | None:
    """The parameter that a column holds, or "year"."""
    return _BY_SPELLING.get(_spelling(split_header(header)[0]))


def _words(table: Table, column: str, name: str) -> Floats:
    labels = pd.Series(table.labels(column), table.cells.index).dropna()
    meanings = _COMPASS if name == "orientation_deg" else {"heavy": 1.0, "light": 0.0}
    short = {label: re.sub("orth|outh|(?<=e)ast|(?<=w)est|weight", "", _spelling(label)) for label in labels.unique()}
    values = labels.map(short).map(meanings)
    if values.isna().any():
        wanted = "a compass point, such as South-East" if meanings is _COMPASS else "heavy or light"
        raise table.refuse(column, labels[values.isna()], f"is not {wanted}")
    return np.asarray(values.reindex(table.cells.index), float)


def _column(table: Table, column: str, name: str) -> Floats:
    if name == "structure" or (name == "orientation_deg" and not table.is_numeric(column)):
        return _words(table, column, name)
    unit, wanted = split_header(column)[1], next((u for end, u in _UNITS.items() if name.endswith(end)), None)
    if wanted and unit not in ("", "-") and our_unit(unit) != wanted:
        raise InputError(
            f"{table.path}: the column {column!r} needs a unit that converts to {wanted}; {unit} does not."
        )
    return table.years(column) if name == "year" else table.numbers(column)


def _given(source: Table | pd.DataFrame) -> tuple[dict[str, Floats], pd.Index, list[str]]:
    """The columns that we know, each row's number, and the other columns' names."""
    rows: pd.Index
    if isinstance(source, pd.DataFrame):
        headers, rows = [str(name) for name in source.columns], pd.RangeIndex(1, len(source) + 1)
    else:
        headers, rows = source.columns, source.cells.index
    given, unused = {}, []
    for position, header in enumerate(headers):
        name = parameter_of(header)
        if name is None:
            unused.append(header)
        elif name in given:
            raise InputError(f"The table of houses has two columns for {name}; {header!r} is the second. Remove one.")
        elif not isinstance(source, pd.DataFrame):
            given[name] = _column(source, header, name)
        elif header == name != "structure" and pd.api.types.is_numeric_dtype(source[header]):
            given[name] = source[header].to_numpy(float, na_value=np.nan)
        elif name == "structure" and set(source[header].unique()) <= {"heavy", "light"}:
            given[name] = np.asarray(source[header] == "heavy", float)
        else:  # Only the distinct values are read as text, which keeps a large stock fast.
            codes, distinct = pd.factorize(source.iloc[:, position], use_na_sentinel=False)
            with suppress(InputError):
                given[name] = _column(Table.of(pd.DataFrame({header: distinct})), header, name)[codes]
            if name not in given:  # Read it whole, so that the error names the right row.
                given[name] = _column(Table.of(source.iloc[:, [position]].reset_index(drop=True)), header, name)
    return given, rows, unused


def _check(houses: dict[str, Floats], rows: pd.Index, source: str) -> None:
    for name in NUMBERS:
        low, high = (rule.ge if hasattr(rule, "ge") else rule.le for rule in KoreanHouse.model_fields[name].metadata)
        values = houses[name]
        for position in np.flatnonzero(~((values >= low) & (values <= high)))[:1]:
            remedy = "Give it, or the year of completion" if name.endswith("_u") else "Fill it in"
            problem = f"must be from {low:g} to {high:g}, got {values[position]:g}"
            problem = f"is missing. {remedy}" if np.isnan(values[position]) else problem
            raise InputError(f"{source}, row {rows[position]}: {name} {problem}.")


def read_houses(source: Table | pd.DataFrame | KoreanHouse | Sequence[KoreanHouse]) -> tuple[pd.DataFrame, list[str]]:
    """A row of `COLUMNS` for each house, and messages about what was assumed."""
    if not isinstance(source, Table | pd.DataFrame):
        source = pd.DataFrame([dict(house) for house in ([source] if isinstance(source, KoreanHouse) else source)])
    label = "The table of houses" if isinstance(source, pd.DataFrame) else str(source.path)
    given, rows, unused = _given(source)
    if not 0 < len(rows) <= MAX_HOUSES:
        raise InputError(f"{label} has {len(rows):,} rows; it needs from 1 to {MAX_HOUSES:,}.")
    if lacking := [name for name in _REQUIRED if name not in given]:
        raise InputError(f"{label} has no column for {', '.join(lacking)}. Unknown columns: {listed(unused, 8)}.")
    blank, standard = np.full(len(rows), np.nan), KoreanHouse()
    years = given.get("year", blank)
    for position in np.flatnonzero((years < _FIRST_YEARS[0]) | (years > 2200))[:1]:
        raise InputError(f"{label}, row {rows[position]}: write the year {years[position]:g} with four digits.")
    usual: dict[str, Any] = dict(standard) | {"structure": 1.0} | dict.fromkeys(_REQUIRED, np.nan)
    usual |= u_values_of(years) | dict.fromkeys(("roof_area", "floor_area"), given["heated_area"])
    houses, assumed, dated = dict[str, Floats](), [], np.zeros(len(rows), bool)
    for name in sorted(KoreanHouse.model_fields, key=lambda name: name.endswith("_u")):
        values = given.get(name, blank)
        if name.endswith("_u"):  # Tables give 0 or nothing for a part that a house lacks.
            values = np.where(houses[name.removesuffix("_u") + "_area"] == 0, getattr(standard, name), values)
            dated |= np.isnan(values)
        elif np.isnan(values).any():
            assumed.append(
                f"{name} = "
                + ("heavy" if name == "structure" else "heated_area" if np.ndim(usual[name]) else f"{usual[name]:g}")
            )
        houses[name] = np.where(np.isnan(values), usual[name], values)
    efficiency = houses["boiler_efficiency"]
    houses["boiler_efficiency"] = np.where(efficiency > _PERCENT_ABOVE, efficiency / 100, efficiency)
    houses["heavy"] = houses["structure"]
    _check(houses, rows, label)
    messages = [f"No part of the prediction: the columns {listed(unused, 12)}."] * bool(unused)
    messages += [f"Assumed where not given: {', '.join(assumed)}."] * bool(assumed)
    messages += [f"U-values come from Korean houses of the same year for {counted(dated.sum(), 'house')}."] * bool(
        dated.any()
    )
    if late := (dated & (years > _LAST_SURVEYED_YEAR)).sum():
        messages.append(f"Newer than any surveyed ({_LAST_SURVEYED_YEAR}): {late:,} of those. Give their U-values.")
    return pd.DataFrame({name: houses[name] for name in COLUMNS}), messages


def template_of(house: Floats) -> KoreanHouse:
    """The template for one row of `COLUMNS`."""
    return KoreanHouse(**dict(zip(NUMBERS, house.tolist(), strict=False)), structure="heavy" if house[-1] else "light")
