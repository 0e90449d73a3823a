"""Events, Pulses or a Diagnosis, as the points of a pattern."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast.data.pulses import TRUE_PHASES, Pulses
from pdfast.pipeline.result import Diagnosis
from pdfast.plots.style import Group, label_colours, source_colours


@dataclass(frozen=True, eq=False)
class Cloud:
    x: Floats  # each pulse's phase or time
    height: Floats
    unit: str
    groups: list[Group] | None  # None for pulses of one kind, which are coloured by density
    has_true_phases: bool


def cloud_of(data: Any, x: str, source: int | None, colours: Mapping[str, str] | None) -> Cloud:
    """`x` names a column."""
    if isinstance(data, Diagnosis):
        return _of_diagnosis(data, x, source)
    if source is not None:
        raise ValueError("source= needs a Diagnosis: for events, give its .diagnosis")
    if isinstance(data, Pulses):
        return Cloud(getattr(data, x), data.height, data.unit, None, _has_true_phases(data))
    names = getattr(getattr(data, "dtype", None), "names", None) or list(data)
    if "height" in names:
        height = np.asarray(data["height"], float)
    else:
        baseline = np.asarray(data["baseline"], float) if "baseline" in names else 0
        height = np.asarray(data["amplitude"], float) - np.nan_to_num(baseline)
    groups = groups_by_label(np.asarray(data["label"], str), colours) if "label" in names else None
    pulses = _pulses_behind(data)
    # A plain table does not say where its phases came from, so they are trusted.
    true_phases = pulses is None or _has_true_phases(pulses)
    return Cloud(np.asarray(data[x], float), height, unit_of(data), groups, true_phases)


def groups_by_label(
    labels: NDArray[np.str_],
    colours: Mapping[str, str] | None,
    among: NDArray[np.bool_] | bool = True,
) -> list[Group]:
    colours = colours or label_colours(np.unique(labels).tolist())
    groups = [Group(name, colour, among & (labels == name)) for name, colour in colours.items()]
    return [group for group in groups if group.rows.any()]


def unit_of(events: Any) -> str:
    pulses = _pulses_behind(events)
    return "" if pulses is None else pulses.unit


def _pulses_behind(events: Any) -> Pulses | None:
    diagnosis = getattr(events, "diagnosis", None)
    return diagnosis.pulses if isinstance(diagnosis, Diagnosis) else None


def _has_true_phases(pulses: Pulses) -> bool:
    return pulses.acquisition.phase_from in TRUE_PHASES


def _of_diagnosis(diagnosis: Diagnosis, x: str, number: int | None) -> Cloud:
    pulses, sources = diagnosis.pulses, {source.number: source for source in diagnosis.sources}
    values, height = getattr(pulses, x), diagnosis.sizes
    if number is None:
        # In reverse, so that discharges lie on top of interference.
        colours = reversed(source_colours(diagnosis.sources).items())
        groups = [Group(f"source {n}", colour, sources[n].rows) for n, colour in colours]
        return Cloud(values, height, diagnosis.unit, groups, _has_true_phases(pulses))
    if number not in sources:
        raise ValueError(f"source must be one of the numbers {sorted(sources)}, not {number!r}")
    rows = sources[number].rows
    return Cloud(values[rows], height[rows], diagnosis.unit, None, _has_true_phases(pulses))
