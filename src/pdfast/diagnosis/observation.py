"""All that is known of one channel before it is judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.data.pulses import Floats, Pulses
from pdfast.diagnosis.health import Health
from pdfast.diagnosis.tally import Tally
from pdfast.models.noise_reference import NoiseSamples
from pdfast.models.protocol import PulseModel


@dataclass(frozen=True, eq=False)
class Scored:
    """What a model made of a capture.

    A model of fixed windows scores every window, and the observation's pulses are those that the
    automatic trigger finds among them. For any other model, windows and pulses are the same.
    """

    model: PulseModel
    tally: Tally  # of every window
    sample: Pulses  # of the windows, evenly spread
    sample_scores: Floats
    # One entry for each of the observation's pulses. A stream keeps more than an even share of
    # those that are flagged; `even` marks the even share.
    scores: Floats
    labels: NDArray[np.intp]
    even: NDArray[np.bool_]
    fixed_windows: bool

    @property
    def noise_samples(self) -> NoiseSamples | None:
        """What the training noise was like, if the model knows."""
        return self.model.noise_.samples if self.model.noise_ else None

    def tally_of(self, pulses: Pulses, rows: NDArray[np.bool_]) -> Tally:
        """Of some of the observation's pulses."""
        rows, tally = rows & self.even, Tally(self.model)
        tally.add(int(rows.sum()), self.scores[rows], self.labels[rows], pulses.clipped[rows])
        return tally


@dataclass(frozen=True, eq=False)
class Observation:
    pulses: Pulses
    health: Health
    scored: Scored | None = None
    window_events: NDArray[Any] | None = None  # of fixed windows
