"""How each person feels, what they do about it, and the set-points that a zone's controller picks.

A person's comfort model arrives as a table of the chances of wanting it warmer and cooler, by
[outdoor temperature, humidity, felt temperature], so that any kind of model costs the same here.
"""

import math

from occusim.kernel import actions, comfort, senses, streams
from occusim.kernel.inputs import MET, STILL_AIR_M_S, Input
from occusim.kernel.jit import (
    alarm_at,
    climate_at,
    device_at,
    feeler_at,
    inlined,
    kernel,
    numbers_at,
    person_at,
    room_at,
    zone_at,
)
from occusim.kernel.layout import NONE, Control, Remedy, Row, State

# Each axis of the table: its first value, step and length.
FELT_AXIS, HUMIDITY_AXIS, OUTDOOR_AXIS = (12.0, 0.5, 49), (20.0, 30.0, 3), (-10.0, 10.0, 5)
TABLE_SIZE = 2 * FELT_AXIS[2] * HUMIDITY_AXIS[2] * OUTDOOR_AXIS[2]
# A controller chooses among the felt temperatures from 18 to 28 °C.
FIRST_CHOICE, CHOICES = 12, 21

# Our assumptions.
KELVIN_PER_CLO, FAN_COOLING_K = 6.0, 2.5
GARMENT_CLO, MOST_CLO, THERMOSTAT_STEP_K = 0.15, 0.3, 0.5
LEAST_WISH, PATIENCE_MIN = 0.3, 30.0  # Someone sure to want a change acts every half hour on average.
COLDEST_AIRING_C, MOST_RADIANT_OFFSET_K, PMV_LIMIT = 10.0, 3.0, 0.5
_LONGEST_STEP_MIN = 10.0
_TASTE, _ACTS = 60, 61


@kernel
def start(plan: Row) -> None:
    for index in range(plan.feeler_count):
        feeler = feeler_at(plan, index)
        feeler.taste += int(feeler.tastes * streams.uniform(person_at(plan, feeler.person).key, _TASTE))


@inlined
def _place(value: float, axis: tuple[float, float, int]) -> tuple[int, float]:
    position = min(max((value - axis[0]) / axis[1], 0.0), axis[2] - 1.000001)
    return int(position), position - int(position)


@inlined
def _chance(plan: Row, feeler: Row, climate: Row, felt: float, cooler: int) -> float:
    """The chance that the person wants it cooler (1) or warmer (0)."""
    row, share = _place(felt, FELT_AXIS)
    total = 0.0
    for outdoor in range(2):
        for humid in range(2):
            cell = ((climate.outdoor_row + outdoor) * HUMIDITY_AXIS[2] + climate.humid_row + humid) * FELT_AXIS[2] + row
            pair = numbers_at(plan, feeler.tables + feeler.taste * TABLE_SIZE + 2 * cell + cooler)
            weight = abs(1 - outdoor - climate.outdoor_share) * abs(1 - humid - climate.humid_share)
            total += weight * (pair[0] + share * (pair[2] - pair[0]))
    return total


@inlined
def _own_warmth(plan: Row, feeler: Row, room: Row) -> float:
    """How much warmer than the room the person feels, by their clothing and their fan."""
    return float(KELVIN_PER_CLO * feeler.extra_clo - FAN_COOLING_K * senses.device_value(plan, room.fan))


@kernel
def _operate(plan: Row, room: Row, index: int, on: bool) -> bool:
    if index == NONE or (device_at(plan, index).value > 0.0) == on:
        return False
    actions.operate(plan, room, device_at(plan, index), 1.0 if on else 0.0, plan.time)
    alarm_at(plan, room.group).time = plan.time  # The device's own rules may now apply.
    return True


@kernel
def _try(plan: Row, feeler: Row, room: Row, climate: Row, remedy: int, warmer: float) -> bool:
    """Apply a remedy if it can still help. `warmer` is 1 for someone too cold and -1 for someone too warm."""
    if remedy == Remedy.CLOTHING and warmer * feeler.extra_clo < MOST_CLO - 1e-6:
        feeler.extra_clo += warmer * GARMENT_CLO
        return True
    if remedy == Remedy.THERMOSTAT and warmer * climate.nudge + THERMOSTAT_STEP_K <= climate.reach:
        climate.nudge += warmer * THERMOSTAT_STEP_K
        return True
    if remedy == Remedy.WINDOW:
        outdoors = numbers_at(plan, plan.site)[Input.TEMP_OUTDOOR.value]
        helps = COLDEST_AIRING_C < outdoors < climate.operative and not senses.device_value(plan, room.cooling)
        return (warmer > 0.0 or helps) and _operate(plan, room, room.window, warmer < 0.0)
    return remedy == Remedy.FAN and _operate(plan, room, room.fan, warmer < 0.0)


