"""Sources, natures and kinds, on simulated captures."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pdfast import Pulses, Recording, diagnose, simulate

FS = 10e6


def diagnosed(samples=1_000_000, **contents):
    record = simulate.record(samples, fs=FS, **contents)
    return diagnose(record.signal, fs=FS, sync=record.sync), record


def natures(diagnosis):
    return [(source.nature, source.kind) for source in diagnosis.sources]


@pytest.mark.parametrize(
    ("made", "named"),
    [
        ("corona", "corona"),
        ("internal", "insulation"),
        ("surface", "insulation"),
        ("floating", "floating"),
    ],
)
def test_each_discharge_is_told_from_all_the_interference(made, named):
    others = {"interference": 200, "rectifier": 120, "switching": 150, "carriers": 0.005}
    diagnosis, record = diagnosed(2_000_000, discharges=200, kinds=[made], **others)
    first, *others = natures(diagnosis)
    assert (first, others.count(("interference", None)) >= 3) == (("pd", named), True)
    assert np.mean(diagnosis.events["label"] == "unclear") < 0.06
    assert diagnosis.verdict.outcome == "found"
    truth = record.labels[abs(diagnosis.pulses.sample[:, None] - record.peaks).argmin(axis=1)]
    assert np.sum((diagnosis.events["label"] == "pd") == (truth == made)) > 0.97 * len(record.peaks)
    for source in diagnosis.sources:
        assert_array_equal(np.flatnonzero(diagnosis.events["source"] == source.number), source.rows)


@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        ({"interference": 300}, "at any phase"),
        ({"rectifier": 120}, "comb of 6"),
        ({"switching": 200}, "polarity does not follow"),
        ({"carriers": 0.05}, "no pulse stands out"),
    ],
)
def test_interference_is_clear_and_says_why_and_how_small_a_pulse_would_show(contents, reason):
    diagnosis, _ = diagnosed(**contents)
    assert (diagnosis.verdict.outcome, diagnosis.verdict.pd_present) == ("clear", False)
    assert reason in "; ".join(
        [diagnosis.verdict.reason, *sum((s.reasons for s in diagnosis.sources), ())]
    )
    assert 0.008 < diagnosis.verdict.sensitivity < 0.02
    assert "would have been seen" in diagnosis.verdict.summary


def test_a_hundred_discharges_among_twenty_thousand_get_their_own_sources():
    diagnosis, record = diagnosed(13_000_000, discharges=100, interference=20_000)
    in_pd = diagnosis.events["label"] == "pd"
    labels = record.labels[np.searchsorted(record.peaks, diagnosis.pulses.sample - 150)]
    assert in_pd[labels != "noise"].sum() >= 90
    assert in_pd[labels == "noise"].sum() <= 20


def test_healthy_captures_of_any_length_are_not_found():
    outcomes = [
        diagnosed(int(length), interference=200, switching=60 * (seed % 2), seed=seed)[
            0
        ].verdict.outcome
        for seed, length in enumerate(np.linspace(220_000, 700_000, 30))
    ]
    assert "found" not in outcomes
    assert outcomes.count("clear") >= 26


def test_without_a_sync_the_mains_is_found_in_the_times():
    record = simulate.record(
        4_000_000, fs=FS, discharges=150, kinds="internal", interference=3000, mains=59.8
    )
    diagnosis = diagnose(record.signal, fs=FS)
    assert natures(diagnosis) == [("pd", None), ("interference", None)]
    assert diagnosis.pulses.acquisition.mains_hz == pytest.approx(59.8, abs=0.1)


@pytest.mark.parametrize("contents", [{"interference": 200}, {"discharges": 12}])
def test_with_no_phase_at_all_sources_stay_unclear(contents):
    record = simulate.record(300_000, **contents)
    for source in (record.signal, diagnose(record.signal).pulses.waveforms):
        diagnosis = diagnose(source)
        assert {source.nature for source in diagnosis.sources} == {"unclear"}
        assert diagnosis.verdict.outcome == "suspected"


def test_a_sync_of_another_frequency_clears_nothing():
    record = simulate.record(6_000_000, fs=FS, discharges=200, kinds="corona", mains=59.3)
    other = simulate.record(6_000_000, fs=FS, mains=50).sync
    verdict = diagnose(record.signal, fs=FS, sync=other).verdict
    assert verdict.outcome == "suspected"
    assert "a period of about 59" in verdict.reason


@pytest.mark.parametrize("cycles", [1, 2, 5, 50])
def test_one_burst_is_no_pattern(cycles):
    rng = np.random.default_rng(0)
    for start in np.linspace(0, cycles - 0.2, 9):
        turns = np.r_[0, start + rng.uniform(0, 0.2, 200), cycles]
        pulses = Pulses(
            amplitude=rng.lognormal(0, 0.6, 202), time_s=turns / 50, phase_deg=turns % 1 * 360
        )
        assert diagnose(pulses).verdict.outcome == "suspected"


@pytest.mark.parametrize("slots", [32, 64, 256])
def test_an_instruments_phase_slots_are_no_comb(slots):
    rng = np.random.default_rng(0)
    phases = np.floor(rng.normal(rng.choice([45, 225], 2000), 18) / 360 * slots) / slots * 360
    assert natures(diagnose(Pulses(amplitude=rng.lognormal(0, 0.5, 2000), phase_deg=phases))) == [
        ("pd", "insulation")
    ]


@pytest.mark.parametrize("centres", [(270,), (30, 210)])
def test_one_size_with_no_polarity_is_never_cleared(centres):
    rng = np.random.default_rng(0)
    pulses = Pulses(
        amplitude=rng.normal(1, 0.03, 500), phase_deg=rng.normal(rng.choice(centres, 500), 15)
    )
    assert natures(diagnose(pulses)) == [("unclear", None)]


def test_a_pattern_in_the_sizes_alone_is_found():
    rng = np.random.default_rng(0)
    phases = rng.uniform(0, 360, 3000)
    sizes = rng.lognormal(0, 0.2, 3000) * (1 + 4 * np.sin(np.radians(phases + 45)) ** 8)
    assert diagnose(Pulses(amplitude=sizes, phase_deg=phases)).verdict.outcome == "found"


@pytest.mark.parametrize(
    ("signal", "cause"),
    [
        (np.zeros(300_000), "flat"),
        (simulate.record(300_000, fs=FS).sync, "mains voltage"),
        (simulate.record(100_000).signal, "less than a mains cycle"),
        (simulate.record(300_000, fs=FS, carriers=0.1).signal.clip(-0.1, 0.1), "clipped"),
        (Pulses(amplitude=[]), "no pulse"),
    ],
    ids=["dead", "mains", "short", "overloaded", "empty"],
)
def test_an_unsound_signal_gets_no_verdict(signal, cause):
    verdict = diagnose(signal, fs=FS).verdict
    assert (verdict.outcome, verdict.pd_present) == ("unknown", None)
    assert cause in verdict.reason
    assert verdict.advice


def three_phases(coupling):
    """Discharges on L2 and interference on all, each seen on the others too; and the voltage."""
    faulty = simulate.record(1_000_000, fs=FS, discharges=150, kinds="internal", seed=1)
    common = simulate.record(1_000_000, fs=FS, interference=100, seed=2).signal
    hiss = np.random.default_rng(0).normal(0, 1e-3, (3, 1_000_000))
    signals = hiss + np.outer([coupling, 1, coupling], faulty.signal) + common
    return Recording(np.vstack([faulty.sync, signals])[None], FS, ("U", "L1", "L2", "L3"))


@pytest.mark.parametrize("coupling", [0, 0.5, 0.9])
def test_coinciding_pulses_are_one_source_where_they_are_largest(coupling):
    diagnosis = diagnose(three_phases(coupling))
    outcomes = [(part.channel, part.verdict.outcome) for part in diagnosis.channels]
    assert outcomes == [("L1", "clear"), ("L2", "found"), ("L3", "clear")]
    assert "Channel U looks like the mains, and was taken as the sync" in diagnosis.verdict.summary
    assert (diagnosis.verdict.outcome, diagnosis.channel) == ("found", "L2")
    discharge, interference = diagnosis.sources
    assert (discharge.channel, discharge.also_on) == ("L2", ("L1", "L3") if coupling else ())
    assert (interference.nature, len(interference.also_on)) == ("interference", 2)
    assert set(diagnosis.events["channel"][discharge.rows]) == {"L2"}
    assert_array_equal(diagnosis.events["height"], diagnosis.pulses.height)


def test_a_sensor_with_strong_hum_is_not_lost_as_the_sync():
    faulty = simulate.record(1_000_000, fs=FS, discharges=150, kinds="internal", sync_noise=0)
    quiet = simulate.record(1_000_000, fs=FS, seed=1)
    recording = Recording(np.array([[quiet.signal, faulty.signal + faulty.sync]]), FS)
    diagnosis = diagnose(recording)
    assert [part.verdict.outcome for part in diagnosis.channels] == ["clear", "found"]
    assert natures(diagnosis) == [("pd", None)]


def test_gaps_that_dense_discharges_leave_in_interference_are_no_pattern():
    record = simulate.record(
        500_000, fs=2.5e6, seed=1, discharges=200, kinds="internal", interference=150
    )
    diagnosis = diagnose(record.signal, fs=record.fs, sync=record.sync)
    assert_array_equal(diagnosis.events["label"] == "pd", record.labels != "noise")


def test_a_trigger_level_clears_nothing_by_being_low_or_high():
    record = simulate.record(1_000_000, fs=FS, discharges=12)
    assert diagnose(record.signal, trigger=0.04).verdict.outcome == "suspected"
    quiet = simulate.record(1_000_000, fs=FS)
    verdict = diagnose(quiet.signal, fs=FS, sync=quiet.sync, trigger=0.003).verdict
    assert (verdict.outcome, "within the background" in verdict.reason) == ("unknown", True)
