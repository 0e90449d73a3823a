"""The history's SQLite file: its format, opening it, and changing it whole or not at all."""

import os
import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import Any

from pdfast._atomic import FilePath

_APPLICATION_ID = int.from_bytes(b"pdfa")
_WAIT_S = 60  # for another process that is writing

# The statements that make each format from the one before.
_FORMAT_1 = """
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
_FORMAT_2 = """
ALTER TABLE captures ADD added_s REAL;
UPDATE captures SET added_s = strftime('%s');
ALTER TABLE files ADD written INTEGER;
ALTER TABLE channels ADD usual_after INTEGER DEFAULT 0;
ALTER TABLE readings ADD scale REAL;
ALTER TABLE readings ADD has_sync INTEGER;
ALTER TABLE readings ADD pulses INTEGER;
DROP INDEX sound_readings;
CREATE INDEX sound_readings ON readings (channel, capture) WHERE fault IS NULL;
ALTER TABLE sources ADD grown_capture INTEGER DEFAULT 0;
ALTER TABLE alarms ADD cause TEXT DEFAULT '';
ALTER TABLE alarms ADD is_unfiled INTEGER DEFAULT 0;
CREATE INDEX unfiled_alarms ON alarms (id) WHERE is_unfiled;
CREATE INDEX alarms_by_cause ON alarms (cause, channel);
CREATE TABLE notes (
    id INTEGER PRIMARY KEY, alarm INTEGER UNIQUE, source INTEGER, nature TEXT,
    reason TEXT, engineer TEXT, time TEXT)
"""
_FORMATS = (_FORMAT_1, _FORMAT_2)
FORMAT = len(_FORMATS)


def address_of(path: PurePath) -> str:
    """SQLite takes no host in an address, so a Windows share's name becomes a part of the path."""
    return re.sub(r"^file://(?!/)", "file:////", path.as_uri())


class Database:
    """A connection that any thread may use."""

    def __init__(self, path: FilePath) -> None:
        if not isinstance(path, str | os.PathLike):
            raise ValueError(f"a history takes the path of a file, not {path!r}")
        self.name, self._lock = os.fspath(path), threading.RLock()
        if not Path(path).resolve().parent.is_dir():
            raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
        if os.path.exists(path) and not os.path.isfile(path):
            raise ValueError(f"{path} is not a file, so it cannot hold a history")
        address = address_of(Path(path).resolve())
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

    def version(self) -> tuple[int, int]:
        """It changes whenever this connection or another one has changed the file."""
        return self._connection.total_changes, self.rows("PRAGMA data_version")[0][0]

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
        if self.rows("SELECT 1 FROM sqlite_master"):
            with self._plain_errors():
                self._check(self._connection)
        if self.rows("PRAGMA user_version") == [(FORMAT,)]:
            return
        try:
            self._upgrade()
        except PermissionError:  # A file that is read-only is brought up to date in memory.
            with closing(self._connection) as stored:
                self._connection = sqlite3.connect(
                    ":memory:", isolation_level=None, check_same_thread=False
                )
                stored.backup(self._connection)
            self._upgrade()
            self.rows("PRAGMA query_only = 1")

    def _upgrade(self) -> None:
        with self.transaction():
            [[version]] = self.rows("PRAGMA user_version")  # Another process may have been first.
            for statements in _FORMATS[version:]:
                for statement in statements.split(";"):
                    self.rows(statement)
            self.rows(f"PRAGMA application_id = {_APPLICATION_ID}")
            self.rows(f"PRAGMA user_version = {max(version, FORMAT)}")

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            kinds = {sqlite3.SQLITE_BUSY: TimeoutError, sqlite3.SQLITE_READONLY: PermissionError}
            kind = kinds.get(error.sqlite_errorcode & 0xFF, OSError)
            raise kind(f"cannot use the history {self.name}: {error}") from error
        except sqlite3.ProgrammingError as error:
            if "closed" not in str(error):
                raise
            raise ValueError(f"the history {self.name} is closed") from error
        except sqlite3.DatabaseError as error:
            raise ValueError(
                f"{self.name} is not a pdfast history, or is damaged: {error}"
            ) from error
