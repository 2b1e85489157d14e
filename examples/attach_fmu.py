"""Attach an FMU of a household to a house, and run the result in an EnergyPlus that knows nothing of occusim."""

from pathlib import Path

import idfkit
import pandas as pd
from pyenergyplus.api import EnergyPlusAPI

import occusim

house, weather = idfkit.load_idf(str(occusim.template_path("family-house"))), occusim.bundled_weather("Chicago")
house.add("Output:Meter:MeterFileOnly", key_name="Heating:EnergyTransfer", reporting_frequency="RunPeriod")
house.add("OutputControl:Files", output_csv="Yes")
made = occusim.attach_fmu(house, weather=weather, scenario="home", out="with-fmu")

# The same as: energyplus -w WEATHER -d with-fmu/results with-fmu/MODEL.idf
engine, results = EnergyPlusAPI(), Path("with-fmu", "results")
engine.runtime.run_energyplus(engine.state_manager.new_state(), ["-w", str(weather), "-d", str(results), str(made.idf)])
joules = pd.read_csv(results / "eplusmtr.csv").filter(like="Heating:EnergyTransfer").dropna().iloc[-1, 0]
print(f"Heating demand: {joules / 3.6e6:,.0f} kWh")
