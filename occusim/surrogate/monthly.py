"""A coarse heat balance for thousands of houses at once, which gives the monthly network its inputs.

It has two nodes and steps of three hours, and takes only the template's fixed schedules.
"""

import math
from typing import Any

import numpy as np

from occusim.energyplus.templates import GLAZING_SHARES, GROUND_C
from occusim.occupants.calendar import Floats
from occusim.surrogate import climate as c
from occusim.surrogate import envelope as e
from occusim.surrogate import heat_balance as hb
from occusim.surrogate.climate import MONTH_DAYS
from occusim.surrogate.envelope import compiled
from occusim.surrogate.features import HOUSE_FEATURES, house_features
from occusim.surrogate.houses import COLUMNS
from occusim.surrogate.schedules import fixed_profiles

_MONTH_FEATURES = 17
MONTHLY_FEATURES = _MONTH_FEATURES + HOUSE_FEATURES
_BEARINGS, _HARMONICS = 24, (1, 2, 4)
_COARSE_H, _WARM_UP_STEPS, _HOUSES_TOGETHER = 3, 80, 128
# The rows of the coarse weather. Then come the sun through glass by each term of the bearing, and the three gains.
_TEMP, _AIR_HEAT, _WALL_FILM, _ROOF_FILM, _PANE_FILM, _WALL_SUN, _ROOF_SUN, _PANE_SUN, _GLASS = range(9)
_TERMS = 1 + 2 * len(_HARMONICS)
_GAINS = _GLASS + _TERMS
# The rows of what the coarse balance knows of each house. Conductances are over the loss coefficient.
_WALL, _ROOF, _PANE, _DOOR, _R_WALL, _R_ROOF, _R_PANE, _R_DOOR = range(8)
_FLOOR, _LEAK, _TOUCH, _STORE, _SETPOINT, _SUN = range(8, 14)
_LEVELS = _SUN + _TERMS
_MASS, _SUM, _SUMS = _LEVELS + 3, _LEVELS + 4, 8


