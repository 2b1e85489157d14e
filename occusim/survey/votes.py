"""A survey's SQLite file: its participants and every vote."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from occusim.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

APPLICATION_ID, VERSION = 0x6F766F74, 1
HIGHEST_VOTE, NO_CHANGE = 18, range(8, 11)
MAX_NAME = 200
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS people (id INTEGER PRIMARY KEY, name TEXT UNIQUE, room TEXT, token TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS votes (
    person INTEGER REFERENCES people, receipt TEXT, room TEXT, time TEXT, vote INTEGER, PRIMARY KEY (person, receipt)
);
CREATE INDEX IF NOT EXISTS by_room ON votes (room, time);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Participant:
    """`token` is the secret part of their link."""

    id: int
    name: str
    room: str
    token: str


class Survey:
    """Times are those of the server's clock, with its offset from UTC. A vote is on disk before it is confirmed."""

    def __init__(self, path: str | Path, *, create: bool = False) -> None:
        self.path = Path(path)
        if not self.path.is_file():
            if not create:
                raise InputError(
                    f"There is no survey {path}. Start one by naming its participants, with --add or --people."
                )
            self.path.touch(0o600)
        with self._open() as database:
            kind, version, tables = (
                database.execute(query).fetchone()[0]
                for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
            )
            if tables and kind != APPLICATION_ID:
                raise InputError(f"{path} is not a survey of occusim's. Name another file.")
            if version > VERSION:
                raise InputError(f"{path} has format version {version}. Upgrade occusim to open it.")
            if not tables:
                database.executescript(_SCHEMA)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                yield database
        except sqlite3.Error as error:
            raise InputError(f"Cannot use the survey {self.path}: {error}.") from None

    def add(self, name: str, room: str) -> None:
        """Someone who is there already keeps their link, and moves to the room."""
        name, room = name.strip(), room.strip()
        if not (0 < len(name) <= MAX_NAME and 0 < len(room) <= MAX_NAME and (name + room).isprintable()):
            raise InputError(
                f"A participant needs a name and a room, each one line of up to {MAX_NAME} letters; got "
                f"{name!r} and {room!r}."
            )
        with self._open() as database:
            query = (
                "INSERT INTO people (name, room, token) VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE SET room = "
                "excluded.room"
            )
            database.execute(query, (name, room, secrets.token_urlsafe(16)))

    def participants(self) -> list[Participant]:
        with self._open() as database:
            return [Participant(*row) for row in database.execute("SELECT * FROM people ORDER BY id")]

    def participant(self, token: str) -> Participant | None:
        with self._open() as database:
            row = database.execute("SELECT * FROM people WHERE token = ?", (token,)).fetchone()
        return Participant(*row) if row else None

    def record(self, person: Participant, vote: int, receipt: str, time: datetime) -> None:
        """A vote that is sent again, with the same `receipt`, counts once."""
        with self._open() as database:
            row = person.id, receipt, person.room, time.isoformat(" ", "seconds"), vote
            database.execute("INSERT OR IGNORE INTO votes VALUES (?, ?, ?, ?, ?)", row)

    def feedback(self, person: Participant, now: datetime) -> dict[str, float | None]:
        """The room's totals for today, and the minutes since the person's own last vote."""
        with self._open() as database:
            today = "SELECT vote FROM votes WHERE room = ? AND time >= ?"
            votes = [vote for (vote,) in database.execute(today, (person.room, now.date().isoformat()))]
            (last,) = database.execute("SELECT max(time) FROM votes WHERE person = ?", (person.id,)).fetchone()
        return {
            "colder": sum(vote < NO_CHANGE.start for vote in votes),
            "same": sum(vote in NO_CHANGE for vote in votes),
            "warmer": sum(vote >= NO_CHANGE.stop for vote in votes),
            "minutes": last and (now - datetime.fromisoformat(last)).total_seconds() / 60,
        }

    def table(self) -> "pd.DataFrame":
        """Every vote, with the columns time, person, room and slider."""
        import pandas as pd

        query = (
            "SELECT time, name AS person, votes.room, vote AS slider FROM votes JOIN people ON id = person ORDER "
            "BY votes.rowid"
        )
        with self._open() as database:
            return pd.read_sql(query, database)
