"""Fitted scikit-learn and XGBoost classifiers as predictors. Neither library is imported here."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from occusim.errors import InputError
from occusim.models.learned import Calibration, Layer, NaiveBayes, Network, SupportVectors, Tree, Trees
from occusim.models.predictors import Feature, Logistic

Features = tuple[Feature, ...]
_LARGEST = float(np.finfo(np.float64).max)


def unsupported(what: str) -> InputError:
    return InputError(
        f"occusim cannot compile {what}. Use a scaler, imputer, logistic regression, SVC, MLP, forest, "
        "gradient boosting, "
        "Gaussian naive Bayes, XGBoost or torch MLP; or run it as it is in a Python controller (occusim.Controller)."
    )


def _rescaled(step: Any, features: Features) -> Features:
    """The features after one more step of a pipeline."""
    kind, size = type(step).__name__, len(features)
    if (
        kind == "SimpleImputer"
        and not step.add_indicator
        and step.missing_values != step.missing_values
        and not np.isnan(step.statistics_).any()
    ):
        fills = zip(features, step.statistics_.tolist(), strict=True)
        return tuple(
            f.model_copy(update={"if_missing": f.offset + f.scale * fill}) if f.if_missing is None else f
            for f, fill in fills
        )
    if kind == "StandardScaler":
        offsets, scales = step.mean_ if step.with_mean else None, step.scale_
    elif kind == "RobustScaler":
        offsets, scales = step.center_, step.scale_
    elif kind == "MinMaxScaler" and not step.clip:
        offsets, scales = -step.min_ / step.scale_, 1 / step.scale_
    elif kind == "MaxAbsScaler" and not getattr(step, "clip", False):
        offsets, scales = None, step.scale_
    else:
        raise unsupported(f"the pipeline step {step!r}")
    pairs = zip(
        features,
        np.zeros(size) if offsets is None else offsets,
        np.ones(size) if scales is None else scales,
        strict=True,
    )
    return tuple(
        f.model_copy(update={"offset": float(f.offset + f.scale * o), "scale": float(f.scale * s)}) for f, o, s in pairs
    )


def _logistic(model: Any, features: Features) -> Logistic:
    return Logistic(
        features=features, intercept=float(np.ravel(model.intercept_)[0]), coefficients=model.coef_[0].tolist()
    )


def _svc(model: Any, features: Features) -> SupportVectors:
    if not isinstance(model.kernel, str) or model.kernel == "precomputed":
        raise unsupported("an SVC with its own kernel")
    slope, intercept = (np.ravel(getattr(model, name, ())) for name in ("_probA", "_probB"))
    return SupportVectors(
        features=features,
        kernel=model.kernel,
        gamma=float(model._gamma),
        offset=model.coef0,
        degree=model.degree,
        intercept=float(model.intercept_[0]),
        weights=model.dual_coef_[0].tolist(),
        vectors=model.support_vectors_.tolist(),
        calibration=Calibration(of="libsvm", slope=-slope[0], intercept=intercept[0]) if len(slope) else Calibration(),
    )


def _mlp(model: Any, features: Features) -> Network:
    activations = [model.activation] * (len(model.coefs_) - 1) + ["identity"]
    parts = zip(model.coefs_, model.intercepts_, activations, strict=True)
    return Network(
        features=features, layers=[Layer(weights=w.tolist(), biases=b.tolist(), activation=a) for w, b, a in parts]
    )


def _tree(is_leaf: Any, feature: Any, threshold: Any, leaf: Any, left: Any, right: Any, missing_left: Any) -> Tree:
    return Tree(
        feature=np.where(is_leaf, -1, np.asarray(feature, int)).tolist(),
        value=np.where(is_leaf, leaf, np.clip(threshold, -_LARGEST, _LARGEST)).tolist(),
        left=np.asarray(left, int).tolist(),
        right=np.asarray(right, int).tolist(),
        missing_left=np.asarray(missing_left, bool).tolist(),
    )


def _cart(tree: Any, leaves: Any) -> Tree:
    children = tree.children_left, tree.children_right
    return _tree(children[0] < 0, tree.feature, tree.threshold, leaves, *children, tree.missing_go_to_left)


def class_forests(model: Any, features: Sequence[Feature]) -> list[Trees]:
    """For each of a forest's classes, the predictor of its chance."""
    grown = [member.tree_ for member in getattr(model, "estimators_", [model])]
    return [
        Trees(features=features, trees=[_cart(tree, tree.value[:, 0, k]) for tree in grown], averaged=True)
        for k in range(len(model.classes_))
    ]


def _forest(model: Any, features: Features) -> Trees:
    return class_forests(model, features)[1]


def _boosting(model: Any, features: Features) -> Trees:
    if model.loss != "log_loss" or model.init not in (None, "zero"):
        raise unsupported("gradient boosting with another loss or starting model")
    prior = 0.5 if model.init == "zero" else model.init_.class_prior_[1]
    trees = [_cart(stage.tree_, model.learning_rate * stage.tree_.value[:, 0, 0]) for stage in model.estimators_[:, 0]]
    return Trees(features=features, trees=trees, base=float(np.log(prior / (1 - prior))))


