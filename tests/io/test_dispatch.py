import subprocess
import sys

import numpy as np
import pytest

from pdfast.io import read


def run(code, *arguments):
    command = [sys.executable, "-W", "error", "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True)


@pytest.mark.parametrize(
    ("saved", "layout", "shape"),
    [
        ((50,), None, (1, 1, 50)),
        ((50, 2), None, (50, 1, 2)),
        ((50, 2), "channels", (1, 2, 50)),
        ((2, 500), "channels", (1, 2, 500)),
        ((3, 2, 50), None, (3, 2, 50)),
    ],
)
def test_npy_is_mapped(tmp_path, saved, layout, shape):
    np.save(tmp_path / "a.npy", np.ones(saved, np.int16))
    recording = read(tmp_path / "a.npy", fs=1e6, layout=layout)
    samples = recording.samples
    assert (samples.shape, samples.dtype, recording.fs) == (shape, np.int16, 1e6)
    assert isinstance(samples, np.memmap)
    assert not samples.flags.writeable
    assert set(recording.units) == {"counts"}


def test_npy_refusals(tmp_path):
    path = tmp_path / "a.npy"
    np.save(path, np.ones(100))
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(ValueError, match=r"a\.npy: truncated"):
        read(path)
    np.save(path, np.array([{}, 1]))
    with pytest.raises(ValueError, match="objects"):
        read(path)


def test_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "absent.trc")


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"fs": 0}, "above 0"), ({"layout": "rows"}, "layout"), ({"fs": 2e3}, "1000 Hz, contra")],
)
def test_options_are_checked(read_text, options, cause):
    with pytest.raises(ValueError, match=rf"scope\.csv: .*{cause}"):
        read_text(["Time,A", "0,1", "0.001,5", "0.002,2"], **options)


def test_numpy_alone_is_loaded_and_a_missing_extra_is_named(tmp_path):
    (tmp_path / "a.trc").write_bytes(b"WAVEDESC")
    code = """
import sys, pdfast.io
assert not {"scipy", "h5py", "nptdms", "lecroyscope", "tm_data_types"} & set(sys.modules)
sys.modules["lecroyscope"] = None
try:
    pdfast.io.read(sys.argv[1])
except ValueError as error:
    print(error)
"""
    assert 'pip install ".[lecroy]"' in run(code, tmp_path / "a.trc").stdout


def test_libraries_leave_the_host_alone(tmp_path):
    paths = [tmp_path / f"a.{suffix}" for suffix in ("trc", "wfm", "tdms", "mat")]
    for path in paths:
        path.write_bytes(b"TDSm" + bytes(24))
    code = """
import contextlib, logging, sys, warnings, pdfast.io
filters = list(warnings.filters)
for path in sys.argv[1:]:
    with contextlib.suppress(ValueError):
        pdfast.io.read(path)
assert warnings.filters == filters and not logging.root.handlers
"""
    result = run(code, *paths)
    assert result.stdout + result.stderr == ""
