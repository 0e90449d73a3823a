"""What is being measured, and how: the options of `cut`, `diagnose`, `Scanner` and `watch`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pdfast._arguments import number, thread_count
from pdfast._atomic import FilePath
from pdfast.data.cutting import Trigger, check_trigger
from pdfast.data.recording import check_layout, checked_rate

if TYPE_CHECKING:
    from pdfast.acquire.calibration import ChargeScale
    from pdfast.models.pattern_classifier import PatternClassifier
    from pdfast.models.protocol import PulseModel
    from pdfast.review.edits import Review

Channel = int | str
Channels = Channel | Sequence[Channel]

# The options that say how to read a file and find its pulses.
CUTTING = (
    "fs",
    "layout",
    "columns",
    "phases",
    "channel",
    "trigger",
    "window",
    "threads",
    "sync",
    "mains",
)


@dataclass(frozen=True, eq=False)
class Setup:
    """Checked options, with every file among them read. `diagnose` describes each one."""

    # Reading a file.
    fs: float | None = None
    layout: str | None = None
    columns: str | Sequence[str] | None = None
    phases: FilePath | None = None
    # Finding pulses.
    channel: Channels | None = None
    trigger: Trigger = "auto"
    window: int | None = None
    model: "PulseModel | None" = None
    threads: int | None = None
    # The voltage.
    sync: Any = None
    mains: float | None = None
    divider: float = 1
    phase_offset: Sequence[float] = (0,)  # one for all the channels, or one for each
    # Judging.
    pc_per_unit: "ChargeScale | None" = None
    limit_pc: float | None = None
    kinds: "PatternClassifier | None" = None
    review: "Review | None" = None
    # The report.
    asset: str = ""

    def __post_init__(self) -> None:
        check_layout(self.layout)
        check_trigger(self.trigger)
        if self.threads is not None:
            thread_count(self.threads)
        if isinstance(self.window, str) and self.window != "auto":
            raise ValueError(f"window must be a number of samples or 'auto', not {self.window!r}")
        if not isinstance(self.asset, str):
            raise ValueError(f"asset must be text, not {self.asset!r}")
        offsets = np.ravel(np.asarray(self.phase_offset, object)).tolist()
        checked = {
            "fs": checked_rate(self.fs),
            "window": None if isinstance(self.window, str) else self.window,
            "mains": None if self.mains is None else number(self.mains, "mains, in hertz,", 0, 1e4),
            "divider": number(self.divider, "divider"),
            "phase_offset": tuple(number(one, "phase_offset", -721, 721) for one in offsets),
            "limit_pc": None if self.limit_pc is None else number(self.limit_pc, "limit_pc"),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def phase_offsets(self, channels: int) -> Sequence[float]:
        """One for each of this many channels."""
        if len(self.phase_offset) not in (1, channels):
            raise ValueError(
                f"phase_offset has {len(self.phase_offset)} values, and there are {channels} "
                "channels to judge: give one for all, or one for each"
            )
        return list(self.phase_offset) * (channels // len(self.phase_offset))
