"""What many captures show together, in words, for the terminal and the page."""

import math
from collections import Counter
from collections.abc import Sequence

from pdfast._units import quantity
from pdfast.decide.acceptance import OUTCOMES
from pdfast.decide.verdict import HEADLINES, Outcome
from pdfast.pipeline.files import FileResult
from pdfast.report.survey_part import finding_line
from pdfast.report.wording import counted
from pdfast.series.captures import Capture, in_time_order
from pdfast.series.series import Series, Steps
from pdfast.series.survey import survey

_COUNTED_AS = {
    "found": "with partial discharge",
    "suspected": "with possible partial discharge",
    "unknown": "with no verdict",
    "clear": "with none found",
    "failed": "that could not be judged",
}


def overview_lines(results: Sequence[FileResult], *, is_survey: bool = False) -> list[str]:
    """The summary of these files, and the outcome of any test."""
    series = Series.of_files(results)
    if is_survey:
        findings = survey(results)
        ranked = [f"{n}. {finding_line(finding)}." for n, finding in enumerate(findings, 1)]
        return [_counts_line(series), *ranked, *_limit_lines(series)]
    return [*summary(series), *_limit_lines(series)]


def summary(series: Series) -> list[str]:
    """The counts of the verdicts and, if the sync's voltage differs, the lowest that shows PD."""
    return [_counts_line(series), *_voltage_lines(series)]


def verdict_counts(series: Series) -> dict[str, int]:
    """The number of files with each outcome. Those with an error count as "failed"."""
    counts = Counter(c.outcome if c.error is None else "failed" for c in series.captures)
    return {name: counts[name] for name in _COUNTED_AS}


def gravest_outcome(series: Series) -> Outcome:
    return min((capture.outcome for capture in series.captures), key=list(HEADLINES).index)


def headline(series: Series) -> str:
    """The gravest outcome, and how many files or which channels have it."""
    outcome, captures = gravest_outcome(series), series.captures
    if len(captures) > 1:
        share = f"{len(_with_outcome(captures, outcome)):,} of {len(captures):,} files"
        where = {"unknown": f"on {share}", "clear": f"in any of {len(captures):,} files"}
        return f"{HEADLINES[outcome]} {where.get(outcome, f'in {share}')}"
    if outcome != "clear" and (channels := _channels_with(captures[0], outcome)):
        return f"{HEADLINES[outcome]} on {channels}"
    return HEADLINES[outcome]


def _limit_lines(series: Series) -> list[str]:
    """The counts of the outcomes against a limit, if there is one, and the outcome of them all."""
    if series.test is None:
        return []
    whole, captures = series.test
    tests = [c.diagnosis.acceptance for c in captures if c.diagnosis and c.diagnosis.acceptance]
    counts = Counter(test.outcome for test in tests)
    said = ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in OUTCOMES if counts[outcome])
    others = sum(capture.error is None for capture in series.captures) - len(captures)
    steps = f" It does not apply to {counted(others, 'step')} outside the hold." * (others > 0)
    return [
        f"Against the limit of {quantity(whole.limit_pc, 'pC')}: {said}.{steps}",
        f"The whole test: {whole.headline}: {whole.reason}.",
    ]


def _counts_line(series: Series) -> str:
    counts = [f"{n:,} {_COUNTED_AS[name]}" for name, n in verdict_counts(series).items() if n]
    return f"{counted(len(series.captures), 'file')}: {', '.join(counts) or 'nothing to judge'}."


