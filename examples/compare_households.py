"""Heating in the family house, for three different households."""

import occusim

house, weather = occusim.template_path("family-house"), occusim.bundled_weather("Chicago")
for seed in range(3):
    result = occusim.run(house, weather, scenario="home", seed=seed)
    living_room = result.occupants.zones["temp_operative", "Living Room"]
    print(
        f"Household {seed}: {result.occupants.heating_kwh:,.0f} kWh against {result.baseline.heating_kwh:,.0f}; "
        f"living room at {living_room['2017-01'].mean():.1f} °C in January"
    )
