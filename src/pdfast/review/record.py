"""What a review did to a capture, as plain values for the report."""

from dataclasses import dataclass

from pdfast.decide.acceptance import Acceptance
from pdfast.decide.verdict import Verdict


@dataclass(frozen=True)
class AppliedEdit:
    """One edit, on one channel.

    Attributes:
        action, reason: what was done, in words; and the engineer's reason.
        channel: the name of the channel.
        pulses: how many it touched.
        before: what pdfast alone had said of them.
    """

    action: str
    reason: str
    channel: str
    pulses: int
    before: str


@dataclass(frozen=True, eq=False)
class Reviewed:
    """A review, as it was applied.

    Attributes:
        engineer, test_voltage, sensor, comment: as they were given, or "".
        edits: in the order in which they were made.
        verdict, acceptance: what pdfast alone had said.
    """

    engineer: str
    test_voltage: str
    sensor: str
    comment: str
    edits: tuple[AppliedEdit, ...]
    verdict: Verdict
    acceptance: Acceptance | None
