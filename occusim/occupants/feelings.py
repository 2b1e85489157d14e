"""Give a plan's people comfort models, and read back how they felt."""

import numpy as np
import pandas as pd

from occusim.errors import InputError, listed
from occusim.kernel import feelings
from occusim.kernel.inputs import Input
from occusim.kernel.layout import NONE, Block, Control, Remedy, table_of
from occusim.models import comfort
from occusim.models.comfort_model import ComfortModel, standardised
from occusim.occupants.calendar import Floats
from occusim.occupants.plan import Plan, PlanWriter, ZoneRow
from occusim.occupants.scenario import Comfort, Occupancy

DRAWN_PEOPLE, MAX_TASTES = 48, 2000
_ROOM = ("temp_operative", "temp_air", "temp_radiant")
_OUTDOOR = ("temp_outdoor", "temp_running_mean", "temp_daily_mean")
_BODY = ("pmv", *comfort.TwoNode._fields)
_BEYOND_RANGE_K = 3.0  # Our assumption: this far beyond the observed temperatures, most of the content want a change.


def _conditions(model: ComfortModel) -> dict[str, Floats]:
    """Every input that the table's cells supply, with air and surfaces at one temperature."""
    axes = (
        first + step * np.arange(n)
        for first, step, n in (feelings.OUTDOOR_AXIS, feelings.HUMIDITY_AXIS, feelings.FELT_AXIS)
    )
    outdoor, humidity, room = (grid.ravel() for grid in np.meshgrid(*axes, indexing="ij"))
    found = {**dict.fromkeys(_ROOM, room), **dict.fromkeys(_OUTDOOR, outdoor), "humidity": humidity}
    found["clothing"] = clo = comfort.daily_clothing(outdoor)
    if set(_BODY) & set(model.inputs):
        found |= comfort.two_node(room, room, humidity=humidity, clo=clo)._asdict()
        found["pmv"] = comfort.pmv(room, room, humidity=humidity, clo=clo)
    return found


def tabulate(model: ComfortModel, name: str, conditions: dict[str, Floats]) -> Floats:
    """By cell, the chances that the person wants it warmer and cooler."""
    values = {input: conditions.get(input, np.nan) for input in model.inputs}
    chances, middle = model.chances(standardised(model.inputs, values), name), len(model.classes) // 2
    wishes = np.column_stack([chances[:, :middle].sum(axis=1), chances[:, middle + 1 :].sum(axis=1)])
    for input in [input for input in _ROOM if input in model.inputs][:1]:
        observed = model.inputs[input]
        beyond = np.column_stack([observed.low - values[input], values[input] - observed.high]).clip(0)
        certain = 1 - np.exp(-beyond / _BEYOND_RANGE_K)
        wishes = wishes * (1 - certain.sum(axis=1, keepdims=True)) + certain
    return wishes


def _store_tastes(writer: PlanWriter, choice: Comfort) -> tuple[int, int]:
    """Where the people's tables start, and the number of the first among the plan's tastes."""
    model, conditions = choice.model, _conditions(choice.model)
    if not set(model.inputs) & {*_ROOM, *_BODY}:
        raise InputError(
            f"The comfort model {model.name!r} reads no temperature that a simulation supplies, only "
            f"{listed(list(model.inputs))}. "
            "Train it with a feature such as temp_air=COLUMN."
        )
    if held := [name for name in model.inputs if name not in conditions]:
        writer.messages.append(f"The comfort model {model.name!r} has {listed(held)} held at the mean of its votes.")
    model = model if choice.names else model.draw_people(DRAWN_PEOPLE)
    names = choice.names or tuple(model.people)
    if len(names) > MAX_TASTES:
        raise InputError(f"The comfort model has {len(names):,} people; name up to {MAX_TASTES:,}, or draw them.")
    tables = {name: tabulate(model, name, conditions) for name in set(names)}
    first = writer.numbers(np.ravel([tables[name] for name in names]))
    writer.tastes += names
    return first - (len(writer.tastes) - len(names)) * feelings.TABLE_SIZE, len(writer.tastes) - len(names)


def add_climate(writer: PlanWriter, row: ZoneRow, use: Occupancy) -> None:
    """The zone's controller, and what its people may do when they are uncomfortable."""
    if (choice := use.comfort) is None:
        return
    withheld = {control for control, _ in row.zone.withheld}
    # Moving one set-point alone could cross the other, which EnergyPlus takes as fatal.
    row.thermostatic = bool(row.zone.heating or row.zone.cooling) and not withheld & {"heating", "cooling"}
    if not row.thermostatic and choice.moves_setpoints:
        writer.note(row.zone.name, "Comfort moves no set-point in {}, which has no thermostat that can be driven.")
    row.thermostatic &= choice.moves_setpoints
    order = [Remedy[name.upper()] for name in choice.actions if name != "thermostat" or row.thermostatic]
    for name in ("temp_operative", "humidity"):
        writer.need(row, name)
    row.climate = writer.rows.add(
        "climate",
        control=Control[choice.control.upper()] if row.thermostatic else Control.FIXED,
        order=writer.numbers(order),
        remedies=len(order),
        tally=writer.numbers(np.zeros(feelings.CHOICES)),
        outdoor_input=Input[next((name for name in _OUTDOOR if name in choice.model.inputs), _OUTDOOR[-1]).upper()],
        reach=use.thermostat_range_k,
        tolerance=choice.tolerance,
    )
    writer.rows.amend("zone", row.index, climate=row.climate)


def add_feelers(writer: PlanWriter, first_person: int, use: Occupancy) -> None:
    """Give each person from `first_person` on a comfort model: the named ones in turn, or one drawn by the seed."""
    if (choice := use.comfort) is None:
        return
    tables, first_taste = writer.once(id(choice), lambda: _store_tastes(writer, choice))
    people = np.arange(first_person, writer.rows.count("person"))
    turn = (writer.rows.count("feeler") + np.arange(len(people))) % len(choice.names) if choice.names else 0
    drawn = 0 if choice.names else DRAWN_PEOPLE
    writer.rows.add(
        "feeler", len(people), person=people, tables=tables, taste=first_taste + turn, tastes=drawn, day=NONE
    )


def felt_by_people(plan: Plan, block: Block) -> pd.DataFrame:
    """After a run: each person's hours present and awake, and of those the hours of wanting a change."""
    feelers, groups, zones = table_of(block, "feeler"), table_of(block, "group"), np.array(list(plan.uses), object)
    feelers = feelers[feelers["present_min"] > 0]
    group = np.searchsorted(groups["first_person"], feelers["person"], "right") - 1
    return pd.DataFrame(
        {
            "zone": zones[table_of(block, "room")["zone"][groups["first_room"][group]]],
            "model": np.array(plan.tastes, object)[feelers["taste"]],
            **{
                f"{name}_h": feelers[f"{field}_min"] / 60
                for name, field in (("present", "present"), ("wants_warmer", "cold"), ("wants_cooler", "warm"))
            },
            "actions": feelers["actions"],
        },
        pd.RangeIndex(1, len(feelers) + 1, name="person"),
    )
