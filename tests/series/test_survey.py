"""A survey of panels, from the files to the page."""

import json
from pathlib import Path

import numpy as np
import pytest

from pdfast import diagnose_files, simulate, survey, write_report
from pdfast.cli import main


def save(folder, voids, corona, unsynchronised=()):
    """Each panel's gain for a void on L1, and for corona on L2."""
    folder.mkdir(exist_ok=True)
    for panel, gains in enumerate(zip(voids, corona, strict=True), 1):
        made = [
            simulate.record(600_000, fs=5e6, discharges=100 * (gain > 0), kinds=kind, seed=panel)
            for gain, kind in zip(gains, ("internal", "corona"), strict=True)
        ]
        channels = {f"L{n + 1}": (gains[n] or 0.1) * made[n].signal for n in range(2)}
        sync = {} if panel in unsynchronised else {"U": made[0].sync}
        np.savez(folder / f"panel{panel}", **channels, **sync, fs=5e6, units="V")
    return folder


def ranking(folder, **options):
    findings = survey(diagnose_files(folder, jobs=1, **options))
    return [(Path(f.path).stem, f.channel, f.kind, len(f.also_in)) for f in findings]


@pytest.mark.parametrize("unsynchronised", [(), (1, 4)])
def test_a_void_comes_before_larger_corona_and_each_is_listed_once(tmp_path, unsynchronised):
    save(tmp_path, [0, 0.2, 0.5, 1, 0.4], [9, 4, 2, 0, 0], unsynchronised)
    expected = [("panel4", "L1", "insulation", 3), ("panel1", "L2", "corona", 2)]
    assert ranking(tmp_path, phase_offset=[0, 5]) == expected


def test_two_like_voids_with_a_valley_between_are_two_findings(tmp_path):
    save(tmp_path, [0.8, 0.3, 0.2, 0.5, 1], [0] * 5)
    assert [finding[0] for finding in ranking(tmp_path)] == ["panel5", "panel1"]


def test_the_command_and_the_page_lead_with_the_panel_to_open(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save(Path("p"), [0] * 7 + [1], [3] * 7 + [0])
    Path("p/panel9.npz").write_text("damaged")
    assert main(["survey", "p", "--report", "s.html", "--json", "s.json"]) == 1
    assert "1. p/panel8.npz on L1: a discharge (insulation)" in capsys.readouterr().out.replace(
        "\\", "/"
    )
    page = Path("s.html").read_text("utf-8").replace("\\", "/")
    assert page.index("<h1>Open p/panel8.npz first, on L1") < page.index("Panels against phases")
    assert "Not judged" in page[page.index("Panels against phases") : page.index("<h2>Captures")]
    assert json.loads(Path("s.json").read_text())["findings"][0]["kind"] == "insulation"

    results = diagnose_files("p", jobs=1)
    write_report("same.html", survey(results))
    assert Path("same.html").read_text("utf-8").replace("\\", "/") == page
    write_report("folder.html", results)
    assert "Look first at</strong> p/panel8.npz, " in Path("folder.html").read_text(
        "utf-8"
    ).replace("\\", "/")


def test_it_takes_the_results_of_files():
    with pytest.raises(ValueError, match="what diagnose_files gave"):
        survey("panels")
