"""A household's rows in a plan: its members, their presence and their heating habit."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from occusim.errors import InputError
from occusim.kernel.layout import Household, Presence
from occusim.models.presence import Chains
from occusim.occupants.plan import PlanWriter
from occusim.occupants.scenario import Home

LARGEST_DRAWN_HOUSEHOLD = 7


@dataclass(frozen=True)
class Room:
    """A room's share of the waking time outside one's own bedroom."""

    kind: str = "other"
    weight: float = 1.0


@dataclass(frozen=True)
class Dwelling:
    """A kind of home: its scenario entry, the chance of each household size from 0 up, and its rooms."""

    home: Home
    sizes: tuple[float, ...]
    rooms: tuple[Room, ...] = (Room(),)

    @property
    def identity(self) -> tuple[Any, ...]:
        return id(self.home), self.sizes, self.rooms

    @property
    def mean_size(self) -> float:
        return float(np.arange(len(self.sizes)) @ self.sizes)


def size_shares(home: Home, mean: float) -> tuple[float, ...]:
    """The chance of each household size from 0 upwards.

    A whole number is taken at its word. A fraction is an average over many homes, so sizes
    spread around it: one adult, plus a binomial number of others.
    """
    chains = getattr(home.presence, "process", None)
    if chains and not chains.counts_awake and home.size is None:  # A log is of one household.
        mean = max(chains.sizes)
    mean = mean if home.size is None else home.size
    if abs(mean - round(mean)) < 0.01:
        shares = (0.0,) * round(mean) + (1.0,)
    elif mean < 1:
        shares = (1 - mean, mean)
    else:
        others = max(max(chains.sizes) if chains else LARGEST_DRAWN_HOUSEHOLD, math.ceil(mean)) - 1
        chance = (mean - 1) / others
        shares = (0.0, *(math.comb(others, k) * chance**k * (1 - chance) ** (others - k) for k in range(others + 1)))
    if chains and (
        lacking := [size for size, share in enumerate(shares) if size and share and size not in chains.sizes]
    ):
        raise InputError(
            f"The presence model covers households of {chains.sizes}, not of {lacking}. Set the home's size."
        )
    return shares


def chain_settings(writer: PlanWriter, chains: Chains) -> int:
    """Store the chains once, with a table from the group's size to its chain."""

    def store() -> int:
        offsets = np.zeros(max(chains.sizes) + 1)
        offsets[chains.sizes] = [writer.numbers(chains.numbers(chain)) for chain in chains.chains]
        return writer.numbers(offsets)

    return writer.once(id(chains), store)


def _shared_fields(writer: PlanWriter, dwelling: Dwelling) -> dict[str, Any]:
    home, chains = dwelling.home, getattr(dwelling.home.presence, "process", None)
    total = sum(habit.share for habit in home.setpoints)
    temperatures = [value for habit in home.setpoints for value in (habit.awake, habit.asleep, habit.away)]
    if not dwelling.mean_size:  # Nobody has a habit in a vacant home.
        temperatures = [home.frost_floor_c] * len(temperatures)
    return {
        "presence": Presence.CHAIN if chains else Presence.HOUSEHOLD,
        "settings": chain_settings(writer, chains) if chains else 0,
        "sizes": writer.numbers(dwelling.sizes),
        "household": Household[home.household.upper().replace("-", "_")],
        "holiday_nights": home.holiday_nights,
        "habits": writer.numbers([habit.share / total for habit in home.setpoints] + temperatures),
        "habit_count": len(home.setpoints),
        "rooms": len(dwelling.rooms),
    }


def add_household(writer: PlanWriter, dwelling: Dwelling, name: int, first_room: int, **fields: int) -> None:
    """One household, in the rooms from `first_room` on."""
    shared = writer.once(("household", dwelling.identity), lambda: _shared_fields(writer, dwelling))
    members = np.arange(len(dwelling.sizes) - 1)
    first_person = writer.people(name + members, agendas=shared["presence"] == Presence.HOUSEHOLD)
    writer.rows.add(
        "group", name=name, first_person=first_person, persons=len(members), first_room=first_room, **shared, **fields
    )
