"""The errors that occusim raises. Each message says where the problem is and what to do."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class OccusimError(Exception):
    """Base of every error that occusim raises on purpose."""

    exit_status = 1


class InputError(OccusimError):
    """A file, option or argument cannot be used."""

    exit_status = 2


class SimulationError(OccusimError):
    """EnergyPlus failed, crashed or was killed."""


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, or lists the choices if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(wrong.casefold(), by_folded, n=1, cutoff=0.5)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    names = list(by_folded.values())
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."


def listed(names: Sequence[str], most: int = 4) -> str:
    """Some names for a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def optional_module(name: str, extra: str) -> ModuleType:
    """Import a library that comes with one of our extras."""
    try:
        return import_module(name)
    except ImportError:
        raise InputError(f'This needs {name}. In the occusim folder, run: pip install ".[{extra}]"') from None
