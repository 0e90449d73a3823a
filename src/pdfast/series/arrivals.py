"""The recordings that arrive in a folder, each once it has been completely written."""

import hashlib
import os
import time
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pdfast.io.folders import is_recording, natural_order
from pdfast.pipeline.result import Diagnosis
from pdfast.series import records
from pdfast.series.adding import add_capture
from pdfast.series.database import Database


class Stamp(NamedTuple):
    size: int
    changed_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_size, status.st_mtime_ns)


class Arrivals:
    """A file is complete once its size and time have stood still for `settle_s` seconds.

    Polling works on network shares too, which send no events.
    """

    def __init__(
        self, folder: str, database: Database, settle_s: float, others: Collection[str]
    ) -> None:
        """`others` are paths that are not captures, such as a calibrator's recording."""
        self._folder, self._database, self._settle_s = Path(folder), database, settle_s
        self._others = {os.path.realpath(path) for path in others}
        rows = database.rows("SELECT name, size, changed_ns FROM files")
        self._done = {os.fsdecode(name): Stamp(*stamp) for name, *stamp in rows}
        self.waiting: dict[str, tuple[Stamp, float]] = {}  # each one's stamp, and since when
        self._names: set[str] = set()
        self._is_first_look = True

    def complete(self) -> list[tuple[Path, Stamp]]:
        """Looks at the folder once. The oldest comes first."""
        stamps, now = self._stamps(), time.monotonic()
        self._names = {name.casefold() for name in stamps}
        before, self.waiting, ready = self.waiting, {}, []
        for name, stamp in stamps.items():
            if self._done.get(name) == stamp:
                continue
            if name not in before or before[name][0] != stamp:
                # A file that was there at the start may have settled. It is still polled twice.
                age = max(time.time() - stamp.changed_ns / 1e9, 0) * self._is_first_look
                self.waiting[name] = stamp, now - age
            elif now - before[name][1] < self._settle_s:
                self.waiting[name] = before[name]
            else:
                self._done[name] = stamp
                ready += [(self._folder / name, stamp)] * self.is_capture(name)
        self._is_first_look = False
        return sorted(ready, key=lambda one: (one[1].changed_ns, natural_order(one[0].name)))

    def is_capture(self, name: str) -> bool:
        path = self._folder / name
        return os.path.realpath(path) not in self._others and is_recording(path, self._names)

    def add(self, path: Path, stamp: Stamp, diagnosis: Diagnosis) -> bool:
        """Whether it was a new capture. Its alarms wait in the database until they are sent."""
        database, name = self._database, os.fsencode(path.name)
        changed = datetime.fromtimestamp(stamp.changed_ns / 1e9, UTC)
        earlier = database.rows("SELECT size, digest, capture FROM files WHERE name = ?", name)
        with database.transaction():
            stated = diagnosis.pulses.acquisition.date
            capture, alarms = add_capture(database, diagnosis, stated, changed, path.name)
            for alarm in alarms:
                records.add_alarm(database, alarm, is_sent=False)
            for size, digest, part in earlier:
                # The writer had only paused, so the earlier capture was a part of this one.
                if capture and part and size < stamp.size and _digest(path, size) == digest:
                    records.remove_capture(database, part)
            database.rows("DELETE FROM files WHERE name = ?", name)
            database.insert("files", name, *stamp, _digest(path, stamp.size), capture)
        return capture is not None

    def _stamps(self) -> dict[str, Stamp]:
        stamps = {}
        with os.scandir(self._folder) as entries:
            for entry in entries:
                if (stamp := stamp_of(entry)) and entry.is_file():
                    stamps[entry.name] = stamp
        return stamps


def stamp_of(path: os.PathLike[str]) -> Stamp | None:
    """None if the file no longer exists."""
    try:
        return Stamp.of(os.stat(path))
    except OSError:
        return None


def _digest(path: Path, size: int) -> bytes:
    """A hash of up to 64 kB before byte `size`. It skips the header, which writers may update."""
    try:
        with path.open("rb") as file:
            start = file.seek(max(size - 2**16, size // 2))
            return hashlib.sha256(file.read(size - start)).digest()[:16]
    except OSError:
        return b""
