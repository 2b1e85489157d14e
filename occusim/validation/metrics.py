"""CV(RMSE), NMBE and R², and the limits of ASHRAE Guideline 14."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from occusim.errors import InputError

Resolution = Literal["monthly", "hourly"]
# Percent: the most CV(RMSE), and the most NMBE either way.
LIMITS = {"monthly": (15.0, 5.0), "hourly": (30.0, 10.0)}
LEAST_POINTS = {"monthly": 4, "hourly": 24}  # Ours. The guideline expects a whole year.
FORMULAS = (
    "NMBE = 100 Σ(y - s) / ((n - p) ȳ) and CV(RMSE) = 100 √(Σ(y - s)² / (n - p)) / ȳ, where y is the reference, "
    "s the prediction and ȳ the reference's mean. A positive NMBE means that the prediction is too low. "
    "R² = 1 - Σ(y - s)² / Σ(y - ȳ)² is advice, and no criterion."
)


@dataclass(frozen=True)
class Metrics:
    """`passed` is None if the series cannot be judged, and `verdict` then says why. What is undefined is NaN."""

    cv_rmse_pct: float
    nmbe_pct: float
    r2: float
    n: int
    p: int
    passed: bool | None
    verdict: str

    def summary(self) -> dict[str, Any]:
        return {name: None if value != value else value for name, value in asdict(self).items()}


def guideline14(
    reference: ArrayLike, predicted: ArrayLike, resolution: Resolution = "monthly", *, p: int = 1
) -> Metrics:
    """Judge paired values. `p` is the number of fitted parameters: 1 for a calibrated simulation."""
    y, s = np.asarray(reference, float).ravel(), np.asarray(predicted, float).ravel()
    if resolution not in LIMITS or p < 0:
        raise InputError(f"The resolution is monthly or hourly, and p at least 0; got {resolution!r} and {p}.")
    if len(y) != len(s) or not (np.isfinite(y).all() and np.isfinite(s).all()):
        raise InputError(f"The series must be equally long and have no gaps; got {len(y)} and {len(s)} values.")
    if len(y) <= p or y.mean() <= 1e-9 * np.abs(y).mean():
        cause = f"{len(y)} points are too few" if len(y) <= p else "the reference's mean is not above zero"
        return Metrics(math.nan, math.nan, math.nan, len(y), p, None, f"cannot judge: {cause}")
    errors, freedom, spread = y - s, len(y) - p, float(np.var(y)) * len(y)
    cv_rmse = float(100 * math.sqrt(errors @ errors / freedom) / y.mean())
    nmbe, r2 = (
        float(100 * errors.sum() / freedom / y.mean()),
        float(1 - errors @ errors / spread) if spread else math.nan,
    )
    if len(y) < LEAST_POINTS[resolution]:
        return Metrics(cv_rmse, nmbe, r2, len(y), p, None, f"cannot judge: {len(y)} points are too few")
    passed = cv_rmse <= LIMITS[resolution][0] and abs(nmbe) <= LIMITS[resolution][1]
    return Metrics(cv_rmse, nmbe, r2, len(y), p, passed, "passes" if passed else "fails")
