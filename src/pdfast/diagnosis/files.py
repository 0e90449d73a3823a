"""Scan many files in parallel, through whichever backend joblib is set to."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pdfast.scanning.capture import scan
from pdfast.scanning.events import Events

if TYPE_CHECKING:
    from pdfast.models import Model

# Starting a worker process takes as long as scanning about this much. Threads start at once, but
# text is parsed under the interpreter's lock.
_PROCESS_WORTHY_BYTES = 100e6


@dataclass(frozen=True, eq=False)
class FileResult:
    """Either the file's events, or why it has none."""

    path: str
    events: Events | None = None
    error: str | None = None


def scan_files(
    model: "Model",
    paths: Iterable[str | os.PathLike[str]],
    *,
    jobs: int = -1,
    progress: Callable[[float], object] | None = None,
    **options: Any,
) -> list[FileResult]:
    """`scan` each file with these `options`. A file that fails does not stop the others.

    `jobs` files are worked on at once; -1 is one for each core, or for each worker of a cluster.
    """
    from joblib import Parallel, delayed

    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    names = [os.fspath(path) for path in paths]
    if len(names) == 1 and progress:
        return [
            _scan_file(model, names[0], os.path.abspath(names[0]), options | {"progress": progress})
        ]
    size = sum(os.path.getsize(name) for name in names if os.path.isfile(name))
    prefer = "processes" if size > _PROCESS_WORTHY_BYTES and len(names) > 1 else "threads"
    tasks = (delayed(_scan_file)(model, name, os.path.abspath(name), options) for name in names)
    results = []
    for result in Parallel(jobs, prefer=prefer, return_as="generator")(tasks):
        results.append(result)
        if progress:
            progress(len(results) / len(names))
    return results


def _scan_file(model: "Model", name: str, path: str, options: dict[str, Any]) -> FileResult:
    """`path` is `name` made absolute, because a worker may run in another folder."""
    try:
        return FileResult(name, scan(model, path, **options))
    except OSError as error:
        return FileResult(name, error=error.strerror or str(error))
    except (ValueError, MemoryError) as error:
        return FileResult(name, error=str(error).removeprefix(f"{path}: ") or "out of memory")
