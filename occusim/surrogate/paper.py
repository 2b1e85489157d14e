"""The pipeline of "Deep Neural Network Approach for Prediction of Heating Energy Consumption in Old Houses".

Unlike the paper, every choice is made on the training and validation rows, and the test rows are scored once.
"""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import chi2
from sklearn.linear_model import LinearRegression

from occusim.errors import InputError, optional_module
from occusim.learn.networks import fit_marquardt
from occusim.models.dense import Dense
from occusim.models.schema import Provenance
from occusim.occupants.calendar import Floats
from occusim.surrogate.houses import parameter_of
from occusim.surrogate.prediction import conformal_limit
from occusim.surrogate.table_model import Input, TableSurrogate, encoded
from occusim.validation.metrics import guideline14

PRESET_INPUTS = (
    *("roof_u", "roof_area", "wall_u", "floor_area", "floor_u", "year", "wall_area", "heated_area"),
    *("boiler_efficiency", "window_area", "window_u"),
)
PRESET_SHAPE, INITIAL_SHAPE = (5, 22), (1, 10)  # Hidden layers, and neurons in each.
LEAST_ROWS = 30
_STRONG_CORRELATION, _RECONSIDERED, _OUTLIER_QUANTILE = 0.4, 4, 0.975
_NEVER_NEGATIVE = re.compile(r"area|\bu\b|_u$|efficiency|\bach\b", re.IGNORECASE)
_EPOCHS = 200  # The paper allows 1,000; validation stops nearly all runs well before this.


@dataclass(frozen=True)
class PaperFit:
    """`scores` and `test` are on the test rows. `subsets` and `sweep` hold mean R² on the validation rows."""

    model: TableSurrogate
    shape: tuple[int, int]
    rows: dict[str, int]
    correlations: pd.Series
    subsets: pd.Series
    sweep: pd.Series
    scores: pd.DataFrame
    test: pd.DataFrame
    messages: list[str]


def mahalanobis_outliers(x: Floats) -> np.ndarray:
    """Rows farther from the centre than 97.5 % of a normal distribution with the same covariance."""
    standard = (x - x.mean(axis=0)) / np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    left, sizes, _ = np.linalg.svd(standard, full_matrices=False)
    kept = sizes > 1e-8 * sizes.max(initial=0)  # Collinear columns add no dimension.
    return (len(x) - 1) * np.square(left[:, kept]).sum(axis=1) > chi2.ppf(_OUTLIER_QUANTILE, max(kept.sum(), 1))


def clean(rows: pd.DataFrame, target: str) -> tuple[pd.DataFrame, dict[str, int]]:
    """The rows that are left, and how many each step removed."""
    numbers = rows.select_dtypes("number")
    sizes = numbers[[name for name in numbers.columns if _NEVER_NEGATIVE.search(name)]]
    sound = rows[~((rows[target] <= 0) | (sizes < 0).any(axis=1))]
    whole = sound.dropna()
    if len(whole) < LEAST_ROWS:
        raise InputError(
            f"Only {len(whole)} of {len(rows)} rows are whole and possible; at least {LEAST_ROWS} are needed."
        )
    usual = whole[~mahalanobis_outliers(whole[numbers.columns.drop(target)].to_numpy())]
    removed = {
        "impossible": len(rows) - len(sound),
        "missing": len(sound) - len(whole),
        "outliers": len(whole) - len(usual),
    }
    return usual, {"read": len(rows), **removed}


def correlation(values: pd.Series, target: pd.Series) -> float:
    """Pearson's. For text it is that of each group's mean."""
    numbers = values if pd.api.types.is_numeric_dtype(values) else target.groupby(values).transform("mean")
    return float(numbers.corr(target)) if numbers.nunique() > 1 else 0.0


class _Trials:
    """Networks fitted to one 70/15/15 split, with the target scaled from 0 to 1."""

    def __init__(self, rows: pd.DataFrame, target: str, repeats: int, seed: int) -> None:
        order = np.random.default_rng(seed).permutation(len(rows))
        parts = np.split(order, [round(0.7 * len(rows)), round(0.85 * len(rows))])
        self.training, self.validation, self.test = (rows.iloc[part] for part in parts)
        self.inputs = {str(name): Input.of(rows[name]) for name in rows.columns if name != target}
        self._target, self._repeats, self._seed = target, repeats, seed
        self._fitted: dict[tuple[tuple[str, ...], tuple[int, int]], list[tuple[float, Dense]]] = {}

    def table(self, rows: pd.DataFrame, names: Sequence[str]) -> tuple[Floats, Floats]:
        return encoded({name: self.inputs[name] for name in names}, rows), rows[[self._target]].to_numpy(float)

    def fits(self, names: Sequence[str], shape: tuple[int, int]) -> list[tuple[float, Dense]]:
        """Each repeat's R² on the validation rows, and its network."""
        if (key := (tuple(names), shape)) not in self._fitted:
            (x, y), (held_x, held_y) = (self.table(rows, names) for rows in (self.training, self.validation))
            low, span, hidden = y.min(), np.ptp(y) or 1.0, [(shape[1], "tanh")] * shape[0]
            settings = {"validation": (held_x, (held_y - low) / span), "epochs": _EPOCHS}
            networks = (
                fit_marquardt(x, (y - low) / span, hidden, seed=self._seed + repeat, **settings).scaled(span, low)  # type: ignore[arg-type]
                for repeat in range(self._repeats)
            )
            self._fitted[key] = [(guideline14(held_y, each(held_x)).r2, each) for each in networks]
        return self._fitted[key]

    def score(self, names: Sequence[str], shape: tuple[int, int]) -> float:
        return float(np.nan_to_num(np.mean([r2 for r2, _ in self.fits(names, shape)])))


