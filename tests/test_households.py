"""Households with no building model."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import CHICAGO, cli_json

from occusim import Home, Households, InputError, load_time_use
from occusim.energyplus.weather import Weather
from occusim.occupants.calendar import Calendar

# RESNET 301 for 3 bedrooms and 2,000 square feet, with all-LED lamps.
RESNET_KWH = {
    "lighting_w": 538.7,
    "refrigerator_w": 691,
    "cooking_w": 448,
    "dishwasher_w": 132,
    "clothes_washer_w": 99.07,
    "clothes_dryer_w": 737,
    "television_w": 620,
    "plug_loads_w": 1820,
}
COOKING = [8, 8, 8, 8, 8, 15, 23, 39, 46, 46, 46, 54, 62, 46, 39, 54, 76, 134, 114, 58, 39, 31, 23, 15]
LIGHTING_BY_MONTH = [1.19, 1.11, 1.02, 0.93, 0.84, 0.80, 0.82, 0.88, 0.98, 1.07, 1.16, 1.20]


@pytest.fixture(scope="module")
def thousand():
    return Households(1000, seed=1, step_min=60, weather=CHICAGO).table()


def test_mean_energy_is_resnets(thousand):
    annual = pd.DataFrame({name: thousand[name].sum() / 1000 for name in RESNET_KWH})
    annual["all"] = annual.sum(axis=1)
    print(
        pd.DataFrame(
            {"mean": annual.mean(), "ratio": annual.mean() / pd.Series(RESNET_KWH), "cv": annual.std() / annual.mean()}
        ).round(3)
    )
    assert annual.mean().drop("all").to_dict() == pytest.approx(RESNET_KWH, rel=0.05)
    assert 0.2 < annual["all"].std() / annual["all"].mean() < 0.35
    assert thousand["hot_water_l_h"].mean().mean() * 24 == pytest.approx(45 * 2.64, rel=0.05)


def test_daily_and_seasonal_shapes_follow_resnet(thousand):
    cooking = thousand["cooking_w"].mean(axis=1).groupby(thousand.index.hour).mean()
    lighting = thousand["lighting_w"].mean(axis=1).groupby(thousand.index.month).mean()
    assert np.corrcoef(cooking, COOKING)[0, 1] > 0.9
    assert np.corrcoef(lighting, LIGHTING_BY_MONTH)[0, 1] > 0.9


def test_nobody_cooks_in_an_empty_home(thousand):
    fine = Households(5, step_min=1).table()
    for table in (thousand, fine):
        nobody_up = table["awake"].to_numpy() == 0
        assert 0.3 < nobody_up.mean() < 0.7
        for name in ("cooking_w", "television_w", "lighting_w", "hot_water_l_h"):
            assert not table[name].to_numpy()[nobody_up].any()
        assert table.to_numpy().min() >= 0
    starts = np.diff(fine["dishwasher_w"].to_numpy() > 0, axis=0, prepend=False) & (fine["dishwasher_w"].to_numpy() > 0)
    assert (fine["awake"].to_numpy()[starts] > 0).all()


def test_short_events_keep_their_energy_at_any_step():
    fine, coarse = (Households(3, step_min=step).table() for step in (1, 60))
    for name in ("hot_water_l_h", "cooking_w", "people"):
        assert fine[name].astype(float).resample("h").mean().to_numpy() == pytest.approx(
            coarse[name].to_numpy(), rel=1e-4, abs=1e-3
        )


def test_en_16798():
    table = Households(400, home=Home(standard="en-16798-apartment"), floor_area_m2=85, step_min=60).table()
    total = sum(table[name].mean(axis=1) for name in RESNET_KWH if name != "lighting_w")
    profile = np.array([50] * 7 + [70, 70, 50, 50, 60, 60, 60, 60, 50, 50, 70, 70, 80, 80, 80, 60, 60]) / 100
    assert total.mean() == pytest.approx(3 * 85 * profile.mean(), rel=0.05)
    assert np.corrcoef(total.groupby(table.index.hour).mean(), profile)[0, 1] > 0.7
    assert table["people"].max().mean() == pytest.approx(85 / 28.3, abs=0.1)


def test_a_household_is_the_same_whatever_else_is_asked_for():
    few, many = Households(2, seed=5, quantities=["awake"]).table(), Households(4, seed=5).table()
    assert few["awake"].to_numpy() == pytest.approx(many["awake"].to_numpy()[:, :2], abs=1e-5)
    assert not many["awake", 1].equals(many["awake", 2])
    assert not few.equals(Households(2, seed=6, quantities=["awake"]).table())


def test_by_default_only_what_the_home_has_is_generated():
    home = Home(equipment=False, lights=False, setpoints=False)
    assert Households(1, home=home).quantities == ["people", "awake", "activity_w", "hot_water_l_h"]


def test_a_vacant_home_uses_nothing():
    table = Households(1, home=Home(size=0)).table()
    assert not table.drop(columns=["heating_setpoint_c", "activity_w"], level=0).any(axis=None)


@pytest.mark.parametrize(("name", "read"), [("h.parquet", pd.read_parquet), ("h.csv", pd.read_csv)])
def test_streaming_gives_the_same_table(tmp_path, name, read):
    cli_json("households", 70, "--out", tmp_path / name, "--year", 2024, "--step-min", 60)
    stored, table = read(tmp_path / name), Households(70, year=2024, step_min=60).table()
    assert len(stored) == 70 * 8784 and str(stored["time"].iloc[-1]) == "2024-12-31 23:00:00"
    assert stored["cooking_w"].to_numpy(np.float32).tolist() == table["cooking_w"].to_numpy().T.ravel().tolist()
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Households(0), "count must be"),
        (lambda: Households(1, step_min=7), "divide 60"),
        (lambda: Households(1, quantities=["cooking"]), "Did you mean 'cooking_w'"),
        (lambda: Households(100_000).table(), "Stream it"),
        (lambda: Households(1).save("h.xlsx"), ".parquet or .csv"),
    ],
)
def test_bad_requests(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_time_use_matrices(data):
    folder = data / "occupancy" / "richardson"
    chains = load_time_use(folder).process.chains
    assert [chain.working_day.start[0] for chain in chains] == pytest.approx(
        [0.844, 0.798, 0.754, 0.734, 0.68], abs=1e-3
    )
    assert chains[1].working_day.matrices[42][0] == pytest.approx((0.8878, 0.09941, 0.0128), abs=1e-5)

    # The mean day, by multiplying the file's matrices out.
    matrices = np.loadtxt(folder / "tpm3_wd.csv", delimiter=";")[:, 2:].reshape(144, 7, 7)
    shares, expected = np.eye(7)[0], []
    for matrix in (*matrices, *matrices):
        shares = shares @ np.where(matrix.any(axis=1, keepdims=True), matrix, np.eye(7))
        expected.append(shares @ np.arange(7))
    table = Households(40, home=Home(presence=folder, size=3), quantities=["people", "awake"]).table()
    midweek = table[table.index.day_of_week.isin([1, 2, 3, 4])]
    assert midweek["awake"].mean(axis=1).to_numpy().reshape(-1, 144).mean(axis=0) == pytest.approx(
        expected[144:], abs=0.05
    )
    assert midweek["people"].at_time("03:00").mean().mean() > 2.5
    with pytest.raises(InputError, match="covers households of"):
        Households(1, home=Home(presence=folder, size=6)).table()


def test_a_leap_day_takes_its_neighbours_weather():
    means = Weather.read(CHICAGO).on(Calendar.regular("2024-02-28", 3)).temp_running_mean
    assert means[1] in (means[0], means[2])


def test_a_wait_too_short_to_move_the_clock_does_not_hang():
    """The seed is the hash inverted, so that a tap draws a wait of 1e-13 of its mean."""
    script = (
        "from occusim import Home; from occusim.occupants import calendar, population as p; "
        "day = calendar.Calendar.regular(days=1, steps_per_hour=1); "
        "p.household_plan(Home(size=3, household='at-home'), day, 186, ['hot_water_l_h']).simulate(7705528183087100914)"
    )
    assert subprocess.run([sys.executable, "-c", script], timeout=300).returncode == 0
