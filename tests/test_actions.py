"""Actions with fixed inputs, from the kernel alone."""

import numpy as np
import pandas as pd
import pytest
from support import bare_zone, home

from occusim import Home, Model, Office, Scenario, published_models
from occusim.kernel.layout import table_of
from occusim.learn.columns import derive
from occusim.models.model import Gate, InputRange, Rule
from occusim.models.published.rules import certain_from, logistic
from occusim.occupants.binding import build_plan

ALWAYS = [1] * 24
WARM = {"temp_air": 28.5, "temp_radiant": 28, "temp_outdoor": 18, "rain": 0, "daylight": 400, "sun_direct": 80}


def simulate(scenario, readings, seed=0, **zone_options):
    zone, calendar = bare_zone(**zone_options)
    plan = build_plan(scenario, [zone], calendar)
    values, block = plan.simulate(seed, {"temp_outdoor": 10} | readings)
    return {output.name: column for output, column in zip(plan.outputs, values.T, strict=True)}, plan, block


def window_only(*rules, **model):
    model = Model(name="test", device="windows", rules=rules, **model)
    office = Office(
        zones=["Room"], windows=model, blinds=False, lights=False, people_per_room=1, presence="as-modelled"
    )
    return Scenario(offices=[office])


@pytest.mark.parametrize("scenario", [Scenario(homes=[Home(zones=["Room"], size=3)]), Scenario(offices=[Office()])])
def test_actions_and_time_on_do_not_depend_on_the_step(scenario):
    figures = []
    for steps_per_hour in (12, 4, 1):
        series, plan, block = simulate(scenario, WARM, steps_per_hour=steps_per_hour, multiplier=10)
        models, actions = np.array([model for _, model in plan.devices]), table_of(block, "device")["actions"]
        names = series.keys() & {"window_open", "blind_down", "lights_on", "cooling_on", "thermostat_offset_k"}
        figures.append({m: actions[models == m].sum() for m in set(models)} | {n: series[n].mean() for n in names})
    assert all(figures[0].values())
    print(max(abs(other[name] / value - 1) for other in figures for name, value in figures[0].items()))
    assert figures[1] == pytest.approx(figures[0], rel=0.1)
    assert figures[2] == pytest.approx(figures[0], rel=0.1)


@pytest.mark.parametrize("steps_per_hour", [12, 1])
def test_transitions_give_the_share_and_rate_of_a_two_state_chain(steps_per_hour):
    rules = [
        Rule(kind="transition", action=a, step_min=10, predictor=logistic(z)) for a, z in (("on", -3), ("off", -1))
    ]
    series, _, block = simulate(window_only(*rules), {}, people=10, hours=ALWAYS, steps_per_hour=steps_per_hour)
    opening, shutting = np.log1p(np.exp([-3, -1])) / 10
    assert series["window_open"].mean() == pytest.approx(opening / (opening + shutting), rel=0.03)
    cycles = 525600 / (1 / opening + 1 / shutting)
    assert table_of(block, "device")["actions"].mean() == pytest.approx(2 * cycles, rel=0.03)


def test_a_duration_has_its_weibull_mean():
    duration = {"type": "weibull_duration", "intercept": np.log(20), "shape": 2}
    opens = Rule(kind="transition", action="on", step_min=60, predictor=logistic(0))
    scenario = window_only(opens, Rule(kind="duration", action="off", predictor=duration))
    series, _, block = simulate(scenario, {}, people=5, hours=ALWAYS, steps_per_hour=1)
    minutes_open = series["window_open"].sum() * 60 / (table_of(block, "device")["actions"].mean() / 2)
    assert minutes_open == pytest.approx(20 * np.sqrt(np.pi) / 2, rel=0.02)


def test_a_state_model_keeps_its_share_and_dwells():
    scenario = window_only(Rule(kind="state", action="on", step_min=120, predictor=logistic(-1)))
    series, _, block = simulate(scenario, {}, people=10, hours=ALWAYS)
    share = 1 / (1 + np.e)
    assert series["window_open"].mean() == pytest.approx(share, rel=0.03)
    assert table_of(block, "device")["actions"].mean() / 365 == pytest.approx(24 * share * (1 - share), rel=0.03)


def test_nobody_acts_while_asleep_or_away_and_windows_are_shut_behind_them():
    series, _, _ = simulate(Scenario(homes=[Home(zones=["Room"], size=1, cooling=False)]), WARM)
    idle = (series["awake"][1:] == 0) & (series["people"][1:] == series["people"][:-1]) & (series["awake"][:-1] == 0)
    for name in ("window_open", "blind_down", "lights_on", "thermostat_offset_k"):
        assert series[name].any()
        assert np.abs(np.diff(series[name])[idle]).max() < 1e-9
    assert not series["window_open"][series["people"] == 0].any()
    assert not series["lights_on"][series["awake"] == 0].any()


def test_office_windows_are_shut_overnight():
    series, _, _ = simulate(Scenario(offices=[Office()]), WARM | {"temp_outdoor": 28})
    by_time = series["window_open"].reshape(365, -1).mean(axis=0)
    assert by_time[15 * 6] > 0.3
    assert by_time[3 * 6] == 0


