"""Find which appliances and conditions go together, and generate schedules that keep them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from occusim.arguments import several
from occusim.errors import InputError
from occusim.files import optional_folder
from occusim.learn.appliances import cycles
from occusim.learn.appliances.meters import Meters, read_meters, within
from occusim.learn.appliances.mining import MinedRules, Settings, mine_rules
from occusim.models.appliances import ApplianceModel
from occusim.occupants.calendar import Calendar
from occusim.occupants.metered import simulate_metered
from occusim.occupants.plan import check_seed
from occusim.occupants.scenario import load_appliance_model
from occusim.tables import Table

MAX_DAYS = 36_600
_HOUR, _DAY, _FINEST = pd.Timedelta(hours=1), pd.Timedelta(days=1), pd.Timedelta(minutes=10)


def _step(resample: str | None, own: pd.Timedelta) -> pd.Timedelta:
    if resample is None:
        return _HOUR if own <= _HOUR else max(own, _DAY)
    written = resample.strip().lower().replace("d", "D").replace("w", "W")
    try:
        step = pd.Timedelta(written if written[:1].isdigit() else f"1{written}")
    except ValueError:
        raise InputError(f"{resample!r} is not a step, such as 1h, 30min or 1D.") from None
    if not step >= max(own, _FINEST) or (step % _DAY if step > _DAY else _DAY % step):
        least = max(own, _FINEST) / pd.Timedelta(minutes=1)
        raise InputError(
            f"The step must divide a day or be whole days, and be at least {least:g} minutes; got {resample}."
        )
    return step


def _with_model(found: MinedRules, meters: Meters, name: str) -> MinedRules:
    """Only rules within the hour say what starts after what."""
    if meters.step > cycles.LONGEST_STEP or found.step > _HOUR or found.settings.alpha == 1:
        needs = (
            f"rows at most {cycles.LONGEST_STEP / pd.Timedelta(minutes=1):g} minutes apart, and tested rules of "
            "an hour or less"
        )
        return replace(found, messages=[f"There is no appliance model, which needs {needs}.", *found.messages])
    sides = zip(found.rules["premise"], found.rules["conclusion"], strict=True)
    model = cycles.fit_appliance_model(meters, [set(found.items["column"][[*a, *b]]) for a, b in sides], name)
    note = (
        f"The appliance model has: {', '.join(model.appliances)}."
        if model
        else "No appliance has enough cycles for a model."
    )
    return replace(found, model=model, messages=[*found.messages, note])


def mine(
    data: str | Path | pd.DataFrame,
    time: str,
    *,
    out: str | Path | None = None,
    resample: str | None = None,
    min_support: float | None = None,
    min_confidence: float | None = None,
    min_lift: float | None = None,
    max_items: int | None = None,
    alpha: float | None = None,
    split: str | None = None,
    season: str | None = None,
    start: str | None = None,
    end: str | None = None,
    columns: Sequence[str] | None = None,
    conditions: Sequence[str] = (),
    units: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    timezone: str | None = None,
    **reading: Any,
) -> MinedRules:
    """Mine association rules from a wide table of meters and conditions, and fit an appliance model that keeps them.

    Parameters
    ----------
    resample
        The step to mine at, such as "1h" (the default for finer data) or "1D".
    min_support, min_confidence, min_lift, max_items
        By default 0.5, 0.8, 1 and 3 for days, and 0.005, 0.1, 1 and 3 for shorter steps.
    alpha
        The accepted chance of any false rule, 0.05 by default. With 1, nothing is pruned or tested.
    split
        Where LOW ends: at the "midpoint" of the range (the default for days), the "median" or the "mean".
    season, start, end
        A northern season or months such as "6,7,8"; the first day; and the day after the last.
    columns, conditions
        The columns to mine, and those of them that are conditions although their names do not say so.
    units
        By column, where its header has none. "*" stands for all such appliances, which are otherwise in watts.
    day_first, timezone, reading
        As in `read_table`, with `missing`, `decimal` and `sheet`.
    """
    with optional_folder(out) as folder:
        table, clock = Table.given(data, **reading), {"day_first": day_first, "timezone": timezone}
        meters = within(
            read_meters(table, time, several(columns), several(conditions), units or {}, clock), season, start, end
        )
        step = _step(resample, meters.step)
        thresholds = {"min_support": min_support, "min_confidence": min_confidence, "min_lift": min_lift}
        settings = Settings.for_step(step, max_items=max_items, alpha=alpha, split=split, **thresholds)
        found = _with_model(
            mine_rules(meters.resampled(step), settings), meters, table.path.name.partition(".")[0] or "appliances"
        )
        if folder:
            from occusim.report.mining import write_mining_files

            write_mining_files(found, table.path.name, folder)
    return found


def generate_appliances(
    model: ApplianceModel | str | Path, *, start: str = "2017-01-01", days: int = 365, step_min: int = 10, seed: int = 0
) -> pd.DataFrame:
    """The mean watts of each appliance in each step, as in the metered household and whatever the weather."""
    if not 1 <= days <= MAX_DAYS or step_min < 1 or 60 % step_min:
        raise InputError(
            f"days must be from 1 to {MAX_DAYS:,}, and step_min must divide 60; got {days} and {step_min}."
        )
    try:
        calendar = Calendar.regular(start, days, 60 // step_min)
    except ValueError:
        raise InputError(f"Write start as a date such as 2017-01-01; got {start!r}.") from None
    model = load_appliance_model(model)
    watts = simulate_metered(model, calendar, check_seed(seed))
    return pd.DataFrame(watts.T, pd.DatetimeIndex(calendar.step_starts(), name="time"), list(model.appliances))
