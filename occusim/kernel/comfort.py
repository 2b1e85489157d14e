"""Thermal comfort indices. Temperatures are in °C."""

import math

from occusim.kernel.jit import kernel


@kernel
def operative_temperature(temp_air: float, temp_radiant: float) -> float:
    """Operative temperature in still air (under 0.2 m/s)."""
    return 0.5 * (temp_air + temp_radiant)


@kernel
def next_running_mean(running_mean: float, temp_yesterday: float) -> float:
    """Today's running mean outdoor temperature, with the weight 0.8 on earlier days."""
    return 0.8 * running_mean + 0.2 * temp_yesterday


@kernel
def comfort_temperature(temp_running_mean: float) -> float:
    """Adaptive comfort temperature of the Humphreys algorithm (Rijal et al. 2007)."""
    if temp_running_mean > 10.0:
        return 0.33 * temp_running_mean + 18.8
    return 0.09 * temp_running_mean + 22.6


@kernel
def daily_clothing(temp_outdoor_at_six: float) -> float:
    """Clothing insulation [clo] for the day (Schiavon and Lee 2013)."""
    if temp_outdoor_at_six < -5.0:
        return 1.0
    if temp_outdoor_at_six < 5.0:
        return 0.818 - 0.0364 * temp_outdoor_at_six
    if temp_outdoor_at_six < 26.0:
        return math.pow(10.0, -0.1635 - 0.0066 * temp_outdoor_at_six)
    return 0.46


@kernel
def pmv(temp_air: float, temp_radiant: float, air_speed: float, humidity: float, met: float, clo: float) -> float:
    """Fanger's predicted mean vote (ISO 7730), with no external work.

    `air_speed` is relative to the body, in m/s; `humidity` is relative, in %.
    """
    vapour_pa = 10.0 * humidity * math.exp(16.6536 - 4030.183 / (temp_air + 235.0))
    metabolism = 58.15 * met
    insulation = 0.155 * clo
    area_factor = 1.0 + 1.29 * insulation if insulation <= 0.078 else 1.05 + 0.645 * insulation
    temp_skin = 35.7 - 0.028 * metabolism
    forced = 12.1 * math.sqrt(air_speed)

    # Newton's method on the heat balance of the clothing surface.
    temp_clothing = 0.5 * (temp_skin + temp_air)
    dry_loss = 0.0
    for _ in range(30):
        kelvin = temp_clothing + 273.0
        natural = 2.38 * math.sqrt(math.sqrt(abs(temp_clothing - temp_air)))
        convection = max(forced, natural) * (temp_clothing - temp_air)
        dry_loss = area_factor * (3.96e-8 * (kelvin**4 - (temp_radiant + 273.0) ** 4) + convection)
        slope = area_factor * (15.84e-8 * kelvin**3 + (forced if forced > natural else 1.25 * natural))
        correction = (temp_clothing - temp_skin + insulation * dry_loss) / (1.0 + insulation * slope)
        temp_clothing -= correction
        if abs(correction) < 1e-6:
            break

    skin_loss = 3.05e-3 * (5733.0 - 6.99 * metabolism - vapour_pa) + 0.42 * max(metabolism - 58.15, 0.0)
    breath_loss = metabolism * (1.7e-5 * (5867.0 - vapour_pa) + 0.0014 * (34.0 - temp_air))
    load = metabolism - skin_loss - breath_loss - dry_loss
    return (0.303 * math.exp(-0.036 * metabolism) + 0.028) * load


@kernel
def ppd(vote: float) -> float:
    """Predicted percentage of dissatisfied (ISO 7730)."""
    return 100.0 - 95.0 * math.exp(-0.03353 * vote**4 - 0.2179 * vote**2)


@kernel
def radiant_temperature(temp_globe: float, temp_air: float, air_speed: float, diameter_m: float) -> float:
    """Mean radiant temperature from a globe of emissivity 0.95, under forced convection (Benton et al. 1990)."""
    convection = 6.32 * math.pow(diameter_m, -0.4) * math.sqrt(air_speed) / (5.67e-8 * 0.95)
    return math.pow((temp_globe + 273.15) ** 4 + convection * (temp_globe - temp_air), 0.25) - 273.15


@kernel
def _saturation_hpa(temperature: float) -> float:
    """Tetens's formula, over water."""
    return 6.1078 * math.pow(10.0, 7.5 * temperature / (temperature + 237.3))


@kernel
def dew_point(temp_air: float, humidity: float) -> float:
    exponent = math.log10(max(humidity, 1e-3) / 100.0 * _saturation_hpa(temp_air) / 6.1078)
    return 237.3 * exponent / (7.5 - exponent)


@kernel
def wet_bulb(temp_air: float, humidity: float) -> float:
    """The reading of a ventilated psychrometer at sea level, by Newton's method."""
    vapour_hpa, hpa_per_k = humidity / 100.0 * _saturation_hpa(temp_air), 0.000662 * 1013.25
    temperature = temp_air
    for _ in range(8):
        saturation = _saturation_hpa(temperature)
        slope = saturation * 4098.0 / (temperature + 237.3) ** 2 + hpa_per_k
        temperature -= (saturation - hpa_per_k * (temp_air - temperature) - vapour_hpa) / slope
    return temperature


@kernel
def wbgt(temp_wet_bulb: float, temp_globe: float) -> float:
    """Wet-bulb globe temperature, out of the sun (ISO 7243)."""
    return 0.7 * temp_wet_bulb + 0.3 * temp_globe


@kernel
def neutral_temperature(temperature: float, sensation: float, sensitivity: float) -> float:
    """Griffiths's method: where a vote from -3 to 3 would have been 0."""
    return temperature - sensation / sensitivity


@kernel
def body_surface_area(weight_kg: float, height_m: float, coefficient: float) -> float:
    """In m². The coefficient is 71.84 for DuBois and 72.18 for Kurazumi."""
    return 1e-4 * coefficient * math.pow(weight_kg, 0.425) * math.pow(100.0 * height_m, 0.725)


@kernel
def remembered(memory: float, value: float, minutes: float, fading_min: float) -> float:
    """An exponential mean, `minutes` later."""
    return value + (memory - value) * math.exp(-minutes / fading_min)