def _voltage_lines(series: Series) -> list[str]:
    known, steps = [capture for capture in series.captures if capture.has_voltage], series.steps
    if known and series.voltage_unit is None:
        return ["The syncs are in different units, so the files' voltages are not compared."]
    if not series.voltage_varies:
        return []
    left_out = len(series.captures) - len(known)
    # Once lit, discharges go on below their inception voltage, so only the way up can show it.
    if steps and len(steps.rising) > 1 and len(steps.falling) > 1:
        lines = _inception_lines(steps.rising, " on the way up", not left_out)
    else:
        lines = _inception_lines(known, "", not left_out)
    lines += _extinction_lines(steps) if steps else []
    if left_out:
        lines.append(
            f"This leaves out {counted(left_out, 'file')} with no known voltage, "
            "where discharges could have started lower."
        )
    if any(c.diagnosis.pulses.acquisition.divider != 1 for c in series.captures if c.diagnosis):
        return [*lines, "Voltages are the sync's RMS times the divider's ratio."]
    scale = (
        "multiply by the ratio of any probe or divider for the test voltage"
        if series.voltage_unit == "V"
        else "they are not known to be volts, and compare only if the range stayed the same"
    )
    return [*lines, f"Voltages are the sync's RMS as recorded: {scale}."]


def _inception_lines(captures: Sequence[Capture], side: str, is_complete: bool) -> list[str]:
    """`is_complete` says whether every file of the series has a known voltage."""
    upwards = sorted(captures, key=lambda capture: capture.voltage)
    found, clear = _with_outcome(upwards, "found"), _with_outcome(upwards, "clear")
    limit, lines = found[0].voltage if found else math.inf, []
    if found:
        channels = _channels_with(found[0], "found")
        where = f"{_at(found[0])}, on {channels}" if channels else _at(found[0])
        lines.append(f"Lowest voltage that shows partial discharge{side}: {where}.")
    elif clear:
        lines.append(f"Highest voltage with no partial discharge found: {_at(clear[-1])}.")
    doubts = [
        f"{words} at {_at(some[0])}, so discharges may start there."
        for words, some in (
            ("Partial discharge is possible", _with_outcome(upwards, "suspected")),
            ("There is no verdict", _with_outcome(upwards, "unknown")),
        )
        if some and some[0].voltage < limit
    ]
    if found and not doubts:
        lines.append(_bracket(found, clear, is_complete))
    if found and clear and clear[-1].voltage >= limit:
        lines.append(f"Yet none was found at {_at(clear[-1])}, which is no lower.")
    return lines + doubts


def _bracket(found: Sequence[Capture], clear: Sequence[Capture], is_complete: bool) -> str:
    """What the clear captures say of inception. Both lists are sorted by voltage."""
    below = [capture for capture in clear if capture.voltage < found[0].voltage]
    if not below:
        return "No lower voltage was judged, so inception may lie below it."
    none = f"None was found at {_at(below[-1])}"
    if in_time_order(found)[0] is not found[0]:
        return (
            f"It came after discharges at a higher voltage, so it may lie below inception. {none}."
        )
    if len(below) < len(clear) or not is_complete:
        return f"{none}."
    return f"{none}, so inception lies between the two."


def _extinction_lines(steps: Steps) -> list[str]:
    found = _with_outcome(steps.falling, "found")
    if len(steps.falling) < 2 or not found:
        return []
    went_on = f"On the way down, discharges went on to {_at(found[-1])}"
    if steps.extinction is None:
        return [f"{went_on}, so extinction may lie below it."]
    below = _at(steps.falling[steps.falling.index(steps.extinction) + 1])
    return [f"{went_on}. None was found at {below}, so extinction lies between the two."]


def _with_outcome(captures: Sequence[Capture], outcome: Outcome) -> list[Capture]:
    return [capture for capture in captures if capture.outcome == outcome]


def _at(capture: Capture) -> str:
    return f"{quantity(capture.voltage, capture.voltage_unit or '')} ({capture.path})"


def _channels_with(capture: Capture, outcome: Outcome) -> str:
    """The names of the channels with this outcome. Empty unless the file has several."""
    parts = capture.diagnosis.parts if capture.diagnosis else ()
    names = [part.channel for part in parts if part.verdict.outcome == outcome]
    return f"channel{'s' * (len(names) > 1)} {', '.join(names)}" if names else ""
