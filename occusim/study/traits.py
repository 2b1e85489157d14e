"""What is known of a set of occupants before the building is simulated, at a thousandth of the cost."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from occusim.kernel.arrays import run_steps
from occusim.kernel.layout import DAY_MIN, Block, header_of, table_of
from occusim.occupants.building import Zone
from occusim.occupants.calendar import Floats
from occusim.occupants.plan import Plan

# Days count as half in the heating season at this mean outdoor temperature.
_BALANCE_C, _BALANCE_WIDTH_K = 15.0, 2.0
_SWING_DAYS = 28
_NO_SLOTS, _NO_READINGS = np.empty(0, np.int64), np.empty((0, 0))


def _live(
    fresh: Block, seeds: NDArray[np.int64], outputs: list[int], steps: int, step_min: float = DAY_MIN
) -> tuple[Floats, Block]:
    """Means by [output, seed, step], and the last seed's block."""
    means, block = np.empty((len(outputs), len(seeds), steps)), np.empty_like(fresh)
    run_steps(fresh, block, seeds, step_min, _NO_SLOTS, _NO_READINGS, np.array(outputs, np.int64), means)
    return means, block


def _only_coming_and_going(plan: Plan) -> Plan:
    block = plan.block.copy()
    groups = table_of(block, "group")
    groups["reactive"] = groups["appliances"] = table_of(block, "output")["switch_scale"] = 0
    header_of(block)["feeler_count"] = 0
    return replace(plan, block=block)


def _seasonal_means(plan: Plan, zones: list[Zone], seeds: NDArray[np.int64]) -> dict[str, Floats]:
    by_name = {zone.name: zone for zone in zones}
    weights: dict[str, dict[int, float]] = {
        "setpoint_c": {
            index: by_name[output.zone].multiplier * max(by_name[output.zone].floor_area_m2, 1.0)
            for index, output in enumerate(plan.outputs)
            if output.name == "heating"
        },
        "people": {
            index: by_name[output.zone].multiplier
            for index, output in enumerate(plan.outputs)
            if output.name == "people" and output.target is None
        },
    }
    outputs = [index for weighted in weights.values() for index in weighted]
    block, count = _only_coming_and_going(plan).block, len(plan.calendar.dates)
    days = _live(block, seeds, outputs, count)[0]
    season = 1 / (1 + np.exp((np.roll(plan.calendar.temp_daily_mean, -1) - _BALANCE_C) / _BALANCE_WIDTH_K))
    means = dict(zip(outputs, (days * season).sum(axis=2) / season.sum(), strict=True))
    traits = {
        name: np.sum([weight * means[index] for index, weight in weighted.items()], axis=0)
        / (sum(weighted.values()) if name == "setpoint_c" else 1)
        for name, weighted in weights.items()
        if weighted
    }
    if heated := weights["setpoint_c"]:  # A structure stays warm through a set-back, so the mean alone misleads.
        hours = _live(block, seeds, [max(heated, key=heated.__getitem__)], 24 * min(count, _SWING_DAYS), 60.0)[0]
        traits["setpoint_swing_k"] = np.median(hours.reshape(len(seeds), -1, 24).std(axis=2), axis=1)
    return traits


def _habits(plan: Plan, seeds: NDArray[np.int64]) -> dict[str, Floats]:
    """How much appliances are used, and the type of user of each device that has types."""
    appliances, cycles = table_of(plan.block, "appliance"), table_of(plan.block, "cycle")
    numbers = table_of(plan.block, "number")["value"]
    cycle = cycles[appliances["cycle"]]
    minutes = np.array(
        [numbers[first:][: 2 * bins].sum() / (2 * bins or 1) for first, bins in cycles[["durations", "bins"]]]
    )
    hours = np.array([numbers[first:][:48].mean() for first in cycles["hours"]])
    duty = (minutes * hours)[appliances["cycle"]]

    def power(rows: NDArray[np.void]) -> float:
        return float((rows["watts"] * np.where(cycle["bins"], rows["rate"] * duty, 1.0) * ~lamps).sum())

    lamps = (cycle["follows_daylight"] | cycle["metered"]) == 1  # Their watts mean something else.
    typed = {name: np.array(plan.typed_devices) == name for name in dict.fromkeys(plan.typed_devices) if name}
    rows = []
    for seed in seeds:
        block = _live(plan.block, np.array([seed]), [], 0)[1]
        habits = table_of(block, "device")["habit"]
        use = power(table_of(block, "appliance")) / (power(appliances) or 1)
        rows.append([use, *(habits[which].round().mean() for which in typed.values())])
    return dict(zip(["appliance_use", *(f"{name}_type" for name in typed)], np.array(rows).T, strict=True))


def traits_of(plan: Plan, zones: list[Zone], seeds: NDArray[np.int64]) -> dict[str, Floats]:
    """A value for each seed of each trait, those that matter most to heating first."""
    return _seasonal_means(plan, zones, seeds) | _habits(plan, seeds)
