"""What many captures show together, in words, for the terminal and the page."""

import math
from collections import Counter
from collections.abc import Sequence

from pdfast._units import quantity
from pdfast.decide.acceptance import OUTCOMES
from pdfast.decide.verdict import HEADLINES, Outcome
from pdfast.pipeline.files import FileResult
from pdfast.report.wording import counted
from pdfast.series.files import (
    Steps,
    Voltages,
    dates_of,
    outcome_of,
    steps_of,
    voltage_of,
    voltages_of,
)

_COUNTED_AS = {
    "found": "with partial discharge",
    "suspected": "with possible partial discharge",
    "unknown": "with no verdict",
    "clear": "with none found",
    "failed": "that could not be judged",
}


def overview_lines(results: Sequence[FileResult]) -> list[str]:
    """The counts of the verdicts and, if the sync's voltage differs, the lowest that shows PD."""
    return [*limit_lines(results), counts_line(results), *voltage_lines(results)]


def limit_lines(results: Sequence[FileResult]) -> list[str]:
    """The counts of the outcomes against a limit, if there is one."""
    tests = [r.diagnosis.acceptance for r in results if r.diagnosis and r.diagnosis.acceptance]
    counts = Counter(test.outcome for test in tests)
    said = ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in OUTCOMES if counts[outcome])
    return [f"Against the limit of {quantity(tests[0].limit_pc, 'pC')}: {said}."] if tests else []


def verdict_counts(results: Sequence[FileResult]) -> dict[str, int]:
    """Of files, by outcome, and "failed" for those with an error."""
    counts = Counter(outcome_of(result) if result.diagnosis else "failed" for result in results)
    return {name: counts[name] for name in _COUNTED_AS}


def gravest_outcome(results: Sequence[FileResult]) -> Outcome:
    return min(map(outcome_of, results), key=list(HEADLINES).index)


def headline(results: Sequence[FileResult]) -> str:
    """The gravest outcome, and how many files or which channels have it."""
    outcome = gravest_outcome(results)
    if len(results) > 1:
        count = sum(outcome_of(result) == outcome for result in results)
        share = f"{count:,} of {len(results):,} files"
        where = {"unknown": f"on {share}", "clear": f"in any of {len(results):,} files"}
        return f"{HEADLINES[outcome]} {where.get(outcome, f'in {share}')}"
    if outcome != "clear" and (channels := _channels_with(results[0], outcome)):
        return f"{HEADLINES[outcome]} on {channels}"
    return HEADLINES[outcome]


def counts_line(results: Sequence[FileResult]) -> str:
    counts = [f"{n:,} {_COUNTED_AS[name]}" for name, n in verdict_counts(results).items() if n]
    return f"{counted(len(results), 'file')}: {', '.join(counts) or 'nothing to judge'}."


def voltage_lines(results: Sequence[FileResult]) -> list[str]:
    voltages = voltages_of(results)
    if voltages is None and any(map(voltage_of, results)):
        return ["The syncs are in different units, so the files' voltages are not compared."]
    if voltages is None or not voltages.differ:
        return []
    by_outcome: dict[Outcome, list[int]] = {outcome: [] for outcome in HEADLINES}
    known = [index for index, rms in enumerate(voltages.rms) if not math.isnan(rms)]
    steps = steps_of(results)
    # Once lit, discharges go on below their inception voltage, so only the way up can show it.
    has_way_down = steps and len(steps.rising) > 1 and len(steps.falling) > 1
    for index in sorted(
        steps.rising if steps and has_way_down else known, key=voltages.rms.__getitem__
    ):
        by_outcome[outcome_of(results[index])].append(index)
    words = _Steps(results, voltages, by_outcome)
    lines = words.lines(" on the way up" if has_way_down else "") + (
        words.way_down(steps) if steps else []
    )
    if left_out := len(results) - len(known):
        lines.append(
            f"This leaves out {counted(left_out, 'file')} with no known voltage, "
            "where discharges could have started lower."
        )
    dividers = {r.diagnosis.pulses.acquisition.divider for r in results if r.diagnosis}
    if dividers != {1}:
        return [*lines, "Voltages are the sync's RMS times the divider's ratio."]
    scale = (
        "multiply by the ratio of any probe or divider for the test voltage"
        if voltages.unit == "V"
        else "they are not known to be volts, and compare only if the range stayed the same"
    )
    return [*lines, f"Voltages are the sync's RMS as recorded: {scale}."]


