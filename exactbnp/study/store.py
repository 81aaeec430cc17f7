"""The fits of a study, in an SQLite file. Each data set is one transaction, so a kill loses no finished one."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from exactbnp.errors import InputError
from exactbnp.study.fingerprint import OPAQUE
from exactbnp.study.fits import StudyFit
from exactbnp.study.revisions import CHANGES, REVISIONS

VERSION = 2
_APPLICATION_ID = int.from_bytes(b"eBNP", "big")
# It makes a new file, and it brings one of version 1 up to date.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS definitions (name TEXT PRIMARY KEY, definition TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS fits (
    setting TEXT, species INTEGER, replicate INTEGER, method TEXT, seen INTEGER,
    estimate REAL, lower REAL, upper REAL, ess REAL, failure TEXT,
    PRIMARY KEY (setting, species, replicate, method)
);
CREATE TABLE IF NOT EXISTS revisions (method TEXT PRIMARY KEY, revision INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS replaced_fits AS SELECT * FROM fits WHERE FALSE;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""
_FIT_VALUES = f"({', '.join('?' for _ in StudyFit._fields)})"
_FIT_KEY = "(setting, species, replicate, method) = (?, ?, ?, ?)"


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self._path = connection, path
        application, version = (
            connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
        )
        if application != _APPLICATION_ID and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise InputError(f"{path} is a database, but not an exactbnp study; choose another folder")
        if version > VERSION:
            raise InputError(f"{path} has format version {version}, and this release reads up to {VERSION}; upgrade")
        if version < VERSION:
            connection.executescript(_SCHEMA)

    def declare(self, definitions: Mapping[str, str]) -> None:
        """Record what the seed and each name mean, and refuse to mix results under two meanings."""
        with self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            for name, stored in self._connection.execute("SELECT name, definition FROM definitions").fetchall():
                given = definitions.get(name)
                if given is None or (given == stored and not given.endswith(OPAQUE)):
                    continue
                problem = f"with {name} = {stored}, not {given}"
                if given.startswith(stored) and stored.startswith("function"):
                    problem = f"for {name}, and cannot tell whether that function still has the same values"
                raise InputError(f"{self._path} holds results {problem}; use another folder, or another name")
            self._connection.executemany("INSERT OR IGNORE INTO definitions VALUES (?, ?)", definitions.items())

    def revise(self, name: str, method: str) -> list[StudyFit]:
        """Before fits are added under `name`, set aside those that this release's `method` would not give."""
        with self._connection:
            stored = dict(self._connection.execute("SELECT * FROM revisions")).get(name, 1)
            if stored > (revision := REVISIONS.get(method, 1)):
                raise InputError(
                    f"{self._path} holds fits of {name} from a later release, whose method differs; upgrade"
                )
            changes = CHANGES.get(method, [])[stored - 1 :]
            stale = [fit for fit in self.fits() if fit.method == name and any(alters(fit) for alters in changes)]
            self._connection.executemany(f"INSERT INTO replaced_fits VALUES {_FIT_VALUES}", stale)
            self._connection.executemany(f"DELETE FROM fits WHERE {_FIT_KEY}", [fit[:4] for fit in stale])
            self._connection.execute("INSERT OR REPLACE INTO revisions VALUES (?, ?)", (name, revision))
        return stale

    def add(self, fits: Iterable[StudyFit]) -> None:
        with self._connection:
            self._connection.executemany(f"INSERT OR IGNORE INTO fits VALUES {_FIT_VALUES}", fits)

    def fits(self) -> list[StudyFit]:
        rows = self._connection.execute("SELECT * FROM fits ORDER BY setting, species, replicate, method")
        return list(map(StudyFit._make, rows))


@contextmanager
def opened(path: Path | None) -> Iterator[Store]:
    """The store at this path, made if need be. With None it lives in memory."""
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=60)) as connection:
            yield Store(connection, path or Path("memory"))
    except sqlite3.Error as error:
        raise InputError(f"cannot use {path} for the study's results: {error}") from error
