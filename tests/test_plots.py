import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import pdfast
from pdfast import plots, simulate

RECORD = simulate.record(200_000, fs=2e6, discharges=30, interference=30)


@pytest.fixture
def ax():
    axes = Figure().subplots()
    yield axes
    axes.figure.draw_without_rendering()


@pytest.fixture(scope="module")
def events(detector):
    return pdfast.scan(detector, RECORD.signal, fs=RECORD.fs, sync=RECORD.sync)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_the_pattern_has_each_pulse_under_its_label(ax, events, form):
    assert plots.prpd(form(events), ax=ax) is ax
    for line, text in zip(ax.lines[:-1], ax.get_legend().get_texts(), strict=True):
        chosen = events[events["label"] == text.get_text()]
        assert_array_equal(line.get_data(), [chosen["phase_deg"], chosen["height"]])


def test_a_pattern_takes_a_phase(ax, detector):
    with pytest.raises(ValueError, match="sync"):
        plots.prpd(pdfast.scan(detector, simulate.noise(3)), ax=ax)


def test_a_record_loses_no_peak_and_marks_what_was_flagged(ax, events):
    trace, marks = plots.record(RECORD.signal, events, fs=RECORD.fs, ax=ax).lines
    assert np.ptp(trace.get_ydata()) == np.ptp(RECORD.signal)
    assert_array_equal(marks.get_xdata(), events["time_s"][events["label"] == "pd"])


def test_the_histogram_splits_at_the_threshold(ax, events):
    counts = [steps.get_data().values.sum() for steps in plots.scores(events, ax=ax).patches]
    assert counts == [np.sum(events["label"] == name) for name in ("noise", "pd")]


def test_spectra_are_medians_against_hertz(ax):
    noise = simulate.noise(20)
    line = plots.spectra(noise, simulate.discharges(5), fs=200e6, ax=ax).lines[0]
    assert_allclose(line.get_xdata(), np.arange(1, 101) * 1e6)
    assert_allclose(line.get_ydata(), np.median(pdfast.psd(noise), axis=0)[1:])


def test_an_explanation_shows_the_pulse_and_three_support_vectors(ax, detector):
    result = detector.explain(simulate.discharges(1)[0])
    drawn = [line.get_ydata() for line in plots.explanation(result, ax=ax).lines]
    assert_array_equal(drawn, [*result.support_spectra, result.spectrum])


def test_the_coherence_map_shows_the_mask_and_the_cone(ax):
    result = pdfast.coherence(*simulate.pairs(1, discharge=True, length=500)[0], 1.25e9)
    plots.coherence_map(result, ax=ax)
    assert_array_equal(ax.collections[1].get_array().mask, abs(result.phase) < 160)
    assert_array_equal(ax.lines[0].get_ydata(), result.cone)


def test_hum_is_in_the_record_but_not_in_the_pattern(ax, detector):
    signal = RECORD.signal + 0.1 * np.sin(2 * np.pi * 50 * np.arange(200_000) / RECORD.fs)
    events = pdfast.scan(detector, signal, fs=RECORD.fs, sync=RECORD.sync)
    dots = plots.prpd(events, ax=ax).lines[:-1]
    assert max(abs(line.get_ydata()).max() for line in dots) < 0.09
    marks = plots.record(signal, pd.DataFrame(events), ax=Figure().subplots()).lines[-1]
    assert_array_equal(marks.get_ydata(), signal[marks.get_xdata().astype(int)])


@pytest.mark.parametrize(("origin", "sines"), [("instrument", 1), ("times", 0), ("hum", 0)])
def test_pulses_are_drawn_by_density_and_over_a_sine_only_if_it_is_true(ax, origin, sines):
    pulses = pdfast.Pulses(amplitude=[5, 5, -9], phase_deg=[40, 40, -140], unit="$\\x$測")
    plots.prpd(pulses.acquired(phase_from=origin), ax=ax)
    assert sorted(ax.collections[0].get_array().compressed()) == [1, 2]
    assert len(ax.lines) == sines
    assert ax.get_ylabel().startswith("Height ($\\x$")


def test_a_calibrated_source_is_drawn_in_picocoulombs(ax):
    diagnosis = pdfast.diagnose(RECORD.signal, fs=RECORD.fs, sync=RECORD.sync, pc_per_unit=2000)
    sizes = diagnosis.sources[0].magnitudes
    plots.prpd(diagnosis, source=1, ax=ax)
    assert ax.collections[0].get_array().sum() == sizes.count
    assert_allclose(ax.get_ylim()[1], 1.1 * sizes.largest)
    assert ax.get_ylabel() == "Charge (pC)"
    with pytest.raises(ValueError, match="source must be"):
        plots.prpd(diagnosis, source=99)


def test_a_burst_has_its_known_time_bandwidth_and_spectrum(ax):
    time = np.arange(-100, 100)
    burst = np.exp(-(time**2) / (4 * 8**2)) * np.cos(2 * np.pi * 0.2 * time)
    pulses = pdfast.Pulses(3 + np.linspace(1, 2, 40)[:, None] * burst, fs=1e6)
    bandwidth, duration = plots.shape_map(pdfast.diagnose(pulses), ax=ax).lines[0].get_data()
    assert_allclose(bandwidth, 0.2e6, rtol=0.01)
    assert_allclose(duration, 8e-6, rtol=0.01)
    frequencies, shares = plots.spectrum(pulses, ax=Figure().subplots()).lines[0].get_data()
    assert_allclose(frequencies[shares.argmax()], 0.2e6)
    trace = plots.typical_pulse(pulses, ax=Figure().subplots()).lines[0].get_ydata()
    assert_allclose(trace / trace.max(), burst, atol=1e-3)
