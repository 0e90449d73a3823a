"""The commands that give verdicts: diagnose, survey and detect."""

import math
import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pdfast
from pdfast._atomic import is_stream, replacing_together
from pdfast._progress import reporting_to, step
from pdfast._units import quantity
from pdfast.cli.arguments import companions, setups_of
from pdfast.cli.outputs import require_writable
from pdfast.cli.terminal import complain, progress_bar, say
from pdfast.data.recording import listing
from pdfast.decide.source import Source
from pdfast.decide.whereabouts import whereabouts
from pdfast.io import recordings_in
from pdfast.models.protocol import PulseModel
from pdfast.pipeline.files import FileResult, diagnose_each, diagnose_file
from pdfast.pipeline.result import Diagnosis
from pdfast.pipeline.saving import loaded

if TYPE_CHECKING:
    from pdfast.series.testing import WholeTest

_JUDGING_SHARE = 0.6  # of the job, where there are outputs to write
_PHASE_WORDS = {
    "sync": "the voltage on {name}",
    "hum": "the hum on {name}, so their zero is arbitrary",
    "times": "the pulses' own times, so their zero is arbitrary",
}


def diagnose(arguments: Namespace) -> int:
    """Diagnose each file. The exit status is 1 if any could not be read; a limit adds others."""
    return _judge(arguments, None)


def survey(arguments: Namespace) -> int:
    return _judge(arguments, None)


def detect(arguments: Namespace) -> int:
    return _judge(arguments, arguments.model)


def _judge(arguments: Namespace, model_path: str | None) -> int:
    outputs = {
        "events file": arguments.output,
        "report": arguments.report,
        "JSON file": arguments.json,
        "page to explore": arguments.explore,
    }
    beside = companions(arguments)
    files = [
        file
        for file in recordings_in(arguments.files)
        if file in arguments.files or not _among(file, beside)
    ]
    require_writable(outputs, [model_path, *files, *beside], arguments.overwrite)
    if arguments.explore:
        from pdfast.report.explorer import require_bokeh

        require_bokeh()
        if len(files) > 1:
            raise ValueError(f"--explore takes one capture, and there are {len(files):,}")
    model: Any = model_path and loaded(model_path)
    if model_path and not hasattr(model, "cutting_"):
        raise ValueError(f"{model_path} names kinds of discharge: give it to diagnose as --kinds")
    each = setups_of(arguments, files, model, for_many=len(files) > 1)
    results: list[FileResult] = []
    is_survey = arguments.command == "survey"
    judged = _JUDGING_SHARE if any(outputs.values()) else 1
    try:
        with progress_bar("Working") as progress, reporting_to(progress):
            with _backend(arguments.scheduler), step(0, judged):
                if arguments.explore:
                    results = [diagnose_file(files[0], each[0], waveforms=True)]
                else:
                    results = diagnose_each(files, each, arguments.jobs)
            failures = sum(result.diagnosis is None for result in results)
            with step(judged, 1):
                asked = outputs if failures < len(results) else {}
                written = write_outputs(
                    results, asked, each[0].model, model_path or "", each[0].asset, is_survey
                )
    finally:  # The verdicts are worth having even if an output fails.
        _say_results(results, is_survey)
    for path in written:
        say(f"Wrote {path}")
    whole = _whole_test(results)
    outcome = whole.acceptance.outcome if whole else None
    return 3 if outcome == "fail" else 1 if failures else 4 if outcome == "invalid" else 0


def _whole_test(results: Sequence[FileResult]) -> "WholeTest | None":
    if not any(result.diagnosis and result.diagnosis.acceptance for result in results):
        return None
    from pdfast.series.series import Series

    return Series.of_files(results).test


def _say_results(results: Sequence[FileResult], is_survey: bool) -> None:
    whole = _whole_test(results)
    counted = {capture.number for capture in whole.counted} if whole else set()
    for number, result in enumerate(results, 1):
        if result.diagnosis is None:
            complain(f"{result.path}: {result.error}")
            continue
        if (test := result.diagnosis.acceptance) and number not in counted:
            say(f"{result.path}: Outside the hold: the reading is {test.reading}.")
        elif test:
            say(f"{result.path}: {test.headline}: {test.reason}. {test.advice}".strip())
        for diagnosis in result.diagnosis.channels:
            if is_survey and diagnosis.verdict.outcome != "unknown":
                continue  # The findings stand for it.
            say_diagnosis(result.path, diagnosis)
    if len(results) > 1 or (is_survey and results):
        from pdfast.report.overview import overview_lines
        from pdfast.report.survey_part import finding_line

        for line in overview_lines(results, is_survey=is_survey):
            say(line)
        for finding in pdfast.survey(results)[: not is_survey]:
            say(f"Look first at {finding_line(finding)}.")


