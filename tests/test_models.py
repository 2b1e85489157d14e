import json

import numpy as np
import pytest

from occusim import Home, InputError, Model, library, published_model, published_models
from occusim.models.published import DUTCH_HABITS
from occusim.models.published.daylight import BULB_RATES
from occusim.occupants.scenario import load_scenario

W2 = {"temp_air": 25, "temp_outdoor": 20, "temp_daily_mean": 18, "rain": 0, "above_ground": 1, "present_min": 60}
W2 |= {"absence_before_min": 600, "absence_after_min": 600}
W5 = {"co2": 1000, "temp_air": 21, "temp_outdoor": 10, "humidity": 45, "sunshine_h": 5, "solar_outdoor": 200}
W6 = {"temp_air": 22, "co2": 1000, "humidity": 45, "temp_daily_mean": 10, "humidity_outdoor": 70}
H1 = {"temp_outdoor": 5, "humidity": 40, "wind_speed": 3, "solar_outdoor": 100}
BRIGHT = {"illuminance_window": 3000, "blind_down": 0, "illuminance_outdoor": 50000}
DIM = {"illuminance_window": 300, "blind_down": 0.5, "illuminance_outdoor": 20000}

# Model, rule, inputs, and the value worked out by hand from the published coefficients.
WORKED = [
    ("rijal-2007-windows", 0, {"temp_operative": 27, "temp_outdoor": 20}, 0.8186),
    ("rijal-2007-windows", 1, {"temp_operative": 27, "temp_outdoor": 20}, 1 - 0.8186),
    *(
        ("haldi-2009-windows", rule, W2, value)
        for rule, value in enumerate((0.0338, 0.008874, 268.0, 0.009832, 0.0153))
    ),
    ("kaspar-2024-thermostat", 3, {"temp_air": 19}, 0.1455),
    ("kaspar-2024-thermostat", 4, {"temp_air": 24}, 0.0299),
    ("kaspar-2024-thermostat", 8, {"temp_air": 17}, 0.1371),
    ("kaspar-2024-thermostat", 9, {"temp_air": 22}, 0.1347),
    ("reinhart-2004-blinds", 1, {"sun_direct": 60}, 1.0),
    ("reinhart-2004-blinds", 1, {"sun_direct": 40}, 0.0),
    ("reinhart-2004-lights", 0, {"illuminance": 100}, 0.3204),
    ("reinhart-2004-lights", 0, {"illuminance": 0}, 1.0),
    ("reinhart-2004-lights", 0, {"illuminance": 700}, 0.0),
    ("reinhart-2004-lights", 1, {"illuminance": 100}, 0.0197),
    ("reinhart-2004-lights", 1, {"illuminance": 500}, 0.0027),
    ("reinhart-2004-lights", 2, {"absence_after_min": 180}, 0.6),
    ("reinhart-2004-lights-sensor", 2, {"absence_after_min": 180}, 0.3),
    *(
        (name, 0, {"temp_outdoor": 20, "temp_air": 25}, value)
        for name, value in {
            "nicol-2001-windows-uk": 0.6748,
            "nicol-2001-windows-europe": 0.4428,
            "nicol-2001-windows-pakistan": 0.2026,
            "haldi-2008-windows-indoor": 0.4651,
            "haldi-2008-windows-outdoor": 0.4651,
            "haldi-2008-blinds-indoor": 0.3219,
            "haldi-2008-blinds-outdoor": 0.3186,
            "herkel-2008-windows-small": 0.5523,
            "herkel-2008-windows-tilted": 0.178,
            "herkel-2008-windows-wide": 0.0794,
            "zhang-2012-windows-any": 0.1182,
            "zhang-2012-windows-north": 0.1213,
            "zhang-2012-windows-east": 0.1279,
            "zhang-2012-windows-south": 0.1625,
            "zhang-2012-windows-west": 0.0855,
            "haldi-2009-windows-state": 0.4734,
            "schweiker-2012-windows": 0.6558,
            "haldi-2009-windows-markov": 0.0118,
        }.items()
    ),
    ("haldi-2009-windows-markov", 1, W2, 0.008244),
    ("nicol-2001-heater-uk", 0, {"temp_outdoor": 10}, 0.5349),
    ("nicol-2001-heater-europe", 0, {"temp_outdoor": 10}, 0.3823),
    ("nicol-2001-heater-pakistan", 0, {"temp_outdoor": 10}, 0.3274),
    ("andersen-2013-windows-group3-bedroom", 2, W5, 0.0316),
    ("andersen-2013-windows-group3-bedroom", 3, W5, 0.0228),
    ("andersen-2013-windows-group3-living", 3, W5, 0.1736),
    ("andersen-2013-windows-group2-bedroom", 0, W5, 0.0215),
    ("andersen-2013-windows-group2-bedroom", 1, W5, 0.1651),
    ("andersen-2013-windows-group2-living", 1, W5, 0.8179),
    ("cali-2016-windows", 4, W6, 0.004505),
    ("cali-2016-windows", 5, W6, 0.0129),
    ("fabi-2013-thermostat-active", 3, H1, 0.006968),
    ("fabi-2013-thermostat-active", 0, H1, 0.004261),
    ("fabi-2013-thermostat-medium", 0, H1, 0.0004674),
    ("fabi-2013-thermostat-medium", 3, H1, 0.002244),
    ("fabi-2013-thermostat-passive", 0, H1, 6.031e-5),
    ("fabi-2013-thermostat-passive", 1, H1, 1.294e-5),
    *(("haldi-2010-blinds", rule, BRIGHT, p) for rule, p in ((0, 0.1057), (2, 0.0145), (6, 0.0821), (8, 0.4621))),
    *(("haldi-2010-blinds", rule, DIM, p) for rule, p in ((1, 0.0361), (3, 0.006373), (7, 0.6805))),
    ("newsham-1994-blinds", 0, {"solar_inside": 300}, 1.0),
    ("hunt-1979-lights", 0, {"illuminance": 100}, 0.3204),
    ("reinhart-2003-lights", 0, {"illuminance": 100}, 0.3923),
    ("gunay-2016-lights", 0, {"illuminance": 100}, 0.6682),
    ("gunay-2016-lights", 1, {"illuminance": 100}, 0.0163),
]


