"""What the name of a column or a variable says about it."""

import re
import unicodedata
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pdfast.io.units import in_degrees, in_hertz, in_picocoulombs, in_seconds, in_volts

_TIME = re.compile(
    r"(rel(ative)?|elapsed|sample|pulse|event|arrival)?(times?|zeit|temps|tiempo|tempo)(stamps?|axis|vector|base)?"
    r"|xaxis|xvalue"
)
_INDEX = re.compile(r"#|i|n|no|nr|id|idx|index|row|sequence|(sample|point|pulse)s?(n[or]|number)?")
_CHANNEL = re.compile(r"(c|ch|chan|channel|kanal)\d")
_PHASE = re.compile(
    r"(pd|pulse|mains)?(phase(angle|position)?|phi|\u03c6|angle|phasen(winkel|lage))"
)
_CHARGE = re.compile(r"(pd|pulse|apparent|peak)?(charge|q|ladung)(iec|peak|apparent|app)?")
_AMPLITUDE = re.compile(
    r"(pd|pulse|peak|signed)?(amplitude|ampl?|mag(nitude)?|height|peak(value|voltage)?)"
)
_COUNT = re.compile(r"n|(pd|pulse)?counts?|(n|num(ber)?(of)?)?pulses")
NOTES = re.compile(r"(comment|note|remark)s?")
_CAPTURE = re.compile(
    r"(record(ing)?|capture|file|measurement|run|ch|channel|sensor|phase)(id|n[or]|number|name)?"
)


class Label(NamedTuple):
    name: str = ""
    unit: str = ""

    @property
    def unnumbered(self) -> "Label":
        """The label without its number, which is the same for all the samples of a waveform."""
        return Label(re.sub(r"[\d\s.+-]", "", self.name), self.unit)

    @property
    def is_time(self) -> bool:
        return bool(_TIME.fullmatch(key(self.name))) or in_seconds(self.unit) is not None

    @property
    def is_named_time(self) -> bool:
        """Whether its name says time. A rise time or a time scale is in seconds too."""
        name = key(self.name)
        return bool(_TIME.fullmatch(name) or name == "t" or (in_seconds(name) and self.unit))

    @property
    def is_channel(self) -> bool:
        return bool(in_volts(self.unit) or _CHANNEL.match(key(self.name)))

    @property
    def is_index(self) -> bool:
        return bool(_INDEX.fullmatch(key(self.unit or self.name)))

    @property
    def is_frequency(self) -> bool:
        """Whether it names a frequency. PicoScope's "Frequency" over a unit of time does not."""
        return bool(in_hertz(self.unit) or key(self.name) == "frequency") and not self.is_time

    @property
    def is_phase(self) -> bool:
        """Whether it names an angle, in any language. "Phase (kV)" is a conductor's voltage."""
        return bool(in_degrees(self.unit)) or (self.is_named_phase and not in_volts(self.unit))

    @property
    def is_named_phase(self) -> bool:
        return bool(_PHASE.fullmatch(key(self.name)))

    @property
    def is_count(self) -> bool:
        return bool(_COUNT.fullmatch(key(self.name)))

    @property
    def is_charge(self) -> bool:
        # A plain "C" may be degrees Celsius.
        in_charge = in_picocoulombs(self.unit) and len(self.unit) > 1
        return bool(_CHARGE.fullmatch(key(self.name)) or in_charge)

    @property
    def is_amplitude(self) -> bool:
        return bool(_AMPLITUDE.fullmatch(key(self.name)))

    @property
    def names_capture(self) -> bool:
        """Whether the column says which capture, or which channel, each row belongs to."""
        return bool(_CAPTURE.fullmatch(key(self.name))) and not self.unit


Column = tuple[Label, NDArray[Any]]


def sample_order(labels: list[Label]) -> list[int]:
    """The columns by their numbers, since a tool that sorts names puts "s10" before "s2"."""
    matches = [re.fullmatch(r"[^\d.-]*([0-9]+)", label.name) for label in labels]
    numbers = [int(match[1]) for match in matches if match]
    places = range(len(labels))
    return sorted(places, key=numbers.__getitem__) if len(numbers) == len(labels) else list(places)


def key(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold()) or name.strip()


def parse_label(text: str) -> Label:
    """Split "CH1 (mV)", "t [ns]", "time_us" or "CH1V" into a name and a unit."""
    text = " ".join(unicodedata.normalize("NFKC", text[:200]).split())
    if match := re.fullmatch(r"(.*?)[ _]?[(\[] ?([^()\[\]]*?) ?[)\]]", text):
        # "Bay 4 (10 kV)" and "range=200(mV)" state a value, and give no column its unit.
        states_value = re.match(r"[-+.]?\d", match[2]) or re.search(r"[=:] ?[-+.]?\d", match[1])
        names_node = re.fullmatch(r"[A-Za-z]+\d+", match[2])  # As in a simulator's "V(n001)".
        return Label(text) if states_value or names_node else Label(match[1], match[2])
    if match := re.fullmatch(r"(.+?)( in | ?/ ?|[_ ]|(?<=\d)|(?=\u00b0))([^\d_/ ]+)", text):
        name, joint, unit = match.groups()
        if _is_unit_of(name, joint, unit):
            return Label(name, unit)
    if match := re.fullmatch(r"(phase)(deg|rad)", text, re.I):
        return Label(match[1], match[2])
    # R&S heads its time column "in ms".
    if (match := re.fullmatch(r"(?:in |time)(.+)", text, re.I)) and in_seconds(match[1]):
        return Label("time", match[1] if text.casefold() != "times" else "")
    is_unit = in_volts(text) or ((in_seconds(text) or in_picocoulombs(text)) and len(text) > 1)
    return Label(text, text if is_unit else "")


def _is_unit_of(name: str, joint: str, unit: str) -> bool:
    label = Label(name)
    if in_volts(unit):
        if joint in ("", " ") and name[-1].isdigit():  # "CH1V" has a unit, and "Test 10 kV" none.
            return bool(_CHANNEL.match(key(name)) or (joint and re.fullmatch(r"[^\W\d]+\d", name)))
        return len(unit) > 1 or joint != " "  # "Phase V" is a conductor.
    # These signs mean the same in any language, unless they follow a value as in "Test 10 pC".
    if re.fullmatch("\u00b0|deg|[pn]C", unit) and not name[-1].isdigit():
        return True
    if in_seconds(unit):
        return label.is_time or key(name) in ("t", "x", "dt") or "/" in joint
    if in_degrees(unit):
        return label.is_phase
    is_size = label.is_charge or label.is_amplitude
    return is_size and bool(in_picocoulombs(unit) or re.match("db", unit, re.IGNORECASE))
