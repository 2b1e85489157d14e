"""What a surrogate predicts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from occusim.occupants.calendar import Floats

COVERAGE = 0.9


@dataclass(frozen=True)
class Prediction:
    """A row for each house, in kWh bought. `low_kwh` and `high_kwh` bound the year's 90 % interval.

    `outside` names what lies outside the training range, where the interval does not hold, or is "". `names` are the
    houses' own, from a column such as ID or a DataFrame's index; otherwise they are numbered from 1.
    """

    heating_kwh: Floats
    low_kwh: Floats
    high_kwh: Floats
    monthly_kwh: Floats | None
    hourly_kwh: NDArray[np.float32] | None
    outside: NDArray[np.object_]
    messages: list[str]
    names: pd.Index | None = None

    def table(self) -> pd.DataFrame:
        columns: dict[str, Any] = {
            name: getattr(self, name) for name in ("heating_kwh", "low_kwh", "high_kwh", "outside")
        }
        if self.monthly_kwh is not None:
            columns |= {f"heating_kwh_{month:02d}": values for month, values in enumerate(self.monthly_kwh.T, start=1)}
        return pd.DataFrame(columns, self._index)

    @property
    def _index(self) -> pd.Index:
        return pd.RangeIndex(1, len(self.heating_kwh) + 1, name="house") if self.names is None else self.names

    def rows(self, most: int = 50) -> list[list[str]]:
        """The first houses as text, under a header."""
        houses = zip(self._index[:most], self.outside, self.heating_kwh, self.low_kwh, self.high_kwh, strict=False)
        rows = [[str(n), outside, f"{kwh:,.0f}", f"{low:,.0f} to {high:,.0f}"] for n, outside, kwh, low, high in houses]
        return [["House", "Outside the training range", "Heating, kWh", "90 % interval"], *rows]

    def summary(self) -> dict[str, Any]:
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        lists = {name: value.tolist() for name, value in arrays.items() if name != "hourly_kwh"}
        return {"house": self._index.tolist(), **lists, "messages": self.messages}


def outside_of(ranges: dict[str, tuple[float, float]], values: dict[str, Any], rows: int) -> tuple[Any, list[str]]:
    """For each row, the names of its values that lie outside their range; and a message for each such name."""
    outside, messages = np.full(rows, "", object), []
    for name, (low, high) in ranges.items():
        if name in values and (beyond := np.broadcast_to((values[name] < low) | (values[name] > high), rows)).any():
            outside[beyond] = np.where(outside[beyond] == "", name, outside[beyond] + f", {name}")
            messages.append(
                f"{name} is outside the training range ({low:.4g} to {high:.4g}) in {beyond.sum():,} of {rows:,} rows."
            )
    return outside, messages


def conformal_limit(errors: Floats) -> float:
    """The size that a new error stays within with the chance `COVERAGE`, from errors on unseen cases."""
    return float(np.quantile(np.abs(errors), min(COVERAGE * (1 + 1 / len(errors)), 1), method="higher"))