def _preset_inputs(ranked: list[str], messages: list[str]) -> list[str]:
    known = {parameter_of(name): name for name in ranked}
    if all(name in known for name in PRESET_INPUTS):
        return [known[name] for name in PRESET_INPUTS]
    messages.append("The table lacks some of the paper's 11 inputs, so the preset takes the 11 best correlated.")
    return ranked[: len(PRESET_INPUTS)]


def _candidate_subsets(correlations: pd.Series) -> list[tuple[str, ...]]:
    """The strongly correlated inputs, with each combination of the next four."""
    strong = max(int((correlations.abs() >= _STRONG_CORRELATION).sum()), 1)
    always, rest = correlations.index[:strong], correlations.index[strong:][:_RECONSIDERED]
    return [(*always, *extra) for size in range(len(rest) + 1) for extra in itertools.combinations(rest, size)]


def _test_predictions(trials: _Trials, names: Sequence[str], network: Dense, seed: int) -> pd.DataFrame:
    (x, y), held, (test_x, test_y) = (
        trials.table(rows, names) for rows in (trials.training, trials.validation, trials.test)
    )
    trees = optional_module("xgboost", "learn").XGBRegressor(
        n_estimators=2000, learning_rate=0.05, max_depth=5, early_stopping_rounds=50, random_state=seed, n_jobs=1
    )
    predictions = {
        "reference": test_y,
        "network": network(test_x),
        "linear": LinearRegression().fit(x, y).predict(test_x),
        "xgboost": trees.fit(x, y, eval_set=[held], verbose=False).predict(test_x),
    }
    return pd.DataFrame({name: values.ravel() for name, values in predictions.items()}, trials.test.index)


def fit_paper_pipeline(
    rows: pd.DataFrame,
    target: str,
    *,
    preset: bool,
    layers: Sequence[int],
    neurons: Sequence[int],
    repeats: int,
    seed: int,
    progress: Callable[[float], None],
) -> PaperFit:
    """Clean, rank, search the subsets with the initial network, then sweep the layers and then the neurons."""
    usable, counts = clean(rows, target)
    trials = _Trials(usable, target, repeats, seed)
    found = pd.Series({name: correlation(trials.training[name], trials.training[target]) for name in trials.inputs})
    correlations = found.sort_values(key=abs, ascending=False, kind="stable")
    messages = [
        f"{name} correlates at {value:.2f} with the target. If it is a result and not an input, leave it out "
        "with --features."
        for name, value in correlations[correlations.abs() > 0.95].items()
    ]
    candidates = [] if preset else _candidate_subsets(correlations)
    steps = itertools.count(1)

    def scored(names: Sequence[str], shape: tuple[int, int]) -> float:
        progress(next(steps) / (len(candidates) + len(layers) + len(neurons)))
        return trials.score(names, shape)

    subsets = {names: scored(names, INITIAL_SHAPE) for names in candidates}
    names = _preset_inputs(list(correlations.index), messages) if preset else max(subsets, key=subsets.__getitem__)
    shapes = [PRESET_SHAPE] if preset else [(depth, neurons[0]) for depth in layers]
    sweep = {shape: scored(names, shape) for shape in shapes}
    depth = max(sweep, key=sweep.__getitem__)[0]
    sweep |= {(depth, width): scored(names, (depth, width)) for width in (() if preset else neurons)}
    shape = max(sweep, key=sweep.__getitem__)
    network = max(trials.fits(names, shape), key=lambda fit: np.nan_to_num(fit[0]))[1]
    test = _test_predictions(trials, names, network, seed)
    scores = pd.DataFrame({name: guideline14(test["reference"], test[name]).summary() for name in test.columns[1:]}).T
    model = TableSurrogate(
        name=target,
        provenance=Provenance(citation=f"Fitted to {len(trials.training):,} rows of a table of buildings"),
        inputs={name: trials.inputs[name] for name in names},
        network=network,
        error_limits=[conformal_limit((test["network"] - test["reference"]).to_numpy())] * 2,
    )
    counts |= {"training": len(trials.training), "validation": len(trials.validation), "test": len(test)}
    labelled = pd.Series({", ".join(subset): score for subset, score in subsets.items()}, dtype=float)
    return PaperFit(
        model,
        shape,
        counts,
        correlations,
        labelled,
        pd.Series(sweep),
        scores[["r2", "cv_rmse_pct", "nmbe_pct"]],
        test,
        messages,
    )
