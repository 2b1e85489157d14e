"""Published window models."""

from collections.abc import Iterator

from occusim.models.model import Gate, InputRange, Model, Rule
from occusim.models.predictors import WeibullDuration
from occusim.models.published.rules import (
    ONE_SOURCE,
    TWO_SOURCES,
    event,
    feature,
    hours,
    logistic,
    state_model,
    transition,
)
from occusim.models.schema import Provenance


def _humphreys() -> Model:
    too_warm, too_cool = Gate(input="temp_above_comfort", low=2), Gate(input="temp_above_comfort", high=-2)
    return Model(
        name="rijal-2007-windows",
        device="windows",
        rules=(
            transition("on", 60, logistic(-6.43, temp_operative=0.171, temp_outdoor=0.166), too_warm),
            transition("off", 60, logistic(6.43, temp_operative=-0.171, temp_outdoor=-0.166), too_cool),
        ),
        provenance=Provenance(
            citation="Rijal et al. 2007, Energy and Buildings 39:823 (the Humphreys algorithm)",
            population="15 UK office buildings",
            verification=TWO_SOURCES,
        ),
    )


def _haldi_windows() -> Model:
    on_arrival = logistic(-13.88, temp_air=0.312, temp_outdoor=0.0433, long_absence_before=1.862, rain=-0.45)
    in_presence = logistic(-12.23, temp_air=0.281, temp_outdoor=0.0271, present_min=-0.000878, rain=-0.336)
    time_open = WeibullDuration(
        intercept=2.151, features=(feature("temp_outdoor"),), coefficients=(0.172,), shape=0.418
    )
    open_leaving = logistic(-8.75, temp_daily_mean=0.1371, long_absence_after=0.84, above_ground=0.83)
    shut_leaving = logistic(
        -8.54, temp_air=0.213, temp_daily_mean=-0.0911, long_absence_after=1.614, above_ground=-0.923
    )
    return Model(
        name="haldi-2009-windows",
        device="windows",
        rules=(
            event("arrival", "on", on_arrival),
            transition("on", 5, in_presence),
            event("duration", "off", time_open),
            event("departure", "on", open_leaving),
            event("departure", "off", shut_leaving),
        ),
        provenance=Provenance(
            citation="Haldi and Robinson 2009, Building and Environment 44:2378 (hybrid model)",
            population="Offices of the LESO-PB building, Lausanne, 2001-2008",
            verification=ONE_SOURCE,
            assumptions=("The daily mean outdoor temperature is yesterday's, which a simulation knows.",),
        ),
    )


def _haldi_markov() -> Model:
    return Model(
        name="haldi-2009-windows-markov",
        device="windows",
        rules=(
            transition("on", 5, logistic(-11.78, temp_air=0.263, temp_outdoor=0.039)),
            transition("off", 5, logistic(-4.14, temp_air=0.026, temp_outdoor=-0.065)),
        ),
        provenance=Provenance(
            citation="Haldi and Robinson 2009, Building and Environment 44:2378 (two-variable Markov model)",
            population="Offices of the LESO-PB building, Lausanne, 2001-2008",
            verification=ONE_SOURCE + " Shutting rises slightly with the room temperature; opening rises far more.",
            assumptions=("The step is not stated; we take the hybrid model's 5 minutes.",),
        ),
    )


# Night, morning, day, afternoon and evening.
DANISH_PERIODS = ((0, 6, 0), (6, 9, 1), (9, 15, 2), (15, 18, 3), (18, 23, 4), (23, 24, 0))
DANISH_ASSUMPTION = "The 10-minute step and the limits of the periods of the day are not stated, and not verified."


def _andersen() -> Iterator[Model]:
    def model(name: str, rules: list[Rule], unsafe_because: str = "") -> Model:
        source = Provenance(
            citation="Andersen et al. 2013, Building and Environment 69:101",
            population="15 Danish dwellings, over eight months",
            verification=ONE_SOURCE,
            assumptions=(DANISH_ASSUMPTION,),
        )
        return Model(
            name=f"andersen-2013-windows-{name}",
            device="windows",
            rules=rules,
            provenance=source,
            unsafe_because=unsafe_because,
        )

    opening, humidity = (-17.69, -15.51, -17.09, -18.23, -17.13), (-0.25, -0.16, 0.06, -0.15, -0.07)
    # Intercept, and slopes of the room and the outdoor temperature, by period.
    bedroom = (
        (-2.68, 0.4, 0.01),
        (-0.51, 0.15, 0.12),
        (-7.67, 0.21, -0.13),
        (-12.78, 0.7, -0.07),
        (-13.22, 0.6, -0.09),
    )
    living = (
        (14.68, -0.25, -0.13),
        (16.85, -0.51, -0.01),
        (9.69, -0.45, -0.27),
        (4.57, 0.05, -0.2),
        (4.13, -0.05, -0.22),
    )
    for room, shutting in (("bedroom", bedroom), ("living", living)):
        rules = []
        for start, end, period in DANISH_PERIODS:
            intercept, inside, outside = shutting[period]
            shut = logistic(
                intercept, temp_air=inside, temp_outdoor=outside, humidity=humidity[period], sunshine_h=-0.08
            )
            rules.append(transition("on", 10, logistic(opening[period], ln_co2=1.75), hours(start, end)))
            rules.append(transition("off", 10, shut, hours(start, end)))
        yield model(f"group3-{room}", rules, "it shuts the window sooner the hotter the room is" * (room == "bedroom"))
    for room, shut in (
        ("bedroom", logistic(-4.75, temp_outdoor=0.03, ln_solar=0.59, sunshine_h=-0.06)),
        ("living", logistic(4.19, temp_outdoor=-0.26, ln_solar=0.04, sunshine_h=-0.06)),
    ):
        yield model(f"group2-{room}", [transition("on", 10, logistic(-13.49, ln_co2=1.4)), transition("off", 10, shut)])