@kernel
def _feel(plan: Row, feeler: Row, room: Row, climate: Row, minutes: float) -> None:
    parts = math.ceil(minutes / _LONGEST_STEP_MIN)
    for part in range(parts):
        felt, length = climate.operative + _own_warmth(plan, feeler, room), minutes / parts
        cold, warm = _chance(plan, feeler, climate, felt, 0), _chance(plan, feeler, climate, felt, 1)
        feeler.present_min += length
        feeler.cold_min += cold * length
        feeler.warm_min += warm * length
        if abs(cold - warm) > LEAST_WISH and climate.remedies:
            key = streams.derive(person_at(plan, feeler.person).key, _ACTS)
            draw = streams.exponential(streams.at_time(key, plan.time + part * length + plan.origin * 1440.0), 0)
            for rank in range(climate.remedies if draw < abs(cold - warm) * length / PATIENCE_MIN else 0):
                if _try(
                    plan,
                    feeler,
                    room,
                    climate,
                    int(numbers_at(plan, climate.order)[rank]),
                    1.0 if cold > warm else -1.0,
                ):
                    feeler.actions += 1
                    break


@kernel
def _read(plan: Row, room: Row, climate: Row) -> None:
    """Take the zone's readings, when the first person there needs them."""
    climate.air, radiant, _, climate.humidity = senses.surroundings(plan, room)
    climate.operative = comfort.operative_temperature(climate.air, radiant)
    outdoors = senses.sense(plan, room, device_at(plan, 0), climate.outdoor_input, plan.time)
    climate.humid_row, climate.humid_share = _place(climate.humidity, HUMIDITY_AXIS)
    climate.outdoor_row, climate.outdoor_share = _place(outdoors, OUTDOOR_AXIS)
    for choice in range(CHOICES):
        numbers_at(plan, climate.tally)[choice] = 0.0


@kernel
def _band(plan: Row, climate: Row) -> tuple[float, float]:
    """The operative temperatures that the controller allows."""
    if climate.control == Control.PMV:
        cool, warm = (
            comfort.pmv(21.0, 21.0, STILL_AIR_M_S, climate.humidity, MET, plan.clothing),
            comfort.pmv(26.0, 26.0, STILL_AIR_M_S, climate.humidity, MET, plan.clothing),
        )
        return 21.0 - (PMV_LIMIT + cool) * 5.0 / (warm - cool), 21.0 + (PMV_LIMIT - cool) * 5.0 / (warm - cool)
    tally, low = numbers_at(plan, climate.tally), 0
    for choice in range(CHOICES):
        low = choice if tally[choice] < tally[low] else low
    high, allowed = low, tally[low] + climate.tolerance * climate.present
    while low > 0 and tally[low - 1] <= allowed:
        low -= 1
    while high < CHOICES - 1 and tally[high + 1] <= allowed:
        high += 1
    return FELT_AXIS[0] + FELT_AXIS[1] * (FIRST_CHOICE + low - 0.5), FELT_AXIS[0] + FELT_AXIS[1] * (
        FIRST_CHOICE + high + 0.5
    )


@kernel
def live(plan: Row, minutes: float) -> None:
    """Let those who are awake in a zone at the start of the step feel it, and set each zone's controller."""
    for index in range(plan.climate_count):
        climate_at(plan, index).present = 0
    for index in range(plan.feeler_count):
        feeler = feeler_at(plan, index)
        person = person_at(plan, feeler.person)
        if person.room == NONE or person.state == State.ASLEEP:
            continue
        room = room_at(plan, person.room)
        if zone_at(plan, room.zone).climate == NONE:
            continue
        climate = climate_at(plan, zone_at(plan, room.zone).climate)
        if not climate.present:
            _read(plan, room, climate)
        # People dress afresh each day, and the thermostat forgets.
        if feeler.day != plan.today:
            feeler.day, feeler.extra_clo = plan.today, 0.0
        if climate.day != plan.today:
            climate.day, climate.nudge = plan.today, 0.0
        climate.present += 1
        _feel(plan, feeler, room, climate, minutes)
        for choice in range(CHOICES if climate.control == Control.PERSONAL else 0):
            felt = FELT_AXIS[0] + FELT_AXIS[1] * (FIRST_CHOICE + choice) + _own_warmth(plan, feeler, room)
            numbers_at(plan, climate.tally)[choice] += _chance(plan, feeler, climate, felt, 0) + _chance(
                plan, feeler, climate, felt, 1
            )
    for index in range(plan.climate_count):
        climate = climate_at(plan, index)
        if climate.present and climate.control != Control.FIXED:
            # The thermostat senses the air, so it makes up for cold or warm surfaces.
            offset = min(max(climate.air - climate.operative, -MOST_RADIANT_OFFSET_K), MOST_RADIANT_OFFSET_K)
            low, high = _band(plan, climate)
            climate.low, climate.high = low + offset, high + offset
