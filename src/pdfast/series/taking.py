"""Takes a file into a history, once: a whole file replaces a first part that was taken before."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from pdfast.io.folders import companions_of
from pdfast.pipeline.result import Diagnosis
from pdfast.series import alarms, pace, records
from pdfast.series.adding import add_capture
from pdfast.series.arrivals import Stamp
from pdfast.series.database import Database
from pdfast.series.sensor import Fault
from pdfast.series.tracking import valid_text

_PAGE, _BLOCK = 2**12, 2**20  # bytes. A header fits in a page, and no live signal is 0 for one.
_RECENT_FILES = 20  # that may have been renamed


def taken_files(database: Database) -> dict[str, Stamp]:
    rows = database.rows("SELECT name, size, changed_ns FROM files")
    return {os.fsdecode(name): Stamp(*stamp) for name, *stamp in rows}


@contextmanager
def private_copy(path: Path) -> Iterator[Path]:
    """Readers map a file, and the process would be killed if its writer then cut it short."""
    with tempfile.TemporaryDirectory(prefix="pdfast-", ignore_cleanup_errors=True) as folder:
        for one in (path, *companions_of(path)):
            shutil.copyfile(one, Path(folder, one.name))
        yield Path(folder, path.name)


def written_bytes(path: Path) -> int:
    """Without the zeros at the end of a copy that has reserved its size."""
    size = end = path.stat().st_size
    with path.open("rb") as file:
        while end > 0:
            start = file.seek(max(end - _BLOCK, 0))
            if (end := start + len(file.read(end - start).rstrip(b"\0"))) > start:
                break
    return end if size - end >= _PAGE else size


def has_stalled(path: Path) -> bool:
    """A header with nothing but zeros after it is a dead signal, and no stalled copy."""
    return _PAGE < written_bytes(path) < path.stat().st_size


def add_file(
    database: Database, folder: Path, name: str, stamp: Stamp, copy: Path, diagnosis: Diagnosis
) -> bool:
    """Whether it was a new capture. Its alarms wait in the database until they are sent."""
    key, written = os.fsencode(name), written_bytes(copy)
    changed = datetime.fromtimestamp(stamp.changed_ns / 1e9, UTC)
    with database.transaction():
        if database.rows("SELECT size, changed_ns FROM files WHERE name = ?", key) == [stamp]:
            return False  # Another watcher was first.
        parts = list(_first_parts(database, folder, key, stamp, copy, written))
        for part in parts:  # It stays until the sources have been matched with it.
            database.rows("UPDATE captures SET key = NULL WHERE id = ?", part)
        stated = diagnosis.pulses.acquisition.date
        capture, _ = add_capture(database, diagnosis, stated, changed, name, is_sent=False)
        for part in parts:
            records.remove_capture(database, part)
        database.rows("DELETE FROM files WHERE name = ?", key)
        database.insert("files", key, *stamp, _digest(copy, written), capture, written)
    return capture is not None


def _first_parts(
    database: Database, folder: Path, key: bytes, stamp: Stamp, copy: Path, now: int
) -> Iterator[int]:
    """The captures from this file while it was unfinished, under this name or one that is gone."""
    columns = "SELECT name, size, coalesce(written, size), digest, capture FROM files"
    recent = f"SELECT * FROM ({columns} ORDER BY rowid DESC LIMIT {_RECENT_FILES})"
    for name, size, written, digest, capture in database.rows(
        f"{columns} WHERE name = ? UNION {recent}", key
    ):
        has_grown = (size < stamp.size and written <= now) or written < now
        is_telling = written > _PAGE or (name == key and written == size)
        is_same_file = name == key or not (folder / os.fsdecode(name)).exists()
        is_candidate = capture and has_grown and is_telling and is_same_file
        if is_candidate and _digest(copy, written) == digest:
            yield capture


def _digest(path: Path, size: int) -> bytes:
    """A hash of up to 64 kB before byte `size`. It skips the header, which writers may update."""
    with path.open("rb") as file:
        start = file.seek(max(size - 2**16, size // 2))
        return hashlib.sha256(file.read(size - start)).digest()[:16]


def add_unreadable(database: Database, name: str, stamp: Stamp, error: str) -> None:
    """It raises one alarm for a run of such files, and none for a file from before that alarm."""
    changed, now = datetime.fromtimestamp(stamp.changed_ns / 1e9, UTC), datetime.now(UTC)
    with database.transaction():
        earlier = records.alarms(database, "cause = 'unreadable'")
        if not (pace.are_unreadable(database) or any(changed <= one.when for one in earlier)):
            change = valid_text(f"{name} cannot be judged ({error})")
            fault = Fault("unreadable", change, "Check the logger and its settings.")
            records.add_alarm(database, alarms.of_fault(fault, "", changed, now), is_sent=False)
