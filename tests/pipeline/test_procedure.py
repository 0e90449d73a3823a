"""A test's voltage, its hold and its steps."""

import numpy as np
import pytest
from factory import FS, PROCEDURE, against_the_limit, calibration, record, sync, void

from pdfast import Recording, Scanner, diagnose, diagnose_files
from pdfast.series.series import Series

PRESTRESS = (0, 5), (0.1, 30), (0.25, 30), (0.3, 24)


def outcome_of(x, *knots, **options):
    return against_the_limit(
        x, sync(x, *knots), **PROCEDURE | {"hold_s": 0.25} | options
    ).acceptance


def test_the_limit_applies_to_the_hold_and_not_to_the_prestress():
    x = record(0.7, *void(0.1, 0.25, 3000)).clip(-0.1, 0.1) + record(
        0.7, *void(0.3, 0.7, 40), noise=0
    )
    test = outcome_of(x, *PRESTRESS)
    assert (test.outcome, test.has_prestress) == ("pass", True)
    assert (test.charge_pc, test.voltage_v, test.held_s) == pytest.approx((44, 24e3, 0.4), rel=0.08)
    assert test.hold.starts == pytest.approx([0.3], abs=0.025)
    assert "at 24 kV for" in test.reason
    assert outcome_of(record(0.7, *void(0.6, 0.7, 200)), *PRESTRESS).outcome == "fail"


@pytest.mark.parametrize(
    ("knots", "cause"),
    [
        ([(0, 23.2)], "reached 23.2 kV, and not"),
        ([(0, 24.8)], "at no time after the pre-stress"),
        ([(0.1, 24), (0.1001, 0)], "for only"),
        ([(0.2, 24), (0.21, 20), (0.29, 20), (0.3, 24)], "for only"),
        ([(0.3, 24), (0.31, 30), (0.42, 30), (0.43, 24)], "after the pre-stress"),
    ],
)
def test_a_voltage_that_is_not_reached_or_not_held_is_no_test(knots, cause):
    test = outcome_of(record(0.5), *knots)
    assert (test.outcome, cause in test.reason) == ("invalid", True)


@pytest.mark.parametrize("kilovolts", [23.4, 24.6])
def test_a_voltage_within_three_percent_is_held_for_the_whole_record(kilovolts):
    assert outcome_of(record(0.3), (0, kilovolts), hold_s=0.3).outcome == "pass"


def test_no_later_swing_undoes_a_failure_at_the_test_voltage():
    x = record(0.9, *void(0.1, 0.2, 300))
    for top, until in ((30, 0.45), (30, 0.34), (20, 0.45)):
        assert (
            outcome_of(x, (0.3, 24), (0.31, top), (until, top), (until + 0.01, 24)).outcome
            == "fail"
        )


@pytest.mark.parametrize("kilovolts", [12, 23, 25.2, "clipped"])
def test_discharges_around_a_short_swing_rule_out_a_pass(kilovolts):
    x = record(0.8, *void(*(0.05, 0.15) if kilovolts == 25.2 else (0.22, 0.3), 400))
    swing = 24 if kilovolts == "clipped" else kilovolts
    voltage = sync(x, (0.19, 24), (0.2, swing), (0.33, swing), (0.34, 24))
    if kilovolts == "clipped":
        voltage[1_000_000:1_700_000] = voltage[1_000_000:1_700_000].clip(-2.5, 2.5)
    assert against_the_limit(x, voltage, hold_s=0.3, **PROCEDURE).acceptance.outcome == "invalid"


def test_a_hold_does_not_go_on_through_frames_that_are_missing():
    x = record(1)
    frames, times = np.array([x, sync(x)]).reshape(2, 10, -1).swapaxes(0, 1), np.arange(10) / 10

    def reason(rows, hold_s):
        recording = Recording(frames[rows], FS, frame_times=times[rows])
        options = {"pc_per_unit": calibration(), "limit_pc": 100, "hold_s": hold_s} | PROCEDURE
        return diagnose(recording, sync=1, **options).acceptance.reason

    assert "within the limit" in reason(np.arange(10), 0.9)
    assert "for only 600 ms" in reason(np.r_[:6, 7:10], 0.8)
    assert "100 ms of the samples were lost" in reason(np.r_[:6, 7:10], 0.5)


def test_the_voltages_own_channel_does_not_pass():
    x = record(0.3)
    assert "slow wave" in outcome_of(x + sync(x)).reason


def test_a_breakdown_at_the_end_of_the_hold_counts():
    x = record(0.5, 0.401 + np.arange(5) * 1e-3, 2000)
    assert outcome_of(x, (0.407, 24), (0.4071, 0)).outcome != "pass"


