"""Shorthand for writing published models down."""

from typing import Any

from occusim.models.model import Gate, Model, Rule
from occusim.models.predictors import Feature, Logistic, Table
from occusim.models.schema import Provenance

TWO_SOURCES = "Read from public implementations, of which two or more agree; not checked against the paper."
ONE_SOURCE = "Read from a single public implementation; not checked against the paper."
DWELL_MIN = 60
_LONG_ABSENCE_MIN = 480

_FEATURES = {
    "long_absence_before": Feature(input="absence_before_min", transform="at_least", threshold=_LONG_ABSENCE_MIN),
    "long_absence_after": Feature(input="absence_after_min", transform="at_least", threshold=_LONG_ABSENCE_MIN),
    "log_illuminance": Feature(input="illuminance", transform="log10"),
    "ln_co2": Feature(input="co2", transform="ln"),
    "per_co2": Feature(input="co2", transform="reciprocal"),
    "ln_solar": Feature(input="solar_outdoor", transform="ln1p"),
    "unshaded": Feature(input="blind_down", transform="complement"),
}


def feature(name: str) -> Feature:
    return _FEATURES.get(name) or Feature(input=name)


def logistic(intercept: float, **coefficients: float) -> Logistic:
    """A logistic predictor from named coefficients."""
    features = tuple(feature(name) for name in coefficients)
    return Logistic(intercept=intercept, features=features, coefficients=tuple(coefficients.values()))


def certain_from(name: str, threshold: float) -> Table:
    """Probability 1 from `threshold` upwards, and 0 below."""
    return Table(features=(feature(name),), edges=(threshold,), probabilities=(0, 1))


def transition(action: Any, step_min: float, predictor: Any, *gates: Gate) -> Rule:
    return Rule(kind="transition", action=action, step_min=step_min, predictor=predictor, gates=gates)


def event(kind: Any, action: Any, predictor: Any, *gates: Gate) -> Rule:
    return Rule(kind=kind, action=action, predictor=predictor, gates=gates)


def hours(start: float, end: float) -> Gate:
    return Gate(input="hour", low=start, high=end)


def state_model(name: str, device: str, predictor: Logistic, citation: str, population: str, **fields: Any) -> Model:
    """A published chance of being found on, with our dwell time."""
    dwell = f"The study gives no time step; people reconsider every {DWELL_MIN} minutes on average."
    return Model(
        name=name,
        device=device,
        rules=(Rule(kind="state", action="on", step_min=DWELL_MIN, predictor=predictor),),
        provenance=Provenance(citation=citation, population=population, verification=ONE_SOURCE, assumptions=(dwell,)),
        **fields,
    )
