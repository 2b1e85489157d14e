"""How much does insulating the standard Korean house save, across households?"""

import occusim

insulated = {"wall_u": 0.24, "roof_u": 0.15, "floor_u": 0.24, "window_u": 1.5}
study = occusim.Study(
    model="korean-house",
    weather=occusim.bundled_weather(),
    scenarios="home",
    variants={"insulated": insulated},
    runs=16,
)
result = occusim.run_study(study, "insulated-house")

saving, each = result.saving(case=2), result.savings(case=2)
print(f"Mean saving: {saving.mean:,.0f} kWh a year (95 % interval {saving.low:,.0f} to {saving.high:,.0f}).")
print(f"Households save from {each.min():,.0f} to {each.max():,.0f} kWh. See insulated-house/report.html.")
