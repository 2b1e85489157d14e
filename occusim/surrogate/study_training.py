"""Fit a surrogate to a study of the user's own model."""

import re

import numpy as np
import pandas as pd

from occusim.errors import InputError
from occusim.learn.networks import fit_marquardt
from occusim.models.dense import Dense
from occusim.models.schema import Provenance
from occusim.occupants.calendar import Floats
from occusim.study.results import LABELS, TRAIT, StudyResult
from occusim.surrogate.prediction import conformal_limit
from occusim.surrogate.table_model import Input, TableSurrogate, encoded

MONTH_COLUMNS = [f"heating_kwh_{month:02d}" for month in range(1, 13)]
LEAST_HOUSEHOLDS = 16
_MOST_ROWS, _FOLDS = 5000, 5
# Hidden neurons and weight decay. A small study is often served best by none.
_NETWORKS = ((0, 0.1), (4, 0.03), (12, 0.3), (12, 0.03), (20, 0.003))
_SHARE_WEIGHT = 10.0


def study_rows(study: StudyResult) -> pd.DataFrame:
    """The completed runs, with a variant's name apart from its grid values."""
    rows = study.runs[study.runs["error"] == ""]
    grid = "|".join(re.escape(f", {name}=") for name in study.cases[0].values)
    return rows.assign(design=[re.split(grid or "$", design)[0] for design in rows["design"]])


def monthly_heating(rows: pd.DataFrame) -> Floats:
    return rows.reindex(columns=MONTH_COLUMNS).fillna(0).to_numpy()


def _inputs(study: StudyResult, rows: pd.DataFrame) -> dict[str, Input]:
    """Only what is known before a run: its case, its parameters, and its occupants' traits."""
    inputs = {name: Input(low=span.low, high=span.high, log=span.log) for name, span in study.sampled.items()}
    for name, each in inputs.items():  # A variant may have set it to something else.
        inputs[name] = each.model_copy(
            update={"low": min(each.low, rows[name].min()), "high": max(each.high, rows[name].max())}
        )
    inputs |= {name: Input.of(rows[name]) for name in (*LABELS, *study.cases[0].values) if rows[name].nunique() > 1}
    traits = (name for name in rows.columns if name.startswith(TRAIT) and rows[name].std() > 1e-9)
    return inputs | {name: Input.of(rows[name], default=rows[name].mean()) for name in traits}


def _fit(x: Floats, y: Floats, network: tuple[int, float], seed: int) -> Dense:
    centre, scale = y.mean(axis=0), np.array([y[:, 0].std() + 1e-9, *[1 / _SHARE_WEIGHT] * 12])
    return fit_marquardt(
        x, (y - centre) / scale, [(network[0], "tanh")] * bool(network[0]), decay=network[1], epochs=40, seed=seed
    ).scaled(scale, centre)


def fit_study_surrogate(study: StudyResult, seed: int = 0) -> tuple[TableSurrogate, pd.DataFrame]:
    """Also gives each run's heating beside what was predicted for it with its household left out."""
    rows = study_rows(study).sort_values("household", kind="stable").iloc[:_MOST_ROWS]
    if (households := rows["household"].nunique()) < LEAST_HOUSEHOLDS or not rows["heating_kwh"].any():
        raise InputError(
            f"A surrogate needs heating in at least {LEAST_HOUSEHOLDS} households; the study has "
            f"{households}. Extend it with --runs."
        )
    if not (inputs := _inputs(study, rows)):
        raise InputError("Nothing varies in that study. Give it parameters, variants or a scenario with habits.")
    defaults = {name: each.default for name, each in inputs.items() if each.default is not None}
    x, averaged = encoded(inputs, rows.fillna(defaults)), encoded(inputs, rows.assign(**defaults))
    year, offset = rows["heating_kwh"].to_numpy(), 0.05 * rows["heating_kwh"].mean()
    y = np.column_stack([np.log(year + offset), monthly_heating(rows) / np.maximum(year, 1e-9)[:, None]])
    folds, errors = rows["household"].to_numpy() % _FOLDS, {shape: np.empty((2, len(y))) for shape in _NETWORKS}
    for shape, missed in errors.items():
        for held in (folds == fold for fold in np.unique(folds)):
            network = _fit(x[~held], y[~held], shape, seed)
            missed[:, held] = [network(table[held])[:, 0] - y[held, 0] for table in (x, averaged)]
    best = min(errors, key=lambda shape: float(np.square(errors[shape][0]).sum()))
    model = TableSurrogate(
        name=study.cases[0].model_file,
        provenance=Provenance(
            citation=f"A study of {len(rows):,} runs of EnergyPlus {study.record['versions']['energyplus']}"
        ),
        inputs=inputs,
        network=_fit(x, y, best, seed),
        log_offset=offset,
        error_limits=[conformal_limit(missed) for missed in errors[best]],
    )
    return model, pd.DataFrame({"reference": year, "predicted": np.exp(y[:, 0] + errors[best][0]) - offset})
