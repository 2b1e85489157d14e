"""Training behaviour models. Tables made here are synthetic."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from support import CHICAGO, KOREAN, cli, cli_json, load, save

import occusim
from occusim import InputError, Model, Office, Scenario, train_behaviour
from occusim.learn.columns import recognise
from occusim.learn.methods import METHODS
from occusim.learn.tuning import Problem
from occusim.models.model import Rule
from occusim.models.published.rules import logistic


def survey(rows=600, seed=0):
    """Heaters are on in the cold, and warm their rooms: indoors, the cause looks backwards."""
    random = np.random.default_rng(seed)
    outdoors = random.normal(10, 7, rows)
    on = random.random(rows) < 1 / (1 + np.exp(0.3 * (outdoors - 10)))
    indoors = 16 + 0.1 * outdoors + 3 * on + random.normal(0, 1.5, rows)
    columns = {
        "Ta": indoors,
        "T_out": outdoors,
        "RH": random.uniform(30, 70, rows),
        "age": random.integers(20, 80, rows),
    }
    return pd.DataFrame(columns | {"home": np.arange(rows) % 12, "Heater": on.astype(int)}).round(2)


@pytest.mark.slow
def test_by_default_a_heater_never_comes_on_because_the_room_is_hot(tmp_path):
    survey().to_csv(tmp_path / "survey.csv", index=False)
    summary = cli_json(
        "train",
        "behaviour",
        tmp_path / "survey.csv",
        "--target",
        "heater",
        "--group",
        "home",
        "--out",
        tmp_path / "fit",
    )
    assert summary["scores"]["best"]["log_loss"] < 0.8 * summary["scores"]["baseline"]["log_loss"]
    assert summary["scores"]["best"]["auc"] > 0.8 and summary["scores"]["best"]["accuracy"] > 0.7
    assert summary["scores"].keys() == {*METHODS, "best", "baseline"} and "age" not in summary["inputs"]
    assert any("goes the wrong way with temp_air" in message for message in summary["messages"])
    (rule,) = Model.load(summary["model"]).rules
    chances = rule.predictor.predict(
        {"temp_air": np.arange(10, 30)[:, None], "temp_outdoor": np.arange(-5, 25), "humidity": 50}
    )
    assert (rule.kind, rule.step_min) == ("state", 60) and np.diff(chances, axis=0).max() <= 0
    page = (tmp_path / "fit" / "report.html").read_text(encoding="utf-8")
    assert "svm (can respond the wrong way)" in page and "Confusion matrix" in page and "Std. error" in page

    (tmp_path / "s.toml").write_text('[[homes]]\nheater = "fit/model.json"')
    result = occusim.run(save(load(KOREAN), tmp_path), CHICAGO, scenario=tmp_path / "s.toml")
    assert result.occupants.zones["heater_on", "House"].mean() > 0.4
    assert any("left the range of the model" in message for message in result.messages)


def test_a_method_that_responds_backwards_falls_back_or_is_marked():
    assert train_behaviour(survey(), "Heater", methods=["svm"]).chosen == {"on": "logistic"}
    free = train_behaviour(survey(), "Heater", methods=["logistic"], constrain=False).model
    with pytest.raises(InputError, match="unsafe in a closed loop"):
        occusim.Home(heater=free)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["forest", "xgboost", "svm", "dnn"])
def test_chances_are_calibrated(method):
    table = survey(1100)
    fit = train_behaviour(table, "Heater", features=["T_out"], methods=[method], constrain=False)
    outdoors = np.linspace(2, 18, 9)
    truth = 1 / (1 + np.exp(0.3 * (outdoors - 10)))
    assert np.abs(fit.model.rules[0].predictor.predict({"temp_outdoor": outdoors}) - truth).mean() < 0.06


def test_the_regression_table_equals_statsmodels_and_names_useless_columns():
    table = survey().assign(speed=0.1, above_18=lambda t: t["Ta"] - 18)
    fit = train_behaviour(table, "Heater", features=["Ta", "T_out", "age", "speed", "above_18"], methods=["logistic"])
    ours = fit.regressions["on"]
    theirs = sm.Logit(table["Heater"], sm.add_constant(table[["Ta", "T_out", "age"]])).fit(disp=False)
    assert ours["coefficient"][:4].tolist() == pytest.approx(theirs.params.tolist(), rel=0.01)
    assert ours["std_error"][:4].tolist() == pytest.approx(theirs.bse.tolist(), rel=0.01)
    assert ours["note"].tolist() == ["", "wrong direction", "", "", "constant", "collinear with temp_air"]
    with pytest.raises(InputError, match="needs age, which no simulation supplies"):
        occusim.Home(heater=fit.model)
    assert occusim.Home(heater=fit.model.with_constants(age=40)).heater


@pytest.mark.parametrize("select", ["forward", "backward"])
def test_selection_stays_inside_the_folds(select):
    """With 25 columns of noise, the paper's protocol finds a signal and ours does not."""
    random = np.random.default_rng(1)
    noise = pd.DataFrame(random.normal(size=(80, 25))).add_prefix("x").assign(fan=np.arange(80) % 2)
    options = {"features": ["all"], "methods": ["logistic"], "select": select}
    assert train_behaviour(noise, "fan", **options).scores["auc"]["best"] < 0.6
    assert train_behaviour(noise, "fan", paper=True, **options).scores["accuracy"]["best"] > 0.6
    assert "temp_outdoor" in train_behaviour(survey(), "Heater", **options).model.input_names


