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
from occusim.surrogate.schedules import fixed_profiles

HOUSE_FEATURES = 14
HOURLY_FEATURES, MONTHLY_FEATURES = 26 + HOUSE_FEATURES, 11 + HOUSE_FEATURES
_USUAL_OUTSIDE_FILM, _USUAL_AIR_J_M3_K = 0.07, 1200.0
_BEARINGS, _HARMONICS = 24, (1, 2, 4)
_COARSE_H, _WARM_UP_STEPS, _HOUSES_TOGETHER = 3, 80, 128
# The rows of the coarse weather. Then come the sun through glass by each term of the bearing, and the three gains.
_TEMP, _AIR_HEAT, _WALL_FILM, _ROOF_FILM, _PANE_FILM, _WALL_SUN, _ROOF_SUN, _PANE_SUN, _GLASS = range(9)
_TERMS = 1 + 2 * len(_HARMONICS)
_GAINS = _GLASS + _TERMS
# The rows of what the coarse balance knows of each house. Conductances are over the loss coefficient.
_WALL, _ROOF, _PANE, _DOOR, _R_WALL, _R_ROOF, _R_PANE, _R_DOOR, _FLOOR, _LEAK, _TOUCH, _STORE, _SETPOINT, _SUN = range(
    14
)
_LEVELS = _SUN + _TERMS
_MASS, _SUM, _SUMS = _LEVELS + 3, _LEVELS + 4, 8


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
    fading = np.zeros((4, 2))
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
        fading[3, 0] += (series[hb.SOLAR_IN, hour] / loss - fading[3, 0]) / (96 if hour else 1)
        fading[3, 1] += (radiant - fading[3, 1]) / (24 if hour else 1)
        row[23], row[24], row[25] = fading[3, 0], fading[3, 1] - radiant, radiant - hours[c.TEMP, hour]
        row[14] = series[hb.AIR, before] - series[hb.AIR, max(hour - 2, 0)]  # The heating is in the first column.
        for column in range(HOUSE_FEATURES):
            row[26 + column] = own[column]
    return loss


@compiled
def _hour_rows(hours: Any, factors: Any) -> tuple[Any, Any]:
    rows, glass = np.zeros((_GLASS, c.HOURS)), np.empty((_BEARINGS, c.HOURS))
    for hour in range(c.HOURS):
        walls = 0.0
        for bearing in range(_BEARINGS):
            angle = 2 * math.pi * bearing / _BEARINGS
            sun, glass[bearing, hour], _ = hb.sun_on_walls(hours, hour, math.sin(angle), math.cos(angle), 1.5)
            walls += sun / _BEARINGS
        for place, (part, sun) in enumerate(((hb.WALL, walls), (hb.ROOF, hours[c.FLAT_SOLAR, hour]), (hb.WINDOW, 0.0))):
            rows[_WALL_FILM + place, hour], rows[_WALL_SUN + place, hour] = hb.outside(hours, hour, sun, part, factors)
        rows[_TEMP, hour] = (hours[c.TEMP, hour] + hours[c.TEMP, hour - 1]) / 2
        rows[_AIR_HEAT, hour] = hours[c.DENSITY, hour] * hb.AIR_J_KG_K / 3600
    return rows, glass


def bearing_terms(degrees: Floats) -> Floats:
    """By [bearing, term]: a short Fourier series follows how the sun through the windows turns with the house."""
    angles = np.radians(degrees)[:, None] * _HARMONICS
    return np.hstack([np.ones((len(degrees), 1)), np.cos(angles), np.sin(angles)])


def coarse_weather(hours: Floats, factors: Floats) -> np.ndarray:
    """What all houses in a climate share, by [step of three hours, row]."""
    rows, glass = _hour_rows(hours, factors)
    terms = np.linalg.pinv(bearing_terms(np.arange(_BEARINGS) * 360 / _BEARINGS)) @ glass
    table = np.vstack([rows, terms, fixed_profiles().reshape(3, c.HOURS, -1).mean(axis=2)])
    return np.ascontiguousarray(table.reshape(len(table), -1, _COARSE_H).mean(axis=2).T, np.float32)


@compiled
def _fill_house(house: Any, terms: Any, levels: Any, factors: Any, surfaces: Any, loss: float, known: Any) -> None:
    area, outer, inner = surfaces[hb.AREA], surfaces[hb.R_OUTER], surfaces[hb.R_INNER]
    for place, part in enumerate((hb.WALL, hb.ROOF, hb.WINDOW, hb.DOOR)):
        # The structure meets the room directly, but a window or a door loses heat through its inside film too.
        known[_WALL + place] = area[part] / loss
        known[_R_WALL + place] = outer[part] + inner[part] + (0.04 if place < 2 else 0.17)
    structure = area[: hb.WINDOW].sum()
    known[_FLOOR], known[_SETPOINT] = area[hb.FLOOR] / (outer[hb.FLOOR] + 0.1) / loss, house[hb.SETPOINT]
    known[_LEAK] = house[hb.AIR_CHANGES] * house[hb.HEATED_AREA] * house[hb.HEIGHT] / loss
    known[_TOUCH] = structure * (1.2 + 1.3 * min(loss / structure, 1.5) ** 0.5) / loss
    known[_STORE] = structure * surfaces[hb.CAPACITY, hb.WALL] / (3600 * _COARSE_H) / loss
    for term in range(_TERMS):
        known[_SUN + term] = terms[term] * hb.glazing(house, factors, area)[0] / loss
    for gain in range(3):
        known[_LEVELS + gain] = levels[gain] / loss


