"""Fit models to the user's own data."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from occusim.arguments import several
from occusim.errors import InputError, optional_module, suggestion
from occusim.files import check_new_folder, new_folder, optional_folder
from occusim.learn.presence import PresenceFit, fit_days
from occusim.learn.presence_log import Days, read_log
from occusim.models.published.rules import DWELL_MIN
from occusim.occupants.plan import check_seed
from occusim.tables import Table

if TYPE_CHECKING:
    from occusim.learn.behaviour import BehaviourFit
    from occusim.learn.comfort.evaluation import ComfortFit


def train_presence(
    data: str | Path | Sequence[str | Path] | pd.DataFrame | pd.Series,
    *,
    time: str | None = None,
    count: str | None = None,
    out: str | Path | None = None,
    step_min: int = 10,
    on_change: bool = False,
    holidays: Iterable[str] = (),
    **reading: Any,
) -> PresenceFit:
    """Fit a presence model to one room's or one home's sensor or head-count log.

    Parameters
    ----------
    data
        One or more tables with the columns `time` and `count`, or head counts indexed by local time.
    out
        A new folder for `model.json` and the report.
    on_change
        The log has a row only when the count changes. That is assumed if hardly any row repeats the last.
    holidays
        Dates, such as "2024-12-25", that are days off although they fall in the week.
    reading
        `day` (a date column, or a label for each day), `weekday` (with such labels; 0 is Monday),
        and `missing`, `day_first`, `decimal`, `timezone` and `sheet` as in `read_table`.
    """
    check_new_folder(out)
    if isinstance(data, pd.Series):
        log, name = data, str(data.name or "presence")
    elif time is None or count is None:
        raise InputError("Name the log's time column and its count column.")
    else:
        paths = several(data)
        log, name = read_log(paths, time, count, **reading), "presence"
        name = name if isinstance(paths[0], pd.DataFrame) else Path(paths[0]).name.split(".")[0] or name
    fit = fit_days(Days.of(log, step_min, on_change=on_change, holidays=several(holidays)), name)
    if out is not None:
        from occusim.report.presence import write_presence_report

        with new_folder(Path(out)) as folder:
            fit.model.save(folder / "model.json")
            write_presence_report(fit, folder / "report.html")
    return fit


def _choice(name: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise InputError(f"There is no {name} {value!r}. {suggestion(value, choices)}")
    return value


def train_behaviour(
    data: str | Path | pd.DataFrame,
    target: str,
    *,
    out: str | Path | None = None,
    time: str | None = None,
    group: str | None = None,
    features: Sequence[str] | None = None,
    device: str | None = None,
    kind: Literal["auto", "state", "switching"] = "auto",
    methods: Sequence[str] | None = None,
    select: Literal["none", "forward", "backward"] = "none",
    split: Literal["auto", "group", "time", "random"] = "auto",
    constrain: bool = True,
    paper: bool = False,
    dwell_min: float = DWELL_MIN,
    on_value: str | float | None = None,
    units: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    timezone: str | None = None,
    seed: int = 0,
    progress: Callable[[float], None] = lambda _share: None,
    **reading: Any,
) -> "BehaviourFit":
    """Train a model of how people operate a device, from a survey or a sensor log.

    Parameters
    ----------
    data, target
        A table, and its column that is 1 for on or open. `on_value` names another value that means so.
    out
        A new folder for `model.json`, the held-out predictions and the report.
    time, group
        The columns of times and of buildings or people. Scores come from unseen groups, or else unseen weeks.
    features
        Columns, our input names, or "name=column"; or ["all"]. By default, all that a simulation can supply.
    device
        "heater", "windows", "fan", "blinds", "door", "cooling" or "lights". By default, from the target's name.
    kind
        A regular log gives a switching model, and anything else a state model with the dwell time `dwell_min`.
    methods, select
        Any of "logistic", "svm", "dnn", "forest" and "xgboost" (by default all installed), and feature selection.
    constrain
        Keep the response from going the wrong way, such as a heater coming on because the room is hot.
    paper
        A state model on all columns with no constraints, tuned for accuracy on the random folds that score it.
    units, day_first, timezone, reading
        As in `read_table`, with `missing`, `decimal` and `sheet`. Units are by column.
    """
    from occusim.learn.behaviour import Options, fit_behaviour
    from occusim.learn.methods import METHODS
    from occusim.learn.observations import read_observations
    from occusim.learn.scoring import blocks_of

    _choice("kind", kind, ("auto", "state", "switching"))
    _choice("split", split, ("auto", "group", "time", "random"))
    installed = [name for name, method in METHODS.items() if not method.needs or find_spec(method.needs)]
    names = [_choice("method", name, list(METHODS)) for name in dict.fromkeys(several(methods) or installed)]
    for name in set(names) - set(installed):
        optional_module(METHODS[name].needs, "learn")
    if not dwell_min >= 1:
        raise InputError(f"The dwell time must be 1 minute or more, got {dwell_min}.")
    options = Options(
        names,
        _choice("selection", select, ("none", "forward", "backward")),
        constrain and not paper,
        paper,
        dwell_min,
        check_seed(seed) % 2**32,
    )

    with optional_folder(out) as folder:
        in_memory = isinstance(data, pd.DataFrame)
        table = Table.given(data, **reading)
        observed = read_observations(
            table,
            target,
            times=table.times(time, optional=True, day_first=day_first, timezone=timezone) if time else None,
            group=group,
            skip=table.time_columns(time) if time else [],
            features=several(features) or (["all"] if paper else None),
            device=device,
            kind="state" if paper else kind,
            on_value=None if on_value is None else str(on_value),
            units=dict(units or {}),
        )
        if methods is None and (absent := [name for name in METHODS if name not in installed]):
            observed.messages.append(
                f'Not tried: {", ".join(absent)}. In the occusim folder, run: pip install ".[learn]"'
            )
        blocks, described = blocks_of(observed.table, "random" if paper else split, seed)
        described = "the random folds that also chose the settings, which flatters" if paper else described
        name = target if in_memory else f"{table.path.name.split('.')[0]}-{target}"
        fit = fit_behaviour(observed, name, blocks, described, options, progress)
        if folder:
            from occusim.report.behaviour import write_behaviour_report

            fit.model.save(folder / "model.json")
            fit.predictions.to_csv(folder / "predictions.csv", index=False, float_format="%.6g")
            write_behaviour_report(fit, folder / "report.html")
    return fit


def train_comfort(
    data: str | Path | pd.DataFrame,
    *,
    vote: str,
    person: str,
    out: str | Path | None = None,
    time: str | None = None,
    features: Sequence[str] | None = None,
    logs: Sequence[str | Path | pd.DataFrame] = (),
    within_min: float = 10,
    scale: str | None = None,
    methods: Sequence[str] | None = None,
    split: str = "later",
    units: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    timezone: str | None = None,
    seed: int = 0,
    progress: Callable[[float], None] = lambda _share: None,
    **reading: Any,
) -> "ComfortFit":
    """Fit a comfort model for each person, and score it on their later votes.

    Parameters
    ----------
    vote, person, time
        The columns of votes, of who cast them, and of when.
    features
        Columns, our inputs, "INPUT=COLUMN", the sets "base", "A" and "B", or "all". By default the
        thermal inputs if there is a room temperature, and otherwise all columns of numbers that are no votes.
    logs, within_min
        Tables whose nearest values in time are added to each vote, by person or room if both tables have one.
    scale
        "preference", "slider", "sensation" or "cozie", where the votes leave it open.
    split
        "later", or "random" as in the papers.
    units, day_first, timezone, reading
        As in `read_table`, with `missing`, `decimal` and `sheet`.
    """
    from occusim.learn.comfort.evaluation import fit_comfort
    from occusim.learn.comfort.votes import read_votes

    table, *joined = (Table.given(source, **reading) for source in (data, *several(logs)))
    columns: dict[str, Any] = {
        "vote": vote,
        "person": person,
        "time": time,
        "features": several(features),
        "scale": scale,
    }
    clock = {"day_first": day_first, "timezone": timezone}
    with optional_folder(out) as folder:
        votes = read_votes(table, joined, units=units or {}, within_min=within_min, clock=clock, **columns)
        fit = fit_comfort(votes, several(methods), split, check_seed(seed), progress)
        if folder:
            from occusim.report.comfort import write_comfort_report

            fit.model.save(folder / "model.json")
            write_comfort_report(fit, folder / "report.html")
    return fit
