"""Means with intervals from independently randomised batches, and shares of the variance."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from occusim.occupants.calendar import Floats

_FOLDS = 10
_RUNS_PER_CONTROL = 4
# With fewer batches, the spread of their means is known too poorly. That of the runs errs on the wide side.
_BATCHES_FOR_THEIR_SPREAD = 20


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95 % interval. Both ends are NaN if there are fewer than two runs."""

    mean: float
    low: float
    high: float

    def summary(self) -> dict[str, float | list[float] | None]:
        interval = None if math.isnan(self.low) else [self.low, self.high]
        return {"mean": None if math.isnan(self.mean) else self.mean, "ci95": interval}


@dataclass(frozen=True)
class Controls:
    """By [run, control]: values, and their means over the candidates of the run's batch, or their exact means."""

    values: Floats
    expected: Floats
    batches: NDArray[np.int64]
    candidates: Floats  # By control: how many for each run; infinite where the mean is exact.

    def rows(self, kept: NDArray[np.bool_]) -> "Controls":
        return Controls(self.values[kept], self.expected[kept], self.batches[kept], self.candidates)


def _slopes(x: Floats, y: Floats, batches: NDArray[np.int64]) -> Floats:
    """For each run, slopes fitted to other batches only. That keeps the adjusted mean unbiased."""
    slopes, folds = np.zeros_like(x), batches % _FOLDS
    for fold in np.unique(folds):
        others = folds != fold
        if others.sum() <= _RUNS_PER_CONTROL * x.shape[1]:
            continue
        centred = x[others] - x[others].mean(axis=0)
        gram = centred.T @ centred
        ridge = np.diag(np.diag(gram) * 0.1 / others.sum() + 1e-12)
        slopes[~others] = np.linalg.solve(gram + ridge, centred.T @ y[others])
    return slopes


def _adjusted(y: Floats, controls: Controls, used: list[int]) -> tuple[Floats, float]:
    """Each run less what its controls explain, and the variance that one such run adds to the mean."""
    x = controls.values[:, used]
    slopes = _slopes(x, y, controls.batches)
    adjusted = y - (slopes * (x - controls.expected[:, used])).sum(axis=1)
    explained = slopes * (x - x.mean(axis=0))
    from_candidates = (explained / np.sqrt(controls.candidates[used])).sum(axis=1)
    return adjusted, float(np.var(y - explained.sum(axis=1), ddof=1) + np.var(from_candidates, ddof=1))


def estimate(y: Floats, controls: Controls) -> Estimate:
    """The mean of the runs that have a value. Each control is used only if it helps on batches it was not fitted to."""
    y, controls = y[~np.isnan(y)], controls.rows(~np.isnan(y))
    if len(y) < 2:
        return Estimate(float(y[0]) if len(y) else math.nan, math.nan, math.nan)
    used: list[int] = []
    adjusted, variance = _adjusted(y, controls, used)
    for control in np.flatnonzero(np.ptp(controls.values, axis=0) > 1e-9).tolist():
        tried, lower = _adjusted(y, controls, [*used, control])
        if lower < variance * (1 - 2 / len(y)):
            adjusted, variance, used = tried, lower, [*used, control]
    freedom, mean = len(y) - 1 - len(used), float(adjusted.mean())
    batch_of = np.unique(controls.batches, return_inverse=True)[1]
    if (batches := int(batch_of.max()) + 1) >= _BATCHES_FOR_THEIR_SPREAD:
        totals = np.bincount(batch_of, adjusted - mean)
        freedom, variance = batches - 1, float(totals @ totals) * batches / (batches - 1) / len(y)
    half = float(stdtrit(freedom, 0.975)) * math.sqrt(variance / len(y))
    return Estimate(mean, mean - half, mean + half)


def _unexplained(x: Floats, y: Floats) -> tuple[Floats, int]:
    design = np.column_stack([np.ones(len(y)), (x - x.mean(axis=0)) / x.std(axis=0)])
    coefficients, _, rank, _ = np.linalg.lstsq(design, y, rcond=1e-9)
    return y - design @ coefficients, int(rank)


def variance_shares(y: Floats, causes: Mapping[str, Floats], actions: Mapping[str, Floats]) -> dict[str, float]:
    """The share of the variance that each named cause or action explains in a linear fit, corrected for chance.

    Causes are drawn before a run. Actions depend on them, so an action gets only what the causes leave
    unexplained. Within each set, a share is the mean of the gains on entering the fit first and last.
    """
    causes, actions = ({name: v for name, v in named.items() if np.ptp(v) > 1e-9} for named in (causes, actions))
    columns = {**causes, **actions}
    if len(y) < 3 * (len(columns) + 1) or np.ptp(y) < 1e-9:
        return {}

    def explained(names: list[str]) -> float:
        residuals, rank = _unexplained(np.array([columns[name] for name in names]).reshape(-1, len(y)).T, y)
        return float(1 - residuals @ residuals / (len(y) - rank) / np.var(y, ddof=1))

    shares: dict[str, float] = {}
    for before, names in itertools.pairwise([list[str](), list(causes), list(actions)]):
        start, whole = explained(before), explained(before + names)
        gains = {
            name: max(explained([*before, name]) - start, 0)
            + max(whole - explained([other for other in before + names if other != name]), 0)
            for name in names
        }
        shares |= {name: max(whole - start, 0) * gain / (sum(gains.values()) or 1) for name, gain in gains.items()}
    return shares
