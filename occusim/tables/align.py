"""Bring irregular samples and on-change logs onto a regular step."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from occusim.errors import InputError

How = Literal["mean", "hold", "sum"]
MAX_STEPS = 50_000_000
_GAP_IN_SAMPLES = 3


def _time_weighted(
    seconds: NDArray[np.float64], values: NDArray[np.float64], lasts: NDArray[np.float64], edges: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The mean between edges of values that each last a while; NaN where under half is covered."""
    knots = np.column_stack([seconds, seconds + lasts]).ravel()

    def integral(heights: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.diff(np.interp(edges, knots, np.repeat(np.append(0, np.cumsum(heights * lasts)), 2)[1:-1]))

    known = ~np.isnan(values)
    covered, offset = integral(known.astype(float)), values[known][0] if known.any() else 0.0
    means = offset + integral(np.where(known, values - offset, 0)) / np.maximum(covered, 1e-9)
    return np.where(covered >= 0.5 * np.diff(edges) - 1e-6, means.round(9), np.nan)


def align(
    table: pd.DataFrame, step_min: float, *, how: How | Mapping[str, How] = "mean", max_gap_min: float | None = None
) -> pd.DataFrame:
    """One row per step, stamped with its start, from a table indexed by time.

    "mean" is for samples: each stands until the next one, unless that is more than `max_gap_min`
    away (by default three usual intervals), which leaves a gap. "hold" is for logs that record only
    changes: a value stands until the next, however late. Both give time-weighted means.
    "sum" adds up the amounts stamped within each step.
    """
    if not step_min > 0 or table.empty:
        raise InputError(f"Aligning needs some rows and a step above 0 minutes, got {len(table)} rows and {step_min}.")
    table = table.sort_index(kind="stable")
    times, step_s = pd.DatetimeIndex(table.index), 60 * step_min
    midnight = times[0].normalize()
    seconds = (times - midnight).total_seconds().to_numpy()
    first, last = int(seconds[0] // step_s), int(seconds[-1] // step_s)
    if last - first > MAX_STEPS:
        raise InputError(f"The times run from {times[0]} to {times[-1]}: over {MAX_STEPS:,} steps. Is a date wrong?")
    edges = np.arange(first, last + 2.0, dtype=float) * float(step_s)
    aligned = {}
    for name in table:
        method = how.get(str(name), "mean") if isinstance(how, Mapping) else how
        if method not in ("mean", "hold", "sum") or not pd.api.types.is_numeric_dtype(table[name]):
            raise InputError(f"Cannot align {name!r} by {method!r}: use mean, hold or sum, on a column of numbers.")
        values = table[name].to_numpy(float, na_value=np.nan)
        if method == "sum":
            sums = pd.Series(values).groupby((seconds // step_s).astype(int)).sum(min_count=1)
            aligned[name] = sums.reindex(range(first, last + 1)).to_numpy()
            continue
        # A blank in a wide table only means that this column was not logged at that moment.
        at, values = seconds[~np.isnan(values)], values[~np.isnan(values)]
        if not len(at):
            aligned[name] = np.full(len(edges) - 1, np.nan)
            continue
        lasts = np.diff(at, append=edges[-1])
        if method == "mean":
            usual = float(np.median(lasts[:-1][lasts[:-1] > 0])) if lasts[:-1].any() else step_s
            longest = _GAP_IN_SAMPLES * usual if max_gap_min is None else 60 * max_gap_min
            lasts = np.where(lasts > longest, min(usual, longest), lasts)
            lasts[-1] = min(usual, lasts[-1])
        aligned[name] = _time_weighted(at, values, lasts, edges)
    return pd.DataFrame(aligned, pd.DatetimeIndex(midnight + pd.to_timedelta(edges[:-1], unit="s"), name="time"))
