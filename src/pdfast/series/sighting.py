"""What is kept of one source in one capture: its figures, its shape and a small pattern."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast._quantiles import quantile
from pdfast.data.measures import sample_keys
from pdfast.data.pulses import TRUE_PHASES
from pdfast.decide.judgement import Nature
from pdfast.decide.source import Source
from pdfast.decide.thresholds import ENOUGH_EVENTS
from pdfast.pipeline.result import Diagnosis
from pdfast.series.signature import Signature, signature_of

# These keep a capture under 50 kB: the sources, and the pulses in their patterns.
_MOST_SOURCES, _POINTS_A_CAPTURE = 24, 2400
_POINTS_A_SOURCE, _POINTS_OF_INTERFERENCE = 400, 50

# The precision with which a pattern is kept.
PATTERN = np.dtype([("phase_deg", "<f2"), ("sizes", "<f4")])

# The value of `doubt` for a sighting that may only be a part of another source.
LOOKALIKE = "lookalike"


@dataclass(frozen=True, eq=False)
class Sighting:
    """The figures are those of `Magnitudes`. `phase_deg` and `sizes` are of some of the pulses."""

    nature: Nature
    kind: str | None
    doubt: str
    count: int
    unit: str
    largest: float
    q95: float
    qm: float
    rate_hz: float
    lower_bounds: Sequence[str]
    has_true_phases: bool
    crowding: float  # the share of the time that the windows of all the pulses take
    signature: Signature | None
    phase_deg: Floats = field(repr=False)
    sizes: Floats = field(repr=False)

    @property
    def is_suspect(self) -> bool:
        """Whether it alone gives a verdict of found or suspected."""
        return self.nature != "interference" and self.doubt not in (
            "few",
            "no phase",
            "behind",
            "load",
            "unexplained",
            "ringing",
        )

    @property
    def median(self) -> float:
        return float(np.median(abs(self.sizes)))

    @property
    def q75(self) -> float:
        return quantile(abs(self.sizes), 0.75)

    def rounded(self) -> Self:
        """With its pattern as a history stores it, so that files are matched the same way."""
        phases, sizes = (
            getattr(self, name).astype(PATTERN[name]).astype(float)
            for name in ("phase_deg", "sizes")
        )
        return replace(self, phase_deg=phases, sizes=sizes)

    def part(self, rows: NDArray[np.bool_]) -> Self:
        """Some of its pulses. The kind was that of all of them, and so no longer holds."""
        share, sizes = float(rows.mean()), abs(self.sizes[rows])
        return replace(
            self,
            kind=None,
            count=round(share * self.count),
            largest=float(sizes.max()),
            q95=quantile(sizes, 0.95),
            qm=math.nan,
            rate_hz=share * self.rate_hz,
            phase_deg=self.phase_deg[rows],
            sizes=self.sizes[rows],
        )

    def with_part(self, other: "Sighting") -> Self:
        """Joined with another part of the source. The sizes and the shape stay this one's."""
        graver = other if other.nature == "pd" and self.nature != "pd" else self
        return replace(
            self,
            nature=graver.nature,
            kind=graver.kind,
            doubt=graver.doubt,
            count=self.count + other.count,
            rate_hz=self.rate_hz + other.rate_hz,
        )


def sightings_of(diagnosis: Diagnosis) -> list[list[Sighting]]:
    """A list for each channel. If there are too many sources, interference is dropped first."""
    own = {
        source.number
        for channel in diagnosis.channels
        for source in channel.sources
        if source.doubt != "faint" and not _rides_on_discharges(source, channel)
    }
    kept = [source.number for source in diagnosis.sources if source.number in own][:_MOST_SOURCES]
    points = min(_POINTS_A_CAPTURE // max(len(kept), 1), _POINTS_A_SOURCE)
    return [
        [
            sighting_of(source, channel, points)
            for source in channel.sources
            if source.number in kept
        ]
        for channel in diagnosis.channels
    ]


def _rides_on_discharges(source: Source, channel: Diagnosis) -> bool:
    """Whether a small source mostly shares windows with discharges, and so has their pattern."""
    pulses = channel.pulses
    larger = [s.rows for s in channel.sources if s.nature == "pd" and len(s.rows) >= ENOUGH_EVENTS]
    if len(source.rows) >= ENOUGH_EVENTS or not (larger and pulses.acquisition.searched):
        return False
    assert pulses.cutting
    places = sample_keys(pulses.frame, pulses.sample)
    theirs, reach = np.sort(places[np.concatenate(larger)]), pulses.cutting.window // 2
    before, after = (np.searchsorted(theirs, places[source.rows] + way) for way in (-reach, reach))
    return bool(np.mean(after > before) > 0.5)


def sighting_of(source: Source, channel: Diagnosis, points: int) -> Sighting:
    pulses, figures, rows = channel.pulses, source.magnitudes, source.rows
    points = min(points, _POINTS_OF_INTERFERENCE) if source.nature == "interference" else points
    # Every nth pulse of a machine would be at one phase.
    rows = np.sort(np.random.default_rng(0).choice(rows, min(points, len(rows)), replace=False))
    sizes = channel.sizes if figures.unit == channel.unit else pulses.height
    searched = pulses.acquisition.searched
    return Sighting(
        source.nature,
        source.kind,
        source.doubt,
        figures.count,
        figures.unit,
        figures.largest,
        figures.q95,
        figures.qm,
        figures.rate_hz,
        figures.lower_bounds,
        pulses.acquisition.phase_from in TRUE_PHASES,
        round(len(pulses) * pulses.cutting.window / searched, 3)
        if pulses.cutting and searched
        else 0,
        signature_of(source.examples),
        pulses.phase_deg[rows] % 360,
        sizes[rows],
    )
