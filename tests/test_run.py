"""Whole runs in the real engine."""

import hashlib
import json
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from support import (
    CHICAGO,
    FAMILY,
    KOREAN,
    SMALL_OFFICE,
    cli,
    cli_json,
    home,
    load,
    meter_kwh,
    plain_energyplus,
    query,
    report_variable,
    save,
    sizes,
    variable,
    warnings_of,
)

import occusim
from occusim import AsModelled, Controller, InputError, Model, Scenario
from occusim.models.model import Rule
from occusim.models.published.rules import logistic


def test_with_every_behaviour_off_energy_equals_plain_energyplus(tmp_path):
    idf = save(load(SMALL_OFFICE), tmp_path)
    plain = plain_energyplus(idf, tmp_path / "plain")
    result = occusim.run(idf, CHICAGO, scenario=Scenario(as_modelled=AsModelled(people=False)))
    for run in (result.baseline, result.occupants):
        assert run.electricity_kwh == pytest.approx(meter_kwh(plain, "Electricity:Facility"), rel=1e-9)
        heating = meter_kwh(plain, "Heating:NaturalGas") + meter_kwh(plain, "Heating:Electricity")
        assert run.heating_kwh == pytest.approx(heating, rel=1e-9)
        assert run.heating_kwh > 100


def test_what_we_add_changes_neither_sizes_nor_the_baseline(tmp_path):
    idf = save(load(SMALL_OFFICE, (7, 10), (7, 14)), tmp_path)
    result = occusim.run(idf, CHICAGO, scenario="office", out=tmp_path / "out")
    plain = plain_energyplus(idf, tmp_path / "plain")
    idle = plain_energyplus(result.occupants.energyplus_dir / "in.idf", tmp_path / "idle")
    assert len(sizes(plain)) > 50
    assert sizes(result.occupants.energyplus_dir) == sizes(plain)
    assert meter_kwh(idle, "Electricity:Facility") == pytest.approx(meter_kwh(plain, "Electricity:Facility"), rel=1e-9)
    assert result.occupants.electricity_kwh != pytest.approx(result.baseline.electricity_kwh, rel=1e-3)
    for action in ("window_open", "blind_down", "lights_on"):
        assert result.occupants.zones[action].any(axis=None)
    assert warnings_of(result) == []


def test_directions(tmp_path):
    idf = save(load(KOREAN), tmp_path)
    eager = Model(name="eager", device="windows", rules=[Rule(kind="arrival", action="on", predictor=logistic(5))])

    def heating(awake=20, away=20, **settings):
        scenario = home(setpoints={"awake": awake, "asleep": awake, "away": away}, **settings)
        return occusim.run(idf, CHICAGO, scenario=scenario).occupants.heating_kwh

    usual = heating()
    assert heating(windows=eager) > 1.1 * usual
    assert heating(awake=18, away=18) < 0.95 * usual
    assert heating(away=15, size=0) < heating(away=15, household="working") < 0.99 * usual


def test_blinds_cut_the_sun_and_cooling_cools(tmp_path):
    document = load(FAMILY, (7, 10), (7, 23))
    report_variable(document, "Surface Window Transmitted Solar Radiation Rate", "Living Room West Window South")
    result = occusim.run(save(document, tmp_path), CHICAGO, scenario="home", seed=1, out=tmp_path / "out")
    before, after = (
        variable(run.energyplus_dir, "Surface Window Transmitted Solar Radiation Rate", "Living Room West Window South")
        for run in (result.baseline, result.occupants)
    )
    zones = result.occupants.zones.xs("Living Room", axis=1, level="zone")
    assert after[zones["blind_down"] == 1].sum() < 0.3 * before[zones["blind_down"] == 1].sum()
    assert not result.occupants.series["cooling_kwh"][zones["cooling_on"] == 0].any()
    assert result.occupants.series["cooling_kwh"][zones["cooling_on"] == 1].sum() > 5


