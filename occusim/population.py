"""Households as a table, with no building model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from occusim.arguments import several
from occusim.energyplus.weather import Weather
from occusim.errors import InputError, suggestion
from occusim.files import new_file
from occusim.occupants.calendar import DEFAULT_LATITUDE, Calendar, Daylight
from occusim.occupants.plan import Plan, check_seed
from occusim.occupants.population import HOME, QUANTITIES, household_plan, household_seeds, quantities_of
from occusim.occupants.scenario import Home, Scenario, home_of
from occusim.occupants.standards import REFERENCE_AREA_M2

MAX_HOUSEHOLDS = 10_000_000
MAX_TABLE_BYTES = 4_000_000_000
_BATCH_BYTES = 32_000_000


@dataclass(frozen=True)
class Households:
    """`count` households, each the same for a given seed whatever the count.

    Parameters
    ----------
    home
        A `Home`, or a scenario whose first home is used. Its zones and devices are ignored.
    quantities
        The series to generate; by default all that the home has. Leaving appliances out makes it far faster.
    year, step_min
        The calendar, which has weekends but no holidays and no daylight saving.
    floor_area_m2
        By default RESNET 301's 2,000 ft².
    weather, latitude
        An EPW file for the daylight and the cold; without one, an average sky at that latitude.
    """

    count: int
    seed: int = 0
    home: Home | Scenario | str | Path = "home"
    quantities: Sequence[str] = ()
    year: int = 2017
    step_min: int = 10
    floor_area_m2: float = REFERENCE_AREA_M2
    weather: str | Path | None = None
    latitude: float = DEFAULT_LATITUDE

    def __post_init__(self) -> None:
        check_seed(self.seed)
        for name, low, high in (
            ("count", 1, MAX_HOUSEHOLDS),
            ("year", 1900, 2200),
            ("floor_area_m2", 5, 5000),
            ("latitude", -90, 90),
        ):
            if not low <= getattr(self, name) <= high:
                raise InputError(f"{name} must be from {low} to {high:,}, got {getattr(self, name)}.")
        if self.step_min < 1 or 60 % self.step_min:
            raise InputError(f"step_min must divide 60, got {self.step_min}.")
        for name in (names := list(dict.fromkeys(several(self.quantities) or quantities_of(home_of(self.home))))):
            if name not in QUANTITIES:
                raise InputError(f"There is no quantity {name!r}. {suggestion(name, QUANTITIES)}")
        object.__setattr__(self, "quantities", names)

    def _plan(self) -> Plan:
        home = home_of(self.home)
        if "heating_setpoint_c" in self.quantities and not home.setpoints:
            raise InputError("The home has no setpoints, so leave heating_setpoint_c out of the quantities.")
        days = pd.Timestamp(self.year, 12, 31).day_of_year
        calendar = Calendar.regular(f"{self.year}-01-01", days, 60 // self.step_min)
        if self.weather:
            calendar = Weather.read(self.weather).on(calendar)
        else:
            calendar = replace(calendar, daylight=Daylight.at_latitude(self.latitude))
        return household_plan(home, calendar, self.floor_area_m2, self.quantities)

    def _batches(self, plan: Plan, size: int) -> Iterator[tuple[range, NDArray[np.float32]]]:
        """Values by [quantity, household, step]. Each batch reuses the memory of the last."""
        outputs = [plan.column(HOME, name) for name in self.quantities]
        seeds = household_seeds(self.seed, self.count)
        memory = np.empty(len(outputs) * min(size, self.count) * plan.calendar.steps, np.float32)
        for first in range(0, self.count, size):
            numbers = range(first + 1, min(first + size, self.count) + 1)
            values = memory[: len(outputs) * len(numbers) * plan.calendar.steps].reshape(len(outputs), len(numbers), -1)
            plan.fill(values, seeds[first : numbers[-1]], outputs, {})
            yield numbers, values

    def table(self) -> pd.DataFrame:
        """A row for each step, stamped with its start, and a column for each (quantity, household)."""
        plan = self._plan()
        size = 4 * self.count * len(self.quantities) * plan.calendar.steps
        if size > MAX_TABLE_BYTES:
            raise InputError(f"That table would take {size / 1e9:.0f} GB of memory. Stream it to a file with save().")
        numbers, values = next(self._batches(plan, self.count))
        columns = pd.MultiIndex.from_product([self.quantities, numbers], names=["quantity", "household"])
        index = pd.DatetimeIndex(plan.calendar.step_starts(), name="time")
        return pd.DataFrame(values.reshape(len(columns), -1).T, index, columns, copy=False)

    def save(self, path: str | Path, progress: Callable[[float], None] = lambda _share: None) -> Path:
        """Stream to a new .parquet or .csv file, with a row for each household and step."""
        import pyarrow as pa
        from pyarrow import csv, parquet

        path, plan = Path(path), self._plan()
        times = plan.calendar.step_starts()
        schema = pa.schema(
            [
                ("household", pa.int32()),
                ("time", pa.timestamp("s")),
                *((name, pa.float32()) for name in self.quantities),
            ]
        )
        size = max(_BATCH_BYTES // (4 * (3 + len(self.quantities)) * len(times)), 1)
        packing = {
            "compression": "zstd",
            "use_dictionary": False,
            "write_statistics": ["household"],
            "column_encoding": dict.fromkeys(("household", "time"), "DELTA_BINARY_PACKED"),
        }
        with (
            new_file(path, (".parquet", ".csv")) as scratch,
            csv.CSVWriter(scratch, schema)
            if path.suffix.lower() == ".csv"
            else parquet.ParquetWriter(scratch, schema, **packing) as writer,
        ):
            for numbers, values in self._batches(plan, size):
                keys = [np.repeat(np.array(numbers, np.int32), len(times)), np.tile(times, len(numbers))]
                writer.write_table(pa.table([*keys, *values.reshape(len(values), -1)], schema=schema))
                progress(numbers[-1] / self.count)
        return path
