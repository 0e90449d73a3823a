from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pdfast.data.recording import recording_of
from pdfast.io import Recording, read


def named(*names):
    return Recording(np.zeros((1, len(names), 4)), 1e6, names)


def test_defaults():
    one = Recording(np.zeros(5, np.int16), 1e6)
    assert (one.samples.shape, one.channels, one.units) == ((1, 1, 5), ("0",), ("counts",))
    assert one.frame_times.tolist() == [0.0]
    several = Recording(np.zeros((3, 5)))
    assert (several.samples.shape, several.fs, several.frame_times) == ((3, 1, 5), None, None)


def test_frame_times_are_relative():
    assert Recording(np.zeros((2, 5)), frame_times=[7, 9]).frame_times.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        *(({"fs": fs}, "sample rate") for fs in (0, -1, np.nan, np.inf, "1e6", True)),
        ({"samples": np.zeros(4, complex)}, "real numbers"),
        ({"samples": np.zeros((0, 4))}, "no samples"),
        ({"samples": np.zeros((1, 1, 1, 4))}, "dimensions"),
        ({"channels": ("a", "b")}, "channels"),
        ({"units": ("V", "V")}, "units"),
        ({"frame_times": [0, 1]}, "frame_times"),
    ],
)
def test_invalid_fields(fields, cause):
    with pytest.raises(ValueError, match=cause):
        Recording(**{"samples": np.zeros(4), **fields})


@pytest.mark.parametrize("channel", [1, np.int64(1), "1", "CH 2", "ch2", "index=1", "name=CH 2"])
def test_channel_by_name_or_index(channel):
    assert named("CH 1", "CH 2").channel_index(channel) == 1


@pytest.mark.parametrize("channel", [2, -1, "2", "CH 3", 1.0, None, True])
def test_unknown_channel_lists_the_channels(channel):
    with pytest.raises(ValueError, match=r"no channel.*'CH 1'.*'CH 2'"):
        named("CH 1", "CH 2").channel_index(channel)


def test_channels_named_by_numbers():
    recording = named("1", "2")
    assert [recording.channel_index(c) for c in (1, "0", "2", "name=1")] == [1, 0, 1, 0]
    with pytest.raises(ValueError, match="ambiguous: write index=0 or index=1"):
        recording.channel_index("1")


def test_repeated_name_is_ambiguous():
    with pytest.raises(ValueError, match="ambiguous"):
        named("Volt", "Volt").channel_index("Volt")


def test_a_few_long_rows_need_a_layout(tmp_path, write_mat):
    array = np.random.default_rng(0).normal(size=(2, 10_000))
    np.save(tmp_path / "a.npy", array)
    np.savetxt(tmp_path / "a.csv", array)
    paths = [tmp_path / "a.npy", tmp_path / "a.csv", write_mat(data=array)]
    for wrap in [partial(recording_of, array), *(partial(read, path) for path in paths)]:
        with pytest.raises(ValueError, match=r"2 rows of 10,000 samples.*--layout channels"):
            wrap()
        assert_array_equal(wrap(layout="channels").samples, array[None])
        assert_array_equal(wrap(layout="pulses").samples, array[:, None])
