"""Write a household into the family house, for any plain EnergyPlus."""

import occusim

house, weather = occusim.template_path("family-house"), occusim.bundled_weather("Chicago")
result = occusim.add_schedules(house, out="with-occupants", weather=weather, scenario="home", seed=1)
print(f"{result.idf}: {result.generated['equipment_w'].mean() * 8.76:,.0f} kWh a year for appliances")
