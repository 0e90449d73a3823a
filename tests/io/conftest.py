import numpy as np
import pytest

from pdfast.io import read


@pytest.fixture
def volts():
    """Two channels of 64 samples, exact in four decimals."""
    return np.random.default_rng(0).integers(-900, 900, (2, 64)) / 1e4


@pytest.fixture
def read_text(tmp_path):
    def read_lines(lines, *, end="\n", encoding="utf-8", **options):
        path = tmp_path / "scope.csv"
        path.write_bytes(("\n".join(lines) + end).encode(encoding))
        return read(path, **options)

    return read_lines


@pytest.fixture
def write_trc(tmp_path):
    """Writes (segments, samples) codes at 1 GS/s, as 0.5 * code - 1 volts."""
    import struct
    import warnings

    with warnings.catch_warnings(action="ignore"):  # it imports the deprecated xdrlib
        from lecroyscope.reading.header import trc_description

    def write(codes, order="<", **changes):
        times = np.zeros((len(codes) * (len(codes) > 1), 2), order + "f8")
        times[:, 0] = 0.25 * np.arange(len(times))
        fields = {
            "descriptor_name": b"WAVEDESC",
            "comm_type": 1,
            "comm_order": order == "<",
            "wave_descriptor": 346,
            "trig_time_array": times.nbytes,
            "wave_array1": 2 * codes.size,
            "wave_array_count": codes.size,
            "last_valid_point": codes.size - 1,
            "subarray_count": len(codes),
            "vertical_gain": 0.5,
            "vertical_offset": 1,
            "horiz_interval": 1e-9,
            "vert_unit": b"V",
            "horiz_unit": b"S",
            **changes,
        }
        content = b"#9000000000"
        for name, form in trc_description:
            value = fields.get(name, b"" if form.endswith("s") else 0)
            values = (0, 0, 0, 1, 1, 2024, 0) if name == "trigger_time" else (value,)
            content += struct.pack(order + form, *values)
        path = tmp_path / "scope.trc"
        path.write_bytes(content + times.tobytes() + codes.astype(order + "i2").tobytes())
        return path

    return write


@pytest.fixture
def write_wfm(tmp_path):
    """Writes (frames, samples) codes at 1 GS/s, as 0.5 * code - 1 volts."""
    import tm_data_types as tek

    def write(codes, **changes):
        if len(codes) == 1:
            waveform = tek.AnalogWaveform()
            waveform.y_axis_values = codes[0]
        else:
            waveform = tek.FastFrameAnalogWaveform.create_fastframe(*codes.shape, codes.dtype)
            for index, frame in enumerate(codes):
                waveform.fill_frame(index, frame)
                stamp = {"gmt_sec": 1_700_000_000, "gmt_fract": index * 1e-7}
                waveform.set_frame_timing(index, tt_offset=0.0, **stamp)
        fields = {"x_axis_spacing": 1e-9, "y_axis_spacing": 0.5, "y_axis_offset": -1.0}
        for name, value in (fields | changes).items():
            setattr(waveform, name, value)
        tek.write_file(str(tmp_path / "scope.wfm"), waveform)
        return tmp_path / "scope.wfm"

    return write


@pytest.fixture
def write_tdms(tmp_path):
    """Writes channels given as (group, name, values, properties)."""
    from nptdms import ChannelObject, TdmsWriter

    def write(*channels):
        with TdmsWriter(tmp_path / "scope.tdms") as writer:
            for channel in channels:
                writer.write_segment([ChannelObject(*channel)])
        return tmp_path / "scope.tdms"

    return write


@pytest.fixture(params=["v5", "v5 compressed", "v7.3"])
def write_mat(tmp_path, request):
    import h5py
    import scipy.io

    def fill(group, variables):
        for name, value in variables.items():
            if isinstance(value, dict):
                fill(group.create_group(name), value)
            elif isinstance(value, str):
                group[name] = np.frombuffer(value.encode("utf-16-le"), "<u2")[:, None]
                group[name].attrs["MATLAB_class"] = np.bytes_("char")
            else:
                group[name] = np.atleast_2d(value).T

    def write(**variables):
        path = tmp_path / "scope.mat"
        if request.param != "v7.3":
            scipy.io.savemat(path, variables, do_compression="compressed" in request.param)
            return path
        with h5py.File(path, "w", userblock_size=512) as root:
            fill(root, variables)
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
        return path

    return write
