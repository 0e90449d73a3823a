"""How many threads to use when the caller does not say."""

import functools
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

_JOBS = ContextVar("jobs", default=1)
_GIVEN: ContextVar[int | None] = ContextVar("threads", default=None)


def usable_threads() -> int:
    """This job's share of the cores that the process may use.

    joblib and Dask give each of their worker processes its share through OMP_NUM_THREADS.
    """
    if given := _GIVEN.get():
        return given
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    share = int(min(cores or 1, _process_quota())) // _JOBS.get()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(min(share, int(limit)) if limit.isdecimal() else share, 1)


@contextmanager
def sharing_cores(jobs: int) -> Iterator[None]:
    """Within the block, this thread shares the cores with the other jobs that run at once."""
    token = _JOBS.set(jobs)
    try:
        yield
    finally:
        _JOBS.reset(token)


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """In this block, and on this thread, so many are usable. None changes nothing."""
    token = _GIVEN.set(threads or _GIVEN.get())
    try:
        yield
    finally:
        _GIVEN.reset(token)


@functools.cache
def _process_quota() -> float:
    return cgroup_quota(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))


def cgroup_quota(membership: Path, root: Path) -> float:
    """The cores that a container's or a service's limit allows; infinity if there is none."""
    folders = [root, root / "cpu"]
    with suppress(OSError):
        for line in membership.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                own = Path(path.lstrip("/"))  # A limit on any group above it holds too.
                folders += [root / controllers / group for group in (own, *own.parents)]
    cores = math.inf
    for folder in folders:
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # versions 2 and 1
            with suppress(OSError, ValueError):  # No limit is written as "max", or as -1.
                quota, period = map(int, " ".join((folder / n).read_text() for n in names).split())
                cores = min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return cores
