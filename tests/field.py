"""The measured field data, and the trials on it that both the tests and the figures use."""

from functools import cache
from itertools import pairwise

import numpy as np
from scipy.signal import lfilter
from scipy.signal.windows import tukey

from pdfast import PatternClassifier, Pulses, Recording, cut, diagnose

CAPTURES = ("dataset-1", "dataset-3", "corona", "motor")
ANTENNA_FS = 40e6


@cache
def capture(folder, name):
    """The arguments of its Pulses, and each pulse's label, which is model-labelled."""
    if name.startswith("dataset"):
        own = folder / "switchgear" / name
        amplitude, phase = np.loadtxt(own / "prpd.csv").T
        columns = {"waveforms": np.loadtxt(own / "waveform.csv"), "amplitude": amplitude}
        labels = np.where(np.loadtxt(own / "labels.txt", str) == "pd", "pd", "interference")
        return columns | {"phase_deg": phase}, labels
    with np.load(folder / "field" / f"{name}.npz") as file:
        columns = dict(file) | {"fs": float(file["fs"])}
    return columns, np.loadtxt(folder / "field" / f"{name}-labels.txt", str)


def pulses(folder, name, **changes):
    columns, labels = capture(folder, name)
    return Pulses(**columns | changes), labels


def noise_and_discharges(folder, name):
    columns, labels = capture(folder, name)
    return [columns["waveforms"][labels == kind].astype(float) for kind in ("interference", "pd")]


def antenna(folder):
    """Every record, by a name such as "DP19-750291-healthy"."""
    return {path.stem: np.load(path) for path in sorted(folder.glob("field/antenna/*.npy"))}


def healthy(folder, stations=("52010", "DP19")):
    records = antenna(folder).items()
    return [x for name, x in records if name.startswith(stations) and name.endswith("healthy")]


@cache
def shapes(folder, name, label="pd"):
    """The larger third of a capture's pulses with this label, tapered, with a peak of 1."""
    waves = noise_and_discharges(folder, name)[label == "pd"]
    waves = waves - np.median(waves, axis=1, keepdims=True)
    peaks = waves[np.arange(len(waves)), abs(waves).argmax(axis=1)]
    larger = abs(peaks) >= np.quantile(abs(peaks), 2 / 3)
    return waves[larger] / peaks[larger, None] * tukey(waves.shape[1], 0.15)


def with_discharges(folder, record, height, seed, name="dataset-3", spread=0.35, count=90):
    """A cycle with measured discharges added in two lobes of opposite sign, and their peaks."""
    rng, signal = np.random.default_rng(seed), record.astype(float)
    half = np.arange(count) % 2
    peaks = (rng.normal(50 + 180 * half, 18) % 360 / 360 * len(record)).astype(int)
    peaks = peaks.clip(500, len(record) - 500)
    heights = (1 - 2 * half) * height * rng.lognormal(0, spread, count)
    for shape, peak, size in zip(
        rng.choice(shapes(folder, name), count), peaks, heights, strict=True
    ):
        signal[peak - abs(shape).argmax() :][: len(shape)] += size * shape
    return signal, peaks


def added_discharge_test(folder, name, height_for):
    """The share of discharges of one size found within 60 samples, and each record's others."""
    found, others = [], []
    for seed, record in enumerate(healthy(folder)):
        signal, peaks = with_discharges(folder, record, height_for(record), seed, name, spread=0)
        apart = abs(cut(signal, fs=ANTENNA_FS, trigger="auto").sample[:, None] - peaks)
        found.append(np.mean(apart.min(axis=0, initial=len(record)) <= 60))
        others.append(int(np.sum(apart.min(axis=1) > 60)))
    return np.mean(found), others


def sensitivity_of(record):
    return diagnose(record, fs=ANTENNA_FS).verdict.sensitivity


@cache
def patterns(folder):
    """Each record's Pulses, and the kinds and days that its authors give."""
    with np.load(folder / "field" / "patterns.npz") as file:
        data = dict(file)
    ends = np.searchsorted(data["record"], np.arange(len(data["kind"]) + 1))
    names = ("time_s", "phase_deg", "amplitude")
    records = [
        Pulses(**{name: data[name][begin:end] for name in names}) for begin, end in pairwise(ends)
    ]
    return records, data["kind"], data["day"]


