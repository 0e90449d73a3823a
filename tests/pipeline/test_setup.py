"""One set-up, from keywords, a dict or a TOML file, serves every call and command."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pdfast
from pdfast import simulate
from pdfast.cli import main

FS = 5e6
RAMP = simulate.ramp(0.4, fs=FS)
TEXT = """
fs = 5e6
sync = "1"
divider = 1000
calibrator = "calibrator.npy"
charge_pc = 100
limit_pc = 20
review = "review.toml"
asset = "Drum <7>"
"""


@pytest.fixture
def folder(tmp_path):
    (own := tmp_path / "bay").mkdir()
    np.save(own / "calibrator.npy", simulate.calibrator(100_000, fs=FS, volts=0.05).signal)
    np.save(own / "capture.npy", np.array([[RAMP.signal, RAMP.sync]]))
    (own / "review.toml").write_text('engineer = "A. N."')
    (own / "setup.toml").write_text(TEXT, "utf-8-sig")
    return own


def test_a_file_a_dict_and_keywords_give_the_same(folder):
    scale = pdfast.charge_scale(folder / "calibrator.npy", fs=FS, charge_pc=100)
    options = {"fs": FS, "sync": 1, "divider": 1000, "pc_per_unit": scale, "limit_pc": 20}
    capture, setup = folder / "capture.npy", folder / "setup.toml"
    expected = pdfast.diagnose(capture, **options)
    for diagnosis in (
        pdfast.diagnose(capture, setup=options),
        pdfast.diagnose_files([capture], setup=setup)[0].diagnosis,
        pdfast.diagnose(capture, setup=setup),
    ):
        assert diagnosis.events.tobytes() == expected.events.tobytes()
        assert diagnosis.acceptance.reason == expected.acceptance.reason
    assert (diagnosis.asset, diagnosis.review.engineer) == ("Drum <7>", "A. N.")
    scanner = pdfast.Scanner(channels=("0", "1"), setup=setup)
    scanner.feed([RAMP.signal, RAMP.sync])
    assert_array_equal(scanner.take().sizes, expected.sizes)
    assert_array_equal(
        pdfast.cut(capture, setup=setup, trigger="auto").phase_deg, expected.pulses.phase_deg
    )


def test_a_keyword_or_a_flag_overrides_it(folder, capsys):
    capture, setup = folder / "capture.npy", folder / "setup.toml"
    assert pdfast.diagnose(capture, setup=setup, limit_pc=1e4).acceptance.outcome == "pass"
    assert pdfast.diagnose(capture, setup=setup, pc_per_unit=3).calibration == 3
    words = [
        "diagnose",
        str(folder),
        "--setup",
        str(setup),
        "--report",
        str(folder.parent / "a.html"),
    ]
    assert (main(words), main([*words, "--limit", "1e4", "--threads", "1"])) == (3, 0)
    assert "calibrator.npy" not in capsys.readouterr().out
    assert "Drum &lt;7&gt;" in (folder.parent / "a.html").read_text("utf-8")


def test_watch_takes_it_too(folder, capsys):
    words = [
        "watch",
        str(folder),
        "--history",
        str(folder.parent / "history"),
        "--once",
        "--settle",
        "0.01",
    ]
    assert main([*words, "--setup", str(folder / "setup.toml")]) == 0
    said = capsys.readouterr().out
    assert ("capture.npy: Fail" in said, '"asset": "Drum <7>"' in said) == (True, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("limit = 5", r"setup.toml: a set-up has no option 'limit'.*limit_pc"),
        ("limit_pc = 'five'", "limit_pc must be a finite number"),
        ("charge_pc = 5", "go together"),
        ("band = [1e5, 5e5]", "give its calibrator"),
        ("threads = 0", "threads must be"),
        ("asset = 5", "asset must be text"),
        ("fs = ", "not valid TOML"),
    ],
)
def test_a_mistake_in_it_is_named(tmp_path, text, cause):
    (tmp_path / "setup.toml").write_text(text)
    with pytest.raises(ValueError, match=cause):
        pdfast.diagnose(RAMP.signal, setup=tmp_path / "setup.toml")


@pytest.mark.parametrize("call", [pdfast.cut, pdfast.diagnose])
def test_an_unknown_keyword_is_a_type_error(call):
    with pytest.raises(TypeError, match="'limit'"):
        call(RAMP.signal, limit=3)