def _among(file: str, others: Sequence[str | None]) -> bool:
    """Whether `file` is one of `others`, such as a sync or calibrator in the captures' folder."""
    return os.path.realpath(file) in {os.path.realpath(other) for other in others if other}


def say_diagnosis(name: str, diagnosis: Diagnosis) -> None:
    verdict, acquisition = diagnosis.verdict, diagnosis.pulses.acquisition
    notes = [f"channel {verdict.channel}"] * bool(verdict.channel)
    notes += [f"p {verdict.p_text}"] * bool(verdict.p_text)
    say(f"{name}: {verdict.summary}" + (f" ({'; '.join(notes)})" if notes else ""))
    if test := diagnosis.acceptance:
        say(f"  Reading: {test.reading}")
    if words := _PHASE_WORDS.get(acquisition.phase_from):
        origin = words.format(name=acquisition.sync_name or "the sync")
        say(f"  Sync: phases at {acquisition.mains_hz:.2f} Hz, from {origin}")
    for title, volts in (
        ("Inception", diagnosis.inception_v),
        ("Extinction", diagnosis.extinction_v),
    ):
        if math.isfinite(volts):
            voltage = quantity(volts, acquisition.voltage_unit)
            say(f"  {title}: {voltage} {diagnosis.watch.voltage_figure}")
    for edit in diagnosis.review.edits if diagnosis.review else ():
        before = f" pdfast alone had {edit.before}." * bool(edit.before)
        say(f"  Review: {edit.action} ({edit.pulses:,} pulses): {edit.reason}.{before}")
    if acquisition.left_out:
        say(f"  Left out: {listing(acquisition.left_out)}")
    if diagnosis.no_charge:
        say(f"  No charge: {diagnosis.no_charge}")
    for source in diagnosis.sources:
        say(f"  Source {source.number}: {_source_line(source)}")
        if where := whereabouts(source.place, diagnosis.cable):
            say(f"    It lies {where}")


def _source_line(source: Source) -> str:
    sizes = source.magnitudes
    nature = source.nature + (f" ({source.kind})" if source.kind else "")
    largest = "at least " * ("largest" in sizes.lower_bounds) + quantity(sizes.largest, sizes.unit)
    also = [f"also seen on {', '.join(source.also_on)}"] if source.also_on else []
    echo = [f"an echo after {quantity(source.echo_delay_s, 's')}"] if source.echo_delay_s else []
    overlaps = [f"{sizes.overlapped:,} overlap in the filter"] * sizes.overlaps_matter
    no_charge = [f"no charge, since {source.no_charge}"] * bool(source.no_charge)
    reasons = "; ".join([*source.reasons, *echo, *also, *overlaps, *no_charge])
    return f"{nature}, {sizes.count:,} pulses, the largest {largest}: {reasons}"


def write_outputs(
    results: Sequence[FileResult],
    outputs: dict[str, str | None],
    model: PulseModel | None = None,
    model_name: str = "",
    asset: str = "",
    is_survey: bool = False,
) -> list[str]:
    """Write the outputs, and return their paths. No file is replaced until all are complete."""
    paths = {kind: path for kind, path in outputs.items() if path}
    with replacing_together(list(paths.values())) as opened_files:
        files = dict(zip(paths, opened_files, strict=True))
        drawing_from = ("events file" in files) / len(files or [""])
        if "events file" in files:
            from pdfast.report.events_file import write_events

            with step(0, drawing_from):
                write_events(files["events file"], results)
        if "JSON file" in files:
            from pdfast.report.json_file import render_json

            files["JSON file"].write(render_json(results, asset=asset, is_survey=is_survey))
        if "report" in files:
            from pdfast.report.page import render_report

            with step(drawing_from, 1):
                page = render_report(
                    results, model=model, model_name=model_name, asset=asset, is_survey=is_survey
                )
            files["report"].write(page)
        if "page to explore" in files and (diagnosis := results[0].diagnosis):
            from pdfast.report.explorer import render_explorer

            files["page to explore"].write(render_explorer(diagnosis, asset or results[0].path))
    return [path for path in paths.values() if not is_stream(path)]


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
