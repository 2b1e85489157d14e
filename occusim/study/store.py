"""A study's SQLite file. Each run is one transaction, and the file's lock keeps a second study out."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from occusim.errors import InputError, SimulationError
from occusim.study.sampling import Batch

FILE_NAME = "study.sqlite"
FORMAT, VERSION = "occusim-study", 1
BASELINE = -1  # In place of a household's number.
HOURLY = ("heating_kwh", "heating_demand_kwh", "cooling_kwh", "electricity_kwh", "temp_outdoor")

_TABLES = (
    "facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "files (sha256 TEXT PRIMARY KEY, content BLOB NOT NULL)",
    "batches (number INTEGER PRIMARY KEY, value TEXT NOT NULL)",
    "runs (case_number INTEGER, household INTEGER, failed INTEGER, value TEXT, hourly BLOB,"
    " PRIMARY KEY (case_number, household))",
)


@dataclass(frozen=True)
class Record:
    """What is kept of one run. `hourly` is little-endian float32, by [HOURLY, hour].

    Only a baseline has `dates`, and by zone the model's mean heating set-point where households' habits replace it.
    """

    outputs: dict[str, float] = field(default_factory=dict)
    messages: list[str] = field(default_factory=list)
    error: str = ""
    severe: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    replaced_setpoints_c: dict[str, float] = field(default_factory=dict)
    hourly: bytes = b""


class Store:
    """Holds only JSON and the bytes of input files, so opening a study runs no code."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def fact(self, name: str) -> Any:
        row = self._database.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def set_fact(self, name: str, value: Any) -> None:
        with self._database:
            self._set_fact(name, value)

    def _set_fact(self, name: str, value: Any) -> None:
        self._database.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    def begin(self, facts: Mapping[str, Any], contents: Mapping[str, bytes]) -> None:
        """Start afresh, with these inputs."""
        with self._database:
            for table in _TABLES:
                self._database.execute(f"DELETE FROM {table.split()[0]}")
            for name, value in {"format": FORMAT, "version": VERSION, **facts}.items():
                self._set_fact(name, value)
            self._database.executemany("INSERT INTO files VALUES (?, ?)", contents.items())

    def content(self, digest: str) -> bytes:
        return self._database.execute("SELECT content FROM files WHERE sha256 = ?", (digest,)).fetchone()[0]

    def batches(self) -> dict[int, Batch]:
        rows = self._database.execute("SELECT number, value FROM batches")
        return {number: Batch(**json.loads(value)) for number, value in rows}

    def add_batch(self, number: int, batch: Batch) -> None:
        with self._database:
            self._database.execute("INSERT INTO batches VALUES (?, ?)", (number, json.dumps(asdict(batch))))

    def add_run(self, case: int, household: int, record: Record) -> None:
        value = json.dumps({name: value for name, value in vars(record).items() if value and name != "hourly"})
        with self._database:
            row = (case, household, bool(record.error), value, record.hourly)
            self._database.execute("REPLACE INTO runs VALUES (?, ?, ?, ?, ?)", row)

    def completed(self) -> set[tuple[int, int]]:
        return set(self._database.execute("SELECT case_number, household FROM runs WHERE NOT failed"))

    def records(self, hourly: bool = False) -> Iterator[tuple[int, int, Record]]:
        """Every run, by case and then household."""
        columns = "case_number, household, value, " + ("hourly" if hourly else "x''")
        for case, household, value, series in self._database.execute(f"SELECT {columns} FROM runs ORDER BY 1, 2"):
            yield case, household, Record(**json.loads(value), hourly=series)


def _explained(error: sqlite3.Error, folder: Path) -> Exception:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return InputError(f"Another study is running in {folder}. Wait for it to end, or name another folder.")
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
        return SimulationError(
            f"Cannot write to {folder} ({error}). Free some space or check your access, and run the same command "
            "to resume. The finished runs are kept."
        )
    return InputError(f"{folder / FILE_NAME} is damaged ({error}). Restore it from a copy, or name a new folder.")


@contextmanager
def open_store(folder: Path, *, write: bool = False) -> Iterator[Store]:
    """To `write`, the folder must be new, empty or a study's."""
    path = folder / FILE_NAME
    if not path.is_file():
        if not write:
            raise InputError(f"{folder} is not the folder of a study: it has no {FILE_NAME}.")
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} already exists and holds no study. Name a new output folder.")
        folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=0.5)) as database:
            if write:
                database.execute("PRAGMA locking_mode = EXCLUSIVE")
                creation = "".join(f"CREATE TABLE IF NOT EXISTS {table};" for table in _TABLES)
                database.executescript(f"BEGIN EXCLUSIVE; {creation} COMMIT;")
            store = Store(database)
            if (version := store.fact("version") or VERSION) > VERSION:
                raise InputError(f"{path} has format version {version}. Upgrade occusim to open it.")
            yield store
    except sqlite3.Error as error:
        raise _explained(error, folder) from None
