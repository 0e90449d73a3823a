"""The table and the trends of a report on many files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pdfast._units import date_text
from pdfast.decide.acceptance import OUTCOMES
from pdfast.pipeline.files import FileResult
from pdfast.plots.trends import against_of, draw_lines, line_colours
from pdfast.report import wording
from pdfast.report.figures import Picture, picture
from pdfast.review.record import AppliedEdit, Reviewed
from pdfast.series.files import Reading, dates_of, readings_of, voltage_of, voltages_of
from pdfast.series.trend import Line, lines_of_files

_MOST_OPEN_ROWS = 40  # In a longer table, the clear captures are folded away.
_MOST_UNITS = 3
_AGAINST = {"date": "over time", "order": "in the files' order", "voltage": "against voltage"}


@dataclass(frozen=True)
class Row:
    """One channel of one file, or a file that failed."""

    number: int
    path: str
    outcome: str
    note: str
    cells: dict[str, str]  # by the columns' titles


@dataclass(frozen=True, eq=False)
class SeriesPart:
    columns: list[str]
    rows: list[Row]
    folded_rows: list[Row]
    pictures: list[Picture]
    colours: list[tuple[str, str]]  # by the names of the trends' lines
    test_outcome: str  # the gravest against a limit, or ""
    edits: list[AppliedEdit]  # of any review, with their pulses in all the files


def series_part(results: Sequence[FileResult]) -> SeriesPart:
    readings = readings_of(results)
    rows = [_row(reading, results[reading.index]) for reading in readings]
    rows += [
        Row(number, result.path, "unknown", f"Not judged: {result.error}", {})
        for number, result in enumerate(results, 1)
        if result.diagnosis is None
    ]
    rows.sort(key=lambda row: row.number)
    titles = max((row.cells for row in rows), key=len)
    tests = [r.diagnosis.acceptance for r in readings if r.diagnosis.acceptance]
    colours = line_colours(lines_of_files(results))
    folds = len(rows) > _MOST_OPEN_ROWS
    return SeriesPart(
        [title for title in titles if any(row.cells.get(title) for row in rows)],
        [row for row in rows if not (folds and row.outcome == "clear")],
        [row for row in rows if folds and row.outcome == "clear"],
        list(_trends(results, colours)),
        [(line.name, colour) for line, colour in colours.items()],
        min((test.outcome for test in tests), key=OUTCOMES.index, default=""),
        _edits(readings),
    )


def _edits(readings: Sequence[Reading]) -> list[AppliedEdit]:
    touched = Counter[tuple[str, str]]()
    for reading in readings:
        for edit in reading.diagnosis.review.edits if reading.diagnosis.review else ():
            touched[edit.action, edit.reason] += edit.pulses
    return [AppliedEdit(*edit, "", pulses, "") for edit, pulses in touched.items()]


def _row(reading: Reading, result: FileResult) -> Row:
    diagnosis, voltage = reading.diagnosis, voltage_of(result)
    verdict, test = diagnosis.verdict, diagnosis.acceptance

    def cell(name: str, unit: str) -> str:
        if not reading.sources:
            return ""
        return wording.figure(reading.value(name), unit, reading.is_lower_bound(name))

    is_clear = verdict.outcome == "clear"
    cells = {
        "Channel": diagnosis.channel,
        "pdfast alone": _alone(diagnosis.review) if diagnosis.review else "",
        "Recorded": date_text(diagnosis.pulses.acquisition.date),
        "Test voltage": wording.figure(*voltage) if voltage else "",
        "Test": test.outcome if test else "",
        "Reading": wording.figure(test.charge_pc, "pC") if test else "",
        "Kind": ", ".join(dict.fromkeys(s.kind for s in reading.sources if s.kind)),
        "Largest": cell("largest", reading.unit),
        "95th percentile": cell("q95", reading.unit),
        "Pulses a second": cell("rate_hz", ""),
        "Clear down to": wording.figure(verdict.sensitivity, reading.unit) if is_clear else "",
    }
    in_doubt = verdict.outcome in ("suspected", "unknown")
    note = f"{wording.sentence(verdict.reason)} {verdict.advice}" if in_doubt else ""
    note += f" Invalid test: {test.reason}." if test and test.outcome == "invalid" else ""
    return Row(reading.index + 1, result.path, verdict.outcome, note, cells)


def _alone(review: Reviewed) -> str:
    test = f", {review.acceptance.outcome}" if review.acceptance else ""
    return wording.OUTCOMES[review.verdict.outcome] + test


def _trends(results: Sequence[FileResult], colours: dict[Line, str]) -> Iterator[Picture]:
    """Sizes in different units get a picture each. A figure that no capture has gets none."""
    voltages, points = voltages_of(results), [point for line in colours for point in line.points]
    names = ["voltage"] if voltages and voltages.differ else []
    names.append("date" if dates_of(results) else "order")
    units = list(dict.fromkeys(p.unit for p in points if p.value("q95") > 0))[:_MOST_UNITS]
    mixed = len({point.unit for point in points}) > 1
    for name in names:
        against = against_of(results, name)
        for unit in units:
            only = f", only for the files in {unit or 'no known unit'}" * mixed
            caption = f"Magnitude {_AGAINST[name]}{only}"
            yield picture(caption, draw_lines, colours, "q95", against, unit=unit)
        if any(point.value("rate_hz") > 0 for point in points):
            yield picture(f"Rate {_AGAINST[name]}", draw_lines, colours, "rate_hz", against)
