"""Gagge's two-node model of a standing person after an hour's exposure, as in ASHRAE 55."""

import math

from occusim.kernel.jit import kernel

_LEWIS = 2.2  # K/mmHg at sea level.
_SKIN_SET_C, _CORE_SET_C = 33.7, 36.8
_BODY_SET_C = 0.1 * _SKIN_SET_C + 0.9 * _CORE_SET_C
_AREA_M2, _HEAT_CAPACITY = 1.8258, 0.97 * 70.0 * 60.0  # W min/K, for 70 kg.
_VAPOUR_EFFICIENCY = 0.45


@kernel
def _saturation_mmhg(temperature: float) -> float:
    return math.exp(18.6686 - 4030.183 / (temperature + 235.0))


@kernel
def _same_loss(loss: float, temp_skin: float, dry: float, wet: float) -> float:
    """The temperature, at 50 % humidity, at which the skin would lose as much through these conductances."""
    temperature = temp_skin - loss / dry
    for _ in range(20):
        vapour = 0.5 * _saturation_mmhg(temperature)
        excess = dry * (temp_skin - temperature) + wet * (_saturation_mmhg(temp_skin) - vapour) - loss
        correction = excess / (dry + wet * vapour * 4030.183 / (temperature + 235.0) ** 2)
        temperature += correction
        if abs(correction) < 1e-4:
            break
    return temperature


@kernel
def _standard_conductances(met: float, radiation: float, still_convection: float) -> tuple[float, float]:
    """Dry and evaporative, in still air and the clothing that is standard for the activity."""
    clo = 1.52 / (met + 0.6944) - 0.1835
    area, total = 1.0 + 0.25 * clo, radiation + still_convection
    efficiency, convective_share = 1.0 / (1.0 + 0.155 * clo * area * total), still_convection / total
    permeability = (
        _VAPOUR_EFFICIENCY
        * convective_share
        * (1.0 - efficiency)
        / (convective_share - _VAPOUR_EFFICIENCY * efficiency)
    )
    wet = _LEWIS / (1.0 / (area * still_convection) + 0.155 * clo / permeability)
    return area * total * efficiency, wet


@kernel
def two_node(
    temp_air: float, temp_radiant: float, air_speed: float, humidity: float, met: float, clo: float
) -> tuple[float, float, float, float]:
    """ET*, SET*, and the mean skin and clothing temperatures, all in °C."""
    speed, vapour = max(air_speed, 0.1), humidity / 100.0 * _saturation_mmhg(temp_air)
    resting, insulation, area = 58.2 * met, 0.155 * clo, 1.0 + 0.15 * clo
    still_convection = max(3.0, 5.66 * math.pow(max(met - 0.85, 0.0), 0.39))
    convection = max(still_convection, 8.6 * math.pow(speed, 0.53))
    wet = _LEWIS / (1.0 / (area * convection) + insulation / _VAPOUR_EFFICIENCY)
    wettest = 0.59 * math.pow(speed, -0.08) if clo > 0.0 else 0.38 * math.pow(speed, -0.29)
    breath = resting * (0.0023 * (44.0 - vapour) + 0.0014 * (34.0 - temp_air))

    skin, core, skin_share, blood_flow, radiation = _SKIN_SET_C, _CORE_SET_C, 0.1, 6.3, 4.7
    produced, evaporation, wetness = resting, 0.1 * met, 0.0
    dry = dry_loss = 0.0
    for _ in range(59):
        for _ in range(3):  # The clothing's temperature and its radiation depend on each other.
            operative = (radiation * temp_radiant + convection * temp_air) / (radiation + convection)
            dry = 1.0 / (insulation + 1.0 / (area * (radiation + convection)))
            dry_loss = dry * (skin - operative)
            clothing = skin - insulation * dry_loss
            radiation = 4.0 * 0.95 * 5.6697e-8 * 0.73 * (0.5 * (clothing + temp_radiant) + 273.15) ** 3
        to_skin = (core - skin) * (5.28 + 1.163 * blood_flow)
        skin += _AREA_M2 * (to_skin - dry_loss - evaporation) / (skin_share * _HEAT_CAPACITY)
        core += _AREA_M2 * (produced - to_skin - breath) / ((1.0 - skin_share) * _HEAT_CAPACITY)

        cold_skin = max(_SKIN_SET_C - skin, 0.0)
        warm_body = max(skin_share * skin + (1.0 - skin_share) * core - _BODY_SET_C, 0.0)
        blood_flow = min(max((6.3 + 120.0 * max(core - _CORE_SET_C, 0.0)) / (1.0 + 0.5 * cold_skin), 0.5), 90.0)
        sweating = 0.68 * min(170.0 * warm_body * math.exp(max(skin - _SKIN_SET_C, 0.0) / 10.7), 500.0)
        most = wet * (_saturation_mmhg(skin) - vapour)
        wetness = min(0.06 + 0.94 * sweating / most, wettest) if most > 0.0 else wettest
        evaporation = wetness * max(most, 0.0)
        produced = resting + 19.4 * cold_skin * max(_CORE_SET_C - core, 0.0)
        skin_share = 0.0417737 + 0.7451833 / (blood_flow + 0.585417)

    loss = dry_loss + evaporation
    standard_dry, standard_wet = _standard_conductances(met, radiation, still_convection)
    effective = _same_loss(loss, skin, dry, wetness * wet)
    return effective, _same_loss(loss, skin, standard_dry, wetness * standard_wet), skin, skin - insulation * dry_loss