def _hour_rows(hours: Floats) -> tuple[Floats, Floats]:
    """The rows before `_GLASS` for a middling house, and the sun through its glass by [bearing, hour]."""
    house, sun = np.full(len(COLUMNS), 3.95), np.empty((_BEARINGS, 4, c.HOURS))  # Only the window's U-value counts.
    for bearing, angle in enumerate(np.arange(_BEARINGS) * 2 * np.pi / _BEARINGS):
        e.sun_on(house, hours, math.sin(angle), math.cos(angle), sun[bearing])
    through = sun[:, 2] + sun[:, 3]
    glass = sum(
        share * np.roll(through, side * _BEARINGS // 4, 0) for side, share in enumerate(GLAZING_SHARES.values())
    )
    outside = np.zeros((3, 2, c.HOURS))
    pieces = (
        (e.WALL, 1.5, sun[:, 0].mean(axis=0)),
        (e.ROOF, 1.5, hours[c.FLAT_SOLAR]),
        (e.WINDOW, 0.1, np.zeros(c.HOURS)),
    )
    for sums, (part, resistance, on_it) in zip(outside, pieces, strict=True):
        e.expose(hours, part, (1.0, resistance, 2.6 if part == e.ROOF else 1.3, 20.0, 1.0), (0.0, 0.0), on_it, sums)
        e.settle(sums, resistance)
    return np.vstack([hours[c.MEAN_TEMP], hours[c.AIR_HEAT] / 3600, *outside.swapaxes(0, 1)]), np.asarray(glass)


def bearing_terms(degrees: Floats) -> Floats:
    """By [bearing, term]: a short Fourier series follows how the sun through the windows turns with the house."""
    angles = np.radians(degrees)[:, None] * _HARMONICS
    return np.hstack([np.ones((len(degrees), 1)), np.cos(angles), np.sin(angles)])


def coarse_weather(hours: Floats) -> np.ndarray:
    """What all houses in a climate share, by [step of three hours, row]."""
    rows, glass = _hour_rows(hours)
    terms = np.linalg.pinv(bearing_terms(np.arange(_BEARINGS) * 360 / _BEARINGS)) @ glass
    table = np.vstack([rows, terms, fixed_profiles().reshape(3, c.HOURS, -1).mean(axis=2)])
    return np.ascontiguousarray(table.reshape(len(table), -1, _COARSE_H).mean(axis=2).T, np.float32)


@compiled
def _fill_house(house: Any, terms: Any, levels: Any, surfaces: Any, loss: float, known: Any) -> None:
    area, outer, inner = surfaces[e.AREA], surfaces[e.R_OUTER], surfaces[e.R_INNER]
    for place, part in enumerate((e.WALL, e.ROOF, e.WINDOW, e.DOOR)):
        # The structure meets the room directly, but a window or a door loses heat through its inside film too.
        known[_WALL + place] = area[part] / loss
        known[_R_WALL + place] = outer[part] + inner[part] + (0.04 if place < 2 else 0.17)
    structure = area[: e.WINDOW].sum()
    known[_FLOOR], known[_SETPOINT] = area[e.FLOOR] / (outer[e.FLOOR] + 0.1) / loss, house[e.SETPOINT]
    known[_LEAK] = house[e.AIR_CHANGES] * house[e.HEATED_AREA] * house[e.HEIGHT] / loss
    known[_TOUCH] = structure * (1.2 + 1.3 * min(loss / structure, 1.5) ** 0.5) / loss
    known[_STORE] = structure * surfaces[e.CAPACITY, e.WALL] / (3600 * _COARSE_H) / loss
    # What the room reflects back out is lost, and a part of what the glass absorbs comes in.
    staying = 1 - 0.45 * area[e.WINDOW] / (0.1 * area[e.WINDOW] + e.ABSORPTANCE * area.sum())
    inward = (outer[e.WINDOW] / 2 + 0.09) / (outer[e.WINDOW] + 0.09 + e.INSIDE_FILM)
    for term in range(_TERMS):
        known[_SUN + term] = terms[term] * area[e.WINDOW] * (staying + 1.65 * inward * e.glazing(house)[1]) / loss
    for gain in range(3):
        known[_LEVELS + gain] = levels[gain] / loss
    known[_LEVELS] *= hb.sensible_w(house[e.SETPOINT] + 0.5)


@compiled
def _coarse_step(now: Any, flat: Any) -> None:
    """Two nodes, air and structure, for many houses side by side.

    With one flat array and the weather in local names, the compiler takes houses together: ten times faster.
    """
    f, n = np.float32, _HOUSES_TOGETHER
    outdoors, air_heat = now[_TEMP], now[_AIR_HEAT]
    wall_film, roof_film, pane_film = now[_WALL_FILM], now[_ROOF_FILM], now[_PANE_FILM]
    wall_sun, roof_sun, pane_sun = now[_WALL_SUN], now[_ROOF_SUN], now[_PANE_SUN]
    g = _GLASS
    glass = now[g], now[g + 1], now[g + 2], now[g + 3], now[g + 4], now[g + 5], now[g + 6]
    profiles = now[_GAINS], now[_GAINS + 1], now[_GAINS + 2]
    for h in range(n):
        walls = flat[_WALL * n + h] / (flat[_R_WALL * n + h] + wall_film)
        roof = flat[_ROOF * n + h] / (flat[_R_ROOF * n + h] + roof_film)
        pane = flat[_PANE * n + h] / (flat[_R_PANE * n + h] + pane_film)
        door = flat[_DOOR * n + h] / (flat[_R_DOOR * n + h] + wall_film)
        inside = gains = f(0)
        for term in range(_TERMS):
            inside += flat[(_SUN + term) * n + h] * glass[term]
        for gain in range(3):
            gains += flat[(_LEVELS + gain) * n + h] * profiles[gain]
        touch, store = flat[_TOUCH * n + h], flat[_STORE * n + h]
        floor, setpoint = flat[_FLOOR * n + h], flat[_SETPOINT * n + h]
        outside, before = (walls + door) * wall_sun + roof * roof_sun + pane * pane_sun, flat[_MASS * n + h]
        quick, slow = flat[_LEAK * n + h] * air_heat + f(0.3) * (pane + door), walls + roof + f(0.7) * (pane + door)
        weight = f(1) / (store + slow + floor + touch)
        heat = store * before + slow * outdoors + floor * f(GROUND_C) + inside + outside + f(0.3) * gains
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
def monthly_features(houses: Any, terms: Any, levels: Any, weather: Any, table: Any, losses: Any) -> None:
    """Fill `table[house, month, feature]` and `losses[house]`, for houses with fixed schedules."""
    surfaces, own = np.empty((4, e.SURFACES)), np.empty(HOUSE_FEATURES)
    known = np.ones((_SUM + _SUMS, _HOUSES_TOGETHER), np.float32)
    flat, sums = known.ravel(), known[_SUM:]
    for first in range(0, len(houses), _HOUSES_TOGETHER):
        numbers = range(first, min(first + _HOUSES_TOGETHER, len(houses)))
        for n in numbers:
            losses[n] = house_features(houses[n], surfaces, own)
            _fill_house(houses[n], terms[n], levels[n], surfaces, losses[n], known[:, n - first])
            for month in range(12):
                for column in range(HOUSE_FEATURES):
                    table[n, month, _MONTH_FEATURES + column] = own[column]
        known[_MASS], start = known[_SETPOINT], 0
        for step in range(_WARM_UP_STEPS):
            _coarse_step(weather[step % (24 // _COARSE_H)], flat)
        for month, days in enumerate(MONTH_DAYS):
            steps = weather[start : start + days * 24 // _COARSE_H]
            sums[:], start = 0, start + len(steps)
            for now in steps:
                _coarse_step(now, flat)
            means = steps.sum(axis=0) / len(steps)
            for n in numbers:
                row, own_row = table[n, month], known[:, n - first]
                for column in range(_SUMS):
                    row[column] = sums[column, n - first] / len(steps)
                row[8], row[9] = math.sqrt(row[0]), row[1] * (own_row[_SETPOINT] - GROUND_C)
                row[10] = own_row[_SETPOINT]
                row[11], row[12], row[13] = own_row[_LEVELS], own_row[_LEVELS + 1], own_row[_LEVELS + 2]
                row[14], row[15], row[16] = means[_WALL_FILM], means[_PANE_SUN], own_row[_SETPOINT] - means[_TEMP]
