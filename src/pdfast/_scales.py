"""The grid of frequencies and scales on which the wavelet transforms work."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pdfast._arguments import number, whole_number

MORLET_CENTRE = 6
MAX_RECORD_SAMPLES = 2**20  # One row then takes under a second, which Ctrl-C has to wait for.
MAX_MAP_CELLS = 2**27
# The wavelet's e-folding time, sqrt(2) s, is d samples at a frequency of _CONE fs / d.
_CONE = math.sqrt(2) * MORLET_CENTRE / (2 * math.pi)
_ROUNDING = 1e-9  # in rows, so that a limit which lies on the grid is included


@dataclass(frozen=True)
class ScaleGrid:
    """f_k = f_max 2^(-k / voices), down to f_min or to the scale length / (2 sqrt 2)."""

    fs: float
    length: int
    voices: int
    frequencies: NDArray[np.float64]

    @classmethod
    def build(
        cls, length: int, fs: float, f_min: float | None, f_max: float | None, voices: int
    ) -> "ScaleGrid":
        fs = number(fs, "the sample rate fs")
        voices = whole_number(voices, "voices", 1, 256)
        top = fs / 2 if f_max is None else number(f_max, "f_max")
        if top > fs / 2 * (1 + 1e-12):
            raise ValueError(f"f_max is {top:g} Hz, above the Nyquist frequency of {fs / 2:g} Hz")
        if f_min is not None and number(f_min, "f_min") > top:
            raise ValueError(f"the band is reversed: f_min {f_min:g} Hz is above f_max {top:g} Hz")
        if length > MAX_RECORD_SAMPLES:
            raise ValueError(
                f"a record of {length:,} samples is too large: the limit is {MAX_RECORD_SAMPLES:,}"
            )
        shortest = math.ceil(2 * _CONE * fs / top)
        if length < shortest:
            raise ValueError(
                f"a record of {length} samples is too short for one scale: "
                f"{top:g} Hz takes a length of {shortest}"
            )
        bottom = max(f_min or 0, _CONE * fs / (length / 2))
        rows = math.floor(voices * math.log2(top / bottom) + _ROUNDING) + 1
        return cls(fs, length, voices, top * 2 ** (-np.arange(rows) / voices))

    @property
    def scales(self) -> NDArray[np.float64]:
        """In samples."""
        return MORLET_CENTRE * self.fs / (2 * np.pi * self.frequencies)

    @property
    def cone(self) -> NDArray[np.float64]:
        """At each sample, the frequency in hertz below which edge effects matter."""
        from_start = np.arange(self.length) + 0.5
        return _CONE * self.fs / np.minimum(from_start, from_start[::-1])

    def rows(self, band: tuple[float, float] | None) -> slice:
        """The rows within half a step of `band`, given as (low, high) in hertz."""
        if band is None:
            return slice(0, len(self.frequencies))
        if np.shape(band) != (2,):
            raise ValueError(f"band must be (low, high) in hertz, not {band!r}")
        low = 0.0 if band[0] == 0 else number(band[0], "the band's low end")
        high = number(band[1], "the band's high end")
        if low > high:
            raise ValueError(f"the band is reversed: {low:g} Hz is above {high:g} Hz")
        slack = 2 ** ((0.5 + _ROUNDING) / self.voices)
        kept = np.flatnonzero(
            (self.frequencies * slack >= low) & (self.frequencies <= high * slack)
        )
        if kept.size == 0:
            raise ValueError(
                f"the band from {low:g} to {high:g} Hz is empty: the grid runs from "
                f"{self.frequencies[-1]:g} to {self.frequencies[0]:g} Hz"
            )
        return slice(int(kept[0]), int(kept[-1]) + 1)

    def require_room_for(self, rows: float) -> None:
        held = min(math.ceil(rows), len(self.frequencies))
        if held * self.length > MAX_MAP_CELLS:
            raise ValueError(
                f"a map of {held:,} x {self.length:,} is too large: the limit is "
                f"{MAX_MAP_CELLS:,} cells. Use a shorter record, fewer voices or a higher f_min"
            )
