"""Which column of a field study is which of our inputs, and the inputs that follow from them."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from occusim.kernel import comfort as equations
from occusim.kernel.inputs import GLOSSARY, MET, RECENT_MIN, STILL_AIR_M_S, TREND_MIN
from occusim.models import comfort
from occusim.tables.units import split_header

_IN, _OUT = "(in|indoor|inside|room|office|zone)", "(out|outdoor|outside|ext|external|ambient)"
_TEMP, _HUMID = "(t|temp|temperature|airtemp|airtemperature)", "(rh|humidity|relativehumidity)"
# Whole names, without case, spaces or units. An earlier pattern wins over a later one.
_SPELLINGS = {
    "temp_air": (
        f"ta|tair|tdb|ti|{_IN}{_TEMP}|{_TEMP}{_IN}(reference|ref|air)?",
        "temp|temperature|airtemp|airtemperature",
    ),
    "temp_radiant": ("tr|mrt|tmrt|(mean)?radianttemperature",),
    "temp_operative": ("top|operativetemperature",),
    "humidity": (f"{_IN}?{_HUMID}{_IN}?",),
    "co2": (f"{_IN}?co2(concentration|ppm)?",),
    "temp_outdoor": (f"{_OUT}{_TEMP}|{_TEMP}{_OUT}", "toutisd"),
    "temp_running_mean": ("trm|tmot(isd)?|runningmean(temperature)?",),
    "humidity_outdoor": (f"{_OUT}{_HUMID}|{_HUMID}{_OUT}", "rhoutisd"),
    "wind_speed": ("wind(speed)?",),
    "solar_outdoor": ("ghi|solar(radiation)?|globalradiation",),
    "temp_skin": (f"(side)?(face|facial)?skin{_TEMP}|{_TEMP}skin|face{_TEMP}",),
    "temp_clothing": (f"clothing(surface)?{_TEMP}|{_TEMP}clothing",),
    "illuminance": ("lux",),
    "people": ("awake", "occupancy|occupied|occupants|presence|present|headcount"),
}
DEVICE_WORDS = {
    "heater": "heat|stove|radiator",
    "windows": "window",
    "fan": "fan",
    "blinds": "blind|curtain|shad",
    "door": "door",
    "cooling": r"cool|air.?con|\bac\b|^ac_",
    "lights": "light|lamp",
}
# Inputs that the action cannot change, so they are taken at the time of the action and not before.
EXOGENOUS = {
    "hour",
    "day_off",
    "clothing",
    "temp_comfort",
    "temp_running_mean",
    "temp_daily_mean",
    "wind_speed",
    "rain",
}
EXOGENOUS |= {name for name in GLOSSARY if name.endswith("_outdoor")}


def _plain(column: str) -> str:
    """A bracket that says where, as in "Temperature (outdoor)", belongs to the name."""
    name, bracket = split_header(column)
    place = re.search(rf"\b({_IN}|{_OUT})s?\b", bracket, re.IGNORECASE)
    return re.sub(r"[\W_]", "", (_plain(name) if bracket else name) + (place[1] if place else "")).casefold()


def recognise(columns: list[str]) -> dict[str, list[str]]:
    """The columns that may be each of our inputs, likeliest first."""
    plain = {column: _plain(column) for column in columns}
    found = {}
    for name in GLOSSARY:
        # "set" and the like may mean anything, and indices in a file rest on other assumptions than ours.
        patterns = (name.replace("_", ""), *_SPELLINGS.get(name, ())) if name not in _DERIVED or "_" in name else ()
        matches = [column for pattern in patterns for column in columns if re.fullmatch(pattern, plain[column])]
        if matches:
            found[name] = list(dict.fromkeys(matches))
    return found


def _fading(values: pd.Series, times: pd.Series, fading_min: float) -> pd.Series:
    means, memory, last = np.full(len(values), np.nan), np.nan, 0.0
    minutes = (times - times.min()).dt.total_seconds().to_numpy() / 60
    for row, (value, now) in enumerate(zip(values.tolist(), minutes.tolist(), strict=True)):
        if value == value:
            means[row] = memory = (
                equations.remembered(memory, value, now - last, fading_min) if memory == memory else value
            )
            last = now
    return pd.Series(means, values.index)


def _by_day(table: pd.DataFrame, daily: Callable[[pd.Series], pd.Series]) -> pd.Series:
    dates = table["time"].dt.normalize()
    return dates.map(daily(table["temp_outdoor"].groupby(dates).mean().asfreq("D").interpolate()))


def _running_mean(means: pd.Series) -> pd.Series:
    running = [means.iloc[0]]
    for yesterday in means.iloc[:-1]:
        running.append(equations.next_running_mean(running[-1], yesterday))
    return pd.Series(running, means.index)


def _clothing(table: pd.DataFrame) -> np.ndarray:
    """From the morning's outdoor temperature in a log, and from the one given in a survey."""
    if "time" not in table:
        return comfort.daily_clothing(table["temp_outdoor"])
    days = (table["time"] - pd.Timedelta(hours=6)).dt.normalize()
    return comfort.daily_clothing(table["temp_outdoor"].groupby(days).transform("first"))


