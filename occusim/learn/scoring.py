"""Folds that keep related rows together, and the scores of chances against outcomes."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import metrics

from occusim.errors import InputError

_LEAST_WEEKS = 10


def blocks_of(table: pd.DataFrame, split: str, seed: int) -> tuple[np.ndarray, str]:
    """A label for the rows that must be held out together, and a description. "auto" takes the strictest split."""
    grouped, timed = table["group"].nunique() > 1, "clock" in table and table["clock"].notna().mean() > 0.5
    if split == "auto":
        split = "group" if table["group"].nunique() >= 3 else "time" if timed else "random"
    if (split == "group" and not grouped) or (split == "time" and not timed):
        raise InputError(f"The split by {split} needs a --{split} column with several values.")
    if split == "group":
        return table["group"].to_numpy(), "unseen groups"
    if split == "random":
        return np.random.default_rng(seed).permutation(len(table)), "random rows, which flatters if rows are related"
    days = (table["clock"] - table["clock"].min().normalize()).dt.days.fillna(-1).to_numpy(int)
    return (
        (days // 7, "unseen weeks from all seasons")
        if len(np.unique(days // 7)) >= _LEAST_WEEKS
        else (days, "unseen days")
    )


def assign_folds(blocks: np.ndarray, count: int) -> np.ndarray:
    """Deal the blocks out in turn, or by size if their sizes differ much, so that the folds are alike."""
    _, index, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    if sizes.max() <= 3 * np.median(sizes):
        return index % count
    folds, loads = np.zeros(len(sizes), int), np.zeros(count)
    for block in np.argsort(-sizes, kind="stable"):
        folds[block] = loads.argmin()
        loads[folds[block]] += sizes[block]
    return folds[index]


def scores(outcome: ArrayLike, chances: ArrayLike) -> dict[str, float]:
    """A chance of a half or more counts as predicting the outcome."""
    chances = np.clip(np.asarray(chances, float), 1e-9, 1 - 1e-9)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        outcome, chances >= 0.5, average="binary", zero_division=0
    )
    found = {
        "accuracy": metrics.accuracy_score(outcome, chances >= 0.5),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "auc": metrics.roc_auc_score(outcome, chances),
        "log_loss": metrics.log_loss(outcome, chances),
    }
    return {name: float(value) for name, value in found.items()}
