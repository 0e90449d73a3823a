"""Whether a capture's noise is still the one that the model was trained on.

A score says "unlike the training noise", and no more. Discharges add pulses and leave the noise as
it was. A new carrier, more hiss or another cable moves the scores of the noise itself.
"""

import math

import numpy as np

from pdfast._quantiles import median, quantile
from pdfast.data.cause import Cause
from pdfast.data.cutting import common_peak_place
from pdfast.data.pulses import Pulses
from pdfast.models.noise_reference import background, busy_share, unit_of
from pdfast.models.scores import Scored

# The noise has changed if the scores of what still passes have fallen by this much. With 5 to 90%
# of measured discharges among it, they move by about 0.1.
SCORE_SHIFT = 0.4
FEWEST_PASSING = 10
# Or if under this share of the pulses is like those of the training noise.
LEAST_LEFT = 0.03
# Or if the background's power has changed by this factor in one of its bands.
BAND_CHANGE = 1.6
# The gain has changed if the background's RMS has by this factor. A probe's is 10.
GAIN_CHANGE = 3
# The sensor may be unplugged if under this share of the training's pulses came, where this many
# would have.
LEAST_RATE, FEWEST_EXPECTED = 0.05, 10
OWN_DATA = 0.8  # of the pulses

_NEW_NOISE = "Record the noise again while the equipment cannot discharge, and"
_UNPLUGGED = (
    "Check that the sensor is plugged in, and the probe and the unit. "
    "If the site has fallen quiet, use diagnose without a model."
)


_UNKNOWN_TRIGGER = Cause(
    "the model was trained on triggered pulses, whose trigger it does not know, "
    "so it cannot judge fixed windows",
    "Train it on a record, with a trigger.",
)


def changed_noise(scored: Scored) -> Cause | None:
    """Why flagged pulses cannot be taken for discharges, if they cannot."""
    tally, passing = scored.tally, scored.sample_scores > 0
    if 2 * tally.flagged > tally.live and _cut_unlike_training(scored):
        return _UNKNOWN_TRIGGER
    enough = passing.sum() >= FEWEST_PASSING
    shifted = enough and _score_shift(scored) > SCORE_SHIFT
    ratios = _background_ratios(scored, passing if enough else ~np.isnan(scored.sample_scores))
    if ratios is None:  # The model has no record of the background, so only the scores can tell.
        changed = shifted or (not enough and tally.live >= FEWEST_PASSING)
    else:
        chance = 1 + 3 / math.sqrt(passing.sum() if enough else len(passing))
        # Interference may ring before its peak, so the lead-ins of other pulses can be quieter.
        # The top band holds the instrument's own hiss, which only a change of set-up lowers.
        fall = 1 / (ratios if enough else ratios[:, -1]).min()
        changed = shifted or max(ratios.max(), fall) > BAND_CHANGE * chance
    if not (changed or _has_no_noise_left(scored)):
        return _lost_pulses(scored)
    share = tally.flagged / tally.live
    remedy = (
        "recalibrate the model" if share < 0.5 else "fit a new model: it is too far to recalibrate"
    )
    return Cause(
        f"the model flags {share:.0%} of the pulses: either the noise has changed since training, "
        "or discharges have joined it",
        "Do not train on this capture, which would teach the model any discharges in it. Record "
        "with a sync, whose pattern tells the two apart. If that shows no discharges, "
        f"{_NEW_NOISE.lower()} {remedy}.",
    )


def blind_spot(scored: Scored, pulses: Pulses) -> Cause | None:
    """Why the absence of flagged pulses proves nothing, if it does not."""
    model, tally = scored.model, scored.tally
    if _cut_unlike_training(scored):
        return _UNKNOWN_TRIGGER
    samples = scored.noise_samples
    searched = pulses.acquisition.searched if model.cutting_.trigger else 0
    rate = samples.pulse_rate if samples else None
    expected = searched * rate if rate else FEWEST_EXPECTED * bool(searched)
    if expected >= FEWEST_EXPECTED and tally.total < LEAST_RATE * expected:
        return Cause(
            f"only {tally.total:,} pulses reached the trigger, far fewer than in training",
            _UNPLUGGED,
        )
    if not samples or len(scored.sample) == 0:
        return None
    waveforms = np.asarray(scored.sample)
    if samples.share_seen(waveforms) > OWN_DATA:
        return Cause(
            "this capture is the model's own training data, all of which it takes for noise",
            "Scan another capture, or use diagnose without a model.",
        )
    if _same_unit(scored) and samples.background.sum(axis=1).all():
        powers = background(waveforms).sum(axis=1) / samples.background.sum(axis=1)
        gain = math.sqrt(powers[np.argmax(abs(np.log(np.maximum(powers, 1e-30))))])
        if not 1 / GAIN_CHANGE < gain < GAIN_CHANGE:
            return Cause(
                f"the noise has changed: its level is {gain:.2g} times that in training",
                "Check the sensor, the probe and the unit. If they are right, "
                f"{_NEW_NOISE.lower()} recalibrate the model.",
            )
    return _lost_pulses(scored)


def _score_shift(scored: Scored) -> float:
    """How far the passing scores have fallen, beyond what chance gives so few."""
    assert scored.model.noise_
    noise, passing = scored.model.noise_.scores, scored.sample_scores[scored.sample_scores > 0]
    shift = noise.landmark - quantile(passing, noise.landmark_share)
    return float(shift - 1 / math.sqrt(len(passing)))


def _same_unit(scored: Scored) -> bool:
    assert scored.noise_samples
    units = {
        scored.noise_samples.unit,
        unit_of(np.asarray(scored.sample), scored.sample.unit),
    }
    return len(units) == 1 or ("" in units and "counts" not in units)


def _background_ratios(scored: Scored, rows: np.ndarray) -> np.ndarray | None:
    """Each band's power over that in training. Between units, only the shape can be compared."""
    samples = scored.noise_samples
    if not samples or not samples.background.all() or not rows.any():
        return None
    ratios = np.maximum(background(np.asarray(scored.sample)[rows]) / samples.background, 1e-30)
    return ratios if _same_unit(scored) else ratios / median(ratios)


def _has_no_noise_left(scored: Scored) -> bool:
    """Whether the training noise was pulses, and they are gone. Discharges would add to them."""
    samples, tally = scored.noise_samples, scored.tally
    was_pulses = bool(samples and samples.busy_share > 0.5)
    return (
        was_pulses
        and tally.live >= 2 * FEWEST_PASSING
        and tally.flagged > (1 - LEAST_LEFT) * tally.live
    )


def _lost_pulses(scored: Scored) -> Cause | None:
    """Whether the windows hold hiss alone, where those in training held pulses."""
    samples = scored.noise_samples
    if not samples or samples.busy_share * len(scored.sample) < FEWEST_EXPECTED:
        return None
    if busy_share(np.asarray(scored.sample)) >= LEAST_RATE * samples.busy_share:
        return None
    return Cause("the signal holds hiss alone, where the training noise had pulses", _UNPLUGGED)


def _cut_unlike_training(scored: Scored) -> bool:
    """Whether the peaks lie anywhere in the windows, unlike those in training."""
    cutting = scored.model.cutting_
    return (
        cutting.trigger is None
        and bool(scored.sample.cutting and scored.sample.cutting.fixed_windows)
        and cutting.peak_place is not None
        and common_peak_place(scored.sample.sample % cutting.window, cutting.window) is None
    )
