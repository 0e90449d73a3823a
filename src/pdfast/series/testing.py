"""One outcome for a test that was recorded as several files."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pdfast.decide import advice
from pdfast.decide.acceptance import Acceptance, gravest_test
from pdfast.series.captures import Capture, in_time_order


class WholeTest(NamedTuple):
    """`counted` are the captures to which the limit applies."""

    acceptance: Acceptance
    counted: list[Capture]


def whole_test(captures: Sequence[Capture], *, are_steps: bool) -> WholeTest | None:
    """The gravest file. Among steps, only those at the test voltage after any pre-stress count."""
    tests = {
        capture: test
        for capture in in_time_order(captures)
        if capture.diagnosis and (test := capture.diagnosis.acceptance)
    }
    if not tests:
        return None
    counted, doubt = list(tests), ""
    if are_steps and math.isfinite(tests[counted[0]].test_voltage_v):
        counted, doubt = _of_steps(tests)
    test = gravest_test([tests[c] for c in counted], [f"in {c.path}" for c in counted])
    if unread := [capture.path for capture in captures if capture.error is not None]:
        doubt = f"{unread[0]} could not be judged"
    if doubt and test.outcome == "pass":
        test = replace(test, outcome="invalid", reason=doubt, advice=advice.WHOLE_TEST)
    return WholeTest(test, counted)


def _of_steps(tests: dict[Capture, Acceptance]) -> tuple[list[Capture], str]:
    """The steps that count, and what keeps the others from being left out."""
    order = list(tests)
    last = max((n for n, capture in enumerate(order) if tests[capture].has_prestress), default=0)
    held = [capture for capture in order[last:] if tests[capture].stage == "held"]
    if not held:  # The last pre-stress, or else the highest step, says why.
        held = [order[last] if tests[order[last]].has_prestress else max(order, key=_voltage)]
    counted = [
        c for c, test in tests.items() if c in held or test.outcome == "fail" or not test.stage
    ]
    for capture, test in tests.items():
        if not (capture in counted or test.has_prestress or test.is_quiet):
            is_over = test.charge_pc > test.limit_pc
            state = f"reads {test.reading}, over" if is_over else "cannot be shown to be within"
            return counted, f"{capture.path} is no pre-stress, and {state} the limit"
    return counted, ""


def _voltage(capture: Capture) -> float:
    return capture.voltage if capture.has_voltage else 0
