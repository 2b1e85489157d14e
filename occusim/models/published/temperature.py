"""Published models of thermostats, heaters and air conditioners."""

from collections.abc import Iterator

from occusim.models.model import Gate, Model, Rule
from occusim.models.predictors import Weibull
from occusim.models.published.rules import ONE_SOURCE, feature, hours, logistic, state_model, transition
from occusim.models.published.windows import DANISH_ASSUMPTION, DANISH_PERIODS, NICOL
from occusim.models.schema import Provenance

# Leidelmeijer and van Grieken 2005. The shares add up to 0.95.
DUTCH_HABITS = (
    {"share": 0.16, "awake": 18.5, "asleep": 15.0, "away": 18.5},
    {"share": 0.35, "awake": 20.0, "asleep": 15.0, "away": 19.5},
    {"share": 0.08, "awake": 20.0, "asleep": 11.0, "away": 19.5},
    {"share": 0.11, "awake": 20.0, "asleep": 14.5, "away": 15.0},
    {"share": 0.05, "awake": 21.0, "asleep": 20.5, "away": 21.0},
    {"share": 0.20, "awake": 21.5, "asleep": 15.5, "away": 21.5},
)


def _kaspar() -> Model:
    rules = []
    # Per type of user: (intercept, slope) of raising at peak hours, by day and at night, then of lowering.
    for user, (peak, day, night, lower) in (
        (Gate(input="habit", high=0.5), ((17.8, -1.03), (15.1, -0.96), (26.3, -1.56), (-28.2, 1.03))),
        (Gate(input="habit", low=0.5), ((12.1, -0.82), (15.2, -1.02), (21.1, -1.43), (-23.2, 0.97))),
    ):
        for start, end, (intercept, slope) in ((0, 6, night), (6, 9, peak), (9, 17, day), (17, 24, peak)):
            rules.append(transition("raise", 60, logistic(intercept, temp_air=slope), user, hours(start, end)))
        rules.append(transition("lower", 60, logistic(lower[0], temp_air=lower[1]), user))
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


def _fabi() -> Iterator[Model]:
    def by_period(action: str, intercepts: tuple[float, ...], **slopes: float) -> list[Rule]:
        return [
            transition(action, 10, logistic(intercepts[i], **slopes), hours(start, end))
            for start, end, i in DANISH_PERIODS
        ]

    users = {
        "active": [
            transition("lower", 10, logistic(-3.514, solar_outdoor=-0.0194)),
            *by_period("raise", (-4.286, -0.6264, -0.839, -0.8663, -2.1435), humidity=-0.085, temp_outdoor=-0.1441),
        ],
        "medium": [
            transition("raise", 10, logistic(-7.6356, temp_outdoor=-0.2284, wind_speed=0.3699)),
            *by_period("lower", (-22.8446, -5.1599, -6.0973, -6.5805, -6.6572)),
        ],
        "passive": [
            transition("raise", 10, logistic(-9.716)),
            transition("lower", 10, logistic(-14.2779, wind_speed=1.0077)),
        ],
    }
    for user, rules in users.items():
        yield Model(
            name=f"fabi-2013-thermostat-{user}",
            device="thermostat",
            rules=rules,
            unsafe_because="the room temperature is not an input, so the set-point drifts to a bound",
            provenance=Provenance(
                citation="Fabi et al. 2013",
                population="Dwellings, probably Danish",
                verification=ONE_SOURCE,
                assumptions=(DANISH_ASSUMPTION,),
            ),
        )


def _ren(name: str, room: str, on: tuple[float, ...], off: tuple[float, ...], verification: str) -> Model:
    curves = (
        Weibull(features=(feature("temp_air"),), side=side, threshold=threshold, scale=scale, shape=shape)
        for side, (threshold, scale, shape) in (("above", on), ("below", off))
    )
    return Model(
        name=name,
        device="cooling",
        rules=[transition(action, 1, curve) for action, curve in zip(("on", "off"), curves, strict=True)],
        provenance=Provenance(
            citation=f"Ren, Yan and Wang 2014, Building and Environment 81:172 ({room})",
            population="Chinese dwellings",
            verification=verification,
        ),
    )


def models() -> list[Model]:
    agreed = "Two implementations agree on switching on; switching off is read from one."
    doubtful = ONE_SOURCE + " Doubtful: it switches off far faster than on."
    heaters = (("uk", "UK", 5.28, -0.514), ("europe", "Europe", 2.72, -0.32), ("pakistan", "Pakistan", 2.73, -0.345))
    return [
        _kaspar(),
        *_fabi(),
        _ren("ren-2014-cooling", "living room", (27.75, 15.87, 2.22), (30.25, 152.88, 1.3), agreed),
        _ren("ren-2014-cooling-bedroom", "bedroom", (28.75, 42.86, 1.8), (31.25, 13.34, 1.73), doubtful),
        *(
            state_model(f"nicol-2001-heater-{name}", "heater", logistic(intercept, temp_outdoor=slope), NICOL, place)
            for name, place, intercept, slope in heaters
        ),
    ]
