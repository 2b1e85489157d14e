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
from occusim.learn.comfort.logs import Joiner, Measured
from occusim.learn.screening import copies
from occusim.models.comfort_model import CLASSES
from occusim.tables import Table
from occusim.tables.table import IDENTIFIER, called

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
    if values.min() >= 0 and (values.max() > 11 or "slider" in column.casefold()):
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
    if scale not in (*SCALES, None):
        raise InputError(f"There is no scale {scale!r}. {suggestion(str(scale), SCALES)}")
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
    kind, low, high, class_of = SCALES[scale]
    if (beyond := (values < low) | (values > high)).any():
        raise table.refuse(column, table.cells[column][beyond], f"is not on the {scale} scale, from {low} to {high}")
    ends = (CLASSES[kind][int(class_of(np.array(end)))] for end in (low, high))
    return (
        np.where(np.isnan(values), np.nan, class_of(values)),
        kind,
        f'the {scale} scale: {low} is "{next(ends)}" and {high} "{next(ends)}"',
    )


def _feature(rows: pd.DataFrame, name: str, known: dict[str, list[str]], order: pd.DataFrame) -> pd.Series:
    """A column by its own name or by ours, or an input that follows from others."""
    for column in (known.get(name) or called(name, rows.columns))[:1]:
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


def _copies_of_the_vote(rows: pd.DataFrame, names: list[str], classes: np.ndarray) -> list[str]:
    """Those that tell any class from the next all but perfectly."""
    cuts = [(classes > k).astype(float) for k in np.unique(classes)[:-1]]
    return [name for name in names if any(copies(rows[name].to_numpy(), cut) for cut in cuts)]


def _features(
    rows: pd.DataFrame, wanted: Sequence[str] | None, order: pd.DataFrame, classes: np.ndarray
) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """The features, the column behind each of our inputs that was used, and messages."""
    known = recognise(list(rows.columns))
    ours = {columns[0]: name for name, columns in known.items()}
    usual = [name for name in _USUAL if name in known]
    if not wanted:
        wanted = usual if set(usual) & set(ROOM_TEMPERATURES) else ["all"]
    harmless = [name for name in rows.columns if not (_ANOTHER_VOTE.search(name) or IDENTIFIER.search(name))]
    leaks = _copies_of_the_vote(rows, [name for name in harmless if name not in ours and "all" in wanted], classes)
    sets = FEATURE_SETS | {"all": tuple(name for name in harmless if name not in leaks)}
    pairs = [item.partition("=")[::2] for item in wanted]
    sources = {name: name for item, _ in pairs for name in sets.get(item, ())}
    sources |= {name: source or name for name, source in pairs if name not in sets}
    known |= {
        name: found for name, source in sources.items() if name in GLOSSARY and (found := called(source, rows.columns))
    }
    table = pd.DataFrame(
        {ours.get(name, name): _feature(rows, source, known, order) for name, source in sources.items()}
    )
    behind = {name: known[name][0] for name in table.columns if name in known}
    used = {*behind.values(), *(column for source in sources.values() for column in called(source, rows.columns))}
    notes = {"Left out as a copy of the vote": leaks, "Not used": [n for n in rows.columns if n not in {*used, *leaks}]}
    return table, behind, [f"{label}: {listed(names, 8)}." for label, names in notes.items() if names]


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
    if not within_min >= 0:
        raise InputError(f"within_min must be 0 or more, got {within_min}.")
    classes, kind, reading = _classes(table, vote, scale)
    order = pd.DataFrame({"person": table.labels(person)})
    timing, notes = table.time_columns(time) if time else [], list[str]()
    measured = [Measured.of(table, [table.find(vote), table.find(person), *timing], units)]
    rows = measured[0].numbers
    if time:
        order["time"] = table.times(*timing, optional=True, **clock)
        joiner = Joiner(table, timing, [person, "room"], within_min, clock)
        for log in logs:
            measured.append(joiner.measured(log, units))
            rows = joiner.add(rows, measured[-1], notes)
    for name in units:
        if not any(each.column_for(name) for each in measured):
            raise InputError(f"A unit is given for {name!r}, which is no column. {suggestion(name, rows.columns)}")
    order = order[~np.isnan(classes)].dropna().sort_values(list(order.columns), kind="stable")
    found, behind, messages = _features(rows.loc[order.index], features, order, classes[order.index])
    for each in measured:
        notes += each.checked(behind)
    found = found.loc[:, found.nunique() > 1]
    if not 0 < found.shape[1] <= MAX_FEATURES:
        raise InputError(
            f"The votes need from 1 to {MAX_FEATURES} features that vary, and have {found.shape[1]}. Give "
            "--features, or a --log."
        )
    room = [name for name in ROOM_TEMPERATURES if name in found]
    found = found.dropna(subset=room or None, how="all")
    messages[:0] = [
        f"{len(found):,} votes are read as {reading}.",
        *notes,
        f"The features are: {listed(list(found.columns), 12)}. Choose others with --features.",
    ]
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
