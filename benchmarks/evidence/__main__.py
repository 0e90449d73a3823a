"""Prints the tables of docs/figures.md that do not depend on the machine, and draws its pictures.

Everything is seeded. scripts/evidence runs this.
"""

import os
from pathlib import Path

import faint
from evidence import (
    charge,
    first_paper,
    history,
    location,
    second_paper,
    sensitivity,
    thresholds,
    verdicts,
    voltages,
)

PICTURES = Path(__file__).parents[2] / "docs" / "images"

folders, measured = {}, {}
if data := os.environ.get("PDFAST_DATA"):
    folders = {name: Path(data, "switchgear", name) for name in ("dataset-1", "dataset-3")}
    measured = {name: faint.switchgear(folder) for name, folder in folders.items()}
    sensitivity.draw_patterns(folders, PICTURES / "switchgear-prpd.png")
else:
    print("PDFAST_DATA is not set, so the tables of measured pulses are left out.\n")

for sections in (
    verdicts.sections(data and Path(data)),
    thresholds.sections(data and Path(data)),
    charge.sections(),
    location.sections(),
    voltages.sections(),
    history.sections(data and Path(data)),
    sensitivity.sections(measured),
    first_paper.sections(measured),
    second_paper.sections(PICTURES / "mirror-features.png"),
):
    for title, text in sections:
        print(f"### {title}\n\n{text}", flush=True)