def test_a_test_voltage_needs_a_sync_that_shows_it():
    x = record(0.3)
    for voltage, cause in ((None, "no sync"), (sync(x).clip(-2, 2), "clipped")):
        options = {"sync": voltage, "pc_per_unit": calibration(), "limit_pc": 100} | PROCEDURE
        test = diagnose(x, fs=FS, **options).acceptance
        assert (test.outcome, cause in test.reason) == ("invalid", True)


def test_a_pass_with_no_procedure_says_at_what_voltage_and_for_how_long():
    x = record(0.5)
    steady, tripped = (
        against_the_limit(x, sync(x, *knots), divider=1e4).acceptance
        for knots in ([], [(0.1, 24), (0.1001, 0)])
    )
    assert steady.reason.endswith("at 24 kV for 500 ms")
    assert (tripped.voltage_v, tripped.held_s) == pytest.approx((24e3, 0.1), rel=0.21)
    assert "in a record of 500 ms that holds its highest voltage, 24 kV, for" in tripped.reason
    unsynchronised = diagnose(x, fs=FS, pc_per_unit=calibration(), limit_pc=100).acceptance
    assert unsynchronised.reason.endswith("for 500 ms at a voltage that was not recorded")


@pytest.mark.parametrize("start", [0, 0.45])
def test_a_sensor_that_is_unplugged_at_any_time_is_no_test(start):
    x = record(0.5)
    x[round(start * FS) :] /= 10
    test = outcome_of(x)
    assert (test.outcome, "circuit has changed" in test.reason) == ("invalid", True)


def test_samples_that_are_lost_before_the_hold_do_not_matter():
    x = record(0.7)
    x[500_000:520_000] = 0
    assert outcome_of(x, *PRESTRESS).outcome == "pass"
    assert "samples were lost" in outcome_of(x).reason


@pytest.mark.parametrize("options", [{"hold_s": 1, "limit_pc": 5}, {"test_voltage_v": 1}])
def test_half_a_procedure_is_refused(options):
    with pytest.raises(ValueError, match="is part of a test, and needs"):
        diagnose(record(0.1), fs=FS, **options)


def test_a_take_has_the_test_of_its_samples():
    x = record(0.7, *void(0.1, 0.25, 300))
    scanner = Scanner(fs=FS, pc_per_unit=calibration(), limit_pc=100, hold_s=0.25, **PROCEDURE)
    for _ in range(2):
        scanner.feed(x, sync(x, *PRESTRESS))
        test = scanner.take().acceptance
    whole = outcome_of(x, *PRESTRESS)
    assert (test.outcome, test.reason) == ("pass", whole.reason)
    assert test.hold.starts == pytest.approx(whole.hold.starts + 0.7)


@pytest.mark.parametrize(
    ("steps", "outcome", "counted"),
    [
        ([(12, 0), (30, 500), (24, 40), (12, 0)], "pass", [3]),
        ([(12, 0), (30, 0), (24, 150), (12, 0)], "fail", [3]),
        ([(24, 150), (30, 0), (24, 0)], "fail", [1, 3]),
        ([(12, 0), (24, 0), (30, 0)], "invalid", [3]),
        ([(12, 0), (20, 0)], "invalid", [2]),
        ([(20, 500), (24, 0)], "invalid", [2]),
        ([(20, 5000), (24, 0)], "invalid", [2]),
        ([(24, 0), (12, 0), (24, 0)], "invalid", [1, 2, 3]),
        ([(24, 0), (24, 0)], "pass", [1, 2]),
    ],
)
def test_a_folder_of_steps_gets_one_outcome(tmp_path, steps, outcome, counted):
    for n, (kilovolts, charge) in enumerate(steps):
        x = record(0.1, *void(0, 0.1, charge), seed=n).clip(
            *[-0.01, 0.01] if charge > 999 else [-9, 9]
        )
        np.savez(tmp_path / f"step{n}", PD=x, U=sync(x, (0, kilovolts)), fs=FS)
    options = {"pc_per_unit": calibration(), "limit_pc": 100, "hold_s": 0.1} | PROCEDURE
    whole = Series.of_files(diagnose_files(tmp_path, jobs=1, **options)).test
    assert (whole.acceptance.outcome, [c.number for c in whole.counted]) == (outcome, counted)


def test_captures_with_no_pulse_have_ids_of_their_own():
    first, again, other = (diagnose(record(0.05, seed=seed), fs=FS) for seed in (0, 0, 1))
    assert first.capture_id == again.capture_id != other.capture_id
    with pytest.raises(ValueError, match="the review is for capture"):
        diagnose(record(0.05, seed=1), fs=FS, review={"capture": first.capture_id})
