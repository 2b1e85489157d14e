"""A surrogate that maps a row of a table to heating: one fitted to a study, or to a table of buildings."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from occusim.errors import InputError, suggestion
from occusim.models.dense import Dense
from occusim.models.schema import Schema, Shareable
from occusim.occupants.calendar import Floats
from occusim.surrogate.prediction import Prediction, outside_of
from occusim.tables import Table


class Input(Schema):
    """A number from `low` to `high`, or one of `choices`. Only one with a `default` may be left out."""

    low: float = 0.0
    high: float = 0.0
    choices: tuple[str, ...] = ()
    default: float | None = None
    log: bool = False

    @classmethod
    def of(cls, values: pd.Series, **fields: Any) -> Self:
        if pd.api.types.is_numeric_dtype(values):
            return cls(low=values.min(), high=values.max(), **fields)
        return cls(choices=sorted(set(values)))


def encoded(inputs: dict[str, Input], rows: pd.DataFrame) -> Floats:
    """A column for each number and each choice. With `log`, its logarithm comes too."""
    columns = []
    for name, each in inputs.items():
        if each.choices:
            columns += [rows[name].to_numpy() == choice for choice in each.choices]
        else:
            columns += [rows[name], *[np.log(np.maximum(rows[name], 1e-12))] * each.log]
    return np.column_stack(columns).astype(float)


def column_of(table: Table, name: str) -> Any:
    """Numbers, or the years of dates, or else text."""
    if table.is_numeric(name):
        return table.numbers(name)
    try:
        return table.years(name)
    except InputError:
        return table.labels(name)


class TableSurrogate(Shareable):
    """The network's first output is the year or, with `log_offset`, the logarithm of the year plus that.

    Twelve further outputs are the months' shares. `error_limits` bound the first output's error with all
    inputs given, and with those that have a default left out.
    """

    format: Literal["occusim-table-surrogate"] = "occusim-table-surrogate"
    inputs: dict[str, Input] = Field(min_length=1)
    network: Dense
    log_offset: float | None = None
    error_limits: tuple[float, float]

    @model_validator(mode="after")
    def _network_fits(self) -> Self:
        width = sum(len(each.choices) or 1 + each.log for each in self.inputs.values())
        if self.network.shape not in ((width, 1), (width, 13)):
            raise ValueError(f"the network needs {width} inputs, and 1 or 13 outputs")
        return self

    def _column(self, table: Table, name: str) -> Any:
        each = self.inputs[name]
        if not table.has(name) and each.default is not None:
            return np.full(len(table), np.nan)
        values = pd.Series(table.labels(name) if each.choices else column_of(table, name), table.cells.index)
        if each.choices:
            values = values.str.casefold().map({choice.casefold(): choice for choice in each.choices})
        elif values.dtype == object:
            table.numbers(name)  # It says which cell is no number.
        impossible = values.isna() & (each.default is None)
        impossible |= values < 0 if not each.choices and each.low >= 0 else False
        if impossible.any():
            problem = f"is not known. {suggestion('', each.choices)[:-1]}" if each.choices else "is missing or negative"
            raise table.refuse(table.find(name), table.cells[table.find(name)][impossible], problem)
        return values.to_numpy()

    def predict(self, table: Table) -> Prediction:
        rows = pd.DataFrame({name: self._column(table, name) for name in self.inputs})
        assumed = rows.isna().any(axis=1).to_numpy()
        rows = rows.fillna({name: each.default for name, each in self.inputs.items() if each.default is not None})
        outputs = self.network(encoded(self.inputs, rows))
        year = outputs[:, 0] + np.outer((0, -1, 1), np.take(self.error_limits, assumed.astype(int)))
        year = np.maximum(year if self.log_offset is None else np.exp(year) - self.log_offset, 0)
        shares = np.maximum(outputs[:, 1:], 1e-12)
        monthly = year[0, :, None] * shares / shares.sum(axis=1, keepdims=True) if shares.size else None
        ranges = {
            name: (e.low - (m := 0.02 * (e.high - e.low)), e.high + m)
            for name, e in self.inputs.items()
            if not e.choices
        }
        outside, messages = outside_of(ranges, {name: rows[name].to_numpy() for name in ranges}, len(rows))
        messages += [
            "Where traits are not given, the occupants are average and the interval covers their spread."
        ] * bool(assumed.any())
        return Prediction(year[0], year[1], year[2], monthly, None, outside, messages)
