"""The pulses and the measurements of a whole recording, or of pulses that are already cut."""

import math
from dataclasses import replace

import numpy as np

from pdfast._quantiles import quantile
from pdfast.acquire import frames, shapes
from pdfast.acquire.acquirer import Acquirer
from pdfast.acquire.calibration import band_of
from pdfast.acquire.channels import named_indices, other_indices, signals_of, trained_indices
from pdfast.acquire.charges import charges_of, waveform_readings
from pdfast.acquire.coverage import Observation, Trace
from pdfast.acquire.cutting import as_given, cutting_for
from pdfast.acquire.health import (
    doubt_about,
    faults_of,
    health_of_pulses,
    over_range_share,
    unread_signals,
)
from pdfast.acquire.inputs import (
    channel_samples,
    duration,
    frame_starts,
    frames_as_pulses,
    kernel_samples,
    require_finite,
    with_over_range,
)
from pdfast.acquire.measurement import Examples, Measurement
from pdfast.acquire.meter import Band, Readings
from pdfast.acquire.mirror import mirror_figures
from pdfast.acquire.roles import Role, roles_for
from pdfast.acquire.signal import Purpose
from pdfast.acquire.sync import FollowedSync, Voltage, voltage_for
from pdfast.acquire.traces import Traces
from pdfast.acquire.windows import window_pulses, windows_of, with_clipping
from pdfast.data.cutting import Cutting, common_peak_place
from pdfast.data.measures import figures_of
from pdfast.data.pulses import Pulses
from pdfast.data.recording import Recording
from pdfast.models.scores import assess, scored_pulses
from pdfast.setup import Setup

_FEWEST_FOR_A_FLOOR = 4  # Fewer pulses do not show how small a one would have been listed.


def measurements_of(content: Recording | Pulses, setup: Setup) -> list[Measurement]:
    """One for each signal that is to be judged."""
    measurements = _measurements(content, setup)
    if isinstance(content, Pulses) or not content.left_out:
        return measurements
    fault = {} if setup.channel is not None or setup.loops else unread_signals(content)
    return [
        replace(
            one,
            pulses=one.pulses.acquired(left_out=content.left_out),
            observation=replace(one.observation, faults=one.observation.faults | fault),
        )
        for one in measurements
    ]


def _measurements(content: Recording | Pulses, setup: Setup) -> list[Measurement]:
    if isinstance(content, Pulses):
        pulses = _suited(as_given(content, setup), setup)
        named = Cutting(1, pulses.fs, unit=pulses.unit, channels=pulses.acquisition.channels)
        dtype = None if pulses.waveforms is None else pulses.waveforms.dtype
        return [_of_pulses(pulses, setup, roles_for(setup, None, {(0,): named}, dtype)[0])]
    if model := setup.model:
        model.cutting_.require_rate(content.fs)
        content = replace(content, fs=content.fs or model.cutting_.fs)
    signals, voltage = signals_of(content, setup)
    cuttings = {indices: cutting_for(content, indices, setup) for indices in signals}
    roles = roles_for(setup, content, cuttings, content.samples.dtype)
    if all(cutting.window == cutting.frame_length for cutting in cuttings.values()):
        sync = _usable(voltage.followed() if voltage else None)
        cut = {
            indices: _untriggered(content, indices, cutting, sync)
            for indices, cutting in cuttings.items()
        }
        is_triggered = any(
            common_peak_place(p.sample, p.shape[-1]) is not None for p in cut.values()
        )
        if model or is_triggered or not frames.follow_mains(content, setup.mains):
            return [
                _of_pulses(pulses, setup, role, content, indices, sync)
                for (indices, pulses), role in zip(cut.items(), roles, strict=True)
            ]
        # The mains triggered them, so they are short records.
        cuttings = {i: replace(c, trigger=setup.trigger, peak_place=0) for i, c in cuttings.items()}

    acquirer = Acquirer(content, cuttings, voltage, setup, Purpose(roles=roles))
    acquirer.feed_recording()
    take = acquirer.take()
    if _has_edges_instead(take.sync, voltage, setup):
        return _measurements(content, replace(setup, voltage="impulse"))
    _usable(take.sync)
    return take.measurements()


def _has_edges_instead(sync: FollowedSync | None, voltage: Voltage | None, setup: Setup) -> bool:
    """Whether a sync of no given kind, which shows no cycles and no level, shows impulses."""
    if setup.voltage or not (voltage and sync and sync.fault and sync.kind == "ac"):
        return False
    edges = replace(voltage, kind="impulse").followed().edges
    return edges is not None and edges.is_switched


def pulses_of(
    content: Recording | Pulses, setup: Setup, band: Band | None = None
) -> tuple[Pulses, Readings | str]:
    """The pulses of one channel or of two loops and, with a band, the meter's reading."""
    if isinstance(content, Pulses):
        pulses = as_given(content, setup)
        return pulses, waveform_readings(pulses, band)
    voltage = voltage_for(content, setup.sync)
    taken, model = voltage.index if voltage else None, setup.model
    if setup.channel is not None:
        indices = named_indices(content, setup.channel, taken)
    elif model:
        indices = trained_indices(content, model.cutting_.channels, model.channel_count, taken)
    else:
        indices = other_indices(content, taken)[:1]
    if len(indices) > 2:
        raise ValueError(f"give one channel, or two for two loops, not {setup.channel!r}")
    cutting = cutting_for(content, indices, setup)
    content = replace(content, fs=cutting.fs)
    if cutting.trigger is None or cutting.window == cutting.frame_length:
        if sync := voltage.followed() if voltage else None:
            sync.require_followed()
        pulses = _untriggered(content, indices, cutting, sync)
        return pulses, waveform_readings(pulses, band)
    purpose = Purpose(is_judged=False, band=band)
    acquirer = Acquirer(content, {indices: cutting}, voltage, replace(setup, model=None), purpose)
    acquirer.feed_recording()
    if sync := (take := acquirer.take()).sync:
        sync.require_followed()
    found = take.found(0)
    return found.pulses, found.readings


