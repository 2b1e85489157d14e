"""A small heat balance of the house. The networks start from its estimate, and learn how EnergyPlus differs.

It has the room's air, one radiant node, and seven surfaces with one mass node each. As in EnergyPlus, each step
solves the surfaces with the air of the step before, and then the air.
"""

import math
from typing import Any

import numpy as np

from occusim.energyplus.templates import GROUND_C
from occusim.surrogate import climate as c
from occusim.surrogate import envelope as e
from occusim.surrogate.envelope import FLOOR, ROOF, SHARED_FLOOR, SHARED_ROOF, SURFACES, WALL, WINDOW, compiled
from occusim.surrogate.schedules import STEPS_PER_HOUR

RADIANT_GAINS, RADIANT_LIGHTS = 0.3, 0.6  # As in the template's IDF.
_STEP_S, _WARM_UP_DAYS = 3600 / STEPS_PER_HOUR, 10

# What `simulate_hours` gives for each hour: mean watts, then temperatures, then watts again.
SERIES = 6
HEATING, AIR, RADIANT, SOLAR_IN, SOLAR_OUT, FREE_MARGIN = range(SERIES)


@compiled
def sensible_w(temp_air: float) -> float:
    """What EnergyPlus takes as the sensible part of the template's 100 W a person."""
    return min(max(101.406 + temp_air * (1.4495 - 0.1195 * temp_air), 0.0), 100.0)


@compiled
def _radiation(area: Any) -> Any:
    """What share of a black surface's film joins each to the radiant node (Carroll 1980)."""
    views, pieces = np.ones(SURFACES), area.copy()
    pieces[WALL], pieces[WINDOW] = area[WALL] / 4, area[WINDOW] / 4
    pieces[ROOF] = pieces[SHARED_ROOF] = area[ROOF] + area[SHARED_ROOF]
    pieces[FLOOR] = pieces[SHARED_FLOOR] = area[FLOOR] + area[SHARED_FLOOR]
    for _ in range(12):
        views = 1 / np.maximum(1 - pieces * views / (area * views).sum(), 0.4)
    shares = 1 / (1 / views + 1 / 0.9 - 1)
    shares[WINDOW] = 1 / (1 / views[WINDOW] + 1 / 0.84 - 1)
    return shares


@compiled
def light_shares(house: Any, area: Any, shares: Any) -> None:
    """Fill `shares[beam or diffuse, part]` with what each m² absorbs of a watt let in. The beam lands on the floor."""
    kept, facing = 0.9 * e.glazing(house)[1], 0.8 * area[WINDOW]  # No window shines on itself.
    lit = 1 / (e.ABSORPTANCE * (area.sum() - area[WINDOW]) + (kept + e.DIFFUSE_THROUGH_GLASS) * facing)
    for part in range(SURFACES):
        shares[1, part] = lit * (kept * 0.8 if part == WINDOW else e.ABSORPTANCE)
        on_floor = (part in (FLOOR, SHARED_FLOOR)) / (area[FLOOR] + area[SHARED_FLOOR])
        shares[0, part] = e.ABSORPTANCE * on_floor + (1 - e.ABSORPTANCE) * shares[1, part]