@pytest.mark.slow
def test_unseen_groups_are_really_unseen():
    table = survey().assign(Heater=lambda t: t["home"] % 2, Ta=lambda t: 15 + t["home"] + t["Ta"] / 100)
    options = {"features": ["Ta"], "methods": ["forest"], "group": "home", "constrain": False}
    assert train_behaviour(table, "Heater", split="random", **options).scores["auc"]["best"] > 0.95
    assert train_behaviour(table, "Heater", **options).scores["auc"]["best"] < 0.6


def test_a_huge_c_does_not_hang():
    random = np.random.default_rng(0)
    problem = Problem(random.normal(size=(900, 5)), random.random(900) < 0.5, np.zeros(5), np.arange(900) % 3)
    assert np.isfinite(problem.margins(METHODS["svm"], {"C": 1e9, "gamma": 1e-2})).all()


@pytest.mark.slow
def test_h358_windows(data, tmp_path):
    path = data / "actions" / "h358data_2015-2016.csv.gz"
    fit = train_behaviour(
        path, "window_opening", time="datetime", methods=["logistic", "xgboost"], out=tmp_path / "fit"
    )
    print(
        fit.scores.round(4),
        fit.chosen,
        fit.messages,
        fit.replay.totals,
        fit.replay.monthly_share.round(2).T.to_string(),
    )
    assert fit.scores["log_loss"]["best"] < fit.scores["log_loss"]["baseline"]
    totals, monthly = fit.replay.totals, fit.replay.monthly_share
    assert totals["observed"].between(totals["low"], totals["high"]).all()
    assert monthly["observed"].corr(monthly["median"]) > 0.8

    leaky = train_behaviour(path, "window_opening", time="datetime", features=["zetaW9", "Tout"], methods=["logistic"])
    assert "Left out as a copy of the target: zetaW9." in leaky.messages and leaky.model.input_names == ["temp_outdoor"]


@pytest.mark.slow
def test_a_known_controller_is_recovered_from_its_log(tmp_path):
    truth = {"on": (1.5, -0.22, -0.04), "off": (-7.5, 0.22, 0.05)}
    rules = [
        Rule(kind="transition", action=action, step_min=10, predictor=logistic(a, temp_operative=b, temp_outdoor=c))
        for action, (a, b, c) in truth.items()
    ]
    document = load(KOREAN, (1, 1), (12, 31))
    document["People"].first().number_of_people_schedule_name, document["People"].first().number_of_people = "Always", 1
    document["Schedule:Constant"]["Heating Setpoint"].hourly_value = 25

    def year(model, seed):
        others = {"windows": False, "blinds": False, "lights": False, "presence": "as-modelled"}
        return occusim.run(
            document, CHICAGO, scenario=Scenario(offices=[Office(zones=["House"], heater=model, **others)]), seed=seed
        ).occupants

    original = Model(name="known", device="heater", rules=rules)
    logged = year(original, 0)
    log = logged.zones.xs("House", axis=1, level="zone")[["heater_on", "temp_operative"]].join(
        logged.series["temp_outdoor"]
    )
    options = {"time": "time", "features": ["temp_operative", "temp_outdoor"], "methods": ["logistic"]}
    fit = train_behaviour(log, "heater_on", **options)
    for action, table in fit.regressions.items():
        print(table.assign(truth=truth[action]).round(3))
        assert (table["low_95"].lt(list(truth[action])) & table["high_95"].gt(list(truth[action]))).all()

    state = train_behaviour(log, "heater_on", kind="state", constrain=False, **options).model
    assert state.unsafe_because
    models = {"original": original, "learnt": fit.model, "state": state.model_copy(update={"unsafe_because": ""})}
    years = {name: [year(model, seed) for seed in (1, 2)] for name, model in models.items()}
    heating = {name: np.mean([run.heating_kwh for run in runs]) for name, runs in years.items()}
    cold = {name: np.mean([run.too_cold_h for run in runs]) for name, runs in years.items()}
    print(heating, cold)
    assert heating["learnt"] == pytest.approx(heating["original"], rel=0.03)
    assert heating["state"] != pytest.approx(heating["original"], rel=0.03)


