"""The acquisition settings that files name: rate, length, frame count, units and date."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from pdfast.io.dates import has_day, parse_date
from pdfast.io.labels import key, parse_label
from pdfast.io.timebase import rate_of
from pdfast.io.units import in_hertz, in_seconds, in_volts, unknown_unit

_NAMES = {
    "rate": r"(fs|sr|srate|fsamp(le)?|rate|sampl(e|ing)(rate|freq(uency)?))(?P<unit>[kmg]?hz)?",
    "interval": r"(dt|ts|deltax|deltat|(x|t|time)?inc(rement)?|tinterval|time(step|interval)"
    r"|sampl(e|ing)(interval|period))(?P<unit>[pnum]?s)?",
    "length": r"recordlength|segmentsize|points|numberof(data)?points|numpoints",
    "frames": r"segments|fastframecount",
    "time_unit": r"(horizontal|x)units?",
    "units": r"(vertical|y)units?(label)?",
    "maybe_units": r"units?",  # or the name of a generating unit
    "names": r"source|waveformsource",
    "kind": r"waveformtype|pointformat|ptfmt|acq(uire|uisition)?(mode|type)",
    "date": r"(start|trigger|acquisition|measurement|record(ing)?)?(date|time|datetime|timestamp)"
    r"|recorded|acquired|datum",
}
MIN_MAX_PAIRS = (
    "not a trace: it holds the min/max pairs of a peak-detect or envelope record, "
    "so acquire it in sample mode"
)
_QUANTITY = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(\S*)", re.IGNORECASE)


@dataclass
class Settings:
    rates: list[float] = field(default_factory=list)
    length: int | None = None
    frames: int | None = None
    frame_times: list[float] = field(default_factory=list)
    time_unit: str = ""
    units: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    day: str = ""  # Each is as the file writes it. The day's text may hold the time too.
    clock: str = ""

    @property
    def date(self) -> datetime | None:
        return parse_date(f"{self.day} {self.clock}")

    def take(self, name: str, values: Iterable[str]) -> bool:
        """Keep a setting if its name is known, and say whether it was."""
        label = parse_label(name.strip(" =:#%"))
        texts = [text for value in values if (text := value[:200].strip())]
        for setting, pattern in _NAMES.items():
            if texts and (match := re.fullmatch(pattern, key(label.name))):
                return self._keep(setting, texts, label.unit or match.groupdict().get("unit") or "")
        return False

    def _keep(self, setting: str, texts: list[str], unit: str) -> bool:
        if setting == "units":
            self.units += texts
        elif setting == "maybe_units":
            self.units += texts if all(map(in_volts, texts)) else []
            return all(map(in_volts, texts))
        elif setting == "names":
            self.names += texts
            return False  # the row may also be the table's header
        elif setting == "time_unit":
            if not in_seconds(texts[0]):
                raise ValueError(f"not a trace in time: its horizontal unit is {texts[0]!r}")
            self.time_unit = texts[0]
        elif setting == "kind":
            if re.fullmatch(r"env(elope)?|peak(detect)?|pdetect", key(texts[0])):
                raise ValueError(MIN_MAX_PAIRS)
            if key(texts[0]) in ("digital", "iq"):
                raise ValueError(f"not a voltage trace: the record is of type {texts[0]}")
        elif setting == "date":
            return self._keep_date(" ".join(texts[:3]))
        elif quantity := _QUANTITY.fullmatch(texts[0]):
            beside = [text for text in texts[1:2] if in_seconds(text) or in_hertz(text)]
            unit = quantity[2] or unit or "".join(beside)
            self._keep_number(setting, float(quantity[1].replace(",", ".")), unit)
        else:
            return False
        return True

    def _keep_date(self, text: str) -> bool:
        """Keep the text if it is a day or a time of day. A header such as "Time,CH1" is neither."""
        if has_day(text):
            self.day = self.day or text
        elif re.match(r"\d+:\d", text):
            self.clock = self.clock or text
        else:
            return False
        return True

    def _keep_number(self, setting: str, value: float, unit: str) -> None:
        if not 0 < value < 1e18:
            raise ValueError(f"the {setting} that it declares, {value:g}, is not valid")
        if setting in ("length", "frames"):
            if value.is_integer() and key(unit) in ("", "points", "pts", "samples"):
                setattr(self, setting, int(value))
            return
        size = in_hertz(unit or "Hz") if setting == "rate" else in_seconds(unit or "s")
        if size is None:
            raise unknown_unit(f"the sample {setting}", unit)
        self.rates.append(value * size if setting == "rate" else rate_of(value * size, 1e-7))

    def unit_of(self, channel: int, count: int) -> str:
        if len(self.units) == count:
            return self.units[channel]
        return self.units[0] if len(set(self.units)) == 1 else ""
