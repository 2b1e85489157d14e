"""Arguments of the public functions."""

from os import PathLike
from typing import Any


def several(value: Any) -> tuple[Any, ...]:
    """One name, path, number or table stands for a list of one, and None for an empty one."""
    alone = isinstance(value, str | PathLike | int | float) or hasattr(value, "columns")
    return (value,) if alone else () if value is None else tuple(value)
