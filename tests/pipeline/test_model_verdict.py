"""What a model's verdict must not call a discharge, and what it must not clear."""

from collections import Counter

import field
import numpy as np
import pytest
from scipy.signal import lfilter

from pdfast import NoiseDetector, Recording, SpectrumClassifier, cut, scan, simulate, write_report

FS = 10e6
SAMPLES = 1_000_000
QUIET = simulate.record(SAMPLES, fs=FS, interference=600, seed=1)
HEALTHY = simulate.record(SAMPLES, fs=FS, interference=600, seed=2)
FAULTY = simulate.record(SAMPLES, fs=FS, interference=600, discharges=150, seed=2)
HISS = np.random.default_rng(0).normal(0, 1e-3, SAMPLES)
CHANGES = {
    "a weak carrier": lambda x: x + 2e-3 * np.sin(1.9 * np.arange(SAMPLES)),
    "more hiss": lambda x: x + 3 * HISS,
    "coarser steps": lambda x: np.round(x / 6e-3) * 6e-3,
    "another cable": lambda x: lfilter([0.5], [1, -0.5], x),
}


@pytest.fixture(scope="module", params=[simulate.TRIGGER, "auto", None])
def model(request):
    return NoiseDetector().fit(cut(QUIET.signal, fs=FS, trigger=request.param))


@pytest.fixture(scope="module", params=field.CAPTURES)
def measured(request, data_folder):
    """A detector, its training noise, other noise, and discharges."""
    noise, discharges = field.noise_and_discharges(data_folder, request.param)
    return NoiseDetector().fit(noise[::2]), noise[::2], noise[1::2], discharges


def test_discharges_are_found_with_a_sync_and_suspected_without(model):
    clear = scan(model, HEALTHY.signal, sync=HEALTHY.sync).verdict
    assert (clear.outcome, scan(model, HEALTHY.signal).verdict.outcome) == ("clear", "clear")
    assert 0.008 < clear.sensitivity < 0.016
    assert scan(model, FAULTY.signal, sync=FAULTY.sync).verdict.outcome == "found"
    assert scan(model, FAULTY.signal[:150_000]).verdict.outcome == "suspected"


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_changed_noise_is_named_and_hides_no_pattern(model, change):
    for sync in (None, HEALTHY.sync):
        verdict = scan(model, change(HEALTHY.signal), sync=sync).verdict
        assert verdict.outcome == "unknown"
        assert "the noise has changed" in verdict.reason
        assert "recalibrate" in verdict.advice
    assert scan(model, change(FAULTY.signal), sync=FAULTY.sync).verdict.outcome == "found"


@pytest.mark.parametrize("new", ["rectifier", "switching"])
def test_new_interference_is_named_and_hides_no_discharge(model, new):
    for discharges, outcome in ((0, "clear"), (100, "found")):
        record = simulate.record(
            SAMPLES, fs=FS, interference=600, discharges=discharges, seed=3, **{new: 120}
        )
        events = scan(model, record.signal, sync=record.sync)
        assert events.verdict.outcome == outcome
        assert discharges or "a new source of interference" in events.verdict.reason


@pytest.mark.parametrize(
    "signal",
    [
        HEALTHY.signal.clip(-0.02, 0.02),
        HEALTHY.signal * 1000,
        HEALTHY.signal / 10,
        HEALTHY.sync,
        0 * HISS,
        QUIET.signal,
    ],
    ids=["clipped", "millivolts", "x10 probe", "mains", "dead", "own training data"],
)
def test_a_wrong_signal_gets_no_verdict(model, signal):
    assert scan(model, signal).verdict.outcome == "unknown"
    assert scan(model, signal, sync=HEALTHY.sync).verdict.outcome == "unknown"


def test_an_unplugged_sensor_is_not_cleared(model):
    verdict = scan(model, HISS).verdict
    assert verdict.outcome == "unknown"
    assert "plugged in" in verdict.advice
    assert scan(model, HISS.reshape(-1, 200)).verdict.outcome == "unknown"


