"""A field study's table, turned into the cases that a behaviour model learns from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from occusim.errors import InputError, listed, suggestion
from occusim.kernel.inputs import GLOSSARY
from occusim.learn import columns
from occusim.learn.screening import check_plausible, copies
from occusim.models.direction import DEVICES
from occusim.tables.table import IDENTIFIER, Table

LEAST_ROWS = 50
MAX_FEATURES = 200
_LONGEST_STEP_MIN = 180
_LEAST_KNOWN_SHARE = 0.5
_MOST_CATEGORIES = 12
_LEAST_ACTIONS_IN_PRESENCE = 0.8
_HISTORY = ("temp_air_trend", "temp_air_recent", "temp_running_mean")


@dataclass(frozen=True)
class Cases:
    """The rows for one rule: its inputs, whether the outcome happened, and each row's place in the study."""

    action: str
    inputs: pd.DataFrame
    outcome: np.ndarray
    rows: np.ndarray


@dataclass(frozen=True)
class Observations:
    """`table` has the columns "state" (0 to 1), "present", "group", "clock" (if timed), and our inputs.

    `step_min` is None for snapshots.
    """

    device: str
    table: pd.DataFrame
    features: list[str]
    step_min: float | None
    messages: list[str]

    def cases(self) -> list[Cases]:
        table, state = self.table, self.table["state"].to_numpy()
        if self.step_min is None:
            rows = np.flatnonzero(~np.isnan(state))
            return [Cases("on", table[self.features].iloc[rows], state[rows] >= 0.5, rows)]
        # An action is any departure from a step spent wholly off or wholly on, so that the conditions
        # before it cannot already show its effect.
        inputs = pd.DataFrame(
            {name: table[name].shift(0 if name in columns.EXOGENOUS else 1) for name in self.features}
        )
        usable = follows(table, self.step_min) & table["present"].to_numpy() & ~np.isnan(state)
        found = []
        for action, before in (("on", 0), ("off", 1)):
            rows = np.flatnonzero(usable & (np.roll(state, 1) == before))
            found.append(Cases(action, inputs.iloc[rows], state[rows] != before, rows))
        return found


def follows(table: pd.DataFrame, step_min: float) -> np.ndarray:
    """Whether each row comes one step after the last, in the same group."""
    minutes = table["clock"].diff().dt.total_seconds() / 60
    return (((minutes - step_min).abs() <= 0.25 * step_min) & (table["group"] == table["group"].shift())).to_numpy()


def _device(target: str, device: str | None) -> str:
    text = (device or target).casefold()
    named = [name for name, words in columns.DEVICE_WORDS.items() if re.search(words, text)]
    if len(named) != 1:
        raise InputError(f"Which device is {device or target!r}? Say so with --device. {suggestion('', DEVICES)}")
    return named[0]


def _state(table: Table, target: str, on_value: str | None, messages: list[str]) -> np.ndarray:
    if on_value is not None:
        numeric = re.fullmatch(r"[-+]?\d+\.?\d*", on_value) and table.is_numeric(target)
        states = pd.Series(table.numbers(target)) if numeric else pd.Series(table.labels(target)).str.casefold()
        is_on = states == (float(on_value) if numeric else on_value.casefold())
        if len(off := states[~is_on].dropna().unique()) > 1:
            messages.append(
                f"Read as off: {listed(list(map(str, off)), 8)}. Declare any that mean no value with --missing."
            )
        return is_on.where(states.notna()).to_numpy(float)
    values = table.numbers(target)
    if (odd := values[(values < 0) | (values > 1)]).size:
        raise InputError(
            f"The target {target!r} holds {odd[0]:g}. It must be 0 for off or shut, 1 for on or open, or a "
            "share between. "
            "Name the value that means on with --on-value, or a code for no value with --missing."
        )
    if ((values > 0) & (values < 1)).any():
        messages.append(f"Values of {target} between 0 and 1 are read as the share of the step spent on or open.")
    return values


