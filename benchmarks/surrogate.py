"""The shipped surrogate: accuracy, the paper beside it, and speed. Run: python benchmarks/surrogate.py DATA FOLDER

DATA has the folders weather/ and buildings/. The EnergyPlus runs, about 1,000, are kept in FOLDER.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import occusim
from occusim.energyplus.bundled import bundled_weather_files
from occusim.energyplus.weather import Weather
from occusim.report.surrogate import check_rows
from occusim.study.pool import Pool
from occusim.surrogate.checking import check_house_surrogate
from occusim.surrogate.houses import read_houses, u_values_of
from occusim.surrogate.runs import FIXED, Site, fresh_sites, sample_houses, simulate_sites
from occusim.tables import Table

LEFT_OUT = ("KOR*", "tokyo.epw", "tmy_45*", "*repaired.epw")
PAPER_COLUMNS = ["roof_u", "roof_area", "wall_u", "floor_area", "floor_u", "year", "wall_area", "heated_area"]
PAPER_COLUMNS += ["boiler_efficiency", "window_area", "window_u"]


def stock(count, seed):
    houses = sample_houses(count, np.random.default_rng(seed))
    return houses.drop(columns=["heavy", "household"]).assign(structure=np.where(houses["heavy"], "heavy", "light"))


def old_korean_houses(count):
    """Synthetic houses like the paper's: U-values by year, one air change an hour, and the standard occupants."""
    random, houses = np.random.default_rng(1), stock(count, 1)
    smaller = random.uniform(16, 100, count) / houses["heated_area"]
    houses = houses.assign(
        **{f"{part}_area": houses[f"{part}_area"] * smaller for part in ("heated", "window", "roof", "floor")}
    )
    year = random.integers(1955, 2004, count)
    houses = houses.assign(year=year, wall_area=houses["wall_area"] * np.sqrt(smaller), **u_values_of(year))
    houses = houses.assign(window_u=random.uniform(2.8, 6.6, count), door_area=houses["door_area"].clip(upper=4))
    return houses[[*PAPER_COLUMNS, "door_area", "orientation_deg", "structure"]]


def every_site(data):
    seoul, *others = (Weather.read(next((data / "weather").glob(pattern))) for pattern in LEFT_OUT)
    tables = old_korean_houses(300), Table.read(data / "buildings" / "korean_old_houses.csv"), occusim.KoreanHouse()
    return {
        "training": fresh_sites(384, 4, [Weather.read(path) for path in bundled_weather_files()]),
        "left-out": fresh_sites(336, 5, [seoul, *others]),
        "paper": [Site(read_houses(table)[0].assign(household=FIXED), seoul) for table in tables],
    }


def beside_the_paper(data, seoul, heating):
    houses = old_korean_houses(300).assign(kwh=heating[0].sum(axis=1, dtype=float))
    fit = occusim.fit_building_table(houses, "kwh", features=PAPER_COLUMNS, preset=True)
    ours = occusim.predict_heating(houses.loc[fit.test.index], seoul).heating_kwh
    print(
        f"\nThe paper's preset on {fit.rows}:",
        fit.scores,
        f"Ours: {occusim.guideline14(fit.test['reference'], ours)}",
        sep="\n",
    )
    surveyed = data / "buildings" / "korean_old_houses.csv"
    table = pd.DataFrame(
        {
            "paper": [*occusim.read_table(surveyed, ["Heating energy"]).iloc[:, 0], 12_143],
            "ours": [
                kwh
                for each in (surveyed, occusim.KoreanHouse())
                for kwh in occusim.predict_heating(each, seoul).heating_kwh
            ],
            "EnergyPlus": np.concatenate([each.sum(axis=1) for each in heating[1:]]),
        },
        [*range(1, 36), "standard"],
    )
    print(table.round().T.to_string(), (table["ours"] / table["paper"]).describe(), table.corr(), sep="\n")


def seconds(function):
    function()
    return min(-time.perf_counter() + (function(), time.perf_counter())[1] for _ in range(3))


def speed(weather):
    climate, houses = occusim.Climate.read(weather), stock(200_000, 2)
    simulation_s = occusim.run(occusim.template_path("korean-house"), weather).baseline.simulation_s
    with threadpool_limits(1):
        for count in (1000, 200_000):
            rate = count / seconds(lambda count=count: occusim.predict_heating(houses[:count], climate))
            print(f"Annual and monthly, {count:,} houses: {rate:,.0f} a second")
        for scenario in (None, "home"):
            each = (
                seconds(lambda s=scenario: occusim.predict_heating(houses[:100], climate, hourly=True, scenario=s))
                / 100
            )
            print(
                f"Hourly, scenario {scenario}: {1000 * each:.1f} ms, {simulation_s / each:.0f} times faster "
                f"than {simulation_s:.2f} s"
            )


if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:])
    sites = every_site(data)
    with Pool() as pool:
        heating = {name: simulate_sites(some, folder / name, pool) for name, some in sites.items()}
    for name in ("training", "left-out"):
        check = check_house_surrogate(occusim.load_surrogate(), sites[name], heating[name])
        print(f"\n{name} climates", *("| " + " | ".join(row) + " |" for row in check_rows(check)), sep="\n")
        print(check.summary()["almost_no_heating"], check.messages)
    beside_the_paper(data, sites["paper"][0].weather.path, heating["paper"])
    speed(sites["paper"][0].weather.path)
