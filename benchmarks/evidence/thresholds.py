"""How far the verdicts rest on each threshold, and on the sets that it was chosen on."""

import sys
from contextlib import ExitStack
from functools import cache
from unittest.mock import patch

import field
import numpy as np
from evidence.verdicts import beside_machines
from joblib import Parallel, delayed
from markdown_table import table

from pdfast import Recording, diagnose

# Each threshold, and its value of no effect. The distance between the two is halved and doubled.
THRESHOLDS = {
    "FALSE_ALARM": 0,
    "FIRM_STRENGTH": 0,
    "LOBE_STRENGTH": 0,
    "WIDE_SCATTER": 1,
    "STEADY_SCATTER": 1,
    "REGULAR_SHARE": 0,
    "REPEATING_CYCLES": 0,
    "ENOUGH_EVENTS": 0,
    "MOST_STRAYS": 0,
    "FAINT": 0,
    "SWELL": 0,
}
# What each outcome costs, with discharges and without. The wrong verdicts cost 1.
COSTS = {
    True: {"found": 0, "suspected": 0.1, "unknown": 0.3, "clear": 1},
    False: {"found": 1, "suspected": 0.3, "unknown": 0.1, "clear": 0},
}


def sections(folder):
    if not folder:
        return
    trials = [(None, 1), *((name, factor) for name in THRESHOLDS for factor in (0.5, 2))]
    results = Parallel(-1)(delayed(outcomes_with)(folder, *trial) for trial in trials)
    yield "Each threshold halved and doubled (measured and simulated)", changes(results)
    yield "With each set left out (measured and simulated)", left_out(results)


@cache
def sets(folder):
    """Each set's captures, with whether they hold discharges."""
    captures = [field.pulses(folder, name) for name in field.CAPTURES]
    records, kinds, _ = field.patterns(folder)
    healthy = field.healthy(folder)
    added = [field.with_discharges(folder, x, x.std(), n)[0] for n, x in enumerate(healthy)]
    machines = [
        (Recording(np.array([[r.signal, r.sync]]), r.fs), count > 0)
        for count in (0, 100)
        for r in beside_machines(count, range(4))
    ]
    return {
        "The four captures": [
            *((pulses, True) for pulses, _ in captures),
            *((pulses[labels == "interference"], False) for pulses, labels in captures),
        ],
        "Patterns": list(zip(records, kinds != "noise", strict=True)),
        "Microphones": [(r, pd) for pd in (True, False) for r in field.acoustic(folder, pd)],
        "Single cycles": [(record, True) for record in field.single_cycles(folder)],
        "Antennas": [
            (Recording(x[None, None], field.ANTENNA_FS), pd)
            for pd, signals in ((False, healthy), (True, added))
            for x in signals
        ],
        "Machines (simulated)": machines,
    }


def outcomes_with(folder, threshold, factor):
    """For each set, whether each capture holds discharges, and its outcome."""
    with ExitStack() as patches:
        for name, module in list(sys.modules.items()):
            if threshold and name.startswith("pdfast.") and threshold in vars(module):
                neutral = THRESHOLDS[threshold]
                value = neutral + factor * (getattr(module, threshold) - neutral)
                patches.enter_context(patch.object(module, threshold, value))
        return {
            title: [(bool(pd), diagnose(capture).verdict.outcome) for capture, pd in captures]
            for title, captures in sets(folder).items()
        }


def wrong(outcomes):
    """Captures that are wrongly clear, and wrongly found."""
    return outcomes.count((True, "clear")), outcomes.count((False, "found"))


def changes(results):
    usual, *varied = ([pair for own in result.values() for pair in own] for result in results)

    def summary(outcomes):
        changed = sum(one != other for one, other in zip(usual, outcomes, strict=True))
        return changed, "{} / {}".format(*wrong(outcomes))

    pairs = zip(THRESHOLDS, varied[::2], varied[1::2], strict=True)
    rows = [(f"`{name}`", *summary(half), *summary(twice)) for name, half, twice in pairs]
    header = ("Threshold", f"Halved: changed, of {len(usual)}", "Wrongly clear / found")
    return table((*header, "Doubled: changed", "Wrongly clear / found"), rows)


def left_out(results):
    rows = []
    for title, usual in results[0].items():
        costs = [
            sum(np.mean([COSTS[pd][got] for pd, got in own]) for t, own in r.items() if t != title)
            for r in results
        ]
        chosen = results[int(np.argmin(costs))][title]
        as_good = [r[title] for r, cost in zip(results, costs, strict=True) if cost <= costs[0]]
        worst = np.max([wrong(outcomes) for outcomes in as_good], axis=0)
        counts = ("{} / {}".format(*pair) for pair in (wrong(usual), wrong(chosen), worst))
        rows.append((title, len(usual), *counts))
    header = ("Set left out", "Captures", "Wrongly clear / found", "Best on the other sets")
    return table((*header, "Worst of those as good on them"), rows)