def _body(table: pd.DataFrame) -> tuple[Any, ...]:
    return table["temp_air"], table["temp_radiant"], STILL_AIR_M_S, table["humidity"], MET, table["clothing"]


_BODY = ("temp_air", "temp_radiant", "humidity", "clothing")
# What each input needs, and how it follows. "time" is there only in a regular log, and "clock" with any times of day.
_DERIVED: dict[str, tuple[tuple[str, ...], Callable[..., object]]] = {
    "hour": (("clock",), lambda t: t["clock"].dt.hour + t["clock"].dt.minute / 60),
    "day_off": (("clock",), lambda t: (t["clock"].dt.day_of_week >= 5).where(t["clock"].notna())),
    "temp_air_trend": (("temp_air", "time"), lambda t: t["temp_air"] - _fading(t["temp_air"], t["time"], TREND_MIN)),
    "temp_air_recent": (("temp_air", "time"), lambda t: _fading(t["temp_air"], t["time"], RECENT_MIN)),
    "temp_daily_mean": (("temp_outdoor", "time"), lambda t: _by_day(t, lambda means: means.shift().fillna(means))),
    "temp_running_mean": (("temp_outdoor", "time"), lambda t: _by_day(t, _running_mean)),
    "temp_comfort": (("temp_running_mean",), lambda t: comfort.comfort_temperature(t["temp_running_mean"])),
    "temp_operative": (
        ("temp_air", "temp_radiant"),
        lambda t: comfort.operative_temperature(t["temp_air"], t["temp_radiant"]),
    ),
    "temp_above_comfort": (("temp_operative", "temp_comfort"), lambda t: t["temp_operative"] - t["temp_comfort"]),
    "clothing": (("temp_outdoor",), _clothing),
    "temp_dew_point": (("temp_air", "humidity"), lambda t: comfort.dew_point(t["temp_air"], t["humidity"])),
    "temp_wet_bulb": (("temp_air", "humidity"), lambda t: comfort.wet_bulb(t["temp_air"], t["humidity"])),
    "wbgt": (("temp_wet_bulb", "temp_operative"), lambda t: comfort.wbgt(t["temp_wet_bulb"], t["temp_operative"])),
    "pmv": (_BODY, lambda t: comfort.pmv(*_body(t))),
    "ppd": (("pmv",), lambda t: comfort.ppd(t["pmv"])),
    **{
        name: (_BODY, lambda t, name=name: getattr(comfort.two_node(*_body(t)), name))
        for name in comfort.TwoNode._fields
    },
}
DERIVED = tuple(_DERIVED)


def derive(table: pd.DataFrame, name: str) -> bool:
    """Add the input `name`, and those behind it, to one room's table if they follow from its columns."""
    if name not in table and name in _DERIVED:
        needs, formula = _DERIVED[name]
        if all(derive(table, need) for need in needs):
            table[name] = np.asarray(formula(table), float)
    return name in table
