"""From a table of votes, and logs joined to it by time, to classes and features."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from occusim.errors import InputError, listed, suggestion
from occusim.kernel.inputs import GLOSSARY
from occusim.learn.columns import derive, recognise
from occusim.models.comfort_model import CLASSES
from occusim.tables import Table
from occusim.tables.table import IDENTIFIER

MAX_VOTES, MAX_FEATURES = 500_000, 200
SKIN_CHANGE = "temp_skin_change"
_BASE = ("temp_air", "humidity", "temp_skin")
FEATURE_SETS = {"base": _BASE, "A": (*_BASE, "temp_clothing"), "B": (*_BASE, SKIN_CHANGE)}
ROOM_TEMPERATURES = ("temp_operative", "temp_air")
_USUAL = (
    *ROOM_TEMPERATURES,
    "temp_radiant",
    "humidity",
    "temp_outdoor",
    "temp_running_mean",
    "temp_skin",
    "temp_clothing",
)
_ANOTHER_VOTE = re.compile(r"sens(ation)?(?![a-z])|pref|comfort|vote|accept|satisf|tsv|tpv|slider", re.IGNORECASE)
_LONGEST_SKIN_GAP = pd.Timedelta(minutes=30)

# For each scale: its classes, its lowest and highest vote, and the class of a vote.
SCALES: dict[str, tuple[str, float, float, Any]] = {
    "preference": ("preference", -1, 1, lambda v: 1 - np.round(v)),
    "slider": ("preference", 0, 18, lambda v: 1 + (v < 7.5) - (v >= 10.5)),
    "cozie": ("preference", 9, 11, lambda v: np.round(v) - 9),
    "sensation": ("sensation", -3, 3, lambda v: 3 + np.sign(v) * np.floor(np.abs(v) + 0.5)),
}
_WORDS = {
    "preference": {"warmer": 0, "hotter": 0, "nochange": 1, "same": 1, "cooler": 2, "colder": 2},
    "sensation": {name.replace(" ", ""): number for number, name in enumerate(CLASSES["sensation"])},
}


@dataclass(frozen=True)
class Votes:
    """Rows in order of person and then time. `classes` count from feeling cold; `features` may have gaps."""

    person: np.ndarray
    classes: np.ndarray
    times: np.ndarray | None
    features: pd.DataFrame
    scale: str
    messages: list[str]


def _guess_scale(column: str, values: np.ndarray) -> str:
    if set(values) <= {9, 10, 11} and (len(set(values)) == 3 or "cozie" in column.casefold()):
        return "cozie"
    if values.min() >= 0 and values.max() > 7:
        return "slider"
    if re.search("sens|tsv", column, re.IGNORECASE) and values.min() < 0:
        return "sensation"
    if set(values) <= {-1, 0, 1} and "pref" in column.casefold() and values.min() < 0:
        return "preference"
    if values.min() < -1 and "pref" not in column.casefold():
        return "sensation"
    raise InputError(
        f"The votes in {column!r} run from {values.min():g} to {values.max():g}, which leaves their meaning open. Give "
        "--scale: preference (-1 cooler, 0 no change, 1 warmer), slider (0 to 18) or sensation (-3 cold to 3 hot)."
    )


def _classes(table: Table, name: str, scale: str | None) -> tuple[np.ndarray, str, str]:
    """Each row's class or NaN, the kind of classes, and how the column was read."""
    column = table.find(name)
    if not table.is_numeric(column):
        words = pd.Series(table.labels(column), table.cells.index).dropna().str.casefold()
        words = words.str.replace(r"\b(prefer|want|much|a bit)\b|[\W_]", "", regex=True)
        kind = max(_WORDS, key=lambda kind: words.isin(_WORDS[kind]).sum())
        if len(unknown := words.index[~words.isin(_WORDS[kind])]):
            raise table.refuse(column, table.cells[column][unknown], f"is not one of {', '.join(CLASSES[kind])}")
        return words.map(_WORDS[kind]).reindex(table.cells.index).to_numpy(float), kind, f"words for {kind}"
    values = table.numbers(column)
    if np.isnan(values).all():
        raise InputError(f"{table.path} has no votes in {column!r}.")
    scale = scale or _guess_scale(column, values[~np.isnan(values)])
    if scale not in SCALES:
        raise InputError(f"There is no scale {scale!r}. {suggestion(scale, SCALES)}")
    kind, low, high, class_of = SCALES[scale]
    if (beyond := (values < low) | (values > high)).any():
        raise table.refuse(column, table.cells[column][beyond], f"is not on the {scale} scale, from {low} to {high}")
    ends = (CLASSES[kind][int(class_of(np.array(end)))] for end in (low, high))
    return (
        np.where(np.isnan(values), np.nan, class_of(values)),
        kind,
        f'the {scale} scale: {low} is "{next(ends)}" and {high} "{next(ends)}"',
    )


