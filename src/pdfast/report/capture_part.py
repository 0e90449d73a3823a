"""The captures that the page shows in full, with the pictures of their sources."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pdfast import plots
from pdfast._progress import report
from pdfast.decide.judgement import NATURES
from pdfast.decide.source import Source
from pdfast.decide.verdict import gravity
from pdfast.pipeline.result import Diagnosis
from pdfast.plots.shapes import typical_traces
from pdfast.plots.style import source_colours
from pdfast.report import totals
from pdfast.report.figures import LOW, Easel, Picture, pattern_plot, picture
from pdfast.report.wording import is_ramp
from pdfast.series.captures import Capture
from pdfast.series.series import Series
from pdfast.wavelet import coherence

# These keep the page small, however many files and sources there are.
_MOST_CHANNELS, _MOST_PICTURED_SOURCES = 3, 12


@dataclass(frozen=True, eq=False)
class ChannelPart:
    diagnosis: Diagnosis
    colours: dict[int, str]  # by the sources' numbers
    pictures: list[Picture]  # of all its sources together
    source_pictures: dict[int, list[Picture]]  # the pattern first
    test_pictures: list[Picture]  # the reading over time, and the sizes against voltage

    @property
    def unsourced(self) -> int:
        """The pulses that are flat or echoes, or that count on another channel."""
        return len(self.diagnosis.pulses) - sum(len(s.rows) for s in self.diagnosis.sources)


@dataclass(frozen=True, eq=False)
class CapturePart:
    number: int  # of the file, from 1
    path: str
    diagnosis: Diagnosis
    channels: list[ChannelPart]

    @property
    def has_offsets(self) -> bool:
        return any(part.pulses.acquisition.phase_offset for part in self.diagnosis.channels)


def capture_parts(series: Series, first: Sequence[str] = ()) -> list[CapturePart]:
    """`first` has the paths of the captures to show before any others."""
    chosen = _chosen(series, first)
    sources = [source for d in chosen.values() for part in d.channels for source in part.sources]
    sources.sort(key=lambda source: NATURES.index(source.nature))
    pictured = set(sources[:_MOST_PICTURED_SOURCES])
    total = len(pictured)
    return [
        CapturePart(
            capture.number,
            capture.path,
            diagnosis,
            [
                _channel_part(part, pictured, total, len(series.captures) > 1)
                for part in sorted(diagnosis.channels, key=lambda part: gravity(part.verdict))
            ],
        )
        for capture, diagnosis in chosen.items()
    ]


def _chosen(series: Series, first: Sequence[str]) -> dict[Capture, Diagnosis]:
    """The gravest first, and among those the largest discharges and then the last file."""
    ranked = [(capture, part) for capture in series.captures[::-1] for part in capture.channels]
    ranked.sort(key=lambda r: (gravity(r[1].verdict), -np.nan_to_num(totals.total(r[1], "q95"))))
    ranked.sort(key=lambda r: first.index(r[0].path) if r[0].path in first else len(first))
    chosen: dict[Capture, Diagnosis] = {}
    channels = 0
    for capture in dict.fromkeys(capture for capture, _ in ranked):
        assert capture.diagnosis
        channels += len(capture.channels)
        adds_little = capture.outcome == "clear" and len(ranked) > _MOST_CHANNELS
        if chosen and (channels > _MOST_CHANNELS or adds_little):
            break
        chosen[capture] = capture.diagnosis
    return chosen


def _channel_part(
    diagnosis: Diagnosis, pictured: set[Source], total: int, is_of_many: bool
) -> ChannelPart:
    """`pictured` has the sources that are still to be drawn, of `total`."""
    sources, colours, together = diagnosis.sources, source_colours(diagnosis.sources), []
    kind = diagnosis.watch.voltage_kind
    if kind != "ac" and np.isfinite(diagnosis.pulses.time_s).any():
        together.append(picture("Sizes over time", plots.over_time, diagnosis))
    if diagnosis.impulses and len(diagnosis.impulses.peak_v):
        together.append(
            picture("Edges with a discharge, against voltage", plots.edge_share, diagnosis)
        )
        together += (
            [picture("Sizes after the edge", plots.after_edges, diagnosis)] if sources else []
        )
    if len(sources) > 1:
        title, plot = pattern_plot(diagnosis.pulses.phase_deg)
        if not together:
            together.append(picture(f"{title}, all sources", plot, diagnosis, legend=False))
        if sources[0].examples.waveforms is not None:
            caption = "Pulse shapes: equivalent time against bandwidth"
            together.append(picture(caption, plots.shape_map, diagnosis, legend=False))
    if any(math.isfinite(source.distance_m) for source in sources):
        together.insert(0, picture("Sizes against distance", plots.distances, diagnosis))
    each, easel = {}, Easel()
    for source in filter(pictured.__contains__, sources):
        each[source.number] = _source_pictures(diagnosis, source, colours[source.number], easel)
        pictured.remove(source)
        report(1 - len(pictured) / (total + 1))
    tests = []
    # The certificate of a single capture has its reading.
    if is_of_many and diagnosis.acceptance and len(diagnosis.acceptance.time_s):
        tests.append(picture("The reading over time", plots.reading, diagnosis))
    if is_ramp(diagnosis) and kind != "impulse":
        tests.append(picture("Pulses against the test voltage", plots.against_voltage, diagnosis))
    return ChannelPart(diagnosis, colours, together, each, tests)


def _source_pictures(
    diagnosis: Diagnosis, source: Source, colour: str, easel: Easel
) -> list[Picture]:
    title, plot = pattern_plot(diagnosis.pulses.phase_deg)
    if not np.isfinite(diagnosis.pulses.phase_deg[source.rows]).any():
        title, plot = "Heights of the pulses", plots.amplitudes
    pictures = [easel.picture(title, plot, diagnosis, source=source.number)]
    if (
        diagnosis.watch.voltage_kind == "dc"
        and np.isfinite(diagnosis.pulses.time_s[source.rows]).sum() > 2
    ):
        pictures = [easel.picture("Sizes against the wait", plots.waits, diagnosis, source.number)]
    if source.examples.waveforms is not None:
        pictures += [
            easel.picture(caption, shape_plot, source.examples, colour=colour, size=LOW)
            for caption, shape_plot in (
                ("A typical pulse", plots.typical_pulse),
                ("Spectrum: the median, and the 10th to 90th percentile", plots.spectrum),
            )
        ]
    if source.examples.waveforms is not None and source.examples.ndim == 3 and source.examples.fs:
        first, second = typical_traces(source.examples)
        masked = coherence(first, second, source.examples.fs)
        pictures.insert(2, picture("Its masked coherence", plots.coherence_map, masked, size=LOW))
    if source.place.mean_pulse:
        pictures.append(
            easel.picture("The mean pulse and its echoes", plots.echo, source, size=LOW)
        )
    return pictures
