"""Which way a device must respond, and a check that a predictor does.

A model of a device's state often has the cause backwards: heaters are found on in warm rooms.
In a closed loop it would then heat a hot room and leave a cold one.
"""

import numpy as np

from occusim.models.predictors import BasePredictor, Inputs

# Inputs that rise as the room gets warmer, and by about how much per kelvin.
WARMTH = dict.fromkeys(
    (
        "temp_air",
        "temp_radiant",
        "temp_operative",
        "temp_above_comfort",
        "temp_air_recent",
        "temp_air_trend",
        "et",
        "set",
        "wbgt",
        "temp_wet_bulb",
    ),
    1.0,
) | {"pmv": 0.25, "temp_skin": 0.3, "temp_clothing": 0.6}
BRIGHTNESS = dict.fromkeys(("illuminance", "illuminance_window", "daylight"), 100.0) | dict.fromkeys(
    ("solar_window", "solar_inside", "sun_direct"), 20.0
)
OUTDOOR_WARMTH = ("temp_outdoor", "temp_daily_mean", "temp_running_mean", "temp_comfort")
# What each device answers to, and whether more of it means on (+1) or off (-1).
_CAUSES = {
    "heater": (WARMTH, -1),
    "cooling": (WARMTH, 1),
    "fan": (WARMTH, 1),
    "windows": (WARMTH, 1),
    "door": (WARMTH, 1),
    "blinds": (BRIGHTNESS, 1),
    "lights": (BRIGHTNESS, -1),
}


DEVICES = tuple(_CAUSES)


def expected_sign(device: str, action: str, name: str) -> int:
    """+1 if the action's chance must not fall as the input rises, -1 if it must not rise, and 0 if it is free."""
    causes, sign = _CAUSES[device]
    # Windows are shut against outdoor heat as well as cold, so the weather is free for them.
    bound = name in causes or (name in OUTDOOR_WARMTH and device in ("heater", "cooling", "fan"))
    return bound * sign * (1 if action == "on" else -1)


def wrong_way(predictor: BasePredictor, device: str, action: str, inputs: Inputs) -> np.ndarray:
    """For each row, how far the chance moves the wrong way (if positive) when the room is warmer or brighter."""
    causes = _CAUSES[device][0]
    sign, before = expected_sign(device, action, next(iter(causes))), predictor.predict(inputs)
    moves = [
        predictor.predict({name: np.add(values, steps * causes.get(name, 0)) for name, values in inputs.items()})
        - before
        for steps in (1, 4)
    ]
    return np.nan_to_num(-sign * np.array(moves))


def backwards_reason(device: str) -> str:
    causes, sign = _CAUSES[device]
    more, less = ("warmer", "colder") if causes is WARMTH else ("brighter", "darker")
    return f"it can be likelier to be on or open the {less if sign > 0 else more} the room is"
