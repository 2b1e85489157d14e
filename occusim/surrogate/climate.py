"""A weather file as the surrogate sees it: a year of hours, with the sun's direction and the sky's temperature."""

import io
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from occusim.energyplus.weather import Weather
from occusim.errors import InputError
from occusim.occupants.calendar import Daylight, Floats
from occusim.recent import Recent

HOURS = 8760
MONTH_DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
MONTH_STARTS_H = 24 * (np.cumsum(MONTH_DAYS) - MONTH_DAYS)
GROUND_REFLECTANCE = 0.2
KELVIN = 273.15
_STEFAN_BOLTZMANN, _SOLAR_CONSTANT, _GAS_CONSTANT = 5.6697e-8, 1353.0, 287.0

# Each EPW field's position from 0, and the value from which it means "missing".
EPW_FIELDS = {
    "temp": (6, 99.9),
    "dew_point": (7, 99.9),
    "pressure": (9, 999_999),
    "infrared": (12, 9999),
    "overall": (13, 9999),
    "direct": (14, 9999),
    "diffuse": (15, 9999),
    "wind_from": (20, 999),
    "wind": (21, 999),
    "opaque_cover": (23, 99),
    "observed": (26, 9),
    "weather_codes": (27, 1e10),
    "rain_mm": (33, 999),
}
# The rows of `Climate.hours`. TEMP is that at the end of the hour, and the others are means. WINDWARD and LEEWARD
# are the powers of the wind's speed that convection follows, RAIN is a share of the hour, and AIR_HEAT is in J/m³K.
# HALO is the bright sky round the sun, which is counted like the beam; SCATTERED is all else on a wall.
ROWS = (
    TEMP, MEAN_TEMP, SKY_DROP, WIND, WINDWARD, LEEWARD, WIND_EAST, WIND_NORTH, RAIN, WET_DROP, AIR_HEAT,
    BEAM, HALO, SCATTERED, FLAT_SOLAR, EAST, NORTH,
) = range(17)  # fmt: skip
_STEPS = 6
# Perez et al. 1990: the edges of the sky's clearness, and for each class the terms of its halo and its horizon.
_CLEARNESS = (1.065, 1.23, 1.5, 1.95, 2.8, 4.5, 6.2)
_PEREZ = np.array(
    [
        (-0.008, 0.588, -0.062, -0.060, 0.072, -0.022),
        (0.130, 0.683, -0.151, -0.019, 0.066, -0.029),
        (0.330, 0.487, -0.221, 0.055, -0.064, -0.026),
        (0.568, 0.187, -0.295, 0.109, -0.152, -0.014),
        (0.873, -0.392, -0.362, 0.226, -0.462, 0.001),
        (1.132, -1.237, -0.412, 0.288, -0.823, 0.056),
        (1.060, -1.600, -0.359, 0.264, -1.127, 0.131),
        (0.678, -0.327, -0.250, 0.156, -1.377, 0.251),
    ]
)


def epw_rows(text: str) -> pd.DataFrame:
    """The file's cells, as text."""
    return pd.read_csv(io.StringIO(text), header=None, skiprows=8, names=range(40), dtype="string[pyarrow]")


def _fields(weather: Weather) -> dict[str, Floats]:
    rows = epw_rows(weather.text)
    fields = {}
    for name, (position, missing) in EPW_FIELDS.items():
        values = pd.to_numeric(rows[position], errors="coerce").to_numpy(float, na_value=np.nan)
        days = np.where(values < missing, values, np.nan).reshape(len(weather.month_days), 24, -1)
        order = np.argsort(weather.month_days, kind="stable")
        fields[name] = days[order[weather.month_days[order] != 229]].mean(axis=2).ravel()
    if len(fields["temp"]) != HOURS:
        raise InputError(f"{weather.path} has {len(weather.month_days)} days; the surrogate needs one whole year.")
    return fields


def _held(values: Floats, default: float) -> Floats:
    """EnergyPlus holds the last value over a gap."""
    return np.asarray(pd.Series(values).ffill().fillna(default))


