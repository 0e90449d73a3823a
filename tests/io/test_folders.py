import pytest

from pdfast.io import recordings_in


def test_a_folder_stands_for_its_recordings(tmp_path):
    kept = ["a.Wfm.csv", "b.psdata", "run2.CSV", "Run3.txt", "run10.trc", "unit1.PD"]
    others = [
        "a.csv",
        "unit1.PH",
        "x.tdms_index",
        ".x.csv",
        "~$x.xlsx",
        "m.model",
        "r.html",
        "s.png",
    ]
    for name in kept + others:
        (tmp_path / name).write_text("Time,A\n0,1\n")
    (tmp_path / "events.csv").write_text("time_s,phase_deg,amplitude,score,label,file\n")
    (tmp_path / "model.dat").write_text("pdfast-model 1 sha256=0\n")
    (tmp_path / "notes.txt").write_text("Bay 4 at 10 kV\n1. Rain\n")
    (tmp_path / "older.csv").mkdir()
    found = recordings_in(["absent.png", tmp_path])
    assert found == ["absent.png", *(str(tmp_path / name) for name in kept)]


def test_an_empty_folder_is_an_error(tmp_path):
    (tmp_path / "screen.png").touch()
    with pytest.raises(ValueError, match="the folder holds no recording"):
        recordings_in([tmp_path])
