"""Annual energy and daily profiles of homes, from RESNET 301 and EN 16798-1.

Both are read from public implementations, not from the standards' own text.
"""

import numpy as np

from occusim.occupants.calendar import Floats
from occusim.occupants.scenario import Home

SQUARE_FEET_PER_M2 = 10.7639
REFERENCE_AREA_M2 = 2000 / SQUARE_FEET_PER_M2
REFERENCE_BEDROOMS = 3

# ANSI/RESNET/ICC 301-2022 Addendum C: thousandths of the day's total in each hour.
_RESNET_HOURS = {
    "refrigerator": "40 39 38 37 36 36 38 40 41 41 40 40 42 42 42 41 44 48 50 48 47 46 44 41",
    "cooking": "8 8 8 8 8 15 23 39 46 46 46 54 62 46 39 54 76 134 114 58 39 31 23 15",
    "dishwasher": "15 7 5 3 3 10 20 31 58 65 56 48 42 46 36 38 38 49 87 111 90 67 44 31",
    "clothes_washer": "9 7 4 4 7 11 22 49 73 86 84 75 67 60 49 51 50 49 49 49 49 47 32 17",
    "clothes_dryer": "10 6 4 2 4 6 16 32 48 68 78 81 74 67 58 61 55 54 51 51 52 54 44 24",
    "television": "14 7 4 3 4 6 10 15 20 25 28 31 33 38 42 46 54 62 80 110 132 125 77 34",
    "plug_loads": "36 36 36 36 36 36 38 41 42 42 42 42 42 42 42 44 47 50 51 50 48 44 40 37",
}
# kWh a year: a constant, and an amount per bedroom.
_RESNET_KWH = {
    "refrigerator": (637, 18),
    "cooking": (331, 39),
    "dishwasher": (60, 24),
    "clothes_washer": (53.53, 15.18),
    "clothes_dryer": (398, 113),
    "television": (413, 69),
}
_LAMP_POWER = {"led": 1 / 6, "fluorescent": 1 / 4, "incandescent": 1.0, "reference": 0.925}
# EN 16798-1: m² a person and W/m² of appliances, and the percent of that power in each hour.
_EN_DWELLINGS = {"en-16798-apartment": (28.3, 3.0), "en-16798-detached": (42.5, 2.4)}
_EN_HOURS = "50 50 50 50 50 50 50 70 70 50 50 60 60 60 60 50 50 70 70 80 80 80 60 60"

# Our assumptions: neither source gives hot water or, for RESNET, a household's size.
HOT_WATER_L_PER_PERSON_DAY = 45.0
_HOT_WATER_HOURS = "5 3 2 2 5 25 80 105 85 60 45 40 38 33 30 32 42 58 70 70 62 52 38 18"
MEAN_SIZE_BASE, MEAN_SIZE_PER_BEDROOM = 0.87, 0.59


def _hours(text: str) -> Floats:
    return np.array(text.split(), float)


def mean_size(home: Home, area_m2: float, bedrooms: int) -> float:
    """People in a home for which no model gives the number."""
    if home.standard in _EN_DWELLINGS:
        return min(max(area_m2 / _EN_DWELLINGS[home.standard][0], 1.0), 12.0)
    return MEAN_SIZE_BASE + MEAN_SIZE_PER_BEDROOM * bedrooms


def hourly_means(home: Home, area_m2: float, bedrooms: int, people: float) -> dict[str, Floats]:
    """Each end use's mean in each hour of the day: in W, and for hot water in litres an hour."""
    area_ft2 = area_m2 * SQUARE_FEET_PER_M2
    kwh = {name: base + extra * bedrooms for name, (base, extra) in _RESNET_KWH.items()} | {
        "plug_loads": 0.91 * area_ft2
    }
    shapes = {name: _hours(text) / _hours(text).mean() for name, text in _RESNET_HOURS.items()}
    means = {name: shapes[name] * kwh[name] / 8.76 for name in shapes}
    if home.standard in _EN_DWELLINGS:
        # EN 16798-1 gives only the total, so split it as RESNET does and let plug loads make up each hour.
        total = _hours(_EN_HOURS) / 100 * _EN_DWELLINGS[home.standard][1] * area_m2
        scale = total.mean() / sum(values.mean() for values in means.values())
        means = {name: scale * values for name, values in means.items()}
        plugs = means["plug_loads"]
        rest = np.maximum(total - (sum(means.values()) - plugs), 0.1 * plugs.mean())
        means["plug_loads"] = rest * plugs.mean() / rest.mean()
    lighting_kwh = (455 + 0.8 * area_ft2) * (0.1 + _LAMP_POWER[home.lamps] * 0.9 / 0.925)
    water = _hours(_HOT_WATER_HOURS)
    return means | {
        "lighting": np.full(24, lighting_kwh / 8.76),  # Its hours come from the daylight.
        "hot_water": water / water.sum() * HOT_WATER_L_PER_PERSON_DAY * people,
    }
