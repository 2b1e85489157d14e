"""Logistic regression with its table of errors, and sigmoid calibration."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import norm

from occusim.occupants.calendar import Floats

_COLLINEAR_R2 = 0.9999
_RIDGE = 1e-2  # On standardised features: keeps separable data finite, and is lost in any real standard error.


def redundant(x: Floats, names: Sequence[str]) -> dict[int, str]:
    """The columns that are constant or follow from earlier ones, and why."""
    centred, reasons, kept = x - x.mean(axis=0), {}, list[int]()
    spread = np.sqrt((centred**2).sum(axis=0))
    correlation = (centred.T @ centred) / np.outer(spread + 1e-300, spread + 1e-300).clip(1e-300)
    for column in range(x.shape[1]):
        weights = np.linalg.solve(correlation[np.ix_(kept, kept)], correlation[kept, column])
        if np.ptp(x[:, column]) == 0:
            reasons[column] = "constant"
        elif weights @ correlation[kept, column] > _COLLINEAR_R2:
            partners = [names[other] for other, weight in zip(kept, weights, strict=True) if abs(weight) > 0.02]
            reasons[column] = f"collinear with {', '.join(partners)}"
        else:
            kept.append(column)
    return reasons


def newton(x: Floats, y: np.ndarray, ridge: float = _RIDGE) -> tuple[Floats, Floats]:
    """The intercept and coefficients, and their covariance."""
    design = np.column_stack([np.ones(len(x)), x])
    penalty = ridge * np.diag([1e-6] + [1.0] * x.shape[1])

    def loss(weights: Floats) -> float:
        z = design @ weights
        return float(
            (np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))).sum() - y @ z + 0.5 * weights @ penalty @ weights
        )

    weights = np.zeros(design.shape[1])
    before = loss(weights)
    for _ in range(100):
        chance = expit(design @ weights)
        curvature = design.T @ (design * (chance * (1 - chance))[:, None]) + penalty
        step = np.linalg.solve(curvature, design.T @ (y - chance) - penalty @ weights)
        while (after := loss(weights + step)) > before + 1e-9:
            step /= 2
        weights, before = weights + step, after
        if np.abs(step).max() < 1e-6:
            break
    return weights, np.linalg.inv(curvature)


def constrained(x: Floats, y: np.ndarray, signs: np.ndarray, ridge: float = _RIDGE) -> tuple[Floats, Floats, list[int]]:
    """As `newton`, dropping the feature whose sign is most clearly wrong until none is. Also gives those kept."""
    kept = list(range(x.shape[1]))
    while True:
        weights, covariance = newton(x[:, kept], y, ridge)
        wrong = -signs[kept] * weights[1:] / np.sqrt(np.diag(covariance)[1:])
        if not kept or wrong.max() <= 0:
            return weights, covariance, kept
        kept.pop(int(wrong.argmax()))


def platt(margins: Floats, y: np.ndarray) -> tuple[float, float]:
    """The slope and intercept that turn margins into calibrated chances. The slope never flips the response."""
    weights, _, kept = constrained(np.clip(margins, -20, 20)[:, None], y, np.ones(1))
    return (float(weights[1]) if kept else 0.0), float(weights[0])


def regression_table(x: Floats, y: np.ndarray, names: Sequence[str], signs: np.ndarray) -> pd.DataFrame:
    """Coefficients in the inputs' own units, with no constraints, and a note on any column that has none."""
    notes = redundant(x, names)
    kept = [column for column in range(x.shape[1]) if column not in notes]
    means, spreads = x[:, kept].mean(axis=0), x[:, kept].std(axis=0)
    weights, covariance = newton((x[:, kept] - means) / spreads, y)
    unscale = np.diag([1.0, *(1 / spreads)])
    unscale[0, 1:] = -means / spreads
    values, errors = unscale @ weights, np.sqrt(np.diag(unscale @ covariance @ unscale.T))
    notes |= {
        column: "wrong direction" for column, value in zip(kept, values[1:], strict=True) if signs[column] * value < 0
    }
    table = pd.DataFrame(
        {
            "coefficient": values,
            "std_error": errors,
            "z": values / errors,
            "p": 2 * norm.sf(np.abs(values / errors)),
            "low_95": values - 1.96 * errors,
            "high_95": values + 1.96 * errors,
        },
        ["intercept", *(names[column] for column in kept)],
    )
    return table.reindex(["intercept", *names]).assign(
        note=["", *(notes.get(column, "") for column in range(len(names)))]
    )
