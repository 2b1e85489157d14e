"""A small heat balance of the house. The networks start from its estimate, and learn how EnergyPlus differs.

It has the room's air, one radiant node, and six surfaces with one mass node each. Temperatures are in °C.
The convection correlations are those that EnergyPlus uses by default: TARP inside and DOE-2 outside.
"""

import math
from typing import Any

import numba
import numpy as np

from occusim.energyplus.templates import FILMS, GLAZING_SHARES, GROUND_C, STRUCTURES, WINDOW_SOLAR_GAIN
from occusim.surrogate import climate as c
from occusim.surrogate.houses import COLUMNS
from occusim.surrogate.schedules import STEPS_PER_HOUR

compiled = numba.njit(cache=True, error_model="numpy", fastmath=True, nogil=True)

WALL, ROOF, FLOOR, SHARED, WINDOW, DOOR = range(6)
SURFACES = 6
AREA, R_OUTER, R_INNER, CAPACITY = range(4)  # Rows of `surfaces`: m², m²K/W on each side of the node, and J/m²K.
HEATED_AREA, AIR_CHANGES, HEIGHT, ORIENTATION, HEAVY, SETPOINT = (
    COLUMNS.index(name)
    for name in ("heated_area", "air_changes_per_h", "ceiling_height_m", "orientation_deg", "heavy", "setpoint_c")
)
_PARTS = ("wall", "roof", "floor", "floor", "window", "door")
_AREAS, _U_VALUES = (tuple(COLUMNS.index(f"{part}_{what}") for part in _PARTS) for what in ("area", "u"))
_FILMS = FILMS["Wall"], FILMS["Roof"], FILMS["Floor"], 0.0, 0.0, FILMS["Door"]
_HEAVY_LAYER, _LIGHT_LAYER = STRUCTURES["heavy"], STRUCTURES["light"]
_GLAZING = tuple(GLAZING_SHARES.values())
AIR_J_KG_K, ABSORPTANCE, INSIDE_FILM = 1012.0, 0.6, 0.14
_RADIANT_SHARE, _INSIDE_RADIATION, _OUTSIDE_RADIATION = 0.31, 5.9, 4.3
_PANE_RADIATION = 4.2
_STEP_S, _WARM_UP_DAYS = 3600 / STEPS_PER_HOUR, 8

# Factors near 1, which are fitted to EnergyPlus runs.
FACTORS = (
    BY_WIND, BY_STILL_AIR, BY_WALL_SKY, BY_ROOF_SKY, BY_GLASS, BY_SUN, BY_RADIATION, BY_CONVECTION, BY_MASS, BY_DEPTH,
    BY_AIR_MASS, BY_RADIANT_GAINS, BY_WARM_FACE, BY_GLASS_U, BY_WALL_SUN, BY_DOUBLE_GLASS, BY_ESCAPE, BY_SUN_ON_FLOOR,
    BY_PANE_RADIATION,
) = range(19)  # fmt: skip

# What `simulate_hours` gives for each hour: mean watts, then temperatures, then watts again.
SERIES = 6
HEATING, AIR, RADIANT, SOLAR_IN, SOLAR_OUT, FREE_MARGIN = range(SERIES)


@compiled
def describe(house: Any, factors: Any, surfaces: Any) -> None:
    """Fill `surfaces` as the template builds them."""
    thickness, conductivity, density, specific_heat = _HEAVY_LAYER if house[HEAVY] else _LIGHT_LAYER
    for part in range(SURFACES):
        u_value, massive = house[_U_VALUES[part]], part < WINDOW
        surfaces[AREA, part] = house[_AREAS[part]]
        surfaces[R_INNER, part] = massive * factors[BY_DEPTH] * thickness / conductivity / 3
        surfaces[R_OUTER, part] = 1 / u_value - _FILMS[part] - surfaces[R_INNER, part]
        surfaces[CAPACITY, part] = massive * factors[BY_MASS] * thickness * density * specific_heat
    uncovered = max(house[HEATED_AREA] - surfaces[AREA, ROOF], 0.0) + max(
        house[HEATED_AREA] - surfaces[AREA, FLOOR], 0.0
    )
    surfaces[AREA, SHARED], surfaces[R_OUTER, SHARED] = uncovered, 1e9
    # The films that EnergyPlus takes off a simple glazing system's U-factor.
    u_value = house[_U_VALUES[WINDOW]]
    inside = 0.359073 * math.log(u_value) + 6.949915 if u_value < 5.85 else 1.788041 * u_value - 2.886625
    surfaces[R_OUTER, WINDOW] = max(
        1 / u_value / factors[BY_GLASS_U] - 1 / inside - 1 / (0.025342 * u_value + 29.163853), 1e-3
    )


