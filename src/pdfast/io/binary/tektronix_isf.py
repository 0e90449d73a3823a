"""Tektronix .isf files: the scope's answer to a query for its preamble and curve."""

import mmap
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfast.data.recording import Recording
from pdfast.io.settings import MIN_MAX_PAIRS
from pdfast.io.timebase import rate_of
from pdfast.io.traces import Trace, codes_at, from_traces, mapped, text_of
from pdfast.io.units import in_seconds

_MAX_PREAMBLE = 4096  # bytes
_CURVE = re.compile(rb":CURVE? *", re.IGNORECASE)
_FIELD = re.compile(r'(\w+) +("[^"]*"|[^;]*)')
# A field may be spelled out, or cut to these letters.
_FIELDS = re.compile("BYT_[NO]|BN_F|ENC|NR_P|PT_F|WFI|X(IN|UN)|Y(MU|OF|UN|ZE)")
_NUMBER_KINDS = {"RI": "i", "RP": "u", "FP": "f"}


def read(path: Path, layout: str | None) -> Recording:
    content, position = mapped(path), 0
    traces, has_envelope = [], False
    while curve := _CURVE.search(content, position, position + _MAX_PREAMBLE):
        fields = _fields(text_of(content[position : curve.start()]))
        codes, position = _codes(content, curve.end(), fields)
        if fields.get("PT_F", "Y").upper() == "ENV":
            has_envelope = True
        else:
            traces.append(_trace(codes, fields))
    if not position:
        raise ValueError("truncated, or not a Tektronix .isf file: it has no :CURVE")
    if content[position : position + _MAX_PREAMBLE].strip(b"\0\r\n ;"):
        raise ValueError("truncated or damaged: something other than a curve follows its samples")
    if has_envelope and not traces:
        raise ValueError(MIN_MAX_PAIRS)
    return from_traces(traces)


def _fields(preamble: str) -> dict[str, str]:
    return {
        short[0]: value.strip('" ')
        for name, value in _FIELD.findall(preamble)
        if (short := _FIELDS.match(name.upper()))
    }


def _codes(content: mmap.mmap, start: int, fields: dict[str, str]) -> tuple[NDArray[Any], int]:
    """The curve's codes, and the byte after them."""
    if fields["ENC"].upper().startswith("ASC"):
        codes, end = np.array(content[start:].split(b","), np.float64), len(content)
    elif content[start : start + 1] == b"#":
        digits = int(content[start + 1 : start + 2])
        size, start = int(content[start + 2 : start + 2 + digits]), start + 2 + digits
        order = "<" if fields["BYT_O"].upper() == "LSB" else ">"
        code = np.dtype(f"{order}{_NUMBER_KINDS[fields['BN_F'].upper()]}{int(fields['BYT_N'])}")
        codes, end = codes_at(content, start, code, size // code.itemsize), start + size
    else:
        raise ValueError("damaged: its curve does not start with a length")
    # Some scopes count the pairs of an envelope, and others its values.
    if len(codes) != int(fields["NR_P"]) and fields.get("PT_F", "Y").upper() != "ENV":
        raise ValueError(f"truncated: it declares {fields['NR_P']} samples and holds {len(codes)}")
    return codes, end


def _trace(codes: NDArray[Any], fields: dict[str, str]) -> Trace:
    if in_seconds(unit := fields.get("XUN", "s")) != 1:
        raise ValueError(f"not a trace in time: its horizontal unit is {unit!r}")
    gain = float(fields["YMU"])
    offset = float(fields["YZE"]) - gain * float(fields["YOF"])
    name = fields.get("WFI", "").partition(",")[0]
    return Trace(name, [codes], rate_of(float(fields["XIN"])), fields.get("YUN", ""), gain, offset)