def plausibility(seed):
    result = occusim.run(FAMILY, CHICAGO, scenario="home", seed=seed)
    zones, months = result.occupants.zones, result.occupants.zones.index.month
    volumes = pd.Series({zone.name: zone.floor_area_m2 for zone in occusim.inspect(FAMILY)})
    winter = zones[months.isin([12, 1, 2])]
    everyone = zones["people"].sum(axis=1)
    assert everyone.max() == pytest.approx(4)
    # Between 03:00 and 04:00 the whole family is in bed, or the whole family is on holiday.
    assert set(everyone[everyone.index.hour == 3].round(6)) <= {0, 4}
    assert warnings_of(result) == []
    living = zones["temp_operative", "Living Room"]
    in_use, heated = zones["people", "Living Room"] > 0, ~months.isin([5, 6, 7, 8, 9])
    return {
        "heating": result.occupants.heating_kwh / result.baseline.heating_kwh,
        "winter_ach": winter["ventilation_ach"].mean() @ volumes / volumes.sum(),
        "living_heated": living[in_use & heated].mean(),
        "living_year": living[in_use].mean(),
    }


@pytest.mark.slow
def test_thirty_households_are_plausible():
    table = pd.DataFrame([plausibility(seed) for seed in range(30)])
    print(table.describe())
    assert 0.7 < table["heating"].median() < 1.4
    assert table["heating"].std() > 0.05
    assert table["winter_ach"].max() < 0.5
    assert 18 < table["living_year"].mean() < 23
    assert table["living_heated"].between(18, 23).all()


def test_the_same_seed_gives_the_same_bytes_and_inputs_are_untouched(tmp_path):
    (tmp_path / "in put 집").mkdir()
    idf = save(load(FAMILY, (5, 1), (5, 14)), tmp_path / "in put 집")
    before = idf.read_bytes()
    summaries = [
        cli_json("run", idf, "--weather", CHICAGO, "--scenario", "home", "--seed", seed, "--out", tmp_path / name)
        for name, seed in (("a", 7), ("b 결과", 7), ("c", 8))
    ]
    first, second, third = ((tmp_path / name / "occupants.csv").read_bytes() for name in ("a", "b 결과", "c"))
    assert first == second != third
    assert summaries[0]["occupants"]["heating_kwh"] == summaries[1]["occupants"]["heating_kwh"]
    assert idf.read_bytes() == before
    assert list(idf.parent.iterdir()) == [idf]
    stored = json.loads((tmp_path / "a" / "run.json").read_text())
    assert (stored["seed"], stored["versions"]["energyplus"]) == (7, "25.2.0")
    assert stored["inputs"]["model"]["sha256"] == hashlib.sha256(before).hexdigest()
    table = pd.read_csv(tmp_path / "a" / "occupants.csv", index_col="time")
    assert (len(table), table.index[0]) == (14 * 24, "2017-05-01 00:00")
    assert table["electricity_kwh"].sum() == pytest.approx(stored["occupants"]["electricity_kwh"], rel=1e-5)


def test_demo(tmp_path):
    summary = cli_json("demo", cwd=tmp_path)
    for run in (summary["baseline"], summary["occupants"]):
        assert run["heating_kwh"] == pytest.approx(run["heating_demand_kwh"] / 0.9, rel=0.01)
        assert run["electricity_kwh"] > 0 < run["simulation_s"]
        assert run["energyplus_dir"].startswith(str(tmp_path.resolve() / "occusim-demo"))
    page = (tmp_path / "occusim-demo" / "report.html").read_text(encoding="utf-8")
    for expected in ("Heating bought by month", "Hours too cold", "Windows open", "Coldest week", "Warmest week"):
        assert expected in page
    assert 'src="http' not in page and "<script" not in page


def test_names_stay_text(tmp_path):
    name = "=<b>거실 $x$ [red]à"
    text = save(load(KOREAN, (1, 1), (1, 1)), tmp_path).read_text(encoding="utf-8")
    (tmp_path / "odd.idf").write_text(text.replace(" House,", f" {name},"), encoding="utf-8")
    result = occusim.run(tmp_path / "odd.idf", CHICAGO, scenario="home", out=tmp_path / "out")
    assert result.occupants.zones["people", name].any()
    assert "<b>" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert f"people: {name}" in pd.read_csv(tmp_path / "out" / "occupants.csv").columns
    assert name in cli("inspect", tmp_path / "odd.idf").stdout


def test_a_design_day_model_runs_its_run_period_and_annual_overrides_it(tmp_path):
    document = load(KOREAN, (3, 1), (3, 2))
    document["SimulationControl"].first().run_simulation_for_weather_file_run_periods = "No"
    result = occusim.run(save(document, tmp_path), CHICAGO)
    assert "design days only" in result.messages[0]
    assert len(result.occupants.series) == 2 * 144
    assert len(occusim.run(tmp_path / "model.idf", CHICAGO, annual=True).occupants.series) == 365 * 144


