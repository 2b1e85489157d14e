"""From what people and devices did during a step to the values that the host applies."""

from occusim.kernel.jit import channel_at, climate_at, kernel, output_at, profile_at, segment_at
from occusim.kernel.layout import NONE, Control, Row, Signal

# Our assumptions.
AWAKE_W = 115.0
ASLEEP_W = 72.0
COOLING_OFF_C = 60.0
UNCOOLED_ROOM_C = 30.0
COOLING_IS_OFF_ABOVE_C = 35.0


@kernel
def change(plan: Row, channel: int, by: float, time: float) -> None:
    """Change a channel's level at `time`, within the current step."""
    row = channel_at(plan, channel)
    row.level += by
    row.lag += by * (time - plan.time)


@kernel
def _mean(plan: Row, channel: int, minutes: float) -> float:
    row = channel_at(plan, channel)
    return float(row.level - row.lag / minutes)


@kernel
def _average_profile(plan: Row, profile: Row, minutes: float) -> None:
    while segment_at(plan, profile.cursor).end <= plan.time:
        profile.cursor += 1
    cursor, end = profile.cursor, plan.time + minutes
    profile.mean = segment_at(plan, cursor).value
    while segment_at(plan, cursor).end < end:
        segment = segment_at(plan, cursor)
        profile.mean += (segment_at(plan, cursor + 1).value - segment.value) * (end - segment.end) / minutes
        cursor += 1


@kernel
def _tied(output: Row, present: float, original: float, expected: float) -> float:
    """The original load plus a share of the surprise in presence, which keeps its mean.

    The slope is the steepest that keeps the load within [low, high] for any presence.
    """
    slope: float = min((original - output.low) / max(expected, 1e-9), output.high - output.low)
    slope = min(slope, (output.high - original) / max(1.0 - expected, 1e-9))
    return float(min(max(original + slope * (present - expected), output.low), output.high))


@kernel
def _switched(output: Row, share: float) -> float:
    """0 or 1, carrying the rounding error forward so that the mean over time is `share`."""
    wanted = share + output.carry
    state = 1.0 if wanted > 0.5 else 0.0
    output.carry = wanted - state
    return state


@kernel
def _for_comfort(plan: Row, output: Row, setpoint: float, cooling: bool) -> float:
    """The set-point as the zone's controller, and those present who turned the thermostat, have it."""
    if output.climate == NONE or not climate_at(plan, output.climate).present or setpoint > COOLING_IS_OFF_ABOVE_C:
        return setpoint
    climate = climate_at(plan, output.climate)
    chosen = setpoint if climate.control == Control.FIXED else climate.high if cooling else climate.low
    return float(chosen + climate.nudge)


@kernel
def _heating(plan: Row, output: Row, habit: float, minutes: float) -> float:
    """The set-point: at least the frost floor `low`, and at least `high` under the cooling one."""
    original: float = profile_at(plan, output.profile).mean
    if profile_at(plan, output.keep_profile).mean > 0.0:  # The model has switched its heating off.
        return original
    base = _for_comfort(plan, output, habit if output.scale > 0.0 else original, False)
    setpoint: float = max(base + output.other_scale * _mean(plan, output.other, minutes), output.low)
    if output.switch_scale > 0.0:  # Heaters that are off leave only the frost floor.
        setpoint = output.low + (setpoint - output.low) * output.switch_scale * _mean(plan, output.switch, minutes)
    if output.other_profile != NONE:
        setpoint = min(
            setpoint, _for_comfort(plan, output, profile_at(plan, output.other_profile).mean, True) - output.high
        )
    return setpoint


@kernel
def _cooling(original: float, share_on: float) -> float:
    if share_on < 1e-9:
        return max(original, COOLING_OFF_C)
    return original + (1.0 - min(share_on, 1.0)) * max(UNCOOLED_ROOM_C - original, 0.0)


@kernel
def _value(plan: Row, output: Row, minutes: float) -> float:
    level: float = output.scale * _mean(plan, output.channel, minutes)
    if abs(level) < 1e-12:  # Rounding must not make an empty room's head count negative.
        level = 0.0
    if output.signal == Signal.SCALED:
        return float(output.low + level + output.other_scale * _mean(plan, output.other, minutes))
    if output.signal == Signal.TIED:
        expected = profile_at(plan, output.other_profile).mean
        return _tied(output, level, profile_at(plan, output.profile).mean, expected)
    if output.signal == Signal.SWITCHED:
        return _switched(output, level)
    if output.signal == Signal.ACTIVITY:
        awake = min(_mean(plan, output.other, minutes) / level, 1.0) if level > 1e-9 else 1.0
        return ASLEEP_W + max(awake, 0.0) * (AWAKE_W - ASLEEP_W)
    if output.signal == Signal.HEATING:
        return _heating(plan, output, level, minutes)
    if output.signal == Signal.COOLING:
        return _cooling(_for_comfort(plan, output, profile_at(plan, output.profile).mean, True), output.low + level)
    return float(plan.temp_comfort)


@kernel
def finish_step(plan: Row, minutes: float) -> None:
    """Set every output to its mean over the step."""
    for index in range(plan.profile_count):
        _average_profile(plan, profile_at(plan, index), minutes)
    for index in range(plan.output_count):
        output = output_at(plan, index)
        output.value = _value(plan, output, minutes)
    for index in range(plan.channel_count):
        channel_at(plan, index).lag = 0.0
