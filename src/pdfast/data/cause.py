"""A reason, with what to do about it."""

from typing import NamedTuple

RECORD_PHASE = "Record ten mains cycles or more with the voltage as a sync, to see the pattern."


class Cause(NamedTuple):
    reason: str  # a clause
    advice: str  # whole sentences
