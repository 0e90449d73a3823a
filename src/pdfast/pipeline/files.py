"""Diagnose many files in parallel, through whichever backend joblib is set to."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, replace
from typing import Any

from pdfast._atomic import FilePath
from pdfast._progress import Progress, is_watched, report, reporting_to, step, unwatched
from pdfast._threads import sharing_cores
from pdfast.acquire.inputs import READING_SHARE, opened
from pdfast.io import recordings_in
from pdfast.models.protocol import PulseModel, require_fitted
from pdfast.pipeline.diagnose import diagnose
from pdfast.pipeline.options import setup_of
from pdfast.pipeline.result import Diagnosis, Events
from pdfast.setup import Setup

# Starting a worker process takes as long as working through about this much.
_PROCESS_WORTHY_BYTES = 100e6
_KILLED = "its worker process was killed, perhaps for lack of memory: try fewer jobs at once"


@dataclass(frozen=True, eq=False)
class FileResult:
    """What one file gave.

    Attributes:
        path: the file's name, as it was given.
        diagnosis: without the pulses' waveforms, or None if there was an error.
        error: why the file has no result, or None.
    """

    path: str
    diagnosis: Diagnosis | None = None
    error: str | None = None

    @property
    def events(self) -> Events | None:
        """The events with their `.verdict`, or None if there was an error."""
        return None if self.diagnosis is None else self.diagnosis.events


def diagnose_files(
    paths: FilePath | Iterable[FilePath],
    *,
    jobs: int = -1,
    progress: Progress | None = None,
    **options: Any,
) -> list[FileResult]:
    """`diagnose` each file on its own. A file that fails does not stop the others.

    Args:
        paths: files, or folders that stand for the recordings in them.
        jobs: how many files to work on at once; -1 is one for each core, or for each worker of a
            cluster. They run on joblib's backend: threading, loky, multiprocessing or dask.
        progress: called now and then with the share of the work that is done.
        options: those of `diagnose`.

    Returns:
        For each file in order, its `.path`, and its `.diagnosis` and `.events` or its `.error`.
    """
    names = recordings_in([paths] if isinstance(paths, str | os.PathLike) else list(paths))
    setup = setup_of(options.pop("setup", None), options)
    setup = setup.for_many() if len(names) > 1 else setup
    with reporting_to(progress):
        return diagnose_each(names, [setup] * len(names), jobs)


def scan_files(
    model: PulseModel, paths: FilePath | Iterable[FilePath], **options: Any
) -> list[FileResult]:
    """`scan` each file with this fitted model. The rest is as for `diagnose_files`."""
    require_fitted(model)
    return diagnose_files(paths, model=model, **options)


def diagnose_each(names: Sequence[str], setups: Sequence[Setup], jobs: int) -> list[FileResult]:
    """Each file has its own set-up."""
    if jobs == 0:
        raise ValueError("jobs must be a number of files at once, or -1 for one a core, not 0")
    if len(names) == 1 and is_watched():
        return [diagnose_file(names[0], setups[0])]
    size = sum(os.path.getsize(name) for name in names if os.path.isfile(name))
    prefer = "processes" if size > _PROCESS_WORTHY_BYTES and len(names) > 1 else "threads"
    tasks = {i: (name, os.path.abspath(name), _anchored(setups[i])) for i, name in enumerate(names)}
    results: dict[int, FileResult] = {}

    def survives(indices: Iterable[int]) -> bool:
        try:
            for index, result in _in_parallel({i: tasks[i] for i in indices}, jobs, prefer):
                results[index] = result
                report(len(results) / len(names))
        except Exception as error:
            if not isinstance(error, BrokenExecutor) and type(error).__name__ != "KilledWorker":
                raise
            return False
        return True

    # A killed worker takes the whole pool with it. One at a time, only the culprit is lost.
    if not survives(tasks):
        for index in sorted(tasks.keys() - results.keys()):
            if not survives([index]):
                results[index] = FileResult(names[index], error=_KILLED)
    return [results[index] for index in tasks]


def diagnose_file(name: str, setup: Setup, *, waveforms: bool = False) -> FileResult:
    """One file, in this thread. With `waveforms`, its pulses keep theirs."""
    return _diagnose_file(0, name, name, setup, 1, waveforms, None)[1]


def _anchored(setup: Setup) -> Setup:
    """With its paths made absolute, because a worker may run in another folder."""
    paths: dict[str, Any] = {
        name: os.path.abspath(path)
        for name, path in (("sync", setup.sync), ("phases", setup.phases))
        if isinstance(path, str | os.PathLike) and os.path.isfile(path)
    }
    return replace(setup, **paths)


def _in_parallel(
    tasks: Mapping[int, tuple[str, str, Setup]], jobs: int, prefer: str
) -> Iterator[tuple[int, FileResult]]:
    from joblib import Parallel, delayed, effective_n_jobs
    from joblib.parallel import get_active_backend

    streams = get_active_backend(prefer=prefer)[0].supports_return_generator
    parallel = Parallel(jobs, prefer=prefer, return_as="generator_unordered" if streams else "list")
    at_once = min(effective_n_jobs(jobs), len(tasks))
    return parallel(delayed(_diagnose_file)(i, *task, at_once) for i, task in tasks.items())


def _diagnose_file(
    index: int,
    name: str,
    path: str,
    setup: Setup,
    at_once: int,
    waveforms: bool = False,
    progress: Progress | None = unwatched,  # Of many files, each counts once it is done.
) -> tuple[int, FileResult]:
    try:
        # Given its content and not its path, `diagnose` makes no copy of a mapped file's pulses.
        with (
            sharing_cores(at_once),
            reporting_to(progress),
            opened(path, setup.fs, setup.layout, setup.phases, setup.columns) as content,
            step(READING_SHARE, 1),
        ):
            diagnosis = diagnose(
                content, setup=setup, fs=None, layout=None, phases=None, columns=None
            )
        return index, FileResult(
            name, diagnosis.in_memory() if waveforms else diagnosis.without_waveforms()
        )
    except OSError as error:
        other = f"{error.filename}: " if error.filename and str(error.filename) != path else ""
        return index, FileResult(name, error=other + (error.strerror or str(error)))
    except (ValueError, MemoryError) as error:
        return index, FileResult(
            name, error=str(error).removeprefix(f"{path}: ") or "out of memory"
        )
