import field
import numpy as np
import pytest

from pdfast import Pulses, Recording, charge_scale, diagnose, simulate

FS = 20e6


def test_magnitudes_agree_with_numpy_on_the_motor(data_folder):
    pulses, _ = field.pulses(data_folder, "motor")
    seconds = np.ptp(pulses.time_s)
    for source in diagnose(pulses, pc_per_unit=1000).sources:
        charges, whole = 1000 * pulses.amplitude[source.rows], source.magnitudes
        parts = (
            (whole, charges),
            (whole.positive, charges[charges > 0]),
            (whole.negative, charges[charges < 0]),
        )
        for figures, some in parts:
            sizes = np.sort(abs(some))[::-1]
            assert (figures.unit, figures.count) == ("pC", len(sizes))
            assert [figures.largest, figures.q95, figures.qm] == pytest.approx(
                [sizes[0], np.percentile(sizes, 95), sizes[1]]
            )
            assert [figures.rate_hz, 60 * figures.per_cycle] == pytest.approx(
                [len(sizes) / seconds] * 2
            )
            assert figures.current_a * 1e12 == pytest.approx(sizes.sum() / seconds)
            assert figures.quadratic_rate * 1e24 == pytest.approx(np.sum(sizes**2) / seconds)


@pytest.mark.parametrize(
    ("seconds", "qm"), [(0.09, np.nan), (0.1, 100), (0.3, 98), (10, 1), (11, np.nan)]
)
def test_qm_recurs_ten_times_a_second_where_the_capture_shows_it(seconds, qm):
    pulses = Pulses(amplitude=np.arange(1, 101), time_s=np.linspace(0, seconds, 100), unit="V")
    figures = diagnose(pulses).sources[0].magnitudes
    assert figures.qm == pytest.approx(qm, nan_ok=True)
    assert np.isnan([figures.current_a, figures.quadratic_rate, figures.negative.largest]).all()


def test_clipped_pulses_make_the_figures_that_they_touch_lower_bounds(data_folder):
    figures = diagnose(data_folder / "field" / "corona.npz").sources[0].magnitudes
    assert (figures.clipped, figures.lower_bounds) == (37, ("largest", "qm"))


@pytest.mark.parametrize("volts", [0.05, 0.5])
def test_a_calibrator_gives_its_charge_back(volts):
    scale = charge_scale(
        simulate.calibrator(400_000, fs=FS, volts=volts).signal, fs=FS, charge_pc=50
    )
    assert scale.pc_per_height == pytest.approx(50 / volts, rel=0.03)
    again = simulate.calibrator(400_000, fs=FS, volts=3 * volts).signal
    assert diagnose(again, fs=FS, pc_per_unit=scale).sources[0].magnitudes.q95 == pytest.approx(
        150, rel=0.05
    )
    with pytest.raises(ValueError, match=r"sample rate.*calibrator"):
        diagnose(again, fs=2 * FS, pc_per_unit=scale)
    with pytest.raises(ValueError, match="holds for one channel"):
        diagnose(np.array([[again, again]]), fs=FS, pc_per_unit=scale)


def test_equal_counts_are_not_taken_for_clipping():
    counts = np.round(simulate.calibrator(400_000, volts=1).signal * 50).astype("i1")
    assert charge_scale(counts, fs=200e6, charge_pc=100).pc_per_height == pytest.approx(2)


@pytest.mark.parametrize(
    ("signal", "cause"),
    [
        (simulate.record(100_000, discharges=50).signal, "not of equal pulses"),
        (simulate.record(100_000).signal, "shows 0 pulses"),
        (simulate.calibrator(100_000).signal.clip(-0.012, 0.012), "clipped"),
    ],
    ids=["discharges", "nothing", "clipped"],
)
def test_a_recording_that_cannot_calibrate_is_refused(signal, cause):
    with pytest.raises(ValueError, match=cause):
        charge_scale(signal, charge_pc=50)


@pytest.mark.parametrize("length", [1000, 10_000])
def test_a_rate_counts_the_time_between_triggered_frames(length):
    frames = simulate.calibrator(41 * length, pulses=41).signal.reshape(41, length)
    recording = Recording(frames, 200e6, frame_times=np.linspace(0, 2, 41))
    assert diagnose(recording).sources[0].magnitudes.rate_hz == pytest.approx(20.5, rel=1e-3)
