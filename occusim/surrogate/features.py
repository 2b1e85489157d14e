"""What the networks are given. Heat flows are divided by the house's loss coefficient, which makes them kelvins.

The first column of each table is a physical estimate of the heating, to which the network's output is added.
"""

import math
from typing import Any

import numpy as np

from occusim.occupants.calendar import Floats
from occusim.surrogate import climate as c
from occusim.surrogate import heat_balance as hb
from occusim.surrogate.climate import MONTH_DAYS
from occusim.surrogate.heat_balance import compiled

HOUSE_FEATURES = 14
HOURLY_FEATURES, MONTHLY_FEATURES = 23 + HOUSE_FEATURES, 14 + HOUSE_FEATURES
_USUAL_OUTSIDE_FILM, _USUAL_AIR_J_M3_K = 0.07, 1200.0
_BEARINGS = 24
(_TEMP, _TEMP_SWING, _AIR_HEAT, _WALL_FILM, _ROOF_FILM, _PANE_FILM, _WALL_SUN, _ROOF_SUN, _PANE_SUN, _SWING) = range(10)


@compiled
def _conductance(surfaces: Any, part: int, outside_film: float) -> float:
    resistance = surfaces[hb.R_OUTER, part] + surfaces[hb.R_INNER, part] + hb.INSIDE_FILM
    return surfaces[hb.AREA, part] / (resistance + outside_film * (part != hb.FLOOR))


@compiled
def _describe(house: Any, factors: Any, surfaces: Any, row: Any) -> float:
    """Fill `row` with the house's own features, and return its loss coefficient in W/K."""
    hb.describe(house, factors, surfaces)
    volume = house[hb.HEATED_AREA] * house[hb.HEIGHT]
    loss = max(house[hb.AIR_CHANGES], 0.01) * volume * _USUAL_AIR_J_M3_K / 3600
    area = 0.0
    for part in range(hb.SURFACES):
        row[part] = _conductance(surfaces, part, _USUAL_OUTSIDE_FILM)
        loss, area = loss + row[part], area + surfaces[hb.AREA, part]
    for part in range(hb.SURFACES):
        row[part] /= loss
    row[hb.SHARED] = surfaces[hb.AREA, hb.SHARED] / area
    for column, part in enumerate((hb.WALL, hb.ROOF, hb.FLOOR, hb.WINDOW)):
        row[6 + column] = _conductance(surfaces, part, _USUAL_OUTSIDE_FILM) / (surfaces[hb.AREA, part] + 0.1)
    row[10], row[11], row[12], row[13] = (
        house[hb.HEAVY],
        math.log(area / loss),
        volume / area,
        surfaces[hb.AREA, hb.WINDOW] / area,
    )
    return loss


@compiled
def hourly_features(house: Any, factors: Any, hours: Any, setpoints: Any, gains: Any, table: Any) -> float:
    """Fill `table[hour, feature]`, and return the loss coefficient."""
    series, own = np.empty((hb.SERIES, c.HOURS)), np.empty(HOUSE_FEATURES)
    hb.simulate_hours(house, factors, hours, setpoints, gains, series)
    loss = _describe(house, factors, np.empty((4, hb.SURFACES)), own)
    fading = np.zeros((3, 2))
    for hour in range(c.HOURS):
        row, before = table[hour], max(hour - 1, 0)
        heating, air, radiant = series[hb.HEATING, hour] / loss, series[hb.AIR, hour], series[hb.RADIANT, hour]
        margin, steps = series[hb.FREE_MARGIN, hour], slice(hour * hb.STEPS_PER_HOUR, (hour + 1) * hb.STEPS_PER_HOUR)
        row[0], row[1], row[2] = heating - 2 * max(margin, 0.0), math.sqrt(heating), min(max(margin, -3.0), 3.0)
        row[3], row[4], row[5] = air - radiant, air - hours[c.TEMP, hour], air - hb.GROUND_C
        row[6], row[7] = air - series[hb.AIR, before], radiant - series[hb.RADIANT, before]
        row[8], row[9] = heating - series[hb.HEATING, before] / loss, gains[steps].mean() / loss
        row[10], row[11], row[12] = hours[c.SKY_DROP, hour], math.sqrt(hours[c.WIND, hour]), hours[c.RAIN, hour]
        row[13] = setpoints[steps.stop - 1] - air
        for index, name in enumerate((hb.HEATING, hb.SOLAR_IN, hb.SOLAR_OUT)):
            now = series[name, hour] / loss
            fading[index, 0] += (now - fading[index, 0]) / (4 if hour else 1)
            fading[index, 1] += (now - fading[index, 1]) / (24 if hour else 1)
            row[14 + 3 * index], row[15 + 3 * index], row[16 + 3 * index] = now, fading[index, 0], fading[index, 1]
        row[14] = series[hb.AIR, before] - series[hb.AIR, max(hour - 2, 0)]  # The heating is in the first column.
        for column in range(HOUSE_FEATURES):
            row[23 + column] = own[column]
    return loss