def _sun(latitude: float, longitude: float, time_zone: float) -> tuple[Floats, Floats, Floats]:
    """The east, north and up parts of the direction to the sun at the end of each step (Spencer 1971)."""
    hours = np.arange(1, HOURS * _STEPS + 1) / _STEPS
    angle = 2 * np.pi * (hours // 24) / 365
    cos, sin, cos2, sin2 = np.cos(angle), np.sin(angle), np.cos(2 * angle), np.sin(2 * angle)
    declination = 0.006918 - 0.399912 * cos + 0.070257 * sin - 0.006758 * cos2 + 0.000907 * sin2
    equation_h = 3.8197 * (0.000075 + 0.001868 * cos - 0.032077 * sin - 0.014615 * cos2 - 0.040849 * sin2)
    from_noon = np.radians(15 * (hours % 24 + equation_h - time_zone - 12) + longitude)
    phi, along = np.radians(latitude), np.cos(declination) * np.cos(from_noon)
    return (
        -np.cos(declination) * np.sin(from_noon),
        np.cos(phi) * np.sin(declination) - np.sin(phi) * along,
        np.sin(phi) * np.sin(declination) + np.cos(phi) * along,
    )


def _solar_rows(fields: dict[str, Floats], east: Floats, north: Floats, up: Floats) -> Floats:
    """The rows from `BEAM` on. As in EnergyPlus, radiation is interpolated between the middles of the hours."""
    at, zenith = np.arange(1, len(up) + 1) / _STEPS, np.arccos(up.clip(0, 1))
    direct, diffuse = (
        np.interp(at, np.arange(HOURS) + 0.5, np.nan_to_num(fields[name]).clip(0)) * (up > 0)
        for name in ("direct", "diffuse")
    )
    air_mass = 1 / (up.clip(0) + 0.15 * (93.9 - np.degrees(zenith)) ** -1.253)
    clearness = ((diffuse + direct) / (diffuse + 1e-4) + 1.041 * zenith**3) / (1 + 1.041 * zenith**3)
    terms, brightness = _PEREZ[np.searchsorted(_CLEARNESS, clearness, "right")].T, diffuse * air_mass / _SOLAR_CONSTANT
    halo, horizon = (a + b * brightness + c * zenith for a, b, c in (terms[:3], terms[3:]))
    flat, halo = direct * up + diffuse, halo.clip(0)
    round_sun, scattered = (
        diffuse * halo / up.clip(0.0872),
        diffuse * ((1 - halo) / 2 + horizon).clip(0) + GROUND_REFLECTANCE * flat / 2,
    )
    weight = direct + round_sun + 1e-9
    *rows, to_east, to_north, total = (
        values.reshape(HOURS, -1).mean(axis=1)
        for values in (direct, round_sun, scattered, flat, weight * east, weight * north, weight)
    )
    return np.array([*rows, to_east / total, to_north / total])


def _sky_temperature(fields: dict[str, Floats], temp: Floats, dew_point: Floats) -> Floats:
    """From the file's infrared or, where that is missing, by Clark and Allen's emissivity."""
    cover = _held(fields["opaque_cover"], 5.0)
    clear = 0.787 + 0.764 * np.log((dew_point + KELVIN) / KELVIN)
    emissivity = clear * (1 + 0.0224 * cover - 0.0035 * cover**2 + 0.00028 * cover**3)
    measured = np.where(fields["infrared"] > 0, fields["infrared"], np.nan) / _STEFAN_BOLTZMANN
    return np.where(np.isnan(measured), emissivity * (temp + KELVIN) ** 4, measured) ** 0.25 - KELVIN


def _air_rows(fields: dict[str, Floats], height_m: float) -> Floats:
    """The rows before `BEAM`. EnergyPlus interpolates these towards the end of each hour."""

    def steps(values: Floats) -> Floats:
        return values + (np.roll(values, 1) - values) * np.linspace(1, 0, _STEPS + 1)[1:, None]

    temp, wind = _held(fields["temp"], 6.0), steps(_held(fields["wind"], 2.5).clip(0))
    dew_point, bearing = np.minimum(_held(fields["dew_point"], 3.0), temp), np.radians(_held(fields["wind_from"], 180))
    pressure = _held(fields["pressure"], 101_325 * (1 - 2.25577e-5 * height_m) ** 5.2559)
    reported = (fields["observed"] == 0) & (np.nan_to_num(fields["weather_codes"], nan=999e6) // 1e6 != 999)
    rain_mm = np.nan_to_num(fields["rain_mm"])
    vapour, between = (611 * np.exp(17.27 * t / (t + 237.3)) for t in (dew_point, (temp + 3 * dew_point) / 4))
    slope, humidity = 4098 * between / (dew_point + 237.3) ** 2, 0.622 * vapour / (pressure - vapour)
    rows = (
        steps(temp),
        steps(temp - _sky_temperature(fields, temp, dew_point)),
        *(wind**power for power in (1, 0.89, 0.617)),
        *(steps(part(bearing)) for part in (np.sin, np.cos)),
        steps(np.where(reported & (rain_mm == 0), 2.0, rain_mm)) >= 0.8,
        steps((temp - dew_point) * slope / (slope + 6.6e-4 * pressure)),
        steps(pressure * (1004.84 + 1858.95 * humidity) / (_GAS_CONSTANT * (temp + KELVIN) * (1 + 1.608 * humidity))),
    )
    return np.array([temp, *(row.mean(axis=0) for row in rows)])


@dataclass(frozen=True)
class Climate:
    """`hours` has a row for each of `ROWS`."""

    hours: Floats
    latitude: float
    daylight: Daylight
    kept: Recent = field(default_factory=lambda: Recent(2), repr=False)  # What a surrogate derives from it.

    def __post_init__(self) -> None:
        if np.shape(self.hours) != (len(ROWS), HOURS):  # Compiled code reads it unchecked.
            raise InputError("A Climate holds one whole year. Make it from a weather file, with Climate.read.")

    @classmethod
    def read(cls, source: "str | Path | Weather | Climate") -> "Climate":
        if isinstance(source, Climate):
            return source
        weather = source if isinstance(source, Weather) else Weather.read(source)
        try:
            latitude, longitude, time_zone, height_m = map(float, weather.text.partition("\n")[0].split(",")[6:10])
        except ValueError:
            raise InputError(
                f"{weather.path}: its first line lacks the latitude, longitude, zone and height."
            ) from None
        fields = _fields(weather)
        hours = np.vstack([_air_rows(fields, height_m), _solar_rows(fields, *_sun(latitude, longitude, time_zone))])
        return cls(hours, latitude, weather.daylight)

    @cached_property
    def summary(self) -> dict[str, float]:
        """What decides whether a climate lies within the training range."""
        months = np.add.reduceat(self.hours[TEMP], MONTH_STARTS_H) / (24 * MONTH_DAYS)
        return {
            "mean_temp_c": float(self.hours[TEMP].mean()),
            "coldest_month_c": float(months.min()),
            "mean_solar_w_m2": float(self.hours[FLAT_SOLAR].mean()),
            "mean_wind_m_s": float(self.hours[WIND].mean()),
            "rain_share": float(self.hours[RAIN].mean()),
            "sky_below_air_k": float(self.hours[SKY_DROP].mean()),
            "latitude_deg": abs(self.latitude),
        }
