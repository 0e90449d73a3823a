"""The table and the trends of a report on many files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pdfast._units import date_text
from pdfast.pipeline.result import Diagnosis
from pdfast.plots.trends import draw_lines, line_colours
from pdfast.report import totals, wording
from pdfast.report.figures import Picture, picture
from pdfast.review.record import AppliedEdit, Reviewed
from pdfast.series.captures import Capture
from pdfast.series.series import Series
from pdfast.series.trend import Line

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
    edits: list[AppliedEdit]  # of any review, with their pulses in all the files


def series_part(series: Series, *, has_trends: bool) -> SeriesPart:
    rows, counted = [], set(series.test.counted if series.test else ())
    for capture in series.captures:
        rows += [_row(capture, channel, capture in counted) for channel in capture.channels]
        if capture.error is not None:
            note = f"Not judged: {capture.error}"
            rows.append(Row(capture.number, capture.path, capture.outcome, note, {}))
    titles = max((row.cells for row in rows), key=len)
    channels = [channel for capture in series.captures for channel in capture.channels]
    colours = line_colours(series.lines) if has_trends else {}
    folds = len(rows) > _MOST_OPEN_ROWS
    return SeriesPart(
        [title for title in titles if any(row.cells.get(title) for row in rows)],
        [row for row in rows if not (folds and row.outcome == "clear")],
        [row for row in rows if folds and row.outcome == "clear"],
        list(_trends(series, colours)),
        [(line.name, colour) for line, colour in colours.items()],
        _edits(channels),
    )


def _edits(channels: Sequence[Diagnosis]) -> list[AppliedEdit]:
    touched = Counter[tuple[str, str]]()
    for channel in channels:
        for edit in channel.review.edits if channel.review else ():
            touched[edit.action, edit.reason] += edit.pulses
    return [AppliedEdit(*edit, "", pulses, "") for edit, pulses in touched.items()]


def _row(capture: Capture, diagnosis: Diagnosis, is_counted: bool) -> Row:
    verdict, test, volts = diagnosis.verdict, diagnosis.acceptance, capture.voltage_unit
    sources = totals.discharge_sources(diagnosis)

    def cell(name: str, unit: str) -> str:
        is_bound = any(name in source.magnitudes.lower_bounds for source in sources)
        return wording.figure(totals.total(diagnosis, name), unit, is_bound) if sources else ""

    is_clear = verdict.outcome == "clear"
    cells = {
        "Channel": diagnosis.channel,
        "pdfast alone": _alone(diagnosis.review) if diagnosis.review else "",
        "Recorded": date_text(diagnosis.pulses.acquisition.date),
        "Test voltage": wording.figure(capture.voltage, volts) if volts is not None else "",
        "Test": (test.outcome if is_counted else "outside the hold") if test else "",
        "Reading": wording.reading(test) if test else "",
        "Kind": ", ".join(dict.fromkeys(s.kind for s in sources if s.kind)),
        "Largest": cell("largest", diagnosis.unit),
        "95th percentile": cell("q95", diagnosis.unit),
        "Pulses a second": cell("rate_hz", ""),
        "Clear down to": wording.figure(verdict.sensitivity, diagnosis.unit) if is_clear else "",
    }
    in_doubt = verdict.outcome in ("suspected", "unknown")
    note = f"{wording.sentence(verdict.reason)} {verdict.advice}" if in_doubt else ""
    note += (
        f" Invalid test: {test.reason}."
        if is_counted and test and test.outcome == "invalid"
        else ""
    )
    return Row(capture.number, capture.path, verdict.outcome, note, cells)


def _alone(review: Reviewed) -> str:
    test = f", {review.acceptance.outcome}" if review.acceptance else ""
    return wording.OUTCOMES[review.verdict.outcome] + test


def _trends(series: Series, colours: dict[Line, str]) -> Iterator[Picture]:
    """Sizes in different units get a picture each. A figure that no capture has gets none."""
    points = [point for line in colours for point in line.points]
    names = ["voltage"] if series.voltage_varies else []
    names.append("date" if series.is_dated else "order")
    units = list(dict.fromkeys(p.unit for p in points if p.value("q95") > 0))[:_MOST_UNITS]
    mixed = len({point.unit for point in points}) > 1
    for name in names:
        for unit in units:
            only = f", only for the files in {unit or 'no known unit'}" * mixed
            caption = f"Magnitude {_AGAINST[name]}{only}"
            yield picture(caption, draw_lines, series, colours, "q95", name, unit=unit)
        if any(point.value("rate_hz") > 0 for point in points):
            yield picture(f"Rate {_AGAINST[name]}", draw_lines, series, colours, "rate_hz", name)
