"""The demo command: a diagnosis and the two papers' methods, on simulated recordings."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

import pdfast
from pdfast import simulate
from pdfast.cli.judging import say_diagnosis, write_outputs
from pdfast.cli.outputs import require_writable
from pdfast.cli.terminal import say
from pdfast.data.recording import Recording
from pdfast.pipeline.files import FileResult

Outputs = dict[str, str | None]

_TWO_CYCLES = 8_000_000  # samples of 50 Hz at 200 MS/s
_LOOP_FS = 1.25e9


def demo(arguments: Namespace) -> None:
    folder = Path(arguments.output)
    folder.mkdir(parents=True, exist_ok=True)
    parts = {
        _diagnosis: {"report": "demo-diagnosis.html", "JSON file": "demo-diagnosis.json"},
        _spectrum_method: {
            "model": "demo-detector.model",
            "events file": "demo-events.csv",
            "report": "demo-report.html",
        },
        _mirror_method: {"report": "demo-two-loop-report.html"},
    }
    outputs: list[Outputs] = [
        {kind: str(folder / name) for kind, name in names.items()} for names in parts.values()
    ]
    for paths in outputs:
        require_writable(paths, [], arguments.overwrite)
    say("All recordings in this demo are simulated.")
    for part, paths in zip(parts, outputs, strict=True):
        say()
        part(paths)


def _write(*arguments: Any, **options: Any) -> None:
    for path in write_outputs(*arguments, **options):
        say(f"Wrote {path}")


def _recording(record: simulate.Simulation) -> Recording:
    samples = np.array([[record.signal, record.sync]])
    return Recording(samples, record.fs, ("sensor", "sync"), units=("V", "V"))


def _diagnosis(outputs: Outputs) -> None:
    say("1. A capture in service: discharges, a rectifier and radio, with no noise recording")
    record = simulate.record(
        4_000_000,
        fs=20e6,
        discharges=600,
        kinds=["internal", "corona"],
        interference=400,
        rectifier=360,
        carriers=0.003,
        seed=3,
    )
    diagnosis = pdfast.diagnose(_recording(record))
    say_diagnosis("simulated capture", diagnosis)
    _write([FileResult("simulated capture", diagnosis)], outputs, asset="Simulated cable")


def _spectrum_method(outputs: Outputs) -> None:
    say("2. The spectrum method: one sensor, and a detector trained on noise alone")
    quiet = simulate.record(_TWO_CYCLES, interference=1000, seed=1)
    noise = pdfast.cut(_recording(quiet), trigger=simulate.TRIGGER)
    detector = pdfast.NoiseDetector().fit(noise)
    faulty = simulate.record(_TWO_CYCLES, discharges=400, interference=600, seed=2)
    diagnosis = pdfast.diagnose(_recording(faulty), model=detector)

    events = diagnosis.events
    nearest = abs(events["sample"][:, None] - faulty.peaks).argmin(axis=1)
    _say_result(events["label"] == "pd", faulty.labels[nearest] != "noise")
    say(diagnosis.verdict.summary)
    path = Path(outputs.pop("model") or "")
    pdfast.save(detector, path)
    _write([FileResult("simulated capture", diagnosis)], outputs, detector, path.name)


def _mirror_method(outputs: Outputs) -> None:
    say("3. The mirror method: two antenna loops, and a classifier on their wavelet coherence")
    labels = np.repeat(["noise", "pd"], 100)
    training, unseen = (
        np.vstack(
            [simulate.pairs(100, discharge=kind, fs=_LOOP_FS, seed=seed) for kind in (False, True)]
        )
        for seed in (1, 2)
    )
    classifier = pdfast.MirrorClassifier(fs=_LOOP_FS, band="pearson").fit(training, labels)
    recording = Recording(unseen, _LOOP_FS, ("top", "bottom"), units=("V", "V"))
    diagnosis = pdfast.diagnose(recording, model=classifier)

    _say_result(diagnosis.events["label"] == "pd", labels == "pd")
    say(diagnosis.verdict.summary)
    _write([FileResult("simulated pairs", diagnosis)], outputs, classifier)


def _say_result(flagged: np.ndarray, truth: np.ndarray) -> None:
    say(
        f"Found {flagged[truth].sum()} of {truth.sum()} discharges, and flagged "
        f"{flagged[~truth].sum()} of {(~truth).sum()} noise pulses."
    )
