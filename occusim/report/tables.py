"""Results as tables of text and as CSV files."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv

from occusim.energyplus.results import Outcome


def figure(value: float, spec: str) -> str:
    return "" if np.isnan(value) else format(value, spec)


def change_row(label: str, before: float, after: float) -> list[str]:
    return [label, f"{before:,.0f}", f"{after:,.0f}", f"{100 * (after / before - 1):+.1f} %" if before >= 1 else ""]


def comparison(baseline: Outcome, occupants: Outcome) -> list[list[str]]:
    """The headline figures of two runs, under a header."""
    rows = [["", "Baseline", "Occupants", "Change"]]
    for label, value in (
        ("Heating bought, kWh", lambda run: run.heating_kwh),
        ("Heating demand, kWh", lambda run: run.heating_demand_kwh),
        ("Cooling bought, kWh", lambda run: run.end_uses_kwh["cooling"]),
        ("Lighting, kWh", lambda run: run.end_uses_kwh["lighting"]),
        ("Equipment, kWh", lambda run: run.end_uses_kwh["equipment"]),
        ("All electricity, kWh", lambda run: run.electricity_kwh),
        ("Person-hours", lambda run: run.person_hours),
        ("Hours too cold", lambda run: run.too_cold_h),
        ("Hours too warm", lambda run: run.too_warm_h),
    ):
        rows.append(change_row(label, value(baseline), value(occupants)))
    if occupants.discomfort_h is not None:
        rows.append(["Hours of wanting a change, by comfort model", "", f"{occupants.discomfort_h:,.0f}", ""])
    return rows


def write_hourly_csv(series: pd.DataFrame, zones: pd.DataFrame, path: Path) -> None:
    """Hourly sums of energy and means of everything else.

    A zone's column is called "quantity: zone", so no name of the user's can start a formula.
    """
    times = pd.DatetimeIndex(series.index)
    hours = times[times.minute == 0]
    names = [*series.columns, *(": ".join(label) for label in zones.columns)]
    means = [
        table.to_numpy().reshape(len(hours), len(times) // len(hours), -1).mean(axis=1)
        for table in (series, zones)
        if table.size
    ]
    table = np.hstack(means) * [
        len(times) / len(hours) if name.endswith("_kwh") and ":" not in name else 1 for name in names
    ]
    stamps = np.char.replace(hours.to_numpy().astype("datetime64[m]").astype(str), "T", " ")
    rows = pyarrow.table([stamps, *np.ascontiguousarray(table.T, np.float32)], names=["time", *names])
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the byte-order mark.
        csv.writer(file, lineterminator="\n").writerow(rows.column_names)
        file.flush()
        pyarrow.csv.write_csv(rows, file.buffer, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"))


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """For a spreadsheet, which would take text that starts with one of a few marks as a formula."""

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") else cell

    worded = {name: table[name].map(as_text) for name in table.select_dtypes(["object", "string"]).columns}
    numbers = {  # Arrow formats them many times faster than pandas does.
        name: pyarrow.array(table[name].to_numpy(np.float32), from_pandas=True).cast("string").to_numpy(False)
        for name in table.select_dtypes("float").columns
    }
    table.assign(**worded, **numbers).rename(columns=as_text).to_csv(path, index=False, encoding="utf-8-sig")
