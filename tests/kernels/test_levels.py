"""The sync's levels and edges, against NumPy."""

import numpy as np
import pytest
from engine import plain
from numpy.testing import assert_allclose

from pdfast import _core


def followed(sync, fs, kind, ends=()):
    engine = _core.Acquirer(0, [], fs, kind)
    for part in np.split(sync, ends):
        engine.feed(np.zeros((1, 0, len(part))), part[None, None], False, 1)
    engine.finish(1)
    return engine.sync_levels()


@pytest.mark.parametrize("kind", ["ac", "dc", "impulse"])
@pytest.mark.parametrize("dtype", ["i2", "u1", "f4", "f8"])
def test_a_level_is_the_mean_of_twenty_milliseconds(kind, dtype):
    sync = np.random.default_rng(0).integers(0, 200, 100_000).astype(dtype)
    levels = followed(sync, 1e6, kind)[0]
    assert levels["until"].tolist() == list(range(20_000, 100_001, 20_000))
    assert_allclose(levels["sum"] / levels["count"], sync.reshape(5, -1).mean(axis=1, dtype=float))


@pytest.mark.parametrize("rise", [1, 10, 60])
@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_the_edges_of_pwm_are_found_whatever_the_chunks(rise, dtype):
    rng = np.random.default_rng(rise)
    starts = np.cumsum(rng.integers(200, 3000, 100))
    levels = 1000 * (np.arange(101) % 2) * np.linspace(1, 2, 101)
    knots = np.c_[starts - 1, starts - 1 + rise].ravel(), np.c_[levels[:-1], levels[1:]].ravel()
    sync = (
        np.interp(np.arange(starts[-1] + 999), *knots) + rng.normal(0, 2, starts[-1] + 999)
    ).astype(dtype)
    edges = followed(sync, 20e6, "impulse")[1]
    assert_allclose(edges["sample"], starts, atol=min(rise - 1, 6))
    assert_allclose(edges["step"], np.diff(levels), rtol=0.06)
    assert_allclose(edges["peak"], np.maximum(levels[:-1], levels[1:]), rtol=0.06)
    chunked = followed(sync, 20e6, "impulse", np.sort(rng.integers(len(sync), size=200)))
    assert plain(chunked) == plain(followed(sync, 20e6, "impulse"))


def test_a_sine_has_no_edges():
    assert len(followed(np.sin(np.arange(10**6) / 3000), 1e6, "impulse")[1]["step"]) == 0
