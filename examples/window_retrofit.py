"""Train a window model, and study a retrofit with it, live and as an FMU. Run: python examples/window_retrofit.py FILE

FILE is the log of the H358 office, with the columns datetime and window_opening.
"""

import subprocess
import sys

import idfkit
import pandas as pd

import occusim

# Stands for the energyplus command. A model with an FMU needs a process of its own.
ENERGYPLUS = """
import sys
from pyenergyplus.api import EnergyPlusAPI
api = EnergyPlusAPI()
sys.exit(api.runtime.run_energyplus(api.state_manager.new_state(), sys.argv[1:]))
"""

fit = occusim.train_behaviour(sys.argv[1], "window_opening", time="datetime", methods=["logistic"], out="window-model")
scenario, weather = occusim.Scenario(name="windows", homes=[occusim.Home(windows=fit.model)]), occusim.bundled_weather()
house = occusim.write_template("korean-house", "house.idf")
insulated = occusim.write_template("korean-house", "insulated.idf", wall_u=0.24, roof_u=0.15, window_u=1.5)

study = occusim.run_study(
    occusim.Study(model=house, variants=[insulated], weather=weather, scenarios=scenario, runs=16), "retrofit"
)
saving = study.saving(case=2)
print(f"Mean saving: {saving.mean:,.0f} kWh (95 % interval {saving.low:,.0f} to {saving.high:,.0f})")


def heating_with_an_fmu(path, seed):
    """In an EnergyPlus that knows nothing of occusim: energyplus -w WEATHER -d RESULTS MODEL."""
    model = idfkit.load_idf(str(path))
    model.add("Output:Meter:MeterFileOnly", key_name="NaturalGas:Facility", reporting_frequency="RunPeriod")
    model.add("OutputControl:Files", output_csv="Yes")
    made = occusim.attach_fmu(model, weather=weather, scenario=scenario, seed=seed, out=f"{path.stem}-with-fmu")
    command = [sys.executable, "-c", ENERGYPLUS, "-w", weather, "-d", "results", made.idf.name]
    subprocess.run(command, cwd=made.idf.parent, check=True, capture_output=True)
    return (
        pd.read_csv(made.idf.parent / "results" / "eplusmtr.csv")
        .filter(like="NaturalGas:Facility")
        .dropna()
        .iloc[-1, 0]
        / 3.6e6
    )


before, after = (heating_with_an_fmu(path, study.of_case(1)["seed"][1]) for path in (house, insulated))
print(f"The first household saves {study.savings(case=2)[1]:,.0f} kWh live, and {before - after:,.0f} kWh as an FMU")
