"""The fits of a study, in an SQLite file. Each data set is one transaction, so a kill loses no finished one."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from exactbnp.errors import InputError
from exactbnp.study.fits import Fit

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"eBNP", "big")
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS definitions (name TEXT PRIMARY KEY, definition TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS fits (
    setting TEXT, species INTEGER, replicate INTEGER, method TEXT, seen INTEGER,
    estimate REAL, lower REAL, upper REAL, ess REAL, failure TEXT,
    PRIMARY KEY (setting, species, replicate, method)
);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self._path = connection, path
        if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            connection.executescript(_SCHEMA)
        if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise InputError(f"{path} is a database, but not an exactbnp study; choose another folder")
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise InputError(f"{path} has format version {version}, and this release reads up to {VERSION}; upgrade")

    def declare(self, definitions: Mapping[str, str]) -> None:
        """Record what the seed and each name mean, and refuse to mix results under two meanings."""
        with self._connection:
            self._connection.executemany("INSERT OR IGNORE INTO definitions VALUES (?, ?)", definitions.items())
            for name, stored in self._connection.execute("SELECT name, definition FROM definitions").fetchall():
                if definitions.get(name, stored) != stored:
                    raise InputError(
                        f"{self._path} holds results with {name} = {stored}, not {definitions[name]}; "
                        "use another folder, or another name"
                    )

    def add(self, fits: Iterable[Fit]) -> None:
        with self._connection:
            self._connection.executemany(f"INSERT OR IGNORE INTO fits VALUES (?{', ?' * (len(Fit._fields) - 1)})", fits)

    def fits(self) -> list[Fit]:
        rows = self._connection.execute("SELECT * FROM fits ORDER BY setting, species, replicate, method")
        return list(map(Fit._make, rows))


@contextmanager
def opened(path: Path | None) -> Iterator[Store]:
    """The store at this path, made if need be. With None it lives in memory."""
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=60)) as connection:
            yield Store(connection, path or Path("memory"))
    except sqlite3.Error as error:
        raise InputError(f"cannot use {path} for the study's results: {error}") from error
