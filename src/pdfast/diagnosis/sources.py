"""From one channel's groups of pulses to its sources, with what a model adds to their patterns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pdfast.diagnosis.examiner import Examiner
from pdfast.diagnosis.nature import Judgement
from pdfast.diagnosis.observation import Observation, Scored
from pdfast.diagnosis.separation import FEWEST_PULSES, Indices
from pdfast.diagnosis.tally import Tally

_KNOWN = "like the noise that the model was trained on"
_NEW = "a new source, unlike the training noise"


@dataclass(frozen=True, eq=False)
class Finding:
    """A source, before it has a number and magnitudes."""

    rows: Indices
    judgement: Judgement
    kind: str | None
    is_new: bool | None = None


def findings_of(
    observation: Observation, groups: Sequence[Indices], examiner: Examiner
) -> tuple[list[Finding], Tally | None]:
    """The sources, and the tally of the scores that no pattern and no other channel explains."""
    findings = [Finding(rows, *examiner.examine(rows)) for rows in groups]
    scored, pulses = observation.scored, observation.pulses
    if scored is None or scored.model.noise_ is None:
        return findings, scored.tally if scored else None
    findings = [
        replace(f, is_new=bool(np.mean(scored.scores[f.rows] <= 0) >= 0.5)) for f in findings
    ]

    open_rows = np.zeros(len(pulses), bool)
    for finding in findings:
        open_rows[finding.rows] = not (finding.is_new and _is_surely_interference(finding))
    open_rows |= pulses.height == 0
    tally = scored.tally if open_rows.all() else scored.tally_of(pulses, open_rows)

    excess = tally.has_excess()
    if excess:
        findings = _with_flagged_apart(findings, observation, scored, examiner)
    return [_in_view_of_model(finding, excess) for finding in findings], tally


def _is_surely_interference(finding: Finding) -> bool:
    """Only a pattern overrules the model, and faintness does not."""
    return finding.judgement.nature == "interference" and not finding.judgement.is_faint


def _with_flagged_apart(
    findings: list[Finding], observation: Observation, scored: Scored, examiner: Examiner
) -> list[Finding]:
    """A model can tell pulses apart whose shapes are too close for the grouping."""
    known = np.zeros(len(scored.scores), bool)
    for finding in findings:
        known[finding.rows] = not finding.is_new and finding.judgement.nature != "pd"
    flagged = known & (scored.scores <= 0)
    if flagged.sum() < FEWEST_PULSES or not scored.tally_of(observation.pulses, known).has_excess():
        return findings
    rows = np.flatnonzero(flagged)
    judgement, kind = examiner.examine(rows)
    if judgement.nature == "interference":  # False alarms among them could have hidden a pattern.
        judgement = replace(judgement, nature="unclear")
    rest = [replace(finding, rows=finding.rows[~flagged[finding.rows]]) for finding in findings]
    return [*rest, Finding(rows, judgement, kind, True)]


def _in_view_of_model(finding: Finding, excess: bool) -> Finding:
    """A discharge's pattern stands, whatever the model says: it may have been trained on it."""
    nature, reasons = finding.judgement.nature, finding.judgement.reasons
    if finding.is_new and excess and finding.judgement.is_faint:
        nature, reasons = "unclear", ("too few or too faint to show a pattern",)
    elif nature == "unclear" and not (finding.is_new and (excess or finding.judgement.lock)):
        explanation = "no more than the model's false alarms" if finding.is_new else _KNOWN
        judgement = replace(finding.judgement, nature="interference", reasons=(explanation,))
        return replace(finding, judgement=judgement, is_new=False)
    reasons = (*reasons, _NEW if finding.is_new else _KNOWN)
    return replace(finding, judgement=replace(finding.judgement, nature=nature, reasons=reasons))
