"""Fit behaviour models to field observations, and score the whole procedure on rows that it never saw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from occusim.errors import InputError
from occusim.kernel.inputs import GLOSSARY
from occusim.learn import regression, scoring
from occusim.learn.methods import METHODS
from occusim.learn.observations import Cases, Observations
from occusim.learn.replay import Replay, replay
from occusim.learn.screening import LEAST_CASES
from occusim.learn.tuning import Problem, Search, search, select
from occusim.models import direction
from occusim.models.learned import Calibration
from occusim.models.model import InputRange, Model, Rule
from occusim.models.predictors import BasePredictor, Feature
from occusim.models.schema import Provenance

FOLDS, INNER_FOLDS = 5, 3
_WRONG_WAY_TOLERANCE = 0.02  # Of the mean chance.
_CHECKED_ROWS = 1000


@dataclass(frozen=True)
class Options:
    """With `paper`, settings are chosen by accuracy on the very folds that score them."""

    methods: Sequence[str]
    select: str
    constrain: bool
    paper: bool
    dwell_min: float
    seed: int


@dataclass(frozen=True)
class Candidate:
    """One method's fit for one rule."""

    predictor: Any
    search: Search
    backwards: bool


@dataclass(frozen=True)
class BehaviourFit:
    """A trained model and its evidence.

    `scores` has a row for each method, for "best" (the choice among them, made within each training
    fold) and for "baseline". `predictions` has the held-out chances behind them. The dictionaries
    are by action ("on", and for a log also "off"); `model` is fitted on all rows.
    """

    model: Model
    scores: pd.DataFrame
    predictions: pd.DataFrame
    chosen: dict[str, str]
    candidates: dict[str, dict[str, Candidate]]
    regressions: dict[str, pd.DataFrame]
    replay: Replay | None
    split: str
    messages: list[str]


def _design(cases: Cases, circular_hour: bool) -> tuple[np.ndarray, list[Feature]]:
    """Standardised features, with gaps filled by the median, and how the kernel gets each."""
    medians = cases.inputs.median().fillna(0.0).to_dict()
    plain = [
        Feature(input=name, transform=transform, if_missing=medians[name])
        for name in cases.inputs
        for transform in (("sin_day", "cos_day") if name == "hour" and circular_hour else ("none",))
    ]
    x = BasePredictor(type="features", features=plain).feature_table(cases.inputs)
    offsets, scales = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1.0)
    scaled = zip(plain, offsets.tolist(), scales.tolist(), strict=True)
    return (x - offsets) / scales, [feature.model_copy(update={"offset": o, "scale": s}) for feature, o, s in scaled]


def _signs(features: list[Feature], device: str, action: str) -> np.ndarray:
    return np.array([direction.expected_sign(device, action, feature.input) for feature in features])


