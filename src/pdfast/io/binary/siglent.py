"""Siglent's .bin files of version 4, the only one whose values were confirmed on a scope."""

from pathlib import Path
from typing import Any

import numpy as np
from RigolWFM.siglent_v4_bin import SiglentV4Bin

from pdfast.data.recording import Recording
from pdfast.io.left_out import leave_out
from pdfast.io.timebase import rate_of
from pdfast.io.traces import Trace, codes_at, from_traces, mapped

_HEADER = 4096  # bytes
# A unit is a kind, then the powers of volts, amperes and seconds, each as a fraction.
_UNITS = {(0, 1, 1, 0, 1, 0, 1): "V", (0, 0, 1, 1, 1, 0, 1): "A"}


def read(path: Path, layout: str | None) -> Recording:
    content = mapped(path)
    if content[:4] != b"\x04\0\0\0" or not set(np.frombuffer(content[8:24], "<u4")) <= {0, 1}:
        raise ValueError(
            "not a .bin file of Keysight, of Rigol, or of Siglent's version 4 (the values in its "
            "other versions could not be confirmed): export it as CSV"
        )
    header = SiglentV4Bin.from_bytes(content[:_HEADER])
    if any(header.ch_on_5_8.entries):
        raise ValueError("the values of channels 5 to 8 could not be confirmed: export it as CSV")
    width = 2 if header.data_width else 1
    code = f"{'>' if header.byte_order else '<'}u{width}"
    position, traces = header.data_offset_byte, []

    def add(name: str, count: int, fs: float, division: Any, gain: float, offset: float) -> None:
        nonlocal position
        codes = codes_at(content, position, code, count)
        position += codes.nbytes
        unit = _UNITS.get(tuple(division.unit_words), "")
        gain *= _value(division)
        traces.append(Trace(name, [codes], fs, unit, gain, -offset - gain * 2 ** (8 * width - 1)))

    for i in (i for i, is_on in enumerate(header.ch_on_1_4.entries) if is_on):
        # Siglent's note adds the offset and leaves out the probe. Known voltages show otherwise.
        probe = header.ch_probe_1_4.entries[i]
        add(
            f"C{i + 1}",
            header.wave_length,
            rate_of(1 / _value(header.sample_rate)),
            header.ch_volt_div_1_4.entries[i],
            probe / header.ch_vert_code_per_div_1_4.entries[i],
            probe * _value(header.ch_vert_offset_1_4.entries[i]),
        )
    for i in (i for i, is_on in enumerate(header.math_switch.entries) if is_on):
        if count := header.math_store_len.entries[i]:
            add(
                f"F{i + 1}",
                count,
                rate_of(header.math_f_time.entries[i], 2.0**-23),
                header.math_volt_div.entries[i],
                1 / header.math_vert_code_per_div,
                _value(header.math_vert_pos.entries[i]),
            )
    if header.digital_on:
        leave_out("", "logic lines")
    elif position != len(content):
        raise ValueError("it holds more samples than its header describes: export it as CSV")
    return from_traces(traces)


def _value(quantity: Any) -> float:
    """The quantity's value without a prefix. Its magnitude counts SI prefixes from yocto."""
    return quantity.value * 1000.0 ** (quantity.magnitude - 8)
