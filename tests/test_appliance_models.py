"""Appliance models: fitting them, and running them alone, in homes and in FMUs."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from fmi_support import Hosted
from support import CHICAGO, KOREAN, home, load, plain_energyplus, report_variable, save, variable

import occusim
from occusim.fmi.generic import ZONE, generic_plan
from occusim.learn.appliances.items import on_above
from occusim.learn.appliances.meters import read_meters
from occusim.models.appliances import SHIPPED, Appliance, Cold, Cycle, shipped_appliance_model
from occusim.occupants.calendar import Calendar
from occusim.tables import Table


def even(minutes, watts):
    return Cycle(minutes=minutes, watts=[watts] * 6)


DAYTIME = [[0.0] * 7 + [rate] * 15 + [0.0] * 2 for rate in (0.06, 0.12)]
KNOWN = occusim.ApplianceModel(
    name="synthetic",
    appliances={
        "Washer": Appliance(starts_per_h=DAYTIME, cycles=[even(60, 500)], standby_w=2, mean_w=25),
        "Dryer": Appliance(
            starts_per_h=np.divide(DAYTIME, 3).tolist(), cycles=[even(40, 2000)], mean_w=30, after={"Washer": 8}
        ),
        "Kettle": Appliance(
            starts_per_h=np.multiply(DAYTIME, 5).tolist(), cycles=[even(2, 2400), even(4, 2400)], mean_w=29
        ),
    },
)


def test_starts_come_at_the_stated_rate():
    kettle = occusim.generate_appliances(KNOWN, days=7 * 600)["Kettle"]
    starts_per_h = np.array([0.3] * 5 + [0.6] * 2)
    expected = (15 * starts_per_h / (1 + starts_per_h * 3 / 60)).mean() * 2400 * 3 / 60 / 24
    assert kettle.mean() == pytest.approx(expected, rel=0.02) and not kettle[kettle.index.hour < 7].any()


def test_fitting_recovers_a_known_model(tmp_path):
    meters = occusim.generate_appliances(KNOWN, days=700, step_min=1)
    occusim.mine(meters, "time", out=tmp_path)
    fitted = occusim.ApplianceModel.load(tmp_path / "model.json").appliances
    assert fitted["Dryer"].after["Washer"] == pytest.approx(8, rel=0.25) and list(fitted["Kettle"].after) == ["Kettle"]
    again = occusim.generate_appliances(tmp_path / "model.json", days=2000, seed=1)
    assert again.mean().to_numpy() == pytest.approx(meters.mean().to_numpy(), rel=0.08)


def test_cold_days_are_fitted_and_then_act_in_a_home():
    times = pd.date_range("2023-01-01", periods=144 * 365, freq="10min", name="time")
    outdoors = 10 - 10 * np.cos(times.day_of_year.to_numpy() / 58)
    heater = 2000.0 * (np.random.default_rng(0).random(len(times)) < np.where(outdoors < 10, 0.03, 0.005))
    model = occusim.mine(pd.DataFrame({"Heater": heater, "T_out": outdoors}, times), "time").model
    cold = model.appliances["Heater"].cold
    assert isinstance(cold, Cold) and cold.factor / cold.otherwise == pytest.approx(6, rel=0.25)
    households = occusim.Households(
        50, home=occusim.Home(appliances=model), quantities=["plug_loads_w"], weather=CHICAGO
    )
    watts = households.table().mean(axis=1)
    assert watts["2017-01"].mean() - watts["2017-07"].mean() == pytest.approx(2000 * (0.03 - 0.005), rel=0.25)


def test_in_homes_energy_is_kept_and_nobody_starts_anything_in_an_empty_house():
    quantities = ["people", "dishwasher_w"]
    table = occusim.Households(200, home=occusim.Home(appliances=SHIPPED), quantities=quantities).table()
    metered = shipped_appliance_model().appliances["Dishwasher"]
    assert table["dishwasher_w"].to_numpy().mean() == pytest.approx(metered.mean_w, rel=0.1)
    running = table["dishwasher_w"].to_numpy() > metered.standby_w + 1
    assert table["people"].to_numpy()[1:][running[1:] & ~running[:-1]].min() > 0


def test_schedules_live_runs_and_an_fmu_all_take_the_model(tmp_path):
    (tmp_path / "s.toml").write_text(f'[[homes]]\nappliances = "{SHIPPED}"\nenergy = "standard"')
    document = load(KOREAN)
    report_variable(document, "Zone Electric Equipment Electricity Rate")
    made = occusim.add_schedules(
        save(document, tmp_path), out=tmp_path / "made", weather=CHICAGO, scenario=tmp_path / "s.toml"
    )
    watts = variable(
        plain_energyplus(made.idf, tmp_path / "plain"), "Zone Electric Equipment Electricity Rate", "House"
    )
    live = occusim.run(document, CHICAGO, scenario=tmp_path / "s.toml").occupants.series["equipment_kwh"].to_numpy()
    assert watts == pytest.approx(6000 * live, rel=1e-3, abs=0.1) and watts.max() > 1000
    scenario = home(equipment="appliances", appliances=KNOWN)
    host, plan = (
        Hosted(occusim.export_fmu(tmp_path / "a.fmu", scenario=scenario).fmu, seed=2),
        generic_plan(scenario, Calendar.regular(days=30))[0],
    )
    found = host.run({"temp_outdoor": np.zeros(4000)}, 4000)[:, host.outputs.index("equipment")]
    assert found == pytest.approx(plan.simulate(2, {"temp_outdoor": 0})[0][:4000, plan.column(ZONE, "equipment")])


@pytest.mark.slow
@pytest.mark.parametrize("house", ["2", "20"])
def test_generated_schedules_against_the_later_refit_months(data, house):
    path = data / "appliances" / f"REFIT_House{house}_1min.csv.gz"
    hourly = read_meters(Table.read(path), "Time", None, (), {}, {}).resampled(pd.Timedelta(hours=1)).loads.dropna()
    cut = hourly.index[len(hourly) * 2 // 3].replace(day=1).normalize()
    found = occusim.mine(path, "Time", end=str(cut))
    names = list(found.model.appliances)
    earlier, later = hourly.loc[: cut - pd.Timedelta(hours=1), names], hourly.loc[cut:, names]
    ours, independent = (
        occusim.generate_appliances(model, days=7000, step_min=60)
        for model in (found.model, occusim.mine(path, "Time", end=str(cut), min_lift=99).model)
    )
    months = (
        hourly[names].groupby(hourly.index.to_period("M")).filter(lambda rows: len(rows) > 240).resample("MS").mean()
    )
    profiles = [table.groupby(table.index.hour).mean() for table in (ours, earlier, later)]
    table = pd.DataFrame(
        {
            "energy error": ours.mean() / later.mean() - 1,
            "to earlier": ours.mean() / earlier.mean() - 1,
            "monthly spread": months.std() / months.mean(),
            "profile r": profiles[0].corrwith(profiles[2]),
            "periods' r": profiles[1].corrwith(profiles[2]),
        }
    )
    limits = earlier.apply(on_above)
    ruled = [
        {found.items["column"][item] for item in a + b} for a, b in found.rules[["premise", "conclusion"]].to_numpy()
    ]
    top = [pair for pair in combinations(names, 2) if set(pair) in ruled]
    lifts = pd.DataFrame(
        {
            label: {(a, b): (on[a] & on[b]).mean() / on[a].mean() / on[b].mean() for a, b in top}
            for label, on in (
                ("earlier", earlier > limits),
                ("later", later > limits),
                ("ours", ours > limits),
                ("independent", independent > limits),
            )
        }
    )
    print(f"Fitted before {cut:%Y-%m}", table.round(3), lifts.round(2), sep="\n")
    assert (table["to earlier"].abs() < 0.06).all() and (table["profile r"] > table["periods' r"] - 0.05).all()
    assert (lifts["ours"] - lifts["later"]).abs().mean() < (lifts["independent"] - lifts["later"]).abs().mean()
    missed = (table["energy error"].abs() > table["monthly spread"].clip(lower=0.15)) | (
        table["profile r"] < table["periods' r"].clip(upper=0.9)
    )
    if missed.any():
        pytest.xfail(f"Short of the aim for {list(table.index[missed])}; see docs/validation.md")