class Boost:
    def __init__(self):
        self.seen = []

    def __call__(self, time, sensors):
        self.seen.append((time, sensors["temp"]))
        return {"setpoint": np.float32(25) if time.hour == 12 else None}


SETPOINT = {"setpoint": ("Schedule:Constant", "Schedule Value", "Heating Setpoint")}


def test_a_python_controller_acts_beside_the_kernel(tmp_path):
    controller = Controller(Boost(), {"temp": ("Zone Mean Air Temperature", "House")}, SETPOINT)
    result = occusim.run(save(load(KOREAN), tmp_path), CHICAGO, scenario="home", controllers=iter([controller]))
    setpoint = result.occupants.zones["heating_setpoint_c", "House"]
    boosted = setpoint.between_time("12:00", "13:00").index  # The engine frees a schedule one step late.
    assert (setpoint == np.where(setpoint.index.isin(boosted), 25, 20)).all()
    times, temperatures = zip(*result.controllers[0].step.seen, strict=True)
    assert list(times) == list(setpoint.index) and times[0] == datetime(2017, 1, 9)
    assert max(temperatures) == pytest.approx(25, abs=0.1)
    assert result.occupants.zones["lights_on", "House"].any()
    assert any("a Python controller drives its schedule" in message for message in result.messages)


@pytest.mark.parametrize(
    ("controller", "error", "message"),
    [
        (Controller(lambda time, sensors: 1 / (time.hour - 5) and None), ZeroDivisionError, "by zero"),
        (Controller(lambda *_: {"setpoint": np.nan}, actuators=SETPOINT), InputError, "returned nan"),
        (Controller(lambda *_: 21.0, actuators=SETPOINT), InputError, "must return a dict"),
        (Controller(lambda *_: {"other": 1}, actuators=SETPOINT), InputError, "'other'"),
        (Controller(print, sensors={"t": ("Zone Mean Air Temperature", "Attic")}), InputError, "'Attic'"),
        (Controller(print, actuators={"a": ("Lights", "Electricity Rate", "None")}), InputError, "no actuator"),
    ],
)
def test_a_controllers_error_stops_the_run_and_reaches_the_caller(tmp_path, controller, error, message):
    with pytest.raises(error, match=message):
        occusim.run(KOREAN, CHICAGO, controllers=[controller], out=tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_the_korean_house_has_the_papers_areas_and_u_values(tmp_path):
    assert occusim.KoreanHouse().text() == KOREAN.read_text(encoding="utf-8")
    changed = {"door_area": 2, "roof_area": 20, "structure": "light", "wall_u": 0.3, "orientation_deg": 90}
    for name, parameters, roof, wall_u, front in (("paper", {}, 44.52, 1.05, 180), ("other", changed, 20, 0.3, 90)):
        document = load(occusim.write_template("korean-house", tmp_path / f"{name}.idf", **parameters), (1, 1), (1, 1))
        folder = plain_energyplus(save(document, tmp_path), tmp_path / name)
        areas = dict(query(folder, "SELECT ClassName, sum(Area) FROM Surfaces WHERE ExtBoundCond <= 0 GROUP BY 1"))
        expected = {"Wall": 56.09, "Window": 8.05, "Roof": roof, "Floor": 44.52}
        assert {kind: areas[kind] for kind in expected} == pytest.approx(expected, abs=0.01)
        [(conductance,)] = query(folder, "SELECT Uvalue FROM Constructions WHERE Name = 'WALL'")
        assert 1 / (1 / conductance + 0.17) == pytest.approx(wall_u, abs=0.002)
        assert query(folder, "SELECT round(Azimuth) FROM Surfaces WHERE SurfaceName = 'WALL SOUTH'") == [(front,)]
        assert "Severe  **" not in (folder / "eplusout.err").read_text()


def test_our_own_schedules_are_taken_out_before_a_run(tmp_path):
    week = save(load(KOREAN), tmp_path)
    scheduled = occusim.add_schedules(week, weather=CHICAGO, scenario="home", inline=True, out=tmp_path / "s").model
    again, original = (occusim.run(model, CHICAGO, scenario="home") for model in (scheduled, week))
    assert again.occupants.end_uses_kwh == original.occupants.end_uses_kwh and "taken out" in " ".join(again.messages)
