"""Whether items coincide more than their daily rhythms alone would make them.

The test shuffles whole days, weekdays and weekends apart, so it keeps the time of day and the length of cycles.
The shuffles are not drawn: their mean and variance have a closed form (Hoeffding 1951).
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincc

Items = tuple[int, ...]


class DayShuffle:
    def __init__(self, table: pd.DataFrame, step: pd.Timedelta) -> None:
        times, day = pd.DatetimeIndex(table.index), pd.Timedelta(days=1)
        dates, days = np.unique(times.normalize(), return_inverse=True)
        slots = np.unique(times - times.normalize(), return_inverse=True)[1]
        grid, seen = (
            np.zeros((table.shape[1], len(dates), slots.max() + 1), bool),
            np.zeros((len(dates), slots.max() + 1), bool),
        )
        grid[:, days, slots], seen[days, slots] = table.to_numpy().T, True
        weekend = (pd.DatetimeIndex(dates).day_of_week >= 5) & (step <= day)
        self._groups = [(grid[:, kind], seen[kind]) for kind in (weekend, ~weekend) if kind.any()]
        self._rows, self._items = len(table), table.shape[1]
        self._singles = [self._moments((item,)) for item in range(self._items)]
        self._known: dict[Items, float] = {}

    def _moments(self, items: Items) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each kind of day: when all the items hold, their share at each time of day, and the scatter about it."""
        found: list[Any] = []
        for grid, seen in self._groups:
            held = grid[list(items)].all(axis=0)
            share = held.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
            surprise = ((held - share) * seen).astype(np.float32)
            found.append((held, share, surprise.T @ surprise))
        return found

    def _p_value(self, item: int, others: Items) -> float:
        """The upper tail of a beta distribution with the shuffles' mean, variance and range."""
        count = mean = variance = one = other = 0.0
        rest = self._singles[others[0]] if len(others) == 1 else self._moments(others)
        for (a, share, scatter), (b, _, other_scatter) in zip(self._singles[item], rest, strict=True):
            count, mean = count + (a & b).sum(), mean + share @ b.sum(axis=0)
            variance += float((scatter * other_scatter).sum()) / max(len(a) - 1, 1)
            one, other = one + a.sum(), other + b.sum()
        low, high = max(one + other - self._rows, 0) - 0.5, min(one, other) + 0.5
        centre = (mean - low) / (high - low)
        size = centre * (1 - centre) * (high - low) ** 2 / (variance + 1 / 12) - 1
        return (
            float(betaincc(centre * size, (1 - centre) * size, (count - 0.5 - low) / (high - low))) if size > 0 else 1.0
        )

    def p_value(self, items: Items, max_items: int, alpha: float) -> float:
        """The largest for any one item against the others, times the number of sets that a search could have tried.

        So every item must earn its place, and the chance of any false rule at all is `alpha`. Each size of set gets
        an equal share of that (Webb 2008). Testing stops once it is exceeded.
        """
        if items not in self._known:
            worst, tried = 0.0, (max_items - 1) * math.comb(self._items, len(items))
            for item in items[: 1 if len(items) == 2 else None]:
                if worst <= alpha:
                    worst = max(worst, tried * self._p_value(item, tuple(other for other in items if other != item)))
            self._known[items] = min(worst, 1.0)
        return self._known[items]

    def p_values(self, rules: Sequence[tuple[Items, Items]], max_items: int, alpha: float) -> list[float]:
        return [self.p_value(tuple(sorted(premise + conclusion)), max_items, alpha) for premise, conclusion in rules]