@compiled
def simulate_hours(house: Any, hours: Any, schedules: Any, series: Any) -> None:
    """Fill `series[SERIES, hour]`. `FREE_MARGIN` is the least that the air would lie above the set-point unheated."""
    setpoints, gains, lights, people = schedules
    surfaces, shares = np.empty((4, SURFACES)), np.empty((2, SURFACES))
    e.describe(house, surfaces)
    area, r_inner, storing = surfaces[e.AREA], surfaces[e.R_INNER], surfaces[e.CAPACITY] / _STEP_S
    outside, entering = e.exposure(house, surfaces, hours, max(setpoints.mean(), 10.0))
    light_shares(house, area, shares)
    volume, total_area, views = house[e.HEATED_AREA] * house[e.HEIGHT], area.sum(), _radiation(area)
    pane_m = (e.side_height(house, area, 0) * 2 + e.side_height(house, area, 1) * 3) / 5
    # The inside film grows with the cube root of the difference (TARP), or for glass its fourth root (ISO 15099).
    if_warmer, if_colder = np.full(SURFACES, 1.31), np.full(SURFACES, 1.31)
    for ceiling, floor in ((ROOF, FLOOR), (SHARED_ROOF, SHARED_FLOOR)):
        if_warmer[floor] = if_colder[ceiling] = 1.52
        if_warmer[ceiling] = if_colder[floor] = 0.76
    thinness = hours[c.AIR_HEAT, 0] * (hours[c.TEMP, 0] + c.KELVIN) / 349_000  # Of the air, at a height.
    by_glass = 1.44 * e.glass_convection(house) * math.sqrt(thinness) / pane_m**0.25
    air = radiant = max(setpoints[0], 10.0)
    node, face = np.full(SURFACES, air), np.full(SURFACES, air)
    # Heat takes RC/6 to soak through the structure, which one node alone would miss.
    soaked, soaking = np.full(SURFACES, hours[c.TEMP, 0]), 1 / (1 + r_inner * storing / 2)
    outer, behind, conductance, absorbed, source, convection, radiation, base, weight = np.zeros((9, SURFACES))
    for tick in range(-24 * _WARM_UP_DAYS, c.HOURS):
        hour = tick if tick >= 0 else tick % 24
        solar_out = 0.0
        for part in range(SURFACES):
            outer[part] = 1 / (surfaces[e.R_OUTER, part] + outside[part, 0, hour])
            behind[part] = 1 / (storing[part] + outer[part])
            conductance[part] = 1 / (r_inner[part] + behind[part])
            solar_out += area[part] * outside[part, 1, hour] / (1 / outer[part] + e.INSIDE_FILM)
            absorbed[part] = shares[0, part] * entering[0, hour] + shares[1, part] * entering[1, hour]
            radiation[part] = views[part] * e.radiant_film((face[part] + radiant) / 2)
        leakage = house[e.AIR_CHANGES] * volume / 3600 * hours[c.AIR_HEAT, hour]
        air_storing = volume * hours[c.AIR_HEAT, hour] * (hours[c.TEMP, hour] + c.KELVIN) / (air + c.KELVIN) / _STEP_S
        heating, air_sum, radiant_sum, margin = 0.0, 0.0, 0.0, 1e3
        for step in range(STEPS_PER_HOUR):
            now = hour * STEPS_PER_HOUR + step
            outdoors = hours[c.TEMP, hour] - (hours[c.TEMP, hour] - hours[c.TEMP, hour - 1]) * (
                1 - (step + 1) / STEPS_PER_HOUR
            )
            others = gains[now] + people[now] * sensible_w(air)
            radiated = RADIANT_GAINS * others + RADIANT_LIGHTS * lights[now]
            star, star_known = 0.0, 0.0
            for part in range(SURFACES):
                shared = part in (SHARED_ROOF, SHARED_FLOOR)  # The neighbour's side is as warm as ours.
                beyond = GROUND_C if part == FLOOR else face[part] if shared else outdoors + outside[part, 1, hour]
                soaked[part] += (beyond - soaked[part]) * soaking[part]
                source[part] = (storing[part] * node[part] + outer[part] * soaked[part]) * behind[part]
                warmer = face[part] - air
                if part == WINDOW:
                    film = by_glass * math.sqrt(math.sqrt(abs(warmer)))
                else:
                    film = e.cube_root(abs(warmer)) * (if_warmer[part] if warmer > 0 else if_colder[part])
                convection[part] = max(film, 0.1)
                weight[part] = 1 / (conductance[part] + convection[part] + radiation[part])
                heat = (
                    conductance[part] * source[part] + convection[part] * air + absorbed[part] + radiated / total_area
                )
                base[part] = heat * weight[part]
                star += area[part] * radiation[part] * (1 - radiation[part] * weight[part])
                star_known += area[part] * radiation[part] * base[part]
            radiant, stiffness = star_known / star, leakage + air_storing
            known = leakage * outdoors + air_storing * air + others + lights[now] - radiated
            for part in range(SURFACES):
                face[part] = base[part] + radiation[part] * radiant * weight[part]
                node[part] = source[part] + (face[part] - source[part]) * behind[part] * conductance[part]
                stiffness += area[part] * convection[part]
                known += area[part] * convection[part] * face[part]
            free = known / stiffness
            air = max(free, setpoints[now])
            heating += stiffness * (air - free)
            air_sum, radiant_sum, margin = air_sum + air, radiant_sum + radiant, min(margin, free - setpoints[now])
        series[HEATING, hour], series[FREE_MARGIN, hour] = heating / STEPS_PER_HOUR, margin
        series[AIR, hour], series[RADIANT, hour] = air_sum / STEPS_PER_HOUR, radiant_sum / STEPS_PER_HOUR
        series[SOLAR_IN, hour], series[SOLAR_OUT, hour] = entering[0, hour] + entering[1, hour], solar_out
