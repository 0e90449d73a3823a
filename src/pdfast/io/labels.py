"""What the name of a column or a variable says about it."""

import re
import unicodedata
from typing import NamedTuple

from pdfast.io.units import in_seconds, in_volts

_TIME = re.compile(
    r"(rel(ative)?|elapsed|sample)?(times?|zeit|temps|tiempo|tempo)(stamps?|axis|vector|base)?"
    r"|xaxis|xvalue"
)
_INDEX = re.compile(r"#|i|n|no|nr|id|idx|index|row|sequence|(sample|point|pulse)s?(n[or]|number)?")


class Label(NamedTuple):
    name: str = ""
    unit: str = ""

    @property
    def is_time(self) -> bool:
        return bool(_TIME.fullmatch(key(self.name))) or in_seconds(self.unit) is not None

    @property
    def is_channel(self) -> bool:
        return bool(in_volts(self.unit) or re.match(r"(c|ch|chan|channel)\d", key(self.name)))

    @property
    def is_index(self) -> bool:
        return bool(_INDEX.fullmatch(key(self.unit or self.name)))


def key(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold()) or name.strip()


def parse_label(text: str) -> Label:
    """Split "CH1 (mV)", "t [ns]", "time_us" or "CH1V" into a name and a unit."""
    text = " ".join(unicodedata.normalize("NFKC", text[:200]).split())
    if match := re.fullmatch(r"(.*?)[ _]?[(\[] ?([^()\[\]]*?) ?[)\]]", text):
        return Label(match[1], match[2])
    if match := re.fullmatch(r"(.+?)(?: in | ?/ ?|[_ ]|(?<=\d))([^\d_/ ]+)", text):
        name, unit = match.groups()
        # "Phase V" and "Phase S" are conductors.
        if in_volts(unit) and (len(unit) > 1 or text[-2] != " " or name[-1].isdigit()):
            return Label(name, unit)
        if in_seconds(unit) and (Label(name).is_time or key(name) in ("t", "x", "dt")):
            return Label(name, unit)
    # R&S heads its time column "in ms".
    if (match := re.fullmatch(r"(?:in |time)(.+)", text, re.I)) and in_seconds(match[1]):
        return Label("time", match[1] if text.casefold() != "times" else "")
    is_unit = in_volts(text) or (in_seconds(text) and len(text) > 1)
    return Label(text, text if is_unit else "")
