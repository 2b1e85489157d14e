"""The glossary of model inputs: one name and one unit for each quantity."""

from dataclasses import dataclass
from enum import IntEnum, auto


class Input(IntEnum):
    """Site readings come first, then zone readings, then what the kernel derives."""

    TEMP_OUTDOOR = 0
    HUMIDITY_OUTDOOR = auto()
    WIND_SPEED = auto()
    SOLAR_OUTDOOR = auto()
    ILLUMINANCE_OUTDOOR = auto()
    RAIN = auto()

    TEMP_AIR = auto()
    TEMP_RADIANT = auto()
    HUMIDITY = auto()
    CO2 = auto()
    SOLAR_WINDOW = auto()
    SOLAR_INSIDE = auto()
    SUN_DIRECT = auto()
    DAYLIGHT = auto()

    TEMP_DAILY_MEAN = auto()
    TEMP_RUNNING_MEAN = auto()
    TEMP_COMFORT = auto()
    TEMP_OPERATIVE = auto()
    TEMP_ABOVE_COMFORT = auto()
    CLOTHING = auto()
    PMV = auto()
    ILLUMINANCE = auto()
    ILLUMINANCE_WINDOW = auto()
    HOUR = auto()
    SUNSHINE_H = auto()
    DAY_OFF = auto()
    ABOVE_GROUND = auto()
    PEOPLE = auto()
    PRESENT_MIN = auto()
    ABSENCE_BEFORE_MIN = auto()
    ABSENCE_AFTER_MIN = auto()
    FIRST_ARRIVAL = auto()
    HABIT = auto()
    BLIND_DOWN = auto()
    COOLING_ON = auto()
    WINDOW_OPEN = auto()
    TEMP_AIR_TREND = auto()
    TEMP_AIR_RECENT = auto()

    # Indices that take more work.
    TEMP_DEW_POINT = auto()
    TEMP_WET_BULB = auto()
    WBGT = auto()
    PPD = auto()
    ET = auto()
    SET = auto()
    TEMP_SKIN = auto()
    TEMP_CLOTHING = auto()


SITE_READINGS = int(Input.TEMP_AIR)
READINGS = int(Input.TEMP_DAILY_MEAN)


@dataclass(frozen=True)
class Quantity:
    """An input's unit and meaning, and the readings that a host must supply for it."""

    unit: str
    meaning: str
    needs: tuple[str, ...] = ()


_OUTDOOR = ("temp_outdoor",)
_OPERATIVE = ("temp_air", "temp_radiant")
_MOIST = ("temp_air", "humidity")
_BODY = (*_OPERATIVE, "humidity", *_OUTDOOR)

# Our assumptions about the person behind the comfort indices, and about what they remember.
MET, STILL_AIR_M_S, FAN_AIR_M_S = 1.2, 0.1, 0.8
TREND_MIN, RECENT_MIN = 60.0, 1440.0

GLOSSARY = {
    "temp_outdoor": Quantity("°C", "outdoor air temperature"),
    "humidity_outdoor": Quantity("%", "outdoor relative humidity"),
    "wind_speed": Quantity("m/s", "wind speed at the weather station"),
    "solar_outdoor": Quantity("W/m²", "global horizontal irradiance"),
    "illuminance_outdoor": Quantity("lx", "global horizontal illuminance"),
    "rain": Quantity("1", "1 while it rains"),
    "temp_air": Quantity("°C", "room air temperature"),
    "temp_radiant": Quantity("°C", "mean radiant temperature"),
    "humidity": Quantity("%", "room relative humidity"),
    "co2": Quantity("ppm", "room carbon dioxide"),
    "solar_window": Quantity("W/m²", "irradiance on the outside of the windows"),
    "solar_inside": Quantity("W/m²", "irradiance through the glass, before any blind"),
    "sun_direct": Quantity("W/m²", "direct sun through the glass, before any blind"),
    "daylight": Quantity("lx", "daylight entering per floor area, before any blind"),
    "temp_daily_mean": Quantity("°C", "yesterday's mean outdoor temperature", _OUTDOOR),
    "temp_running_mean": Quantity("°C", "running mean of earlier days' outdoor temperature", _OUTDOOR),
    "temp_comfort": Quantity("°C", "adaptive comfort temperature", _OUTDOOR),
    "temp_operative": Quantity("°C", "operative temperature", _OPERATIVE),
    "temp_above_comfort": Quantity("K", "operative minus comfort temperature", _OPERATIVE + _OUTDOOR),
    "clothing": Quantity("clo", "the day's clothing, from the outdoor temperature at 06:00", _OUTDOOR),
    "pmv": Quantity("1", "predicted mean vote at 1.2 met and 0.1 m/s", _BODY),
    "illuminance": Quantity("lx", "daylight on the work plane", ("daylight",)),
    "illuminance_window": Quantity("lx", "daylight near the window", ("daylight",)),
    "hour": Quantity("h", "time on the clock, daylight saving included"),
    "sunshine_h": Quantity("h", "the day's hours with direct sun above 120 W/m²"),
    "day_off": Quantity("1", "1 at weekends and on holidays"),
    "above_ground": Quantity("1", "1 above the ground floor"),
    "people": Quantity("1", "people in the room"),
    "present_min": Quantity("min", "time since the room's latest arrival"),
    "absence_before_min": Quantity("min", "length of the absence before that arrival"),
    "absence_after_min": Quantity("min", "length of the coming absence, at a departure"),
    "first_arrival": Quantity("1", "1 if the latest arrival was the room's first that day"),
    "habit": Quantity("1", "the household's fixed draw from 0 to 1, to tell types of user apart"),
    "blind_down": Quantity("1", "share of the window that the blind covers"),
    "cooling_on": Quantity("1", "1 while the air conditioner is on"),
    "window_open": Quantity("1", "1 while the window is open"),
    "temp_air_trend": Quantity("K", "room air temperature minus its mean of about the last hour", ("temp_air",)),
    "temp_air_recent": Quantity("°C", "mean room air temperature of about the last day", ("temp_air",)),
    "temp_dew_point": Quantity("°C", "dew point in the room", _MOIST),
    "temp_wet_bulb": Quantity("°C", "wet-bulb temperature in the room", _MOIST),
    "wbgt": Quantity(
        "°C", "wet-bulb globe temperature, with the globe at the operative one", (*_OPERATIVE, "humidity")
    ),
    "ppd": Quantity("%", "predicted percentage of dissatisfied", _BODY),
    "et": Quantity("°C", "effective temperature ET*", _BODY),
    "set": Quantity("°C", "standard effective temperature SET*", _BODY),
    "temp_skin": Quantity("°C", "mean skin temperature, by the two-node model", _BODY),
    "temp_clothing": Quantity("°C", "mean clothing temperature, by the two-node model", _BODY),
}


def readings_for(name: str) -> tuple[str, ...]:
    """The readings from which the kernel gets the input `name`."""
    return (name,) if Input[name.upper()] < READINGS else GLOSSARY[name].needs