@compiled
def outside(hours: Any, hour: int, sun: float, part: int, factors: Any) -> tuple[float, float]:
    """A surface's outside resistance [m²K/W], and how far its sol-air temperature lies above the air's."""
    if hours[c.RAIN, hour]:
        return 0.0, -hours[c.WET_DROP, hour]
    wind = hours[c.WIND, hour]
    near = factors[BY_WIND] * wind * (0.53 if part == ROOF else 0.46)
    forced = near * (2.9 + 2.0 / (1 + 2 * near)) / (1 + (0.015 if part == ROOF else 0.045) * near)  # Fits a v^b.
    natural = factors[BY_STILL_AIR] * 1.7 + factors[BY_WARM_FACE] * 0.09 * math.sqrt(sun)
    radiation = _OUTSIDE_RADIATION * (1 + 0.011 * (hours[c.TEMP, hour] - 5))
    film = radiation + natural + (1.0 if part == WINDOW else 1.52) * (math.sqrt(natural**2 + forced**2) - natural)
    to_sky = radiation * (0.92 * factors[BY_ROOF_SKY] if part == ROOF else 0.33 * factors[BY_WALL_SKY])
    return 1 / film, (
        ABSORPTANCE * factors[BY_SUN if part == ROOF else BY_WALL_SUN] * sun - to_sky * hours[c.SKY_DROP, hour]
    ) / film


@compiled
def sun_on_walls(hours: Any, hour: int, east: float, north: float, panes: float) -> tuple[float, float, float]:
    """W/m² on the walls on average, gained through the glass, and on the front, which faces (`east`, `north`).

    `panes` runs from 1 to 2: double glazing reflects more of a slanting sun.
    """
    scattered, beam, halo = hours[c.SCATTERED, hour], hours[c.BEAM, hour], hours[c.HALO, hour]
    diffuse_share = 0.97 - 0.06 * panes
    walls, glass, front = scattered, diffuse_share * scattered, scattered
    for side in range(4):
        cosine = east * hours[c.EAST, hour] + north * hours[c.NORTH, hour]
        if cosine > 0 and beam + halo > 0:
            walls += (beam + halo) * cosine / 4
            slant = (1 - min(cosine, 1.0)) ** 3
            passing = 1 - slant * (1 - cosine * (1.9 - 0.9 * panes))
            glass += _GLAZING[side] * cosine * (beam * passing + halo * diffuse_share)
            front += (beam + halo) * cosine * (side == 0)
        east, north = -north, east
    return walls, WINDOW_SOLAR_GAIN * glass, front


@compiled
def glazing(house: Any, factors: Any, area: Any) -> tuple[float, float]:
    """The window area that counts for solar gain, and the panes that EnergyPlus assumes from the U-value."""
    panes = 1 + min(max((4.5 - house[_U_VALUES[WINDOW]]) / 1.1, 0.0), 1.0)
    # What the room reflects back out through the glass is lost.
    escaping = factors[BY_ESCAPE] * 0.5 * area[WINDOW] / (0.15 * area[WINDOW] + ABSORPTANCE * area.sum())
    return area[WINDOW] * (1 - escaping) * (
        factors[BY_GLASS] * (2 - panes) + factors[BY_DOUBLE_GLASS] * (panes - 1)
    ), panes


