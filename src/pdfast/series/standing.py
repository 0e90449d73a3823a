"""What a source is, from its sightings in the latest captures together."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pdfast.acquire.coverage import Coverage
from pdfast.acquire.health import Health
from pdfast.data.pulses import Pulses
from pdfast.decide.judgement import Nature
from pdfast.decide.kinds import kind_for
from pdfast.decide.nature import judgement_of
from pdfast.decide.thresholds import ENOUGH_EVENTS
from pdfast.measure.evidence import evidence_of
from pdfast.measure.points import Points
from pdfast.series.sighting import LOOKALIKE, Sighting

CAPTURES = 8  # that are looked at
_OFTEN = 4  # of those


class Standing(NamedTuple):
    nature: Nature
    kind: str | None
    deserves_alarm: bool


def standing_of(run: Sequence[Sighting | None], before: Standing) -> Standing:
    """`run` has its sighting, or None, in each of some captures that follow one another."""
    seen = [sighting for sighting in run if sighting]
    pairs = [pair for pair in pairwise(run) if all(pair)]
    is_often = len(seen) >= _OFTEN
    kinds = Counter(sighting.kind for sighting in seen if sighting.kind).most_common(1)
    kind = kinds[0][0] if kinds else before.kind
    discharges = [sighting for sighting in seen if sighting.nature == "pd"]
    if before.nature == "pd" or any(s.doubt != LOOKALIKE or pairs or is_often for s in discharges):
        return Standing("pd", kind, True)
    unclear = [sighting for sighting in seen if sighting.nature != "interference"]
    if 2 * len(unclear) <= len(seen):
        return Standing("interference", None, False)
    if not (pairs or is_often):
        return Standing("unclear", None, False)

    persists = len(unclear) >= _OFTEN or any(
        all(sighting and sighting.is_suspect for sighting in pair) for pair in pairs
    )
    # A large source was judged with its times, which show a machine. Pooling would lose them.
    if all(sighting.has_true_phases and sighting.count < ENOUGH_EVENTS for sighting in unclear):
        return _pooled(unclear, persists)
    return Standing("unclear", None, persists)


def _pooled(sightings: Sequence[Sighting], persists: bool) -> Standing:
    """Captures that each have too few pulses to judge may have enough together."""
    sizes = np.concatenate([sighting.sizes / sighting.median for sighting in sightings])
    phases = np.concatenate([sighting.phase_deg for sighting in sightings])
    pulses, coverage = Pulses(amplitude=sizes, phase_deg=phases), Coverage(Health())
    points = Points.of(pulses, coverage)
    [evidence] = evidence_of([points], pulses, {}, coverage)
    nature, _, doubt = judgement_of(evidence, coverage, False)
    if nature == "pd":
        return Standing(nature, kind_for(pulses, points.rows, evidence, None), True)
    return Standing(nature, None, nature == "unclear" and (persists or doubt == "pattern"))