def test_heating_stays_between_the_frost_floor_and_the_cooling_setpoint():
    scenario = home(zones=["Room"], setpoints={"awake": 30, "asleep": 16, "away": 0})
    heating = simulate(scenario, {})[0]["heating"]
    assert (heating.min(), heating.max()) == pytest.approx((7, 23.5))


def test_a_blind_is_up_or_down_at_each_step_with_the_right_mean():
    series, _, _ = simulate(Scenario(offices=[Office()]), WARM | {"sun_direct": 80.0 * (np.arange(52560) % 144 == 75)})
    assert set(series["blinds"]) == {0, 1}
    assert series["blinds"].sum() == pytest.approx(series["blind_down"].sum(), abs=1)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("temp_operative", 28.25),
        ("temp_running_mean", 18),
        ("temp_comfort", 24.74),
        ("illuminance", 160),
        ("pmv", None),
    ],
)
def test_derived_inputs(name, expected):
    """The PMV is pythermalcomfort's for 0.522 clo, which is the clothing at 18 °C outdoors."""
    if name == "pmv":
        from pythermalcomfort.models import pmv_ppd_iso

        expected = pmv_ppd_iso(28.5, 28, 0.1, 50, 1.2, 10 ** (-0.1635 - 0.0066 * 18), round_output=False).pmv
    for low, opens in ((expected - 0.01, True), (expected + 0.01, False)):
        rule = Rule(kind="transition", action="on", step_min=5, predictor=certain_from(name, low))
        series, _, _ = simulate(window_only(rule), WARM | {"humidity": 50}, days=3)
        assert series["window_open"].any() == opens


@pytest.mark.parametrize(
    "name",
    ["temp_dew_point", "wbgt", "ppd", "set", "temp_clothing", "temp_air_trend", "temp_air_recent", "temp_running_mean"],
)
def test_training_derives_inputs_as_the_kernel_does(name):
    steps = np.arange(5 * 144)
    log = pd.DataFrame(
        {
            "temp_air": 22 + 3 * np.sin(steps / 30),
            "temp_radiant": 21.0,
            "humidity": 45.0,
            "temp_outdoor": 8.0 + steps // 144,
        }
    )
    table = log.assign(time=pd.date_range("2017-01-01", periods=len(log), freq="10min"))
    assert derive(table, name)
    threshold = table[name].quantile(0.6) - 1e-6
    above, below = (
        {"type": "table", "features": [name], "edges": [threshold], "probabilities": p} for p in ((0, 1), (1, 0))
    )
    rules = [
        Rule(kind="transition", action=action, step_min=0.01, predictor=p)
        for action, p in (("on", above), ("off", below))
    ]
    opened = simulate(window_only(*rules), dict(log.items()), people=1, hours=ALWAYS, days=5)[0]["window_open"]
    assert ((opened > 0.5) == (table[name] >= threshold))[36:].all() and 0 < opened.mean() < 0.9


def test_the_running_mean_follows_a_step_in_the_weather():
    outdoor = np.repeat([20.0] + [30.0] * 3, 144)
    comfort = simulate(Scenario(), {"temp_outdoor": outdoor}, days=4)[0]["temp_comfort"][::144]
    assert comfort == pytest.approx(0.33 * np.array([20, 20, 22, 23.6]) + 18.8)


def test_an_input_outside_its_range_is_held_and_counted():
    rule = Rule(
        kind="transition",
        action="on",
        step_min=5,
        predictor=certain_from("temp_air", 27),
        gates=[Gate(input="hour", low=8)],
    )
    series, _, block = simulate(window_only(rule, inputs={"temp_air": InputRange(unit="°C", high=26)}), WARM, days=3)
    assert not series["window_open"].any()
    assert table_of(block, "device")["outside"].sum() > 0


EVERYTHING = WARM | {"humidity": 50, "co2": 1200, "humidity_outdoor": 70, "wind_speed": 3, "solar_outdoor": 300}
EVERYTHING |= {"illuminance_outdoor": 30000, "solar_inside": 300, "temp_air": 30, "temp_outdoor": 14}


@pytest.mark.parametrize(
    "model", [m for m in published_models().values() if not m.unsafe_because], ids=lambda m: m.name
)
def test_every_safe_published_model_acts(model):
    series, _, block = simulate(home(zones=["Room"], size=2, **{model.device: model}), EVERYTHING, days=60)
    assert table_of(block, "device")["actions"].sum() > 0
    assert all(np.isfinite(values).all() for values in series.values())


def test_blinds_travel_part_of_the_way():
    scenario = home(zones=["Room"], size=2, blinds="haldi-2010-blinds")
    down = simulate(scenario, EVERYTHING | {"daylight": 3000})[0]["blind_down"]
    assert (down.min(), down.max()) == pytest.approx((0, 1))
    assert np.mean((down > 0.05) & (down < 0.95)) > 0.2


def test_a_heater_that_is_off_leaves_the_frost_floor():
    series = simulate(home(zones=["Room"], size=2, heater="nicol-2001-heater-uk"), {"temp_outdoor": 10})[0]
    assert series["heating"] == pytest.approx(7 + 13 * series["heater_on"])
    assert 0.3 < series["heater_on"][series["awake"] > 0].mean() < 0.5349