def test_a_hundred_among_twenty_thousand_are_not_cleared():
    detector = NoiseDetector().fit(cut(QUIET.signal, trigger=simulate.TRIGGER))
    record = simulate.record(12_100_000, discharges=100, interference=20_000)
    assert scan(detector, record.signal).verdict.pd_present is True


def test_measured_noise_is_clear_until_discharges_join_it(measured):
    detector, trained_on, noise, discharges = measured
    assert scan(detector, noise).verdict.outcome == "clear"
    assert "own training data" in scan(detector, trained_on.astype("f4")).verdict.reason
    for share in (0.08, 0.5, 0.9):
        assert scan(detector, field.mixed(noise, discharges, share)).verdict.outcome == "suspected"
    for eight in (discharges[:8], discharges[np.argsort(-np.ptp(discharges))[:1]].repeat(8, 0)):
        assert scan(detector, np.vstack([noise, eight])).verdict.outcome != "clear"


@pytest.mark.parametrize("share", [0.95, 0.8, 0.5])
def test_clipped_measured_noise_is_not_called_a_discharge(measured, share):
    detector, _, noise, _ = measured
    limit = share * np.median(abs(noise).max(axis=1))
    assert scan(detector, noise.clip(-limit, limit)).verdict.pd_present is not True


def test_another_sites_noise_is_not_called_a_discharge(measured, data_folder):
    detector, _, own, _ = measured
    for name in field.CAPTURES:
        other = field.noise_and_discharges(data_folder, name)[0][1::2]
        other = np.tile(other, 3)[:, : own.shape[1]]
        assert scan(detector, other).verdict.pd_present is not True


def test_changed_measured_noise_is_seldom_called_a_discharge(measured):
    detector, _, noise, _ = measured
    present = [scan(detector, x).verdict.pd_present for x in field.changed(noise).values()]
    assert present.count(True) < 0.15 * len(present)


@pytest.mark.parametrize("share", [0.01, 0.025])
def test_strays_in_the_training_noise_are_set_aside(measured, share):
    _, trained_on, noise, discharges = measured
    count = round(share * len(trained_on))
    training = np.vstack([trained_on, discharges[:count]])
    detector = NoiseDetector().fit(training)
    assert detector.strays_.tolist() == list(range(len(trained_on), len(training)))
    assert f"{count} stray pulses" in detector.description()["Set aside"]
    assert detector.is_pd(discharges[count:]).mean() > 0.98
    assert scan(detector, field.mixed(noise, discharges[count:], 0.25)).verdict.pd_present is True
    assert NoiseDetector(keep_strays=True).fit(training).is_pd(discharges).mean() < 0.9


@pytest.mark.parametrize("station", ["52010", "DP19"])
def test_a_model_of_one_cycle_does_not_condemn_its_station(data_folder, station):
    first, *others = field.healthy(data_folder, (station,))
    detector = NoiseDetector().fit(cut(first, fs=field.ANTENNA_FS))
    outcomes = Counter(scan(detector, record, mains=50).verdict.outcome for record in others)
    assert (outcomes["found"], outcomes["suspected"] <= 0.3 * len(others)) == (0, True)
    for seed, record in enumerate(others):
        signal, _ = field.with_discharges(data_folder, record, 2 * record.std(), seed)
        assert scan(detector, signal, mains=50).verdict.outcome == "found"


def test_a_classifier_of_ten_noise_pulses_does_not_clear_a_third():
    pulses = np.vstack([simulate.noise(10), simulate.discharges(100)])
    classifier = SpectrumClassifier().fit(pulses, ["noise"] * 10 + ["pd"] * 100)
    capture = np.vstack([simulate.noise(244, seed=1), simulate.discharges(108, seed=1)])
    assert scan(classifier, capture).verdict.outcome in ("suspected", "unknown")


