"""Rooms, the devices in them, and the outputs through which those act on a zone."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from occusim.kernel.layout import NONE, Closing, Signal
from occusim.models.model import Gate, Model, Rule
from occusim.models.predictors import Logistic
from occusim.models.published.rules import certain_from
from occusim.occupants.building import Load
from occusim.occupants.calendar import Floats
from occusim.occupants.feelings import add_climate
from occusim.occupants.plan import Blinds, Opening, PlanWriter, ZoneRow, name_key
from occusim.occupants.scenario import Home, Occupancy

UNHEATED_BELOW_C = 14.0  # Our assumption.

# Blinds come before lights, so that someone arriving sets the blind and then judges the light.
_CONTROL_OF = {
    "blinds": "blinds",
    "cooling": "cooling",
    "windows": "windows",
    "thermostat": "heating",
    "heater": "heating",
    "fan": "people",
    "door": "people",
    "lights": "lights",
}
ACTION_SERIES = {
    "windows": "window_open",
    "blinds": "blind_down",
    "lights": "lights_on",
    "cooling": "cooling_on",
    "heater": "heater_on",
    "fan": "fan_on",
    "door": "door_open",
    "thermostat": "thermostat_offset_k",
}


@dataclass(frozen=True)
class Fitting:
    """A device that every room of a zone has."""

    model: Model
    behaviour: int
    channel: int

    @cached_property
    def has_types(self) -> bool:
        return "habit" in self.model.input_names


def _closing(device: str, use: Occupancy) -> Closing:
    """Our assumptions about the last person's round."""
    if device in ("blinds", "door") or (device == "lights" and not isinstance(use, Home)):
        return Closing.KEEP
    return Closing.RESET_UNLESS_SLEEPER if device in ("windows", "cooling", "heater", "fan") else Closing.RESET


def _shut_while_cooling(model: Model) -> Model:
    """Our assumption: nobody runs an air conditioner with the window open."""
    uncooled = Gate(input="cooling_on", high=0.5)
    rules = [rule.model_copy(update={"gates": (*rule.gates, uncooled)}) for rule in model.rules]
    shut = Rule(kind="transition", action="off", step_min=1, predictor=certain_from("cooling_on", 0.5))
    return model.model_copy(update={"rules": (*rules, shut)})


def _by_hand(device: Any) -> Model:
    """A device with no rules of its own, which only uncomfortable people operate."""
    never = Rule(kind="arrival", action="on", predictor=Logistic(intercept=-100))
    return Model(name=f"{device} for comfort", device=device, rules=[never])


def varying(writer: PlanWriter, loads: list[Load]) -> list[Load]:
    """A load that never changes is not something that the occupants switch."""
    return [load for load in loads if _span(writer.calendar.schedule(load.schedule)) > 0]


def _span(values: Floats) -> float:
    return float(values.max() - values.min())


def fit_devices(writer: PlanWriter, row: ZoneRow, use: Occupancy) -> dict[str, Fitting]:
    """The devices that the scenario wants and the zone allows."""
    fittings: dict[str, Fitting] = {}
    add_climate(writer, row, use)
    for device, control in _CONTROL_OF.items():
        model = getattr(use, device)
        if model is None and use.comfort and device.removesuffix("s") in {"window", "fan"} & set(use.comfort.actions):
            model = writer.once(("by hand", device), partial(_by_hand, device))
        if not isinstance(model, Model) or not row.zone.can_drive(control):
            continue
        if device == "lights" and not varying(writer, row.zone.lights):
            writer.note(row.zone.name, "Left as modelled: lights in {} (their schedule is constant).")
            continue
        shades = [writer.calendar.schedule(name) for name in row.zone.blind_schedules] if device == "blinds" else []
        if any(values.all() for values in shades):
            writer.note(row.zone.name, "Left as modelled: blinds in {} (the model keeps them down).")
            continue
        if any(values.any() for values in shades):
            writer.note(row.zone.name, "The occupants' blinds replace the model's shading schedule in {}.")
        if device == "windows" and "cooling" in fittings:
            model = writer.once(("shut", id(model)), partial(_shut_while_cooling, model))
        if device == "door" or (device == "fan" and not use.comfort):
            writer.note(
                row.zone.name, f"The {device} in {{}} is simulated and reported, but drives nothing in the model."
            )
        for name in model.input_names:
            writer.need(row, name)
        reach = (-use.thermostat_range_k, use.thermostat_range_k) if device == "thermostat" else (0.0, 1.0)
        fittings[device] = Fitting(model, writer.behaviour(model, _closing(device, use), *reach), writer.channel())
    return fittings


