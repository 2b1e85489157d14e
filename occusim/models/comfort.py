"""Thermal indices on scalars or arrays, computed by the same code that simulated occupants use.

Temperatures are in °C, humidity in %, air speed in m/s, activity in met and clothing in clo.
Nothing is rounded or limited to a standard's range, and a missing input gives NaN.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from occusim.kernel.arrays import INDICES, index_rows
from occusim.kernel.inputs import MET, STILL_AIR_M_S

Values = NDArray[np.float64]
_BODY_COEFFICIENTS = {"dubois": 71.84, "kurazumi": 72.18}


def _all(name: str, *inputs: ArrayLike) -> Values:
    arrays = np.broadcast_arrays(*(np.asarray(values, float) for values in inputs))
    table = np.zeros((arrays[0].size, 6))
    table[:, : len(arrays)] = np.column_stack([values.ravel() for values in arrays])
    known, results = np.isfinite(table).all(axis=1), np.full((len(table), 4), np.nan)
    found = results[known]
    index_rows(INDICES.index(name), table[known], found)
    results[known] = found
    return results.T.reshape(4, *arrays[0].shape)


def operative_temperature(temp_air: ArrayLike, temp_radiant: ArrayLike) -> Values:
    """Their mean, which holds in air slower than 0.2 m/s."""
    return _all("operative_temperature", temp_air, temp_radiant)[0]


def radiant_temperature(
    temp_globe: ArrayLike, temp_air: ArrayLike, air_speed: ArrayLike = STILL_AIR_M_S, diameter_m: ArrayLike = 0.15
) -> Values:
    """Mean radiant temperature from a globe thermometer, under forced convection."""
    return _all("radiant_temperature", temp_globe, temp_air, air_speed, diameter_m)[0]


def dew_point(temp_air: ArrayLike, humidity: ArrayLike) -> Values:
    """By Tetens's formula, over water."""
    return _all("dew_point", temp_air, humidity)[0]


def wet_bulb(temp_air: ArrayLike, humidity: ArrayLike) -> Values:
    """The psychrometric wet-bulb temperature at sea level."""
    return _all("wet_bulb", temp_air, humidity)[0]


def wbgt(temp_wet_bulb: ArrayLike, temp_globe: ArrayLike) -> Values:
    """Wet-bulb globe temperature, out of the sun."""
    return _all("wbgt", temp_wet_bulb, temp_globe)[0]


def pmv(
    temp_air: ArrayLike,
    temp_radiant: ArrayLike,
    air_speed: ArrayLike = STILL_AIR_M_S,
    humidity: ArrayLike = 50,
    met: ArrayLike = MET,
    clo: ArrayLike = 0.7,
) -> Values:
    """Predicted mean vote (ISO 7730). `air_speed` is relative to the body."""
    return _all("pmv", temp_air, temp_radiant, air_speed, humidity, met, clo)[0]


def ppd(vote: ArrayLike) -> Values:
    """The percentage dissatisfied at a predicted mean vote."""
    return _all("ppd", vote)[0]


class TwoNode(NamedTuple):
    et: Values
    set: Values
    temp_skin: Values
    temp_clothing: Values


def two_node(
    temp_air: ArrayLike,
    temp_radiant: ArrayLike,
    air_speed: ArrayLike = STILL_AIR_M_S,
    humidity: ArrayLike = 50,
    met: ArrayLike = MET,
    clo: ArrayLike = 0.7,
) -> TwoNode:
    """Gagge's model of a standing person of 70 kg after an hour, at sea level (ASHRAE 55)."""
    return TwoNode(*_all("two_node", temp_air, temp_radiant, air_speed, humidity, met, clo))


def neutral_temperature(temperature: ArrayLike, sensation: ArrayLike, sensitivity: ArrayLike = 0.5) -> Values:
    """Griffiths's method, from a vote of -3 to 3 and `sensitivity` in votes per kelvin."""
    return _all("neutral_temperature", temperature, sensation, sensitivity)[0]


def tdiff(temp_operative: ArrayLike, temp_neutral: ArrayLike) -> Values:
    """How far the room is above neutral. It is the vote in disguise, so never predict a vote from it."""
    return np.subtract(temp_operative, temp_neutral, dtype=float)


def top_18(temp_operative: ArrayLike) -> Values:
    """How far the room is above 18 °C."""
    return tdiff(temp_operative, 18.0)


def body_surface_area(weight_kg: ArrayLike, height_m: ArrayLike, *, japanese: bool = False) -> Values:
    """In m², by DuBois's formula or by Kurazumi's for Japanese people."""
    return _all("body_surface_area", weight_kg, height_m, _BODY_COEFFICIENTS["kurazumi" if japanese else "dubois"])[0]


def comfort_temperature(temp_running_mean: ArrayLike) -> Values:
    """The adaptive comfort temperature, from the running mean outdoors (Rijal et al. 2007)."""
    return _all("comfort_temperature", temp_running_mean)[0]


def daily_clothing(temp_outdoor_at_six: ArrayLike) -> Values:
    """The day's clothing (Schiavon and Lee 2013)."""
    return _all("daily_clothing", temp_outdoor_at_six)[0]
