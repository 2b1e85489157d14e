"""Association rules from a table of booleans. mlxtend's Apriori finds the frequent sets."""

from itertools import combinations

import numpy as np
import pandas as pd
from mlxtend.frequent_patterns import apriori

from occusim.errors import InputError

MAX_CANDIDATES, MAX_RULES, MAX_ITEMS = 1_000_000, 3_000_000, 6
RULE_COLUMNS = ["premise", "conclusion", "support", "confidence", "lift"]
_ROUNDING = 1e-12


class Itemsets:
    """The frequent sets by size, as rows of rising column numbers, and how many rows of the table hold each."""

    def __init__(self, table: pd.DataFrame, min_support: float, max_items: int) -> None:
        self.rows, self._base = len(table), table.shape[1] + 1
        plain = pd.DataFrame(np.ascontiguousarray(table.to_numpy(bool)))
        self._refuse_an_explosion(plain.to_numpy(), min_support * self.rows, max_items)
        found = apriori(plain, max(min_support - _ROUNDING, _ROUNDING), max_len=max_items, low_memory=True)
        members, counts = (
            [sorted(each) for each in found["itemsets"]],
            (found["support"] * self.rows).round().to_numpy(),
        )
        sizes = np.array([len(each) for each in members], int)
        self.sets = {
            size: np.array([each for each in members if len(each) == size]) for size in np.unique(sizes).tolist()
        }
        keys = np.concatenate([np.empty(0, int), *map(self._keys, self.sets.values())])
        self._known, self._counts = np.sort(keys), counts[np.argsort(sizes, kind="stable")][np.argsort(keys)]

    @staticmethod
    def _refuse_an_explosion(table: np.ndarray, least: float, max_items: int) -> None:
        """Estimate the search from random paths down its tree (Knuth 1975), before any memory goes into it."""
        bits, random, paths = np.packbits(table.T, axis=1), np.random.default_rng(0), 300
        candidates = rules = 0.0
        for _ in range(paths):
            rows, left, weight = np.full(bits.shape[1], 255, np.uint8), np.arange(len(bits)), 1 / paths
            for size in range(1, max_items + 1):
                # Any order of a set's members leads to it, so each of its `size` last steps has a share.
                candidates += weight * len(left) / size
                left = left[np.bitwise_count(bits[left] & rows).sum(axis=1) >= least - 1e-9]
                if not len(left):
                    break
                weight *= len(left) / size
                rules += weight * (2**size - 2)
                chosen = random.integers(len(left))
                rows, left = rows & bits[left[chosen]], np.delete(left, chosen)
        if candidates > MAX_CANDIDATES or rules > MAX_RULES:
            raise InputError(
                f"These thresholds would try about {candidates:,.0f} sets and {rules:,.0f} rules; the limits are "
                f"{MAX_CANDIDATES:,} and {MAX_RULES:,}. Raise --min-support, lower --max-items, or choose --columns."
            )

    def _keys(self, sets: np.ndarray) -> np.ndarray:
        keys = np.zeros(len(sets), np.uint64)
        for column in sets.T:
            keys = keys * np.uint64(self._base) + (column + 1).astype(np.uint64)
        return keys.view(np.int64)

    def count(self, sets: np.ndarray) -> np.ndarray:
        """For sets that are frequent, as every part of a frequent set is."""
        return (
            self._counts[np.searchsorted(self._known, self._keys(sets))]
            if sets.shape[1]
            else np.full(len(sets), self.rows)
        )


def check_thresholds(min_support: float, min_confidence: float, max_items: int) -> None:
    if not (0 < min_support <= 1 and 0 <= min_confidence <= 1):
        raise InputError(
            f"Support and confidence are shares up to 1, such as 0.5 for 50 %; got {min_support} and {min_confidence}."
        )
    if not 2 <= max_items <= MAX_ITEMS:
        raise InputError(f"A rule has from 2 to {MAX_ITEMS} items, not {max_items}.")


def rules_of(itemsets: Itemsets, min_confidence: float, min_lift: float) -> pd.DataFrame:
    """Rules between tuples of column numbers. `gain` is the confidence over the best with one premise fewer."""
    parts = []
    for size, sets in itemsets.sets.items():
        count = itemsets.count(sets)
        for premise in (list(some) for length in range(1, size) for some in combinations(range(size), length)):
            conclusion = [place for place in range(size) if place not in premise]
            confidence = count / itemsets.count(sets[:, premise])
            lift = confidence * itemsets.rows / itemsets.count(sets[:, conclusion])
            kept = (confidence >= min_confidence - _ROUNDING) & (lift >= min_lift - _ROUNDING)
            own = sets[kept]
            simpler = [
                itemsets.count(np.delete(own, place, axis=1))
                / itemsets.count(own[:, [p for p in premise if p != place]])
                for place in premise
            ]
            sides = {
                name: list(zip(*own[:, places].T.tolist(), strict=True))
                for name, places in (("premise", premise), ("conclusion", conclusion))
            }
            figures = {"support": count[kept] / itemsets.rows, "confidence": confidence[kept], "lift": lift[kept]}
            parts.append(pd.DataFrame(sides | figures | {"gain": confidence[kept] / np.max(simpler, axis=0)}))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=[*RULE_COLUMNS, "gain"])


def with_names(rules: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    def named(sides: pd.Series) -> pd.Series:
        codes, distinct = pd.factorize(sides)
        return (
            pd.Series([tuple(names[item] for item in side) for side in distinct], dtype=object)
            .iloc[codes]
            .set_axis(sides.index)
        )

    return rules.assign(premise=named(rules["premise"]), conclusion=named(rules["conclusion"]))


def association_rules(
    table: pd.DataFrame, *, min_support: float, min_confidence: float, min_lift: float = 0.0, max_items: int = 3
) -> pd.DataFrame:
    """Every rule that meets the thresholds, from a row of booleans for each case. Nothing is pruned or tested."""
    check_thresholds(min_support, min_confidence, max_items)
    if table.empty or table.shape[1] > 1500 or not np.isin(table.to_numpy(), (0, 1)).all():
        raise InputError(
            "The table needs some rows, and up to 1,500 columns that hold only True and False, or 1 and 0."
        )
    rules = rules_of(Itemsets(table, min_support, max_items), min_confidence, min_lift)
    return with_names(rules, [str(name) for name in table.columns])[RULE_COLUMNS]
