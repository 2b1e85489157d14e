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