def add_room(
    writer: PlanWriter, row: ZoneRow, fittings: dict[str, Fitting], *, counted: bool = True, **fields: Any
) -> int:
    """Add one room of the zone, with its own devices. Only `counted` rooms have a share of the zone's."""
    first = writer.rows.count("device")
    index = {}
    for device, fitting in fittings.items():
        name = name_key(row.zone.name, device)
        index[device] = writer.rows.add("device", name=name, behaviour=fitting.behaviour, channel=fitting.channel)
        writer.devices.append((row.zone.name, fitting.model.name))
        writer.typed_devices.append(device * fitting.has_types)
    row.rooms += counted
    return writer.rows.add(
        "room",
        zone=row.index,
        first_device=first,
        devices=len(fittings),
        blind=index.get("blinds", NONE),
        cooling=index.get("cooling", NONE),
        window=index.get("windows", NONE),
        fan=index.get("fan", NONE),
        lights=index.get("lights", NONE),
        **fields,
    )


def _windows_of_the_model(writer: PlanWriter, row: ZoneRow) -> tuple[str, ...]:
    """The model's openings that stand for windows. One that never shuts is a fixed vent, and stays."""
    names = []
    for vent in row.zone.vents:
        values = writer.calendar.schedule(vent.schedule) if vent.schedule else np.ones(1)
        if vent.limited or not values.all():
            names.append(vent.name)
            if values.any():
                writer.note(row.zone.name, "The occupants' windows replace the model's own natural ventilation in {}.")
    return tuple(names)


def _heating_is_off(writer: PlanWriter, row: ZoneRow, original: Floats, frost_floor_c: float) -> Floats:
    """1 where the model only guards against frost: all day under our limit, or under the frost floor."""
    days_off = original.reshape(len(writer.calendar.dates), -1).max(axis=1) < UNHEATED_BELOW_C
    if days_off.any():
        writer.note(
            row.zone.name,
            f"Heating stays as modelled in {{}} on days whose set-point never reaches {UNHEATED_BELOW_C:g} °C.",
        )
    return (np.repeat(days_off, writer.calendar.steps_per_day) | (original < frost_floor_c)).astype(float)


def drive_devices(
    writer: PlanWriter, row: ZoneRow, use: Occupancy, fittings: dict[str, Fitting], habit_channel: int | None
) -> None:
    """Give the zone the mean of what its rooms do."""
    zone, calendar, per_room = row.zone, writer.calendar, 1 / row.rooms
    for device, fitting in fittings.items():
        mean = {"channel": fitting.channel, "scale": per_room}
        target = Opening(use.opening_share, _windows_of_the_model(writer, row)) if device == "windows" else None
        writer.output(zone.name, ACTION_SERIES[device], target, Signal.SCALED, **mean)
        if device == "blinds":
            writer.output(zone.name, "blinds", Blinds(), Signal.SWITCHED, **mean)
        for load in varying(writer, zone.lights) if device == "lights" else ():
            original = calendar.schedule(load.schedule)
            levels = {"low": original.min(), "scale": _span(original) * per_room}
            writer.output(zone.name, "lights", load, Signal.SCALED, **(mean | levels))

    cooler, climate = fittings.get("cooling"), row.climate if row.thermostatic else NONE
    for setpoint in zone.cooling if cooler or row.thermostatic else ():
        share_on: dict[str, float] = {"channel": cooler.channel, "scale": per_room} if cooler else {"low": 1.0}
        profile = writer.profile(calendar.schedule(setpoint.schedule))
        writer.output(zone.name, "cooling", setpoint, Signal.COOLING, profile=profile, climate=climate, **share_on)

    thermostat, heater = fittings.get("thermostat"), fittings.get("heater")
    for setpoint in zone.heating if thermostat or heater or row.thermostatic or habit_channel is not None else ():
        original = calendar.schedule(setpoint.schedule)
        is_off = _heating_is_off(writer, row, original, use.frost_floor_c)
        if habit_channel is not None and not is_off.all():
            writer.replaced_setpoints_c[zone.name.upper()] = float(original[is_off == 0].mean())
        writer.output(
            zone.name,
            "heating",
            setpoint,
            Signal.HEATING,
            channel=habit_channel or writer.unused_channel,
            scale=0.0 if habit_channel is None else per_room,
            other=thermostat.channel if thermostat else writer.unused_channel,
            other_scale=per_room if thermostat else 0.0,
            switch=heater.channel if heater else writer.unused_channel,
            switch_scale=per_room if heater else 0.0,
            profile=writer.profile(original),
            other_profile=writer.profile(calendar.schedule(setpoint.ceiling)) if setpoint.ceiling else NONE,
            keep_profile=writer.profile(is_off),
            climate=climate,
            low=use.frost_floor_c,
            high=setpoint.gap_k,
        )


def tie_loads(writer: PlanWriter, row: ZoneRow, control: str, channel: int, scale: float, expected: Floats) -> None:
    """Make lights or equipment follow `scale` times a channel, whose mean over seeds is `expected`."""
    for load in varying(writer, getattr(row.zone, control)):
        original = writer.calendar.schedule(load.schedule)
        writer.output(
            row.zone.name,
            control,
            load,
            Signal.TIED,
            channel=channel,
            scale=scale,
            profile=writer.profile(original),
            other_profile=writer.profile(expected),
            low=original.min(),
            high=max(original.max(), 1.0),
        )
