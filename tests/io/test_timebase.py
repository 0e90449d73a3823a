import numpy as np
import pytest

from pdfast.io.timebase import even_rate


def written(times, form):
    return np.array([[float(form % time) for time in times]])


@pytest.mark.parametrize("fs", [2.5e8, 1.25e9, 3.125e9, 6.25e8, 8e8, 3e9, 2e10])
@pytest.mark.parametrize("form", ["%.9f", "%.10f", "%.2e", "%.3e", "%g", "%r"])
@pytest.mark.parametrize("start", [0, -700.3])
def test_rounded_times_are_even(fs, form, start):
    times = ((start + np.arange(3000)) / fs).tolist()
    assert even_rate(written(times, form)) == pytest.approx(fs, rel=1e-3)


def test_float32_times_are_even():
    assert even_rate((np.arange(200_000, dtype=np.float32) * np.float32(4e-9))[None]) == 2.5e8


@pytest.mark.parametrize("fs", [2.5e8, 1e9, 1.25e9])
@pytest.mark.parametrize("form", ["%g", "%.12f"])
@pytest.mark.parametrize("row", [1, 30, 250, 498])
def test_one_lost_or_repeated_row_is_uneven(fs, form, row):
    times = np.arange(500) / fs
    for faulty in (np.delete(times, row), np.insert(times, row, times[row])):
        with pytest.raises(ValueError, match="uneven sampling"):
            even_rate(written(faulty, form))


@pytest.mark.parametrize(
    "times",
    [
        np.r_[np.arange(200), 200 + 2 * np.arange(200)],
        np.r_[np.arange(200), 200 + 1.01 * np.arange(2000)],
        np.arange(400) + np.random.default_rng(0).uniform(-0.2, 0.2, 400),
        np.delete(np.arange(400), [20, 21, 22, 150, 170, 300, 310, 320, 330, 340]),
        -np.arange(400),
        np.zeros(400),
    ],
)
def test_uneven_times(times):
    with pytest.raises(ValueError, match="uneven sampling"):
        even_rate(written(times * 1e-9, "%g"))


@pytest.mark.parametrize("row", [16_383, 16_384, 16_385, 49_990])
def test_a_lost_row_is_found_anywhere_in_a_long_record(row):
    times = np.arange(50_000) / 3e9
    assert even_rate(written(times, "%.10f")) == 3e9
    with pytest.raises(ValueError, match=f"at data row {row + 1},"):
        even_rate(written(np.delete(times, row), "%.12f"))
