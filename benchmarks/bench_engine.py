"""The engine beside another build of pdfast, which lies in the folder PDFAST_BASELINE."""

import os
import subprocess
import sys
from pathlib import Path

import engine_work
import field
import numpy as np
import pytest
import workloads

import pdfast

# Each function of engine_work, with its title and the ratio to reach.
WORK = {
    "whole": ("diagnose, 40 million int16 samples and a sync", 2),
    "chunks": ("The same through Scanner, in chunks of 4,096", 5),
    "frames": ("The same samples as 2,000 frames", 2),
    "dense": ("diagnose, 60,000 pulses in 20 million samples", 2),
    "radio": ("The trigger on 15 measured antenna records", 1.5),
    "small": ("diagnose, 100 pulses in 100,000 samples", 3),
    "flagged": ('Scanner(keep="flagged"), 40,000 windows of 200 samples', 1.5),
    "triggered": ("The same with a triggered model, on the 40 million in chunks of 65,536", 1.5),
}


def samples_for(name):
    if name == "dense":
        return workloads.dense_capture(20_000_000, engine_work.DENSE_FS, 60_000)
    if name == "small":
        made = pdfast.simulate.record(
            10**5, fs=engine_work.SMALL_FS, discharges=50, interference=50
        )
        return np.array([made.signal, made.sync])
    if name == "flagged":
        return workloads.counts()
    if name != "radio":
        return workloads.capture(40_000_000, engine_work.FS)
    if not (folder := os.environ.get("PDFAST_DATA")):
        pytest.skip("it takes the measured records in PDFAST_DATA")
    return np.array(field.healthy(Path(folder)))


@pytest.mark.parametrize("name", WORK)
def bench_beside_the_baseline(timed, timed_elsewhere, tmp_path, name):
    (title, target), samples = WORK[name], samples_for(name)
    assert len(timed(title, "pdfast", lambda: getattr(engine_work, name)(samples))) >= 15
    if baseline := os.environ.get("PDFAST_BASELINE"):
        np.save(tmp_path / "samples.npy", samples)
        command = [sys.executable, engine_work.__file__, name, tmp_path / "samples.npy"]
        environment = os.environ | {"PYTHONPATH": baseline, "OPENBLAS_NUM_THREADS": "1"}
        seconds = float(subprocess.check_output(command, env=environment))
        timed_elsewhere(title, "the baseline", seconds, target=target)
