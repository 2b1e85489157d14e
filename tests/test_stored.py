"""Files of each released format open whole, and damaged ones are refused or harmless.

The files in `stored/` hold synthetic data, and are never regenerated.
"""

import json
import shutil
import tomllib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import bare_zone

import occusim
from occusim.models.schema import validated
from occusim.occupants.binding import build_plan
from occusim.occupants.scenario import load_scenario
from occusim.study.cases import make_cases

STORED = Path(__file__).parent / "stored" / "1"
LOADERS = {
    "behaviour.json": occusim.Model.load,
    "presence.json": occusim.PresenceModel.load,
    "comfort-pooled.json": occusim.ComfortModel.load,
    "comfort-fuzzy.json": occusim.ComfortModel.load,
    "appliances.json": occusim.ApplianceModel.load,
    "study-surrogate.json": occusim.load_surrogate,
}
HOUSE_KWH = 12801.5
READINGS = {
    "temp_air": 24,
    "temp_radiant": 23,
    "humidity": 50,
    "temp_outdoor": 15,
    "daylight": 300,
    "rain": 0,
    "sun_direct": 0,
}
READINGS |= {"solar_window": 0, "solar_inside": 0, "illuminance_outdoor": 0}


def within(old, new):
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    return len(old) == len(new) and all(map(within, old, new)) if isinstance(old, list) else old == new


@pytest.mark.parametrize("name", LOADERS)
def test_models_keep_every_value(name):
    assert within(
        json.loads((STORED / name).read_text(encoding="utf-8")), LOADERS[name](STORED / name).model_dump(mode="json")
    )


def test_a_house_surrogate_predicts_as_it_did():
    found = occusim.predict_heating(
        occusim.KoreanHouse(), occusim.bundled_weather(), model=STORED / "house-surrogate.json"
    )
    assert found.heating_kwh[0] == pytest.approx(HOUSE_KWH, rel=1e-4)  # A regression value, as stored.


def test_scenario_and_study_files():
    study = occusim.Study.load(STORED / "study.toml")
    home, office = study.scenarios[1].homes[0], study.scenarios[1].offices[0]
    assert (home.size, home.setpoints[0].asleep, home.comfort.names, home.blinds, office.people_per_room) == (
        3,
        16,
        ("Ana", "Cy"),
        None,
        4,
    )
    assert study.grid == {"structure": ("heavy", "light")} and study.sampled["air_changes_per_h"].log


def test_a_study_opens_and_replays(tmp_path):
    study = occusim.load_study(shutil.copytree(STORED / "study", tmp_path / "study"))
    assert study.completed == 16 and study.runs["heating_kwh"][0] == 160.86491962339272  # As stored.
    assert occusim.replay_run(study.folder, "c1-h1").occupants.heating_kwh > 0


def test_votes_and_links_open(tmp_path):
    survey = occusim.Survey(shutil.copy(STORED / "votes.sqlite", tmp_path))
    assert survey.table()[["person", "slider"]].to_numpy().tolist() == [
        ["Ana", 3],
        ["보라", 7],
        ["Ana", 11],
        ["보라", 15],
    ]
    assert survey.participant(survey.participants()[1].token).room == "Room 2"


def places(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value[:3]) if isinstance(value, list) else ()
    return [path] * bool(path) + [found for key, child in children for found in places(child, (*path, key))]


def damage(stored, data):
    *parents, last = data.draw(st.sampled_from(places(stored)))
    holder = stored
    for key in parents:
        holder = holder[key]
    values = ["delete", None, True, -7, 0, 1e-300, 3, 10**9, 10**30, 1e308, "text", [], [[]], [1], {}, {"a": 1}]
    if (value := data.draw(st.sampled_from(values))) == "delete":
        del holder[last]
    else:
        holder[last] = value
    return stored


def simulate(scenario):
    home, calendar = bare_zone(days=3, hours=[1] * 24, people=2)
    home.equipment = [home.lights[0]]
    plan = build_plan(scenario, [home, bare_zone(days=3, name="Office")[0]], calendar)
    assert np.isfinite(plan.simulate(0, READINGS)[0]).all()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", LOADERS)
@settings(max_examples=150)
@given(data=st.data())
def test_a_damaged_model_is_refused_or_runs(name, data, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(json.dumps(damage(json.loads((STORED / name).read_text(encoding="utf-8")), data)))
    with suppress(occusim.InputError):
        model = LOADERS[name](path)
        if name == "study-surrogate.json":
            occusim.predict_heating(pd.DataFrame({"Material/Structure/Thickness": [0.1]}), model=model)
        elif name == "appliances.json":
            simulate(occusim.Scenario(homes=[occusim.Home(zones=["Room"], appliances=model, lights=False)]))
        else:
            key = {"behaviour": "windows"}.get(path.stem, path.stem.partition("-")[0])
            simulate(occusim.Scenario(offices=[occusim.Office(zones=["Office"], **{key: model})]))


@pytest.mark.parametrize("name", ["scenario.toml", "study.toml"])
@settings(max_examples=150)
@given(data=st.data())
def test_a_damaged_scenario_or_study_file_is_refused_or_works(name, data):
    stored = damage(tomllib.loads((STORED / name).read_text(encoding="utf-8")), data)
    with suppress(occusim.InputError):
        if name == "scenario.toml":
            simulate(validated(occusim.Scenario, stored, name, folder=STORED))
        else:
            study = validated(occusim.Study, stored, name, folder=STORED)
            make_cases(study.model_copy(update={"weather": (occusim.bundled_weather(),)}))


def test_the_undamaged_scenario_runs():
    simulate(load_scenario(STORED / "scenario.toml"))
