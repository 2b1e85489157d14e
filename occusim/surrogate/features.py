"""What the networks are told of a house, and the hourly one of each hour.

Heat flows are divided by the house's loss coefficient, which makes them kelvins. The first column of a table is a
physical estimate of the heating, to which the network's output is added.
"""

import math
from typing import Any

import numpy as np

from occusim.energyplus.templates import GROUND_C
from occusim.surrogate import climate as c
from occusim.surrogate import envelope as e
from occusim.surrogate import heat_balance as hb
from occusim.surrogate.envelope import compiled
from occusim.surrogate.schedules import STEPS_PER_HOUR

HOUSE_FEATURES = 18
_HOUR_FEATURES = 26
HOURLY_FEATURES = _HOUR_FEATURES + HOUSE_FEATURES
_USUAL_OUTSIDE_FILM, _USUAL_AIR_J_M3_K = 0.07, 1200.0
_FADING = 0.3, 0.04  # Each hour's weight in a short and a long memory.


@compiled
def _u_value(surfaces: Any, part: int) -> float:
    films = e.INSIDE_FILM + _USUAL_OUTSIDE_FILM * (part != e.FLOOR)
    return 1 / (surfaces[e.R_OUTER, part] + surfaces[e.R_INNER, part] + films)


@compiled
def house_features(house: Any, surfaces: Any, row: Any) -> float:
    """Fill `surfaces`, and `row` with the house's own features. Return its loss coefficient in W/K."""
    e.describe(house, surfaces)
    area, volume = surfaces[e.AREA], house[e.HEATED_AREA] * house[e.HEIGHT]
    loss, total = max(house[e.AIR_CHANGES], 0.01) * volume * _USUAL_AIR_J_M3_K / 3600, area.sum()
    for column, part in enumerate((e.WALL, e.ROOF, e.FLOOR, e.WINDOW, e.DOOR)):
        row[column] = area[part] * _u_value(surfaces, part)
        row[5 + column] = row[column] / (area[part] + 0.1)
        loss += row[column]
    for column in range(5):
        row[column] /= loss
    for column, part in enumerate((e.SHARED_ROOF, e.SHARED_FLOOR, e.WINDOW)):
        row[10 + column] = area[part] / total
    row[13], row[14], row[15] = house[e.HEAVY], math.log(total / loss), volume / total
    row[16], row[17] = math.log(e.side_height(house, area, 1)), e.glazing(house)[1] * e.glass_convection(house)
    return loss


@compiled
def hourly_features(house: Any, hours: Any, schedules: Any, table: Any) -> float:
    """Fill `table[hour, feature]`, and return the loss coefficient."""
    series, own = np.empty((hb.SERIES, c.HOURS)), np.empty(HOUSE_FEATURES)
    hb.simulate_hours(house, hours, schedules, series)
    loss = house_features(house, np.empty((4, e.SURFACES)), own)
    setpoints, gains, fading = schedules.setpoint_c, schedules.gains_w, np.zeros((3, 2))
    for hour in range(c.HOURS):
        row, before, first = table[hour], max(hour - 1, 0), hour * STEPS_PER_HOUR
        heating, air, radiant = series[hb.HEATING, hour] / loss, series[hb.AIR, hour], series[hb.RADIANT, hour]
        margin, last = series[hb.FREE_MARGIN, hour], first + STEPS_PER_HOUR - 1
        row[0], row[1], row[2] = heating - 2 * max(margin, 0.0), math.sqrt(heating), min(max(margin, -3.0), 3.0)
        row[3], row[4], row[5] = air - radiant, air - hours[c.TEMP, hour], air - GROUND_C
        row[6], row[7] = air - series[hb.AIR, before], radiant - series[hb.RADIANT, before]
        row[8], row[9] = heating - series[hb.HEATING, before] / loss, gains[first : last + 1].mean() / loss
        row[10], row[11], row[12] = hours[c.SKY_DROP, hour], math.sqrt(hours[c.WIND, hour]), hours[c.RAIN, hour]
        row[13], row[14] = setpoints[last] - air, setpoints[first] - setpoints[max(first - 1, 0)]
        row[15] = series[hb.AIR, before] - series[hb.AIR, max(hour - 2, 0)]
        row[16] = (series[hb.SOLAR_IN, min(hour + 1, c.HOURS - 1)] - series[hb.SOLAR_IN, before]) / loss
        row[17] = setpoints[last] - setpoints[last - 1]
        row[18], row[19] = series[hb.SOLAR_IN, hour] / loss, series[hb.SOLAR_OUT, hour] / loss
        for index, value in enumerate((heating, np.float64(row[18]), np.float64(row[19]))):
            for memory in range(2):
                fading[index, memory] += _FADING[memory] * (value - fading[index, memory])
                row[20 + 2 * index + memory] = fading[index, memory]
        for column in range(HOUSE_FEATURES):
            row[_HOUR_FEATURES + column] = own[column]
    return loss
