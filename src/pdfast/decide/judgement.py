"""What a source is taken to be, as a plain value."""

from typing import Literal, NamedTuple

Nature = Literal["pd", "interference", "unclear"]
NATURES = ("pd", "unclear", "interference")  # the gravest first

# What an unclear source leaves open. With "faint" it lies under the stated sensitivity.
Doubt = Literal[
    "pattern",
    "period",
    "edges",
    "model",
    "no phase",
    "untimed",
    "few",
    "faint",
    "behind",
    "memory",
    "load",
    "level",
    "unexplained",
    "ringing",
    "wiring",
    "",
]


class Judgement(NamedTuple):
    nature: Nature
    reasons: tuple[str, ...]
    doubt: Doubt = ""
