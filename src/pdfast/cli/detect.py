"""The detect command."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from pdfast._atomic import replacing
from pdfast.cli.arguments import channels, require_writable
from pdfast.cli.terminal import complain, progress_bar, say
from pdfast.models import Model, load
from pdfast.report.events_file import write_events
from pdfast.scanning import FileResult, scan_files


def detect(arguments: Namespace) -> int:
    """The exit status is 1 if any file could not be scanned, whatever the verdicts are."""
    require_writable([arguments.output, arguments.report], [arguments.model, *arguments.files])
    model = load(arguments.model)
    options = {name: getattr(arguments, name) for name in ("fs", "sync", "layout", "jobs")}
    with _backend(arguments.scheduler), progress_bar("Scanning") as progress:
        results = scan_files(
            model,
            arguments.files,
            channel=channels(arguments.channel),
            progress=progress,
            **options,
        )

    for result in results:
        if result.events is None:
            complain(f"{result.path}: {result.error}")
            continue
        verdict = result.events.verdict
        say(
            f"{result.path}: {verdict.summary}"
            + (f" (p {verdict.p_text})" if verdict.p_text else "")
        )
    failures = sum(result.events is None for result in results)
    if failures < len(results):
        write_outputs(model, arguments.model, results, arguments.output, arguments.report)
    return 1 if failures else 0


def write_outputs(
    model: Model,
    model_name: str,
    results: Sequence[FileResult],
    events: str | None,
    report: str | None,
) -> None:
    """Neither file takes its place until both are complete."""
    with ExitStack() as files, progress_bar("Writing") as progress:
        if events:
            write_events(files.enter_context(replacing(events)), results, progress)
        if report:
            from pdfast.report.page import render_report  # matplotlib takes a while to load

            files.enter_context(replacing(report)).write(render_report(model, results, model_name))
    for path in filter(None, (events, report)):
        if not path.startswith("/dev/"):
            say(f"Wrote {path}")


@contextmanager
def _backend(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise ValueError(
            '--scheduler needs Dask: run `pip install ".[cluster]"` in the pdfast checkout'
        ) from error
    with Client(scheduler), parallel_config(backend="dask"):
        yield
