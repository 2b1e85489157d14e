"""The one reader of users' tables: CSV, TSV, gzip, Excel and Parquet, as people save them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

import pandas as pd

from occusim.arguments import several
from occusim.errors import InputError
from occusim.tables.align import How, align
from occusim.tables.table import Table as Table


def read_table(
    path: str | Path,
    columns: Mapping[str, str] | Sequence[str] | None = None,
    *,
    time: str | Sequence[str] | None = None,
    units: Mapping[str, str] | None = None,
    missing: Iterable[str | float] = (),
    day_first: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
    timezone: str | None = None,
    step_min: float | None = None,
    how: How | Mapping[str, How] = "mean",
    max_gap_min: float | None = None,
) -> pd.DataFrame:
    """Read a table of measurements.

    Parameters
    ----------
    columns
        The number columns to read, or a mapping from your names to the file's. By default all
        columns, as numbers where they hold any and otherwise as text. Names ignore case and units.
        The columns of a file with no header are called "1", "2" and so on.
    time
        The column that becomes the sorted index, or a date column and a time column. Two that stand side
        by side are found from either's name.
    units
        The unit of a column in the file, by your name for it, where its header does not say.
        Values are converted to °C, m/s, W, kWh, lx, m² or Pa.
    missing
        Codes that mean "no value", such as -99. Blanks, NA and the like always do.
    day_first, decimal
        Needed only where the file is ambiguous.
    sheet
        The sheet of a workbook, if it has several that are not empty.
    timezone
        The clock on which to give Unix times and times with an offset, such as "Europe/Paris".
    step_min, how, max_gap_min
        Align to a regular step; see `align`.
    """
    table = Table.read(path, missing=missing, decimal=decimal, sheet=sheet)
    time_columns = table.time_columns(time) if isinstance(time, str) else [table.find(name) for name in time or ()]
    chosen = columns if columns is not None else [name for name in table.columns if name not in time_columns]
    sources = dict(chosen) if isinstance(chosen, Mapping) else {name: name for name in several(chosen)}
    if unknown := set(units or {}) - set(sources):
        raise InputError(f"Units are given for {sorted(unknown)}, which are not among the columns {list(sources)}.")
    frame = pd.DataFrame(
        {
            name: table.numbers(source, (units or {}).get(name))
            if columns is not None or table.is_numeric(source)
            else table.labels(source)
            for name, source in sources.items()
        },
        pd.RangeIndex(len(table)),
    )
    if time_columns:
        frame.index = table.times(*time_columns, day_first=day_first, timezone=timezone)
        frame = frame.sort_index(kind="stable")
    if step_min is None:
        return frame
    if not time_columns:
        raise InputError("Name the time column, to align the table to a step.")
    return align(frame, step_min, how=how, max_gap_min=max_gap_min)
