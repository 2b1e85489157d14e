"""A presence model: an office routine, Page's chain, or Markov chains over head counts."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from occusim.models.predictors import Probability
from occusim.models.schema import Schema, Shareable

Minutes = Annotated[float, Field(ge=0, le=720)]
Shares = tuple[Probability, ...]


class Routine(Schema):
    """A working day. Times are in minutes; a length of 0 leaves that part out.

    Arrival, departure and pauses vary from day to day by `day_spread_min`: a standard deviation, or
    half the range if `even_spread`. A person's habit shifts them too. Errands follow stays of
    exponential length, and `indoors_share` of them stay in the building. A team shares a meeting room.
    `home_days` are per five-day week, and `absence_days` per 260 working days.
    """

    type: Literal["routine"] = "routine"
    day_spread_min: Minutes = 0.0
    even_spread: bool = False
    habit_spread_min: Minutes = 0.0
    lunch_min: Minutes = 0.0
    lunch_spread_min: Minutes = 0.0
    break_min: Minutes = 0.0
    stay_min: Minutes = 0.0
    errand_min: Minutes = 0.0
    indoors_share: Probability = 0.0
    team_size: int = Field(0, ge=0)
    home_days: float = Field(0.0, ge=0, le=5)
    absence_days: float = Field(0.0, ge=0, le=200)


class Page(Schema):
    """A two-state chain per person that reproduces the model's own People schedule."""

    type: Literal["page"] = "page"
    mobility: float = Field(gt=0)
    step_min: float = Field(ge=1, le=60)


class DayChain(Schema):
    """The shares of each state at midnight, and for each step of the day the chances of entering each from each."""

    start: Shares
    matrices: tuple[tuple[Shares, ...], ...]


class Chain(Schema):
    """A chain whose states are the head counts `counts`."""

    counts: tuple[Annotated[int, Field(ge=0, le=10_000)], ...] = Field(min_length=2, max_length=50)
    working_day: DayChain
    day_off: DayChain


class Chains(Schema):
    """One chain for a room, or one for each size of household. With `counts_awake`, sleepers are not counted."""

    type: Literal["chains"] = "chains"
    step_min: Literal[1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60]
    counts_awake: bool = False
    chains: tuple[Chain, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        for chain in self.chains:
            states = len(chain.counts)
            if not max(chain.counts):
                raise ValueError("some state must have a person in it")
            for day in (chain.working_day, chain.day_off):
                rows = [day.start, *(row for matrix in day.matrices for row in matrix)]
                square = all(len(row) == states for row in (*rows, *day.matrices))
                if not square or len(day.matrices) != 1440 // self.step_min:
                    raise ValueError(f"a day needs {1440 // self.step_min} matrices of {states} by {states}")
                if not np.allclose(np.sum(rows, axis=1), 1, atol=1e-3):
                    raise ValueError("each row of chances must add up to 1")
        return self

    @property
    def sizes(self) -> list[int]:
        return [max(chain.counts) for chain in self.chains]

    def numbers(self, chain: Chain) -> np.ndarray:
        """One chain, in the order in which `occusim.kernel.chains` reads it."""
        days = [np.ravel(part) for day in (chain.working_day, chain.day_off) for part in (day.start, day.matrices)]
        return np.concatenate([[self.step_min, len(chain.counts), self.counts_awake], chain.counts, *days])


class PresenceModel(Shareable):
    """When people come and go."""

    format: Literal["occusim-presence"] = "occusim-presence"
    process: Annotated[Routine | Page | Chains, Field(discriminator="type")]
