"""What gives the chance of each vote, from standardised features. Classes run from feeling cold to feeling warm."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import log_softmax, ndtri, softmax

from occusim.models.dense import Dense
from occusim.models.learned import SupportVectors, Trees, Vector
from occusim.models.predictors import Logistic, Positive
from occusim.models.schema import Schema

Matrix = tuple[Vector, ...]
Floats = np.ndarray
_DRAWS = 24


def class_scores(classes: int) -> Floats:
    return np.linspace(-1, 1, classes)


def normalised(scores: Floats) -> Floats:
    scores = np.clip(scores, 1e-4, 1)
    return scores / scores.sum(axis=1, keepdims=True)


class OneAgainstRest(Schema):
    """A predictor for each class. Their features are the columns "0", "1" and so on."""

    type: Literal["one_against_rest"] = "one_against_rest"
    predictors: tuple[Annotated[Logistic | Trees | SupportVectors, Field(discriminator="type")], ...]

    def chances(self, x: Floats) -> Floats:
        columns = {str(number): column for number, column in enumerate(x.T)}
        return normalised(np.column_stack([predictor.predict(columns) for predictor in self.predictors]))


class ClassNetwork(Schema):
    """A network that was fitted by least squares to 1 for the class voted and 0 for the others."""

    type: Literal["network"] = "network"
    network: Dense

    def chances(self, x: Floats) -> Floats:
        return normalised(self.network(x))


class Bayes(Schema):
    """Gaussian naive Bayes. `means` and `variances` have a row for each class."""

    type: Literal["naive_bayes"] = "naive_bayes"
    priors: tuple[Positive, ...]
    means: Matrix
    variances: tuple[tuple[Positive, ...], ...]

    def chances(self, x: Floats) -> Floats:
        spread = np.array(self.variances)
        return softmax(
            np.log(self.priors) - 0.5 * ((x[:, None] - self.means) ** 2 / spread + np.log(spread)).sum(axis=2), axis=1
        )


def _memberships(values: Floats, peaks: Vector) -> Floats:
    """By [value, set]: triangles that peak at 1 and reach 0 at their neighbours' peaks."""
    return np.column_stack([np.interp(values, peaks, peak) for peak in np.eye(len(peaks))])


class FuzzyRules(Schema):
    """Wang-Mendel rules from one input to a signed vote: for each input set, its vote set's peak or no rule."""

    type: Literal["fuzzy"] = "fuzzy"
    peaks: Vector = Field(min_length=2)
    votes: tuple[float | None, ...]
    column: int = Field(0, ge=0)
    classes: int = Field(3, ge=2, le=7)
    spread: Positive = 0.5

    @classmethod
    def fit(cls, inputs: Floats, votes: Floats, peaks: Vector, vote_peaks: Vector) -> Self:
        """Each observation makes a rule, and of those with the same premise the one of highest degree stays."""
        premises, conclusions = _memberships(inputs, peaks), _memberships(votes, vote_peaks)
        order = np.argsort(premises.max(axis=1) * conclusions.max(axis=1), kind="stable")
        rules = dict(
            zip(premises.argmax(axis=1)[order], np.take(vote_peaks, conclusions.argmax(axis=1))[order], strict=True)
        )
        return cls(peaks=peaks, votes=[rules.get(number) for number in range(len(peaks))])

    def vote(self, inputs: Floats) -> Floats:
        """NaN where no rule fires."""
        votes = np.array(self.votes, float)
        weights = _memberships(inputs, self.peaks) * ~np.isnan(votes)
        return weights @ np.nan_to_num(votes) / np.where(weights.any(axis=1), weights.sum(axis=1), np.nan)

    def chances(self, x: Floats) -> Floats:
        votes = np.nan_to_num(self.vote(x[:, self.column]))
        return softmax(-0.5 * ((votes[:, None] - class_scores(self.classes)) / self.spread) ** 2, axis=1)


Judge = Annotated[OneAgainstRest | ClassNetwork | Bayes | FuzzyRules, Field(discriminator="type")]


class Belief(Schema):
    """A normal distribution over how one person differs: an intercept for each class, then a slope for each feature."""

    mean: Vector
    covariance: Matrix

    @model_validator(mode="after")
    def _square(self) -> Self:
        if {len(self.covariance), *map(len, self.covariance)} != {len(self.mean)}:
            raise ValueError("the covariance must be square, and as wide as the mean")
        return self

    def draws(self, normal: Floats) -> Floats:
        sizes, axes = np.linalg.eigh(self.covariance)
        return self.mean + normal @ (axes * np.sqrt(np.maximum(sizes, 0))) @ axes.T


def spread_normals(count: int, dimensions: int, seed: int = 0) -> Floats:
    """Standard normal draws, with one in each `count`-th of every dimension."""
    return ndtri(
        np.random.default_rng(seed).permuted(np.tile((np.arange(count)[:, None] + 0.5) / count, dimensions), axis=0)
    )


class Pooled(Schema):
    """The log-odds of class k, whose score s runs from -1 to 1: `intercepts`[k] + s `slopes`·x + |s| `spreads`·x.

    A person adds their own intercepts and slopes, of which `prior` says how much they vary in the population.
    """

    intercepts: Vector = Field(min_length=2)
    slopes: Vector
    spreads: Vector
    prior: Belief

    def _parts(self, x: Floats) -> tuple[Floats, Floats]:
        """The population's log-odds by [row, class], and their slopes in a person's numbers."""
        scores = class_scores(len(self.intercepts))
        common = self.intercepts + np.outer(x @ self.slopes, scores) + np.outer(x @ self.spreads, np.abs(scores))
        own = np.broadcast_to(np.eye(len(scores)), (len(x), len(scores), len(scores)))
        return common, np.concatenate([own, scores[:, None] * x[:, None]], axis=2)

    def chances(self, x: Floats, belief: Belief | None) -> Floats:
        """Averaged over what is not known about the person."""
        belief, (common, design) = belief or self.prior, self._parts(x)
        half = spread_normals(_DRAWS, len(belief.mean))
        people = belief.draws(np.vstack([half, -half])) if np.any(belief.covariance) else np.array([belief.mean])
        return softmax(common[:, :, None] + design @ people.T, axis=1).mean(axis=2)

    def updated(self, belief: Belief | None, x: Floats, classes: Floats, weight: float = 1.0) -> Belief:
        """After these votes, by Laplace's approximation. Earlier votes need not be kept."""
        belief, (common, design) = belief or self.prior, self._parts(x)
        start, rows = np.array(belief.mean), np.arange(len(x))
        precision = np.linalg.inv(belief.covariance + 1e-9 * np.eye(len(start)))

        def cost(person: Floats) -> float:
            fit = weight * log_softmax(common + design @ person, axis=1)[rows, classes].sum()
            return float((person - start) @ precision @ (person - start) / 2 - fit)

        person = start
        for _ in range(30):
            chances = softmax(common + design @ person, axis=1)
            centred = design - np.einsum("rk,rkp->rp", chances, design)[:, None]
            weighted = (centred * np.sqrt(weight * chances)[:, :, None]).reshape(-1, len(start))
            curvature = precision + weighted.T @ weighted
            step = np.linalg.solve(
                curvature, weight * centred[rows, classes].sum(axis=0) - precision @ (person - start)
            )
            while cost(person + step) > cost(person) and np.abs(step).max() > 1e-6:
                step /= 2
            person = person + step
            if np.abs(step).max() < 1e-5:
                break
        return Belief(mean=person.tolist(), covariance=np.linalg.inv(curvature).tolist())
