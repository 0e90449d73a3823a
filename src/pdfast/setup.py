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
    from pdfast.acquire.calibration import Scales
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

# What a certificate says of the object beside its name, and the title of each.
PARTICULARS = {"customer": "Customer", "serial_number": "Serial number", "standard": "Standard"}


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
    pc_per_unit: "Scales" = None
    kinds: "PatternClassifier | None" = None
    review: "Review | None" = None
    # A test.
    limit_pc: float | None = None
    test_voltage_v: float | None = None
    hold_s: float | None = None
    # The report.
    asset: str = ""
    customer: str = ""
    serial_number: str = ""
    standard: str = ""

    def __post_init__(self) -> None:
        check_layout(self.layout)
        check_trigger(self.trigger)
        if self.threads is not None:
            thread_count(self.threads)
        if isinstance(self.window, str) and self.window != "auto":
            raise ValueError(f"window must be a number of samples or 'auto', not {self.window!r}")
        for name in ("asset", *PARTICULARS):
            if not isinstance(text := getattr(self, name), str):
                raise ValueError(f"{name} must be text, in quotes, and not {text!r}")
        for name, needed in (("hold_s", "test_voltage_v"), ("test_voltage_v", "limit_pc")):
            if getattr(self, name) is not None and getattr(self, needed) is None:
                raise ValueError(f"{name} is part of a test, and needs {needed} too")
        offsets = np.ravel(np.asarray(self.phase_offset, object)).tolist()
        checked = {
            "fs": checked_rate(self.fs),
            "window": None if isinstance(self.window, str) else self.window,
            "mains": None if self.mains is None else number(self.mains, "mains, in hertz,", 0, 1e4),
            "divider": number(self.divider, "divider"),
            "phase_offset": tuple(number(one, "phase_offset", -721, 721) for one in offsets),
        }
        for name in ("limit_pc", "test_voltage_v", "hold_s"):
            checked[name] = None if (value := getattr(self, name)) is None else number(value, name)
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
