"""Rohde & Schwarz's pairs of files: the samples in "a.Wfm.bin", and their settings in "a.bin"."""

import gc
import warnings
from pathlib import Path
from xml.etree import ElementTree

from RigolWFM import rohde_schwarz

from pdfast._releasing import releasing_on_error
from pdfast.data.recording import Recording
from pdfast.io.dispatch import WARNING_FILTERS
from pdfast.io.settings import MIN_MAX_PAIRS
from pdfast.io.timebase import rate_of
from pdfast.io.traces import Trace, from_traces

_UNITS = {"eRS_UNIT_LEVEL_V": "V", "eRS_UNIT_LEVEL_A": "A"}


def read(path: Path, layout: str | None) -> Recording:
    if path.name.casefold().endswith(".wfm.bin"):
        path = path.with_name(path.name[: -len(".wfm.bin")] + path.suffix)
    if not path.is_file():
        raise ValueError(f"its scale and its rate are in {path.name}, which has to lie beside it")
    settings = {
        element.get("Name"): element for element in reversed([*ElementTree.parse(path).iter()])
    }
    values = {name: element.get("Value", "") for name, element in settings.items()}
    if "PEAK" in values.get("DecimationMode", "") or "MIN_MAX" in values.get("TraceType", ""):
        raise ValueError(MIN_MAX_PAIRS)
    if settings["Resolution"].get("UnitName") != "s":
        raise ValueError("not a trace in time: export a channel, and not its spectrum")
    if values.get("NumberOfAcquisitions") != "1":
        raise ValueError("it holds a history of several acquisitions: export each on its own")
    # The library leaves its file open, in a cycle that only the collector frees, with a warning.
    with WARNING_FILTERS, warnings.catch_warnings(action="ignore", category=ResourceWarning):
        try:
            header = releasing_on_error(rohde_schwarz.from_file)(str(path)).header
        finally:
            gc.collect()
    fs, unit = rate_of(header.seconds_per_point, 1e-9), _UNITS.get(values.get("BaseUnit", ""), "")
    channels = zip(header.ch, header.channel_data, strict=True)
    return from_traces([Trace(c.name, [volts], fs, unit) for c, volts in channels if c.enabled])
