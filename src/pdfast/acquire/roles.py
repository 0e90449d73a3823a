"""What a set-up says of each signal: its calibration, cable and position, or that it is a gate."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pdfast.acquire.cable import Cable, cable_for
from pdfast.acquire.calibration import Calibration, Scale, scales_for
from pdfast.acquire.channels import gate_indices
from pdfast.acquire.measurement import Measurement
from pdfast.data.cutting import Cutting
from pdfast.data.recording import Recording
from pdfast.setup import Setup


class Role(NamedTuple):
    scale: Scale = None
    cable: Cable | None = None
    is_gate: bool = False
    position_m: float = math.nan

    def given_to(self, measurement: Measurement) -> Measurement:
        return replace(measurement, is_gate=self.is_gate, position_m=self.position_m)


def roles_for(
    setup: Setup,
    recording: Recording | None,
    cuttings: Mapping[tuple[int, ...], Cutting],
    dtype: np.dtype[Any] | None,
) -> list[Role]:
    """One for each signal, with the gates last. Refuses what does not fit the samples."""
    if recording is None and (setup.gate is not None or setup.sensors_m):
        raise ValueError("gate and sensors_m take several channels, and the source holds pulses")
    gates = gate_indices(recording, setup) if recording else ()
    positions = (
        _positions(setup, recording, {indices[0] for indices in cuttings}) if recording else {}
    )
    names = [
        ", ".join(own.channels) for indices, own in cuttings.items() if indices[0] not in gates
    ]
    scales, roles = scales_for(setup.pc_per_unit, names), []
    for number, (indices, cutting) in enumerate(cuttings.items()):
        role = Role(is_gate=number >= len(scales), position_m=positions.get(indices[0], math.nan))
        if not role.is_gate:
            if isinstance(scale := scales[number], Calibration):
                scale.require_fit(cutting.fs, cutting.unit, dtype)
            role = role._replace(scale=scale, cable=cable_for(setup, scale, cutting.fs))
        roles.append(role)
    return roles


def _positions(setup: Setup, recording: Recording, judged: set[int]) -> dict[int, float]:
    positions = {}
    for channel, metres in (setup.sensors_m or {}).items():
        try:
            index = recording.channel_index(channel)
        except ValueError as error:
            raise ValueError(f"in sensors_m, {error}") from None
        if index not in judged or index in positions:
            why = "twice" if index in positions else "which is not judged"
            raise ValueError(f"sensors_m names channel {recording.channels[index]}, {why}")
        positions[index] = metres
    if positions and not recording.fs:
        raise ValueError("sensors_m needs the sample rate (--fs)")
    return positions