@compiled
def _hour_rows(hours: Any, factors: Any) -> tuple[Any, Any]:
    rows, glass = np.zeros((_SWING + 1, c.HOURS)), np.empty((_BEARINGS + 1, c.HOURS))
    for hour in range(c.HOURS):
        walls = 0.0
        for bearing in range(_BEARINGS + 1):
            angle = 2 * math.pi * bearing / _BEARINGS
            sun, glass[bearing, hour], _ = hb.sun_on_walls(hours, hour, math.sin(angle), math.cos(angle), 1.5)
            walls += sun / (_BEARINGS + 1)
        for place, (part, sun) in enumerate(((hb.WALL, walls), (hb.ROOF, hours[c.FLAT_SOLAR, hour]), (hb.WINDOW, 0.0))):
            rows[_WALL_FILM + place, hour], rows[_WALL_SUN + place, hour] = hb.outside(hours, hour, sun, part, factors)
        rows[_TEMP, hour], rows[_AIR_HEAT, hour] = hours[c.TEMP, hour], hours[c.DENSITY, hour] * hb.AIR_J_KG_K / 3600
    return rows, (factors[hb.BY_GLASS] + factors[hb.BY_DOUBLE_GLASS]) / 2 * glass


def daily_weather(hours: Floats, factors: Floats) -> tuple[Floats, Floats]:
    """What all houses in a climate share: daily rows, and the sun through a square metre of glass by bearing."""
    rows, glass = (table.reshape(len(table), 365, 24) for table in _hour_rows(hours, factors))
    days = rows.mean(axis=2)
    days[_TEMP_SWING], days[_SWING] = rows[_TEMP].std(axis=1), rows[_ROOF_SUN].std(axis=1)
    return days.astype(np.float32), glass.mean(axis=2).astype(np.float32)


@compiled
def _above_zero(mean: Any, swing: Any) -> Any:
    """The mean of the positive part of something that is spread evenly within `swing` of `mean`."""
    overlap = max(swing - abs(mean), np.float32(0))
    return max(mean, np.float32(0)) + overlap * overlap / (np.float32(4) * swing)


@compiled
def _fill_days(house: Any, gains_w: float, surfaces: Any, loss: float, days: Any, glass: Any, work: Any) -> None:
    """For each day: the shortfall of heat, its swing within the day, and the sun's gains inside and outside."""
    f = np.float32
    position = house[hb.ORIENTATION] / 360 * _BEARINGS
    first = min(int(position), _BEARINGS - 1)
    left, right, share = glass[first], glass[first + 1], f(position - first)
    area = surfaces[hb.AREA]
    wall, roof, pane, door = (
        f(area[hb.WALL] / loss),
        f(area[hb.ROOF] / loss),
        f(area[hb.WINDOW] / loss),
        f(area[hb.DOOR] / loss),
    )
    inner, outer = surfaces[hb.R_INNER, hb.WALL] + hb.INSIDE_FILM, surfaces[hb.R_OUTER]
    r_wall, r_roof = f(outer[hb.WALL] + inner), f(outer[hb.ROOF] + inner)
    r_pane, r_door = f(outer[hb.WINDOW] + hb.INSIDE_FILM), f(outer[hb.DOOR] + hb.INSIDE_FILM)
    leaking, setpoint = (
        f(house[hb.AIR_CHANGES] * house[hb.HEATED_AREA] * house[hb.HEIGHT] / loss),
        f(house[hb.SETPOINT]),
    )
    steady = f((_conductance(surfaces, hb.FLOOR, 0.0) * (setpoint - hb.GROUND_C) - gains_w) / loss)
    for day in range(365):
        walls = wall / (r_wall + days[_WALL_FILM, day]) + door / (r_door + days[_WALL_FILM, day])
        roofs, panes = roof / (r_roof + days[_ROOF_FILM, day]), pane / (r_pane + days[_PANE_FILM, day])
        outward = walls + roofs + panes + leaking * days[_AIR_HEAT, day]
        inside = f(0.9) * pane * (left[day] + share * (right[day] - left[day]))
        outside = walls * days[_WALL_SUN, day] + roofs * days[_ROOF_SUN, day] + panes * days[_PANE_SUN, day]
        work[0, day] = outward * (setpoint - days[_TEMP, day]) + steady - inside - outside
        work[1, day] = f(0.2) + f(1.4) * (
            outward * days[_TEMP_SWING, day] + inside + (roofs + f(0.6) * walls) * days[_SWING, day]
        )
        work[2, day], work[3, day] = inside, outside


