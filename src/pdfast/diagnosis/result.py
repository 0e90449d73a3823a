"""What `diagnose` gives: plain values, and the events as an array."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.data.pulses import Pulses
from pdfast.diagnosis.health import Health
from pdfast.diagnosis.magnitudes import Magnitudes
from pdfast.diagnosis.nature import Nature
from pdfast.diagnosis.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Source:
    """Pulses of one shape, and what their pattern shows.

    Attributes:
        number: from 1, as in the report and in the events' `source` column.
        rows: its pulses, as indices into the diagnosis's `pulses`.
        nature: "pd", "interference" or "unclear".
        kind: for a discharge "corona", "floating", "insulation", or a trained kind; else None.
        reasons: for the nature, as short phrases.
        magnitudes: its sizes and rates.
        channel: the name of the channel on which it is largest.
        also_on: the other channels that show the same pulses.
        is_new: whether a model flags most of its pulses; None without a model.
        examples: up to 300 of its pulses, evenly spread, with their waveforms.
    """

    number: int
    rows: NDArray[np.intp] = field(repr=False)
    nature: Nature
    kind: str | None
    reasons: tuple[str, ...]
    magnitudes: Magnitudes = field(repr=False)
    channel: str
    also_on: tuple[str, ...]
    is_new: bool | None
    examples: Pulses = field(repr=False)


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """A capture's pulses, their sources, and the verdict.

    Attributes:
        pulses: those that the trigger found. With a model of fixed windows, the automatic one.
        sources: discharges first, then unclear sources, then interference; each by size.
        verdict: of several channels, the gravest.
        health: the state of the signal; of several channels, that of the verdict's.
        scale, unit: a height times `scale` is in `unit`, as the magnitudes are.
        strongest_flagged: up to four of the largest pulses or windows that a model flagged.
    """

    pulses: Pulses
    sources: tuple[Source, ...]
    verdict: Verdict
    health: Health = field(repr=False)
    scale: float
    unit: str
    strongest_flagged: Pulses | None = field(repr=False)
    table: NDArray[Any] = field(repr=False)  # the events, as a plain array
    parts: tuple["Diagnosis", ...] = field(default=(), repr=False)

    @property
    def channel(self) -> str:
        """The name of the channel that the verdict is on."""
        return self.verdict.channel

    @property
    def channels(self) -> tuple["Diagnosis", ...]:
        """A diagnosis of each channel on its own."""
        return self.parts or (self,)

    @property
    def events(self) -> "Events":
        """One row for each pulse or, with a model of fixed windows, for each window."""
        events = self.table.view(Events)
        events.diagnosis = self
        return events

    def without_waveforms(self) -> "Diagnosis":
        """A much smaller one, which keeps the sources' examples and so can still be reported."""
        parts = tuple(part.without_waveforms() for part in self.parts)
        return replace(self, pulses=self.pulses.with_(waveforms=None), parts=parts)


class Events(np.ndarray):
    """A structured array: `events["label"]` is a column, and `pandas.DataFrame(events)` a table.

    `.diagnosis` and `.verdict` are those of the whole capture that the rows came from, in a copy
    or a slice too. A Scanner's events have neither: ask the Scanner.

    Columns, NaN where unknown:
        time_s, phase_deg: of the pulse's peak.
        amplitude, baseline, height: the sample at the peak, as recorded; the level without the
            pulse; and the distance between them, with the sign of the first lobe.
        score: the model's; above 0 means noise.
        label: "pd", "noise", "flat" or a trained class; without a model, its source's nature.
        frame, sample: where the peak lies in the recording.
        source: the number of its source, or 0 if it has none.
        channel: only if there are several, the name of its own.
    """

    diagnosis: Diagnosis | None

    @property
    def verdict(self) -> Verdict:
        if self.diagnosis is None:
            raise AttributeError("a stream's events have no verdict: use Scanner.verdict")
        return self.diagnosis.verdict

    def __array_finalize__(self, origin: Any) -> None:
        self.diagnosis = getattr(origin, "diagnosis", None)

    def __getitem__(self, key: Any) -> Any:
        item = super().__getitem__(key)
        return np.asarray(item) if isinstance(key, str) else item

    def __reduce__(self) -> tuple[Any, ...]:
        return np.ndarray.view, (np.asarray(self), Events), vars(self)

    def __setstate__(self, attributes: Any) -> None:
        vars(self).update(attributes)
