"""How occupants operate devices.

Actions happen in continuous time. A probability per native step becomes a rate, and a device
acts when the rate has used up a budget drawn from the exponential distribution. How often
people act therefore does not depend on the host's time step.
"""

import math

from occusim.kernel import streams
from occusim.kernel.jit import behaviour_at, device_at, gate_at, inlined, kernel, numbers_at, rule_at, term_at
from occusim.kernel.layout import NEVER, NONE, Action, Closing, Row, Trigger
from occusim.kernel.outputs import change
from occusim.kernel.predictors import feature, predict, weibull_duration
from occusim.kernel.senses import sense

# Bounds the work that a model with certain switching both ways can cause.
_REST_MIN = 0.5
_ALMOST_CERTAIN = 1.0 - 1e-9
_BUDGET, _CHOICE, _DURATION, _FULL, _PART, _EVENTS = range(6)
_NEARLY_SHUT = 0.99


@inlined
def _target(behaviour: Row, rule: Row, value: float) -> float:
    """The device's value after the rule's action."""
    if rule.action == Action.ON:
        return float(behaviour.high)
    if rule.action == Action.OFF:
        return float(behaviour.low)
    if rule.action == Action.RAISE:
        return float(min(value + rule.amount, behaviour.high))
    return float(max(value - rule.amount, behaviour.low))


@inlined
def _gates_open(plan: Row, room: Row, device: Row, rule: Row, time: float) -> bool:
    for index in range(rule.first_gate, rule.first_gate + rule.gates):
        gate = gate_at(plan, index)
        if not gate.low <= sense(plan, room, device, gate.input, time) < gate.high:
            return False
    return True


@inlined
def _prediction(plan: Row, room: Row, device: Row, rule: Row, time: float) -> float:
    """Evaluate the rule's predictor. An input outside its valid range is held at the edge, and counted."""
    features = numbers_at(plan, plan.features)
    for index in range(rule.terms):
        term = term_at(plan, rule.first_term + index)
        value = term.low if term.input == NONE else sense(plan, room, device, term.input, time)
        if value < term.low or value > term.high:
            value = min(max(value, term.low), term.high)
            device.outside_input = term.input
            device.outside += 1
        features[index] = feature(value, term)
    return predict(rule.predictor, numbers_at(plan, rule.numbers), features, rule.terms)


@inlined
def _applies(plan: Row, room: Row, device: Row, rule: Row, time: float) -> bool:
    changes = _target(behaviour_at(plan, device.behaviour), rule, device.value) != device.value
    return changes and _gates_open(plan, room, device, rule, time)


@inlined
def _rate(plan: Row, room: Row, device: Row, rule: Row, time: float) -> float:
    """Actions per minute under a rule that acts during presence."""
    if rule.trigger > Trigger.STATE or not _applies(plan, room, device, rule, time):
        return 0.0
    chance = _prediction(plan, room, device, rule, time)
    if rule.trigger == Trigger.STATE:  # The state is reconsidered once per dwell time, on average.
        return float((chance if rule.action == Action.ON else 1.0 - chance) / rule.step_min)
    if chance < 1e-3:  # The series of the logarithm, which is most of the cost here.
        return float(chance * (1.0 + chance * (0.5 + chance / 3.0)) / rule.step_min)
    return float(-math.log1p(-min(chance, _ALMOST_CERTAIN)) / rule.step_min)


@kernel
def _renew(plan: Row, room: Row, device: Row, time: float) -> None:
    """Draw when the device next acts: a fresh budget and, if a rule gives one, a duration."""
    key = streams.at_time(device.key, time + plan.origin * 1440.0)
    device.budget = streams.exponential(key, _BUDGET)
    device.due = NEVER
    device.watched = 0
    behaviour = behaviour_at(plan, device.behaviour)
    for index in range(behaviour.first_rule, behaviour.first_rule + behaviour.rules):
        rule = rule_at(plan, index)
        if rule.trigger <= Trigger.STATE and _target(behaviour, rule, device.value) != device.value:
            device.watched = 1
        if rule.trigger == Trigger.DURATION and _applies(plan, room, device, rule, time):
            scale = _prediction(plan, room, device, rule, time)
            draw = streams.exponential(key, _DURATION)
            device.due = time + weibull_duration(scale, numbers_at(plan, rule.numbers), rule.terms, draw)


@kernel
def _travel(plan: Row, room: Row, device: Row, acting: Row, time: float) -> float:
    """Where an action leaves the device: at its target, unless a travel rule stops it part of the way."""
    behaviour = behaviour_at(plan, device.behaviour)
    key = streams.at_time(device.key, time + plan.origin * 1440.0)
    value = _target(behaviour, acting, device.value)
    partial = False
    for index in range(behaviour.first_rule, behaviour.first_rule + behaviour.rules):
        rule = rule_at(plan, index)
        if rule.action != acting.action or rule.trigger < Trigger.FULL_TRAVEL:
            continue
        prediction = _prediction(plan, room, device, rule, time)
        if rule.trigger == Trigger.FULL_TRAVEL and streams.uniform(key, _FULL) >= prediction:
            partial = True
            value += (device.value - value) * streams.uniform(key, _PART)
        elif rule.trigger == Trigger.PART_TRAVEL and partial:
            draw = streams.exponential(key, _PART)
            extent = weibull_duration(prediction, numbers_at(plan, rule.numbers), rule.terms, draw)
            value = max(min(device.value + extent, _NEARLY_SHUT), device.value)
    return value