DATES = [f"{day:02d}/{month:02d}/2024 12:00" for month in range(1, 11) for day in range(1, 11)]


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        (lambda t: t.assign(Heater=1), [], "is 1 in every row"),
        (lambda t: t[:10], [], "has 10 rows"),
        (lambda t: t.rename(columns={"Heater": "Heatr"}), [], "Did you mean 'Heatr'"),
        (
            lambda t: t.astype({"Ta": object}).assign(Ta=lambda t: t["Ta"].mask(t.index == 4, "broken")),
            [],
            "row 6, column 'Ta': 'broken' is not a number",
        ),
        (lambda t: t.assign(when=DATES), ["--time", "when"], "day first or month first"),
        (lambda t: t.assign(Ta=t["Ta"] * 1.8 + 32), [], "--unit Ta=F"),
        (lambda t: t.assign(Heater=t["Heater"] + 1), [], "--on-value"),
        (lambda t: t, ["--features", "T_ou"], "Did you mean 'T_out'"),
        (lambda t: t[["age", "Heater"]], [], "temp_air=COLUMN"),
    ],
)
def test_bad_data_gets_a_message(tmp_path, edit, options, message):
    edit(survey(100)).to_csv(tmp_path / "t.csv", index=False)
    finished = cli("train", "behaviour", tmp_path / "t.csv", "--target", "Heater", "--out", tmp_path / "out", *options)
    assert finished.returncode == 2 and message in finished.stderr and "Traceback" not in finished.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_fahrenheit_and_words_give_the_same_model():
    table = survey()
    saved = table.assign(T_out=table["T_out"] * 1.8 + 32, Heater=table["Heater"].map({0: "Aus", 1: "An"}))
    fits = (
        train_behaviour(table, "Heater", methods=["logistic"]),
        train_behaviour(saved, "Heater", methods=["logistic"], units={"T_out": "F"}, on_value="an"),
    )
    assert fits[1].predictions["best"].tolist() == pytest.approx(fits[0].predictions["best"].tolist())


def test_the_shipped_heater_runs_and_follows_the_weather():
    def share_on(start, end):
        scenario = Scenario(homes=[occusim.Home(heater="ashrae-db2-heater", holiday_nights=0)])
        zones = occusim.run(load(KOREAN, start, end), CHICAGO, scenario=scenario).occupants.zones
        return zones["heater_on"].mean().item()

    assert share_on((1, 1), (1, 31)) > 2 * share_on((7, 1), (7, 31)) > 0


def test_the_shipped_heater_is_what_its_script_builds(data):
    script = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "build_ashrae_heater.py"))
    built, shipped = script["build"](data / "comfort"), occusim.published_model("ashrae-db2-heater")
    weather = {"temp_outdoor": np.linspace(-10, 40, 11)}
    assert built.provenance == shipped.provenance
    assert built.rules[0].predictor.predict(weather) == pytest.approx(shipped.rules[0].predictor.predict(weather))


def test_a_bracket_may_say_where_a_temperature_is():
    found = recognise(["Temperature (outdoor) [°F]", "Temperature (indoor)"])
    assert found == {"temp_air": ["Temperature (indoor)"], "temp_outdoor": ["Temperature (outdoor) [°F]"]}
