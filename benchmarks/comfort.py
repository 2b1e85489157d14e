"""Comfort models: their scores on field data, and their cost. Run: python benchmarks/comfort.py [FOLDER]

FOLDER holds raw_data_Liu.csv.gz and 2019-11-15_cozie_full_masked.csv.
"""

import sys
import time
from pathlib import Path

import idfkit
import numpy as np

import occusim

COZIE = {"vote": "thermal_cozie", "person": "user_id", "time": "time", "missing": [-99]}


def field_data(folder):
    liu, cozie = folder / "raw_data_Liu.csv.gz", folder / "2019-11-15_cozie_full_masked.csv"
    worn = ["clothing", "heartRate_cozie", "temperature_mbient", "temperature_sensing", "humidity_sensing", "hour"]
    for name, path, options in (
        ("Liu", liu, {"vote": "therm_pref", "person": "ID", "time": "Vote_time"}),
        ("Cozie", cozie, COZIE | {"features": worn}),
        (
            "Cozie with room temperature",
            cozie,
            COZIE | {"features": ["temp_air=temperature_sensing", "humidity=humidity_sensing"]},
        ),
    ):
        for split in ("later", "random"):
            started = time.perf_counter()
            fit = occusim.train_comfort(path, split=split, **options)
            print(
                f"\n{name}, {split} votes: chose {fit.chosen} in {time.perf_counter() - started:.0f} s. "
                f"{fit.messages[0]}"
            )
            print(fit.scores[["auc", "log_loss"]].T.round(3).to_string())
            if split == "later":
                print(fit.curves.pivot_table("log_loss", "votes", "method").round(3).to_string(), flush=True)


def office_year(comfort):
    """Twenty people in the core zone. They only feel, so that EnergyPlus has the same work either way."""
    model = idfkit.load_idf(str(occusim.bundled_model("RefBldgSmallOffice")), strict=False)
    people = next(item for item in model["People"] if "core" in item.name.lower())
    people.number_of_people_calculation_method, people.number_of_people = "People", 20
    scenario = occusim.Scenario(offices=[occusim.Office(zones=["Core_ZN"], comfort=comfort)])
    result = occusim.run(model, occusim.bundled_weather(), scenario=scenario)
    return result.occupants.simulation_s / result.baseline.simulation_s


if __name__ == "__main__":
    twenty = occusim.shipped_comfort_model().draw_people(20)
    for label, settings in (("feeling", {"actions": ()}), ("acting, under personal control", {"control": "personal"})):
        ratios = [office_year(occusim.Comfort(model=twenty, **settings)) / office_year(None) for _ in range(3)]
        print(
            f"Twenty people {label} add {100 * (np.median(ratios) - 1):+.1f} % to the small office's year", flush=True
        )
    for argument in sys.argv[1:]:
        field_data(Path(argument))
