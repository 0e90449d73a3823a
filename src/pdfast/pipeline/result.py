"""What `diagnose` gives: plain values, and the events as an array."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast._releasing import unmapped
from pdfast.acquire.cable import Cable
from pdfast.acquire.calibration import Scale
from pdfast.acquire.coverage import Coverage
from pdfast.acquire.health import Health
from pdfast.data.cutting import Cutting
from pdfast.data.events import joined_by_channel
from pdfast.data.pulses import Pulses
from pdfast.decide.acceptance import Acceptance, gravest_test
from pdfast.decide.judgement import NATURES
from pdfast.decide.kinds import gravity_of_kind
from pdfast.decide.source import Source
from pdfast.decide.verdict import Verdict, gravity
from pdfast.io.units import in_volts
from pdfast.measure.model_evidence import ModelEvidence
from pdfast.review.record import Reviewed

_TELLING_PULSES = 16  # Two captures may share the heights of fewer, so the samples count too.


class Impulses(NamedTuple):
    """Each edge's peak voltage, and 1 if it carries a discharge; each pulse's time after one."""

    peak_v: Floats
    carries: Floats
    after_s: Floats


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """A capture's pulses, their sources, and the verdict.

    Attributes:
        pulses: those that the trigger found. With a model of fixed windows, the automatic one.
        sources: discharges first, then unclear sources, then interference; each by size.
        verdict: of several channels, the gravest.
        watch: how well the signal was watched; of several channels, that of the verdict's.
        model_evidence: what a model's scores show, or None.
        acceptance: the outcome of a test against `limit_pc`, or None.
        inception_v, extinction_v: the RMS test voltage at which discharges start and stop: the
            lowest of any source, or NaN.
        sizes, unit: each pulse's charge in "pC" or, with none, its height in the samples' unit.
            Several channels are brought to the verdict's unit; if they cannot be, it is "".
        calibration: the Calibration or the plain number that gave the charges, or None.
        no_charge: why a calibration gave none, or "".
        strongest_flagged: up to four of the largest pulses or windows that a model flagged.
        review: what a review did, and what pdfast alone had said; or None.
        asset: the set-up's name for the equipment, or "".
        particulars: the set-up's `customer`, `serial_number` and `standard`.
        cable: with `cable_m`, its `length_m`, `joints_m` and `wave_speed`.
        impulses: under impulses, what their edges carry; of several channels, see each.
    """

    pulses: Pulses
    sources: tuple[Source, ...]
    verdict: Verdict
    acceptance: Acceptance | None = field(repr=False)
    inception_v: float = field(repr=False)
    extinction_v: float = field(repr=False)
    watch: Coverage = field(repr=False)
    model_evidence: ModelEvidence | None = field(repr=False)
    sizes: Floats = field(repr=False)
    unit: str
    calibration: Scale = field(repr=False)
    no_charge: str = field(repr=False)
    strongest_flagged: Pulses | None = field(repr=False)
    table: NDArray[Any] = field(repr=False)  # the events, as a plain array
    asset: str = field(default="", repr=False)
    impulses: Impulses | None = field(default=None, repr=False)
    cable: Cable | None = field(default=None, repr=False)
    particulars: Mapping[str, str] = field(default_factory=dict, repr=False)
    parts: tuple["Diagnosis", ...] = field(default=(), repr=False)
    review: Reviewed | None = field(default=None, repr=False)
    _reviewed_id: str = field(default="", repr=False)

    @property
    def capture_id(self) -> str:
        """Eight characters for these pulses in pdfast's own sources, to tie a review to them."""
        if self._reviewed_id:
            return self._reviewed_id
        digest = hashlib.sha256(self.pulses.amplitude.astype("<f8").tobytes())
        for source in sorted(self.sources, key=lambda source: source.number):
            digest.update(source.rows.astype("<i8").tobytes())
        if len(self.pulses) < _TELLING_PULSES:
            marks = [(p.watch.fingerprint, p.pulses.acquisition.searched) for p in self.channels]
            digest.update(repr((marks, self.pulses.acquisition.date)).encode())
        return digest.hexdigest()[:8]

    @property
    def health(self) -> Health:
        """The state of the signal."""
        return self.watch.health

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

    def in_memory(self) -> "Diagnosis":
        """The same, with no view of a mapped file, which would keep that file locked on Windows."""
        waveforms, parts = self.pulses.waveforms, tuple(part.in_memory() for part in self.parts)
        pulses = self.pulses.with_(waveforms=None if waveforms is None else unmapped(waveforms))
        return replace(self, pulses=pulses, parts=parts)

    def later_by(self, samples: int, seconds: float) -> "Diagnosis":
        """The same, of samples that lie this far into a stream."""
        if samples == 0:
            return self

        def later(pulses: Pulses) -> Pulses:
            sample = pulses.sample + samples
            return pulses.with_(sample=sample, time_s=sample / (pulses.fs or math.nan))

        table = self.table.copy()
        table["sample"] += samples
        table["time_s"] = table["sample"] / (self.pulses.fs or math.nan)
        return replace(
            self,
            pulses=later(self.pulses),
            sources=tuple(replace(s, examples=later(s.examples)) for s in self.sources),
            strongest_flagged=None
            if self.strongest_flagged is None
            else later(self.strongest_flagged),
            acceptance=self.acceptance and self.acceptance.later_by(seconds),
            watch=self.watch.later_by(seconds),
            table=table,
            parts=tuple(part.later_by(samples, seconds) for part in self.parts),
        )

    def without_waveforms(self) -> "Diagnosis":
        """A much smaller one, which keeps the sources' examples and so can still be reported."""
        parts = tuple(part.without_waveforms() for part in self.parts)
        return replace(self, pulses=self.pulses.with_(waveforms=None), parts=parts)