def _fit(name: str, cases: Cases, folds: np.ndarray, device: str, options: Options) -> Candidate:
    method = METHODS[name]
    x, features = _design(cases, method.circular_hour)
    signs = _signs(features, device, cases.action) * options.constrain
    problem = Problem(x, cases.outcome, signs, folds, options.seed, options.paper)
    grid = method.paper_grid if options.paper and method.paper_grid else method.grid
    if options.select != "none":
        middle = {setting: values[len(values) // 2] for setting, values in method.grid.items()}

        def score(columns: list[int]) -> float:
            return problem.score(problem.part(columns=columns).margins(method, middle))

        kept = select(len(features), score, options.select == "forward")
        problem, features = problem.part(columns=kept), [features[column] for column in kept]
    found = search(problem, method, grid)
    predictor = method.fit(problem.x, problem.y, problem.signs, options.seed, **found.settings).predictor(features)
    if name != "logistic":  # Which is calibrated by its own likelihood.
        slope, intercept = regression.platt(found.margins, problem.y)
        predictor = predictor.model_copy(update={"calibration": Calibration(slope=slope, intercept=intercept)})
    backwards = False
    if not (options.constrain and method.keeps_signs):
        sample = cases.inputs.iloc[:: len(x) // _CHECKED_ROWS + 1]
        moves = direction.wrong_way(predictor, device, cases.action, sample)
        backwards = bool(moves.max() > _WRONG_WAY_TOLERANCE * cases.outcome.mean())
    return Candidate(predictor, found, backwards)


def _fit_all(
    cases: Cases, folds: np.ndarray, device: str, options: Options, done: Callable[[], None]
) -> tuple[dict[str, Candidate], str]:
    """Every method's candidate and the best usable one's name. If none is usable, logistic regression stands in."""
    candidates = {}
    for name in options.methods:
        candidates[name] = _fit(name, cases, folds, device, options)
        done()
    usable = [name for name, found in candidates.items() if not (options.constrain and found.backwards)]
    if not usable:
        candidates["logistic"], usable = _fit("logistic", cases, folds, device, options), ["logistic"]
    return candidates, max(usable, key=lambda name: candidates[name].search.score)


def _part(cases: Cases, chosen: np.ndarray) -> Cases:
    return replace(cases, inputs=cases.inputs[chosen], outcome=cases.outcome[chosen], rows=cases.rows[chosen])


def _held_out(
    cases: Cases, blocks: np.ndarray, device: str, options: Options, done: Callable[[], None]
) -> dict[str, np.ndarray]:
    """Each row's chance by each method, tuned and fitted without the row's fold."""
    folds = scoring.assign_folds(blocks, FOLDS)
    chances = {name: np.full(len(folds), np.nan) for name in (*options.methods, "best", "baseline")}
    for fold in np.unique(folds):
        training, unseen = _part(cases, folds != fold), cases.inputs[folds == fold]
        for values in chances.values():
            values[folds == fold] = (training.outcome.sum() + 0.5) / (len(training.outcome) + 1)
        if 1 < training.outcome.sum() < len(training.outcome) - 1:
            candidates, best = _fit_all(
                training, scoring.assign_folds(blocks[folds != fold], INNER_FOLDS), device, options, done
            )
            for name, source in (*zip(options.methods, options.methods, strict=True), ("best", best)):
                chances[name][folds == fold] = candidates[source].predictor.predict(unseen)
    return chances


def _in_search(cases: Cases, candidates: dict[str, Candidate], best: str) -> dict[str, np.ndarray]:
    """The paper's scores: those of the search itself."""
    chances = {name: 1 / (1 + np.exp(-found.search.margins.clip(-30, 30))) for name, found in candidates.items()}
    return chances | {"best": chances[best], "baseline": np.full(len(cases.outcome), cases.outcome.mean())}


def _check_cases(cases: Cases, observed: Observations) -> None:
    happened, total = int(cases.outcome.sum()), len(cases.outcome)
    if min(happened, total - happened) < LEAST_CASES:
        what = f"switches {cases.action}" if observed.step_min else "is on"
        hint = " Or fit its state, with --kind state." if observed.step_min else ""
        raise InputError(
            f"The device {what} in {happened} of {total} usable rows; {LEAST_CASES} of each kind are needed.{hint}"
        )


def _ranges(observed: Observations, names: set[str]) -> dict[str, InputRange]:
    known = observed.table[observed.table["state"].notna()]
    return {
        name: InputRange(unit=getattr(GLOSSARY.get(name), "unit", ""), low=known[name].min(), high=known[name].max())
        for name in sorted(names - {"hour", "day_off"})
    }


def fit_behaviour(
    observed: Observations,
    name: str,
    blocks: np.ndarray,
    split: str,
    options: Options,
    progress: Callable[[float], None],
) -> BehaviourFit:
    """`blocks` labels the observed rows that must stay together in one fold."""
    all_cases, fits = observed.cases(), iter(range(1, 10**9))
    for cases in all_cases:
        _check_cases(cases, observed)
    total = len(all_cases) * len(options.methods) * (1 if options.paper else 1 + FOLDS)

    def done() -> None:
        progress(min(next(fits) / total, 1.0))

    candidates, chosen, regressions, predictions, rules, messages = {}, {}, {}, [], [], list(observed.messages)
    for cases in all_cases:
        own_blocks, action = blocks[cases.rows], cases.action
        if len(np.unique(own_blocks)) < 3:
            raise InputError(
                f"The usable rows fall in {len(np.unique(own_blocks))} {split}; 3 are needed. Use --split random."
            )
        folds = scoring.assign_folds(own_blocks, FOLDS if options.paper else INNER_FOLDS)
        candidates[action], chosen[action] = found, best = _fit_all(cases, folds, observed.device, options, done)
        chances = (
            _in_search(cases, found, best)
            if options.paper
            else _held_out(cases, own_blocks, observed.device, options, done)
        )
        times = {"time": observed.table["clock"].to_numpy()[cases.rows]} if "clock" in observed.table else {}
        predictions.append(pd.DataFrame({"action": action, "outcome": cases.outcome, **times, **chances}))
        kind = (
            {"kind": "transition", "step_min": observed.step_min}
            if observed.step_min
            else {"kind": "state", "step_min": options.dwell_min}
        )
        rules.append(Rule(action=action, predictor=found[best].predictor, **kind))

        x, features = _design(cases, True)
        labels = [f.input if f.transform == "none" else f"{f.input} ({f.transform[:3]})" for f in features]
        raw = x * [f.scale for f in features] + [f.offset for f in features]
        table = regressions[action] = regression.regression_table(
            raw, cases.outcome, labels, _signs(features, observed.device, action)
        )
        if (
            wrong := list(table.index[(table["note"] == "wrong direction") & (table["p"] < 0.01)])
        ) and options.constrain:
            what = f"switching {action}" if observed.step_min else "being on"
            messages.append(
                f"In the data, {what} goes the wrong way with {', '.join(wrong)}. The model is kept from "
                "following that."
            )

    held_out = pd.concat(predictions, ignore_index=True)
    scores = pd.DataFrame(
        {
            label: scoring.scores(held_out["outcome"], held_out[label])
            for label in (*options.methods, "best", "baseline")
        }
    ).T
    backwards = any(candidates[action][best].backwards for action, best in chosen.items())
    model = Model(
        name=name,
        device=observed.device,
        rules=rules,
        inputs=_ranges(observed, set().union(*(rule.input_names for rule in rules))),
        unsafe_because=direction.backwards_reason(observed.device) * backwards,
        provenance=Provenance(
            citation=f"Fitted to {name}", population=f"{len(held_out):,} rows", verification=f"Scored on {split}."
        ),
        scores={
            f"{prefix}{key}": float(scores[key][row])
            for prefix, row in (("", "best"), ("baseline_", "baseline"))
            for key in ("accuracy", "auc", "log_loss")
        },
    )
    if model.unsafe_because or model.unsupplied:
        reason = model.unsafe_because or f"no simulation supplies {', '.join(model.unsupplied[:6])}"
        messages.append(f"No scenario can run this model: {reason}.")
    if scores["log_loss"]["best"] >= scores["log_loss"]["baseline"]:
        messages.append("On held-out rows the model is no better than a constant rate. Do not rely on it.")
    replayed = replay(model, observed) if observed.step_min else None
    return BehaviourFit(model, scores, held_out, chosen, candidates, regressions, replayed, split, messages)
