"""The numbers beside the votes and in loggers' tables, and each vote's nearest values in time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from occusim.errors import InputError, listed
from occusim.learn.columns import recognise
from occusim.learn.screening import check_plausible, without_codes
from occusim.tables import Table
from occusim.tables.table import called

_MOST_REPEATED = 0.05  # The clocks repeat an hour in autumn.


def _column_for(name: str, columns: list[str]) -> list[str]:
    return (called(name, columns) or recognise(columns).get(name, []))[:1]


@dataclass(frozen=True)
class Measured:
    """A table's columns of numbers, in our units. `coded` names those that held a code such as -999."""

    table: Table
    numbers: pd.DataFrame
    coded: list[str]

    @classmethod
    def of(cls, table: Table, skipped: Sequence[str], units: Mapping[str, str]) -> Self:
        """`units` are by column, or by our name for it."""
        names = [name for name in table.columns if name not in skipped and table.is_numeric(name)]
        stated = {column: unit for name, unit in units.items() for column in _column_for(name, names)}
        written = {name: table.numbers(name, stated.get(name)) for name in names}
        numbers = pd.DataFrame({name: without_codes(v) for name, v in written.items()}, pd.RangeIndex(len(table)))
        return cls(table, numbers, [name for name in names if numbers[name].count() < pd.notna(written[name]).sum()])

    def column_for(self, name: str) -> list[str]:
        return _column_for(name, list(self.numbers.columns))

    def checked(self, inputs: Mapping[str, str]) -> list[str]:
        """Refuse what none of these inputs, by column, can be. Gives a message on the codes."""
        for name, column in inputs.items():
            if column in self.numbers:
                check_plausible(self.table, name, column, self.numbers[column].to_numpy())
        return [f"Codes such as -999 are taken as no value in: {listed(self.coded, 8)}."] * bool(self.coded)


@dataclass(frozen=True)
class Joiner:
    """Joins logs to the `votes`, by the first of the `keys` that both have."""

    votes: Table
    timing: list[str]
    keys: list[str]
    within_min: float
    clock: dict[str, Any]

    def _timing(self, log: Table) -> list[str]:
        named = called(self.timing[0], log.columns) or [n for n in log.columns if re.search("(?i)time|date", n)]
        if len({tuple(log.time_columns(name)) for name in named}) != 1:
            raise InputError(f"{log.path} needs one column of times. Call it {self.timing[0]!r}, as in the votes.")
        return log.time_columns(named[0])

    def _key(self, log: Table) -> list[str]:
        return [key for key in self.keys if self.votes.has(key) and log.has(key)][:1]

    def measured(self, log: Table, units: Mapping[str, str]) -> Measured:
        return Measured.of(log, [*self._timing(log), *map(log.find, self._key(log))], units)

    def _on_one_clock(self, log: Table) -> list[pd.DatetimeIndex]:
        both = (self.votes, self.timing), (log, self._timing(log))
        if self.clock["timezone"]:
            return [table.times(*timing, optional=True, **self.clock) for table, timing in both]
        read = (
            table.both_times(*timing, optional=True, day_first=self.clock.get("day_first")) for table, timing in both
        )
        written, utc = zip(*read, strict=True)
        if len(tied := [times for times in utc if times is not None]) == 2:
            return tied
        for (table, _), own, in_utc in zip(both, written, utc, strict=True):
            if in_utc is not None and in_utc.equals(own):
                raise InputError(
                    f"{table.path} is in UTC and the other table is not. Give the site's --timezone, such as "
                    "Asia/Seoul."
                )
        return list(written)

    def add(self, rows: pd.DataFrame, measured: Measured, messages: list[str]) -> pd.DataFrame:
        """`rows`, one for each vote, with the log's nearest value in each of its columns."""
        log, key = measured.table, self._key(measured.table)
        left, right = (
            pd.DataFrame({"at": at, "key": [str(label).casefold() for label in table.labels(key[0])] if key else ""})
            for table, at in zip((self.votes, log), self._on_one_clock(log), strict=True)
        )
        left, columns = left.dropna().sort_values("at"), {}
        how: dict[str, Any] = {"direction": "nearest", "tolerance": pd.Timedelta(minutes=self.within_min)}
        advice = f"Give the votes and the log a column {' or '.join(map(repr, self.keys))}, to tell them apart."
        for name, values in measured.numbers.items():
            logged = right.assign(value=values).dropna().sort_values("at")
            if logged.drop_duplicates().duplicated(["at", "key"]).mean() > _MOST_REPEATED:
                raise InputError(f"{log.path} has several values of {name!r} at one time. {advice}")
            columns[name] = pd.merge_asof(left, logged, on="at", by="key", **how)["value"]
        found = pd.DataFrame(columns, pd.RangeIndex(len(left))).set_axis(left.index).reindex(rows.index)
        if not (reached := found.notna().any(axis=1).sum()):
            raise InputError(
                f"No vote ({left['at'].min()} to {left['at'].max()}) has a row of {log.path} ({right['at'].min()} to "
                f"{right['at'].max()}) within {self.within_min:g} minutes. Check the clocks, --timezone, and the "
                "names of people and rooms."
            )
        if not (found.notna() & rows.reindex(columns=found.columns).isna()).any(axis=None):
            raise InputError(f"{log.path} only has values that the votes or an earlier log have given. {advice}")
        messages.append(f"{log.path.name} is joined to {reached:,} votes, by {' and '.join(['time', *key])}.")
        return rows.combine_first(found)[list(dict.fromkeys([*rows.columns, *found.columns]))]