def _usable(sync: FollowedSync | None) -> FollowedSync | None:
    """Only an alternating voltage has to have cycles."""
    if sync and sync.kind == "ac":
        sync.require_followed()
    return sync


def _untriggered(
    recording: Recording, indices: tuple[int, ...], cutting: Cutting, sync: FollowedSync | None
) -> Pulses:
    """Each frame as one pulse, or else consecutive windows."""
    if cutting.frame_length == cutting.window:
        pulses = frames_as_pulses(recording, indices).with_(cutting=cutting)
    else:
        samples = kernel_samples(channel_samples(recording.samples, indices))
        require_finite(samples, "the signal")
        waveforms = windows_of(samples, cutting.window)
        frame, number = np.divmod(np.arange(len(waveforms)), len(waveforms) // len(samples))
        pulses = with_clipping(window_pulses(waveforms, frame, number * cutting.window, cutting))
        pulses = pulses.with_(time_s=pulses.time_s + frame_starts(recording)[frame]).acquired(
            date=recording.date, duration_s=duration(recording), searched=samples[:, 0].size
        )
    return with_over_range(sync.synchronised(pulses) if sync else pulses, recording, indices)


def _of_pulses(
    pulses: Pulses,
    setup: Setup,
    role: Role,
    recording: Recording | None = None,
    indices: tuple[int, ...] = (),
    sync: FollowedSync | None = None,
) -> Measurement:
    """Of pulses that are already cut, which may be the frames of a recording."""
    model, waveforms, cutting = setup.model, pulses.waveforms, pulses.cutting
    figures, kept, scored = {}, Examples(waveforms), None
    if waveforms is not None:
        is_searched = pulses.acquisition.searched and cutting and cutting.trigger
        place = cutting.peak_place or 0 if cutting else 0
        neighbours = (
            shapes.neighbours_of(pulses.frame, pulses.sample, place) if is_searched else None
        )
        figures = figures_of(waveforms)
        taps = shapes.background_filter(waveforms)
        figures |= mirror_figures(waveforms, taps) if setup.loops and not model else {}
        figures["shape"] = shapes.shapes(waveforms, taps, neighbours)
    if model:
        sample = kept.spread_rows(len(pulses))
        scored = scored_pulses(model, pulses, *assess(model, pulses), sample, pulses[sample])
    charges = charges_of(pulses, role.scale, waveform_readings(pulses, band_of(role.scale)))

    over_range = over_range_share(recording, indices) if recording else math.nan
    health, sizes = health_of_pulses(pulses, over_range), abs(pulses.height[pulses.height != 0])
    is_gated = bool(recording and frames.follow_mains(recording, setup.mains))
    # The smallest pulses show what their trigger takes.
    sensitivity = pulses.acquisition.floor or (
        quantile(sizes, 0.01) if len(sizes) >= _FEWEST_FOR_A_FLOOR else math.nan
    )
    observed = {}
    if sync and recording:
        observed = sync.observed(
            frame_starts(recording), recording.samples.shape[2] / (recording.fs or 1)
        )
    observation = Observation(
        health,
        faults_of(health, doubt_about(recording, pulses, over_range) if recording else None),
        sensitivity=sensitivity,
        recorded=frames.recorded_with(pulses),
        unrecorded_under=sensitivity,
        is_continuous=not is_gated,
        **observed,
        meter=Trace() if isinstance(charges, str) else charges.meter,
    )
    ticks = frames.ticks_of(recording) if recording and is_gated else None
    busy_s, traces = (
        np.zeros((2, len(pulses))),
        Traces.of_windows(role.cable, pulses) if role.cable else None,
    )
    return role.given_to(
        Measurement(
            pulses, figures, kept, busy_s, observation, ticks, charges, scored, traces=traces
        )
    )


def _suited(pulses: Pulses, setup: Setup) -> Pulses:
    """Refuses pulses that were not cut as the model's training pulses were."""
    if setup.loops and (pulses.waveforms is None or pulses.ndim != 3):
        raise ValueError("loops takes the waveforms of two channels, and these pulses have none")
    if (model := setup.model) is None:
        return pulses
    if pulses.cutting is None or pulses.waveforms is None:
        raise ValueError("a model scores waveforms, and these pulses have none: use diagnose alone")
    if (loops := pulses.waveforms.ndim - 1) != model.channel_count:
        raise ValueError(f"this model takes {model.channel_count} channel(s), not {loops}")
    model.cutting_.require_like(pulses.cutting)
    if setup.channel is None and (names := pulses.cutting.channels):
        stand_in = Recording(np.zeros((1, len(names), 1)), channels=names)
        trained_indices(stand_in, model.cutting_.channels, loops, None)
    return pulses
