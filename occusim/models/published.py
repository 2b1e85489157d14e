"""Published action models. Coefficients are second-hand: see each model's `verification`."""

from functools import cache
from typing import Any

from occusim.errors import InputError, suggestion
from occusim.models.model import Gate, Model, Provenance, Rule
from occusim.models.predictors import Feature, Logistic, Sigmoid, Table, Weibull, WeibullDuration

_TWO_SOURCES = "Read from public implementations, of which two or more agree; not checked against the paper."
_ONE_SOURCE = "Read from a single public implementation; not checked against the paper."
_LONG_ABSENCE_MIN = 480

_FEATURES = {
    "long_absence_before": Feature(input="absence_before_min", transform="at_least", threshold=_LONG_ABSENCE_MIN),
    "long_absence_after": Feature(input="absence_after_min", transform="at_least", threshold=_LONG_ABSENCE_MIN),
    "log_illuminance": Feature(input="illuminance", transform="log10"),
}


def _feature(name: str) -> Feature:
    return _FEATURES.get(name) or Feature(input=name)


def logistic(intercept: float, **coefficients: float) -> Logistic:
    """A logistic predictor from named coefficients."""
    features = tuple(_feature(name) for name in coefficients)
    return Logistic(intercept=intercept, features=features, coefficients=tuple(coefficients.values()))


def certain_from(name: str, threshold: float) -> Table:
    """Probability 1 from `threshold` upwards, and 0 below."""
    return Table(features=(_feature(name),), edges=(threshold,), probabilities=(0, 1))


def _transition(action: Any, step_min: float, predictor: Any, *gates: Gate) -> Rule:
    return Rule(kind="transition", action=action, step_min=step_min, predictor=predictor, gates=gates)


def _event(kind: Any, action: Any, predictor: Any, *gates: Gate) -> Rule:
    return Rule(kind=kind, action=action, predictor=predictor, gates=gates)


def _humphreys() -> Model:
    too_warm, too_cool = Gate(input="temp_above_comfort", low=2), Gate(input="temp_above_comfort", high=-2)
    return Model(
        name="rijal-2007-windows",
        device="windows",
        rules=(
            _transition("on", 60, logistic(-6.43, temp_operative=0.171, temp_outdoor=0.166), too_warm),
            _transition("off", 60, logistic(6.43, temp_operative=-0.171, temp_outdoor=-0.166), too_cool),
        ),
        provenance=Provenance(
            citation="Rijal et al. 2007, Energy and Buildings 39:823 (the Humphreys algorithm)",
            population="15 UK office buildings",
            verification=_TWO_SOURCES,
        ),
    )


def _haldi_windows() -> Model:
    on_arrival = logistic(-13.88, temp_air=0.312, temp_outdoor=0.0433, long_absence_before=1.862, rain=-0.45)
    in_presence = logistic(-12.23, temp_air=0.281, temp_outdoor=0.0271, present_min=-0.000878, rain=-0.336)
    time_open = WeibullDuration(
        intercept=2.151, features=(_feature("temp_outdoor"),), coefficients=(0.172,), shape=0.418
    )
    open_leaving = logistic(-8.75, temp_daily_mean=0.1371, long_absence_after=0.84, above_ground=0.83)
    shut_leaving = logistic(
        -8.54, temp_air=0.213, temp_daily_mean=-0.0911, long_absence_after=1.614, above_ground=-0.923
    )
    return Model(
        name="haldi-2009-windows",
        device="windows",
        rules=(
            _event("arrival", "on", on_arrival),
            _transition("on", 5, in_presence),
            _event("duration", "off", time_open),
            _event("departure", "on", open_leaving),
            _event("departure", "off", shut_leaving),
        ),
        provenance=Provenance(
            citation="Haldi and Robinson 2009, Building and Environment 44:2378 (hybrid model)",
            population="Offices of the LESO-PB building, Lausanne, 2001-2008",
            verification=_ONE_SOURCE,
            assumptions=("The daily mean outdoor temperature is yesterday's, which a simulation knows.",),
        ),
    )


