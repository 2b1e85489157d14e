"""Load time-use transition matrices in the layout of Richardson, Thomson and Infield (2008)."""

import re
from pathlib import Path

import numpy as np

from occusim.errors import InputError
from occusim.models.presence import Chain, Chains, DayChain, PresenceModel
from occusim.models.schema import Provenance
from occusim.tables import Table

_DAY_TYPES = ("wd", "we")
_STEP_OF = {1440 // step: step for step in (5, 10, 15, 20, 30, 60)}


def _numbers(path: Path) -> np.ndarray:
    table = Table.read(path)
    values = np.column_stack([table.numbers(column) for column in table.columns])
    if np.isnan(values).any() or values.shape[1] < 2:
        raise InputError(f"{path} has blank cells, or too few columns.")
    return values


def _day(path: Path, start_path: Path, size: int) -> DayChain:
    rows, starts, states = _numbers(path), _numbers(start_path), size + 1
    periods = int(rows[:, 0].max())
    rows = rows[(rows[:, 1] <= size) & (rows[:, 1] >= 0) & (rows[:, 0] >= 1)]
    complete = len({(period, count) for period, count in rows[:, :2].tolist()}) == len(rows) == periods * states
    if periods not in _STEP_OF or not complete or rows.shape[1] < 2 + states:
        raise InputError(
            f"{path} needs a row for each step of the day and each count from 0 to {size}: "
            "the step (from 1), the count, and the chance of each next count."
        )
    if starts.shape[0] < states or starts.shape[1] <= size or starts[:states, size].sum() <= 0:
        raise InputError(f"{start_path} needs a row for each count, with a column for households of {size}.")
    matrices = rows[np.lexsort((rows[:, 1], rows[:, 0])), 2 : 2 + states].reshape(periods, states, states)
    totals = matrices.sum(axis=2, keepdims=True)
    for period, count, _ in np.argwhere((np.abs(totals - 1) > 0.02) & (totals != 0))[:1]:
        raise InputError(
            f"{path}: the chances of step {period + 1}, count {count} add up to {totals[period, count, 0]:g}."
        )
    # A state that the survey never saw at that time stays as it is.
    matrices = np.where(totals > 0, matrices / np.maximum(totals, 1e-9), np.eye(states))
    return DayChain(start=(starts[:states, size] / starts[:states, size].sum()).tolist(), matrices=matrices.tolist())


def load_time_use(folder: str | Path) -> PresenceModel:
    """Read `tpm<size>_wd`, `tpm<size>_we`, `occ_start_states_wd` and `occ_start_states_we` from a folder.

    The states count people who are at home and awake; wd is a weekday and we a weekend.
    """
    folder = Path(folder)
    files = {path.name.casefold().split(".")[0]: path for path in folder.glob("*")}
    sizes = sorted(int(match[1]) for name in files if (match := re.fullmatch(r"tpm([1-9])_wd", name)))
    needed = [
        f"{stem}_{day}" for stem in ("occ_start_states", *(f"tpm{n}" for n in sizes or [1])) for day in _DAY_TYPES
    ]
    if missing := [name for name in needed if name not in files]:
        raise InputError(f"The folder {folder} lacks the time-use tables {', '.join(missing)}.")
    chains = []
    for size in sizes:
        working, off = (_day(files[f"tpm{size}_{day}"], files[f"occ_start_states_{day}"], size) for day in _DAY_TYPES)
        chains.append(Chain(counts=tuple(range(size + 1)), working_day=working, day_off=off))
    step_min = _STEP_OF[len(chains[0].working_day.matrices)]
    return PresenceModel(
        name=folder.resolve().name or "time-use",
        process=Chains.model_validate({"step_min": step_min, "counts_awake": True, "chains": chains}),
        provenance=Provenance(
            citation="Time-use matrices supplied by the user",
            assumptions=("Those not active are asleep at home by night, and away by day.",),
        ),
    )
