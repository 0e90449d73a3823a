"""One label for each pulse: the number of its source, or why it has none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Indices
from pdfast.acquire.measurement import Measurement
from pdfast.measure.loops import mirrored
from pdfast.measure.place import Place
from pdfast.measure.points import Points
from pdfast.separate.crosstalk import Share
from pdfast.separate.defects import defects_of
from pdfast.separate.grouping import (
    Group,
    rejoined,
    split,
    with_flagged_apart,
    with_fragments_joined,
    without_echoes,
)

# The labels of pulses in no source, and their names among the events.
FLAT, CROSSTALK, ECHO, IGNORED = 0, -1, -2, -3
NAMES = {FLAT: "flat", CROSSTALK: "crosstalk", ECHO: "echo", IGNORED: "ignored"}


class Ties(NamedTuple):
    """How a source is tied to pulses outside it."""

    echo_delay_s: float | None
    also_on: tuple[str, ...]
    log_choices: float
    place: Place


@dataclass(frozen=True, eq=False)
class Labels:
    """The labels of one channel.

    Attributes:
        of_pulses: one for each pulse.
        sources: by their numbers.
        originals: for each pulse, the row that it is a copy of, or else its own.
        elsewhere: the channels to which some of its pulses belong.
    """

    of_pulses: NDArray[np.int64]
    sources: Mapping[int, Ties]
    originals: Indices
    elsewhere: Sequence[str]

    @property
    def has_copies(self) -> bool:
        return bool(np.any(self.originals != np.arange(len(self.originals))))

    def rows(self, number: int) -> Indices:
        return np.flatnonzero(self.of_pulses == number)

    def distinct(self, rows: Indices) -> Indices:
        """Copies are no evidence, so one of each counts."""
        return (
            rows[np.sort(np.unique(self.originals[rows], return_index=True)[1])]
            if self.has_copies
            else rows
        )


def labels_of(measurement: Measurement, points: Points, originals: Indices, share: Share) -> Labels:
    """From the groups that shape makes, of the pulses that belong to this channel."""
    pulses, scored = measurement.pulses, measurement.scored
    everything = points[originals[points.rows] == points.rows]
    sensitivity = measurement.observation.sensitivity if pulses.acquisition.searched else 0
    shapes, at_edges = _edges_apart(share.groups, measurement)
    # A pulse that counts on another channel has echoes here too.
    groups, echoes = without_echoes(shapes, pulses, everything, sensitivity)
    groups, at_edges = (
        _only(groups, share.is_own),
        [own for rows in at_edges if len(own := rows[share.is_own[rows]])],
    )
    outside, is_mirrored = _only(groups, share.is_outside), mirrored(measurement)
    sides = [_only(groups, side & ~share.is_outside) for side in (~is_mirrored, is_mirrored)]
    groups = [*rejoined(split(sides[0]), everything), *with_fragments_joined(sides[1], everything)]
    if scored and scored.model.noise_:
        groups = with_flagged_apart(
            groups,
            everything,
            scored.scores <= 0,
            lambda rows: scored.tally_of(pulses, rows).exceeds_false_alarm_rate(),
        )
    apart = [*(group.points.rows for group in outside), *at_edges]
    labels, sources = np.where(pulses.height == 0, FLAT, CROSSTALK), {}
    labels[echoes.is_echo] = ECHO
    for number, (rows, log_choices) in enumerate(
        [*_by_place(groups, measurement, share), *((rows, 0) for rows in apart)], 1
    ):
        labels[rows], assumed = number, abs(pulses.height[rows[share.is_assumed[rows]]])
        place = replace(
            share.sensors.place_of(rows),
            is_outside=bool(share.is_outside[rows].all()),
            unproven=float(assumed.max(initial=0)),
        )
        sources[number] = Ties(echoes.delay_of(rows), share.also_on(rows), log_choices, place)
    return Labels(labels[originals], sources, originals, share.elsewhere)


def _edges_apart(
    groups: list[Indices], measurement: Measurement
) -> tuple[list[Indices], list[Indices]]:
    """The groups without the pulses at edges; and the ringing and the riders, of any shapes."""
    if (on := measurement.on_edges) is None or not groups:
        return groups, []
    rows, is_at_edge = np.sort(np.concatenate(groups)), on.is_ringing | on.is_rider
    others = [own for group in groups if len(own := group[~is_at_edge[group]])]
    return others, [own for role in (on.is_ringing, on.is_rider) if len(own := rows[role[rows]])]


def _only(groups: Sequence[Group], is_kept: NDArray[np.bool_]) -> list[Group]:
    return [
        Group(some) for group in groups if len(some := group.points[is_kept[group.points.rows]])
    ]


def _by_place(
    groups: Sequence[Group], measurement: Measurement, share: Share
) -> list[tuple[Indices, float]]:
    """The rows of each source and its `log_choices`, once pulses from two places are apart."""
    rows = [group.points.rows for group in groups if len(group.points)]
    choices = [group.log_choices for group in groups if len(group.points)]
    parts = defects_of(rows, measurement) if measurement.traces else list(enumerate(rows))
    return [(own, choices[n]) for n, part in parts for own in share.sensors.parts_of(part)]