def on_three_phases(folder, seed=0):
    """The patterns of discharges, with each pulse moved at random by 0, 120 or 240 degrees."""
    records, kinds, _ = patterns(folder)
    rng = np.random.default_rng(seed)
    for record in (records[i] for i in np.flatnonzero(kinds != "noise")):
        turn = rng.integers(3, size=len(record)) / 3
        phases = (record.phase_deg + 360 * turn) % 360
        yield Pulses(time_s=record.time_s + turn / 60, phase_deg=phases, amplitude=record.amplitude)


def diagnosed_machines(folder):
    """Each record of a load, without its sync and with any."""
    with np.load(folder / "field" / "machines.npz") as file:
        for index, fs in enumerate(file["fs"].tolist()):
            yield diagnose(file[f"signal_{index}"], fs=fs)
            if f"sync_{index}" in file:
                yield diagnose(file[f"signal_{index}"], fs=fs, sync=file[f"sync_{index}"])


def pulse_trains(folder):
    with np.load(folder / "field" / "pulse-trains.npz") as file:
        return [Recording(file[name][None, None], 5e5) for name in ("corona", "surface")]


def acoustic(folder, has_discharges):
    with np.load(folder / "field" / "acoustic.npz") as file:
        chosen = file["samples"][(file["label"] != "none") == has_discharges]
        return [Recording(samples[None], float(file["fs"])) for samples in chosen]


def single_cycles(folder):
    with np.load(folder / "field" / "single-cycles.npz") as file:
        return [Recording(samples[None, None], float(file["fs"])) for samples in file["samples"]]


def changed(noise, seed=0):
    """The same noise after each of several changes to the set-up, by name."""
    rng, rms = np.random.default_rng(seed), noise.std(axis=1).mean()
    time = np.arange(noise.shape[1])

    def carrier(size, frequency):
        phase = rng.uniform(0, 2 * np.pi, (len(noise), 1))
        return noise + size * rms * np.sin(2 * np.pi * frequency * time + phase)

    def steps(size):
        return np.round(noise / (size * rms)) * (size * rms)

    return {
        "a faint carrier": carrier(0.05, 0.31),
        "a weak carrier": carrier(0.15, 0.21),
        "a strong carrier": carrier(0.5, 0.07),
        "a little more hiss": noise + rng.normal(0, 0.1 * rms, noise.shape),
        "more hiss": noise + rng.normal(0, 0.3 * rms, noise.shape),
        "coarser steps": steps(0.4),
        "much coarser steps": steps(1),
        "a longer cable": lfilter([0.7], [1, -0.3], noise),
        "a much longer cable": lfilter([0.4], [1, -0.6], noise),
        "an echo": lfilter([1, *[0] * 6, 0.3], [1], noise),
    }


def mixed(noise, discharges, share):
    """As many pulses as there are, of which this share are discharges."""
    total = int(min(len(noise) / (1 - share), len(discharges) / share))
    return np.vstack([noise[: total - round(share * total)], discharges[: round(share * total)]])


def built_in_kinds(diagnoses, kinds):
    """Of the records whose kind the rules know, the share that is named, and rightly so."""
    ours = {
        "corona": "corona",
        "floating": "floating",
        "internal": "insulation",
        "surface": "insulation",
    }
    pairs = [
        (d.sources[0].kind, ours[k]) for d, k in zip(diagnoses, kinds, strict=True) if k in ours
    ]
    named = [given == truth for given, truth in pairs if given]
    return len(named) / len(pairs), np.mean(named)


def accuracy_on_unseen_days(folder):
    """Of the PatternClassifier on the five kinds of discharge, leaving out one day at a time."""
    records, kinds, days = patterns(folder)
    right = []
    for day in np.unique(days):
        seen, unseen = (
            np.flatnonzero((kinds != "noise") & side) for side in (days != day, days == day)
        )
        classifier = PatternClassifier().fit([records[i] for i in seen], kinds[seen])
        right += list(classifier.predict([records[i] for i in unseen]) == kinds[unseen])
    return np.mean(right)
