"""What has to hold of every verdict, on seeded simulated captures."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pdfast import NoiseDetector, Pulses, Recording, Scanner, diagnose, scan, simulate

FS, CYCLE = 4e6, 80_000
RAISED = ("found", "suspected")
GRAVITY = {"clear": 0, "unknown": 0, "suspected": 1, "found": 2}

seeded = pytest.mark.parametrize("seed", range(4))


def record(seed, cycles=12, **contents):
    """Records of one seed share their voltage, whatever they hold."""
    return simulate.record(cycles * CYCLE, fs=FS, seed=seed, **contents)


def judged(signal, sync=None, **options):
    return diagnose(signal, fs=FS, sync=sync, **options)


def outcome(made, **options):
    return judged(made.signal, made.sync, **options).verdict.outcome


def listed(turns, heights):
    order = np.argsort(turns)
    return Pulses(
        amplitude=heights[order], time_s=turns[order] / 50, phase_deg=turns[order] % 1 * 360
    )


def lobes(rng, count, cycles=100, size=1.0, shift=0):
    """The times in cycles and the heights of discharges in insulation."""
    half = rng.integers(2, size=count)
    turns = rng.integers(cycles, size=count) + rng.normal(50 + shift + 180 * half, 20) / 360
    return turns, (1 - 2 * half) * size * rng.lognormal(0, 0.5, count)


def scattered(rng, count, cycles=100, size=1.0):
    heights = rng.choice([-size, size], count) * rng.lognormal(0, 0.4, count)
    return rng.uniform(0, cycles, count), heights


def together(*parts):
    return listed(*map(np.concatenate, zip(*parts, strict=True)))


@seeded
@pytest.mark.parametrize("machine", simulate.MACHINES)
def test_no_machine_is_a_discharge_and_none_hides_one(machine, seed):
    alone = outcome(record(seed, machines=machine))
    assert alone == "clear" if machine in ("clock", "corrector") else alone != "found"
    assert outcome(record(seed, machines=machine, discharges=100, kinds="internal")) == "found"


@seeded
def test_recording_for_longer_never_clears(seed):
    rng = np.random.default_rng(seed)
    early = lobes(rng, 150, cycles=20)
    assert diagnose(listed(*early)).verdict.outcome == "found"
    for cycles in (40, 300, 1000):
        longer = together(early, scattered(rng, 4 * cycles, cycles))
        assert diagnose(longer).verdict.outcome in RAISED


@seeded
@pytest.mark.parametrize("size", [0.2, 1, 5])
def test_adding_interference_never_clears(seed, size):
    rng = np.random.default_rng(seed)
    beats = np.arange(0, 100, 1 / 23.7)
    comb = np.arange(600) / 6 + rng.normal(0, 0.001, 600)
    for other in (
        scattered(rng, 1500, size=size),
        (beats, np.full(len(beats), size) + rng.normal(0, 0.01, len(beats))),
        (comb, size * (-1.0) ** np.arange(600) + rng.normal(0, 0.01, 600)),
    ):
        assert diagnose(together(lobes(rng, 300), other)).verdict.outcome in RAISED


@seeded
def test_adding_a_channel_never_clears(seed):
    faulty = record(seed, discharges=80, kinds="internal")
    crowd = record(seed + 10, interference=1200).signal
    for other in (crowd, 3 * crowd, 3 * crowd + 1.5 * faulty.signal):
        both = Recording(np.array([[faulty.signal, other]]), FS)
        assert diagnose(both, sync=faulty.sync).verdict.outcome in RAISED


@seeded
@pytest.mark.parametrize("times", [2, 20])
def test_repeating_rows_does_not_raise_a_verdict(seed, times):
    rng = np.random.default_rng(seed)
    for turns, heights in (scattered(rng, 40), scattered(rng, 400), lobes(rng, 6)):
        once = diagnose(listed(turns, heights)).verdict.outcome
        for again in (np.tile(turns, times), (turns + 100 * np.c_[:times]).ravel()):
            repeated = diagnose(listed(again, np.tile(heights, times))).verdict.outcome
            assert GRAVITY[repeated] <= GRAVITY[once]


@seeded
@pytest.mark.parametrize("contents", [{"interference": 60}, {"discharges": 6}], ids=str)
def test_playing_a_record_again_does_not_raise_a_verdict(seed, contents):
    made = record(seed, cycles=3, **contents)
    again = judged(np.tile(made.signal, 6), np.tile(made.sync, 6))
    assert GRAVITY[again.verdict.outcome] <= GRAVITY[outcome(made)]
    assert sum(len(source.rows) for source in again.sources) == len(again.pulses)


@seeded
def test_frames_that_the_mains_triggered_neither_clear_nor_condemn(seed):
    for contents in ({}, {"interference": 3000}):
        frames = record(seed, cycles=40, **contents).signal.reshape(40, 1, CYCLE)[..., : CYCLE // 8]
        verdict = diagnose(Recording(frames, FS, frame_times=np.arange(40) / 50)).verdict
        assert (verdict.outcome, "never watched" in verdict.reason) == ("unknown", True)


@seeded
def test_random_pulses_under_direct_voltage_are_never_clear(seed):
    steady = 5 + np.random.default_rng(seed).normal(0, 0.01, 12 * CYCLE)
    for made in (record(seed), record(seed, machines="clock")):
        verdict = judged(made.signal, steady).verdict
        assert (verdict.outcome, "direct voltage" in verdict.advice) == ("clear", True)
    verdict = judged(record(seed, interference=300).signal, steady).verdict
    assert (verdict.outcome, "direct voltage" in verdict.reason) == ("unknown", True)
    verdict = judged(record(seed, interference=300).signal).verdict
    assert (verdict.outcome, "direct voltage" in verdict.summary) == ("unknown", True)


@seeded
@pytest.mark.parametrize("hertz", [23, 137])
def test_a_test_voltage_that_is_not_the_sync_is_named(seed, hertz):
    faulty = record(seed, cycles=24, discharges=200, kinds="internal", mains=hertz)
    diagnosis = judged(faulty.signal, record(seed, cycles=24).sync)
    assert diagnosis.verdict.outcome == "suspected"
    assert diagnosis.sources[0].evidence.period_hz == pytest.approx(hertz, abs=1)
    assert "record it as the sync" in diagnosis.verdict.advice


@seeded
def test_pulses_after_an_inverters_edges_are_not_clear(seed):
    rng, made = np.random.default_rng(seed), record(seed, machines="clock")
    edges = made.peaks[:-1][rng.random(len(made.peaks) - 1) < 0.3]
    pulse = np.exp(-np.arange(30) / 5) * np.cos(2 * np.arange(30))
    for start in edges + rng.integers(250, 450, len(edges)):
        made.signal[start : start + 30] += 0.03 * rng.lognormal(0, 0.5) * pulse
    verdict = judged(made.signal, made.sync).verdict
    assert (verdict.outcome, "inverter" in verdict.advice) == ("suspected", True)


@seeded
@pytest.mark.parametrize("mains", [None, 50])
def test_a_fold_that_lost_its_lock_gives_no_phase_and_no_reason_from_one(seed, mains):
    turns, heights = lobes(np.random.default_rng(seed), 300, cycles=15_000)
    clock = np.linspace(0, 301, 10_000)
    times = np.interp(turns, 50 * clock + 0.03 * clock**2 / 600, clock)
    diagnosis = diagnose(Pulses(amplitude=heights, time_s=times), mains=mains)
    assert np.isnan(diagnosis.pulses.phase_deg).all()
    assert diagnosis.verdict.outcome != "clear"
    assert "polarity" not in diagnosis.verdict.summary


@seeded
def test_flagged_pulses_are_not_cleared_by_even_phases(detector, seed):
    waveforms = np.vstack([simulate.noise(300, seed=seed + 1), simulate.discharges(100, seed=seed)])
    phases = np.random.default_rng(seed).uniform(0, 360, 400)
    assert scan(detector, Pulses(waveforms, phase_deg=phases)).verdict.outcome == "suspected"


@pytest.mark.parametrize("seed", range(2))
def test_a_few_discharges_in_the_training_noise_do_not_clear_many(seed):
    training = np.vstack([simulate.noise(780, seed=seed), simulate.discharges(20, seed=seed)])
    capture = np.vstack([simulate.noise(600, seed=9), simulate.discharges(200, seed=9)])
    assert scan(NoiseDetector().fit(training), capture).verdict.outcome == "suspected"


@seeded
def test_lobes_over_a_floor_are_a_source_of_their_own(seed):
    rng = np.random.default_rng(seed)
    diagnosis = diagnose(together(lobes(rng, 150, size=6), scattered(rng, 5000)))
    discharge, floor = diagnosis.sources
    assert (discharge.nature, floor.nature) == ("pd", "interference")
    assert 110 < len(discharge.rows) < 220


@seeded
def test_three_phases_on_one_sensor_are_found(seed):
    rng = np.random.default_rng(seed)
    diagnosis = diagnose(together(*(lobes(rng, 300, shift=shift) for shift in (0, 120, 240))))
    assert diagnosis.verdict.outcome == "found"
    assert "polarity varies 3 times in each cycle" in diagnosis.verdict.reason


@seeded
@pytest.mark.parametrize("crowd", [0, 400])
def test_a_few_huge_pulses_are_not_cleared(seed, crowd):
    made = record(seed, interference=crowd)
    made.signal[np.random.default_rng(seed).integers(len(made.signal), size=4)] = 5
    verdict = judged(made.signal, made.sync).verdict
    assert (verdict.outcome, "up to 5" in verdict.reason) == ("unknown", True)


@seeded
def test_a_level_that_swells_with_the_mains_is_suspected(seed):
    rng = np.random.default_rng(seed)
    level = 1 + 3 * np.sin(2 * np.pi * 60 / 96e3 * np.arange(20_000) + rng.random()) ** 2
    verdict = diagnose(level * rng.standard_normal(20_000), fs=96e3).verdict
    assert (verdict.outcome, "swells" in verdict.reason) == ("suspected", True)


@seeded
def test_a_sources_magnitudes_are_its_own_beside_larger_noise(seed):
    faulty = record(seed, discharges=150, kinds="internal")
    noise = record(seed + 10, interference=400).signal
    loud = np.where(np.convolve(abs(noise) > 0.01, np.ones(150), "same") > 0, 5 * noise, 0)
    alone, beside = (
        judged(x, faulty.sync).sources[0] for x in (faulty.signal, faulty.signal + loud)
    )
    assert beside.nature == "pd"
    assert beside.magnitudes.q95 == pytest.approx(alone.magnitudes.q95, rel=0.1)


@pytest.mark.parametrize(
    ("kinds", "gravest", "advice"),
    [
        (["corona", "corona", "internal"], "insulation", "wear it away"),
        (["corona", "corona", "floating"], "floating", "loose or unbonded"),
        (["corona"], "corona", "sharp point"),
    ],
)
def test_the_summary_leads_with_the_gravest_kind(kinds, gravest, advice):
    made = record(0, cycles=30, discharges=450, kinds=kinds)
    diagnosis = judged(made.signal, made.sync)
    assert diagnosis.sources[0].kind == "corona"
    assert f"looks like {gravest} discharge" in diagnosis.verdict.reason
    assert advice in diagnosis.verdict.advice


@seeded
@pytest.mark.parametrize("synchronised", [False, True])
def test_a_stream_in_any_chunks_gives_what_its_file_does(seed, synchronised):
    made = record(seed, discharges=60 * (seed % 2), interference=100, carriers=0.01 * (seed // 2))
    sync, scanner = made.sync if synchronised else None, Scanner(fs=FS)
    rng, start = np.random.default_rng(seed), 0
    while start < len(made.signal):
        span = slice(start, start := start + int(2 ** rng.uniform(0, 19)))
        scanner.feed(made.signal[span], sync[span] if synchronised else None)
    streamed, whole = scanner.take(), judged(made.signal, sync)
    assert streamed.verdict == whole.verdict
    assert streamed.verdict.sensitivity == whole.verdict.sensitivity
    assert_array_equal(streamed.pulses.waveforms, whole.pulses.waveforms)
    assert streamed.events.tobytes() == whole.events.tobytes()


def test_each_take_covers_only_what_came_since_the_last():
    faulty, quiet = record(0, discharges=100, kinds="internal"), record(0, interference=100)
    scanner, seen = Scanner(fs=FS), []
    for made in (faulty, quiet, faulty):
        scanner.feed(made.signal, made.sync)
        diagnosis = scanner.take()
        seen.append((diagnosis.verdict.outcome, len(diagnosis.pulses), diagnosis.pulses.duration_s))
    seconds = pytest.approx(12 / 50, rel=1e-3)
    assert seen == [("found", 100, seconds), ("clear", 100, seconds), ("found", 100, seconds)]
    assert scanner.take().verdict.outcome == "unknown"
