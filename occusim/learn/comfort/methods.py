"""The methods that fit one person's votes. Each takes standardised features and classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.svm import SVC

from occusim.errors import optional_module
from occusim.learn import regression
from occusim.learn.networks import fit_marquardt
from occusim.models.from_sklearn import class_forests, convert
from occusim.models.judges import Bayes, ClassNetwork, Floats, FuzzyRules, OneAgainstRest, class_scores, normalised
from occusim.models.learned import Calibration
from occusim.models.predictors import Feature, Logistic

_LEAST_OF_A_CLASS, _CALIBRATION_FOLDS, _FUZZY_SETS = 3, 3, 5


@dataclass(frozen=True)
class Task:
    """`main` is the column of the temperature that says most about the votes."""

    x: Floats
    y: np.ndarray
    classes: int
    main: int
    seed: int

    @property
    def shares(self) -> Floats:
        """With one more vote of each class."""
        return (np.bincount(self.y, minlength=self.classes) + 1) / (len(self.y) + self.classes)

    @property
    def features(self) -> list[Feature]:
        return [Feature(input=str(column)) for column in range(self.x.shape[1])]


@dataclass(frozen=True)
class Fitted:
    """Storing a model as data is slower than using it, so only the chosen one is stored."""

    chances: Callable[[Floats], Floats]
    judge: Callable[[], Any]

    @classmethod
    def of(cls, judge: Any) -> "Fitted":
        return cls(judge.chances, lambda: judge)


def _network(task: Task, *, units: str, decay: float) -> Fitted:
    targets = np.eye(task.classes)[task.y]
    network = fit_marquardt(task.x, targets, [(3, units)], decay=decay, epochs=15, seed=task.seed)
    return Fitted.of(ClassNetwork(network=network))


def _naive_bayes(task: Task) -> Fitted:
    """Each class's normals lean on those of all votes, as if by one vote, so that a rare class has some."""
    groups, centre, variance = (
        [task.x[task.y == k] for k in range(task.classes)],
        task.x.mean(axis=0),
        task.x.var(axis=0) + 1e-3,
    )
    means = [(rows.sum(axis=0) + centre) / (len(rows) + 1) for rows in groups]
    variances = [
        (((rows - mean) ** 2).sum(axis=0) + variance) / (len(rows) + 1)
        for rows, mean in zip(groups, means, strict=True)
    ]
    return Fitted.of(
        Bayes(priors=task.shares.tolist(), means=np.array(means).tolist(), variances=np.array(variances).tolist())
    )


def _fuzzy(task: Task) -> Fitted:
    inputs, scores = task.x[:, task.main], class_scores(task.classes)
    peaks = np.linspace(inputs.min(), inputs.max() + 1e-6, _FUZZY_SETS)
    rules = FuzzyRules.fit(inputs, scores[task.y], tuple(peaks.tolist()), tuple(scores.tolist()))
    spread = max(float(np.sqrt(np.mean((rules.vote(inputs) - scores[task.y]) ** 2))), 0.2)
    return Fitted.of(rules.model_copy(update={"column": task.main, "classes": task.classes, "spread": spread}))


def _constant(share: float) -> Logistic:
    return Logistic(intercept=float(logit(share)))


def _one_against_rest(task: Task, fit: Callable[[np.ndarray], Fitted]) -> Fitted:
    """A class that is too rare to learn keeps its share."""
    parts = [
        fit(task.y == k)
        if _LEAST_OF_A_CLASS <= (task.y == k).sum() <= len(task.y) - _LEAST_OF_A_CLASS
        else Fitted(lambda x, share=share: np.full(len(x), share), lambda share=share: _constant(share))  # type: ignore[misc]
        for k, share in enumerate(task.shares)
    ]
    return Fitted(
        lambda x: normalised(np.column_stack([part.chances(x) for part in parts])),
        lambda: OneAgainstRest(predictors=[part.judge() for part in parts]),
    )


def _svm(task: Task, *, kernel: str, C: float) -> Fitted:
    def fit(is_class: np.ndarray) -> Fitted:
        def machine(rows: Any) -> Any:
            return SVC(kernel=kernel, C=C, gamma=1 / task.x.shape[1], max_iter=100 * len(task.y)).fit(
                task.x[rows], is_class[rows]
            )

        # Platt's scaling, on margins from folds that each hold some of the class.
        folds, margins = np.argsort(np.argsort(is_class, kind="stable")) % _CALIBRATION_FOLDS, np.empty(len(is_class))
        for held in (folds == fold for fold in range(_CALIBRATION_FOLDS)):
            margins[held] = machine(~held).decision_function(task.x[held])
        (slope, intercept), model = regression.platt(margins, is_class), machine(slice(None))
        calibration = Calibration(slope=slope, intercept=intercept)
        return Fitted(
            lambda x: expit(slope * model.decision_function(x) + intercept),
            lambda: convert(model, task.features, False).model_copy(update={"calibration": calibration}),
        )

    return _one_against_rest(task, fit)


def _xgboost(task: Task, *, depth: int) -> Fitted:
    def fit(is_class: np.ndarray) -> Fitted:
        settings = {"max_depth": depth, "learning_rate": 0.08, "colsample_bytree": 0.5, "max_bin": 32, "n_jobs": 1}
        model = optional_module("xgboost", "learn").XGBClassifier(n_estimators=40, random_state=task.seed, **settings)
        model.fit(task.x, is_class)
        return Fitted(lambda x: model.predict_proba(x)[:, 1], lambda: convert(model, task.features))

    return _one_against_rest(task, fit)


def _from_forest(task: Task, forest: Any) -> Fitted:
    forest.fit(task.x, task.y)
    places = np.eye(task.classes)[forest.classes_]

    def judge() -> OneAgainstRest:
        cast = dict(zip(forest.classes_, class_forests(forest, task.features), strict=True))
        return OneAgainstRest(predictors=[cast.get(k) or _constant(1e-9) for k in range(task.classes)])

    return Fitted(lambda x: normalised(forest.predict_proba(x) @ places), judge)


def _forest(task: Task, *, depth: int, trees: int) -> Fitted:
    return _from_forest(task, RandomForestClassifier(trees, max_depth=depth, random_state=task.seed))


def shared_trees(task: Task) -> Fitted:
    """Extra trees for everyone's votes together."""
    leaf = max(5, len(task.y) // 600)
    return _from_forest(
        task, ExtraTreesClassifier(150, min_samples_leaf=leaf, max_features=0.3, bootstrap=True, random_state=task.seed)
    )


@dataclass(frozen=True)
class Method:
    fit: Callable[..., Fitted]
    grid: Sequence[dict[str, Any]] = ({},)
    needs: str = ""


# The grids of the SVMs and the forest are those of the infrared paper's Table 4.
PERSONAL = {
    "ann": Method(
        _network,
        [{"units": units, "decay": decay} for units, decay in product(("logistic", "tanh", "identity"), (0.01, 1))],
        "torch",
    ),
    "naive-bayes": Method(_naive_bayes),
    "fuzzy": Method(_fuzzy),
    "linear-svm": Method(_svm, [{"kernel": "linear", "C": C} for C in (1, 10)]),
    "gaussian-svm": Method(_svm, [{"kernel": "rbf", "C": C} for C in (1, 10)]),
    "forest": Method(_forest, [{"depth": depth, "trees": trees} for depth, trees in product((3, 4), (50, 100))]),
    "xgboost": Method(_xgboost, [{"depth": depth} for depth in (2, 3)], "xgboost"),
}