def gravest_part(parts: Sequence[Diagnosis], places: Sequence[str] = ()) -> Diagnosis:
    """By verdict and then by kind, with the gravest outcome of any test among them.

    Of parts that are all clear, it is the least sensitive: only its sensitivity holds for all.
    """

    def gravest_first(part: Diagnosis) -> tuple[int, float, float]:
        kinds = [gravity_of_kind(source.kind) for source in part.sources if source.nature == "pd"]
        unseen = np.nan_to_num(part.verdict.sensitivity) * (part.verdict.outcome == "clear")
        return gravity(part.verdict), min(kinds, default=math.inf), -unseen

    tests = [part.acceptance for part in parts if part.acceptance]
    test = gravest_test(tests, places) if tests else None
    return replace(min(parts, key=gravest_first), acceptance=test)


def combined(parts: list[Diagnosis]) -> Diagnosis:
    """Several channels as one: their pulses in turn, and the gravest verdict."""
    if len(parts) == 1:
        return parts[0]

    def order(source: Source) -> int:
        return NATURES.index(source.nature)

    gravest = gravest_part(parts, [f"on channel {part.channel}" for part in parts])
    starts = np.cumsum([0, *(len(part.pulses) for part in parts)])
    sources = [
        replace(source, rows=source.rows + start)
        for part, start in zip(parts, starts, strict=False)
        for source in part.sources
    ]
    # Each channel's pulses have chosen their own window, so the shorter ones are drawn out.
    cuttings = [part.pulses.cutting for part in parts if part.pulses.cutting]
    widest = max(cuttings, key=lambda cutting: cutting.window)
    has_waveforms = all(part.pulses.waveforms is not None for part in parts)
    gains, unit = _to_one_unit([part.pulses.unit for part in parts], gravest.pulses.unit)
    alike = [
        _scaled(_drawn_out(part.pulses, replace(widest, unit=unit), has_waveforms), gain)
        for part, gain in zip(parts, gains, strict=True)
    ]
    size_gains, size_unit = _to_one_unit([part.unit for part in parts], gravest.unit)
    names = [part.channel for part in parts]
    pulses = Pulses.joined(alike).with_(acquisition=gravest.pulses.acquisition)
    verdict = gravest.verdict
    # A channel whose discharges have no known voltage could have the lowest.
    active = [part for part in parts if any(s.nature == "pd" for s in part.sources)] or parts
    return replace(
        gravest,
        inception_v=float(np.min([part.inception_v for part in active])),
        extinction_v=float(np.min([part.extinction_v for part in active])),
        sizes=np.concatenate([p.sizes * gain for p, gain in zip(parts, size_gains, strict=True)]),
        unit=size_unit,
        pulses=pulses.with_(unit=unit).acquired(channels=tuple(names)),
        sources=tuple(sorted(sources, key=order)),
        verdict=replace(verdict, reason=f"on channel {verdict.channel}, {verdict.reason}"),
        table=joined_by_channel([part.table for part in parts], names),
        parts=tuple(parts),
        impulses=None,
    )


def _to_one_unit(units: Sequence[str], wanted: str) -> tuple[list[float], str]:
    """The factors that bring these units to that one; or no unit, if any cannot be brought."""
    gains = [
        1 if unit == wanted else (in_volts(unit) or math.nan) / (in_volts(wanted) or math.nan)
        for unit in units
    ]
    return ([1] * len(units), "") if np.isnan(gains).any() else (gains, wanted)


def _scaled(pulses: Pulses, gain: float) -> Pulses:
    if gain == 1:
        return pulses
    names = ("waveforms",) * (pulses.waveforms is not None) + ("amplitude", "baseline", "height")
    return pulses.with_(**{name: gain * getattr(pulses, name) for name in names})


def _drawn_out(pulses: Pulses, cutting: Cutting, has_waveforms: bool) -> Pulses:
    """In a wider window, by repeating each waveform's first and last samples."""
    if not has_waveforms:
        return pulses.with_(waveforms=None, cutting=cutting)
    missing = cutting.window - pulses.shape[-1]
    widths = [(0, 0)] * (pulses.ndim - 1) + [(missing // 4, missing - missing // 4)]
    return pulses.with_(waveforms=np.pad(np.asarray(pulses), widths, "edge"), cutting=cutting)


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
        voltage_v, charge_pc: the RMS of the test voltage; and the charge, with the height's sign.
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
