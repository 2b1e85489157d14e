"""Train a surrogate of a study, and check it on fresh runs. Run: python examples/study_surrogate.py [WINDOW_MODEL]

Without the model.json that window_retrofit.py writes, the households use the published window model.
"""

import sys

import pandas as pd

import occusim

home = occusim.Home(windows=sys.argv[1]) if sys.argv[1:] else occusim.Home()
insulation = {
    "wall_u": occusim.Range(low=0.15, high=1.5, log=True),
    "roof_u": occusim.Range(low=0.12, high=1.5, log=True),
}
study = occusim.Study(
    model="korean-house",
    weather=occusim.bundled_weather(),
    scenarios=occusim.Scenario(homes=[home]),
    parameters=insulation,
    runs=96,
)
surrogate = occusim.train_surrogate(occusim.run_study(study, "insulation"), out="insulation-model")

check = occusim.validate_surrogate(16, model=surrogate, study="insulation", out="insulation-check").summary()
print(
    f"Annual CV(RMSE) {check['annual']['cv_rmse_pct']:.1f} %; {100 * check['monthly']['pass_share']:.0f} % "
    "pass Guideline 14"
)

found = occusim.predict_heating(pd.DataFrame({"wall_u": [1.05, 0.24], "roof_u": [1.05, 0.15]}), model=surrogate)
print(f"As built {found.heating_kwh[0]:,.0f} kWh, and insulated {found.heating_kwh[1]:,.0f} kWh")
