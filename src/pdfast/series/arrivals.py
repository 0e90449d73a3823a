"""The recordings that arrive in a folder, each once it has been completely written."""

import math
import os
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pdfast.io.folders import companions_of, is_recording, natural_order

# A file that seems unfinished gets this long after its last change, before it is taken as it is.
PATIENCE_S = 600


class Stamp(NamedTuple):
    """Of a file together with its file of phases, if it has one."""

    size: int
    changed_ns: int

    @property
    def patience_s(self) -> float:
        """What is left of it."""
        return max(PATIENCE_S - abs(time.time() - self.changed_ns / 1e9), 0)


class Arrivals:
    """A file is complete once its size and time have stood still for `settle_s` seconds.

    Polling works on network shares too, which send no events. Names are relative to the folder.
    """

    def __init__(
        self, folder: str, done: dict[str, Stamp], settle_s: float, others: Collection[str]
    ) -> None:
        """`others` are paths that are not captures, such as a calibrator's recording."""
        self.folder, self._done, self._settle_s = Path(folder), done, settle_s
        self._others = {os.path.realpath(path) for path in others}
        self.waiting: dict[str, tuple[Stamp, float]] = {}  # each one's stamp, and since when
        self._again: dict[str, float] = {}  # when to hand out a file once more
        self._names: set[str] = set()
        self._is_first_look = True

    def complete(self) -> list[tuple[str, Stamp]]:
        """Looks at the folder once. The oldest comes first."""
        stamps, now = (
            dict(_stamps(self.folder, "", {os.path.realpath(self.folder)})),
            time.monotonic(),
        )
        self._names = {name.casefold() for name in stamps}
        before, self.waiting, ready = self.waiting, {}, []
        for name, stamp in stamps.items():
            if self._done.get(name) == stamp and now < self._again.get(name, math.inf):
                continue
            if name not in before or before[name][0] != stamp:
                # A file that was there at the start may have settled. It is still polled twice.
                age = max(time.time() - stamp.changed_ns / 1e9, 0) * self._is_first_look
                self.waiting[name] = stamp, now - age
            elif now - before[name][1] < self._settle_s:
                self.waiting[name] = before[name]
            else:
                self._done[name] = stamp
                self._again.pop(name, None)
                ready += [(name, stamp)] * self.is_capture(name)
        self._is_first_look = False
        return sorted(ready, key=lambda one: (one[1].changed_ns, natural_order(one[0])))

    def again(self, name: str, seconds: float) -> None:
        """Hand it out once more after this time, or sooner if it changes."""
        self._again[name] = time.monotonic() + seconds

    def is_capture(self, name: str) -> bool:
        path = self.folder / name
        beside = f"{name.removesuffix(path.suffix)}.wfm{path.suffix}".casefold()
        neighbours = {Path(beside).name} if beside in self._names else set()
        return os.path.realpath(path) not in self._others and is_recording(path, neighbours)

    def awaits_phases(self, name: str) -> bool:
        """Whether it is an OMICRON export with no phases, where others have had them."""
        stem, suffix = os.path.splitext(name.casefold())
        is_alone = suffix == ".pd" and f"{stem}.ph" not in self._names
        return is_alone and any(other.endswith(".ph") for other in self._names)


def _stamps(folder: Path, prefix: str, seen: set[str]) -> Iterator[tuple[str, Stamp]]:
    """`seen` are the folders so far, to which a link may lead back."""
    with os.scandir(folder) as found:
        entries = [entry for entry in found if not entry.name.startswith(".")]
    for entry in sorted(entries, key=lambda entry: (entry.is_symlink(), entry.name)):
        if entry.is_dir() and (real := os.path.realpath(entry)) not in seen:
            seen.add(real)
            # A day's folder may be moved away just now, and a disk's own folders are closed.
            with suppress(FileNotFoundError, PermissionError):
                yield from _stamps(folder / entry.name, f"{prefix}{entry.name}/", seen)
        elif entry.is_file() and (stamp := stamp_of(entry.path)):
            yield prefix + entry.name, stamp


def stamp_of(path: str) -> Stamp | None:
    """None if the file no longer exists."""
    try:
        phases = companions_of(Path(path)) if path[-3:].casefold() == ".pd" else []
        both = [os.stat(one) for one in (Path(path), *phases)]
    except OSError:
        return None
    return Stamp(sum(one.st_size for one in both), max(one.st_mtime_ns for one in both))