def _kaspar() -> Model:
    rules = []
    # Per type of user: (intercept, slope) of raising at peak hours, by day and at night, then of lowering.
    for user, (peak, day, night, lower) in (
        (Gate(input="habit", high=0.5), ((17.8, -1.03), (15.1, -0.96), (26.3, -1.56), (-28.2, 1.03))),
        (Gate(input="habit", low=0.5), ((12.1, -0.82), (15.2, -1.02), (21.1, -1.43), (-23.2, 0.97))),
    ):
        for start, end, (intercept, slope) in ((0, 6, night), (6, 9, peak), (9, 17, day), (17, 24, peak)):
            hours = Gate(input="hour", low=start, high=end)
            rules.append(_transition("raise", 60, logistic(intercept, temp_air=slope), user, hours))
        rules.append(_transition("lower", 60, logistic(lower[0], temp_air=lower[1]), user))
    return Model(
        name="kaspar-2024-thermostat",
        device="thermostat",
        rules=tuple(rules),
        provenance=Provenance(
            citation="Kaspar et al. 2024, Energy and Buildings 324:114830",
            population="701 homes in Quebec, in winter",
            verification="Read from the authors' own implementation; the 1 h step is inferred from it.",
            assumptions=(
                'Half of households are the "average" type and half the "tolerant" type.',
                "Each change is 1 K; the study picks 0.5 or 1.5 K with a classifier.",
                "The room temperature is not rounded to 0.5 K.",
            ),
        ),
    )


def _ren_living_room() -> Model:
    temp_air = (_feature("temp_air"),)
    return Model(
        name="ren-2014-cooling",
        device="cooling",
        rules=(
            _transition("on", 1, Weibull(features=temp_air, side="above", threshold=27.75, scale=15.87, shape=2.22)),
            _transition("off", 1, Weibull(features=temp_air, side="below", threshold=30.25, scale=152.88, shape=1.3)),
        ),
        provenance=Provenance(
            citation="Ren, Yan and Wang 2014, Building and Environment 81:172 (living room)",
            population="Chinese dwellings",
            verification="Two implementations agree on switching on; switching off is read from one.",
        ),
    )


def _lightswitch_blinds() -> Model:
    return Model(
        name="reinhart-2004-blinds",
        device="blinds",
        rules=(
            _event("arrival", "off", certain_from("first_arrival", 0.5)),
            _transition("on", 5, certain_from("sun_direct", 50)),
        ),
        provenance=Provenance(
            citation="Reinhart 2004, Solar Energy 77:15 (Lightswitch-2002)",
            population="One- and two-person offices",
            verification=_ONE_SOURCE,
            assumptions=(
                'Everyone is an "active" user.',
                "Sun at the workplace is the direct sun through the glass, averaged over the zone's windows.",
            ),
        ),
    )


def _lightswitch_lights() -> Model:
    lux = (_feature("log_illuminance"),)
    on_arrival = Sigmoid(features=lux, floor=-0.0175, height=1.0361, slope=-4.0835, midpoint=1.8223)
    in_presence = Sigmoid(features=lux, floor=0.0027, height=0.017, slope=-64.19, midpoint=2.41)
    off_leaving = Table(
        features=(_feature("absence_after_min"),),
        edges=(30, 60, 120, 240, 720),
        probabilities=(0.086, 0.314, 0.386, 0.6, 0.96, 0.999),
    )
    return Model(
        name="reinhart-2004-lights",
        device="lights",
        rules=(
            _event("arrival", "on", on_arrival),
            _transition("on", 5, in_presence),
            _event("departure", "off", off_leaving),
        ),
        provenance=Provenance(
            citation="Reinhart 2004, Solar Energy 77:15 (Lightswitch-2002), after Hunt 1979 and Pigg et al. 1996",
            population="One- and two-person offices",
            verification=_TWO_SOURCES,
            assumptions=('Everyone is an "active" user with a manual switch.',),
        ),
    )


@cache
def published_models() -> dict[str, Model]:
    """Every published action model, by name."""
    builders = (_humphreys, _haldi_windows, _kaspar, _ren_living_room, _lightswitch_blinds, _lightswitch_lights)
    return {model.name: model for model in (build() for build in builders)}


def published_model(name: str) -> Model:
    """The published model called `name`."""
    models = published_models()
    if name.casefold() not in models:
        raise InputError(f"There is no published model {name!r}. {suggestion(name, models)}")
    return models[name.casefold()]