def _number_columns(table: Table, skipped: Sequence[str | None], units: Mapping[str, str]) -> pd.DataFrame:
    stated = {table.find(name): unit for name, unit in units.items() if table.has(name)}
    names = (name for name in table.columns if name not in skipped and table.is_numeric(name))
    return pd.DataFrame({name: table.numbers(name, stated.get(name)) for name in names}, pd.RangeIndex(len(table)))


def _time_column(log: Table, wanted: str) -> str:
    named = (
        [wanted] if log.has(wanted) else [name for name in log.columns if re.search("time|date", name, re.IGNORECASE)]
    )
    if len(named) != 1:
        raise InputError(f"{log.path} needs one column of times. Call it {wanted!r}, as in the votes.")
    return log.find(named[0])


def _joined(votes: Table, times: pd.DatetimeIndex, keys: list[str], log: Table, how: dict[str, Any]) -> pd.DataFrame:
    """For each vote and each of the log's columns, the nearest value in time, of the same person or room."""
    time, shared = _time_column(log, how["time"]), [key for key in keys if votes.has(key) and log.has(key)][:1]
    numbers = _number_columns(log, [time, *map(log.find, shared)], how["units"])
    left, right = (
        pd.DataFrame({"at": at, "key": [str(label).casefold() for label in table.labels(shared[0])] if shared else ""})
        for table, at in ((votes, times), (log, log.times(time, **how["clock"])))
    )
    left, within = left.dropna().sort_values("at"), pd.Timedelta(minutes=how["within_min"])
    columns = {
        name: pd.merge_asof(
            left,
            right.assign(value=values).dropna().sort_values("at"),
            on="at",
            by="key",
            direction="nearest",
            tolerance=within,
        )["value"]
        for name, values in numbers.items()
    }
    found = pd.DataFrame(columns, pd.RangeIndex(len(left))).set_axis(left.index).reindex(range(len(votes)))
    if not found.notna().any(axis=None):
        raise InputError(
            f"No vote ({times.min()} to {times.max()}) has a row of {log.path} ({right['at'].min()} to "
            f"{right['at'].max()}) "
            f"within {how['within_min']:g} minutes. Check the clocks, --timezone, and the names of people and rooms."
        )
    return found


def _feature(rows: pd.DataFrame, name: str, known: dict[str, list[str]], order: pd.DataFrame) -> pd.Series:
    """A column by its own name or by ours, or an input that follows from others."""
    by_folded = {column.casefold(): column for column in rows.columns}
    if column := next(iter(known.get(name, ())), None) or by_folded.get(name.casefold()):
        return rows[column]
    if name == SKIN_CHANGE:
        steps = order.assign(skin=_feature(rows, "temp_skin", known, order)).groupby("person").diff()
        return steps["skin"].mask(steps["time"] > _LONGEST_SKIN_GAP) if "time" in order else steps["skin"]
    ours = pd.DataFrame({name: rows[columns[0]] for name, columns in known.items()}, rows.index)
    ours = ours.assign(clock=order["time"]) if "time" in order else ours
    # What a camera would measure must not quietly come from a model.
    if name in ("temp_skin", "temp_clothing") or not derive(ours, name):
        raise InputError(
            f"There is no column of numbers for {name!r}; name one as {name}=COLUMN. {suggestion(name, rows.columns)}"
        )
    return ours[name]


