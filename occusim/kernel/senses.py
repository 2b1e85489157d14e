"""What an occupant senses: the host's readings, and the inputs derived from them."""

import math

from occusim.kernel import comfort
from occusim.kernel.inputs import FAN_AIR_M_S, MET, READINGS, RECENT_MIN, SITE_READINGS, STILL_AIR_M_S, TREND_MIN, Input
from occusim.kernel.jit import day_at, device_at, inlined, kernel, numbers_at, zone_at
from occusim.kernel.layout import DAY_MIN, NEVER, NONE, Row
from occusim.kernel.two_node import two_node

# Our assumptions: shares of the entering daylight per floor area that reach each place.
BLIND_TRANSMITTANCE = 0.15
WORK_PLANE_SHARE = 0.4
NEAR_WINDOW_SHARE = 1.5


@kernel
def begin_day(plan: Row, today: int) -> None:
    """Roll the outdoor means over to a new day."""
    day = day_at(plan, today)
    plan.today = today
    if day.starts_period:
        now = numbers_at(plan, plan.site)[Input.TEMP_OUTDOOR.value]
        known = not math.isnan(day.temp_running_mean)
        plan.temp_daily_mean = day.temp_daily_mean if known else now
        plan.temp_running_mean = day.temp_running_mean if known else now
        plan.clothing = comfort.daily_clothing(now)
    else:
        plan.temp_daily_mean = plan.outdoor_sum / plan.outdoor_minutes
        plan.temp_running_mean = comfort.next_running_mean(plan.temp_running_mean, plan.temp_daily_mean)
    plan.temp_comfort = comfort.comfort_temperature(plan.temp_running_mean)
    plan.outdoor_sum = plan.outdoor_minutes = 0.0
    plan.dressed = 0


@kernel
def clock_minute(plan: Row, time: float) -> float:
    """Minutes since midnight on the clock."""
    minute: float = time - plan.today * DAY_MIN + 60.0 * day_at(plan, plan.today).dst
    return minute - DAY_MIN * math.floor(minute / DAY_MIN)


@kernel
def note_weather(plan: Row, minutes: float) -> None:
    """Add this step's outdoor temperature to the day's mean, and dress at 06:00."""
    temp_outdoor = numbers_at(plan, plan.site)[Input.TEMP_OUTDOOR.value]
    plan.outdoor_sum += temp_outdoor * minutes
    plan.outdoor_minutes += minutes
    if not plan.dressed and clock_minute(plan, plan.time) >= 360.0:
        plan.clothing = comfort.daily_clothing(temp_outdoor)
        plan.dressed = 1


@kernel
def device_value(plan: Row, device: int) -> float:
    return 0.0 if device == NONE else float(device_at(plan, device).value)


@inlined
def _zone_reading(plan: Row, room: Row, name: int) -> float:
    return float(numbers_at(plan, zone_at(plan, room.zone).readings)[name - SITE_READINGS])


@kernel
def surroundings(plan: Row, room: Row) -> tuple[float, float, float, float]:
    """Air and radiant temperature, air speed and humidity."""
    return (
        _zone_reading(plan, room, Input.TEMP_AIR.value),
        _zone_reading(plan, room, Input.TEMP_RADIANT.value),
        FAN_AIR_M_S if device_value(plan, room.fan) else STILL_AIR_M_S,
        _zone_reading(plan, room, Input.HUMIDITY.value),
    )


@kernel
def _pmv(plan: Row, room: Row) -> float:
    """Rooms with no fan running share their zone's value."""
    zone = zone_at(plan, room.zone)
    temp_air, temp_radiant, air_speed, humidity = surroundings(plan, room)
    if air_speed == STILL_AIR_M_S and zone.pmv_time == plan.time:
        return float(zone.pmv)
    vote = comfort.pmv(temp_air, temp_radiant, air_speed, humidity, MET, plan.clothing)
    if air_speed == STILL_AIR_M_S:
        zone.pmv, zone.pmv_time = vote, plan.time
    return vote


