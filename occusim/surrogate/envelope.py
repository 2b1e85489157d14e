"""The house's surfaces as the template builds them, and what the sun, sky, wind and rain do to their outsides.

The correlations are EnergyPlus's defaults, from its Engineering Reference. Temperatures are in °C.
"""

import math
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np

from occusim.energyplus.templates import FILMS, GLAZING_SHARES, STRUCTURES
from occusim.kernel.jit import Function, digest_of, keyed
from occusim.surrogate import climate as c
from occusim.surrogate.houses import COLUMNS

_DIGEST = digest_of(Path(__file__).parent)
SURFACES = 7
WALL, ROOF, FLOOR, SHARED_ROOF, SHARED_FLOOR, WINDOW, DOOR = range(SURFACES)
AREA, R_OUTER, R_INNER, CAPACITY = range(4)  # Rows of `surfaces`: m², m²K/W on each side of the node, and J/m²K.
HEATED_AREA, AIR_CHANGES, HEIGHT, ORIENTATION, HEAVY, SETPOINT, WINDOW_U = (
    COLUMNS.index(name)
    for name in [
        "heated_area",
        "air_changes_per_h",
        "ceiling_height_m",
        "orientation_deg",
        "heavy",
        "setpoint_c",
        "window_u",
    ]
)
ABSORPTANCE, INSIDE_FILM, DIFFUSE_THROUGH_GLASS = 0.6, 0.15, 0.545
_PARTS = ("wall", "roof", "floor", "roof", "floor", "window", "door")
_AREAS, _U_VALUES = (tuple(COLUMNS.index(f"{part}_{what}") for part in _PARTS) for what in ("area", "u"))
_FILMS = tuple(FILMS.get(part.title(), 0.0) for part in _PARTS)
_HEAVY_LAYER, _LIGHT_LAYER = STRUCTURES["heavy"], STRUCTURES["light"]
_GLAZING = tuple(GLAZING_SHARES.values())
# Fitted to what the engine reports for the template's glazing, which it takes for one pane or for two by its U-value.
# These are polynomials in the cosine of the sun's angle, from the constant up.
_THROUGH = (0.0, 2.008, -2.220, 0.715, 0.111), (0.0, 0.936, 1.679, -3.901, 1.929)
_KEPT = (0.19, 3.12, -4.5, 2.19, 0.0), (0.58, 2.8, -5.3, 2.92, 0.0)
_KEPT_HEAD_ON = (1.0, 2.0, 3.4, 4.5, 5.85, 6.8), (0.171, 0.185, 0.21, 0.316, 0.35, 0.363)
_LAPSE_K_M, _STATION_M = 0.0065, 1.5


def compiled(function: Function) -> Function:
    jit = numba.njit(cache=True, error_model="numpy", fastmath=True, nogil=True)
    return cast(Function, jit(keyed(function, _DIGEST)))


@compiled
def cube_root(x: float) -> float:
    """Within 3 % from 0.3 to 50, and many times faster than a power."""
    root = math.sqrt(x)
    return 0.2580 * root + 0.7405 * math.sqrt(root)


@compiled
def radiant_film(temp: float) -> float:
    """W/m²K between black surfaces near this temperature."""
    return 2.268e-7 * (temp + c.KELVIN) ** 3


@compiled
def describe(house: Any, surfaces: Any) -> None:
    """Fill `surfaces`. The structure's heat capacity sits a third of the way into it."""
    thickness, conductivity, density, specific_heat = _HEAVY_LAYER if house[HEAVY] else _LIGHT_LAYER
    for part in range(SURFACES):
        massive = part < WINDOW
        surfaces[AREA, part] = house[_AREAS[part]]
        surfaces[R_INNER, part] = massive * thickness / conductivity / 3
        surfaces[R_OUTER, part] = 1 / house[_U_VALUES[part]] - _FILMS[part] - surfaces[R_INNER, part]
        surfaces[CAPACITY, part] = massive * thickness * density * specific_heat
    for part in (SHARED_ROOF, SHARED_FLOOR):
        surfaces[AREA, part] = max(house[HEATED_AREA] - surfaces[AREA, part], 0.0)
    # The films that EnergyPlus takes off a simple glazing system's U-factor.
    u_value = house[WINDOW_U]
    inside = 0.359073 * math.log(u_value) + 6.949915 if u_value < 5.85 else 1.788041 * u_value - 2.886625
    surfaces[R_OUTER, WINDOW] = max(1 / u_value - 1 / inside - 1 / (0.025342 * u_value + 29.163853), 1e-3)


@compiled
def side_height(house: Any, area: Any, side: int) -> float:
    """Each wall is as high as its share of the areas needs; the front is side 0."""
    return (area[WALL] / 4 + _GLAZING[side] * area[WINDOW] + area[DOOR] * (side == 0)) / math.sqrt(house[HEATED_AREA])


@compiled
def glazing(house: Any) -> tuple[float, float]:
    """How far the glass counts as double, from 0 to 1, and the share of a head-on sun that it absorbs."""
    u_value, (edges, shares) = house[WINDOW_U], _KEPT_HEAD_ON
    kept = shares[0]
    for n in range(1, len(edges)):
        kept += (shares[n] - shares[n - 1]) * min(max((u_value - edges[n - 1]) / (edges[n] - edges[n - 1]), 0.0), 1.0)
    return min(max((4.5 - u_value) / 1.1, 0.0), 1.0), kept


@compiled
def glass_convection(house: Any) -> float:
    """No pane loses more than 5.8 W/m²K, so EnergyPlus reaches a higher U-value by raising both films this much."""
    return 1 + 0.17 * max(house[WINDOW_U] - 5.8, 0.0)