@compiled
def monthly_features(houses: Any, gains_w: Any, factors: Any, days: Any, glass: Any, table: Any, losses: Any) -> None:
    """Fill `table[house, month, feature]` and `losses[house]`, for houses with fixed schedules and these mean gains."""
    f = np.float32
    surfaces, own, work = np.empty((4, hb.SURFACES)), np.empty(HOUSE_FEATURES), np.empty((8, 365), np.float32)
    shared = np.empty((12, 2), np.float32)
    first = 0
    for month, length in enumerate(MONTH_DAYS):
        shared[month, 0], shared[month, 1] = (
            days[_WALL_FILM, first : first + length].mean(),
            days[_TEMP_SWING, first : first + length].mean(),
        )
        first += length
    for number in range(len(houses)):
        house = houses[number]
        loss = losses[number] = _describe(house, factors, surfaces, own)
        _fill_days(house, gains_w[number], surfaces, loss, days, glass, work)
        capacity = 0.0
        for part in range(hb.SURFACES):
            capacity += surfaces[hb.AREA, part] * surfaces[hb.CAPACITY, part]
        lag_days = capacity / loss / 86400
        # Surplus heat is carried into the next day, and the structure damps the swing within a day.
        kept, damped = f(math.exp(-1 / lag_days)), f(0.1 + 0.9 / math.hypot(1, 2 * math.pi * lag_days))
        needed, stored = work[0], f(0)
        for day in range(365):
            work[4, day] = needed[day] - stored
            stored = kept * max(stored - needed[day], f(0))
        for day in range(365):
            work[5, day] = _above_zero(work[4, day], damped * work[1, day])
            work[6, day] = _above_zero(needed[day], work[1, day])
            work[7, day] = min(max(work[4, day] / work[1, day] + f(0.5), f(0)), f(1))
        first = 0
        for month, length in enumerate(MONTH_DAYS):
            row = table[number, month]
            short = swing = inside = outside = carried = estimate = undamped = heated = plain = f(0)
            for day in range(np.uint32(first), np.uint32(first + length)):
                short, swing, estimate = (
                    short + work[0, day],
                    swing + work[1, day] * work[7, day],
                    estimate + work[5, day],
                )
                inside, outside = inside + work[2, day] * work[7, day], outside + work[3, day] * work[7, day]
                carried, undamped = carried + max(work[4, day], f(0)), undamped + work[6, day]
                heated, plain = heated + work[7, day], plain + max(work[0, day], f(0))
            last, per_day = first + length - 1, f(1 / length)
            row[0], row[1], row[2] = estimate * per_day, math.sqrt(estimate * per_day), (short - estimate) * per_day
            row[3], row[4], row[5] = swing * per_day, inside * per_day, outside * per_day
            row[6], row[7], row[8] = (
                (carried - estimate) * per_day,
                (undamped - estimate) * per_day,
                (plain - estimate) * per_day,
            )
            row[9], row[10], row[11] = heated * per_day, shared[month, 0], shared[month, 1]
            row[12] = gains_w[number] / loss
            row[13] = (max(needed[last], f(0)) - max(needed[max(first - 1, 0)], f(0))) * lag_days / (1 + lag_days)
            for column in range(HOUSE_FEATURES):
                row[14 + column] = own[column]
            first += length
