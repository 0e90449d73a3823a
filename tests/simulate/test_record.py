from collections import Counter

import numpy as np
import pytest

from pdfast.simulate import SITES, TRIGGER, noise, record


@pytest.fixture(scope="module")
def capture():
    return record(1_200_000, fs=20e6, discharges=240, interference=160, mains=49.8)


def test_the_truth_lists_every_pulse_in_order(capture):
    assert capture.signal.dtype == capture.sync.dtype == np.float32
    assert capture.signal.shape == capture.sync.shape == (1_200_000,)
    assert Counter(capture.labels) == {"corona": 80, "surface": 80, "internal": 80, "noise": 160}
    assert np.diff(capture.peaks).min() > 300


def test_the_trigger_is_crossed_by_every_pulse_and_nowhere_else(capture):
    magnitude = np.abs(capture.signal)
    spans = capture.peaks[:, None] + np.arange(-50, 150)
    assert (magnitude[spans].argmax(axis=1) == 50).all()
    assert magnitude[capture.peaks].min() > 2 * TRIGGER
    magnitude[spans] = 0
    assert magnitude.max() < TRIGGER


def test_phases_are_those_of_the_sync_voltage(capture):
    now = capture.sync[capture.peaks]
    np.testing.assert_allclose(now, np.sin(np.radians(capture.phases_deg)), atol=0.05)
    quarter = round(capture.fs / 49.8 / 4)
    early = capture.peaks < len(capture.sync) - quarter
    later = capture.sync[capture.peaks[early] + quarter]
    np.testing.assert_allclose(later, np.cos(np.radians(capture.phases_deg[early])), atol=0.05)


def test_discharges_keep_to_their_phases_and_interference_does_not(capture):
    def phases(label):
        return capture.phases_deg[capture.labels == label]

    assert np.abs(phases("corona") - 270).max() < 60
    assert np.median(phases("internal") % 180) == pytest.approx(35, abs=8)
    assert np.median(phases("surface") % 180) == pytest.approx(65, abs=8)
    assert np.histogram(phases("noise"), bins=6, range=(0, 360))[0].min() > 10


def test_amplitude_does_not_tell_interference_from_discharges(capture):
    peak, is_noise = np.abs(capture.signal[capture.peaks]), capture.labels == "noise"
    assert 0.4 < (peak[is_noise, None] > peak[~is_noise]).mean() < 0.6


@pytest.mark.parametrize("site", SITES)
def test_the_background_has_the_spectrum_of_its_site(site):
    quiet = record(400_000, site=site)
    assert len(quiet.peaks) == len(quiet.labels) == 0
    power = [
        (np.abs(np.fft.rfft(windows)[:, 2:]) ** 2).mean(axis=0)
        for windows in (quiet.signal.reshape(-1, 200), noise(2000, site=site))
    ]
    np.testing.assert_allclose(*power, rtol=0.4)


def test_a_full_record_is_seeded_and_takes_one_kind():
    first, again = (record(6000, discharges=10, kinds=["corona"], seed=2) for _ in range(2))
    assert np.array_equal(first.signal, again.signal)
    assert np.array_equal(first.sync, again.sync)
    assert list(first.labels) == ["corona"] * 10


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"discharges": 11}, "need 6600 samples"),
        ({"interference": -1}, "interference"),
        ({"kinds": ()}, "at least one kind"),
        ({"kinds": ["arc"]}, "'arc'"),
        ({"fs": 0}, "fs"),
        ({"fs": 80}, "half of fs"),
        ({"sync_noise": -1}, "sync_noise"),
        ({"site": "moon"}, "site"),
    ],
)
def test_a_bad_argument_is_named(bad, message):
    with pytest.raises(ValueError, match=message):
        record(6000, **bad)


def test_the_rectifier_the_supply_and_the_spark_have_their_patterns():
    def only(**contents):
        made = record(2_000_000, fs=20e6, **contents)
        return (
            made.signal[made.peaks],
            np.exp(1j * np.radians(made.phases_deg)),
            made.labels,
        )

    heights, turns, labels = only(rectifier=120)
    assert (abs(np.mean(turns**6)) > 0.98, abs(turns.mean()) < 0.2, set(labels)) == (
        True,
        True,
        {"noise"},
    )
    heights, turns, _ = only(switching=200)
    assert (abs(np.mean(turns**2)) > 0.55, np.mean(heights < -0.02) > 0.9) == (True, True)
    heights, turns, labels = only(discharges=200, kinds="floating")
    assert abs(np.mean(np.sign(heights) * turns)) > 0.75
    assert (np.ptp(abs(heights)) < 0.03, set(labels)) == (True, {"floating"})


def test_carriers_are_added_to_the_same_record():
    plain, radio = (record(400_000, fs=20e6, discharges=9, carriers=v) for v in (0, 0.1))
    power = abs(np.fft.rfft(radio.signal - plain.signal)) ** 2
    assert np.sort(power)[-9:].sum() > 0.99 * power.sum()  # three carriers, with their sidebands
    assert abs(radio.signal - plain.signal).max() == pytest.approx(0.3, rel=0.1)