@compiled
def _at_angle(curves: Any, double: float, cosine: float) -> float:
    value = 0.0
    for power in range(4, -1, -1):
        value = value * cosine + curves[0][power] + double * (curves[1][power] - curves[0][power])
    return value


@compiled
def sun_on(house: Any, hours: Any, east: float, north: float, sun: Any) -> None:
    """Fill `sun` with W/m² for a side that faces that way: on it, in its glass, and beam and diffuse let in."""
    double, kept = glazing(house)
    for hour in range(c.HOURS):
        cosine = min(max(east * hours[c.EAST, hour] + north * hours[c.NORTH, hour], 0.0), 1.0)
        beam, diffuse = hours[c.BEAM, hour] * cosine, hours[c.SCATTERED, hour] + hours[c.HALO, hour] * cosine
        sun[0, hour] = beam + diffuse
        sun[1, hour] = kept * (beam * _at_angle(_KEPT, double, cosine) + diffuse * (0.89 + 0.04 * double))
        sun[2, hour] = beam * _at_angle(_THROUGH, double, cosine)
        sun[3, hour] = diffuse * DIFFUSE_THROUGH_GLASS


@compiled
def expose(hours: Any, part: int, piece: tuple[float, ...], facing: Any, sun: Any, sums: Any) -> None:
    """Add one piece's conductance from the room to `sums[0]`, and that times its sol-air excess to `sums[1]`."""
    area, resistance, height, indoors, stirring = piece
    speed, colder = 1.586 * (height / 370) ** 0.22, _LAPSE_K_M * (height - _STATION_M)  # In a suburb.
    windward, leeward = 3.26 * speed**0.89, 3.55 * speed**0.617
    flat, glass = part == ROOF, part == WINDOW
    roughness, emissivity, absorptance = (1.0, 0.84, 1.0) if glass else (1.52, 0.9, ABSORPTANCE)
    to_sky, rising, sinking = (1.0, 1.52, 0.76) if flat else (0.354, 1.31, 1.31)
    inward, sunk = 1 / (resistance + INSIDE_FILM), glass * resistance / 2  # Glass absorbs the sun in its depth.
    for hour in range(c.HOURS):
        air, absorbed = hours[c.MEAN_TEMP, hour] - colder, absorptance * sun[hour]
        head_on = facing[0] * hours[c.WIND_EAST, hour] + facing[1] * hours[c.WIND_NORTH, hour]
        share = 1.0 if flat else min(max(0.5 + 3 * head_on, 0.0), 1.0)
        forced = share * windward * hours[c.WINDWARD, hour] + (1 - share) * leeward * hours[c.LEEWARD, hour]
        drop, film = hours[c.SKY_DROP, hour] - colder, 6.0 + roughness * forced
        gain = absorbed - emissivity * to_sky * radiant_film(air - drop / 2) * drop
        for _ in range(2):
            warmer = (gain + inward * (indoors - air)) / (film + inward)
            natural = cube_root(abs(warmer)) * (rising if warmer > 0 else sinking)
            convection = natural + roughness * (math.sqrt(natural**2 + forced**2) - natural)
            radiation = emissivity * radiant_film(air + warmer / 2 - to_sky * drop / 2)
            film = stirring * convection + radiation
        dry, wet = (1 - hours[c.RAIN, hour]) / (1 / inward + 1 / film), hours[c.RAIN, hour] * inward
        sums[0, hour] += area * (dry + wet)
        sums[1, hour] += area * (
            dry * gain / film - wet * hours[c.WET_DROP, hour] + (dry + wet) * (absorbed * sunk - colder)
        )


@compiled
def settle(sums: Any, resistance: float) -> None:
    """Turn the sums over pieces of 1 m² in all into one outside resistance and one sol-air excess."""
    for hour in range(c.HOURS):
        total = 1 / sums[0, hour]
        sums[0, hour], sums[1, hour] = total - resistance - INSIDE_FILM, sums[1, hour] * total


@compiled
def exposure(house: Any, surfaces: Any, hours: Any, indoors: float) -> tuple[Any, Any]:
    """Each outside by [part, its resistance or sol-air excess, hour], and the beam and diffuse watts let in."""
    outside, entering, sun = np.zeros((SURFACES, 2, c.HOURS)), np.zeros((2, c.HOURS)), np.empty((4, c.HOURS))
    area, resistance = surfaces[AREA], surfaces[R_OUTER] + surfaces[R_INNER]
    east, north = math.sin(math.radians(house[ORIENTATION])), math.cos(math.radians(house[ORIENTATION]))
    for side in range(4):
        sun_on(house, hours, east, north, sun)
        middle, facing = side_height(house, area, side) / 2, (east, north)
        for part, share in ((WALL, 0.25), (WINDOW, _GLAZING[side]), (DOOR, 1.0 * (side == 0))):
            if share:
                piece = share, resistance[part], middle, indoors, glass_convection(house) if part == WINDOW else 1.0
                expose(hours, part, piece, facing, sun[int(part == WINDOW)], outside[part])
        for kind in range(2):
            for hour in range(c.HOURS):
                entering[kind, hour] += _GLAZING[side] * area[WINDOW] * sun[2 + kind, hour]
        east, north = -north, east
    piece = 1.0, resistance[ROOF], house[HEIGHT], indoors, 1.0
    expose(hours, ROOF, piece, facing, hours[c.FLAT_SOLAR], outside[ROOF])
    for part in (WALL, ROOF, WINDOW, DOOR):
        settle(outside[part], resistance[part])
    return outside, entering
