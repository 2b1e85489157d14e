"""Give each flat of a reference apartment block its own household, for any plain EnergyPlus."""

import occusim

block, weather = occusim.bundled_model("RefBldgMidriseApartment"), occusim.bundled_weather("Chicago")
result = occusim.add_schedules(block, out="block-with-occupants", weather=weather, scenario="home", seed=1, annual=True)
print(*result.messages, sep="\n")
print(f"{result.idf}: {result.generated['equipment_w'].mean() * 8.76:,.0f} kWh a year for appliances")
