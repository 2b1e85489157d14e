"""The learning methods. Each fits standardised features, and gives margins and then a predictor."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from occusim.errors import optional_module
from occusim.learn import regression
from occusim.learn.networks import single_threaded_torch
from occusim.models.importing import to_predictor
from occusim.models.learned import SupportVectors
from occusim.models.predictors import Feature, Logistic
from occusim.occupants.calendar import Floats

Grid = Mapping[str, Sequence[float]]
MOST_SVM_ROWS = 5000
_SVM_ITERATIONS_PER_ROW = 20  # A huge C would otherwise run for hours, for a worse fit.


@dataclass(frozen=True)
class Fitted:
    margins: Callable[[Floats], Floats]
    predictor: Callable[[Sequence[Feature]], Any]


@dataclass(frozen=True)
class Method:
    """`fit(x, y, signs, seed, **settings)`. Only some methods can keep to `signs`; `needs` is an optional library."""

    fit: Callable[..., Fitted]
    grid: Grid
    paper_grid: Grid | None = None
    keeps_signs: bool = True
    needs: str = ""
    circular_hour: bool = True


def _logistic(x: Floats, y: np.ndarray, signs: np.ndarray, _seed: int, *, ridge: float) -> Fitted:
    useful = sorted(set(range(x.shape[1])) - regression.redundant(x, [""] * x.shape[1]).keys())
    weights, _, kept = regression.constrained(x[:, useful], y, signs[useful], ridge)
    used = [useful[column] for column in kept]
    return Fitted(
        lambda new: weights[0] + new[:, used] @ weights[1:],
        lambda features: Logistic(
            features=[features[c] for c in used], intercept=weights[0], coefficients=weights[1:].tolist()
        ),
    )


def sample_rows(y: np.ndarray, count: int, rare_count: int, seed: int) -> np.ndarray:
    """`count` rows, with `rare_count` of the rarer class if there are as many."""
    order = np.random.default_rng(seed).permutation(len(y))
    is_rare = y[order] == (y.mean() < 0.5)
    rare = order[is_rare][:rare_count]
    return np.concatenate([rare, order[~is_rare][: count - len(rare)]])


def _svm(x: Floats, y: np.ndarray, _signs: np.ndarray, seed: int, *, C: float, gamma: float) -> Fitted:
    if len(x) > MOST_SVM_ROWS:  # Time grows with the square of the rows. Calibration restores the classes' balance.
        rows = sample_rows(y, MOST_SVM_ROWS, MOST_SVM_ROWS // 2, seed)
        x, y = x[rows], y[rows]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        # One matrix product is far faster than libsvm's own kernel evaluations.
        model = SVC(C=C, kernel="precomputed", max_iter=_SVM_ITERATIONS_PER_ROW * len(x)).fit(
            rbf_kernel(x, gamma=gamma), y
        )
    vectors, weights, intercept = x[model.support_], model.dual_coef_[0], float(model.intercept_[0])

    def margins(new: Floats) -> Floats:
        parts = np.array_split(new, len(new) // MOST_SVM_ROWS + 1)
        return np.concatenate([rbf_kernel(part, vectors, gamma) @ weights for part in parts]) + intercept

    fields = {"kernel": "rbf", "gamma": gamma, "intercept": intercept}
    return Fitted(
        margins,
        lambda features: SupportVectors(
            features=features, weights=weights.tolist(), vectors=vectors.tolist(), **fields
        ),
    )


def _dnn(x: Floats, y: np.ndarray, _signs: np.ndarray, seed: int, *, layers: float, neurons: float) -> Fitted:
    widths, steps, batch = [x.shape[1], *[int(neurons)] * int(layers)], min(max(len(x) // 8, 150), 1000), 256
    with single_threaded_torch(seed) as torch:
        hidden = [part for sizes in pairwise(widths) for part in (torch.nn.Linear(*sizes), torch.nn.ReLU())]
        network = torch.nn.Sequential(*hidden, torch.nn.Linear(widths[-1], 1))
        network[-1].bias.data.fill_(float(logit(y.mean())))
        inputs, outcomes = torch.tensor(x, dtype=torch.float32), torch.tensor(y, dtype=torch.float32)
        rate = 0.1 / np.sqrt(neurons * layers)
        optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.1, fused=True)
        for step, rows in enumerate(torch.randint(len(x), (steps, batch))):
            optimiser.param_groups[0]["lr"] = rate * (1 - step / steps)
            optimiser.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(network(inputs[rows])[:, 0], outcomes[rows]).backward()
            optimiser.step()
    return Fitted(
        lambda new: network(torch.tensor(new, dtype=torch.float32)).detach().numpy()[:, 0].astype(float),
        lambda features: to_predictor(network, features),
    )


def _forest(x: Floats, y: np.ndarray, signs: np.ndarray, seed: int, *, leaf: float) -> Fitted:
    limits = {"min_samples_leaf": int(leaf), "max_samples": min(len(x), 20_000)}
    model = RandomForestClassifier(
        100, monotonic_cst=signs if signs.any() else None, random_state=seed, n_jobs=-1, **limits
    ).fit(x, y)
    model.n_jobs = 1  # Threads would add the trees up in no fixed order.
    # Unanimous trees are not certain, and an infinite margin could not be calibrated.
    return Fitted(
        lambda new: logit(model.predict_proba(new)[:, 1].clip(1e-12, 1 - 1e-12)),
        lambda features: to_predictor(model, features),
    )


def _xgboost(x: Floats, y: np.ndarray, signs: np.ndarray, seed: int, *, depth: float, trees: float) -> Fitted:
    xgboost = optional_module("xgboost", "learn")
    settings = {"max_depth": int(depth), "n_estimators": int(trees), "learning_rate": 0.08, "min_child_weight": 2}
    model = xgboost.XGBClassifier(
        monotone_constraints=tuple(signs.tolist()), random_state=seed, n_jobs=1, **settings
    ).fit(x, y)
    return Fitted(
        lambda new: model.predict(new, output_margin=True).astype(float), lambda features: to_predictor(model, features)
    )


def _decades(first: float, last: float, step: float = 1.0) -> tuple[float, ...]:
    return tuple(float(f"{10**power:.3g}") for power in np.arange(first, last + step / 2, step))


METHODS = {
    "logistic": Method(_logistic, {"ridge": (0.01, 3.0, 100.0)}),
    "svm": Method(
        _svm,
        {"C": _decades(-1, 4), "gamma": _decades(-3.5, 0, 0.5)},
        {"C": _decades(-1, 9), "gamma": _decades(-6, 4)},
        keeps_signs=False,
    ),
    "dnn": Method(
        _dnn,
        {"layers": (1, 2, 3), "neurons": (8, 50)},
        {"layers": (1, 2, 3, 5), "neurons": (10, 50, 200)},
        keeps_signs=False,
        needs="torch",
    ),
    "forest": Method(_forest, {"leaf": (2, 10, 50)}, circular_hour=False),
    "xgboost": Method(_xgboost, {"depth": (2, 4, 8), "trees": (40, 200)}, needs="xgboost", circular_hour=False),
}
