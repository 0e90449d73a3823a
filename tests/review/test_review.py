import json
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pdfast
from pdfast import Pulses, diagnose, simulate
from pdfast.cli import main
from pdfast.pipeline.files import FileResult
from pdfast.report.json_file import render_json
from pdfast.report.page import render_report

WHY = {"reason": "as found on site"}


def review(**edits):
    return {"engineer": "A. Tester"} | {key: [e | WHY for e in own] for key, own in edits.items()}


def listed(phases, heights, seed=0):
    """An instrument's pulses over 100 cycles."""
    cycles = np.random.default_rng(seed).integers(100, size=len(phases))
    return Pulses(
        amplitude=heights, phase_deg=phases, time_s=(cycles + phases / 360) / 50, unit="pC"
    )


def noise(count=1500, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(0, 360, count), rng.lognormal(0, 0.4, count) * rng.choice([-1, 1], count)


def test_a_review_with_no_edit_changes_nothing(recording, alone):
    diagnosis = diagnose(recording, review={"comment": "routine"})
    assert (diagnosis.verdict, diagnosis.review.comment) == (alone.verdict, "routine")
    assert diagnosis.table.tobytes() == alone.table.tobytes()


def test_rulings_give_the_verdict_and_sources_keep_their_numbers(recording, alone):
    rulings = [{"number": 1, "nature": "interference"}, {"number": 2, "kind": "floating"}]
    diagnosis = diagnose(recording, review=review(source=rulings))
    said = {s.number: (s.nature, s.kind) for s in diagnosis.sources}
    assert said == {1: ("interference", None), 2: ("pd", "floating"), 3: ("interference", None)}
    assert "the review names it floating" in diagnosis.verdict.reason
    assert "loose or unbonded" in diagnosis.verdict.advice
    assert set(diagnosis.events["label"][alone.sources[0].rows]) == {"interference"}
    assert (diagnosis.capture_id, diagnosis.review.verdict) == (alone.capture_id, alone.verdict)

    both = [{"number": number, "nature": "interference"} for number in (1, 2)]
    cleared = diagnose(recording, review=review(source=both)).verdict
    assert cleared.outcome == "clear"
    assert 'review by A. Tester; pdfast alone said "Partial discharge found"' in cleared.summary


@pytest.mark.parametrize(("nature", "outcome"), [("pd", "found"), ("unclear", "suspected")])
def test_interference_can_be_ruled_graver(nature, outcome):
    verdict = diagnose(
        listed(*noise()), review=review(source=[{"number": 1, "nature": nature}])
    ).verdict
    assert (verdict.outcome, "discharge's pattern" in verdict.reason) == (outcome, False)


@pytest.mark.parametrize(
    ("ranges", "meant"),
    [
        ({"phase_deg": [350, 40]}, lambda e: (e["phase_deg"] >= 350) | (e["phase_deg"] <= 40)),
        ({"phase_deg": [-10, 40]}, lambda e: (e["phase_deg"] >= 350) | (e["phase_deg"] <= 40)),
        ({"time_s": [0.05, 0.1]}, lambda e: abs(e["time_s"] - 0.075) <= 0.025),
        ({"height": [-np.inf, -0.05]}, lambda e: e["height"] <= -0.05),
        (
            {"size": [0.05, 1], "number": [1, 3]},
            lambda e: (abs(e["height"]) >= 0.05) & (e["source"] != 2),
        ),
        ({"bandwidth_hz": [7e5, 3e6]}, lambda e: e["source"] == 1),
    ],
)
def test_a_range_ignores_the_pulses_in_it(recording, alone, ranges, meant):
    diagnosis, expected = diagnose(recording, review=review(ignore=[ranges])), meant(alone.events)
    assert 0 < expected.sum() == diagnosis.review.edits[0].pulses
    assert_array_equal(diagnosis.events["label"] == "ignored", expected)
    for source in diagnosis.sources:
        rows = np.flatnonzero((alone.events["source"] == source.number) & ~expected)
        assert_array_equal(source.rows, rows)
        assert source.magnitudes.largest == abs(alone.pulses.height[rows]).max()


def test_ignored_time_does_not_count_towards_a_rate(recording, alone):
    half = diagnose(recording, review=review(ignore=[{"time_s": [0.1, 9]}, {"time_s": [0.15, 1]}]))
    rates = (d.sources[0].magnitudes.rate_hz for d in (half, alone))
    assert next(rates) == pytest.approx(next(rates), rel=0.15)


@pytest.mark.parametrize("ranges", [{"time_s": [0, 1]}, {"phase_deg": [0, 360]}])
def test_a_review_that_leaves_nothing_clears_nothing(recording, ranges):
    verdict = diagnose(recording, review=review(ignore=[ranges])).verdict
    assert (verdict.outcome, "less than a cycle" in verdict.reason) == ("unknown", True)


def test_a_thyristor_is_ignored_and_the_rest_is_clear():
    rng, (phases, heights) = np.random.default_rng(1), noise()
    pulses = listed(
        np.r_[phases, rng.normal(90, 4, 500)], np.r_[heights, rng.lognormal(0, 0.4, 500)]
    )
    assert diagnose(pulses).verdict.pd_present
    verdict = diagnose(pulses, review=review(ignore=[{"phase_deg": [75, 105]}])).verdict
    assert (verdict.outcome, "does not hold for what the review" in verdict.advice) == (
        "clear",
        True,
    )


@pytest.mark.parametrize("seed", range(12))
def test_the_gap_that_an_edit_leaves_is_no_pattern(seed):
    rng = np.random.default_rng(seed)
    start = rng.uniform(0, 360)
    ranges = {"phase_deg": [start, (start + rng.uniform(20, 300)) % 360]}
    for edits in ({"ignore": [ranges]}, {"split": [ranges | {"number": 1}]}):
        assert (
            diagnose(listed(*noise(seed=seed)), review=review(**edits)).verdict.outcome == "clear"
        )


def test_a_split_and_a_merge_undo_each_other(recording, alone):
    split = [{"number": 1, "phase_deg": [170, 350]}]
    parted = diagnose(recording, review=review(split=split))
    halves = {s.number: s for s in parted.sources if s.number in (1, 4)}
    assert {half.nature for half in halves.values()} == {"pd"}
    assert halves[1].magnitudes.count + halves[4].magnitudes.count == len(alone.sources[0].rows)
    joined = diagnose(
        recording, review=review(split=split, source=[{"number": 4, "merge_with": 1}])
    )
    assert_array_equal(joined.sources[0].rows, alone.sources[0].rows)
    assert joined.sources[0].magnitudes.q95 == alone.sources[0].magnitudes.q95


def test_a_test_against_a_limit_is_worked_out_again():
    rng, (phases, heights) = np.random.default_rng(2), noise()
    lobes = rng.normal(50, 15, 400) + 180 * (half := rng.integers(2, size=400))
    discharges = listed(lobes, 30 * rng.lognormal(0, 0.4, 400) * (1 - 2 * half))
    loud, ruling = (
        listed(phases, 30 * heights),
        review(source=[{"number": 1, "nature": "interference"}]),
    )
    for pulses, before in ((discharges, "fail"), (loud, "invalid")):
        diagnosis = diagnose(pulses, limit_pc=20, review=ruling)
        test = diagnosis.acceptance
        assert (diagnosis.review.acceptance.outcome, test.outcome) == (before, "pass")
        assert test.with_interference_pc > 20 > test.charge_pc
        assert "After the review" in test.reason


def test_what_a_model_flags_can_be_ruled_interference(detector):
    pulses = np.vstack([simulate.noise(300, seed=1), simulate.discharges(60, kind="corona")])
    [flagged] = [s for s in diagnose(pulses, model=detector).sources if s.is_new]
    ruling = review(source=[{"number": flagged.number, "nature": "interference"}])
    diagnosis = diagnose(pulses, model=detector, review=ruling)
    assert (diagnosis.review.verdict.outcome, diagnosis.verdict.outcome) == ("suspected", "clear")


def test_each_channel_takes_its_own_edits(recording):
    other = simulate.record(10**6, fs=5e6, discharges=100, kinds="surface", seed=4)
    samples = np.array([[recording.samples[0, 0], other.signal, recording.samples[0, 1]]])
    both = pdfast.Recording(samples, 5e6, ("L1", "L2", "U"))
    diagnosis = diagnose(both, review=review(ignore=[{"size": [0, 1], "channel": "L1"}]))
    assert [part.verdict.outcome for part in diagnosis.channels] == ["clear", "found"]
    assert [edit.channel for edit in diagnosis.review.edits] == ["L1"]
    with pytest.raises(ValueError, match="two sources of one channel"):
        diagnose(both, review=review(source=[{"number": 4, "merge_with": 1}]))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"enginer": "x"}, "unknown key 'enginer'"),
        (review(ignore=[{"phase": [1, 2]}]), "ignore 1 has the unknown key 'phase'"),
        ({"ignore": [{"height": [1, 2]}]}, "ignore 1 needs a reason"),
        ({"ignore": [{"height": [1, 2], "reason": " "}]}, "needs a reason"),
        ({"ignore": "all"}, "a list of tables"),
        ({"comment": ["x"]}, "needs text"),
        (review(ignore=[{}]), "needs a range"),
        (review(ignore=[{"height": [2, 1]}]), "from the lower end"),
        (review(ignore=[{"time_s": [0, np.nan]}]), "from the lower end"),
        (review(ignore=[{"phase_deg": [0, np.inf]}]), "needs degrees"),
        (review(ignore=[{"height": 3}]), "two numbers"),
        (review(ignore=[{"height": [0, 1], "channel": "CH9"}]), "channel CH9"),
        (review(source=[{"number": 7, "nature": "pd"}]), "source 7, but the sources are 1, 2, 3"),
        (review(source=[{"number": 0, "nature": "pd"}]), "names source 0"),
        (review(source=[{"number": 1, "merge_with": 9}]), "names source 9"),
        (review(source=[{"number": True, "nature": "pd"}]), "a source's number"),
        (review(source=[{"nature": "pd"}]), "needs the number"),
        (review(source=[{"number": 1}]), "needs a nature"),
        (review(source=[{"number": 1, "nature": "noise"}]), "nature 'noise'"),
        (review(source=[{"number": 1, "kind": "corrona"}]), "kind 'corrona'"),
        (review(source=[{"number": 1, "kind": "corona", "nature": "unclear"}]), "calls unclear"),
        (review(source=[{"number": 1, "nature": "pd"}] * 2), "second ruling"),
        (review(split=[{"number": 1, "height": [5, 6]}]), "splits nothing"),
        ({"capture": "00000000"}, "is for capture 00000000"),
        (3, "a dict or a TOML file"),
    ],
)
def test_a_review_that_is_in_doubt_is_refused_by_name(recording, given, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        diagnose(recording, review=given)


@pytest.mark.parametrize("key", ["phase_deg", "time_s", "bandwidth_hz"])
def test_a_range_of_what_the_pulses_lack_is_refused(key):
    with pytest.raises(ValueError, match=f"gives {key}, and the pulses have no"):
        diagnose(Pulses(amplitude=noise()[1]), review=review(ignore=[{key: [0, 1]}]))


def test_the_page_and_the_json_show_every_edit_and_text_stays_text(recording):
    mark = "<script>alert(1)</script>{{ 7 * 7 }}"
    given = {name: f"{name}{mark}" for name in ("engineer", "comment", "sensor", "test_voltage")}
    given["ignore"] = [{"number": 2, "phase_deg": [260, 280], "reason": f"reason{mark}"}]
    results = [FileResult("a", diagnose(recording, review=given))]
    [edit] = results[0].diagnosis.review.edits
    for page in (render_report(results), render_report(results * 2)):
        assert "<script" not in page
        for name in (*list(given)[:4], "reason"):
            assert f"{name}&lt;script&gt;alert(1)&lt;/script&gt;{{{{ 7 * 7 }}}}" in page
        assert f"{edit.pulses} in source 2, corona discharge" in page
        assert "pulses of source 2 with a phase of 260° to 280°" in page
    written = json.loads(render_json(results))["files"][0]["review"]
    assert (written["engineer"], written["edits"]) == (given["engineer"], [vars(edit)])
    assert written["verdict"]["outcome"] == "found"


def test_a_numbered_ruling_never_falls_on_many_captures(recording, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bay").mkdir()
    for name, gain in (("a", 1), ("b", 1.1)):
        np.savez(
            f"bay/{name}", CH1=gain * recording.samples[0, 0], U=recording.samples[0, 1], fs=5e6
        )
    numbered = '[[source]]\r\nnumber = 1\r\nnature = "interference"\r\nreason = "a drive"\r\n'
    (tmp_path / "one.toml").write_bytes(numbered.encode("utf-8-sig"))
    (tmp_path / "all.toml").write_text('[[ignore]]\nsize = [0, 1]\nreason = "a <drive>"')
    watch = ["watch", "bay", "--history", "h", "--once", "--settle", "0.1", "--report", "h.html"]
    assert main(["diagnose", "bay/a.npz", "--review", "one.toml"]) == 0
    assert "Review: Ruled that source 1 is interference" in capsys.readouterr().out
    for command in (["diagnose", "bay"], watch):
        assert main([*command, "--review", "one.toml"]) == 1
        assert "means another source in each capture" in capsys.readouterr().err
        assert main([*command, "--review", "all.toml"]) == 0
        assert capsys.readouterr().out.count("No partial discharge found") == 2
    assert "a &lt;drive&gt;" in (tmp_path / "h.html").read_text("utf-8")
    with pytest.raises(ValueError, match="means another source"):
        pdfast.diagnose_files("bay", review="one.toml")
