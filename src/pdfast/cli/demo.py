"""The demo command: both methods, on simulated recordings."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from pdfast import simulate
from pdfast.cli.detect import write_outputs
from pdfast.cli.terminal import say
from pdfast.io import Recording
from pdfast.models import MirrorClassifier, NoiseDetector, save
from pdfast.scanning import FileResult, cut, scan

_TWO_CYCLES = 8_000_000  # samples of 50 Hz at 200 MS/s
_LOOP_FS = 1.25e9


def demo(arguments: Namespace) -> None:
    folder = Path(arguments.output)
    folder.mkdir(parents=True, exist_ok=True)
    say("All recordings in this demo are simulated.")
    _spectrum_method(folder)
    _mirror_method(folder)


def _spectrum_method(folder: Path) -> None:
    say()
    say("1. The spectrum method: one sensor, and a detector trained on noise alone")
    quiet = simulate.record(_TWO_CYCLES, interference=1000, seed=1)
    detector = NoiseDetector().fit(cut(quiet.signal, fs=quiet.fs, trigger=simulate.TRIGGER))
    faulty = simulate.record(_TWO_CYCLES, discharges=400, interference=600, seed=2)
    recording = Recording(
        np.array([[faulty.signal, faulty.sync]]), faulty.fs, ("sensor", "sync"), units=("V", "V")
    )
    events = scan(detector, recording, sync="sync")

    nearest = abs(events["sample"][:, None] - faulty.peaks).argmin(axis=1)
    _say_result(events["label"] == "pd", faulty.labels[nearest] != "noise")
    say(events.verdict.summary)
    save(detector, folder / "demo-detector.model")
    outputs = str(folder / "demo-events.csv"), str(folder / "demo-report.html")
    write_outputs(
        detector, "demo-detector.model", [FileResult("simulated capture", events)], *outputs
    )


def _mirror_method(folder: Path) -> None:
    say()
    say("2. The mirror method: two antenna loops, and a classifier on their wavelet coherence")
    labels = np.repeat(["noise", "pd"], 100)
    training, unseen = (
        np.vstack(
            [simulate.pairs(100, discharge=kind, fs=_LOOP_FS, seed=seed) for kind in (False, True)]
        )
        for seed in (1, 2)
    )
    classifier = MirrorClassifier(fs=_LOOP_FS, band="pearson").fit(training, labels)
    events = scan(classifier, Recording(unseen, _LOOP_FS, ("top", "bottom"), units=("V", "V")))

    _say_result(events["label"] == "pd", labels == "pd")
    say(events.verdict.summary)
    report = str(folder / "demo-two-loop-report.html")
    write_outputs(classifier, "", [FileResult("simulated pairs", events)], None, report)


def _say_result(flagged: np.ndarray, truth: np.ndarray) -> None:
    say(
        f"Found {flagged[truth].sum()} of {truth.sum()} discharges, and flagged "
        f"{flagged[~truth].sum()} of {(~truth).sum()} noise pulses."
    )