@compiled
def _coarse_step(now: Any, flat: Any) -> None:
    """Two nodes, air and structure, for many houses side by side.

    With one flat array and the weather in local names, the compiler takes houses together: ten times faster.
    """
    f, n = np.float32, _HOUSES_TOGETHER
    outdoors, air_heat, wall_film, roof_film, pane_film = (
        now[_TEMP],
        now[_AIR_HEAT],
        now[_WALL_FILM],
        now[_ROOF_FILM],
        now[_PANE_FILM],
    )
    wall_sun, roof_sun, pane_sun = now[_WALL_SUN], now[_ROOF_SUN], now[_PANE_SUN]
    glass = (
        now[_GLASS],
        now[_GLASS + 1],
        now[_GLASS + 2],
        now[_GLASS + 3],
        now[_GLASS + 4],
        now[_GLASS + 5],
        now[_GLASS + 6],
    )
    profiles = now[_GAINS], now[_GAINS + 1], now[_GAINS + 2]
    for h in range(n):
        walls, roof = (
            flat[_WALL * n + h] / (flat[_R_WALL * n + h] + wall_film),
            flat[_ROOF * n + h] / (flat[_R_ROOF * n + h] + roof_film),
        )
        pane, door = (
            flat[_PANE * n + h] / (flat[_R_PANE * n + h] + pane_film),
            flat[_DOOR * n + h] / (flat[_R_DOOR * n + h] + wall_film),
        )
        inside = gains = f(0)
        for term in range(_TERMS):
            inside += flat[(_SUN + term) * n + h] * glass[term]
        for gain in range(3):
            gains += flat[(_LEVELS + gain) * n + h] * profiles[gain]
        touch, store, floor, setpoint = (
            flat[_TOUCH * n + h],
            flat[_STORE * n + h],
            flat[_FLOOR * n + h],
            flat[_SETPOINT * n + h],
        )
        outside, before = (walls + door) * wall_sun + roof * roof_sun + pane * pane_sun, flat[_MASS * n + h]
        quick, slow = flat[_LEAK * n + h] * air_heat + f(0.3) * (pane + door), walls + roof + f(0.7) * (pane + door)
        weight = f(1) / (store + slow + floor + touch)
        heat = store * before + slow * outdoors + floor * f(hb.GROUND_C) + inside + outside + f(0.3) * gains
        stiffness = quick + touch * (f(1) - touch * weight)
        free = (quick * outdoors + f(0.7) * gains + touch * heat * weight) / stiffness
        air, heated = max(free, setpoint), min(max(setpoint - free + f(1), f(0)), f(1))
        flat[_MASS * n + h] = mass = (heat + touch * air) * weight
        flows = air - outdoors, air - mass, inside, outside, store * (before - mass)
        flat[_SUM * n + h] += stiffness * (air - free)
        flat[(_SUM + 1) * n + h] += heated
        flat[(_SUM + 2) * n + h] += inside
        for flow in range(5):
            flat[(_SUM + 3 + flow) * n + h] += heated * flows[flow]


@compiled
def monthly_features(houses: Any, terms: Any, levels: Any, factors: Any, weather: Any, table: Any, losses: Any) -> None:
    """Fill `table[house, month, feature]` and `losses[house]`, for houses with fixed schedules."""
    surfaces, own = np.empty((4, hb.SURFACES)), np.empty(HOUSE_FEATURES)
    known = np.ones((_SUM + _SUMS, _HOUSES_TOGETHER), np.float32)
    flat, sums = known.ravel(), known[_SUM:]
    for first in range(0, len(houses), _HOUSES_TOGETHER):
        numbers = range(first, min(first + _HOUSES_TOGETHER, len(houses)))
        for n in numbers:
            losses[n] = _describe(houses[n], factors, surfaces, own)
            _fill_house(houses[n], terms[n], levels[n], factors, surfaces, losses[n], known[:, n - first])
            for month in range(12):
                for column in range(HOUSE_FEATURES):
                    table[n, month, 11 + column] = own[column]
        known[_MASS], start = known[_SETPOINT], 0
        for step in range(_WARM_UP_STEPS):
            _coarse_step(weather[step % (24 // _COARSE_H)], flat)
        for month, days in enumerate(MONTH_DAYS):
            steps = weather[start : start + days * 24 // _COARSE_H]
            sums[:], start, film = 0, start + len(steps), steps[:, _WALL_FILM].mean()
            for now in steps:
                _coarse_step(now, flat)
            for n in numbers:
                for column in range(_SUMS):
                    table[n, month, column] = sums[column, n - first] / len(steps)
                table[n, month, 8], table[n, month, 9] = math.sqrt(table[n, month, 0]), film
                table[n, month, 10] = table[n, month, 1] * (known[_SETPOINT, n - first] - hb.GROUND_C)
