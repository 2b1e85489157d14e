"""Temporary folders. Their names tell whose they are, so that a worker can clear up after a parent that is killed."""

import os
import tempfile
import uuid
from pathlib import Path

_TOKEN = uuid.uuid4().hex[:8]
_inside: Path | None = None


def keep_scratch_inside(folder: Path) -> None:
    """For a worker, which may be killed at any moment, but whose own folder is always removed."""
    global _inside
    _inside = folder


def scratch_prefix() -> Path:
    """How the path of each of this process's folders starts. A forked process shares the token, but not the id."""
    return (_inside or Path(tempfile.gettempdir())) / f"occusim-{_TOKEN}-{os.getpid()}-"


def scratch_folder() -> "tempfile.TemporaryDirectory[str]":
    prefix = scratch_prefix()
    return tempfile.TemporaryDirectory(prefix=prefix.name, dir=prefix.parent, ignore_cleanup_errors=True)
