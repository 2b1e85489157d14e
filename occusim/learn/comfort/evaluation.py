"""Choose a comfort method on earlier votes, score it on later ones, and fit it to them all."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from occusim.errors import InputError, listed, suggestion
from occusim.learn.comfort import pooling, scoring
from occusim.learn.comfort.methods import PERSONAL, Fitted, Task, shared_trees
from occusim.learn.comfort.votes import ROOM_TEMPERATURES, Votes
from occusim.models.comfort_model import (
    CLASSES,
    ComfortModel,
    Measure,
    Person,
    days_of,
    standardised,
    tempered,
    vote_weight,
    with_person,
)
from occusim.models.judges import Floats, Pooled
from occusim.models.schema import Provenance

POOLED, POOLED_TREES, SHARES, PMV = "pooled", "pooled-trees", "vote shares", "pmv"
METHODS = (POOLED, POOLED_TREES, *PERSONAL)
CURVE_VOTES = (10, 25, 50, 100)
LEAST_VOTES = 10  # For a person's own model.
_TRAINING_SHARE = {"later": 0.7, "random": 0.8}
_MOST_PEOPLE_IN_TREES, _MOST_TUNED, _MOST_IN_CURVES, _MOST_OWN_VOTES, _STRANGER_FOLDS = 200, 16, 40, 2000, 14
_USED_TO_CHOOSE = 0.7

Rows = np.ndarray  # Positions of votes.


@dataclass(frozen=True)
class ComfortFit:
    """The `model` is the `chosen` method, fitted to all votes. All scores are on the test votes.

    `scores` are by method and `people` by person. `test` has each test vote's person, class and chances.
    `curves` has the log loss and AUC by method, votes given and person, for people new to the pooled model.
    """

    model: ComfortModel
    chosen: str
    settings: dict[str, dict[str, Any]]
    scores: pd.DataFrame
    people: pd.DataFrame
    test: pd.DataFrame
    curves: pd.DataFrame
    correlations: pd.DataFrame
    main_input: str
    split: str
    messages: list[str]


def _measures(features: pd.DataFrame) -> dict[str, Measure]:
    """Limits of four deviations keep a faulty reading from ruling a linear model."""
    return {
        str(name): Measure(
            centre=v.mean(),
            scale=v.std(),
            low=max(v.min(), v.mean() - 4 * v.std()),
            high=min(v.max(), v.mean() + 4 * v.std()),
        )
        for name, v in features.items()
        if v.nunique() > 1
    }


class _Trials:
    """Fits methods to some votes. The features are standardised by the votes in `basis` alone."""

    def __init__(self, votes: Votes, basis: Rows, seed: int) -> None:
        self.votes, self.y, self.seed, self.classes = votes, votes.classes, seed, len(CLASSES[votes.scale])
        self.inputs = _measures(votes.features.iloc[basis])
        if not self.inputs or len(set(self.y[basis])) < 2:
            raise InputError("The training votes, or their features, are all alike. Collect votes in other conditions.")
        self.x, self.names = standardised(self.inputs, votes.features), list(dict.fromkeys(votes.person))
        self._number = pd.Index(self.names).get_indexer(pd.Index(votes.person))
        strengths = np.abs(self.x[basis].T @ (self.y[basis] - self.y[basis].mean()))
        self.main = int((strengths + 1e9 * np.isin(list(self.inputs), ROOM_TEMPERATURES)).argmax())

    def by_person(self, rows: Rows) -> dict[str, Rows]:
        return {self.names[int(n)]: rows[at] for n, at in pd.Series(rows).groupby(self._number[rows]).indices.items()}  # type: ignore[call-overload]

    def task(self, rows: Rows) -> Task:
        return Task(self.x[rows], self.y[rows], self.classes, self.main, self.seed)

    def own(self, method: str, settings: dict[str, Any], rows: Rows) -> Fitted:
        """One person's model, which is their vote shares if they have too few votes or only one kind."""
        task = self.task(rows[-_MOST_OWN_VOTES:])
        if method == SHARES or len(rows) < LEAST_VOTES or len(set(task.y)) < 2:
            return Fitted(lambda x: np.tile(task.shares, (len(x), 1)), lambda: None)
        fitted = PERSONAL[method].fit(task, **settings)
        return Fitted(lambda x: tempered(fitted.chances(x), task.shares), fitted.judge)

    def within(self, pooled: Pooled, rows: Rows) -> Person:
        """What one person's votes say of them."""
        days = [] if self.votes.times is None else days_of(self.votes.times[rows])
        belief = pooled.updated(None, self.x[rows], self.y[rows], vote_weight(len(days), len(rows)) if days else 1)
        return Person(belief=belief, days=len(days), last_day=max(days, default=None), votes=len(rows))

    def population(self, settings: dict[str, Any], rows: Rows) -> Pooled:
        return pooling.fit_pooled(self.x[rows], self.y[rows], self._number[rows], self.classes, **settings)

    def _with_people(self, rows: Rows) -> Floats:
        return np.vstack([with_person(self.x[[row]], self._number[row], len(self.names)) for row in rows])

    def trees(self, rows: Rows) -> Fitted:
        return shared_trees(Task(self._with_people(rows), self.y[rows], self.classes, self.main, self.seed))

    def chances(self, method: str, settings: dict[str, Any], training: Rows, test: Rows) -> Floats:
        """By [test row, class]."""
        found, earlier, none = np.empty((len(self.y), self.classes)), self.by_person(training), np.empty(0, int)
        pooled = self.population(settings, training) if method in (POOLED, POOLED_TREES) else None
        for name, rows in self.by_person(test).items():
            own = earlier.get(name, none)
            if pooled:
                found[rows] = pooled.chances(self.x[rows], self.within(pooled, own).belief)
            else:
                found[rows] = self.own(method, settings, own).chances(self.x[rows])
        return (
            (found[test] + self.trees(training).chances(self._with_people(test))) / 2
            if method == POOLED_TREES
            else found[test]
        )

    def model(self, method: str, settings: dict[str, Any], rows: Rows) -> ComfortModel:
        people, parts = self.by_person(rows), dict[str, Any]()
        if method in PERSONAL:
            shares = {name: self.task(own[-_MOST_OWN_VOTES:]).shares.tolist() for name, own in people.items()}
            parts["people"] = {
                name: Person(shares=shares[name], judge=self.own(method, settings, own).judge())
                for name, own in people.items()
            }
        else:
            parts["pooled"] = pooled = self.population(settings, rows)
            parts["people"] = {name: self.within(pooled, own) for name, own in people.items()}
        if method == POOLED_TREES:
            parts |= {"trees": self.trees(rows).judge(), "people_in_trees": len(self.names)}
        source = Provenance(citation="Trained by occusim", population=f"{len(rows):,} votes of {len(people):,} people")
        return ComfortModel(
            name=f"comfort-{method}", provenance=source, scale=self.votes.scale, inputs=self.inputs, **parts
        )


