"""Choosing features and settings by cross-validation, on training rows only."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from occusim.learn.methods import Grid, Method, sample_rows
from occusim.learn.regression import platt
from occusim.occupants.calendar import Floats

SURVEY_ROWS = 800
_LEAST_GAIN = 1e-4


@dataclass(frozen=True)
class Problem:
    """Standardised features, and each row's fold. The score is log loss or, as in the heater paper, accuracy."""

    x: Floats
    y: np.ndarray
    signs: np.ndarray
    folds: np.ndarray
    seed: int = 0
    by_accuracy: bool = False

    def part(self, rows: np.ndarray | slice = slice(None), columns: Sequence[int] | slice = slice(None)) -> "Problem":
        return Problem(
            self.x[rows][:, columns], self.y[rows], self.signs[columns], self.folds[rows], self.seed, self.by_accuracy
        )

    def margins(self, method: Method, settings: dict[str, float]) -> Floats:
        """Each row's margin, from a fit without its fold."""
        found = np.empty(len(self.y))
        for fold in np.unique(self.folds):
            x, y, unseen = self.x[self.folds != fold], self.y[self.folds != fold], self.folds == fold
            if x.size and 0 < y.sum() < len(y):
                found[unseen] = method.fit(x, y, self.signs, self.seed, **settings).margins(self.x[unseen])
            else:
                found[unseen] = logit((y.sum() + 0.5) / (len(y) + 1))
        return found

    def score(self, margins: Floats) -> float:
        """Higher is better."""
        if self.by_accuracy:
            return float(np.mean((margins > 0) == self.y))
        slope, intercept = platt(margins, self.y)
        chances = expit(slope * margins + intercept).clip(1e-9, 1 - 1e-9)
        return float(np.mean(np.log(np.where(self.y, chances, 1 - chances))))


@dataclass(frozen=True)
class Search:
    """The chosen settings with their margins and score, and the score of every cell of the grid."""

    settings: dict[str, float]
    margins: Floats
    score: float
    surface: pd.Series


def _sample(problem: Problem) -> Problem:
    """Few enough rows to try every cell on, with enough of the rarer class."""
    rare = max(round(min(problem.y.mean(), 1 - problem.y.mean()) * SURVEY_ROWS), SURVEY_ROWS // 4)
    return problem.part(np.sort(sample_rows(problem.y, SURVEY_ROWS, rare, problem.seed)))


def search(problem: Problem, method: Method, grid: Grid) -> Search:
    """Survey the whole grid on a sample of the rows, then climb from its best cell on all of them."""
    shape = [len(values) for values in grid.values()]

    def settings(cell: tuple[int, ...]) -> dict[str, float]:
        return {name: values[index] for (name, values), index in zip(grid.items(), cell, strict=True)}

    @cache
    def in_full(cell: tuple[int, ...]) -> tuple[float, Floats]:
        margins = problem.margins(method, settings(cell))
        return problem.score(margins), margins

    cells = list(product(*map(range, shape)))
    if len(problem.y) > 1.5 * SURVEY_ROWS and len(cells) > 3:
        sample = _sample(problem)
        scores = [sample.score(sample.margins(method, settings(cell))) for cell in cells]
    else:
        scores = [in_full(cell)[0] for cell in cells]
    best = cells[int(np.argmax(scores))]
    while True:
        # Diagonal steps too, since good settings lie along ridges: a larger C goes with a smaller gamma.
        near = [cell for cell in cells if np.abs(np.subtract(cell, best)).max() == 1 and abs(sum(cell) - sum(best)) < 2]
        better = max(near, key=lambda cell: in_full(cell)[0], default=best)
        if in_full(better)[0] <= in_full(best)[0] + _LEAST_GAIN:
            break
        best = better
    surface = pd.Series(scores, pd.MultiIndex.from_product(list(grid.values()), names=list(grid)))
    return Search(settings(best), in_full(best)[1], in_full(best)[0], surface)


def select(count: int, score: Callable[[list[int]], float], forward: bool) -> list[int]:
    """Add the best column, or drop the worst, while that helps. At least one stays."""
    chosen = [] if forward else list(range(count))
    current = -np.inf if forward else score(chosen)
    while True:
        options = [sorted({*chosen} ^ {column}) for column in range(count) if (column in chosen) != forward]
        scored = [(score(option), option) for option in options if option]
        best, option = max(scored, default=(-np.inf, chosen))
        if best <= current + (_LEAST_GAIN if forward else -_LEAST_GAIN):
            return chosen
        current, chosen = best, option
