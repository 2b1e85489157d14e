"""Units in headers, and their conversion to ours."""

import re
import unicodedata

from occusim.errors import InputError, suggestion

# By our unit, other spellings with the factor and then the offset that give it.
_UNITS: dict[str, dict[str, tuple[float, float]]] = {
    "°C": {"c degc celsius": (1, 0), "°f f degf fahrenheit": (5 / 9, -160 / 9), "kelvin": (1, -273.15)},
    "m/s": {"km/h kph": (1 / 3.6, 0), "mph": (0.44704, 0), "fpm ft/min": (0.00508, 0), "kn knots": (0.514444, 0)},
    "W": {"watt watts": (1, 0), "kw kilowatt kilowatts": (1000, 0), "btu/h btu/hr": (0.293071, 0)},
    "kWh": {
        "kwh/a kilowatthours": (1, 0),
        "wh watthours": (1e-3, 0),
        "mwh": (1000, 0),
        "j joules": (1 / 3.6e6, 0),
        "kj": (1 / 3600, 0),
        "mj": (1 / 3.6, 0),
        "gj": (1000 / 3.6, 0),
        "btu": (0.000293071, 0),
        "kbtu": (0.293071, 0),
        "mmbtu": (293.071, 0),
        "therm therms": (29.3071, 0),
    },
    "Pa": {"kpa": (1000, 0), "hpa mbar": (100, 0)},
    "lx": {"lux": (1, 0), "fc": (10.7639, 0)},
    "m": {"ft feet": (0.3048, 0)},
    "m2": {"sqm": (1, 0), "ft2 sqft sf": (0.092903, 0), "pyeong 평": (400 / 121, 0)},
    "W/m2K": {"w/m2c w/m2/k": (1, 0), "btu/hft2f btu/hrft2f btu/ft2hf": (5.678263, 0)},
    "W/m2": {"w/ft2 w/sf": (10.7639, 0)},
    **{name: {} for name in ("%", "ppm")},
}
_KNOWN = {
    spelling: (ours, conversion)
    for ours, others in _UNITS.items()
    for spellings, conversion in {ours.casefold(): (1.0, 0.0), **others}.items()
    for spelling in spellings.split()
}
CONVERSIONS = {spelling: conversion for spelling, (_, conversion) in _KNOWN.items()}
_IN_HEADER = re.compile(r"\s*(?:\[([^\]]*)\]|\(((?:[^()]|\([^()]*\))*)\)|,?\s*([°º]\s*[CF]|[℃℉]))\s*$", re.IGNORECASE)
# Such as "Fridge (2)" or "Washer (utility room)".
_REMARK = re.compile(
    r"(?!.*(watt|joule|cubic|gallon|lit[re]|therm|btu))(\d+|[^\W\d]{6,}|[^\W\d]{3,}( \w+)+)", re.IGNORECASE
)


def _spelling(unit: str) -> str:
    plain = unicodedata.normalize("NFKC", unit.replace("º", "°")).casefold()
    return re.sub(r"[\s^·⋅*()]|(?<=\w)[-.]|(?<=.)°", "", plain)


def split_header(header: str) -> tuple[str, str]:
    """A header's name and its unit, as in "Room [°F]"."""
    match = _IN_HEADER.search(header)
    return (header[: match.start()], match[1] or match[2] or match[3] or "") if match else (header, "")


def conversion(stated: str | None, in_header: str) -> tuple[float, float]:
    """A unit that the user states must be known. One in a header is used if it is."""
    if stated is None:  # "K" in a header is usually a difference, so only a stated one is converted.
        return CONVERSIONS.get(_spelling(in_header), (1.0, 0.0))
    spelling = "kelvin" if stated == "K" else _spelling(stated)
    if spelling not in CONVERSIONS:
        raise InputError(f"The unit {stated!r} is not known. {suggestion(stated, CONVERSIONS)}")
    return CONVERSIONS[spelling]


def is_known(unit: str) -> bool:
    return _spelling(unit) in _KNOWN


def our_unit(unit: str) -> str:
    """The unit that `conversion` gives for this one. One that we do not know stays as it is."""
    return _KNOWN.get(_spelling(unit), (unit,))[0]


def unit_of(header: str, stated: str | None) -> str:
    """The unit that the user states, or that stands in the header, as in "Gas [kWh]" or "heating_kwh"."""
    suffix = re.search(r"[_ ](k?wh?|mwh|[mg]?j|kbtu|therms?|m[3³]|ccf)$", header, re.IGNORECASE)
    bracket = split_header(header)[1]
    remark = not is_known(bracket) and _REMARK.fullmatch(bracket)
    return stated or ("" if remark else bracket) or (suffix[1] if suffix else "")
