"""Personal comfort models, on synthetic votes with known answers and on the field data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.special import expit
from sklearn import metrics
from sklearn.naive_bayes import GaussianNB
from support import cli, cli_json

import occusim
from occusim.learn.comfort import evaluation, methods, scoring
from occusim.learn.comfort.votes import read_votes
from occusim.models.judges import FuzzyRules
from occusim.tables import Table

NEUTRAL_C = {"Ana": 21.0, "Bo": 23.0, "Cy": 25.0}
WORDS = np.array(["warmer", "no change", "cooler"])


def synthetic_votes(count=90, seed=0):
    random, people = np.random.default_rng(seed), np.repeat(list(NEUTRAL_C), count)
    air = random.uniform(16, 30, len(people))
    felt = air - pd.Series(people).map(NEUTRAL_C) + random.logistic(0, 0.6, len(people))
    times = np.tile(pd.date_range("2024-01-08 09:00", periods=count, freq="5h"), len(NEUTRAL_C))
    columns = {"who": people, "time": times, "Ta": air, "RH": random.uniform(30, 60, len(people))}
    return pd.DataFrame(columns | {"vote": WORDS[1 + (felt > 2) * 1 - (felt < -2)]})


def train(votes, **options):
    return occusim.train_comfort(votes, **({"vote": "vote", "person": "who", "time": "time"} | options))


def test_wang_mendel_gives_the_worked_example():
    rules = FuzzyRules.fit(
        np.array([20.6, 21.2, 23.3, 25.4]), np.array([0.8, 0.2, 0.1, -0.7]), (20, 23, 26), (-1, 0, 1)
    )
    assert rules.votes == (1, 0, -1)
    assert rules.vote(np.array([22, 24.5, 23])) == pytest.approx([0.3333, -0.5, 0], abs=1e-4)


@given(st.integers(0, 1000), st.sampled_from([3, 7]))
def test_scores_match_scikit_learn(seed, classes):
    random = np.random.default_rng(seed)
    y, chances = (
        np.append(np.arange(classes), random.integers(classes, size=40)),
        random.integers(1, 5, (40 + classes, classes)),
    )
    chances = chances / chances.sum(axis=1, keepdims=True)  # With many ties.
    ours, said = scoring.person_scores(y, chances), chances.argmax(axis=1)
    assert ours["auc"] == pytest.approx(metrics.roc_auc_score(y, chances, multi_class="ovr"))
    assert ours["log_loss"] == pytest.approx(metrics.log_loss(y, chances))
    theirs = metrics.precision_recall_fscore_support(y, said, average="macro", zero_division=0)[:3]
    assert (ours["precision"], ours["recall"], ours["f1"]) == pytest.approx(theirs)


def test_naive_bayes_matches_scikit_learn_on_many_votes():
    random = np.random.default_rng(0)
    y = random.integers(3, size=6000)
    x = random.normal(y[:, None] * [1, 0.3], 1 + y[:, None] / 2)
    ours = methods.PERSONAL["naive-bayes"].fit(methods.Task(x, y, 3, 0, 0)).chances(x)
    assert ours == pytest.approx(GaussianNB().fit(x, y).predict_proba(x), abs=0.005)


@pytest.mark.parametrize("method", evaluation.METHODS)
def test_each_method_finds_each_persons_zone_and_is_stored_whole(method, tmp_path):
    votes = synthetic_votes()
    votes = votes[(votes["who"] != "Cy") | (votes["vote"] != "cooler")].reset_index(drop=True)
    read = read_votes(
        Table.of(votes),
        [],
        vote="vote",
        person="who",
        time="time",
        features=None,
        scale=None,
        units={},
        within_min=1,
        clock={},
    )
    trials, rows = evaluation._Trials(read, np.arange(len(votes)), 0), np.arange(len(votes))
    settings = {"common": 16, "own": 1} if "pooled" in method else methods.PERSONAL[method].grid[0]
    trials.model(method, settings, rows).save(tmp_path / "m.json")
    model, direct = occusim.ComfortModel.load(tmp_path / "m.json"), trials.chances(method, settings, rows, rows)
    for name, own in read.features.groupby(read.person):
        assert model.predict(own, name).to_numpy() == pytest.approx(direct[own.index], abs=1e-5)
    for name in ("Ana", "Bo"):
        found = model.predict({"temp_air": NEUTRAL_C[name] + np.array([-5, 0, 6]), "humidity": 45}, name)
        assert list(found.idxmax(axis=1)) == list(WORDS)


def test_command_scores_later_votes_and_names_a_missing_class(tmp_path):
    votes = synthetic_votes().replace({"Cy": "<i>Cy"}).query("who != '<i>Cy' or vote != 'cooler'")
    votes.sample(frac=1, random_state=0).to_csv(tmp_path / "v.csv", sep=";", decimal=",", index=False)
    options = ["--vote", "Vote", "--person", "WHO", "--time", "time", "--methods", "pooled,naive-bayes"]
    found = cli_json("train", "comfort", tmp_path / "v.csv", *options, "--out", tmp_path / "out")
    assert found["scores"]["best"]["auc"] > 0.9 and found["scores"]["baseline"]["auc"] == 0.5
    assert (
        found["scores"]["best"]["log_loss"]
        < found["scores"]["pmv"]["log_loss"]
        < found["scores"]["baseline"]["log_loss"]
    )
    assert any('Never voted "cooler"' in text and "<i>Cy" in text for text in found["messages"])
    assert "<i>" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_later_votes_have_no_part_in_any_choice():
    votes = synthetic_votes()
    late = votes.groupby("who").cumcount() >= 63
    flipped = votes.assign(
        vote=votes["vote"].mask(late, votes["vote"].replace({"warmer": "cooler", "cooler": "warmer"}))
    )
    honest, other = (train(table, methods=["pooled", "fuzzy"]) for table in (votes, flipped))
    assert (honest.chosen, honest.settings) == (other.chosen, other.settings)
    assert honest.test[WORDS].equals(other.test[WORDS]) and other.scores.loc[other.chosen, "auc"] < 0.5


@pytest.mark.parametrize(
    ("column", "codes"),
    [
        ("therm_pref", (1, 0, -1)),
        ("slider", (11, 10, 7)),
        ("slider", (18, 8, 0)),
        ("thermal_cozie", (9, 10, 11)),
        ("v", ("Prefer Warmer", "NO CHANGE", "Colder")),
    ],
)
def test_every_scale_gives_the_same_classes(column, codes):
    votes = synthetic_votes(20)
    coded = votes.assign(**{column: votes["vote"].map(dict(zip(WORDS, codes, strict=True)))})
    assert train(coded, vote=column, methods=["fuzzy"]).test.equals(train(votes, methods=["fuzzy"]).test)


def test_an_unclear_scale_is_refused():
    votes = synthetic_votes(20)
    with pytest.raises(occusim.InputError, match="leaves their meaning open"):
        train(votes.assign(vote=votes["vote"].map(dict(zip(WORDS, (-1, 0, 1), strict=True)))))


def features_of(votes, logs=(), **options):
    usual = {"features": None, "scale": None, "units": {}, "within_min": 10, "clock": {"timezone": None}}
    tables = [Table.of(log) for log in logs]
    return read_votes(Table.of(votes), tables, vote="vote", person="who", time="time", **usual | options).features


def test_other_units_and_codes_never_pass_for_degrees():
    clean = synthetic_votes()
    fahrenheit = clean.assign(Ta=clean["Ta"] * 1.8 + 32)
    with pytest.raises(occusim.InputError, match=r"row 1: .* in 'Ta' cannot be temp_air.*--unit"):
        features_of(fahrenheit)
    with pytest.raises(occusim.InputError, match="'Tb', which is no column"):
        features_of(fahrenheit, units={"Tb": "F"})
    pd.testing.assert_frame_equal(features_of(fahrenheit, units={"temp_air": "F"}), features_of(clean))
    coded = clean.assign(Ta=clean["Ta"].mask(clean.index < 4, -999))
    pd.testing.assert_frame_equal(features_of(coded), features_of(clean[4:].reset_index(drop=True)))


def test_a_copy_of_the_vote_is_no_feature_and_a_nine_point_scale_no_slider():
    votes = synthetic_votes().rename(columns={"Ta": "Q1"})
    votes["Q2"] = votes["vote"].map({"warmer": 1, "no change": 5, "cooler": 9})
    assert list(features_of(votes)) == ["Q1", "humidity"]
    with pytest.raises(occusim.InputError, match="--scale"):
        features_of(votes.assign(vote=votes["Q2"]))


def test_logs_are_joined_on_one_clock_and_never_across_rooms():
    votes = synthetic_votes()
    expected, log = features_of(votes), votes[["who", "time", "Ta", "RH"]]
    votes, seoul = votes.drop(columns=["Ta", "RH"]), votes["time"].dt.tz_localize("Asia/Seoul")
    in_utc = log.assign(time=seoul.dt.tz_convert("UTC"))
    in_two_columns = log.assign(time=log["time"].dt.time).set_axis(log["time"].dt.date.rename("Date"))
    for cast, logged in (
        (votes.assign(time=seoul), in_utc),
        (votes, in_two_columns.reset_index().iloc[:, [1, 0, 2, 3, 4]]),
    ):
        pd.testing.assert_frame_equal(features_of(cast, [logged]), expected)
    for logs, message in (
        ([in_utc], "in UTC and the other table is not"),
        ([log.drop(columns="who")], "several values of 'Ta' at one time"),
        ([rows.drop(columns="who") for _, rows in log.groupby("who")], "an earlier log have given"),
    ):
        with pytest.raises(occusim.InputError, match=message):
            features_of(votes, logs)


def test_pmv_search_recovers_the_clothing_and_activity_behind_synthetic_votes():
    rows = pd.DataFrame({"temp_air": np.linspace(12, 30, 400), "humidity": 50.0})
    felt = occusim.comfort.pmv(rows["temp_air"], rows["temp_air"], 0.12, 50, 1.3, 1.0)
    y = 1 + (felt > 0.5) * 1 - (felt < -0.5)
    chances, settings = scoring.pmv_baseline(rows, y, rows, 3)
    assert (chances.argmax(axis=1) == y).all() and settings[:2] == pytest.approx([1.0, 1.3])


def test_shipped_model_adapts_vote_by_vote_and_its_people_differ():
    population, room = occusim.shipped_comfort_model(), {"temp_operative": 23, "humidity": 45, "temp_daily_mean": 12}
    model = population
    for _ in range(8):
        model = model.with_votes("me", room, "warmer")
    at_once = population.with_votes("me", room | {"humidity": [45] * 8}, ["warmer"] * 8)
    assert model.predict(room, "me")["warmer"][0] > population.predict(room)["warmer"][0] + 0.3
    assert model.predict(room, "me").to_numpy() == pytest.approx(at_once.predict(room, "me").to_numpy(), abs=0.04)
    drawn, span = population.draw_people(30, seed=1), np.arange(12, 36, 0.25)
    wishes = [drawn.predict(room | {"temp_operative": span}, name) for name in drawn.people]
    assert all(each["warmer"].is_monotonic_decreasing and each["cooler"].is_monotonic_increasing for each in wishes)
    neutral = [span[(each["warmer"] - each["cooler"]).abs().argmin()] for each in wishes]
    assert 21 < np.mean(neutral) < 24 and 1 < np.std(neutral) < 3


def picture(skin, clothing):
    image = np.full((12, 16), 21.0)
    image[1:4, 6:10], image[6:12, 4:12] = skin + np.array([-0.5, 0.5, -0.25, 0.25]), clothing
    return image


REGIONS = {"temp_skin": (7, 10, 2, 4), "temp_clothing": (5, 12, 7, 12)}
SAVERS = {
    "float.tif": lambda image, path: Image.fromarray(image.astype(np.float32)).save(path),
    "centikelvin.tiff": lambda image, path: Image.fromarray(np.round((image + 273.15) * 100).astype(np.uint16)).save(
        path
    ),
    "plain.csv": lambda image, path: np.savetxt(path, image, "%.2f", ","),
    "titled.csv": lambda image, path: path.write_text(
        "File: IR_0001.jpg\n\nFrame 1"
        + "".join(";" + ";".join(f"{v:.2f}".replace(".", ",") for v in row) + "\n" for row in image)
    ),
}


@pytest.mark.parametrize("name", SAVERS)
def test_synthetic_images_give_their_known_means(name, tmp_path):
    SAVERS[name](picture(33.5, 28.25), path := tmp_path / f"20240311-095030 {name}")
    found = occusim.read_thermal_images([path], REGIONS).iloc[0]
    assert found.tolist() == [pd.Timestamp("2024-03-11 09:50:30"), pytest.approx(33.5), pytest.approx(28.25)]
    with pytest.raises(occusim.InputError, match="16 columns and 12 rows"):
        occusim.read_thermal_images([path], {"temp_skin": (1, 17, 1, 2)})


@pytest.mark.parametrize("index", [True, False])
def test_numbered_rows_and_columns_are_no_pixels(index, tmp_path):
    image, path = np.full((12, 16), 22.0), tmp_path / "FLIR0001_2024-03-11_0950.csv"
    image[2:4, 4:7] = 34
    pd.DataFrame(image).to_csv(path, index=index)
    found = occusim.read_thermal_images([path], {"temp_skin": (5, 7, 3, 4)})
    assert found.iloc[0].tolist() == [pd.Timestamp("2024-03-11 09:50"), 34]


def test_log_of_an_8_by_8_array(tmp_path):
    frames = 20 + np.arange(128).reshape(2, 64) / 10
    pd.DataFrame(frames, ["2024-03-11 09:50", "2024-03-11 09:55"]).add_prefix("p").to_csv(
        tmp_path / "a.csv", index_label="time"
    )
    assert occusim.read_thermal_images([tmp_path / "a.csv"], {"temp_skin": (1, 2, 2, 2)})[
        "temp_skin"
    ].tolist() == pytest.approx([20.85, 27.25])


@pytest.mark.parametrize(("driver", "knowing", "blind"), [("clothing", "A", "B"), ("change", "B", "A")])
def test_feature_sets_find_what_drives_synthetic_sensation(driver, knowing, blind, tmp_path):
    random, times = np.random.default_rng(0), pd.date_range("2024-03-11 09:00", periods=150, freq="5min")
    skin, clothing = 33 + np.cumsum(change := random.normal(0, 0.3, 150)), random.normal(28, 1.5, 150)
    (tmp_path / "ir").mkdir()
    for time, *means in zip(times, skin, clothing, strict=True):
        SAVERS["float.tif"](picture(*means), tmp_path / "ir" / f"{time:%Y-%m-%d_%H%M}.tif")
    sensed = cli(
        "sense",
        tmp_path / "ir",
        "--skin",
        "7-10,2-4",
        "--clothing",
        "5-12,7-12",
        "--person",
        "Ana",
        "--out",
        tmp_path / "ir.csv",
    )
    assert sensed.returncode == 0, sensed.stderr
    cause = {"clothing": (clothing - 28) / 1.5, "change": change / 0.3}[driver]
    votes = pd.DataFrame(
        {"who": "ana", "time": times + pd.Timedelta(seconds=40), "TSV": np.round(6 * expit(cause) - 3)}
    )
    logger = pd.DataFrame({"Date Time": times, "Ta": random.normal(23, 1, 150), "RH": random.normal(50, 3, 150)})
    fits = {
        name: train(
            votes, vote="TSV", logs=[logger, tmp_path / "ir.csv"], features=[name], methods=["pooled", "forest"]
        )
        for name in ("base", "A", "B")
    }
    assert (
        fits[knowing].scores.loc["forest", "auc"]
        > 0.9
        > 0.7
        > max(fits[name].scores.loc["forest", "auc"] for name in ("base", blind))
    )
    assert (
        fits[knowing].correlations.iloc[0].abs().idxmax()
        == {"clothing": "temp_clothing", "change": "temp_skin_change"}[driver]
    )


@pytest.mark.slow
def test_liu_votes(data):
    fit = occusim.train_comfort(
        data / "comfort" / "raw_data_Liu.csv.gz", vote="therm_pref", person="ID", time="Vote_time"
    )
    curves = fit.curves.pivot_table("log_loss", "votes", "method").loc[[10, 25, 50]]
    print(fit.chosen, fit.scores.round(3), curves.round(3), sep="\n")
    assert "therm_sens" not in fit.model.inputs
    assert (
        fit.scores.loc[fit.chosen, "auc"] > 0.69
        and fit.scores.loc[fit.chosen, "log_loss"] < fit.scores.loc["vote shares", "log_loss"]
    )
    # At 10 votes, which come from a day or two, it does not beat the unadapted model: see docs/validation.md.
    assert curves.idxmin(axis=1)[[25, 50]].tolist() == ["pooled, adapted"] * 2
    assert curves.drop(columns="pooled, unadapted").idxmin(axis=1)[10] == "pooled, adapted"


def test_votes_given_one_by_one_count_their_day_once():
    model, room = occusim.shipped_comfort_model(), {"temp_operative": 23, "humidity": 45, "temp_daily_mean": 12}
    for time in ("2024-03-11 09:00", "2024-03-11 10:00", "2024-03-12 09:00"):
        model = model.with_votes("me", room, "warmer", time)
    assert (model.people["me"].days, model.people["me"].votes) == (2, 3)
