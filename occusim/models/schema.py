"""The base of everything that users store in a file, and its error messages."""

import json
import tomllib
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from occusim.errors import InputError, suggestion
from occusim.files import read_text

if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)


class _Checked(ModelMetaclass):
    """Makes a constructor raise our own error. Nested validation does not pass through here."""

    def __call__(cls, *args: Any, **fields: Any) -> Any:
        try:
            return super().__call__(*args, **fields)
        except ValidationError as error:
            raise _input_error(error, cls.__name__, cls) from None


class Schema(BaseModel, metaclass=_Checked):
    """Immutable data that refuses unknown keys, NaN and infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


_BY_NAME = ("parameters", "variants")  # Their keys are the user's own.
Stored = TypeVar("Stored", bound=Schema)


def _input_error(error: ValidationError, source: str, schema: Any) -> InputError:
    problems: dict[str, list[str]] = {}
    for problem in error.errors():
        if problem["type"] == "too_short" and problem["input"]:
            continue  # Only the echo of its items' own problems.
        # Pydantic puts the names of a union's members in the path; users never typed those.
        parts = pairwise(("", *problem["loc"]))
        path = [part for before, part in parts if isinstance(part, int) or before in _BY_NAME or not _names_type(part)]
        place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in path)
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            message = "no such setting; check its spelling"
            message += f". {suggestion(str(path[0]), schema.model_fields)}" if len(path) == 1 else ""
        elif problem["type"] == "tuple_type":
            form = f"[[{path[-1]}]]" if isinstance(problem["input"], dict) else f"{path[-1]} = [{problem['input']!r}]"
            message = f"a list is needed; write {form}"
        elif not isinstance(problem["input"], dict | list | tuple):
            message += f" (got {problem['input']!r})"
        problems.setdefault(place.lstrip(".") or "top level", []).append(message)
    lines = [f"  {place}: {messages[0]}" for place, messages in problems.items()]
    return InputError("\n".join([f"{source} is not valid:", *lines[:20]]))


def _names_type(part: str) -> bool:
    return part in {"str", "int", "float", "bool"} or "[" in part or part[:1].isupper() or "-" in part


def validated(schema: type[Stored], data: Any, source: str, **context: Any) -> Stored:
    """Check data read from the file `source`, reporting all its problems together."""
    version = data.get("version", 1) if isinstance(data, dict) else 1
    if isinstance(version, int) and version > 1:
        raise InputError(f"{source} has format version {version}. Upgrade occusim to open it.")
    try:
        return schema.model_validate(data, context=context)
    except ValidationError as error:
        raise _input_error(error, source, schema) from None


def read_toml(path: Path, what: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, what, limit=5_000_000))
    except (ValueError, RecursionError) as error:
        hint = "Write decimals with a point, and put Windows paths in single quotes."
        raise InputError(f"{path} is not valid TOML: {error}. {hint}") from None


class Provenance(Schema):
    """Where a model comes from, and what we added."""

    citation: str = ""
    population: str = ""
    verification: str = ""
    assumptions: tuple[str, ...] = ()


class Shareable(Schema):
    """A model in one JSON file. It is data only: loading one runs no code."""

    format: str
    version: Literal[1] = 1
    name: str = Field(min_length=1)
    provenance: Provenance = Field(default_factory=Provenance)
    scores: dict[str, float] = Field(default_factory=dict)

    def save(self, path: str | Path) -> None:
        """Write the model file."""
        Path(path).write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a model file."""
        return load_one_of(path, cls)


def load_one_of(path: str | Path, *kinds: type[Shareable]) -> Any:
    """The model in a file, which has the format of one of these kinds."""
    try:
        data = json.loads(read_text(Path(path), "model file"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a model file, which is JSON: {error}.") from None
    formats = {kind.model_fields["format"].default: kind for kind in kinds}
    stated = str(data.get("format", next(iter(formats)))) if isinstance(data, dict) else next(iter(formats))
    if stated not in formats:
        raise InputError(f"{path} has the format {stated!r}, where {' or '.join(map(repr, formats))} is needed.")
    return validated(formats[stated], data, str(path))
