"""Published models of blinds and lights."""

from collections.abc import Iterator

from occusim.models.model import Model, Rule
from occusim.models.predictors import Sigmoid, Table, WeibullDuration
from occusim.models.published.rules import (
    ONE_SOURCE,
    TWO_SOURCES,
    certain_from,
    event,
    feature,
    logistic,
    state_model,
    transition,
)
from occusim.models.published.windows import HALDI_2008
from occusim.models.schema import Provenance

_LUX = (feature("log_illuminance"),)
_HUNT = Sigmoid(features=_LUX, floor=-0.0175, height=1.0361, slope=-4.0835, midpoint=1.8223)
_IN_PRESENCE = Sigmoid(features=_LUX, floor=0.0027, height=0.017, slope=-64.19, midpoint=2.41)
_OFF_WHEN_EMPTY = event("departure", "off", certain_from("absence_after_min", 0))

# Richardson et al. 2009, per bulb of weight 1: switch-ons a minute in the dark by people awake, and minutes left on.
BULB_RATES = tuple(0.00815369 * people for people in (0, 1, 1.5281, 1.6937, 1.9834, 2.0944))
BULB_MINUTES = ((1, 1), (2, 2), (3, 4), (5, 8), (9, 16), (17, 27), (28, 49), (50, 91), (92, 259))


def _lightswitch_blinds() -> Model:
    return Model(
        name="reinhart-2004-blinds",
        device="blinds",
        rules=(
            event("arrival", "off", certain_from("first_arrival", 0.5)),
            transition("on", 5, certain_from("sun_direct", 50)),
        ),
        provenance=Provenance(
            citation="Reinhart 2004, Solar Energy 77:15 (Lightswitch-2002)",
            population="One- and two-person offices",
            verification=ONE_SOURCE,
            assumptions=(
                'Everyone is an "active" user.',
                "Sun at the workplace is the direct sun through the glass, averaged over the zone's windows.",
            ),
        ),
    )


def _haldi_blinds() -> Model:
    lower = logistic(-8.013, illuminance_window=0.000841, unshaded=1.27)
    lift = logistic(-3.625, illuminance_window=-0.000276, unshaded=-2.683)
    extent = WeibullDuration(intercept=-2.294, features=(feature("unshaded"),), coefficients=(1.522,), shape=1.708)
    return Model(
        name="haldi-2010-blinds",
        device="blinds",
        rules=(
            event("arrival", "on", logistic(-7.41, illuminance_window=0.001035, unshaded=2.17)),
            event("arrival", "off", logistic(-1.52, illuminance_window=-0.000654, unshaded=-3.139)),
            transition("on", 5, lower),
            transition("off", 5, lift),
            event("departure", "on", lower),
            event("departure", "off", lift),
            event("full_travel", "on", logistic(-0.28, illuminance_outdoor=2.108e-6, unshaded=-2.239)),
            event("full_travel", "off", logistic(0.03885, illuminance_outdoor=-2.513e-5, unshaded=2.44)),
            event("part_travel", "on", extent),
        ),
        provenance=Provenance(
            citation="Haldi and Robinson 2010, Journal of Building Performance Simulation 3:101 (not verified)",
            population="Offices in Lausanne, with outside blinds",
            verification="Two implementations agree on arrival and lowering, and differ on raising and full travel.",
            assumptions=("At an arrival or departure, lowering is tried first rather than the likelier action.",),
        ),
    )


def _newsham() -> Model:
    shady = Table(features=(feature("solar_inside"),), edges=(233,), probabilities=(1, 0))
    return Model(
        name="newsham-1994-blinds",
        device="blinds",
        rules=(transition("on", 5, certain_from("solar_inside", 233)), transition("off", 5, shady)),
        provenance=Provenance(
            citation="Newsham 1994, Indoor Environment 3:135",
            population="A threshold from a Japanese office",
            verification=ONE_SOURCE + " That one has the direction reversed; ours is the physical one.",
        ),
    )


def _lightswitch_lights(name: str, switch: str, chances: tuple[float, ...], *sensor: Rule) -> Model:
    off_leaving = Table(
        features=(feature("absence_after_min"),), edges=(30, 60, 120, 240, 720, 1440), probabilities=chances
    )
    return Model(
        name=name,
        device="lights",
        rules=(
            event("arrival", "on", _HUNT),
            transition("on", 5, _IN_PRESENCE),
            event("departure", "off", off_leaving),
            *sensor,
        ),
        provenance=Provenance(
            citation="Reinhart 2004, Solar Energy 77:15 (Lightswitch-2002), after Hunt 1979 and Pigg et al. 1996",
            population="One- and two-person offices",
            verification=TWO_SOURCES,
            assumptions=(f'Everyone is an "active" user with {switch}.',),
        ),
    )


def _other_lights() -> Iterator[Model]:
    def model(name: str, rules: list[Rule], citation: str, population: str, verification: str, *ours: str) -> Model:
        source = Provenance(citation=citation, population=population, verification=verification, assumptions=ours)
        return Model(name=name, device="lights", rules=(*rules, _OFF_WHEN_EMPTY), provenance=source)

    hunt = "Hunt 1979 and 1980, Lighting Research and Technology 12:7"
    yield model("hunt-1979-lights", [event("arrival", "on", _HUNT)], hunt, "Probably UK buildings", TWO_SOURCES)
    on_arrival = Sigmoid(features=_LUX, floor=-0.00238, height=1.0157, slope=-3.0965, midpoint=1.8536)
    yield model(
        "reinhart-2003-lights",
        [event("arrival", "on", on_arrival), transition("on", 5, _IN_PRESENCE)],
        "Reinhart and Voss 2003, Lighting Research and Technology 35:243",
        "10 German offices",
        "Two implementations agree on the curve during presence; the one at arrival is read from one.",
        "Lights go off when the room empties.",
    )
    yield model(
        "gunay-2016-lights",
        [
            event("arrival", "on", logistic(1.6, illuminance=-0.009)),
            transition("on", 5, logistic(-3.9, illuminance=-0.002)),
        ],
        "Gunay et al. 2016, Journal of Building Performance Simulation 9:567",
        "Offices; the source calls these simulation inputs and names no field sample",
        ONE_SOURCE,
        "The step is not stated; we take 5 minutes.",
    )


def models() -> list[Model]:
    return [
        _lightswitch_blinds(),
        _haldi_blinds(),
        _newsham(),
        state_model("haldi-2008-blinds-indoor", "blinds", logistic(-11.37, temp_air=0.425), *HALDI_2008),
        state_model("haldi-2008-blinds-outdoor", "blinds", logistic(-3.54, temp_outdoor=0.139), *HALDI_2008),
        _lightswitch_lights("reinhart-2004-lights", "a manual switch", (0.086, 0.314, 0.386, 0.6, 0.96, 0.999, 0.999)),
        _lightswitch_lights(
            "reinhart-2004-lights-sensor",
            "a switch-off sensor, which acts at once on any absence of 10 minutes or more",
            (0.092, 0.128, 0.1857, 0.3, 0.5142, 0.572, 0.593),
            event("departure", "off", certain_from("absence_after_min", 10)),
        ),
        *_other_lights(),
    ]