class _Steps:
    """The files of a step test. `by_outcome` holds their indices, by rising voltage."""

    def __init__(
        self,
        results: Sequence[FileResult],
        voltages: Voltages,
        by_outcome: dict[Outcome, list[int]],
    ) -> None:
        self._results, self._voltages, self._by_outcome = results, voltages, by_outcome

    def lines(self, side: str) -> list[str]:
        rms, found, clear = self._voltages.rms, self._by_outcome["found"], self._by_outcome["clear"]
        limit = rms[found[0]] if found else math.inf
        if found:
            channels = _channels_with(self._results[found[0]], "found")
            where = f"{self._at(found[0])}, on {channels}" if channels else self._at(found[0])
            lines = [f"Lowest voltage that shows partial discharge{side}: {where}."]
        elif clear:
            lines = [f"Highest voltage with no partial discharge found: {self._at(clear[-1])}."]
        else:
            lines = []

        doubts = [
            f"{words} at {self._at(indices[0])}, so discharges may start there."
            for words, indices in (
                ("Partial discharge is possible", self._by_outcome["suspected"]),
                ("There is no verdict", self._by_outcome["unknown"]),
            )
            if indices and rms[indices[0]] < limit
        ]
        if found and not doubts:
            lines.append(self._bracket(found[0]))
        if found and clear and rms[clear[-1]] >= limit:
            lines.append(f"Yet none was found at {self._at(clear[-1])}, which is no lower.")
        return lines + doubts

    def way_down(self, steps: Steps) -> list[str]:
        found = [index for index in steps.falling if outcome_of(self._results[index]) == "found"]
        if len(steps.falling) < 2 or not found:
            return []
        went_on = f"On the way down, discharges went on to {self._at(found[-1])}"
        if steps.extinction is None:
            return [f"{went_on}, so extinction may lie below it."]
        below = self._at(steps.falling[steps.falling.index(steps.extinction) + 1])
        return [f"{went_on}. None was found at {below}, so extinction lies between the two."]

    def _bracket(self, lowest: int) -> str:
        rms, clear = self._voltages.rms, self._by_outcome["clear"]
        below = [index for index in clear if rms[index] < rms[lowest]]
        if not below:
            return "No lower voltage was judged, so inception may lie below it."
        # Once lit, discharges go on below their inception voltage, so the steps' order counts.
        dates = dates_of(self._results)
        first = min(self._by_outcome["found"], key=lambda i: (dates[i] if dates else 0, i))
        if first != lowest:
            return (
                "It came after discharges at a higher voltage, so it may lie below inception. "
                f"None was found at {self._at(below[-1])}."
            )
        if rms[clear[-1]] >= rms[lowest] or any(map(math.isnan, rms)):
            return f"None was found at {self._at(below[-1])}."
        return f"None was found at {self._at(below[-1])}, so inception lies between the two."

    def _at(self, index: int) -> str:
        voltage = quantity(self._voltages.rms[index], self._voltages.unit)
        return f"{voltage} ({self._results[index].path})"


def _channels_with(result: FileResult, outcome: Outcome) -> str:
    """Empty unless the file has several."""
    parts = result.diagnosis.parts if result.diagnosis else ()
    names = [part.channel for part in parts if part.verdict.outcome == outcome]
    return f"channel{'s' * (len(names) > 1)} {', '.join(names)}" if names else ""
