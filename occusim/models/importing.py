"""Turn the user's own fitted classifier into a model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from occusim.errors import InputError, suggestion
from occusim.kernel.inputs import GLOSSARY
from occusim.models import direction, from_sklearn, from_torch
from occusim.models.model import Device, InputRange, Model, Rule
from occusim.models.predictors import Feature
from occusim.models.published.rules import DWELL_MIN
from occusim.models.schema import Provenance

# Where the direction of a response is checked, by unit.
_USUAL = {
    "°C": (14, 28),
    "K": (-2, 2),
    "%": (30, 70),
    "ppm": (400, 1500),
    "lx": (0, 800),
    "W/m²": (0, 300),
    "h": (0, 24),
    "min": (0, 480),
    "m/s": (0, 6),
}


def to_predictor(estimator: Any, features: Sequence[Feature]) -> Any:
    if any(kind.__module__.startswith("torch.") for kind in type(estimator).__mro__):
        return from_torch.convert(estimator, features)
    return from_sklearn.convert(estimator, features)


def _is_backwards(rule: Rule, device: str, constants: Mapping[str, float]) -> bool:
    """On average over usual conditions, since we have no training data to go by."""
    random = np.random.default_rng(0)
    inputs = {
        name: np.full(500, constants[name])
        if name in constants
        else random.uniform(*_USUAL.get(GLOSSARY[name].unit, (0, 1)), 500)
        for name in sorted(rule.input_names)
    }
    return bool(direction.wrong_way(rule.predictor, device, rule.action, inputs).mean() > 1e-3)


def import_model(
    on: Any,
    off: Any = None,
    *,
    device: Device,
    inputs: Sequence[str] | None = None,
    step_min: float | None = None,
    constants: Mapping[str, float] | None = None,
    name: str = "imported",
    check_direction: bool = True,
) -> Model:
    """Compile a fitted scikit-learn, XGBoost or torch classifier. The model then needs none of them.

    Parameters
    ----------
    on, off
        With `on` alone, it gives the chance that the device is on. With both, they give the chance
        of switching on, and of switching off, within `step_min`.
    inputs
        Our names for its columns, in order. By default, the column names that it was fitted with.
    step_min
        The step of the data behind `on` and `off`; or with `on` alone the dwell time, 60 by default.
    constants
        Values for inputs that no simulation supplies, such as age.
    check_direction
        Mark a model that responds the wrong way as unsafe, so that no scenario runs it.
    """
    constants = dict(constants or {})
    names = [str(column) for column in (getattr(on, "feature_names_in_", ()) if inputs is None else inputs)]
    if not names or isinstance(inputs, str):
        raise InputError('Name the inputs in order, such as inputs=["temp_air", "temp_outdoor"].')
    for unknown in set(names) - GLOSSARY.keys() - constants.keys():
        raise InputError(
            f"No simulation supplies {unknown!r}; rename it with inputs=, or fix it with constants=. "
            f"{suggestion(unknown, GLOSSARY)}"
        )
    if off is not None and step_min is None:
        raise InputError("Give step_min: the time step within which `on` and `off` predict a switch.")
    if device not in direction.DEVICES:
        raise InputError(f"There is no on-or-off device {device!r}. {suggestion(device, direction.DEVICES)}")
    features = [Feature(input=column) for column in names]
    rules = [
        Rule(
            kind="state" if off is None else "transition",
            action=action,
            step_min=DWELL_MIN if step_min is None else step_min,
            predictor=to_predictor(estimator, features),
        )
        for action, estimator in (("on", on), ("off", off))
        if estimator is not None
    ]
    backwards = check_direction and any(_is_backwards(rule, device, constants) for rule in rules)
    fixed = {
        column: InputRange(unit=getattr(GLOSSARY.get(column), "unit", ""), constant=value)
        for column, value in constants.items()
    }
    return Model(
        name=name,
        device=device,
        rules=rules,
        inputs=fixed,
        unsafe_because=direction.backwards_reason(device) * backwards,
        provenance=Provenance(citation=f"The user's own {type(on).__name__}"),
    )
