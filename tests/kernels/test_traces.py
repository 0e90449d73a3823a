"""The long traces after pulses, and the lags between two channels, against NumPy and SciPy."""

import numpy as np
import pytest
from engine import acquired, plain
from numpy.testing import assert_allclose
from scipy.signal import correlate, correlation_lags
from scipy.special import binom

from pdfast import _core


def slow_trace(x, crest, baseline, halvings, before, length):
    step = 2**halvings
    lead = min(before, crest // step)
    part = x[crest - lead * step : crest + (length - before) * step] - float(baseline)
    for _ in range(halvings):
        inside = np.minimum(np.arange(1, 5), len(part) - 1)
        mirrored = np.r_[part[inside[::-1]], part, part[len(part) - 1 - inside]]
        part = np.convolve(mirrored, binom(8, np.arange(9)) / 256, "valid")[::2]
    whole = np.pad(part, (before - lead, length))[:length]
    return (_core.TRACE_CREST * whole / (x[crest] - baseline)).clip(-32767, 32767)


@pytest.mark.parametrize("halvings", [0, 1, 3])
@pytest.mark.parametrize("dtype", ["i1", "u2", "f4", "f8"])
def test_a_trace_is_numpys(halvings, dtype, layouts):
    x = np.random.default_rng(0).integers(0, 100, (2, 30_000)).astype(dtype)
    rows, crests = np.array([0, 1, 1, 0]), np.array([0, 37, 12_345, 29_999])
    baselines = x[rows, crests] - np.array([60.5, -70, 9, 55])
    expected = [
        slow_trace(x[row].astype(float), crest, baseline, halvings, 100, 1501)
        for row, crest, baseline in zip(rows, crests, baselines, strict=True)
    ]
    plan = _core.TracePlan(halvings, 100, 1501)
    for other in layouts(x):
        assert_allclose(
            _core.traces(other, rows, crests, x[rows, crests], baselines, plan), expected, atol=0.6
        )


@pytest.mark.parametrize("level", [None, 20])
def test_the_engine_cuts_them_whatever_the_chunks_and_skips_echoes(level):
    rng, plan = np.random.default_rng(0), _core.TracePlan(5, 200, 1000)
    x, places = rng.normal(size=900_000), np.arange(1000, 900_000, 29_000)
    x[places], x[places[:-1] + 700] = 100, 50
    options = {"traces": plan, "level": level, "window": 64, "place": 16}
    whole = acquired(x, **options)
    traces, rows = whole.engine.collect_traces(0), whole.rows
    assert rows["sample"][traces["row"]].tolist() == places.tolist()
    levels = (rows[name][traces["row"]] for name in ("amplitude", "baseline"))
    assert (traces["trace"] == _core.traces(x[None], 0 * places, places, *levels, plan)).all()
    for count in (2, 300):
        chunked = acquired(x, **options, ends=np.sort(rng.integers(len(x), size=count)))
        assert plain(chunked.engine.collect_traces(0)) == plain(traces)


@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_lag_is_the_peak_of_scipys_correlation(dtype, sign):
    rng, time = np.random.default_rng(0), np.arange(128)
    delays = rng.uniform(-20, 20, 50)

    def pulses(at):
        ringing = np.exp(-(((time - at[:, None]) / 5) ** 2)) * np.cos(0.5 * (time - at[:, None]))
        return (1000 * ringing + rng.normal(0, 3, ringing.shape)).astype(dtype)

    first, second, rows = pulses(np.full(50, 32.0)), sign * pulses(52 + delays), np.arange(50)
    lags = _core.lags((first, rows, np.full(50, 32)), (second, rows, np.full(50, 52)), 128, 2)
    scipys = [abs(correlate(1.0 * b, 1.0 * a)).argmax() for a, b in zip(first, second, strict=True)]
    assert_allclose(lags + 20, correlation_lags(128, 128)[scipys], atol=0.51)
    assert_allclose(lags, delays, atol=0.05)


def test_a_place_outside_the_windows_is_refused():
    windows, one = np.zeros((2, 64)), np.ones(1)
    with pytest.raises(ValueError, match="outside the windows"):
        _core.lags((windows, [2], [0]), (windows, [0], [0]), 64, 1)
    with pytest.raises(ValueError, match="outside the windows"):
        _core.traces(windows, [0], [64], one, one, _core.TracePlan(0, 4, 16))
