"""A model's scores of a capture."""

from dataclasses import dataclass

import numpy as np

from pdfast._arrays import Floats, Indices
from pdfast._progress import report
from pdfast.data.pulses import Pulses
from pdfast.models.noise_reference import NoiseSamples
from pdfast.models.protocol import PulseModel
from pdfast.models.tally import Tally

SAMPLE = 4096  # windows, that stand for the capture's noise
_BATCH_SAMPLES = 2**21  # that are scored between two reports of progress


@dataclass(frozen=True, eq=False)
class Scored:
    """The scores of a model's windows, and of the capture's pulses.

    The two are the same unless the model has fixed windows. The automatic trigger then finds the
    pulses.
    """

    model: PulseModel
    tally: Tally  # of every window
    sample: Pulses  # of the windows, evenly spread
    sample_scores: Floats
    scores: Floats  # one for each of the capture's pulses
    labels: Indices

    @property
    def noise_samples(self) -> NoiseSamples | None:
        """The statistics of the training noise, or None if the model has none."""
        return self.model.noise_.samples if self.model.noise_ else None

    def tally_of(self, pulses: Pulses, rows: Indices) -> Tally:
        """Count the low scores among these rows of the capture's pulses."""
        tally = Tally(self.model)
        tally.add(len(rows), self.scores[rows], self.labels[rows], pulses.clipped[rows])
        return tally


def scored_pulses(
    model: PulseModel,
    pulses: Pulses,
    scores: Floats,
    labels: Indices,
    rows: Indices,
    sample: Pulses,
) -> Scored:
    """Gather the scores where the pulses are the model's windows. `sample` is their `rows`."""
    tally = Tally(model)
    tally.add(len(pulses), scores, labels, pulses.clipped)
    return Scored(model, tally, sample, scores[rows], scores, labels)


def assess(model: PulseModel, pulses: Pulses) -> tuple[Floats, Indices]:
    """Each pulse's score, and its label as an index into the model's names."""
    waveforms = np.asarray(pulses)
    scores, labels = np.empty(len(pulses)), np.empty(len(pulses), np.intp)
    step = _BATCH_SAMPLES // waveforms.shape[-1]
    for start in range(0, len(pulses), step):
        rows = slice(start, start + step)
        scores[rows], labels[rows] = model.assess(waveforms[rows])
        report(min(start + step, len(pulses)) / len(pulses))
    return scores, labels
