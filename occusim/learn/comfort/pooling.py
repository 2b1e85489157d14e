"""Fit the pooled model: what people have in common, and how much they differ."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from occusim.models.judges import Belief, Floats, Pooled, class_scores

# The prior variance of the log-odds that all features together add: in common, and for each person.
GRID = [{"common": common, "own": own} for common, own in ((0.5, 0.2), (1.0, 0.7), (4.0, 0.2), (16.0, 1.0))]
_ROUNDS, _FIRST_VARIANCE, _PRIOR_PEOPLE = 4, 0.5, 3


def fit_pooled(x: Floats, y: np.ndarray, person: np.ndarray, classes: int, *, common: float, own: float) -> Pooled:
    """Alternate between the likeliest numbers for everyone, and the spread of people's intercepts."""
    number = np.unique(person, return_inverse=True)[1]
    people, width, scores, cast = (number.max() + 1, x.shape[1], class_scores(classes), np.eye(classes)[y])
    of_person = sparse.csr_array((np.ones(len(y)), (number, np.arange(len(y)))))
    slope_sd, own_sd = np.sqrt(common / width), np.sqrt(own / width)
    cuts, spread = np.cumsum([classes, width, width, people * classes]), _FIRST_VARIANCE * np.eye(classes)

    def unpack(free: Floats) -> tuple[Floats, ...]:
        """Each free number has a standard normal prior."""
        intercepts, slopes, spreads, own_intercepts, own_slopes = np.split(free, cuts)
        mine = (
            own_intercepts.reshape(people, -1) @ np.linalg.cholesky(spread).T,
            own_sd * own_slopes.reshape(people, -1),
        )
        return 3 * intercepts, slope_sd * slopes, slope_sd / 2 * spreads, *mine

    def log_odds(free: Floats) -> Floats:
        intercepts, slopes, spreads, own_intercepts, own_slopes = unpack(free)
        warmth = (x * (slopes + own_slopes[number])).sum(axis=1)
        return intercepts + own_intercepts[number] + np.outer(warmth, scores) + np.outer(x @ spreads, np.abs(scores))

    def cost(free: Floats) -> tuple[float, Floats]:
        logs = log_softmax(log_odds(free), axis=1)
        excess = np.exp(logs) - cast
        warmth = x * (excess @ scores)[:, None]
        parts = 3 * excess.sum(axis=0), slope_sd * warmth.sum(axis=0), slope_sd / 2 * x.T @ (excess @ np.abs(scores))
        mine = (of_person @ excess) @ np.linalg.cholesky(spread), own_sd * (of_person @ warmth)
        return float(free @ free / 2 - (logs * cast).sum()), free + np.concatenate(
            [part.ravel() for part in parts + mine]
        )

    free = np.zeros(cuts[-1] + people * width)
    for _ in range(_ROUNDS):
        free = minimize(cost, free, jac=True, method="L-BFGS-B", options={"maxiter": 60, "ftol": 1e-7}).x
        intercepts, slopes, spreads, own_intercepts, _ = unpack(free)
        chances = softmax(log_odds(free), axis=1)
        information = of_person @ (chances[:, :, None] * (np.eye(classes) - chances[:, None])).reshape(len(y), -1)
        unsure = np.linalg.inv(information.reshape(people, classes, classes) + np.linalg.inv(spread)).sum(axis=0)
        scatter = own_intercepts.T @ own_intercepts + unsure + _PRIOR_PEOPLE * _FIRST_VARIANCE * np.eye(classes)
        spread = scatter / (people + _PRIOR_PEOPLE)
    covariance = np.diag(np.full(classes + width, own_sd**2))
    covariance[:classes, :classes] = spread
    prior = Belief(mean=[0.0] * len(covariance), covariance=covariance.tolist())
    return Pooled(intercepts=intercepts.tolist(), slopes=slopes.tolist(), spreads=spreads.tolist(), prior=prior)