def _own_columns(table: Table, column: str) -> dict[str, np.ndarray]:
    """A column that is none of our inputs: as it is if it holds numbers, and else as flags for its categories."""
    name = (
        f"{column} (as given)"
        if column in GLOSSARY or column in ("state", "present", "group", "clock", "time")
        else column
    )
    if table.is_numeric(column):
        return {name: table.numbers(column)}
    labels = pd.Series(table.labels(column)).str.casefold()
    kinds = sorted(labels.dropna().unique())
    return {
        f"{name}: {kind}": (labels == kind).where(labels.notna()).to_numpy(float)
        for kind in kinds[1:]
        if len(kinds) <= _MOST_CATEGORIES
    }


def _choose(
    table: Table, free: list[str], wanted: Sequence[str], known: np.ndarray
) -> tuple[dict[str, str], list[str], list[str]]:
    """Our inputs by source column, the other columns asked for, and the inputs asked for by our names."""
    sources, others, ours = dict[str, str](), list[str](), list[str]()
    for name, candidates in columns.recognise(free).items():
        filled = [
            c
            for c in candidates
            if table.is_numeric(c) and pd.notna(table.labels(c))[known].mean() >= _LEAST_KNOWN_SHARE
        ]
        sources |= {name: filled[0]} if filled else {}
    for item in wanted:
        name, _, source = (part.strip() for part in item.partition("="))
        if source and name not in GLOSSARY:
            raise InputError(f"There is no input {name!r}. {suggestion(name, GLOSSARY)}")
        if not source and (
            name in sources or (name in columns.DERIVED and name.casefold() not in map(str.casefold, free))
        ):
            ours.append(name)
            continue
        column = table.find(source or name)
        if column not in free:
            raise InputError(f"The column {column!r} is the target, the time or the group, so it cannot be a feature.")
        name = name if source else next(iter(columns.recognise([column])), "")
        if name and name not in ours:
            sources[name] = column
            ours.append(name)
        else:
            others.append(column)
    return sources, others, ours


def _step_min(frame: pd.DataFrame) -> float | None:
    """The step of a regular log, or None for a survey."""
    minutes = frame.groupby("group")["clock"].diff().dt.total_seconds().dropna() / 60
    step = float(minutes.median()) if len(minutes) else 0.0
    step = round(step) if step >= 1 else step
    return step if 0 < step <= _LONGEST_STEP_MIN and follows(frame, step).mean() >= 0.7 else None


def _presence(frame: pd.DataFrame, step_min: float, source: str | None, messages: list[str]) -> np.ndarray:
    """The steps in which someone could act."""
    if source is not None:
        people = frame["people"].fillna(1) > 0
        present = (people | people.shift(fill_value=False)).to_numpy()
        before = frame["state"].shift()
        acted = (
            follows(frame, step_min)
            & (before.isin((0, 1)) & (frame["state"] != before) & frame["state"].notna()).to_numpy()
        )
        share = present[acted].mean() if acted.any() else 1.0
        if share >= _LEAST_ACTIONS_IN_PRESENCE:
            messages.append(
                f"Only steps with someone present by {source} are used; they hold {share:.0%} of the actions."
            )
            return present
        messages.append(f"{source} is not used: it says that nobody was present at {1 - share:.0%} of the actions.")
    messages.append(
        "Rates are per step of the clock. Simulated people act only when present, so they will act less often."
    )
    return np.ones(len(frame), bool)


