"""Read a series from meters, bills or simulation output."""

from pathlib import Path
from typing import Any

import pandas as pd

from occusim.errors import InputError
from occusim.tables import Table
from occusim.tables.units import unit_of
from occusim.validation import energyplus_output
from occusim.validation.series import Series, choose_column, in_our_unit
from occusim.validation.timing import Reading, time_columns, timed, used_between

Source = str | Path | pd.Series | pd.DataFrame


def _from_table(table: Table, how: Reading) -> Series:
    timing = time_columns(table, how)
    numeric = [name for name in table.columns if name not in timing and table.is_numeric(name)]
    column = choose_column(str(table.path), numeric, how.column, f"--{how.role}-column")
    values, unit = in_our_unit(table.numbers(column, "kWh"), unit_of(column, how.unit), how.unit is not None)
    return timed(table, timing, values, unit, f"{table.path.name} ({column})", how)


def _read(source: Source, how: Reading, **table_options: Any) -> Series:
    if isinstance(source, pd.Series | pd.DataFrame):
        frame = source.to_frame(source.name or how.role) if isinstance(source, pd.Series) else source
        return _from_table(Table.of(frame.rename_axis("time")), how)
    option = f"--{how.role}-column"
    if Path(source).suffix.casefold() in (".sql", ".sqlite"):
        return energyplus_output.read_sql(Path(source), how.column, how.unit, option)
    table = Table.read(source, **table_options)
    if energyplus_output.is_output(table):
        return energyplus_output.read_csv(table, how.column, how.unit, option)
    return _from_table(table, how)


def read_series(source: Source, how: Reading, **table_options: Any) -> Series:
    if how.stamps not in ("auto", "start", "end"):
        raise InputError(f"--{how.role}-stamps is auto, start or end, not {how.stamps!r}.")
    series = _read(source, how, **table_options)
    if used_between(pd.Series(series.values, series.starts), series.unit, series.name) is not None:
        raise InputError(
            f"{series.name} never falls, like a running total. Give the use in each period, or each reading's own date."
        )
    return series
