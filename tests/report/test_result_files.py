import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from pdfast.pipeline.files import FileResult
from pdfast.report.events_file import write_events
from pdfast.report.json_file import render_json

MANUAL = (Path(__file__).parents[2] / "docs" / "report.md").read_text("utf-8")
TEXT = '=1+1,"<b>"\n測'


def documented(heading):
    """The names in the first column of the table under this heading."""
    section = MANUAL.split(f"# {heading}\n")[1].split("\n#")[0]
    return re.findall(r"`(\w+)`", "".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)))


@pytest.fixture(scope="module")
def results(diagnosis_of, captures):
    two = diagnosis_of(channels=(TEXT, "B"), discharges=80, options={"pc_per_unit": 2000})
    return [
        FileResult(TEXT, two),
        FileResult("bad", error=TEXT),
        FileResult("c", captures["found"]),
    ]


def test_the_json_has_the_documented_keys(results):
    document = json.loads(render_json(results))
    channel = document["files"][0]["channels"][0]
    source = channel["sources"][0]
    for heading, value in [
        ("Document", document),
        ("Counts", document["counts"]),
        *(("File", file) for file in document["files"]),
        ("Channel", channel),
        ("Verdict", channel["verdict"]),
        ("Health", channel["health"]),
        ("Source", source),
        ("Figures", source["magnitudes"]),
    ]:
        assert sorted(value) == sorted(documented(heading))


def test_the_json_holds_the_results_and_keeps_text(results):
    text = render_json(results, asset=TEXT)
    assert re.match(r'\{\s*"schema": "pdfast-diagnosis"', text)
    document = json.loads(text, parse_constant=pytest.fail)
    two, failed, _ = document["files"]
    assert document["asset"] == two["path"] == two["channels"][0]["name"] == failed["error"] == TEXT
    assert [channel["verdict"]["outcome"] for channel in two["channels"]] == ["found", "clear"]
    assert two["verdict"]["p_value"] is None
    figures, diagnosis = two["channels"][0]["sources"][0]["magnitudes"], results[0].diagnosis
    sizes = 2000 * abs(diagnosis.pulses.height[diagnosis.sources[0].rows])
    assert (figures["unit"], figures["q95"]) == ("pC", np.quantile(sizes, 0.95))


def test_the_events_come_back_exactly_and_text_is_no_formula(results):
    file = io.StringIO(newline="")
    write_events(file, results)
    table = pd.read_csv(io.StringIO(file.getvalue()), dtype=object)
    assert list(table) == documented("The events file")
    first, last = results[0].events, results[2].events
    for name in last.dtype.names:
        expected = np.concatenate([first[name], last[name]])
        assert_array_equal(table[name].to_numpy().astype(expected.dtype), expected)
    assert table["file"].tolist() == [f"'{TEXT}"] * len(first) + ["c"] * len(last)
    assert table["channel"].tolist() == [f"'{TEXT}"] * len(first) + ["CH1"] * len(last)
    assert "nan" not in file.getvalue()
