"""Verdicts without a model, on measured data."""

from collections import Counter

import field
import numpy as np
import pytest

import pdfast
from pdfast import PatternClassifier, Pulses, diagnose


@pytest.mark.parametrize("turn", [0, 120])
@pytest.mark.parametrize("name", field.CAPTURES)
def test_discharges_are_found_and_told_from_their_interference(data_folder, name, turn):
    phases = field.pulses(data_folder, name)[0].phase_deg
    pulses, labels = field.pulses(data_folder, name, phase_deg=(phases + turn) % 360)
    diagnosis = diagnose(pulses)
    in_pd = diagnosis.events["label"] == "pd"
    assert diagnosis.verdict.outcome == "found"
    assert in_pd[labels == "pd"].mean() >= 0.9
    assert in_pd[labels == "interference"].mean() <= 0.1
    assert diagnose(pulses[labels == "interference"]).verdict.outcome != "found"


@pytest.mark.parametrize("name", field.CAPTURES)
def test_the_same_pulses_at_random_times_are_not_found(data_folder, name):
    waveforms = field.pulses(data_folder, name)[0].waveforms
    for seed in range(3):
        times = np.random.default_rng(seed).uniform(0, 1, len(waveforms))
        pulses = Pulses(waveforms, time_s=times, phase_deg=times * 60 % 1 * 360)
        assert diagnose(pulses).verdict.outcome != "found"


@pytest.mark.parametrize(("name", "kind"), [("corona", "corona"), ("motor", "insulation")])
def test_the_kind_is_named_and_the_times_alone_show_the_mains(data_folder, name, kind):
    diagnosis = diagnose(data_folder / "field" / f"{name}.npz")
    assert diagnosis.sources[0].kind == kind
    assert diagnosis.pulses.acquisition.mains_hz == 60
    folded = diagnose(Pulses(diagnosis.pulses.waveforms, time_s=diagnosis.pulses.time_s))
    assert folded.verdict.outcome == "found"
    assert folded.pulses.acquisition.mains_hz == pytest.approx(60, abs=0.1)


def test_patterns_without_waveforms_are_judged_and_named(data_folder):
    records, kinds, _ = field.patterns(data_folder)
    diagnoses = [diagnose(record) for record in records]
    present = np.array([bool(diagnosis.verdict.pd_present) for diagnosis in diagnoses])
    assert present[kinds != "noise"].mean() >= 0.98
    assert present[kinds == "noise"].sum() <= 2
    named, right = field.built_in_kinds(diagnoses, kinds)
    assert named >= 0.6
    assert right >= 0.85


def test_patterns_of_three_phases_on_one_sensor_are_seldom_cleared(data_folder):
    outcomes = [diagnose(record).verdict.outcome for record in field.on_three_phases(data_folder)]
    assert outcomes.count("clear") <= 0.05 * len(outcomes)


def test_microphones_are_cleared_only_without_discharges(data_folder):
    faulty, healthy = (
        Counter(diagnose(record).verdict.outcome for record in field.acoustic(data_folder, has_pd))
        for has_pd in (True, False)
    )
    assert faulty["clear"] <= 1
    assert (healthy["clear"] >= 20, healthy["found"]) == (True, 0)


@pytest.mark.parametrize("mains", [None, 50])
def test_single_cycles_of_a_few_discharges_are_seldom_cleared(data_folder, mains):
    outcomes = [diagnose(x, mains=mains).verdict.outcome for x in field.single_cycles(data_folder)]
    assert outcomes.count("clear") <= 0.2 * len(outcomes)


def test_the_pattern_classifier_names_the_kinds_of_unseen_days(data_folder, tmp_path):
    assert field.accuracy_on_unseen_days(data_folder) >= 0.9
    records, kinds, _ = field.patterns(data_folder)
    pdfast.save(PatternClassifier().fit(records[::4], kinds[::4]), tmp_path / "kinds")
    surface = next(r for r, kind in zip(records[::4], kinds[::4], strict=True) if kind == "surface")
    assert diagnose(surface, kinds=pdfast.load(tmp_path / "kinds")).sources[0].kind == "surface"


@pytest.mark.parametrize("mains", [None, 50])
def test_healthy_lines_are_clear_until_discharges_are_added(data_folder, mains):
    records, options = field.healthy(data_folder), {"fs": field.ANTENNA_FS, "mains": mains}
    plain = Counter(diagnose(record, **options).verdict.outcome for record in records)
    assert (plain["found"], plain["clear"] >= 0.8 * len(records)) == (0, True)
    for seed, record in enumerate(records):
        signal, _ = field.with_discharges(data_folder, record, 2 * record.std(), seed)
        assert diagnose(signal, **options).verdict.outcome == ("found" if mains else "suspected")


@pytest.mark.parametrize("name", field.CAPTURES)
def test_interference_through_another_front_end_is_not_found(data_folder, name):
    pulses, labels = field.pulses(data_folder, name)
    noise = pulses[labels == "interference"]
    for waveforms in (noise.waveforms, noise.waveforms[:, ::2]):
        assert diagnose(Pulses(waveforms, phase_deg=noise.phase_deg)).verdict.outcome != "found"