@kernel
def _index(plan: Row, room: Row, name: int) -> float:
    temp_air, temp_radiant, air_speed, humidity = surroundings(plan, room)
    if name == Input.TEMP_DEW_POINT:
        return comfort.dew_point(temp_air, humidity)
    if name == Input.TEMP_WET_BULB:
        return comfort.wet_bulb(temp_air, humidity)
    if name == Input.WBGT:
        return comfort.wbgt(comfort.wet_bulb(temp_air, humidity), comfort.operative_temperature(temp_air, temp_radiant))
    if name == Input.PPD:
        return comfort.ppd(_pmv(plan, room))
    effective, standard, skin, clothing = two_node(temp_air, temp_radiant, air_speed, humidity, MET, plan.clothing)
    return (
        effective
        if name == Input.ET
        else standard
        if name == Input.SET
        else skin
        if name == Input.TEMP_SKIN
        else clothing
    )


@kernel
def remember(plan: Row, minutes: float) -> None:
    """Add this step's room temperatures to their fading means."""
    for index in range(plan.zone_count):
        zone = zone_at(plan, index)
        now = numbers_at(plan, zone.readings)[Input.TEMP_AIR.value - SITE_READINGS]
        elapsed = minutes if plan.time > 0.0 else NEVER
        zone.temp_lagged = comfort.remembered(zone.temp_lagged, now, elapsed, TREND_MIN)
        zone.temp_recent = comfort.remembered(zone.temp_recent, now, elapsed, RECENT_MIN)


@kernel
def _operative(plan: Row, room: Row) -> float:
    return comfort.operative_temperature(
        _zone_reading(plan, room, Input.TEMP_AIR.value), _zone_reading(plan, room, Input.TEMP_RADIANT.value)
    )


@kernel
def _daylight(plan: Row, room: Row) -> float:
    shaded = device_value(plan, room.blind) * (1.0 - BLIND_TRANSMITTANCE)
    return _zone_reading(plan, room, Input.DAYLIGHT.value) * (1.0 - shaded)


@kernel
def _derived(plan: Row, room: Row, device: Row, name: int, time: float) -> float:
    value: float
    if name == Input.TEMP_DAILY_MEAN:
        value = plan.temp_daily_mean
    elif name == Input.TEMP_RUNNING_MEAN:
        value = plan.temp_running_mean
    elif name == Input.TEMP_COMFORT:
        value = plan.temp_comfort
    elif name == Input.TEMP_OPERATIVE:
        value = _operative(plan, room)
    elif name == Input.TEMP_ABOVE_COMFORT:
        value = _operative(plan, room) - plan.temp_comfort
    elif name == Input.CLOTHING:
        value = plan.clothing
    elif name == Input.PMV:
        value = _pmv(plan, room)
    elif name == Input.ILLUMINANCE:
        value = WORK_PLANE_SHARE * _daylight(plan, room)
    elif name == Input.ILLUMINANCE_WINDOW:
        value = NEAR_WINDOW_SHARE * _daylight(plan, room)
    elif name == Input.HOUR:
        value = clock_minute(plan, time) / 60.0
    elif name == Input.SUNSHINE_H:
        value = day_at(plan, plan.today).sunshine_h
    elif name == Input.DAY_OFF:
        value = day_at(plan, plan.today).day_off
    elif name == Input.ABOVE_GROUND:
        value = zone_at(plan, room.zone).above_ground
    elif name == Input.PEOPLE:
        value = room.heads
    elif name == Input.PRESENT_MIN:
        value = time - room.arrived
    elif name == Input.ABSENCE_BEFORE_MIN:
        value = room.absence_before
    elif name == Input.ABSENCE_AFTER_MIN:
        value = room.absence_after
    elif name == Input.FIRST_ARRIVAL:
        value = room.first_arrival
    elif name == Input.HABIT:
        value = device.habit
    elif name == Input.BLIND_DOWN:
        value = device_value(plan, room.blind)
    elif name == Input.COOLING_ON:
        value = device_value(plan, room.cooling)
    elif name == Input.WINDOW_OPEN:
        value = device_value(plan, room.window)
    elif name == Input.TEMP_AIR_TREND:
        value = _zone_reading(plan, room, Input.TEMP_AIR.value) - zone_at(plan, room.zone).temp_lagged
    elif name == Input.TEMP_AIR_RECENT:
        value = zone_at(plan, room.zone).temp_recent
    else:
        value = _index(plan, room, name)
    return value


@inlined
def sense(plan: Row, room: Row, device: Row, name: int, time: float) -> float:
    """The input `name` as the user of `device` finds it in `room`."""
    if name < SITE_READINGS:
        return float(numbers_at(plan, plan.site)[name])
    if name < READINGS:
        return _zone_reading(plan, room, name)
    return _derived(plan, room, device, name, time)
