"""The certificate of a test, from the command to the printed page."""

import base64
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from factory import FS, calibrator, record, sync, void

from pdfast.cli import main

GAINS = {"L1": 1, "L2": 0.25, "L3": 3}
SETUP = """
calibrator = ["L1.npz", "L2.npz", "L3.npz"]
charge_pc = 2000
band = [20e3, 400e3]
sync = "U"
divider = 10000
limit_pc = 900
test_voltage_v = 24000
hold_s = 0.1
asset = "Drum <7>"
customer = "Grid & Sons"
serial_number = "26-0417"
standard = "Works standard 12"
"""


def save(name, seconds, charges, *knots):
    x = {
        channel: gain * record(seconds, *void(0, seconds, charge, seed), seed)
        for seed, ((channel, gain), charge) in enumerate(zip(GAINS.items(), charges, strict=True))
    }
    np.savez(
        name, **x, U=sync(x["L1"], *knots), fs=FS, units="V", date=f"2026-03-04 10:1{name[-1]}:00"
    )


@pytest.fixture
def factory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, gain in GAINS.items():
        np.savez(name, **{name: calibrator(gain)}, fs=FS, units="V", date="2026-03-04 09:00:00")
    Path("setup.toml").write_text(SETUP)
    Path("steps").mkdir()
    save("drum0", 0.4, (0, 60, 30), (0, 5), (0.05, 30), (0.15, 30), (0.2, 24))
    for n, (kilovolts, charge) in enumerate([(12, 0), (30, 300), (24, 50), (12, 0)]):
        save(f"steps/a_long_name_for_step_{n}", 0.1, (0, charge, charge / 2), (0, kilovolts))


def certificate(source):
    assert main(f"diagnose {source} --setup setup.toml --report r.html --json r.json".split()) == 0
    page = Path("r.html").read_text("utf-8").replace("\N{NO-BREAK SPACE}", " ")
    return page[page.index("<body>") : page.index("</section>")]


def test_it_has_the_object_the_calibrations_and_a_row_for_each_phase(factory):
    text = certificate("drum0.npz")
    for words in (
        *("Drum &lt;7&gt;", "Grid &amp; Sons", "26-0417", "Works standard 12", "<h1>Pass</h1>"),
        *("L3.npz", "2026-03-04 09:00:00", "The voltage over time", "The reading over time"),
        *("reaches beyond 30 kHz to 1 MHz", "2,000 pC is far from the limit", "Date and signature"),
    ):
        assert words in text
    readings = re.findall(r'data-title="Reading">(.*?) pC', text)
    assert readings[0].startswith("under ")
    assert [float(reading) for reading in readings[1:]] == pytest.approx([680, 350], rel=0.1)
    assert "measure again soon" not in Path("r.html").read_text("utf-8")


def test_steps_have_one_outcome(factory, capsys):
    assert certificate("steps").count("<h1>") == 1
    said = capsys.readouterr().out
    assert "step_1.npz: Outside the hold" in said
    assert "The whole test: Pass: on channel L2" in said
    document = json.loads(Path("r.json").read_text())
    assert (document["acceptance"]["outcome"], document["customer"]) == ("pass", "Grid & Sons")
    for flags, status in (("--limit 300", 3), ("--hold-s 0.2", 4), ("--test-voltage-v 36e3", 4)):
        assert main(f"diagnose steps --setup setup.toml {flags}".split()) == status


@pytest.mark.skipif(not os.environ.get("PDFAST_BROWSER"), reason="it takes Chromium")
@pytest.mark.parametrize("source", ["drum0.npz", "steps"])
def test_it_prints_on_one_page_and_nothing_runs_off(factory, source):
    from browsing import chromium

    certificate(source)
    # Inside the margins, A4 is 688 pixels wide and US Letter 950 high.
    size = {"width": 688, "height": 950, "deviceScaleFactor": 1, "mobile": False}
    with chromium() as browser:
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        browser.get(Path("r.html").resolve().as_uri())
        height = "document.querySelector('.certificate').getBoundingClientRect().bottom"
        width, bottom = browser.execute_script(f"return [document.body.scrollWidth, {height}]")
        Path("r.pdf").write_bytes(base64.b64decode(browser.print_page()))
    assert width <= size["width"]
    assert bottom <= size["height"]
