"""What EnergyPlus says in its error file."""

import re
from pathlib import Path

from occusim.errors import SimulationError

_MESSAGE = re.compile(r"^\s*\*\*\s*(Severe|Fatal)\s*\*\*(.*(?:\n\s*\*\*\s+~~~\s+\*\*.*)*)", re.MULTILINE)


def severe_messages(folder: Path) -> list[str]:
    """The Severe and Fatal messages of a run. Continuation lines follow a headline after " | "."""
    log = folder / "eplusout.err"
    text = log.read_text(encoding="utf-8", errors="replace") if log.is_file() else ""
    bodies = ((level, re.sub(r"\*\*\s+~~~\s+\*\*", "|", body)) for level, body in _MESSAGE.findall(text))
    return [f"{level}: {' '.join(body.split())}" for level, body in bodies]


def headline(message: str) -> str:
    """A message without its details, such as times and flows, which differ from run to run."""
    return message.partition(" | ")[0]


def failure(what: str, folder: Path | None, kind: type[SimulationError] = SimulationError) -> SimulationError:
    """An error that quotes the messages of the run in `folder`, whose name replaces "{}" in `what`."""
    what = what.replace("{}", f" ({folder.name} run)" if folder else "")
    messages = list(dict.fromkeys(severe_messages(folder))) if folder else []
    if len(messages) > 8:
        messages[6:-1] = [f"... and {len(messages) - 7} more"]
    quoted = "".join(f"\n  {message[:600]}" for message in messages)
    return kind(f"{what}{':' + quoted if quoted else '. Its error file has no Severe message.'}")
