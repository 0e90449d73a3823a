import struct
import zlib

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
            "trigger_time": (7.5, 30, 10, 1, 3, 2024, 0),
            **changes,
        }
        content = b"#9000000000"
        for name, form in trc_description:
            value = fields.get(name, b"" if form.endswith("s") else 0)
            values = value if name == "trigger_time" else (value,)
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


@pytest.fixture
def write_isf(tmp_path):
    """Writes one trace of codes at 1 GS/s, as 0.5 * code - 1 volts."""

    def write(codes, order=">", **changes):
        curve = codes.astype(order + "i2").tobytes()
        fields = {
            "BYT_NR": 2,
            "ENCDG": "BINARY",
            "BN_FMT": "RI",
            "BYT_OR": "MSB" if order == ">" else "LSB",
            "WFID": '"Ch2, DC coupling; 1 V/div"',
            "NR_PT": codes.size,
            "PT_FMT": "Y",
            "XUNIT": '"s"',
            "XINCR": "1.0E-9",
            "YUNIT": '"V"',
            "YMULT": 0.5,
            "YOFF": 4,
            "YZERO": 1,
        }
        preamble = ";".join(f"{name} {value}" for name, value in (fields | changes).items())
        path = tmp_path / "scope.isf"
        path.write_bytes(f":WFMPRE:{preamble};:CURVE #8{len(curve):08}".encode() + curve)
        return path

    return write


@pytest.fixture
def write_bin(tmp_path):
    """Writes Keysight's layout at 1 GS/s. Each waveform is (label, volts, other fields)."""

    def write(*waveforms, mark=b"AG10"):
        size = "Q" if mark.endswith(b"03") else "I"
        content = mark + struct.pack(f"<{size}I", 0, len(waveforms))
        for label, values, changes in waveforms:
            fields = {"kind": 1, "buffer": 1, "unit": 1, "time": 0.0, "segment": 0} | changes
            stored = values.astype("<f4" if fields["buffer"] < 6 else "u1")
            content += struct.pack(
                "<5If3d2I16s16s24s16sdI",
                *(140, fields["kind"], 1, len(values), 1, 0, 0, 1e-9, 0, 2, fields["unit"]),
                *(b"01 MAR 2024", b"10:30:07", b"", label, fields["time"], fields["segment"]),
            )
            form = struct.Struct(f"<IHH{size}")
            content += form.pack(form.size, fields["buffer"], stored.itemsize, stored.nbytes)
            content += stored.tobytes()
        (tmp_path / "scope.bin").write_bytes(content)
        return tmp_path / "scope.bin"

    return write


@pytest.fixture
def write_h5(tmp_path):
    """Writes (segments, samples) codes as Keysight does, at 1 GS/s and 0.5 * code - 1 volts."""
    import h5py

    def write(codes, **changes):
        with h5py.File(tmp_path / "scope.h5", "w") as root:
            root["Frame/TheFrame"] = np.array((b"1-Mar-2024 10:30:07",), [("Date", "S22")])
            group = root.create_group("Waveforms/Channel 2")
            group.attrs.update(XInc=1e-9, YInc=0.5, YOrg=-1.0, YUnits=np.bytes_("Volt"))
            group.attrs.update({"NumSegments": len(codes), "NumPoints": codes.shape[1]} | changes)
            for number, frame in enumerate(codes, 1):
                dataset = group.create_dataset(f"Channel 2 Seg{number}Data", data=frame)
                dataset.attrs["SegmentedTimeTag"] = 0.25 * (number - 1)
        return tmp_path / "scope.h5"

    return write


@pytest.fixture
def write_rigol(tmp_path):
    """Writes a DHO800's .wfm at 1.25 GS/s. Channel n is n * code / 1000 - 3 volts."""

    def write(codes_by_channel, probe=12):
        content = b"\x02".ljust(24, b"\0")
        for number in (4, 3, 2, 1):
            is_on, division = number in codes_by_channel, number * 7_500_000_000
            block = struct.pack("<?q29xqxI9xI16x", is_on, division, 3 * 10**9, 3, probe)
            packed = zlib.compress(block)
            content += (
                struct.pack("<5H2x", number, 5, len(block), len(packed), len(packed)) + packed
            )
        codes = np.stack(list(codes_by_channel.values()), axis=1).astype(int) + 32768
        content += bytes(60) + struct.pack("<Q8xI4xI12x", codes.size, 1, len(codes))
        (tmp_path / "rigol.wfm").write_bytes(content + codes.astype("<u2").tobytes())
        return tmp_path / "rigol.wfm"

    return write


@pytest.fixture
def write_siglent(tmp_path):
    """Writes codes of channel 2 behind a 10X probe at 1 GS/s, as 0.5 * code - 1 volts."""

    def write(codes, version=4):
        header = bytearray(4096)
        for position, form, *values in [
            (0, "4I", version, 4096, 0, 1),
            (64, "d8I", 500, 7, 0, 1, 1, 0, 1, 0, 1),
            (224, "dI", 100, 7),
            (492, "IdI", len(codes), 1, 11),
            (588, "d", 10),
            (612, "B", 1),
            (628, "i", 10),
        ]:
            struct.pack_into("<" + form, header, position, *values)
        path = tmp_path / "siglent.bin"
        path.write_bytes(header + (codes.astype(int) + 32768).astype("<u2").tobytes())
        return path

    return write


@pytest.fixture
def write_wav(tmp_path):
    import scipy.io.wavfile

    def write(channels):
        scipy.io.wavfile.write(tmp_path / "a.wav", 96_000, channels.T)
        return tmp_path / "a.wav"

    return write


@pytest.fixture
def write_xlsx(tmp_path):
    import openpyxl

    def write(*sheets):
        book = openpyxl.Workbook()
        for rows in sheets:
            sheet = book.create_sheet()
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return write
