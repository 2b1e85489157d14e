"""Turn each column into the items that rules are made of, such as "Kettle ON" or "T_out LOW"."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from occusim.errors import InputError, listed
from occusim.learn.appliances.meters import Meters

SPLITS = ("midpoint", "median", "mean")
_USUALLY_OFF, _FENCE = 0.4, 1.5
_LEAST_ON_W, _LEAST_ON_SHARE = 5.0, 0.03


@dataclass(frozen=True)
class Items:
    """`table` has a column of booleans for each item. `about` has its `column`, `level`, `kind` and `meaning`."""

    table: pd.DataFrame
    about: pd.DataFrame
    messages: list[str]


def outliers(values: pd.Series) -> pd.Series:
    """Beyond 1.5 interquartile ranges from the quartiles. With no such range, nothing is."""
    low, high = values.quantile([0.25, 0.75])
    return ((values < low - _FENCE * (high - low)) | (values > high + _FENCE * (high - low))) & (high > low)


def on_above(watts: pd.Series) -> float | None:
    """For an appliance that is usually off or on standby, the power above which it counts as on."""
    standby = float(watts.quantile(0.25))
    active = watts[watts > standby + _LEAST_ON_W]
    limit = (
        standby + max(_LEAST_ON_W, _LEAST_ON_SHARE * float(active.quantile(0.9) - standby)) if len(active) else np.inf
    )
    return limit if 0 < (watts > limit).sum() < _USUALLY_OFF * watts.count() else None


def _levels(values: pd.Series, is_load: bool, split: str, daily: bool) -> tuple[dict[str, tuple[pd.Series, str]], int]:
    """Each level's rows and meaning, and the number of outliers, which have no level."""
    unit, limit = " W" * is_load, on_above(values) if is_load else None
    if limit is not None:  # Its uses are judged against each other, and a short one is as real as a long one.
        uses = values[values > limit]
        wild = (outliers(np.log(uses)) & (uses > 3 * uses.quantile(0.75))).reindex(values.index, fill_value=False)
    else:
        wild = outliers(np.log1p(values.clip(lower=0)) if is_load and not daily else values)
    values = values.mask(wild)
    if limit is not None and not daily:
        names = "OFF", "ON"
    else:
        names, middle = ("LOW", "HIGH"), (values.min() + values.max()) / 2 if split == "midpoint" else values.agg(split)
        limit = limit or float(middle)
    return {
        names[0]: (values <= limit, f"up to {limit:.4g}{unit}"),
        names[1]: (values > limit, f"above {limit:.4g}{unit}"),
    }, int(wild.sum())


def make_items(meters: Meters, split: str) -> Items:
    """Below a day, only an appliance's being on or high makes an item: nearly everything is off nearly always."""
    if split not in SPLITS:
        raise InputError(f"The split is one of {', '.join(SPLITS)}, not {split!r}.")
    daily = meters.step >= pd.Timedelta(days=1)
    everything = pd.concat([meters.loads, meters.conditions, meters.labels], axis=1).dropna(how="all")
    sparse = [
        name
        for name in everything.columns
        if everything[name].count() < everything.count().max() / 2 or everything[name].nunique() < 2
    ]
    sparse += list(
        everything.columns[everything.apply(lambda values: hash(tuple(values.dropna()))).duplicated()].difference(
            sparse
        )
    )
    whole = everything.drop(columns=sparse).dropna()
    if whole.shape[1] < 2 or len(whole) < 2:
        raise InputError(
            f"Mining needs two columns that vary, over several steps; there are {whole.shape[1]}, over {len(whole)}."
        )
    table, about, removed = {}, {}, 0
    for name in whole.columns:
        kind = "load" if name in meters.loads else "condition"
        if name in meters.labels:
            levels = {str(label): (whole[name] == label, "") for label in sorted(whole[name].unique())}
            kind = "load" if set(levels) == {"ON", "OFF"} else kind
        else:
            levels, wild = _levels(whole[name], kind == "load", split, daily)
            removed += wild
        for level, (rows, meaning) in levels.items():
            if daily or kind != "load" or level in ("ON", "HIGH"):
                table[f"{name} {level}"], about[f"{name} {level}"] = rows, (name, level, kind, meaning)
    messages = [f"{len(whole):,} steps have every column. {removed:,} single values are outliers by the quartile rule."]
    messages += [f"Not used, being constant, a copy or mostly missing: {listed(sparse, 8)}."] * bool(sparse)
    return Items(pd.DataFrame(table), pd.DataFrame(about, ["column", "level", "kind", "meaning"]).T, messages)