def _cali() -> Model:
    night, morning, other = (-10.089, 2.539), (-8.214, 3.317), (-7.795, 3.955)
    slopes = {
        "temp_air": -0.268,
        "per_co2": -785.7,
        "humidity": -0.058,
        "temp_daily_mean": -0.089,
        "humidity_outdoor": 0.027,
    }
    rules = []
    for start, end, (opening, shutting) in ((0, 7, night), (7, 11, morning), (11, 23, other), (23, 24, night)):
        rules.append(transition("on", 1, logistic(opening, temp_air=0.134, per_co2=-551.15), hours(start, end)))
        rules.append(transition("off", 1, logistic(shutting, **slopes), hours(start, end)))
    return Model(
        name="cali-2016-windows",
        device="windows",
        rules=rules,
        provenance=Provenance(
            citation="Calì et al. 2016, Building and Environment 103:54",
            population="German households; the set may describe a single window",
            verification=ONE_SOURCE + " Shutting, like opening, rises with CO2.",
            assumptions=("The 1-minute step is not stated, and not verified.",),
        ),
    )


NICOL = "Nicol 2001, IBPSA Building Simulation, 1073-1078"
HALDI_2008 = "Haldi and Robinson 2008, Building and Environment 43:2163", "8 Swiss office buildings, 2006"


def _states() -> Iterator[Model]:
    def by_outdoors(name: str, intercept: float, slope: float, *source: str, low: float | None = None) -> Model:
        valid = {} if low is None else {"temp_outdoor": InputRange(unit="°C", low=low, high=30)}
        return state_model(name, "windows", logistic(intercept, temp_outdoor=slope), *source, inputs=valid)

    yield by_outdoors("nicol-2001-windows-uk", -2.65, 0.169, NICOL, "UK")
    yield by_outdoors("nicol-2001-windows-europe", -2.31, 0.104, NICOL, "Sweden, UK, France, Portugal and Greece")
    yield by_outdoors("nicol-2001-windows-pakistan", -3.73, 0.118, NICOL, "Pakistan")
    yield state_model("haldi-2008-windows-indoor", "windows", logistic(-5.64, temp_air=0.22), *HALDI_2008)
    yield by_outdoors("haldi-2008-windows-outdoor", -1.12, 0.049, *HALDI_2008)
    herkel = "Herkel et al. 2008, Building and Environment 43:588", "21 offices in Freiburg"
    for kind, intercept, slope in (("small", -2.99, 0.16), ("tilted", -3.13, 0.08), ("wide", -4.05, 0.08)):
        yield by_outdoors(f"herkel-2008-windows-{kind}", intercept, slope, *herkel, low=-5)
    zhang = "Zhang and Barrett 2012, Building and Environment 50:125", "One office building in Sheffield"
    facades = {
        "any": (-4.01, 0.1),
        "north": (-4.38, 0.12),
        "east": (-3.72, 0.09),
        "south": (-3.64, 0.1),
        "west": (-4.77, 0.12),
    }
    for facade, (intercept, slope) in facades.items():
        yield by_outdoors(f"zhang-2012-windows-{facade}", intercept, slope, *zhang, low=0)
    backwards = "open windows cool rooms, so it has the cause backwards and shuts the window in a hot room"
    yield state_model(
        "haldi-2009-windows-state",
        "windows",
        logistic(0.794, temp_air=-0.1541, temp_outdoor=0.1476),
        "Haldi and Robinson 2009 (attribution not verified)",
        "Offices in Lausanne",
        unsafe_because=backwards,
    )
    yield state_model(
        "schweiker-2012-windows",
        "windows",
        logistic(0.711, temp_air=-0.3077, temp_outdoor=0.3813),
        "Schweiker et al. 2012",
        "Dwellings, probably Swiss",
        unsafe_because=backwards,
    )


def models() -> list[Model]:
    return [_humphreys(), _haldi_windows(), _haldi_markov(), *_andersen(), _cali(), *_states()]
