"""Energy against discomfort in an office of differing people, under fixed, PMV-based and personal set-points.

The people are synthetic draws from the shipped comfort model. A year of this office takes several seconds a run.
"""

import occusim

scenarios = [
    occusim.Scenario(
        name=control, offices=[occusim.Office(comfort=occusim.Comfort(control=control, actions=["clothing"]))]
    )
    for control in ("fixed", "pmv", "personal")
]
study = occusim.Study(
    model=occusim.bundled_model("RefBldgSmallOffice"), weather=occusim.bundled_weather(), scenarios=scenarios, runs=4
)
result = occusim.run_study(study, "office-comfort")

for name, runs in result.runs.groupby("scenario", sort=False):
    energy = (runs["heating_kwh"] + runs["cooling_kwh"]).mean()
    print(
        f"{name}: {energy:,.0f} kWh of heating and cooling; {runs['discomfort_h'].mean():,.0f} hours of "
        "wanting a change"
    )
print("The plot is in office-comfort/report.html.")
