"""Reading users' text files, and writing output whole or not at all."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from occusim.errors import InputError

MAX_TEXT_BYTES = 200_000_000
_UNICODE = ("ascii", "utf_8", "utf_16")


def shipped_folder(name: str) -> Path:
    """`idf_templates` or `fmus`: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def read_bytes(path: Path, what: str, limit: int = MAX_TEXT_BYTES) -> bytes:
    """The contents of the user's `what` (such as "weather file")."""
    try:
        if path.stat().st_size > limit:
            raise InputError(f"The {what} {path} is larger than the limit of {limit / 1e6:g} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}. Check the path.") from None


def decode(data: bytes, path: Path) -> tuple[str, str]:
    """The text of a file, without a byte-order mark, and that encoding."""
    # A few accents look equally fine in several encodings. Western wins then, or "°F" would lose its meaning.
    matches = from_bytes(data, cp_isolation=[*_UNICODE, "cp1252", "cp949", "cp932", "gb18030"])
    match = min(matches, key=lambda m: (m.encoding not in _UNICODE, m.chaos, m.encoding != "cp1252"), default=None)
    if match is None:
        raise InputError(f"{path} is not text in an encoding that occusim knows. Save it as UTF-8.")
    return str(match).removeprefix("\ufeff"), match.encoding


def read_text(path: Path, what: str, limit: int = MAX_TEXT_BYTES) -> str:
    """The text of the user's `what`, in whatever encoding it was saved."""
    return decode(read_bytes(path, what, limit), path)[0]


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Give a scratch folder that becomes `folder` if the block ends without an error."""
    check_new_folder(folder)
    folder = folder.resolve()
    scratch = folder.parent / f".{folder.name}.partial-{uuid.uuid4().hex[:8]}"
    try:
        scratch.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"Cannot create {folder}: {error.strerror}. Name another output folder.") from None
    try:
        yield scratch
        if folder.exists():  # It may be a shell's working directory, so fill it rather than replace it.
            for entry in scratch.iterdir():
                entry.rename(folder / entry.name)
        else:
            scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def new_file(path: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """Give a scratch path that becomes `path` if the block ends without an error."""
    if path.suffix.lower() not in suffixes or path.exists() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}. Name a new {' or '.join(suffixes)} file in a folder that exists.")
    scratch = path.with_name(f".{path.name}.partial-{uuid.uuid4().hex[:8]}")
    try:
        yield scratch
        scratch.rename(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def replaced_file(path: Path) -> Iterator[Path]:
    """Give a scratch path that replaces one of our own files, in one step, if the block ends without an error."""
    scratch = path.with_name(f".{path.name}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def optional_folder(out: str | Path | None) -> AbstractContextManager[Path | None]:
    """`new_folder`, or None for a caller who wants no files."""
    return nullcontext() if out is None else new_folder(Path(out))


def write_summary(path: Path, kind: str, summary: dict[str, Any]) -> None:
    path.write_text(json.dumps({"format": f"occusim-{kind}", "version": 1} | summary, indent=1), encoding="utf-8")


def check_new_folder(out: str | Path | None) -> None:
    """For a caller who makes the folder last, so that a wrong name is refused before the work."""
    if out is not None and (folder := Path(out)).exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder. Name a new output folder.")
