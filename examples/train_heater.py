"""From a survey file to an EnergyPlus result. Run: python examples/train_heater.py [FILE]

FILE needs the columns heater, ta, t_out and building_id, as in ASHRAE Database II.
Without it, a synthetic survey is written and used.
"""

import sys

import numpy as np
import pandas as pd

import occusim


def write_synthetic_survey(path, votes=1500):
    random = np.random.default_rng(0)
    outdoor = random.uniform(-15, 30, votes)
    room = 19 + 0.15 * outdoor + random.normal(0, 2.5, votes)
    heater = random.logistic(size=votes) < 0.25 * (12 - outdoor) + 0.3 * (20 - room)
    survey = {"building_id": random.integers(20, size=votes), "ta": room, "t_out": outdoor, "heater": heater * 1}
    pd.DataFrame(survey).round(1).to_csv(path, index=False, mode="x")
    return path


data = sys.argv[1] if sys.argv[1:] else write_synthetic_survey("synthetic-survey.csv")
fit = occusim.train_behaviour(
    data, "heater", group="building_id", features=["ta", "t_out"], methods=["logistic"], out="heater-model"
)
print(fit.scores.round(3), *fit.messages, sep="\n")

home = occusim.Home(heater="heater-model/model.json")
house, weather = occusim.template_path("korean-house"), occusim.bundled_weather("Chicago")
result = occusim.run(house, weather, scenario=occusim.Scenario(homes=[home]))
print(f"{result.occupants.heating_kwh:,.0f} kWh against {result.baseline.heating_kwh:,.0f} at a constant 20 °C")
