"""Runs the guide's commands in order, as a reader would, and checks what the guide says of them."""

import json
import os
import re
import shlex
from pathlib import Path

from matplotlib import pyplot

import pdfast
from pdfast.cli import main

GUIDE = Path(__file__).parents[1] / "docs" / "guide.md"
PROGRAM = re.compile(r"python - <<'END'\n(.*)END\n", re.DOTALL)
# A part of a command, and what that command has to say.
EXPECTED = {
    "info bay4": "CH2",
    "--report bay4.html": "bay4.npz: Partial discharge found",
    "--json bay4.json": "Source 2: interference",
    "--explore": "Wrote explore.html",
    "--review": "After the review by Your name",
    "detect site.model": "bay4.npz: Partial discharge found",
    "recalibrate": "Wrote moved.model",
    "detect pulses.model": "bay4.npz: Partial discharge found",
    "--kinds": "pd (internal)",
    "diagnose pulses.csv": "pulses.csv: Partial discharge found",
    "diagnose cable": "also seen on L2, L3",
    "--calibrator calibrator": " pC",
    "calibrate 400pC": "Calibrator: 400 pC",
    "drum.toml": "drum.npz: Pass",
    "--gate": "gated.npz: No partial discharge found",
    "Scanner": "Partial discharge found",
    "test.html": "Inception: 7",
    "feeder.toml": "from the near end, by the joint at 430 m",
    "survey panels": "1. panels/panel2.npz on CH1: a discharge",
    "--voltage dc": "Possible partial discharge",
    "--voltage impulse": "kV peak",
    "--loops A,B": "mirrored in the two loops",
    "diagnose steps": "Lowest voltage that shows partial discharge: 2.83 V (steps/step4.npz)",
    "watch months": "Alarm: Source 1 on channel CH1 is a new discharge",
    "diagnose months": "6 files: 3 with partial discharge, 3 with none found.",
}


def test_the_commands_do_what_the_guide_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in re.findall(
        r"```toml\n# (.*?)\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL
    ):
        Path(name).write_text(text)
    [practice_files] = PROGRAM.findall(GUIDE.read_text("utf-8"))
    exec(practice_files, {})
    said = {}
    for kind, block in re.findall(r"```(sh|python)\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL):
        if PROGRAM.fullmatch(block):
            continue
        if kind == "python":
            exec(block, {})
            said[block] = capsys.readouterr().out
            pyplot.close("all")
            continue
        for line in block.splitlines():
            name, *arguments = shlex.split(line)
            status = main(arguments)
            said[line], complaints = capsys.readouterr()
            assert (name, status, complaints) == ("pdfast", 0, ""), line

    for part, words in EXPECTED.items():
        [output] = [output for line, output in said.items() if part in line]
        assert words in output.replace(os.sep, "/")
    assert main(["diagnose", "gated.npz", "--sync", "U", "--channel", "HFCT"]) == 0
    assert "Partial discharge found" in capsys.readouterr().out  # with no gate
    assert "2026-03-04 10:15:00" in Path("bay4.html").read_text("utf-8")
    visits = json.loads(Path("months.json").read_text("utf-8"))["files"]
    assert visits[-1]["channels"][0]["date"].startswith("2026-12-01")
    assert Path("trend.png").read_bytes().startswith(b"\x89PNG")


def anchors(page):
    text = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    headings = re.findall(r"(?m)^#+ (.*)", text)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_and_picture_in_the_manual_exists():
    pages = [*GUIDE.parent.glob("*.md"), *GUIDE.parents[1].glob("*.md")]
    links = [
        (page, *link)
        for page in pages
        for link in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf-8"))
    ]
    assert len(links) > 100
    for page, path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), (page.name, path)
        assert not anchor or anchor in anchors(target), (page.name, path, anchor)


def test_the_api_reference_has_every_public_name():
    words = set(re.findall(r"`(?:pdfast\.)?(\w+)", (GUIDE.parent / "api.md").read_text("utf-8")))
    assert {*pdfast.__all__, *pdfast.plots.__all__} - words == set()
