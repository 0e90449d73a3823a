import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import betabinom

from pdfast import NoiseDetector, Recording, cut, scan, simulate
from pdfast.models.noise_reference import NoiseScores

FS = 200e6


def cycle(seed):
    return simulate.noise(20_000, seed=seed).astype("f4")


def test_quiet_cycles_pass_and_25_discharges_in_one_do_not():
    detector = NoiseDetector().fit(cut(cycle(0).ravel(), fs=FS))
    false_verdicts = 0
    for seed in range(1, 11):
        windows = cycle(seed)
        false_verdicts += scan(detector, windows.ravel()).verdict.pd_present is not False
        windows[::800] = simulate.discharges(25, seed=seed)
        verdict = scan(detector, windows.ravel()).verdict
        assert verdict.pd_present is True
        assert verdict.p_value < 1e-3
    assert false_verdicts <= 1


def test_the_p_value_is_the_beta_binomial_tail():
    noise = NoiseScores.of(np.arange(1000.0), np.empty(0))
    assert noise.p_value(np.array([0, 12]), 500) == pytest.approx(
        2 * betabinom.sf(11, 500, 10, 991)
    )


@pytest.mark.parametrize("flat", [100, 50])
def test_flat_windows_are_never_called_healthy(detector, flat):
    windows = simulate.noise(100, seed=1)
    windows[:flat] = 0.3
    events = scan(detector, windows.ravel())
    assert (events["label"][:flat] == "flat").all()
    assert events.verdict.pd_present is None
    assert "flat" in events.verdict.summary


def test_triggered_training_pulses_give_no_verdict_on_fixed_windows():
    record = simulate.record(200_000, interference=300)
    bare = np.asarray(cut(record.signal, trigger=simulate.TRIGGER))
    verdict = scan(NoiseDetector().fit(bare), record.signal).verdict
    assert verdict.pd_present is None
    assert "trigger" in verdict.summary


def test_frames_keep_their_times_and_events_make_a_table(detector):
    frames = simulate.noise(6, seed=1)[:, None]
    events = scan(detector, Recording(frames, FS, frame_times=np.arange(6) * 0.5))
    assert_allclose(events["time_s"], np.arange(6) * 0.5 + events["sample"] / FS)
    table = pd.DataFrame(events)
    assert list(table)[:5] == ["time_s", "phase_deg", "amplitude", "score", "label"]
    assert_array_equal(table["score"], detector.decision_function(frames[:, 0]))
    assert pickle.loads(pickle.dumps(events)).verdict == events.copy().verdict == events.verdict


@pytest.mark.parametrize("trigger", [None, 1000])
def test_memory_stays_flat_on_a_long_record(trigger, tmp_path):
    record = simulate.record(4_000_000, interference=200)
    counts = np.array([record.signal * 1e5, record.sync * 1e4], dtype=np.int16)
    detector = NoiseDetector(views="single").fit(cut(counts[0], fs=FS, trigger=trigger))
    beyond_events = []
    for repeats in (1, 10):
        np.save(tmp_path / "record.npy", np.tile(counts, repeats)[None])
        tracemalloc.start()
        events = scan(detector, tmp_path / "record.npy", sync=1)
        beyond_events.append(tracemalloc.get_traced_memory()[1] - events.nbytes)
        tracemalloc.stop()
    assert beyond_events[1] < beyond_events[0] + 5e6 < 30e6
