import faint
import numpy as np
import pytest

from pdfast import NoiseDetector, SpectrumClassifier, simulate


@pytest.mark.parametrize("views", ["single", "multi"])
def test_measured_discharges_are_found_as_the_classifier_finds_them(switchgear, views):
    noise, discharges = switchgear
    detector = NoiseDetector(views=views).fit(noise[::2])
    assert detector.is_pd(discharges).mean() >= 0.97
    assert detector.is_pd(noise[1::2]).mean() <= 0.025

    labels = np.repeat([False, True], [len(noise[::2]), len(discharges[::2])])
    classifier = SpectrumClassifier().fit(np.vstack([noise[::2], discharges[::2]]), labels)
    unseen = np.vstack([noise[1::2], discharges[1::2]])
    assert np.mean(classifier.predict(unseen) == detector.is_pd(unseen)) >= 0.97
    assert detector.recalibrate(noise[1::2]).is_pd(discharges).mean() > 0.9


def test_faint_measured_discharges_are_found(data_folder):
    rates = []
    for name in ("dataset-1", "dataset-3"):
        noise, discharges = faint.switchgear(data_folder / "switchgear" / name)
        detector = NoiseDetector().fit(noise[::2])
        riding = [faint.riding(discharges, noise[1::2], decibels) for decibels in (-3, -6)]
        rates.append([detector.is_pd(x).mean() for x in (noise[1::2], discharges, *riding)])
    false_alarms, alone, half, quarter = np.mean(rates, axis=0)
    assert false_alarms <= 0.018
    assert alone >= 0.99
    assert half >= 0.88
    assert quarter >= 0.78


@pytest.mark.parametrize("site", simulate.SITES)
def test_many_views_find_more_than_one(site):
    noise, pulses = simulate.noise(500, site=site), simulate.discharges(500, site=site, snr_db=-3)
    one, many = (
        NoiseDetector(views=v).fit(noise).is_pd(pulses).mean() for v in ("single", "multi")
    )
    assert many > min(one + 0.1, 0.99)


@pytest.mark.parametrize(("count", "rate"), [(1000, 0.01), (10_000, 0.001)])
def test_the_false_alarm_rate_holds(count, rate):
    # One fit's rate varies by a third, so the mean of 20 varies by 8%.
    rates = []
    for site in simulate.SITES:
        unseen = simulate.noise(20 * count // 5, site=site, length=64, seed=99)
        for seed in range(4):
            noise = simulate.noise(count, site=site, length=64, seed=seed)
            rates.append(NoiseDetector(false_alarm=rate).fit(noise).is_pd(unseen).mean())
    assert np.mean(rates) == pytest.approx(rate, rel=0.2)
