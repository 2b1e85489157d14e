"""Scores of chances against votes, and the PMV baseline."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from occusim.models import comfort
from occusim.models.judges import Floats

# The ranges that the web-survey paper searches: clo, met and m/s.
_PMV_GRID = np.array(list(product(np.arange(0.5, 1.21, 0.1), np.arange(1, 2.11, 0.1), (0, 0.06, 0.12))))
_MOST_PMV_VOTES = 1000


def class_aucs(y: np.ndarray, chances: Floats) -> Floats:
    """Each class's AUC against the rest, or NaN for one that was cast never or always."""
    cast = y[:, None] == np.arange(chances.shape[1])
    inside, outside = cast.sum(axis=0), (~cast).sum(axis=0)
    wins = (rankdata(chances, axis=0) * cast).sum(axis=0) - inside * (inside + 1) / 2
    return wins / np.where(inside * outside > 0, inside * outside, np.nan)


def confusion(y: np.ndarray, chances: Floats) -> Floats:
    """Counts by [voted, likeliest] class."""
    return np.eye(chances.shape[1])[y].T @ np.eye(chances.shape[1])[chances.argmax(axis=1)]


def log_losses(y: np.ndarray, chances: Floats) -> Floats:
    return -np.log(np.maximum(chances[np.arange(len(y)), y], 1e-9))


def person_scores(y: np.ndarray, chances: Floats) -> dict[str, float]:
    """Each but the accuracy and the log loss is a mean over the classes that were cast."""
    counts, aucs = confusion(y, chances), class_aucs(y, chances)
    hits, voted, said = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
    return {
        "accuracy": hits.sum() / len(y),
        "auc": np.nan if np.isnan(aucs).all() else float(np.nanmean(aucs)),
        "log_loss": float(log_losses(y, chances).mean()),
        "precision": (hits / np.maximum(said, 1))[voted > 0].mean(),
        "recall": (hits / np.maximum(voted, 1))[voted > 0].mean(),
        "f1": (2 * hits / np.maximum(voted + said, 1))[voted > 0].mean(),
    }


def scores_by_person(person: np.ndarray, y: np.ndarray, chances: Floats) -> pd.DataFrame:
    groups = pd.Series(person).groupby(person).indices
    return pd.DataFrame({name: person_scores(y[rows], chances[rows]) for name, rows in groups.items()}).T


def _pmv_classes(rows: pd.DataFrame, settings: Floats, classes: int) -> np.ndarray:
    air = rows.get("temp_air", rows.get("temp_operative")).fillna(rows.get("temp_operative", np.nan))  # type: ignore[union-attr]
    radiant, humidity = (
        rows[name].fillna(usual) if name in rows else usual for name, usual in (("temp_radiant", air), ("humidity", 50))
    )
    votes = comfort.pmv(air, radiant, settings[:, 2:], humidity, settings[:, 1:2], settings[:, :1])
    return np.round(votes).clip(-(classes // 2), classes // 2).astype(int) + classes // 2


def pmv_baseline(training: pd.DataFrame, y: np.ndarray, test: pd.DataFrame, classes: int) -> tuple[Floats, Floats]:
    """The test rows' chances, and the clothing, activity and air speed whose classes had the best AUC in training.

    The chances are how the person voted in training when PMV gave that class.
    """
    training, y = training.iloc[-_MOST_PMV_VOTES:], y[-_MOST_PMV_VOTES:]
    said = _pmv_classes(training, _PMV_GRID, classes)
    # With hard classes, a class's AUC is half of one plus its hit rate less its false-alarm rate.
    gains = [
        (said[:, y == k] == k).mean(axis=1) - (said[:, y != k] == k).mean(axis=1) for k in set(y) if (y != k).any()
    ]
    best = int((np.sum(gains, axis=0) + 1e-6 * (said == y).mean(axis=1)).argmax())
    counts = confusion(y, np.eye(classes)[said[best]]).T + (1 + np.eye(classes)) / classes
    return (counts / counts.sum(axis=1, keepdims=True))[_pmv_classes(test, _PMV_GRID[[best]], classes)[0]], _PMV_GRID[
        best
    ]