def _histogram_boosting(model: Any, features: Features) -> Trees:
    if model.is_categorical_ is not None:
        raise unsupported("boosting with categorical features")
    fields = ("is_leaf", "feature_idx", "num_threshold", "value", "left", "right", "missing_go_to_left")
    trees = [_tree(*(stage[0].nodes[field] for field in fields)) for stage in model._predictors]
    return Trees(features=features, trees=trees, base=float(model._baseline_prediction.item()), single_precision=False)


def _naive_bayes(model: Any, features: Features) -> NaiveBayes:
    normals = np.column_stack([model.theta_[0], model.var_[0], model.theta_[1], model.var_[1]]).tolist()
    return NaiveBayes(
        features=features, prior_log_odds=float(np.log(model.class_prior_[1] / model.class_prior_[0])), normals=normals
    )


def _xgboost(model: Any, features: Features) -> Trees:
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    if booster is not model and hasattr(booster, "best_iteration"):  # The classifier predicts with those trees only.
        booster = booster[: booster.best_iteration + 1]
    learner = json.loads(booster.save_raw("json"))["learner"]
    objective, kind = learner["objective"]["name"], learner["gradient_booster"]["name"]
    stored = learner["gradient_booster"].get("model", {})
    special = any(any(tree["split_type"]) for tree in stored.get("trees", ())) or any(stored.get("weight_drop", ()))
    if objective not in ("binary:logistic", "reg:logistic") or kind != "gbtree" or special:
        raise unsupported(f"an XGBoost model with the objective {objective}, the booster {kind} or categories")
    if (missing := getattr(model, "missing", np.nan)) == missing:
        raise unsupported(f"an XGBoost model in which {missing} means missing")
    trees = []
    for tree in stored["trees"]:
        values, left = np.array(tree["split_conditions"], np.float32), np.array(tree["left_children"])
        below = np.nextafter(values, np.float32(-np.inf)).astype(float)  # XGBoost goes left if less, and we if at most.
        trees.append(
            _tree(
                left < 0,
                tree["split_indices"],
                below,
                values.astype(float),
                left,
                tree["right_children"],
                tree["default_left"],
            )
        )
    prior = float(learner["learner_model_param"]["base_score"].strip("[]"))
    return Trees(features=features, trees=trees, base=float(np.log(prior / (1 - prior))))


def _calibrated(model: Any, features: Features) -> Any:
    if model.method != "sigmoid" or len(model.calibrated_classifiers_) != 1:
        raise unsupported('a CalibratedClassifierCV other than one with method="sigmoid" and ensemble=False')
    (fitted,) = model.calibrated_classifiers_
    predictor, slope, intercept = (
        convert(fitted.estimator, features, False),
        -fitted.calibrators[0].a_,
        -fitted.calibrators[0].b_,
    )
    if isinstance(predictor, Logistic):
        scaled = {
            "intercept": slope * predictor.intercept + intercept,
            "coefficients": [slope * c for c in predictor.coefficients],
        }
        return Logistic(features=predictor.features, **scaled)
    of = "margin" if hasattr(fitted.estimator, "decision_function") else "probability"
    return predictor.model_copy(update={"calibration": Calibration(of=of, slope=slope, intercept=intercept)})


_CONVERTERS: dict[str, Callable[[Any, Features], Any]] = {
    **dict.fromkeys(("LogisticRegression", "LogisticRegressionCV", "LinearSVC"), _logistic),
    **dict.fromkeys(("SVC", "NuSVC"), _svc),
    **dict.fromkeys(("RandomForestClassifier", "ExtraTreesClassifier", "DecisionTreeClassifier"), _forest),
    **dict.fromkeys(("XGBClassifier", "XGBRFClassifier", "Booster"), _xgboost),
    "MLPClassifier": _mlp,
    "GradientBoostingClassifier": _boosting,
    "HistGradientBoostingClassifier": _histogram_boosting,
    "GaussianNB": _naive_bayes,
    "CalibratedClassifierCV": _calibrated,
}


def convert(model: Any, features: Sequence[Feature], needs_probability: bool = True) -> Any:
    """The predictor that gives the chance of the classifier's second class."""
    kind, features = type(model).__name__, tuple(features)
    if kind == "FrozenEstimator" or hasattr(model, "best_estimator_"):
        return convert(getattr(model, "best_estimator_", model.estimator), features, needs_probability)
    width = model.num_features() if kind == "Booster" else getattr(model, "n_features_in_", None)
    if kind != "Pipeline" and kind not in _CONVERTERS:
        raise unsupported(f"a {kind}")
    if width is None and kind != "Pipeline":
        raise InputError(f"The {kind} is not fitted yet.")
    if width not in (None, len(features)):
        raise InputError(f"The {kind} takes {width} inputs, but {len(features)} are named.")
    if kind == "Pipeline":
        for _, step in model.steps[:-1]:
            features = features if step in (None, "passthrough") else _rescaled(step, features)
        return convert(model.steps[-1][1], features, needs_probability)
    if len(getattr(model, "classes_", "01")) != 2:
        raise InputError(f"The {kind} has {len(model.classes_)} classes; a device is either off or on.")
    if needs_probability and kind != "Booster" and not hasattr(model, "predict_proba"):
        raise InputError(f"The {kind} gives no probabilities. Wrap it in CalibratedClassifierCV(..., ensemble=False).")
    return _CONVERTERS[kind](model, features)
