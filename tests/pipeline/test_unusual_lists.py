"""Lists of pulses and records in which one rule could undo another."""

import numpy as np
import pytest

from pdfast import Pulses, diagnose, simulate


@pytest.mark.parametrize(("hertz", "jitter_s"), [(16_000, 0), (4000, 1e-5)])
def test_a_machine_with_an_echo_keeps_its_own_pulses(hertz, jitter_s):
    rng = np.random.default_rng(0)
    times, sizes = np.arange(500) / hertz + rng.normal(0, jitter_s, 500), rng.normal(20, 0.4, 500)
    times, sizes = np.c_[times, times + 2e-6].ravel(), np.c_[sizes, 0.4 * sizes].ravel()
    diagnosis = diagnose(Pulses(time_s=times, amplitude=sizes, phase_deg=18000 * times % 360))
    assert sum(np.sum(source.rows % 2 == 0) for source in diagnosis.sources) == 500


def test_a_list_of_one_large_pulse_is_not_clear():
    assert diagnose(Pulses(time_s=[0.1], amplitude=[5000.0], unit="pC")).verdict.outcome != "clear"


def test_many_mirrored_pulses_are_found_in_far_less_than_a_cycle():
    pairs = np.concatenate([simulate.pairs(n, discharge=n == 60) for n in (60, 120)])
    record = pairs.swapaxes(0, 1).reshape(2, -1)
    assert diagnose(record, fs=1.25e9, loops=(0, 1)).verdict.outcome == "found"
