"""Units in headers, and their conversion to ours."""

import re

from occusim.errors import InputError, suggestion

# Spellings: the factor, then the offset, that give our unit.
_UNITS = {
    "°c c degc celsius m/s w kwh lx lux m2 pa % ppm w/m2": (1.0, 0.0),
    "°f f degf fahrenheit": (5 / 9, -160 / 9),
    "kelvin": (1.0, -273.15),
    "km/h kph": (1 / 3.6, 0.0),
    "mph": (0.44704, 0.0),
    "fpm ft/min": (0.00508, 0.0),
    "kn knots": (0.514444, 0.0),
    "kw kpa mwh": (1000.0, 0.0),
    "hpa mbar": (100.0, 0.0),
    "btu/h btu/hr": (0.293071, 0.0),
    "wh": (1e-3, 0.0),
    "j": (1 / 3.6e6, 0.0),
    "mj": (1 / 3.6, 0.0),
    "gj": (1000 / 3.6, 0.0),
    "kbtu": (0.293071, 0.0),
    "therm therms": (29.3071, 0.0),
    "fc": (10.7639, 0.0),
    "ft2 sqft": (0.092903, 0.0),
}
CONVERSIONS = {spelling: conversion for spellings, conversion in _UNITS.items() for spelling in spellings.split()}
_IN_HEADER = re.compile(r"\s*(?:\[([^\]]*)\]|\(([^)]*)\)|,?\s*([°º]\s*[CF]|[℃℉]))\s*$", re.IGNORECASE)


def _spelling(unit: str) -> str:
    for old, new in ((" ", ""), ("²", "2"), ("^", ""), ("º", "°"), ("℃", "°c"), ("℉", "°f")):
        unit = unit.replace(old, new)
    return unit.casefold()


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