@pytest.mark.parametrize(("name", "rule", "inputs", "expected"), WORKED)
def test_worked_values(name, rule, inputs, expected):
    assert published_model(name).rules[rule].predictor.predict(inputs) == pytest.approx(expected, rel=3e-3)


AIR_CONDITIONERS = {"ren-2014-cooling": (0.1226, 0.0905), "ren-2014-cooling-bedroom": (0.0171, 0.8636)}


@pytest.mark.parametrize(("name", "expected"), AIR_CONDITIONERS.items())
def test_air_conditioner_over_ten_minutes(name, expected):
    on, off = (rule.predictor for rule in published_model(name).rules)
    assert 1 - (1 - on.predict({"temp_air": [30, 27]})) ** 10 == pytest.approx([expected[0], 0], abs=1e-4)
    assert 1 - (1 - off.predict({"temp_air": 26})) ** 10 == pytest.approx(expected[1], abs=1e-4)


def test_every_action_model_has_a_worked_value_and_its_provenance():
    assert {row[0] for row in WORKED} | AIR_CONDITIONERS.keys() == published_models().keys()
    assert all(
        item.provenance.citation and item.provenance.population and item.provenance.verification for item in library()
    )


def test_the_rate_of_a_bulb():
    assert BULB_RATES[2] == pytest.approx(0.01246, abs=1e-5)


@pytest.mark.parametrize(
    "name", ["haldi-2009-windows-state", "andersen-2013-windows-group3-bedroom", "fabi-2013-thermostat-active"]
)
def test_an_unsafe_model_is_refused_with_the_reason(name):
    model = published_model(name)
    with pytest.raises(InputError, match=f"unsafe in a closed loop: {model.unsafe_because}"):
        Home(**{model.device: name})


def test_mean_dutch_setpoint():
    mean = np.average([h["awake"] for h in DUTCH_HABITS], weights=[h["share"] for h in DUTCH_HABITS])
    assert mean == pytest.approx(20.116, abs=1e-3)


@pytest.mark.parametrize("model", published_models().values(), ids=lambda model: model.name)
def test_a_saved_model_opens_unchanged(model, tmp_path):
    model.save(tmp_path / "m.json")
    loaded = Model.load(tmp_path / "m.json")
    assert (loaded.rules, loaded.provenance) == (model.rules, model.provenance)
    assert sorted(loaded.inputs) == model.input_names


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: m.update(version=2), "Upgrade occusim"),
        (lambda m: m["rules"][0]["predictor"]["coefficients"].pop(), "2 features but 1 coefficients"),
        (lambda m: m["rules"][0]["predictor"].update(intercept=float("nan")), "finite"),
        (
            lambda m: m["rules"][0]["predictor"]["features"][0].update(input="temp_operativ"),
            "Did you mean 'temp_operative'",
        ),
        (lambda m: m["rules"][0].update(step_min=None), "step_min"),
        (lambda m: m["inputs"]["temp_outdoor"].update(unit="°F"), "is in °C"),
    ],
)
def test_a_damaged_model_is_refused(damage, message, tmp_path):
    published_model("rijal-2007-windows").save(tmp_path / "m.json")
    stored = json.loads((tmp_path / "m.json").read_text(encoding="utf-8"))
    damage(stored)
    (tmp_path / "m.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=message):
        Model.load(tmp_path / "m.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_scenario_finds_its_model_file_beside_it(tmp_path, encoding):
    published_model("haldi-2009-windows").save(tmp_path / "mine.json")
    text = (
        '[[homes]]\nzones = ["거실"]\nwindows = "mine.json"\nblinds = false\nsetpoints = {awake=21, asleep=17, away=15}'
    )
    (tmp_path / "s.toml").write_text(text, encoding=encoding, newline="\r\n")
    (home,) = load_scenario(tmp_path / "s.toml").homes
    assert (home.zones, home.windows.name, home.blinds, home.setpoints[0].awake) == (
        ("거실",),
        "haldi-2009-windows",
        None,
        21,
    )


def test_all_of_a_scenarios_problems_are_reported_together(tmp_path):
    (tmp_path / "s.toml").write_text(
        '[[homes]]\nwindos = false\nsize = -1\nblinds = "reinhart-2004-lights"\nlights = "rainhart-2004-lights"'
    )
    with pytest.raises(InputError) as error:
        load_scenario(tmp_path / "s.toml")
    for expected in (
        "homes[1].windos: no such setting",
        "homes[1].size",
        "operates lights",
        "Did you mean 'reinhart-2004-lights'",
    ):
        assert expected in str(error.value)


def test_the_python_form_raises_our_error_too():
    with pytest.raises(InputError, match="opening_share"):
        Home(opening_share=20)
    with pytest.raises(InputError, match="Did you mean 'office'"):
        load_scenario("ofice")
