"""Fitting presence to logs."""

import numpy as np
import pandas as pd
import pytest
from support import CHICAGO, SMALL_OFFICE, cli, cli_json, load, save

import occusim
from occusim import Home, Households, InputError, PresenceModel
from occusim.learn.presence import describe, errors, fit_chain, generate, independent_draws, like
from occusim.learn.presence_log import Days, read_log

SDU = {"time": "Time", "day": "DayId", "weekday": "Weekday"}


@pytest.fixture(scope="module")
def logs(data):
    folder = data / "occupancy"
    sdu = {f"SDU {n}": read_log([folder / "sdu" / f"occ_data_room_{n}.csv"], count=f"Room {n}", **SDU) for n in "1234"}
    return {"UCI": read_log(sorted((folder / "uci").glob("*.txt")), "date", "Occupancy"), **sdu}


def check_against_independent_draws(scores):
    """Over the five logs together. With so few days, single figures go either way."""
    scores = pd.concat(scores).unstack()
    print(scores.round(2).to_string())
    ratio = scores["Fitted model"].mean() / scores["Independent draws"].mean()
    assert (ratio[["first_arrival_min", "last_departure_min", "spell_min"]] < 1).all()
    assert ratio["profile_people"] < 1.1


def test_field_logs_on_their_last_days(logs):
    check_against_independent_draws({name: occusim.train_presence(log).scores for name, log in logs.items()})


def test_field_logs_with_each_quarter_held_out_in_turn(logs):
    scores = {}
    for name, log in logs.items():
        days = Days.of(log)
        whole, quarter = ~np.isnan(days.counts).any(axis=1), 4 * np.arange(len(days)) // len(days)
        folds = []
        for part in range(4):
            training, held_out = days[quarter != part], days[(quarter == part) & whole]
            candidates = {
                "Fitted model": generate(fit_chain(training)),
                "Independent draws": independent_draws(training),
            }
            found = {
                name: errors(describe(held_out), describe(like(made, held_out))) for name, made in candidates.items()
            }
            folds.append(pd.DataFrame(found))
        scores[name] = pd.concat(folds).groupby(level=0, sort=False).mean()
    check_against_independent_draws(scores)


def synthetic_log(days=28):
    """One person, in from about 09:00 to about 17:00 on working days; a row for each change."""
    random = np.random.default_rng(0)
    rows = [(pd.Timestamp("2024-01-01"), 0)]
    for day in pd.bdate_range("2024-01-01", periods=days * 5 // 7):
        rows += [
            (day + pd.Timedelta(minutes=round(random.normal(60 * hour, 20))), count)
            for hour, count in ((9, 1), (17, 0))
        ]
    return pd.DataFrame([*rows, (pd.Timestamp("2024-01-01") + pd.Timedelta(days=days), 0)], columns=["When", "Present"])


def test_from_an_event_log_to_energyplus(tmp_path):
    synthetic_log().to_csv(tmp_path / "log.csv", index=False, sep=";", date_format="%d.%m.%Y %H:%M")
    summary = cli_json(
        "train",
        "presence",
        tmp_path / "log.csv",
        "--time",
        "when",
        "--count",
        "present",
        "--on-change",
        "--out",
        tmp_path / "fit",
    )
    assert summary["scores"]["best"]["spell_min"] < summary["scores"]["baseline"]["spell_min"]
    assert "first arrival" in (tmp_path / "fit" / "report.html").read_text(encoding="utf-8")

    table = Households(3, home=Home(presence=PresenceModel.load(summary["model"])), quantities=["people"]).table()
    hours = table["people"].mean(axis=1).resample("D").mean() * 24
    assert hours[hours.index.day_of_week < 5].mean() == pytest.approx(8, abs=0.3)
    assert hours[hours.index.day_of_week >= 5].mean() < 0.05

    (tmp_path / "s.toml").write_text('[[offices]]\npresence = "fit/model.json"')
    people = occusim.run(save(load(SMALL_OFFICE), tmp_path), CHICAGO, scenario=tmp_path / "s.toml").occupants.zones[
        "people", "Core_ZN"
    ]
    assert (people["2017-01-10 05:00"], people["2017-01-10 13:00"]) == pytest.approx((0, 9), abs=1)


def test_logs_that_cannot_be_used(tmp_path):
    log = synthetic_log().set_index("When")["Present"]
    for series, message in (
        (log[:4], "whole days"),
        (log * 0, "Nobody is ever present"),
        (log.replace(1, -99), "--missing"),
    ):
        with pytest.raises(InputError, match=message):
            occusim.train_presence(series, on_change=True)
    log.to_csv(tmp_path / "log.csv")
    finished = cli(
        "train", "presence", tmp_path / "log.csv", "--time", "When", "--count", "Presnt", "--out", tmp_path / "o"
    )
    assert finished.returncode == 2 and "Did you mean 'Present'" in finished.stderr and not (tmp_path / "o").exists()


def test_an_event_log_is_not_mistaken_for_samples():
    log = synthetic_log().set_index("When")["Present"]
    assert occusim.train_presence(log).model == occusim.train_presence(log, on_change=True).model


def test_two_rooms_or_a_clock_in_utc_are_refused_and_words_are_read():
    times = pd.date_range("2024-01-01", periods=24 * 14, freq="h", name="time")
    log = pd.Series((times.hour // 9 == 1) * 1, times, name="People")
    words = log.map({0: "Unoccupied", 1: "Occupied"})
    assert occusim.train_presence(words, step_min=60).model == occusim.train_presence(log, step_min=60).model
    for table, message in ((pd.concat([log, 20 * log]), "one room at a time"), (log.tz_localize("UTC"), "--timezone")):
        with pytest.raises(occusim.InputError, match=message):
            occusim.train_presence(table.to_frame(), time="time", count="People")