@kernel
def _set(plan: Row, device: Row, value: float, time: float) -> None:
    if value != device.value:
        change(plan, device.channel, value - device.value, time)
        device.value = value
        device.changed = time
        device.actions += 1


@kernel
def operate(plan: Row, room: Row, device: Row, value: float, time: float) -> None:
    """Someone sets the device for a reason that is none of its rules."""
    _set(plan, device, value, time)
    _renew(plan, room, device, time)


@kernel
def _on_event(plan: Row, room: Row, device: Row, trigger: int, time: float) -> None:
    """Try the rules of an arrival or departure in order, until one acts."""
    behaviour = behaviour_at(plan, device.behaviour)
    key = streams.at_time(device.key, time + plan.origin * 1440.0)
    for index in range(behaviour.rules):
        rule = rule_at(plan, behaviour.first_rule + index)
        if (
            rule.trigger == trigger
            and _applies(plan, room, device, rule, time)
            and streams.uniform(key, _EVENTS + index) < _prediction(plan, room, device, rule, time)
        ):
            _set(plan, device, _travel(plan, room, device, rule, time), time)
            break
    if trigger == Trigger.ARRIVAL:
        _renew(plan, room, device, time)


@kernel
def on_event(plan: Row, room: Row, trigger: int, time: float) -> None:
    """The room gains its first or loses its last waking occupant."""
    for index in range(room.first_device, room.first_device + room.devices):
        _on_event(plan, room, device_at(plan, index), trigger, time)


@kernel
def close_up(plan: Row, room: Row, time: float) -> None:
    """The last person goes round before leaving for the day or going to bed."""
    for index in range(room.first_device, room.first_device + room.devices):
        device = device_at(plan, index)
        closing = behaviour_at(plan, device.behaviour).closing
        if closing == Closing.RESET or (closing == Closing.RESET_UNLESS_SLEEPER and room.heads == 0):
            _set(plan, device, 0.0, time)


@inlined
def _next_action(plan: Row, room: Row, device: Row, start: float, end: float) -> float:
    """When the device would act, with the inputs as they are in the middle of the interval."""
    rate = 0.0
    if device.watched:
        behaviour = behaviour_at(plan, device.behaviour)
        for index in range(behaviour.first_rule, behaviour.first_rule + behaviour.rules):
            rate += _rate(plan, room, device, rule_at(plan, index), 0.5 * (start + end))
    device.rate = rate
    time = start + device.budget / rate if rate * (end - start) > device.budget else NEVER
    return float(max(min(time, device.due), device.changed + _REST_MIN, start))


@kernel
def _act(plan: Row, room: Row, device: Row, time: float, sensed_at: float) -> None:
    """Carry out the action that has fallen due, choosing among rival rules by their rates."""
    behaviour = behaviour_at(plan, device.behaviour)
    value = behaviour.low
    if device.due > time:
        value = device.value
        key = streams.at_time(device.key, time + plan.origin * 1440.0)
        choice = streams.uniform(key, _CHOICE) * device.rate
        for index in range(behaviour.first_rule, behaviour.first_rule + behaviour.rules):
            rule = rule_at(plan, index)
            choice -= _rate(plan, room, device, rule, sensed_at)
            if choice < 0.0:
                value = _travel(plan, room, device, rule, time)
                break
    _set(plan, device, value, time)
    device.changed = time
    _renew(plan, room, device, time)


@kernel
def next_look(plan: Row, room: Row) -> float:
    """When the room's devices next need attention: at once, if a rule could change one at any time."""
    soonest = NEVER
    for index in range(room.first_device, room.first_device + room.devices):
        device = device_at(plan, index)
        soonest = min(soonest, 0.0 if device.watched else device.due)
    return soonest


@kernel
def during_presence(plan: Row, room: Row, start: float, end: float) -> None:
    """Let the room's waking occupants act from `start` to `end`."""
    while True:
        first, time = NONE, end
        for index in range(room.first_device, room.first_device + room.devices):
            due = _next_action(plan, room, device_at(plan, index), start, end)
            if due < time:
                first, time = index, due
        for index in range(room.first_device, room.first_device + room.devices):
            device = device_at(plan, index)
            device.budget = max(device.budget - device.rate * (time - start), 0.0)
        if first == NONE:
            return
        device = device_at(plan, first)
        before = device.value
        _act(plan, room, device, time, 0.5 * (start + end))
        if first == room.blind and device.value > before and room.lights != NONE:
            # Whoever lowers a blind judges the light afresh, as on arrival (Reinhart 2004).
            _on_event(plan, room, device_at(plan, room.lights), Trigger.ARRIVAL.value, time)
        start = time
