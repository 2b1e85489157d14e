"""Your own control beside the occupants: turn the heating down while the house is empty."""

import occusim


def set_back(time, sensors):
    return {"setpoint": 20.0 if sensors["people"] > 0 else 16.0}


controller = occusim.Controller(
    set_back,
    sensors={"people": ("Zone People Occupant Count", "House")},
    actuators={"setpoint": ("Zone Temperature Control", "Heating Setpoint", "House")},
)
house, weather = occusim.template_path("korean-house"), occusim.bundled_weather("Chicago")
result = occusim.run(house, weather, scenario="home", controllers=[controller])
print(f"{result.occupants.heating_kwh:,.0f} kWh against {result.baseline.heating_kwh:,.0f} at a constant 20 °C")
