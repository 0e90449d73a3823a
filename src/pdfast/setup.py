"""What is being measured, and how: the options of `cut`, `diagnose`, `Scanner` and `watch`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from pdfast._arguments import number, thread_count, whole_number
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
VoltageKind = Literal["ac", "dc", "impulse"]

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

LIGHT_SPEED = 299_792_458
_LONGEST_CABLE_M, _SLOWEST_WAVE = 2e5, 100  # Sound in air is faster.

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
    loops: Sequence[Channel] | None = None
    trigger: Trigger = "auto"
    window: int | None = None
    model: "PulseModel | None" = None
    threads: int | None = None
    # The voltage.
    voltage: VoltageKind | None = None
    sync: Any = None
    mains: float | None = None
    divider: float = 1
    phase_offset: Sequence[float] = (0,)  # one for all the channels, or one for each
    # Judging.
    pc_per_unit: "Scales" = None
    kinds: "PatternClassifier | None" = None
    review: "Review | None" = None
    # Where the discharges are.
    gate: Channels | None = None
    cable_m: float | None = None
    joints_m: Sequence[float] = ()
    sensors_m: Mapping[Channel, float] | None = None
    wave_speed: float | None = None
    # A test.
    limit_pc: float | None = None
    test_voltage_v: float | None = None
    hold_s: float | None = None
    allowed_pulses: int = 0
    # The report.
    asset: str = ""
    customer: str = ""
    serial_number: str = ""
    standard: str = ""
    # No option: among many files, one may lack the sync that the offsets are for.
    is_one_of_many: bool = field(default=False, metadata={"is_option": False})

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
        self._check_voltage()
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
        for name, value in (checked | self._geometry()).items():
            object.__setattr__(self, name, value)

    def _check_voltage(self) -> None:
        if self.voltage not in (None, *get_args(VoltageKind)):
            raise ValueError(f"voltage must be 'ac', 'dc' or 'impulse', not {self.voltage!r}")
        if self.voltage in ("dc", "impulse") and (self.mains or np.any(self.phase_offset)):
            raise ValueError(f"mains and phase_offset do not go with voltage={self.voltage!r}")
        if whole_number(self.allowed_pulses, "allowed_pulses", 0) and (
            self.limit_pc is None or self.voltage in ("ac", "impulse")
        ):
            raise ValueError("allowed_pulses is part of a test with limit_pc under direct voltage")
        if self.loops is not None:
            if isinstance(self.loops, str) or np.shape(self.loops) != (2,):
                raise ValueError(f"loops takes two channels, not {self.loops!r}")
            if self.channel is not None or self.cable_m or self.sensors_m:
                raise ValueError("loops does not go with channel, cable_m or sensors_m")
            if self.model and self.model.channel_count != 2:
                raise ValueError("loops takes no model, or one that was trained on two loops")

    def _geometry(self) -> dict[str, Any]:
        length, speed, sensors = self.cable_m, self.wave_speed, self.sensors_m
        if length is not None:
            length = number(length, "cable_m, the cable's length in metres,", 0, _LONGEST_CABLE_M)
        if speed is not None:
            slowest = _SLOWEST_WAVE if length is None else LIGHT_SPEED / 10
            speed = number(speed, "wave_speed, in metres a second,", slowest, 1.001 * LIGHT_SPEED)
            if length is None and sensors is None:
                raise ValueError("wave_speed goes with cable_m or sensors_m")
        joints = np.ravel(np.asarray(self.joints_m, object)).tolist()
        if joints and length is None:
            raise ValueError("joints_m needs cable_m")
        joints = [
            number(one, "each of joints_m, along the cable,", 0, length or 0) for one in joints
        ]
        if sensors is not None:
            if not isinstance(sensors, Mapping) or len(sensors) < 2:
                raise ValueError(
                    "sensors_m takes the metres of two channels or more, by their names"
                )
            if length is not None or speed is None:
                raise ValueError("sensors_m needs wave_speed, and does not go with cable_m")
            sensors = {
                name: number(at, "each of sensors_m", -np.inf) for name, at in sensors.items()
            }
            if len(set(sensors.values())) < len(sensors):
                raise ValueError("sensors_m has two sensors at one place")
        return {
            "cable_m": length,
            "wave_speed": speed,
            "joints_m": tuple(joints),
            "sensors_m": sensors,
        }

    def for_many(self) -> "Setup":
        """For each of several captures."""
        return replace(self, review=self.review and self.review.for_many(), is_one_of_many=True)

    def phase_offsets(self, channels: int) -> Sequence[float]:
        """One for each of this many channels."""
        if len(self.phase_offset) not in (1, channels):
            raise ValueError(
                f"phase_offset has {len(self.phase_offset)} values, and there are {channels} "
                "channels to judge: give one for all, or one for each"
            )
        return list(self.phase_offset) * (channels // len(self.phase_offset))
