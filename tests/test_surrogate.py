"""Surrogates of heating: the shipped one against EnergyPlus, a study's, and the paper's pipeline."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import mahalanobis
from scipy.stats import chi2
from support import CHICAGO, KOREAN, cli, cli_json

import occusim
from occusim.learn.networks import fit_marquardt
from occusim.surrogate import heat_balance
from occusim.surrogate.climate import MONTH_STARTS_H
from occusim.surrogate.houses import NUMBERS, read_houses
from occusim.surrogate.paper import mahalanobis_outliers
from occusim.surrogate.runs import sample_houses
from occusim.surrogate.schedules import fixed_schedules

CLIMATE = occusim.Climate.read(CHICAGO)
STANDARD = {"Heated area": 44.52, "Wall area": 56.09, "Window area": 8.05, "Window U": 5.84, "Year": 1980}


def stock(count, seed=0):
    houses = sample_houses(count, np.random.default_rng(seed)).drop(columns="household")
    return houses.assign(structure=np.where(houses.pop("heavy"), "heavy", "light"))


def standard(**changes):
    return occusim.predict_heating(pd.DataFrame([STANDARD | changes]), CLIMATE)


def test_the_standard_house_against_energyplus():
    simulated = occusim.run(KOREAN, CHICAGO).baseline.series["heating_kwh"]
    found = occusim.predict_heating(occusim.KoreanHouse(), CHICAGO, hourly=True)
    result = occusim.validate(simulated, pd.Series(found.hourly_kwh[0], simulated.index[::6], name="heating_kwh"))
    assert result.monthly.cv_rmse_pct < 3 and result.hourly.cv_rmse_pct < 10
    assert standard().heating_kwh == pytest.approx(found.heating_kwh) and found.outside[0] == ""


@pytest.mark.parametrize("scenario", [None, "home"])
def test_hours_months_and_years_add_up_and_none_is_negative(scenario):
    houses, miami = stock(12), occusim.bundled_weather("Miami")
    found = occusim.predict_heating(houses, miami, hourly=True, scenario=scenario)
    assert np.add.reduceat(found.hourly_kwh.astype(float), MONTH_STARTS_H, axis=1) == pytest.approx(
        found.monthly_kwh, rel=1e-5, abs=1e-6
    )
    assert found.monthly_kwh.sum(axis=1) == pytest.approx(found.heating_kwh) and found.hourly_kwh.min() >= 0
    assert (found.low_kwh <= found.heating_kwh).all() and found.low_kwh.min() >= 0
    assert occusim.predict_heating(houses[:5], miami, scenario=scenario).heating_kwh == pytest.approx(
        found.heating_kwh[:5], rel=1e-5, abs=1e-3
    )


@given(
    st.integers(0, 1000),
    st.sampled_from(["wall_u", "roof_u", "window_u", "door_u", "floor_u", "setpoint_c"]),
    st.floats(0.7, 1),
)
def test_insulation_or_a_lower_setpoint_never_adds_more_than_the_error(seed, name, factor):
    houses = stock(100, seed)
    before = occusim.predict_heating(houses, CLIMATE)
    after = occusim.predict_heating(
        houses.assign(**{name: (houses[name] * factor).clip(lower=houses[name].min())}), CLIMATE
    )
    assert (after.heating_kwh <= before.high_kwh).all()


@given(st.integers(0, 1000))
def test_any_house_that_the_template_allows_gets_finite_heating(seed):
    random = np.random.default_rng(seed)
    limits = {name: occusim.KoreanHouse.model_fields[name].metadata for name in NUMBERS}
    corners = pd.DataFrame({name: random.choice([low.ge, high.le], 2) for name, (low, high) in limits.items()})
    corners["structure"] = ["heavy", "light"]
    for schedules in ({}, {"setpoint_c": np.where(np.arange(8760) % 48 < 24, -60, 40)}):
        found = occusim.predict_heating(corners, CLIMATE, hourly=True, **schedules)
        assert np.isfinite(found.hourly_kwh).all() and np.isfinite(found.high_kwh).all() and all(found.outside)


def test_the_heat_balance_alone_is_near_energyplus():
    simulated = occusim.run(KOREAN, CHICAGO).baseline.series["heating_demand_kwh"].resample("h").sum()
    houses, series = read_houses(occusim.KoreanHouse())[0], np.empty((heat_balance.SERIES, 8760))
    heat_balance.simulate_hours(houses.to_numpy()[0].copy(), CLIMATE.hours, next(fixed_schedules(houses)), series)
    assert occusim.guideline14(simulated, series[heat_balance.HEATING] / 1000, "hourly").cv_rmse_pct < 3


def test_own_schedules():
    house, night = occusim.KoreanHouse(), np.where(np.arange(8760) % 24 < 6, 15, 20)
    fixed, flat, set_back = (
        occusim.predict_heating(house, CLIMATE, setpoint_c=s).heating_kwh[0] for s in (None, night * 0 + 20, night)
    )
    assert flat == pytest.approx(fixed, rel=0.015) and 0.85 * flat < set_back < 0.97 * flat
    with pytest.raises(occusim.InputError, match="8,760"):
        occusim.predict_heating(house, CLIMATE, gains_w=np.zeros(24))


def test_a_short_climate_or_schedule_never_reaches_compiled_code():
    with pytest.raises(occusim.InputError, match="one whole year"):
        occusim.Climate(CLIMATE.hours[:, :-24], CLIMATE.latitude, CLIMATE.daylight)
    houses = read_houses(occusim.KoreanHouse())[0]
    hourly = next(fixed_schedules(houses))._replace(setpoint_c=np.full(8760, 20.0))
    with pytest.raises(occusim.InputError, match="52,560 values"):
        occusim.load_surrogate().predict(houses, CLIMATE, [hourly])


def test_houses_keep_their_names_and_may_be_in_other_units(tmp_path):
    imperial = {
        "Wall U [Btu/h·ft²·°F]": 0.1,
        "Roof area (sq. ft)": 500,
        "Ceiling height [ft]": 8,
        "Roof U (W/(m2.K))": 1,
    }
    pd.DataFrame([{"ID": "A7"} | STANDARD | imperial]).to_csv(tmp_path / "h.csv", index=False)
    found = occusim.predict_heating(tmp_path / "h.csv", CLIMATE, hourly=True, out=tmp_path / "out")
    metric = standard(wall_u=0.5678263, roof_area=46.4515, ceiling_height_m=2.4384, roof_u=1)
    assert found.heating_kwh == pytest.approx(metric.heating_kwh) and list(metric.table().index) == [0]
    for table in (pd.read_csv(tmp_path / "out" / "heating.csv"), pd.read_parquet(tmp_path / "out" / "hourly.parquet")):
        assert set(table["house"]) == {"A7"}


def test_a_larger_template_keeps_its_roof_and_floor_over_the_plan():
    assert occusim.KoreanHouse(heated_area=120).roof_area == 120
    flat = occusim.KoreanHouse(roof_area=0).changed({"heated_area": 90})
    assert (flat.roof_area, flat.floor_area) == (0, 90)


def test_an_efficiency_is_read_as_a_share_or_a_percentage():
    assert (
        standard(Efficiency=0.8).heating_kwh
        == standard(Efficiency=80).heating_kwh
        == standard(**{"Efficiency [%]": 0.8}).heating_kwh
    )
    assert standard(Efficiency=100).heating_kwh == pytest.approx(0.8 * standard().heating_kwh)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"Wall area": -56}, "row 1: wall_area must be from 1 to 10000, got -56"),
        ({"Efficiency": 8}, "boiler_efficiency must be"),
        ({"Year": None}, "wall_u is missing. Give it, or the year"),
        ({"Year": 80}, "four digits"),
        ({"Door area [%]": 5}, "needs a unit that converts to m2"),
        ({"Equipment [kW]": 0.005}, "needs a unit that converts to W/m2"),
        ({"Orientation": "up"}, "compass point"),
    ],
)
def test_impossible_houses_are_refused(changes, message):
    with pytest.raises(occusim.InputError, match=message):
        standard(**changes)


def test_houses_and_climates_outside_the_training_range_are_marked(tmp_path):
    assert standard(ACH=5, **{"Wall U": 3}).outside[0] == "wall_u, air_changes_per_h"
    lines = CHICAGO.read_text().split("\n")
    (tmp_path / "pole.epw").write_text("\n".join([lines[0].replace("41.98", "78.2"), *lines[1:]]))
    assert occusim.predict_heating(occusim.KoreanHouse(), tmp_path / "pole.epw").outside[0] == "latitude_deg"


def test_command_on_the_surveyed_houses_needs_no_torch(data, tmp_path):
    houses, seoul = data / "buildings" / "korean_old_houses.csv", next((data / "weather").glob("KOR*"))
    found = cli_json("surrogate", "predict", houses, "--weather", seoul, "--hourly", "--out", tmp_path / "out")
    assert len(found["heating_kwh"]) == 35 and not any(found["outside"])
    assert (
        np.corrcoef(found["heating_kwh"], occusim.read_table(houses, ["Heating energy"], decimal=".").iloc[:, 0])[0, 1]
        > 0.9
    )
    assert pd.read_parquet(tmp_path / "out" / "hourly.parquet")["heating_kwh"].astype(float).sum() == pytest.approx(
        sum(found["heating_kwh"])
    )
    code = (
        f"import sys, occusim; occusim.predict_heating({str(houses)!r}, {str(seoul)!r}); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_validate_command_runs_fresh_houses_and_lists_the_worst_first(tmp_path):
    checked = cli(
        "surrogate", "validate", "--houses", 6, "--seed", 11, "--weather", CHICAGO, "--out", tmp_path, "--json"
    )
    found, houses = json.loads(checked.stdout), pd.read_csv(tmp_path / "houses.csv")
    assert (
        found["annual"]["cv_rmse_pct"] < 3
        and houses["monthly_cv_rmse_pct"].median() < 3
        and houses["hourly_passed"].all()
    )
    assert found["monthly"]["pass_share"] == pytest.approx(houses["monthly_passed"].mean())
    assert checked.returncode == (not houses["monthly_passed"].all())
    assert houses["schedules"].value_counts().to_dict() == {"fixed": 3, "household": 3}
    nearness = houses.filter(like="_pct").abs().div([15, 5, 30, 10]).max(axis=1)
    assert nearness.is_monotonic_decreasing and houses["hourly_cv_rmse_pct"].min() > 0


@pytest.mark.parametrize("rows", [20, 400], ids=["fewer rows than weights", "more"])
def test_marquardt_finds_the_ridge_solution_and_a_curve(rows):
    x = np.random.default_rng(0).uniform(-1, 1, (rows, 30))
    x[:2] = [[-1], [1]]
    y, design = x[:, :2] @ [[1.0, 0.5], [-2, 0]] + np.sin(9 * x[:, 2:3]), np.column_stack([x, np.ones(rows)])
    ridge = np.linalg.solve(design.T @ design + 0.5 * np.eye(31), design.T @ y)
    assert fit_marquardt(x, y, [], decay=0.5)(x) == pytest.approx(design @ ridge, abs=2e-3)
    curve = np.sin(3 * x[:, :1])
    assert fit_marquardt(x[:, :1], curve, [(4, "tanh"), (3, "logistic")], epochs=150)(x[:, :1]) == pytest.approx(
        curve, abs=0.02
    )


def test_outliers_agree_with_scipy_and_ignore_a_collinear_column():
    x = np.random.default_rng(0).standard_t(5, (300, 3)) @ [[1, 0.5, 0], [0, 1, 0], [0, 3, 9]]
    expected = [mahalanobis(row, x.mean(axis=0), np.linalg.inv(np.cov(x.T))) ** 2 > chi2.ppf(0.975, 3) for row in x]
    assert mahalanobis_outliers(np.column_stack([x, x[:, 0] + x[:, 1]])).tolist() == expected and any(expected)


def test_pipeline_cleans_ranks_and_fits_a_synthetic_table(tmp_path):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.uniform(1, 3, (400, 3)), columns=["Wall area", "Wall U", "Noise"]).assign(
        Kind=random.choice(["a", "b"], 400)
    )
    rows["Heat"] = 100 * rows["Wall area"] * rows["Wall U"] + 60 * (rows["Kind"] == "a")
    rows.loc[0, "Wall area"], rows.loc[1, "Wall U"], rows.loc[2, "Noise"] = -1, np.nan, 40
    rows.to_csv(tmp_path / "t.csv", index_label="Number")
    fit = occusim.fit_building_table(
        tmp_path / "t.csv", "heat", layers=[1, 2], neurons=[6], repeats=1, out=tmp_path / "out"
    )
    assert list(fit.rows.values()) == [400, 1, 1, 1, 278, 59, 60] and list(fit.correlations.index[2:]) == [
        "Kind",
        "Noise",
    ]
    assert fit.scores["r2"]["network"] > 0.999 > fit.scores["r2"]["linear"] and len(fit.subsets) == 4
    found = occusim.predict_heating(rows[3:], model=tmp_path / "out" / "model.json")
    assert found.heating_kwh == pytest.approx(rows["Heat"][3:].to_numpy(), rel=0.05)


def test_preset_is_the_papers_network_on_its_inputs():
    houses = stock(60).assign(Completed=np.arange(60) + 1950)
    fit = occusim.fit_building_table(
        houses.assign(kwh=occusim.predict_heating(houses, CLIMATE).heating_kwh + 1), "kwh", preset=True, repeats=1
    )
    assert [len(layer.biases) for layer in fit.model.network.layers] == [22] * 5 + [1] and fit.model.network.shape == (
        11,
        1,
    )
    assert "Completed" in fit.model.inputs and "door_area" not in fit.model.inputs


@pytest.mark.slow
def test_pipeline_on_the_enb2012_workbook(data, tmp_path):
    options = ["--target", "Y1", "--features", "X1,X2,X3,X4,X5,X6,X7,X8"]
    found = cli_json("surrogate", "fit", data / "buildings" / "ENB2012_data.xlsx", *options, "--out", tmp_path)
    print(found["scores"])
    assert found["scores"]["network"]["r2"] > 0.99 > found["scores"]["linear"]["r2"]


@pytest.mark.slow
def test_surrogate_of_a_study_is_checked_on_fresh_runs(tmp_path):
    insulation = "Material:NoMass/Wall Insulation/Thermal Resistance"
    spans = {insulation: occusim.Range(low=0.5, high=5, log=True), "Building/*/North Axis": [0, 90]}
    study = occusim.Study(model=KOREAN, weather=CHICAGO, scenarios="home", parameters=spans, runs=24)
    occusim.run_study(study, tmp_path / "study")
    assert (
        cli_json("surrogate", "train", tmp_path / "study", "--out", tmp_path / "fit")["scores"]["network"][
            "cv_rmse_pct"
        ]
        < 5
    )
    model = ["--model", tmp_path / "fit" / "model.json"]
    checked = cli(
        "surrogate",
        "validate",
        "--houses",
        12,
        *model,
        "--study",
        tmp_path / "study",
        "--out",
        tmp_path / "check",
        "--json",
    )
    found = json.loads(checked.stdout)
    assert checked.returncode == (found["monthly"]["pass_share"] < 0.9)
    assert found["annual"]["n"] == 12 and found["annual"]["cv_rmse_pct"] < 5
    pd.DataFrame({insulation: [1, 4, 9], "Building/*/North Axis": 0}).to_csv(tmp_path / "new.csv", index=False)
    new = cli_json("surrogate", "predict", tmp_path / "new.csv", *model)
    assert new["heating_kwh"][0] > new["heating_kwh"][1] and new["outside"] == ["", "", insulation]
    assert cli("surrogate", "validate", "--houses", 12, *model, "--out", tmp_path / "no").returncode == 2


@pytest.mark.slow
def test_the_build_command_makes_a_working_surrogate(tmp_path):
    occusim.build_surrogate(tmp_path, houses=128)
    small, shipped = (
        occusim.predict_heating(stock(50), CLIMATE, model=model).heating_kwh
        for model in (tmp_path / "model.json", None)
    )
    assert occusim.guideline14(shipped, small).cv_rmse_pct < 6
