"""A damaged file gives a one-line ValueError or a valid Recording, and nothing else."""

import os
import random
import tracemalloc

import numpy as np
import pytest

from pdfast.io import read

ROUNDS = int(os.environ.get("PDFAST_MUTATIONS", "100"))
CODES = np.random.default_rng(0).integers(-999, 999, (3, 40)).astype(np.int16)
PIECES = [
    *(bytes([byte]) for byte in b'\0\xff\n\r\t ,;|."#-e09(='),
    *(b"nan", b"1e999", b"9" * 30, b"Time", b"Segments,", b"\xff\xff\xff\x7f", b"\0\0\0\0"),
]
TABLES = [
    "Segments,2,SegmentSize,8\n#1,a,0\n#2,a,1\nTime (ns),A (mV)\n"
    + "".join(f"{i % 8},{code}.5\n" for i, code in enumerate(CODES[0, :16])),
    "X;CH1;Start;Increment\nSequence;Volt;0;1e-9\n"
    + "".join(f"{i};{code},5;\n" for i, code in enumerate(CODES[0, :12])),
    "Record Length,12" + "".join(f"{',' * (2 + (i > 0))}{i}e-9,0.{i % 3}\n" for i in range(12)),
    "".join(" ".join(map(str, row[:14])) + "\n" for row in CODES),
]


def mutated(content, generator, keep_size):
    content = bytearray(content)
    for _ in range(generator.randint(1, 3)):
        start = generator.randrange(len(content))
        piece = generator.choice([*PIECES, generator.randbytes(1)])
        content[start : start + (len(piece) if keep_size else generator.choice([0, 1, 9]))] = piece
    return content[: generator.randrange(len(content))] if generator.random() < 0.1 else content


def outcome(path):
    try:
        return read(path)
    except ValueError as error:
        return str(error)


def check_mutations(path, *, rounds=ROUNDS, keep_size=True):
    content, generator = path.read_bytes(), random.Random(0)
    assert read(path).samples.size
    tracemalloc.start()
    try:
        for _ in range(rounds):
            path.write_bytes(mutated(content, generator, keep_size))
            result = outcome(path)
            if isinstance(result, str):
                assert result.startswith(str(path))
                assert "\n" not in result
            else:
                assert result.samples.ndim == 3
                assert 0 < result.samples.size <= len(content)
            del result  # Windows cannot rewrite a mapped file
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def check_truncations(path):
    """No cut may lose samples silently."""
    content, whole = path.read_bytes(), np.array(read(path).samples)
    for size in range(0, len(content), 1 + len(content) // 60):
        path.write_bytes(content[:size])
        result = outcome(path)
        assert isinstance(result, str) or np.array_equal(result.samples, whole)


@pytest.mark.parametrize("table", TABLES, ids=["segments", "indexed", "beside", "pulses"])
def test_text(tmp_path, table):
    (tmp_path / "a.csv").write_text(table)
    check_mutations(tmp_path / "a.csv", rounds=2 * ROUNDS, keep_size=False)


@pytest.mark.parametrize("check", [check_mutations, check_truncations])
class TestBinary:
    def test_npy(self, tmp_path, check):
        np.save(tmp_path / "a.npy", CODES)
        check(tmp_path / "a.npy")

    def test_lecroy(self, write_trc, check):
        check(write_trc(CODES))

    def test_tektronix(self, write_wfm, check):
        check(write_wfm(CODES))

    def test_tdms(self, write_tdms, check):
        check(write_tdms(("g", "A", CODES[0], {"wf_increment": 1e-6})))

    def test_matlab(self, write_mat, check):
        check(write_mat(scope={"data": CODES, "units": "V"}, fs=1e6))

    def test_isf(self, write_isf, check):
        check(write_isf(CODES[0]))

    def test_keysight_bin(self, write_bin, check):
        check(write_bin((b"1", CODES[0], {}), (b"2", CODES[1], {})))

    def test_keysight_h5(self, write_h5, check):
        check(write_h5(CODES))

    def test_rigol(self, write_rigol, check):
        check(write_rigol({1: CODES[0], 2: CODES[1]}))

    def test_siglent(self, write_siglent, check):
        check(write_siglent(CODES[0]))

    def test_wav(self, write_wav, check):
        check(write_wav(CODES))

    def test_npz(self, tmp_path, check):
        np.savez(tmp_path / "a.npz", data=CODES, fs=1e6)
        check(tmp_path / "a.npz")

    def test_xlsx(self, write_xlsx, check):
        check(write_xlsx(CODES.tolist()))
