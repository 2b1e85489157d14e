import json

import numpy as np
import pytest

from occusim import Home, InputError, Model, published_model, published_models
from occusim.occupants.scenario import DUTCH_HABITS, load_scenario

W2 = {"temp_air": 25, "temp_outdoor": 20, "temp_daily_mean": 18, "rain": 0, "above_ground": 1, "present_min": 60}
W2 |= {"absence_before_min": 600, "absence_after_min": 600}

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
]


@pytest.mark.parametrize(("name", "rule", "inputs", "expected"), WORKED)
def test_worked_values(name, rule, inputs, expected):
    assert published_model(name).rules[rule].predictor.predict(inputs) == pytest.approx(expected, rel=2e-3)


def test_air_conditioner_over_ten_minutes():
    on, off = (rule.predictor for rule in published_model("ren-2014-cooling").rules)
    assert 1 - (1 - on.predict({"temp_air": [30, 27]})) ** 10 == pytest.approx([0.1226, 0], abs=1e-4)
    assert 1 - (1 - off.predict({"temp_air": 26})) ** 10 == pytest.approx(0.0905, abs=1e-4)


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
        (lambda m: m["rules"][0]["predictor"]["features"][0].update(input="temp_operativ"), "'temp_operative'"),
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