def _split(person: np.ndarray, rows: Rows, share: float, random: np.random.Generator | None) -> tuple[Rows, Rows]:
    """Each person's first votes, or some at random, and their others."""
    order = rows if random is None else random.permutation(rows)
    own = pd.Series(person[order]).groupby(person[order])
    first = (own.cumcount() < (share * own.transform("size")).round()).to_numpy()
    return np.sort(order[first]), np.sort(order[~first])


def _usable(methods: Sequence[str] | None, people: int, messages: list[str]) -> list[str]:
    for name in set(methods or ()) - set(METHODS):
        raise InputError(f"There is no method {name!r}. {suggestion(name, METHODS)}")
    if people > _MOST_PEOPLE_IN_TREES and POOLED_TREES in (methods or ()):
        raise InputError(f"{POOLED_TREES} is limited to {_MOST_PEOPLE_IN_TREES} people. Use {POOLED}.")
    if methods or people > _MOST_PEOPLE_IN_TREES:
        return list(dict.fromkeys(methods or [POOLED]))
    lacking = [name for name, method in PERSONAL.items() if method.needs and not find_spec(method.needs)]
    messages += [f'Skipped {" and ".join(lacking)}. In the occusim folder, run: pip install ".[learn]"'] * bool(lacking)
    return [name for name in METHODS if name not in lacking]


def _tune(
    trials: _Trials, methods: list[str], early: Rows, late: Rows, step: Callable[[], None]
) -> dict[str, tuple[float, dict[str, Any]]]:
    """Each method's best log loss and settings, on the later votes of the people who have most."""
    busiest = (
        pd.Series(trials.votes.person[late])
        .value_counts()
        .index[: _MOST_TUNED if set(methods) & set(PERSONAL) else None]
    )
    late, tuned = late[np.isin(trials.votes.person[late], busiest)], {}

    def best(method: str, grid: Sequence[dict[str, Any]]) -> tuple[float, dict[str, Any]]:
        step()
        losses = [scoring.log_losses(trials.y[late], trials.chances(method, each, early, late)).mean() for each in grid]
        return min(losses), grid[int(np.argmin(losses))]

    tuned[POOLED] = best(POOLED, pooling.GRID)  # The learning curves need it in any case.
    for method in (name for name in methods if name != POOLED):
        tuned[method] = best(method, [tuned[POOLED][1]] if method == POOLED_TREES else PERSONAL[method].grid)
    return tuned


def _curves(
    trials: _Trials, settings: dict[str, dict[str, Any]], personal: str, training: Rows, test: Rows
) -> pd.DataFrame:
    """Each person as a stranger: the pooled model has seen only other people, and then their first few votes."""
    earlier, later, rows = trials.by_person(training), trials.by_person(test), []
    names = sorted((n for n in later if len(earlier[n]) >= CURVE_VOTES[0]), key=lambda n: -len(earlier[n]))[
        :_MOST_IN_CURVES
    ]
    for fold in (names[first::_STRANGER_FOLDS] for first in range(min(len(names), _STRANGER_FOLDS))):
        others = training[~np.isin(trials.votes.person[training], fold)]
        pooled = trials.population(settings[POOLED], others) if len(others) else None
        for name, count in ((name, count) for name in fold for count in CURVE_VOTES if count <= len(earlier[name])):
            given, x = earlier[name][:count], trials.x[later[name]]
            found = {
                method: trials.own(method, settings.get(method, {}), given).chances(x) for method in (personal, SHARES)
            }
            if pooled:
                adapted = trials.within(pooled, given).belief
                found = {
                    "pooled, adapted": pooled.chances(x, adapted),
                    "pooled, unadapted": pooled.chances(x, None),
                } | found
            rows += [
                {"method": method, "votes": count, "person": name}
                | scoring.person_scores(trials.y[later[name]], chances)
                for method, chances in found.items()
            ]
    return pd.DataFrame(rows, columns=["method", "votes", "person", "log_loss", "auc"])


