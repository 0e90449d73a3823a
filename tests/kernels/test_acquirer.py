"""The engine as a whole, its sync and its meter, against NumPy and SciPy."""

import numpy as np
import pytest
from engine import acquired, plain
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import butter, hilbert, sosfilt

from pdfast import _core
from pdfast.acquire.meter import butterworth

SPAN = _core.SEARCH_SPANS[0]
SECTIONS = butter(2, (0.01, 0.05), "bandpass", fs=1, output="sos")
METER = _core.MeterPlan(
    _core.BandPass(0, butterworth((0.01, 0.05), 1).ravel().tolist(), 400), 50, 10, 70
)


def made_up(rng, length, loops=1):
    """Hiss with pulses, and at random a carrier, a lost buffer and a coarse type."""
    x = rng.normal(size=(loops, length))
    places = rng.integers(length, size=(loops, int(rng.choice([3, 70, 2000]))))
    x[np.c_[:loops], places] += rng.normal(0, 40, places.shape)
    x += rng.choice([0, 30]) * np.sin(0.3 * np.arange(length))
    x[:, (start := rng.integers(length)) : start + rng.choice([0, 5000])] = 0
    return (10 * x).astype(rng.choice(["i2", "f4", "f8"]))


@pytest.mark.parametrize("seed", range(16))
def test_neither_chunks_nor_threads_change_anything(seed):
    rng = np.random.default_rng(seed)
    length = int(2 ** rng.uniform(9, 20.5))
    x, sync = made_up(rng, length, 1 + seed % 2), np.sin(np.arange(length) / 3000 + seed)
    level, window = [(None, 0), (None, 300), (400, 300), (400, 9000)][seed // 2 % 4]
    options = {"level": level, "window": window, "place": window // 4, "sync": sync}
    options["meter"] = METER if seed % 3 else None
    whole = plain(acquired(x, 1e6, **options))
    for count, threads in ((0, 3), (2, 2), (300, 1)):
        ends = np.sort(rng.integers(length + 1, size=count))
        assert plain(acquired(x, 1e6, **options, ends=ends, threads=threads)) == whole


@pytest.mark.parametrize("level", [None, 400])
def test_frames_in_one_call_give_what_each_does_alone(level):
    rng = np.random.default_rng(0)
    frames = np.array([made_up(rng, 30_000, 3).astype("f4") for _ in range(7)])
    plans = [_core.SignalPlan([row], 200, 50, level, True, METER, None) for row in (2, 0)]
    engine = _core.Acquirer(16e6, plans, 0)
    engine.feed(frames, None, True, 2)
    for index, row in enumerate((2, 0)):
        rows, windows, (responses, _, _) = engine.collect(index)
        each = [
            acquired(frame[row], level=level, window=200, place=50, meter=METER) for frame in frames
        ]
        heights = np.concatenate([one.rows["height"] for one in each])
        assert_array_equal(abs(rows["height"]), abs(heights))  # Polarity learns from all frames.
        assert_array_equal(rows["frame"], np.repeat(range(7), [len(one.windows) for one in each]))
        assert_array_equal(windows, np.concatenate([one.windows for one in each]))
        assert_array_equal(responses, np.concatenate([one.reading[0] for one in each]))


@pytest.mark.parametrize("window", [0, 64, 1000])
@pytest.mark.parametrize("count", [5, 200])
def test_each_window_holds_the_samples_around_its_crest(window, count):
    x = np.random.default_rng(0).normal(size=2 * SPAN)
    places = np.linspace(3, len(x) - 4, count).astype(int)
    x[places] = 50
    rows, windows, *_ = acquired(x, window=window, place=window // 4, ends=[SPAN + 70_000])
    starts = (places - (window or 64) // 4).clip(0, len(x) - (window or 64))
    assert_array_equal(rows["sample"], places)
    assert_array_equal(windows[:, 0], x[starts[:, None] + np.arange(window or 64)])


def test_chunks_may_change_their_type():
    x = np.round(20 * np.random.default_rng(0).normal(size=SPAN + 100_000))
    x[5000::20_000] = 1000
    engine = _core.Acquirer(16e6, [_core.SignalPlan([0], 0, 0, None, True, None, None)], 0)
    for chunk, kind in zip(np.array_split(x, 3), ("i2", "f4", "i8"), strict=True):
        engine.feed(chunk.astype(kind)[None, None], None, False, 1)
    engine.finish(1)
    assert_array_equal(engine.collect(0)[1], acquired(x).windows)


def test_what_is_kept_of_a_long_signal_is_bounded_and_spread_over_it():
    x = (
        np.random.default_rng(0).standard_normal(3_000_000, "f4")
        + np.arange(3_000_000, dtype="f4") / 1e4
    )
    coverage = acquired(x, 2e5).coverage
    stretches, ticks = coverage["stretches"][:, 0], coverage["ticks"]["sample"]
    assert (1500 < len(stretches) <= 2560, 40_000 < len(ticks) <= 81_920) == (True, True)
    assert np.histogram(stretches.mean(axis=1), 5, (0, 300))[0].min() > len(stretches) / 7
    assert {row.tobytes() for row in stretches} <= {
        row.tobytes() for row in x[: len(x) // 256 * 256].reshape(-1, 256)
    }
    assert np.ptp(ticks) > 0.7 * len(x)


def test_the_meter_agrees_with_scipys_filter():
    x = np.random.default_rng(0).normal(size=700_000)
    places = np.arange(2000, len(x) - 2000, 26_190)
    x[places] += 300
    responses, steps, stretches = acquired(x, meter=METER).reading
    filtered = sosfilt(SECTIONS, x)
    assert_allclose(responses, filtered[places[:, None] + np.arange(-10, 60)], atol=1e-3)
    peaks = np.maximum.reduceat(abs(filtered[100:-50]), (steps["sample"] - 100).clip(0))
    assert_allclose(steps["peak"], peaks, atol=1e-3)
    assert 0 < steps["background"].max() < 1.7 < 30 < steps["peak"].max()
    is_between = np.ones(len(x), bool)
    for first, end, peak in zip(
        *(stretches[name] for name in ("sample", "end", "peak")), strict=True
    ):
        is_between[first:end] = False
        if 0 < first < end < len(x):
            assert peak == pytest.approx(abs(filtered[first:end]).max(), abs=1e-3)
    assert not is_between[[0, *places, -1]].any()
    between = np.maximum.reduceat(abs(filtered) * is_between, steps["sample"])
    assert_allclose(steps["background"], between, atol=1e-3)
    level = np.median(abs(filtered).reshape(-1, 50).max(axis=1))
    assert np.median(steps["level"]) == pytest.approx(level, rel=0.05)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8", "f4", "f8"])
@pytest.mark.parametrize(("fs", "hertz"), [(3e4, 50), (1e6, 400), (5e6, 59.9), (2e4, 0.5)])
def test_phase_and_rms_agree_with_scipys_analytic_signal(fs, hertz, dtype, layouts):
    time = np.arange(int(8 * fs / hertz)) * hertz / fs
    wave = 60 * np.sin(2 * np.pi * (time + 0.002 * time**2) + 1)
    analytic, samples = hilbert(wave), np.arange(len(time) // 4, 3 * len(time) // 4, 97)
    for sync in layouts(np.round(wave + 62).astype(dtype)):
        engine = _core.Acquirer(0, [], fs)
        engine.feed(np.empty((1, 0, len(sync))), sync[None, None], True, 1)
        phase, rms = engine.sync_at(0 * samples, samples)
        assert abs((phase - np.angle(analytic[samples], deg=True) + 90) % 360 - 180).max() < 1.5
        assert_allclose(rms, abs(analytic[samples]) / np.sqrt(2), rtol=0.02)


@pytest.mark.parametrize("seed", range(40))
def test_any_sync_gives_phases_in_range_or_none(seed):
    rng = np.random.default_rng(seed)
    count = int(2 ** rng.uniform(0, 16))
    sync = np.sin(np.cumsum(rng.uniform(0, 2 ** rng.uniform(-9, 1), count))) * rng.choice(
        [0, 1, 1e20]
    )
    sync += rng.choice([0, 0.1]) * rng.standard_cauchy(count) * np.exp(-np.arange(count) / 5000)
    engine = acquired(np.zeros(count), 10 ** rng.uniform(0, 7), sync=sync).engine
    phase, rms = engine.sync_at(np.zeros(count, int), np.arange(count))
    assert not np.any((phase < 0) | (phase > 360) | (rms < 0))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1e300])
@pytest.mark.parametrize("place", [0, 777, 4999])
def test_a_bad_sample_is_refused_and_can_be_found(bad, place, layouts):
    good, x = np.random.default_rng(0).normal(size=(2, 5000))
    x[place] = bad
    for signal, sync in ((x, None), (good, x)):
        with pytest.raises(_core.BadSample):
            acquired(signal, sync=sync)
    assert [_core.first_bad_sample(other) for other in layouts(np.array([good, x]))] == [place] * 6
    assert _core.first_bad_sample(good[None].astype("f4")) is None


def test_a_missing_channel_is_refused():
    engine = _core.Acquirer(1e6, [_core.SignalPlan([1], 0, 0, None, True, None, None)], 0)
    with pytest.raises(ValueError, match="channel is missing"):
        engine.feed(np.zeros((1, 1, 100)), None, True, 1)
