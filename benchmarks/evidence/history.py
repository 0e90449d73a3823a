"""Alarms on made-up days of measured pulse shapes."""

import tempfile
from itertools import permutations

import days
import field
import numpy as np
from days import Defect
from joblib import Parallel, delayed
from markdown_table import table

from pdfast import History

STEADY, BEFORE = 100, 6  # days


def sections(folder):
    if not folder:
        return
    pairs = list(permutations(field.CAPTURES, 2))
    trials = {
        f"{STEADY} steady days of one source, or of none": (steady, [*field.CAPTURES, None]),
        "A second source, at a third of the size and count": (appearing, pairs),
        "That second source trebles in size": (trebling_size, pairs),
        "One source trebles in rate": (trebling_rate, pairs),
    }
    rows = []
    for title, (plan_for, cases) in trials.items():
        jobs = (delayed(trial)(folder, plan_for, case, seed) for seed, case in enumerate(cases))
        hits, others = zip(*Parallel(-1)(jobs), strict=True)
        rows.append((title, len(cases), "" if plan_for is steady else sum(hits), sum(others)))
    header = ("Days", "Trials", "The alarm within two captures", "Other alarms")
    yield "Alarms (measured pulses, made-up days)", f"{table(header, rows)}\n{false_alarms(folder)}"


def false_alarms(folder, histories=100, scatter=0.4):
    """Each history is the same hundred days in another order."""
    source, rng = [defect(folder, "dataset-3")], np.random.default_rng(0)
    made = [days.day(n, source, scatter=scatter) for n in range(STEADY)]
    orders = ([made[n] for n in rng.permutation(STEADY)] for _ in range(histories))
    count = sum(Parallel(-1)(delayed(has_grown)(order) for order in orders))
    return (
        f"Where size and rate each scatter by {scatter} in the logarithm, {count} of {histories} "
        f"histories of {STEADY} days have a false alarm of growth.\n"
    )


def has_grown(made):
    with tempfile.TemporaryDirectory() as scratch, History(f"{scratch}/history") as history:
        return any(kind == "growing" for _, kind, _ in days.alarms(history, made))


def defect(folder, name, count=180, size=60):
    return Defect(field.shapes(folder, name), count, size, None if name == "corona" else 50)


def steady(folder, name):
    return [[defect(folder, name)] if name else []] * STEADY, None


def appearing(folder, names):
    old, new = defect(folder, names[0]), defect(folder, names[1], 60, 20)
    return [[old]] * BEFORE + [[old, new]] * 4, "new"


def trebling_size(folder, names):
    old, new = defect(folder, names[0]), defect(folder, names[1], 60, 20)
    return [[old, new]] * BEFORE + [[old, new._replace(size=60)]] * 4, "growing"


def trebling_rate(folder, names):
    return [[defect(folder, names[0], count)] for count in [50] * BEFORE + [150] * 4], "growing"


def trial(folder, plan_for, case, seed):
    """Whether the alarm came in time, and how many others came after the first two days."""
    (plan, kind), noise = plan_for(folder, case), days.measured_interference(folder)
    made = [days.day(1000 * seed + n, defects, noise) for n, defects in enumerate(plan)]
    with tempfile.TemporaryDirectory() as scratch, History(f"{scratch}/history") as history:
        raised = [(day, said) for day, said, _ in days.alarms(history, made) if day > 1]
    is_hit = (BEFORE, kind) in raised or (BEFORE + 1, kind) in raised
    return is_hit, len(raised) - is_hit