def read_observations(
    table: Table,
    target: str,
    *,
    times: pd.DatetimeIndex | None,
    group: str | None,
    skip: Sequence[str],
    features: Sequence[str] | None,
    device: str | None,
    kind: str,
    on_value: str | None,
    units: dict[str, str],
) -> Observations:
    """`features` is None for all that a simulation can supply, or ["all"] for every column and index."""
    target, messages = table.find(target), list[str]()
    frame = pd.DataFrame({"state": _state(table, target, on_value, messages)})
    known = frame["state"].notna().to_numpy()
    if known.sum() < LEAST_ROWS:
        raise InputError(
            f"{table.path} has {known.sum()} rows with a value of {target!r}; at least {LEAST_ROWS} are needed."
        )
    if frame["state"].nunique() < 2:
        raise InputError(
            f"The target {target!r} is {frame['state'].max():g} in every row. A model needs both off and on."
        )
    frame["group"] = pd.factorize(table.labels(group))[0] if group else 0
    free = [
        name for name in table.columns if name not in (target, *(table.find(name) for name in (group, *skip) if name))
    ]

    everything = list(features or ()) == ["all"]
    sources, others, asked = _choose(table, free, () if everything else features or (), known)
    others = (
        [name for name in free if name not in sources.values() and not IDENTIFIER.search(name)]
        if everything
        else others
    )
    unit_of = {table.find(name): unit for name, unit in units.items()}
    for name, column in sources.items():
        frame[name] = table.numbers(column, unit_of.get(column))
    own = {name: values for column in others for name, values in _own_columns(table, column).items()}
    frame = pd.concat([frame, pd.DataFrame(own, frame.index)], axis=1)

    step_min = None
    if times is not None:
        frame["clock"] = times
        frame = frame.sort_values(["group", "clock"], kind="stable")
        step_min = _step_min(frame)
        frame = frame.assign(time=frame["clock"]) if step_min else frame
    if kind == "switching" and step_min is None:
        raise InputError(
            "A switching model needs a log at regular times, at most 3 hours apart. Name its --time column."
        )
    timed = times is not None and frame["clock"].dt.hour.nunique() > 1
    extras = columns.DERIVED if everything else (*_HISTORY * bool(step_min), *("hour", "day_off") * timed)
    names = [*asked, *own] if features and not everything else [*(n for n in sources if n != "people"), *extras, *own]
    parts = [part.copy() for _, part in frame.groupby("group")] if step_min else [frame]
    lacking = [name for name in names if not all([columns.derive(part, name) for part in parts])]  # noqa: C419
    if features and not everything and lacking:
        raise InputError(f"The table lacks the columns from which {', '.join(lacking)} would follow.")
    frame = pd.concat(parts)
    names = [name for name in dict.fromkeys(names) if name not in lacking]
    needed = {need for name in names if name in GLOSSARY for need in (name, *GLOSSARY[name].needs)}
    for name in sorted(sources.keys() & needed):
        check_plausible(table, name, sources[name], frame[name].where(frame["state"].notna()).sort_index().to_numpy())

    state = frame["state"].to_numpy()
    if leaks := [name for name in names if copies(frame[name].to_numpy(), state)]:
        messages.append(f"Left out as a copy of the target: {', '.join(sources.get(name, name) for name in leaks)}.")
    sparse = [
        name
        for name in names
        if frame[name][~np.isnan(state)].notna().mean() < (0.2 if features else _LEAST_KNOWN_SHARE)
    ]
    messages += [f"Left out as mostly empty: {listed(sparse, 12)}."] * bool(sparse)
    names = [name for name in names if name not in (*leaks, *sparse)]
    if not 0 < len(names) <= MAX_FEATURES:
        raise InputError(
            f"{len(names)} features are usable, where 1 to {MAX_FEATURES} are needed. {' '.join(messages)} "
            "Name them with "
            f"--features, such as temp_air=COLUMN,temp_outdoor=COLUMN. The columns are: {listed(free, 30)}."
        )
    if renamed := [f"{sources[name]} as {name}" for name in names if sources.get(name, name) != name]:
        messages.insert(0, f"Read {', '.join(renamed)}.")
    step_min = None if kind == "state" else step_min
    frame["present"] = _presence(frame, step_min, sources.get("people"), messages) if step_min else True
    return Observations(_device(target, device), frame.reset_index(drop=True), names, step_min, messages)
