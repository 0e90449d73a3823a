"""The history's SQLite file: its format, opening it, and changing it whole or not at all."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pdfast._atomic import FilePath

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"pdfa")
_WAIT_S = 60  # for another process that is writing

_TABLES = """
CREATE TABLE captures (id INTEGER PRIMARY KEY, key BLOB UNIQUE, time TEXT, name TEXT, review TEXT);
CREATE TABLE files (
    name BLOB PRIMARY KEY, size INTEGER, changed_ns INTEGER, digest BLOB, capture INTEGER);
CREATE TABLE channels (id INTEGER PRIMARY KEY, name TEXT, fs REAL, unit TEXT);
CREATE TABLE readings (
    channel INTEGER, time_s REAL, capture INTEGER,
    outcome TEXT, unit TEXT, fault TEXT, noise_rms REAL,
    PRIMARY KEY (channel, time_s, capture)) WITHOUT ROWID;
CREATE INDEX sound_readings ON readings (channel, time_s, noise_rms)
    WHERE fault IS NULL AND noise_rms IS NOT NULL;
CREATE TABLE sources (
    id INTEGER PRIMARY KEY, channel INTEGER, nature TEXT, kind TEXT,
    is_announced INTEGER, last_s REAL, grown_s REAL);
CREATE INDEX latest_sources ON sources (channel, is_announced, last_s);
CREATE TABLE sightings (source INTEGER, time_s REAL, capture INTEGER, figures TEXT, pattern BLOB);
CREATE UNIQUE INDEX sightings_in_order ON sightings (source, time_s, capture);
CREATE TABLE alarms (
    id INTEGER PRIMARY KEY, kind TEXT, source INTEGER, summary TEXT, channel TEXT,
    since TEXT, time TEXT, is_sent INTEGER);
CREATE INDEX unsent_alarms ON alarms (id) WHERE NOT is_sent
"""


class Database:
    """A connection that any thread may use."""

    def __init__(self, path: FilePath) -> None:
        self.name, self._lock = os.fspath(path), threading.RLock()
        if not Path(path).resolve().parent.is_dir():
            raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
        if os.path.exists(path) and not os.path.isfile(path):
            raise ValueError(f"{path} is not a file, so it cannot hold a history")
        address = Path(path).resolve().as_uri()
        with self._plain_errors():
            if os.path.exists(path) and os.path.getsize(path):
                self._check_untouched(address)
            self._connection = sqlite3.connect(
                address, _WAIT_S, isolation_level=None, check_same_thread=False, uri=True
            )
        try:
            self._create_or_check()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._lock, self._plain_errors():
            return self._connection.execute(query, values).fetchall()

    def insert(self, table: str, *values: object) -> int:
        """Gives the new row's id."""
        query = f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})"
        with self._lock, self._plain_errors():
            return self._connection.execute(query, values).lastrowid or 0

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        with self._lock:
            self.rows("BEGIN IMMEDIATE" if writes else "BEGIN")
            try:
                yield
                self.rows("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self.rows("ROLLBACK")

    def _check_untouched(self, address: str) -> None:
        """Check the file read-only, so that another program's journal is not played back."""
        with closing(sqlite3.connect(f"{address}?immutable=1", uri=True)) as reader:
            try:
                self._check(reader)
            except sqlite3.DatabaseError as error:
                # After a kill, our own file is whole only once its journal has been played back.
                if error.sqlite_errorname != "SQLITE_CORRUPT":
                    raise

    def _check(self, connection: sqlite3.Connection) -> None:
        [[maker]], [[version]] = (
            connection.execute(f"PRAGMA {name}") for name in ("application_id", "user_version")
        )
        if maker != _APPLICATION_ID:
            raise ValueError(f"{self.name} is a database of another program, not a pdfast history")
        if version > FORMAT:
            raise ValueError(
                f"{self.name} is a history of format {version}, from a newer pdfast. "
                f"This one reads format {FORMAT}: upgrade it"
            )

    def _create_or_check(self) -> None:
        self.rows("PRAGMA synchronous = EXTRA")  # A power cut then loses no commit either.
        if self.rows("PRAGMA page_count") == [(0,)]:
            with self.transaction():
                if not self.rows("SELECT 1 FROM sqlite_master"):  # Another process may be first.
                    self.rows(f"PRAGMA application_id = {_APPLICATION_ID}")
                    self.rows(f"PRAGMA user_version = {FORMAT}")
                    for statement in _TABLES.split(";"):
                        self.rows(statement)
        with self._plain_errors():
            self._check(self._connection)

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise OSError(f"cannot use the history {self.name}: {error}") from error
        except sqlite3.ProgrammingError as error:
            if "closed" not in str(error):
                raise
            raise ValueError(f"the history {self.name} is closed") from error
        except sqlite3.DatabaseError as error:
            raise ValueError(
                f"{self.name} is not a pdfast history, or is damaged: {error}"
            ) from error
