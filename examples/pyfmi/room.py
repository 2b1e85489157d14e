"""An FMU's household sets the heating of a one-node room, in PyFMI. This needs nothing of occusim.

occusim fmu export --scenario fmus/thermostat.toml --out thermostat.fmu
python examples/pyfmi/room.py thermostat.fmu
"""

import math
import sys

from pyfmi import load_fmu

STEP_S, LOSS_W_K, CAPACITY_J_K, HEATER_W = 600.0, 100.0, 8e6, 6000.0

household = load_fmu(sys.argv[1])
household.set("seed", 1)
household.initialize()
room_c, heat_j = 18.0, 0.0
for step in range(31 * 144):
    outdoor_c = -3 * math.cos(2 * math.pi * step / 144)
    household.set(["temp_outdoor", "temp_air"], [outdoor_c, room_c])
    household.do_step(step * STEP_S, STEP_S)
    people, each_w, setpoint_c = (household.get(name)[0] for name in ("people", "activity_w", "heating_setpoint_c"))
    room_c += (people * each_w - LOSS_W_K * (room_c - outdoor_c)) * STEP_S / CAPACITY_J_K
    added_j = min(max((setpoint_c - room_c) * CAPACITY_J_K, 0), HEATER_W * STEP_S)
    room_c, heat_j = room_c + added_j / CAPACITY_J_K, heat_j + added_j
print(f"Heating in January: {heat_j / 3.6e6:.0f} kWh")
