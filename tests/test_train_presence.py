"""Fitting presence to logs."""

import numpy as np
import pandas as pd
import pytest
from support import CHICAGO, SMALL_OFFICE, cli, cli_json, load, save

import occusim
from occusim import Home, Households, InputError, PresenceModel

SDU = {"time": "Time", "day": "DayId", "weekday": "Weekday"}


def test_field_logs_beat_independent_draws(data):
    folder = data / "occupancy"
    fits = {"UCI": occusim.train_presence(sorted((folder / "uci").glob("*.txt")), time="date", count="Occupancy")}
    for room in "1234":
        fits[f"SDU {room}"] = occusim.train_presence(
            folder / "sdu" / f"occ_data_room_{room}.csv", count=f"Room {room}", **SDU
        )
    scores = pd.concat({name: fit.scores for name, fit in fits.items()}).unstack()
    print(scores.round(2).to_string(), {name: (fit.training_days, fit.held_out_days) for name, fit in fits.items()})
    ratio = scores["Fitted model"] / scores["Independent draws"]
    assert (ratio[["first_arrival_min", "last_departure_min", "spell_min"]] < 1).all(axis=None)
    assert (ratio["profile_people"] < 1.15).all()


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
    assert hours[hours.index.weekday < 5].mean() == pytest.approx(8, abs=0.3)
    assert hours[hours.index.weekday >= 5].mean() < 0.05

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
    with pytest.raises(InputError, match="--on-change"):
        occusim.train_presence(synthetic_log().set_index("When")["Present"])