def _pmv(trials: _Trials, training: Rows, test: Rows) -> tuple[Floats, pd.DataFrame]:
    found, earlier, features, settings = (
        np.empty((len(trials.y), trials.classes)),
        trials.by_person(training),
        trials.votes.features,
        {},
    )
    for name, rows in trials.by_person(test).items():
        own = earlier[name]
        found[rows], settings[name] = scoring.pmv_baseline(
            features.iloc[own], trials.y[own], features.iloc[rows], trials.classes
        )
    return found[test], pd.DataFrame(settings, ["pmv_clo", "pmv_met", "pmv_air_speed"]).T


def _notes(trials: _Trials, training: Rows, correlations: pd.DataFrame) -> list[str]:
    names, notes = CLASSES[trials.votes.scale], []
    people = trials.by_person(training)
    for number, word in enumerate(names):
        if never := [name for name, rows in people.items() if number not in trials.y[rows]]:
            notes.append(f'Never voted "{word}" in training, so it keeps a small chance: {listed(never, 12)}.')
    if few := [name for name, rows in people.items() if len(rows) < LEAST_VOTES]:
        notes.append(f"Under {LEAST_VOTES} training votes, so only pooled methods learn them: {listed(few, 12)}.")
    if any(correlations[name].mean() < -0.05 for name in ROOM_TEMPERATURES if name in correlations):
        notes.append("People seem to feel colder in warmer rooms. Check the direction of the votes' scale.")
    return notes


def fit_comfort(
    votes: Votes, methods: Sequence[str] | None, split: str, seed: int, progress: Callable[[float], None]
) -> ComfortFit:
    if split not in _TRAINING_SHARE:
        raise InputError(f"The split is later or random, not {split!r}.")
    everyone, messages = np.arange(len(votes.classes)), list(votes.messages)
    random = np.random.default_rng(seed) if split == "random" else None
    training, test = _split(votes.person, everyone, _TRAINING_SHARE[split], random)
    early, late = _split(votes.person, training, _USED_TO_CHOOSE, random)
    if len(training) < LEAST_VOTES or not len(late):
        raise InputError(
            f"{len(everyone)} votes are too few: at least 15 are needed, and several from the same person."
        )
    trials = _Trials(votes, training, seed)
    methods = _usable(methods, len(trials.names), messages)
    steps = iter(np.linspace(0, 1, 2 * len(methods) + 5))
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        tuned = _tune(trials, methods, early, late, lambda: progress(next(steps)))
        settings, chosen = (
            {name: each for name, (_, each) in tuned.items()},
            min(methods, key=lambda name: tuned[name][0]),
        )
        chances = {}
        for method in (*methods, SHARES):
            progress(next(steps))
            chances[method] = trials.chances(method, settings.get(method, {}), training, test)
        personal = min(
            (name for name in methods if name in PERSONAL), key=lambda name: tuned[name][0], default="naive-bayes"
        )
        curves = _curves(trials, settings, personal, training, test)
        model = _Trials(votes, everyone, seed).model(chosen, settings[chosen], everyone)
    pmv_settings = pd.DataFrame()
    if set(ROOM_TEMPERATURES) & set(votes.features):
        chances[PMV], pmv_settings = _pmv(trials, training, test)
    person, y = votes.person[test], votes.classes[test]
    by_person = {method: scoring.scores_by_person(person, y, found) for method, found in chances.items()}
    scores = pd.DataFrame({method: table.mean() for method, table in by_person.items()}).T
    counts = pd.Series(votes.person).value_counts().rename("votes")
    with np.errstate(all="ignore"):
        warmth = votes.features.assign(_vote=votes.classes).groupby(votes.person)
        correlations = pd.DataFrame(
            {name: rows.iloc[:, :-1].corrwith(rows["_vote"]) for name, rows in warmth if len(rows) >= LEAST_VOTES}
        ).T
    return ComfortFit(
        model.model_copy(update={"scores": scores.loc[chosen].dropna().to_dict()}),
        chosen,
        settings,
        scores,
        by_person[chosen].join(counts).join(pmv_settings),
        pd.DataFrame(chances[chosen], columns=list(model.classes)).assign(person=person, vote=y),
        curves,
        correlations,
        list(trials.inputs)[trials.main],
        "each person's last 30 % of votes"
        if random is None
        else "a random 20 % of each person's votes, which flatters",
        messages + _notes(trials, training, correlations),
    )
