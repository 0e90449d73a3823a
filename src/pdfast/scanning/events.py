"""Events: one row for each pulse of a scan."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.pulses import AnnotatedArray
from pdfast.verdict import Verdict

FLAT = "flat"


@dataclass(frozen=True, eq=False)
class Capture:
    """What was scanned."""

    fs: float | None
    duration_s: float | None  # the time for which the signal was watched
    channels: tuple[str, ...]
    unit: str
    strongest: NDArray[np.intp]  # the rows of the largest discharges, the largest first
    strongest_pulses: NDArray[Any]  # their samples


class Events(AnnotatedArray):
    """A structured array: `events["label"]` is a column, and `pandas.DataFrame(events)` a table.

    What `scan` returns also has `.verdict` and `.capture`. A slice of it has neither.

    Columns, NaN where unknown:
        time_s, phase_deg, amplitude: of the pulse's peak; the amplitude is the sample as recorded.
        score: above 0 means noise.
        label: "pd", "noise", "flat", or a trained class.
        baseline: the level that the signal has without the pulse.
        frame, sample: where the peak lies in the recording.
    """

    verdict: Verdict
    capture: Capture

    def __getitem__(self, key: Any) -> Any:
        item = super().__getitem__(key)
        return np.asarray(item) if isinstance(key, str) else item


def blank_events(count: int, label_type: np.dtype[Any]) -> NDArray[Any]:
    floats = [(name, "f8") for name in ("time_s", "phase_deg", "amplitude", "score")]
    places = [("baseline", "f8"), ("frame", "i8"), ("sample", "i8")]
    return np.empty(count, [*floats, ("label", np.promote_types(label_type, "U4")), *places])


def joined(parts: list[NDArray[Any]]) -> NDArray[Any]:
    if len(parts) == 1:
        return parts[0]
    # As bytes: NumPy copies a structured array field by field, five times as slowly.
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def heights(events: NDArray[Any]) -> NDArray[np.float64]:
    """Signed amplitudes above the baseline."""
    return events["amplitude"] - events["baseline"]


def is_discharge(events: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each label is neither noise nor flat, which the sign of its score always shows."""
    return events["score"] <= 0