@pytest.mark.parametrize(
    ("names", "pd_classes", "outcomes"),
    [
        (("noise", "interference", "pd"), None, ("clear", "suspected")),
        (("background", "corona", "pd"), None, ("suspected", "suspected")),
        (("internal", "corona", "pd"), None, ("unknown", "unknown")),
        (("noise", "inverter", "needle"), None, ("unknown", "unknown")),
        (("quiet", "inverter", "needle"), ["needle"], ("clear", "suspected")),
        (("noise", "no pd", "PD"), None, ("unknown", "suspected")),
    ],
)
def test_classes_count_by_what_they_are_and_doubt_is_refused(names, pd_classes, outcomes):
    def pulses(seed):
        kinds = [
            simulate.discharges(80, kind=k, snr_db=20, seed=seed) for k in ("corona", "internal")
        ]
        return [simulate.noise(80, seed=seed), *kinds]

    classifier = SpectrumClassifier(pd_classes=pd_classes).fit(
        np.vstack(pulses(0)), np.repeat(names, 80)
    )
    noise, *others = pulses(1)
    for other, outcome in zip(others, outcomes, strict=True):
        verdict = scan(classifier, np.vstack([noise, other])).verdict
        assert verdict.outcome == outcome
        assert outcome != "unknown" or "pd_classes" in verdict.advice


def test_mirrored_pulses_are_found_only_where_the_wiring_is_proven(mirror_classifier):
    noise, discharges = (simulate.pairs(60, discharge=k, length=600, seed=4) for k in (False, True))
    both = np.vstack([noise, discharges])
    unplugged = both.copy()
    unplugged[:, 1] = np.random.default_rng(0).normal(0, 5e-4, (120, 600))
    for pairs, outcome, words in (
        (noise, "clear", "would have been seen"),
        (both, "found", "beside outside noise"),
        (discharges, "suspected", "Check the wiring"),
        (noise * [[1], [-1]], "suspected", "Check the wiring"),
        (unplugged, "unknown", "second loop"),
    ):
        verdict = scan(mirror_classifier, Recording(pairs, 1.25e9)).verdict
        assert (verdict.outcome, words in verdict.summary) == (outcome, True)


def test_a_model_uses_its_own_channel_or_refuses():
    def recording(*names, signals=(HEALTHY.signal, FAULTY.signal, FAULTY.sync)):
        return Recording(np.array([signals[: len(names)]]), FS, names)

    quiet = recording("CH1", "CH2", signals=(HISS, QUIET.signal))
    detector = NoiseDetector().fit(cut(quiet, channel="CH2", trigger=simulate.TRIGGER))
    verdict = scan(detector, recording("CH1", "ch 2", "CH3")).verdict
    assert (verdict.outcome, verdict.channel) == ("found", "ch 2")
    for other in (recording("A", "B"), recording("CH1"), recording("0", "1")):
        with pytest.raises(ValueError, match=r"trained on channel CH2.*channel="):
            scan(detector, other)
    with pytest.raises(ValueError, match="trained on channel CH2"):
        scan(detector, cut(recording("CH1"), trigger=simulate.TRIGGER))
    assert scan(detector, HEALTHY.signal).verdict.outcome == "clear"
    parts = scan(detector, recording("A", "B", "U"), channel=["A", "B"]).diagnosis.channels
    assert [(part.channel, part.verdict.outcome) for part in parts] == [
        ("A", "clear"),
        ("B", "found"),
    ]


def test_pulses_of_another_rate_or_under_a_mask_are_refused(model):
    with pytest.raises(ValueError, match="sample rate"):
        scan(model, cut(HEALTHY.signal, fs=2 * FS, trigger=model.cutting_.trigger))
    with pytest.raises(ValueError, match="masked"):
        scan(model, np.ma.masked_greater(HEALTHY.signal, 0.05))


def test_a_pattern_in_the_times_alone_is_found_and_reported(model, tmp_path):
    events = scan(model, FAULTY.signal)
    assert (events.verdict.outcome, np.isnan(events["phase_deg"]).all()) == ("found", True)
    write_report(tmp_path / "page.html", model, events)
    assert "<h1>Partial discharge found" in (tmp_path / "page.html").read_text("utf-8")