@compiled
def simulate_hours(house: Any, factors: Any, hours: Any, setpoints: Any, gains: Any, series: Any) -> None:
    """Fill `series[SERIES, hour]`. `FREE_MARGIN` is the least that the air would lie above the set-point unheated."""
    surfaces = np.empty((4, SURFACES))
    describe(house, factors, surfaces)
    area, r_inner, storing = surfaces[AREA], surfaces[R_INNER], surfaces[CAPACITY] / _STEP_S
    volume, total_area = house[HEATED_AREA] * house[HEIGHT], area.sum()
    opaque_area = total_area - area[WINDOW]
    east, north = math.sin(math.radians(house[ORIENTATION])), math.cos(math.radians(house[ORIENTATION]))
    radiation, radiant_share = (
        np.full(SURFACES, _INSIDE_RADIATION * factors[BY_RADIATION]),
        _RADIANT_SHARE * factors[BY_RADIANT_GAINS],
    )
    radiation[WINDOW] = _PANE_RADIATION * factors[BY_PANE_RADIATION]
    gaining, panes = glazing(house, factors, area)
    floor, on_floor = FLOOR if area[FLOOR] > 0.5 * house[HEATED_AREA] else SHARED, 0.3 * factors[BY_SUN_ON_FLOOR]
    air = radiant = setpoints[0]
    node, face, root = np.full(SURFACES, air), np.full(SURFACES, air), np.ones(SURFACES)
    # Heat takes RC/6 to soak through the structure, which one node alone would miss.
    soaked, soaking = np.full(SURFACES, hours[c.TEMP, 0]), 1 / (1 + r_inner * storing / 2)
    scratch = np.zeros((8, SURFACES))
    outer, offset, absorbed, source, behind, convection, base, weight = scratch
    for tick in range(-24 * _WARM_UP_DAYS, c.HOURS):
        hour = tick if tick >= 0 else tick % 24
        walls, glass, front = sun_on_walls(hours, hour, east, north, panes)
        entering, solar_out = glass * gaining, 0.0
        for part in range(SURFACES):
            sun = hours[c.FLAT_SOLAR, hour] if part == ROOF else walls if part == WALL else front * (part == DOOR)
            film, offset[part] = outside(hours, hour, sun, part, factors)
            outer[part] = 1 / (surfaces[R_OUTER, part] + film * (part != FLOOR))
            solar_out += (part != FLOOR) * area[part] * outer[part] * offset[part]
            absorbed[part] = entering * (1 - on_floor) / opaque_area * (part != WINDOW)
        absorbed[floor] += on_floor * entering / area[floor]
        leakage = house[AIR_CHANGES] * volume / 3600 * hours[c.DENSITY, hour] * AIR_J_KG_K
        air_storing = factors[BY_AIR_MASS] * volume * hours[c.DENSITY, hour] * AIR_J_KG_K / _STEP_S
        heating, air_sum, radiant_sum, margin = 0.0, 0.0, 0.0, 1e3
        for step in range(STEPS_PER_HOUR):
            now = hour * STEPS_PER_HOUR + step
            outdoors = (
                hours[c.TEMP, hour - 1] + (hours[c.TEMP, hour] - hours[c.TEMP, hour - 1]) * (step + 1) / STEPS_PER_HOUR
            )
            # Each face is linear in the air and radiant temperatures, which leaves two equations.
            air_air, cross, star = leakage + air_storing, 0.0, 0.0
            air_known, star_known = leakage * outdoors + air_storing * air + (1 - radiant_share) * gains[now], 0.0
            for part in range(SURFACES):
                beyond = GROUND_C if part == FLOOR else outdoors + offset[part]
                soaked[part] += (beyond - soaked[part]) * soaking[part]
                behind[part] = 1 / (storing[part] + outer[part])
                source[part] = (storing[part] * node[part] + outer[part] * soaked[part]) * behind[part]
                warmer = face[part] - air
                root[part] = (2 * root[part] + (abs(warmer) + 0.02) / root[part] ** 2) / 3  # Tracks the cube root.
                lying = (1.52 if (warmer > 0) == (part == FLOOR) else 0.76) if part <= FLOOR else 1.14
                convection[part] = factors[BY_CONVECTION] * root[part] * (lying if ROOF <= part <= SHARED else 1.31)
                conductance = 1 / (r_inner[part] + behind[part])
                weight[part] = 1 / (conductance + convection[part] + radiation[part])
                heat = conductance * source[part] + absorbed[part] + radiant_share * gains[now] / total_area
                base[part] = heat * weight[part]
                to_air, to_star = area[part] * convection[part], area[part] * radiation[part]
                air_air += to_air * (1 - convection[part] * weight[part])
                cross += to_air * radiation[part] * weight[part]
                star += to_star * (1 - radiation[part] * weight[part])
                air_known += to_air * base[part]
                star_known += to_star * base[part]
            stiffness = air_air - cross * cross / star
            free = (air_known + cross * star_known / star) / stiffness
            air = max(free, setpoints[now])
            radiant = (star_known + cross * air) / star
            for part in range(SURFACES):
                face[part] = base[part] + (convection[part] * air + radiation[part] * radiant) * weight[part]
                node[part] = source[part] + (face[part] - source[part]) * behind[part] / (r_inner[part] + behind[part])
            heating += stiffness * (air - free)
            air_sum, radiant_sum, margin = air_sum + air, radiant_sum + radiant, min(margin, free - setpoints[now])
        series[HEATING, hour], series[FREE_MARGIN, hour] = heating / STEPS_PER_HOUR, margin
        series[AIR, hour], series[RADIANT, hour] = air_sum / STEPS_PER_HOUR, radiant_sum / STEPS_PER_HOUR
        series[SOLAR_IN, hour], series[SOLAR_OUT, hour] = entering, solar_out