def _features(rows: pd.DataFrame, wanted: Sequence[str] | None, order: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    known = recognise(list(rows.columns))
    ours = {columns[0]: name for name, columns in known.items()}
    harmless = [name for name in rows.columns if not (_ANOTHER_VOTE.search(name) or IDENTIFIER.search(name))]
    usual = [name for name in _USUAL if name in known]
    if not wanted:
        wanted = usual if set(usual) & set(ROOM_TEMPERATURES) else ["all"]
    pairs = [item.partition("=")[::2] for item in wanted]
    sources = {name: source or name for name, source in pairs if name not in ("all", *FEATURE_SETS)}
    for name, _ in pairs:
        sources = (
            dict(zip(names := harmless if name == "all" else FEATURE_SETS.get(name, ()), names, strict=True)) | sources
        )
    known |= {name: [source] for name, source in sources.items() if name in GLOSSARY and source in rows}
    table = pd.DataFrame(
        {ours.get(name, name): _feature(rows, source, known, order) for name, source in sources.items()}
    )
    used = {*sources.values(), *(known[name][0] for name in sources if name in known)}
    unused = [name for name in rows.columns if name not in used]
    return table, [f"Not used: {listed(unused, 8)}. Choose with --features."] * bool(unused)


def read_votes(
    table: Table,
    logs: Sequence[Table],
    *,
    vote: str,
    person: str,
    time: str | None,
    features: Sequence[str] | None,
    scale: str | None,
    units: Mapping[str, str],
    within_min: float,
    clock: dict[str, Any],
) -> Votes:
    if len(table) > MAX_VOTES:
        raise InputError(f"{table.path} has {len(table):,} votes; the limit is {MAX_VOTES:,}.")
    if logs and not time:
        raise InputError("Name the votes' column of times with --time, to join a log to them.")
    classes, kind, reading = _classes(table, vote, scale)
    order = pd.DataFrame({"person": table.labels(person)})
    rows = _number_columns(table, [table.find(name) for name in (vote, person, time) if name], units)
    if time:
        order["time"] = times = table.times(time, optional=True, **clock)
        for log in logs:
            joined = _joined(
                table,
                times,
                [person, "room"],
                log,
                {"time": time, "units": units, "within_min": within_min, "clock": clock},
            )
            rows = rows.combine_first(joined)[list(dict.fromkeys([*rows.columns, *joined.columns]))]
    order = order[~np.isnan(classes)].dropna().sort_values(list(order.columns), kind="stable")
    found, messages = _features(rows.loc[order.index], features, order)
    found = found.loc[:, found.nunique() > 1]
    if not 0 < found.shape[1] <= MAX_FEATURES:
        raise InputError(
            f"The votes need from 1 to {MAX_FEATURES} features that vary, and have {found.shape[1]}. Give "
            "--features, or a --log."
        )
    room = [name for name in ROOM_TEMPERATURES if name in found]
    found = found.dropna(subset=room or None, how="all")
    messages.insert(0, f"{len(found):,} votes are read as {reading}.")
    if left_out := len(table) - len(found):
        messages.append(
            f"{left_out:,} rows lack a vote, person, time or {'room temperature' if room else 'any feature'}, "
            "and are left out."
        )
    if not time:
        messages.append("With no --time, the order of the rows is taken as that of the votes.")
    return Votes(
        order["person"][found.index].to_numpy(object),
        classes[found.index].astype(int),
        order["time"][found.index].to_numpy() if time else None,
        found.reset_index(drop=True),
        kind,
        messages,
    )
