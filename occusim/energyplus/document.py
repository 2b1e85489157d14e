"""Reading an IDF or epJSON file, and small helpers over idfkit's documents."""

import codecs
import copy
import hashlib
import json
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import idfkit
from idfkit import IDFObject

from occusim.errors import InputError
from occusim.files import decode, read_bytes
from occusim.scratch import scratch_folder

Document = Any  # idfkit.IDFDocument, whose stubs cover only its newest schema.
OLDEST_VERSION = (9, 6)
_COMMENT = re.compile(r"!.*")
_CROWDED = re.compile(r"(![^\n]*)|;(?=[ \t]*[^\s!])")
_VERSION = re.compile(r"(?:^|;)\s*version\s*,\s*(\d+)\.(\d+)", re.IGNORECASE)
_JSON_VERSION = re.compile(r'"version_identifier"\s*:\s*"(\d+)\.(\d+)')


@dataclass(frozen=True)
class ModelFile:
    """The text of a user's model. Each `parse` gives a new document to edit."""

    path: Path
    text: str
    encoding: str
    sha256: str
    windows_lines: bool

    @classmethod
    def read(cls, path: str | Path) -> "ModelFile":
        return cls.of(read_bytes(Path(path), "model"), Path(path))

    @classmethod
    def of(cls, data: bytes, path: Path) -> "ModelFile":
        text, encoding = decode(data, path)
        encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else encoding
        windows_lines = 0 < text.count("\r\n") == text.count("\n")
        text = text.replace("\r\n", "\n") if windows_lines else text
        return cls(path, text, encoding, hashlib.sha256(data).hexdigest(), windows_lines)

    def as_saved(self) -> bytes:
        """The text in the user's encoding and line endings. UTF-16, which the engine cannot read, becomes UTF-8."""
        text = self.text.replace("\n", "\r\n") if self.windows_lines else self.text
        return text.encode("utf-8" if self.encoding.startswith(("utf_16", "utf_32", "ascii")) else self.encoding)

    @property
    def is_json(self) -> bool:
        return self.text.lstrip().startswith("{")

    @property
    def run_name(self) -> str:
        """The model's name in a run folder. The engine tells the formats apart by extension."""
        return "in.epJSON" if self.is_json else "in.idf"

    def with_text(self, text: str) -> "ModelFile":
        return replace(self, text=text)

    def with_document(self, document: Document) -> "ModelFile":
        return self.with_text(idfkit.write_epjson(document) if self.is_json else idfkit.write_idf(document))

    @cached_property
    def version(self) -> tuple[int, int]:
        """Known before parsing, since a file of the wrong version may not parse at all."""
        if not self.is_json:
            self._check_ending()
        match = _JSON_VERSION.search(self.text) if self.is_json else _VERSION.search(_COMMENT.sub("", self.text))
        if match is None:
            raise InputError(f"{self.path} has no Version object. Is it a whole EnergyPlus model?")
        return int(match[1]), int(match[2])

    def parse(self) -> Document:
        if self.version < OLDEST_VERSION:
            raise InputError(
                f"{self.path} is for EnergyPlus {version_text(self.version)}; occusim needs 9.6 or newer. "
                "Upgrade the file with IDFVersionUpdater, which comes with EnergyPlus."
            )
        with scratch_folder() as folder:
            scratch = Path(folder) / self.run_name
            # idfkit would write an object twice if it starts on the line where another ends.
            text = self.text if self.is_json else _CROWDED.sub(lambda match: match[1] or ";\n", self.text)
            scratch.write_bytes(text.encode())
            try:
                if self.is_json:
                    return idfkit.parse_epjson(scratch, strict=False)
                return idfkit.parse_idf(scratch, encoding="utf-8", strict=False, preserve_formatting=True)
            except (idfkit.IdfKitError, json.JSONDecodeError) as error:
                raise InputError(f"Cannot read {self.path}: {str(error).replace(f'{scratch}:', 'line ')}") from None

    def _check_ending(self) -> None:
        code = _COMMENT.sub("", self.text)
        if macro := re.search(r"^\s*(##\w+)", code, re.MULTILINE):
            raise InputError(f"{self.path} uses the macro {macro[1]}. Run EPMacro first, and give its output.")
        if ";" in code and (tail := code[code.rindex(";") + 1 :].strip()):
            line = code.count("\n", 0, code.rindex(tail)) + 1
            raise InputError(
                f"{self.path} is cut short: the {tail.split(',')[0][:60]!r} object at line {line} has no closing "
                "semicolon. Save or copy the file again."
            )


def version_text(version: tuple[int, ...]) -> str:
    return f"{version[0]}.{version[1]}"


def objects(document: Document, *types: str) -> list[IDFObject]:
    """All objects of these types. A type that the model's version lacks has none."""
    return [item for name in types for item in document.collections.get(name, ())]


def by_name(document: Document, *types: str) -> dict[str, IDFObject]:
    """Objects of these types by upper-case name, since EnergyPlus ignores case."""
    return {str(item.name).upper(): item for item in objects(document, *types)}


def text(item: IDFObject, *fields: str) -> str:
    """The first of these fields that is filled in. Some fields are named differently by version."""
    for name in fields:
        value = item.data.get(name)
        if value not in (None, ""):
            return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
    return ""


def key(item: IDFObject, *fields: str) -> str:
    """A field's text in upper case, for comparing."""
    return text(item, *fields).upper()


def number(item: IDFObject, name: str, default: float = 0.0) -> float:
    """A numeric field, or `default` if it is blank or to be calculated."""
    value = item.data.get(name)
    return float(value) if isinstance(value, int | float) else default


def members(item: IDFObject, group: str, name: str) -> list[str]:
    """The names in a list-like object."""
    return [str(entry[name]) for entry in item.data.get(group, ()) if entry.get(name) not in (None, "")]


def add(document: Document, object_type: str, name: str = "", /, **fields: Any) -> IDFObject:
    item: IDFObject = document.add(object_type, name, fields, validate=False)
    return item


def clone(document: Document, item: IDFObject, name: str, /, **changes: Any) -> IDFObject:
    """Add a copy of `item`, which may come from another document."""
    fields = {field: value for field, value in copy.deepcopy(item.data).items() if value != ""}
    return add(document, item.obj_type, name, **(fields | changes))


SCHEDULE_TYPES = ("Schedule:Compact", "Schedule:Constant", "Schedule:Year", "Schedule:File")
