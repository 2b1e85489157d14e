"""A comfort model: the chance of each thermal vote, for each of some people. Stored as one JSON file."""

from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from occusim.errors import InputError, suggestion
from occusim.models.judges import Belief, Floats, Judge, OneAgainstRest, Pooled, spread_normals
from occusim.models.predictors import Inputs, Positive
from occusim.models.schema import Schema, Shareable

SHIPPED = "ashrae-db2-comfort"
# From feeling cold to feeling warm. The middle class is the comfortable one.
CLASSES = {
    "preference": ("warmer", "no change", "cooler"),
    "sensation": ("cold", "cool", "slightly cool", "neutral", "slightly warm", "warm", "hot"),
}
_SHARES_WEIGHT, _HALF_WEIGHT_DAYS, _HALF_WEIGHT_VOTES = 0.15, 3, 20


class Measure(Schema):
    """An input's range in training, and how it is standardised. A missing value counts as the `centre`."""

    centre: float
    scale: Positive
    low: float
    high: float


def standardised(inputs: dict[str, Measure], values: Inputs) -> Floats:
    """A column for each input, held within its training range."""
    if lacking := [name for name in inputs if name not in values]:
        raise InputError(f"This comfort model also needs: {', '.join(lacking)}. Give NaN for what was not measured.")
    columns = np.broadcast_arrays(*(np.atleast_1d(np.asarray(values[name], float)) for name in inputs))
    scaled = [(np.clip(v, m.low, m.high) - m.centre) / m.scale for v, m in zip(columns, inputs.values(), strict=True)]
    return np.nan_to_num(np.column_stack(scaled))


def tempered(chances: Floats, shares: ArrayLike) -> Floats:
    """A model of one person's few votes is too sure of itself, and blind to classes that they never cast."""
    return (1 - _SHARES_WEIGHT) * chances + _SHARES_WEIGHT * np.asarray(shares)


def days_of(times: Any, after: date | None = None) -> list[date]:
    """The days on which these times fall, in order."""
    days = set() if times is None else set(pd.DatetimeIndex(np.atleast_1d(times)).date)
    return sorted(day for day in days if after is None or day > after)


def vote_weight(days: int, votes: int) -> float:
    """A person's first few votes, from a few days, say as much about those days as about the person."""
    return days / (days + _HALF_WEIGHT_DAYS) * votes / (votes + _HALF_WEIGHT_VOTES)


def with_person(x: Floats, number: int | None, people: int) -> Floats:
    """The features, then a column for each person that is 1 for this one."""
    return np.hstack([x, np.broadcast_to(np.arange(people) == number, (len(x), people))])


class Person(Schema):
    """A person has a `judge` of their own, or a `belief` within the pooled model, or only their vote `shares`."""

    shares: tuple[Positive, ...] | None = None
    judge: Judge | None = None
    belief: Belief | None = None
    days: int = Field(0, ge=0)  # On which they have voted.
    last_day: date | None = None
    votes: int = Field(0, ge=0)


class ComfortModel(Shareable):
    """With `pooled`, it also predicts for strangers, and learns them vote by vote.

    `trees` were fitted to the first `people_in_trees` people together, and count half in what is predicted for them.
    """

    format: Literal["occusim-comfort"] = "occusim-comfort"
    scale: Literal["preference", "sensation"] = "preference"
    inputs: dict[str, Measure] = Field(min_length=1)
    people: dict[str, Person] = Field(default_factory=dict)
    pooled: Pooled | None = None
    trees: OneAgainstRest | None = None
    people_in_trees: int = Field(0, ge=0, le=1000)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        try:
            with np.errstate(all="ignore"):
                tried = [self.chances(np.zeros((2, len(self.inputs))), name) for name in self.people or [None]]
        except (ValueError, IndexError, InputError, TypeError) as error:
            raise ValueError(f"its parts do not fit together ({error})") from None
        if not all(chances.shape == (2, len(self.classes)) and np.isfinite(chances).all() for chances in tried):
            raise ValueError(f"it must give a chance for each of {len(self.classes)} classes")
        return self

    @property
    def classes(self) -> tuple[str, ...]:
        return CLASSES[self.scale]

    def chances(self, x: Floats, name: str | None) -> Floats:
        """By [row, class], from standardised features."""
        person = self.people.get(name or "")
        if self.pooled is None:
            if person is None:
                raise InputError(f"The model has no person {name!r}. {suggestion(str(name), self.people)}")
            shares = np.broadcast_to(np.array(person.shares, float), (len(x), len(self.classes)))
            return tempered(person.judge.chances(x), shares) if person.judge else shares
        chances = self.pooled.chances(x, person.belief if person else None)
        if self.trees and name in (known := list(self.people)[: self.people_in_trees]):
            return (chances + self.trees.chances(with_person(x, known.index(name), len(known)))) / 2
        return chances

    def predict(self, inputs: Inputs, person: str | None = None) -> pd.DataFrame:
        """The chance of each class, for scalars or arrays by name. With no `person`, for someone of the population."""
        if person is not None and str(person) not in self.people:
            raise InputError(f"The model has no person {person!r}. {suggestion(str(person), self.people)}")
        name = None if person is None else str(person)
        return pd.DataFrame(
            self.chances(standardised(self.inputs, inputs), name), getattr(inputs, "index", None), list(self.classes)
        )

    def _population(self) -> Pooled:
        if self.pooled is None:
            raise InputError("Only a pooled model knows of other people. Train one with --methods pooled.")
        return self.pooled

    def with_votes(self, person: str, inputs: Inputs, votes: Any, times: Any = None) -> Self:
        """The model after a known or new person's latest votes, which are names of `classes`.

        With their `times`, a person's first few days count for less, as in training.
        """
        words, x = np.atleast_1d(votes).tolist(), standardised(self.inputs, inputs)
        if len(words) != len(x) or not set(words) <= set(self.classes):
            raise InputError(f"Give one vote for each of the {len(x)} rows, each one of: {', '.join(self.classes)}.")
        before = self.people.get(str(person), Person())
        new_days = days_of(times, before.last_day)
        days, count = before.days + len(new_days), before.votes + len(words)
        classes = np.array([self.classes.index(word) for word in words], int)
        belief = self._population().updated(before.belief, x, classes, 1 if times is None else vote_weight(days, count))
        after = Person(belief=belief, days=days, last_day=max(new_days, default=before.last_day), votes=count)
        return self.model_copy(update={"people": self.people | {str(person): after}})

    def draw_people(self, count: int, seed: int = 0) -> Self:
        """A model of `count` synthetic people, who differ in what they like as the population's do."""
        prior, classes = self._population().prior, len(self.classes)
        drawn = prior.draws(spread_normals(count, len(prior.mean), seed))
        drawn[:, classes:] = 0  # A drawn slope could make someone feel colder in a warmer room.
        certain = np.zeros_like(prior.covariance).tolist()
        people = {
            f"drawn {n}": Person(belief=Belief(mean=row.tolist(), covariance=certain)) for n, row in enumerate(drawn, 1)
        }
        return self.model_copy(update={"people": people, "trees": None})


@cache
def shipped_comfort_model() -> ComfortModel:
    """The pooled model that is trained on the ASHRAE Global Thermal Comfort Database II."""
    return ComfortModel.load(Path(__file__).with_name(f"{SHIPPED}.json"))
