"""What a model adds to the evidence on one channel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pdfast._arrays import Indices
from pdfast._quantiles import median
from pdfast.acquire.health import MOST_FLAT
from pdfast.acquire.measurement import Measurement
from pdfast.data.cause import RECORD_PHASE, Cause
from pdfast.measure import loops
from pdfast.measure.evidence import Evidence
from pdfast.measure.noise_change import blind_spot, changed_noise
from pdfast.models.noise_reference import hypergeometric_tail
from pdfast.models.scores import Scored
from pdfast.models.tally import SIGNIFICANCE, Tally

# A model that flags more than this share, or this many times the share that it should, has not
# cleared a capture, even where so few pulses cannot prove it wrong.
_MOST_FLAGGED, _OVER_FALSE_ALARMS = 0.1, 3
_FEWEST_LIKE_STRAYS = 6
# A shape that made up under this share of the training noise may have been discharges. It is not
# explained by that noise if the capture has this many times as much of it.
_RARE_SHARE, _OVER_TRAINING = 0.06, 3


@dataclass(frozen=True)
class ModelEvidence:
    """What a model's scores show of a channel.

    Attributes:
        flagged, scored: how many of its windows it flags, and how many it scores.
        exceeds_false_alarm_rate: whether false alarms and machines do not explain the flagged ones.
        p_value: the chance that the training noise scores as low as those that are unexplained.
        is_mirrored, is_wired: for two loops, whether the excess is mirrored in them, and whether
            other pulses prove their wiring.
        misled: why what it flags cannot be taken for discharges, or None.
        unsure: why it cannot clear the capture, or None.
    """

    flagged: int
    scored: int
    exceeds_false_alarm_rate: bool
    p_value: float
    is_mirrored: bool
    is_wired: bool
    misled: Cause | None
    unsure: Cause | None


def with_scores(
    evidence: Sequence[Evidence], sources: Sequence[Indices], measurement: Measurement
) -> list[Evidence]:
    """With whether the model, if there is one, knows each source from its training noise."""
    if (scored := measurement.scored) is None or scored.model.noise_ is None:
        return list(evidence)
    rare = _are_rare(sources, scored, measurement)
    return [
        replace(one, is_new=bool(np.mean(scored.scores[rows] <= 0) >= 0.5), is_rare=is_rare)
        for one, rows, is_rare in zip(evidence, sources, rare, strict=True)
    ]


def _are_rare(sources: Sequence[Indices], scored: Scored, measurement: Measurement) -> list[bool]:
    samples = scored.noise_samples
    if (
        len(sources) < 2
        or not samples
        or samples.shapes is None
        or scored.model.cutting_.fixed_windows
    ):
        return [False] * len(sources)
    kept = [measurement.examples(rows, 200).waveforms for rows in sources]
    examples = [np.asarray(scored.sample)[:0] if some is None else some for some in kept]
    trained, here = samples.counts_like(examples), np.array([len(rows) for rows in sources])
    share = trained / trained.sum()
    pairs = zip(here.tolist(), trained.tolist(), strict=True)
    chance = np.array(
        [hypergeometric_tail(new, here.sum(), old, trained.sum()) for new, old in pairs]
    )
    is_more = (here / here.sum() > _OVER_TRAINING * share) & (chance < SIGNIFICANCE / len(sources))
    return ((share < _RARE_SHARE) & is_more).tolist()


def model_evidence(
    measurement: Measurement, unexplained: Indices | None, originals: Indices
) -> ModelEvidence:
    """`unexplained` leaves out copies, machines and other channels' pulses, if there are any."""
    scored, pulses = measurement.scored, measurement.pulses
    assert scored
    tally = scored.tally if unexplained is None else scored.tally_of(pulses, unexplained)
    exceeds_false_alarm_rate, has_loops = (
        tally.exceeds_false_alarm_rate(),
        scored.model.channel_count == 2,
    )
    dead_loop = loops.dead_loop(measurement) if has_loops else None
    is_mirrored = (
        has_loops
        and not dead_loop
        and exceeds_false_alarm_rate
        and 2 * tally.doubtful <= tally.flagged
    )
    misled = dead_loop or _misled(scored, tally)
    return ModelEvidence(
        scored.tally.flagged,
        scored.tally.live,
        exceeds_false_alarm_rate,
        tally.p_value(),
        is_mirrored,
        is_mirrored and loops.wiring_is_proven(measurement, scored.scores),
        misled,
        misled
        or _unsure(scored, tally)
        or _copied(scored, originals)
        or blind_spot(scored, pulses),
    )


def _copied(scored: Scored, originals: Indices) -> Cause | None:
    """Copies prove nothing. But if they are what the model flags, they cannot be passed over."""
    times = np.bincount(originals)[originals]
    is_oddly_common = times > 2 * median(times) if len(times) else times > 0
    if np.count_nonzero(is_oddly_common & (scored.scores <= 0)) < _FEWEST_LIKE_STRAYS:
        return None
    return Cause("some pulses that the model flags are exact copies of each other", "Record more.")


def _misled(scored: Scored, tally: Tally) -> Cause | None:
    """Why what the model flags cannot be taken for discharges."""
    if scored.model.noise_ is None:
        return Cause(
            "the model has no class of noise, or none of discharges",
            "Train it on both, and say which classes are discharges with pd_classes (--pd-class).",
        )
    if not scored.tally.exceeds_false_alarm_rate(with_clipped=True):
        return None
    if tally.exceeds_false_alarm_rate(with_clipped=True) and not tally.exceeds_false_alarm_rate():
        return Cause(
            "the pulses that the model flags are clipped, which changes their shape",
            "Record again on a wider range.",
        )
    if tally.exceeds_false_alarm_rate() and 2 * tally.doubtful > tally.flagged:
        return Cause(
            f"it has pulses of class {' or '.join(scored.model.doubtful_labels)}, "
            "whose name does not say whether they are discharges",
            "Say which classes are discharges with pd_classes (--pd-class).",
        )
    return changed_noise(scored)


def _unsure(scored: Scored, tally: Tally) -> Cause | None:
    assert scored.model.noise_
    noise = scored.model.noise_.scores
    counts = f"{tally.flagged:,} of {tally.live:,} pulses"
    if tally.flat > MOST_FLAT * tally.total:
        return Cause(f"{tally.flat:,} of {tally.total:,} windows are flat", "Check the sensor.")
    if tally.far >= _FEWEST_LIKE_STRAYS:
        return Cause(
            f"{tally.far:,} pulses are like the strays that were set aside from the training noise",
            RECORD_PHASE,
        )
    usual = np.count_nonzero(noise.lowest < 0) / noise.count
    allowed = max(_MOST_FLAGGED, min(_OVER_FALSE_ALARMS * usual, 0.25)) * tally.live
    if tally.flagged > allowed + (1 if tally.live > 2 else 0):
        return Cause(
            f"the model flags {counts}, but {noise.count:,} pulses of training noise and a capture "
            "of this size are too few to rule out false alarms",
            "Record more of both.",
        )
    return None
