"""Columns that would spoil a model: those in other units, with codes for "no value", or that copy the target."""

import numpy as np
from scipy.stats import rankdata

from occusim.errors import InputError
from occusim.kernel.inputs import GLOSSARY
from occusim.tables import Table

LEAST_CASES = 10
_USUAL_CODES = (-99, -999, -9999)
# Values that no thermometer or hygrometer gives, such as codes for "missing" or other units.
_PLAUSIBLE = {
    "temp_air": (-25, 55),
    "temp_radiant": (-25, 90),
    "temp_operative": (-25, 70),
    "temp_outdoor": (-60, 60),
    "temp_skin": (5, 45),
    "temp_clothing": (-25, 55),
    "humidity": (0, 105),
    "humidity_outdoor": (0, 105),
    "co2": (0, 50_000),
}


def copies(values: np.ndarray, state: np.ndarray) -> bool:
    """Whether a column tells the state all but perfectly."""
    both = ~np.isnan(values) & ~np.isnan(state)
    values, on = values[both], state[both] >= 0.5
    if min(on.sum(), (~on).sum()) < LEAST_CASES or both.sum() < 0.5 * (~np.isnan(state)).sum():
        return False
    auc = (rankdata(values)[on].mean() - (on.sum() + 1) / 2) / (~on).sum()
    return bool(abs(auc - 0.5) > 0.498)


def check_plausible(table: Table, name: str, column: str, values: np.ndarray) -> None:
    low, high = _PLAUSIBLE.get(name, (-np.inf, np.inf))
    if (odd := np.flatnonzero((values < low) | (values > high))).size:
        raise InputError(
            f"{table.path}, row {table.cells.index[odd[0]]}: {values[odd[0]]:g} in {column!r} cannot be {name} in "
            f"{GLOSSARY[name].unit}. State another unit with --unit {column}=F, or a code for no value with --missing."
        )


def without_codes(values: np.ndarray) -> np.ndarray:
    """NaN in place of a code such as -999, where no real value comes near it."""
    coded = np.isin(values, _USUAL_CODES)
    return values if (values[~coded] < -60).any() else np.where(coded, np.nan, values)
