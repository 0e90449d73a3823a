"""Tables 2 to 6 of the one-class paper. Its own figure follows ours, in brackets."""

import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from markdown_table import table
from scipy.signal import lfilter

from pdfast import NoiseDetector, SpectrumClassifier, simulate

# Rows are the set-up trained on, and columns the one tested on, in the order of SET_UPS.
THEIR_TABLE_2 = [
    [100, 93.93, 99.77, 26.83],
    [95.35, 100, 99.77, 97.79],
    [90.36, 86.50, 100, 10.75],
    [96.56, 99.80, 99.55, 100],
]
THEIR_TABLE_3 = [
    [100, 0, 0.27, 17.29],
    [0, 100, 0, 16.78],
    [0, 0, 100, 22.37],
    [100, 100, 3.23, 100],
]
THEIR_TABLE_4_BEFORE = [
    [99.96, 96.99, 97.36, 53.56],
    [98.96, 98.72, 99.37, 97.58],
    [97.09, 96.25, 92.83, 45.28],
    [99.21, 99.09, 99.75, 99.15],
]
THEIR_TABLE_4_AFTER = [
    [99.96, 98.81, 98.49, 93.29],
    [98.09, 98.72, 99.75, 99.36],
    [99.29, 98.84, 92.83, 96.01],
    [92.47, 98.76, 99.37, 99.15],
]
THEIR_TABLE_5 = [[79.27, 82.33, 79.27, 90.17], [99.67] * 4]
THEIR_TABLE_6 = [[10, 8, 25, 133, 5], [12, 8, 6, 16, None]]

# The kinds of discharge, and the corner in MHz that the test object gives the measuring circuit.
SET_UPS = {
    "corona": (["corona"], 60),
    "internal": (["internal"], 40),
    "surface": (["surface"], 50),
    "simultaneous": (["corona", "internal"], 20),
    "cable": (["internal"], 8),
}


def published_detector(pulses):
    return NoiseDetector(views="single", threshold="training-min", sigma="cv", nu="cv").fit(pulses)


@dataclass
class SetUp:
    """The even pulses train, and the odd ones test."""

    noise: np.ndarray
    discharges: np.ndarray

    @cached_property
    def noise_model(self):
        return published_detector(self.noise[::2])

    @cached_property
    def discharge_model(self):
        return published_detector(self.discharges[::2])

    @cached_property
    def blend(self):
        return np.vstack([self.noise[1::2], self.discharges[1::2]])

    @cached_property
    def binary_labels(self):
        labels = np.repeat([False, True], [len(self.noise[::2]), len(self.discharges[::2])])
        pulses = np.vstack([self.noise[::2], self.discharges[::2]])
        return SpectrumClassifier().fit(pulses, labels).predict(self.blend)

    def labels_from(self, other, *, recalibrated):
        model = copy.copy(other.noise_model)
        if recalibrated:
            model.recalibrate(self.noise[::2], force=True)
        return model.is_pd(self.blend)


def simulated(kinds, corner_mhz, seed):
    """One laboratory's noise, and discharges 20 dB above it, through this set-up's circuit."""
    count = 1000 // len(kinds)
    discharges = [simulate.discharges(count, kind=kind, snr_db=20, seed=seed) for kind in kinds]
    pole = np.exp(-2 * np.pi * corner_mhz / 200)
    both = simulate.noise(1000, seed=seed), np.vstack(discharges)
    return SetUp(*(lfilter([1 - pole], [1, -pole], pulses) for pulses in both))


def beside(ours, theirs):
    return f"{ours:.4g}" if theirs is None else f"{ours:.4g} ({theirs:g})"


def noise_accepted(trained, tested):
    return ~trained.noise_model.is_pd(tested.noise[1::2])


def discharges_accepted(trained, tested):
    return trained.discharge_model.predict(tested.discharges[1::2]) == 1


def agreement_before(trained, tested):
    return tested.labels_from(trained, recalibrated=False) == tested.binary_labels


def agreement_after(trained, tested):
    return tested.labels_from(trained, recalibrated=True) == tested.binary_labels


CROSS_TABLES = {
    "Table 2: noise accepted": (noise_accepted, THEIR_TABLE_2),
    "Table 3: discharges accepted by a model of discharges": (discharges_accepted, THEIR_TABLE_3),
    "Table 4: agreement with the binary SVM": (agreement_before, THEIR_TABLE_4_BEFORE),
    "Table 4: the same after recalibration": (agreement_after, THEIR_TABLE_4_AFTER),
}


def percent(hits):
    return round(100 * hits.mean(), 1)


def sections(measured):
    set_ups = {name: simulated(*SET_UPS[name], seed) for seed, name in enumerate(SET_UPS)}
    *names, _ = set_ups
    *specimens, cable = set_ups.values()
    for title, (hits, theirs) in CROSS_TABLES.items():
        rows = [
            [name, *map(beside, (percent(hits(trained, tested)) for tested in specimens), row)]
            for name, trained, row in zip(names, specimens, theirs, strict=True)
        ]
        yield f"{title}, % (simulated)", table(["Trained on", *names], rows)

    own, rows = cable.noise_model.is_pd(cable.blend), []
    for recalibrated, theirs in zip((False, True), THEIR_TABLE_5, strict=True):
        ours = (percent(cable.labels_from(s, recalibrated=recalibrated) == own) for s in specimens)
        rows.append(["yes" if recalibrated else "no", *map(beside, ours, theirs)])
    title = "Table 5: agreement with the cable's own model, % (simulated)"
    yield title, table(["Recalibrated", *names], rows)

    sizes = zip(*map(model_sizes, set_ups.values()), strict=True)
    rows = [
        [kind, *map(beside, ours, theirs)]
        for kind, ours, theirs in zip(("noise", "discharges"), sizes, THEIR_TABLE_6, strict=True)
    ]
    yield "Table 6: support vectors (simulated)", table(["Trained on", *set_ups], rows)
    if measured:
        yield "Tables 2, 3, 4 and 6 on the switchgear sets (measured)", across_switchgear(measured)


def model_sizes(set_up):
    return set_up.noise_model.n_support_, set_up.discharge_model.n_support_


def across_switchgear(measured):
    """Pulses are cut to the shorter set's 200 samples."""
    sets = {name: SetUp(*(x[:, :200] for x in both)) for name, both in measured.items()}
    rows = [
        [
            source,
            target,
            *(percent(hits(trained, tested)) for hits, _ in CROSS_TABLES.values()),
            "{}, {}".format(*model_sizes(trained)),
        ]
        for source, trained in sets.items()
        for target, tested in sets.items()
    ]
    header = ["Trained on", "Tested on", "Noise accepted, %", "Discharges accepted, %"]
    return table([*header, "Agreement, %", "Recalibrated, %", "Vectors: noise, discharges"], rows)
