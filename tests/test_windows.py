"""What Windows does differently. Each test runs on every system."""

import ctypes
import gc
import os
from pathlib import Path

import numpy as np
import pytest
from locks import require_free

import pdfast
from pdfast import simulate
from pdfast.cli import main
from pdfast.models import solver


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gc.disable()  # A file has to be free at once.
    yield
    gc.enable()


RECORD = simulate.record(300_000, fs=5e6, discharges=60)
ARRAYS = {
    "a record": np.array([[RECORD.signal, RECORD.sync]]),
    "pulses": simulate.discharges(60),
    "NaN": np.full(9000, np.nan),
    "ambiguous rows": np.ones((2, 9000)),
}


@pytest.mark.parametrize("name", ARRAYS)
@pytest.mark.parametrize("options", [{}, {"trigger": 0.01}, {"channel": 7}, {"phase_offset": 9}])
def test_no_file_stays_mapped_after_diagnose(name, options):
    np.save("a.npy", ARRAYS[name])
    try:
        kept = pdfast.diagnose("a.npy", fs=5e6, **options)
    except ValueError as error:
        kept = error
    require_free("a.npy")
    assert isinstance(kept, ValueError) or np.isfinite(np.asarray(kept.pulses)).all()


def test_neither_a_models_windows_nor_a_sync_keep_a_file_mapped(detector):
    np.save("a.npy", RECORD.signal)
    np.save("sync.npy", RECORD.sync)
    diagnosis = pdfast.diagnose("a.npy", fs=5e6, sync="sync.npy", model=detector)
    require_free("a.npy"), require_free("sync.npy")
    assert diagnosis.verdict.pd_present


@pytest.mark.parametrize("name", ["a.trc", "a.isf", "a.tdms", "a.bin", "a.wfm"])
def test_a_file_that_is_refused_is_free_while_its_error_lives(name):
    Path(name).write_bytes(b"AG10WAVEDESC" + bytes(400))
    with pytest.raises(ValueError, match=name) as kept:
        pdfast.read(name)
    require_free(name)
    assert kept.value


def test_patterns_are_expanded(capsys):
    os.mkdir("bay [4]")
    for name in ("run10", "run2", "other"):
        np.save(f"bay [4]/{name}.npy", ARRAYS["pulses"])
    assert main(["info", "bay [4]/run*.npy"]) == 0
    said = [line for line in capsys.readouterr().out.splitlines() if line.startswith("bay")]
    assert [Path(line).name for line in said] == ["run2.npy", "run10.npy"]
    assert main(["diagnose", "*.csv"]) == 1
    assert "no file has such a name" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp932"])
def test_what_the_console_cannot_encode_ends_nothing(python, encoding):
    np.savez("Prüfling 측정", CH1=RECORD.signal / 1000, U=RECORD.sync, fs=5e6, units="V")
    program = """
        import contextlib, io, sys, pdfast.cli
        console = io.TextIOWrapper(io.BytesIO(), sys.argv[1])
        with contextlib.redirect_stdout(console):
            status = pdfast.cli.main(["diagnose", ".", "--json", "all.json"])
        console.seek(0)
        print(status, ascii(console.read()))
    """
    said = python(program, encoding)
    assert (said[0], "uce21" in said, Path("all.json").exists()) == ("0", True, True)
    assert (" uV" in said) == (encoding != "cp1252")


@pytest.mark.parametrize("locked", ["events.csv", "page.html", "all.json"])
def test_an_output_that_cannot_be_replaced_leaves_the_others_as_they_were(
    monkeypatch, capsys, locked
):
    def replace(draft, target, real=os.replace):
        if Path(target).name == locked:
            raise PermissionError(13, "Access is denied", draft, None, target)
        real(draft, target)

    np.save("a.npy", ARRAYS["pulses"]), np.save("b.npy", ARRAYS["pulses"][:40])
    outputs = ["-o", "events.csv", "--json", "all.json"]
    assert main(["diagnose", "a.npy", *outputs]) == 0
    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr(os, "replace", replace)
    assert main(["diagnose", "b.npy", *outputs, "--report", "page.html"]) == 1
    assert f"error: {locked}: Access is denied" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.skipif(os.name != "nt", reason="only Windows locks a file that is open")
def test_an_output_that_is_open_is_named(capsys):
    np.save("a.npy", ARRAYS["pulses"])
    with open("events.csv", "w"):
        assert main(["diagnose", "a.npy", "--json", "all.json", "-o", "events.csv"]) == 1
    assert "events.csv: " in (said := capsys.readouterr().err)
    assert ("close it" in said, sorted(os.listdir())) == (True, ["a.npy", "events.csv"])


def test_libsvm_solves_on_one_thread_and_the_hosts_setting_stays():
    openmp = ctypes.CDLL("vcomp140") if os.name == "nt" else solver.svm.libsvm
    before = openmp.omp_get_max_threads()
    openmp.omp_set_num_threads(3)
    try:
        assert solver.on_solver_threads(lambda _: openmp.omp_get_max_threads(), "ab", 2) == [1, 1]
        assert openmp.omp_get_max_threads() == 3
    finally:
        openmp.omp_set_num_threads(before)
