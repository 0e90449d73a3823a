"""The statements of docs/embedding.md that no other test holds."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

import pdfast
from pdfast import Scanner, _threads, simulate
from pdfast.acquire import pulse_table
from pdfast.pipeline import scanner as scanner_module
from pdfast.series import pace

PAGE = (Path(__file__).parents[1] / "docs" / "embedding.md").read_text("utf-8")
FS, CYCLE = 2e6, 40_000
RECORD = simulate.record(800_000, fs=FS, discharges=150, kinds="internal", interference=600)


def test_the_pages_loop_raises_an_alarm(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], {})
    assert capsys.readouterr().out.count("is a new discharge") == 1


def waits(has_sync=False, **options):
    """For each event, the samples that were fed after its peak and before its chunk."""
    scanner, waited = Scanner(fs=FS, **options), []
    for start in range(0, len(RECORD.signal), 500):
        span = slice(start, start + 500)
        events = scanner.feed(RECORD.signal[span], RECORD.sync[span] if has_sync else None)
        waited += list(start - events["sample"])
    return np.array(waited)


@pytest.mark.parametrize(
    ("trigger", "window", "delay"), [(0.01, 1024, 4096), (0.01, 8000, 8192), ("auto", 200, 350_000)]
)
def test_an_event_waits_no_longer_than_is_stated(trigger, window, delay):
    assert waits(trigger=trigger, window=window).max() <= 0.75 * window + delay


def test_a_sync_delays_events_by_two_cycles_or_three_at_the_start():
    waited = waits(has_sync=True, trigger=0.01, window=200) - 150 - 4096
    assert waited.max() <= 3 * CYCLE
    assert waited[len(waited) // 2 :].max() <= 2 * CYCLE


@pytest.mark.parametrize("has_sync", [False, True])
def test_the_events_of_a_feed_have_no_source_or_charge_and_a_phase_only_from_a_sync(has_sync):
    scanner = Scanner(fs=FS, pc_per_unit=1000, mains=None if has_sync else 50)
    events = scanner.feed(RECORD.signal, RECORD.sync if has_sync else None)
    assert len(events) > 100
    assert not events["source"].any()
    assert np.isnan(events["charge_pc"]).all()
    assert (np.isfinite(events["phase_deg"]) == has_sync).all()
    whole = scanner.take().events
    assert whole["source"].any()
    assert np.isfinite([whole["charge_pc"], whole["phase_deg"]]).all()


def test_a_stream_does_not_guess_its_sync():
    both, names = np.array([RECORD.signal, RECORD.sync]), ("PD", "U")
    (scanner := Scanner(fs=FS, channels=names)).feed(both)
    assert scanner.take().pulses.acquisition.phase_from != "sync"
    in_a_file = pdfast.diagnose(pdfast.Recording(both[None], FS, names))
    assert in_a_file.pulses.acquisition.phase_from == "sync"


def test_a_take_of_half_a_cycle_has_no_phases():
    scanner = Scanner(fs=FS)
    scanner.feed(RECORD.signal[:400_000], RECORD.sync[:400_000])
    assert np.isfinite(scanner.take().pulses.phase_deg).all()
    scanner.feed(RECORD.signal[400_000:420_000], RECORD.sync[400_000:420_000])
    phases = scanner.take().pulses.phase_deg
    assert (len(phases) > 0, np.isnan(phases).all()) == (True, True)


def test_the_bounds_on_memory_are_the_stated_ones():
    assert (pulse_table.KEPT_SAMPLES, scanner_module.MOST_ROWS) == (2**24, 2**20)
    assert ("2^24 samples" in PAGE, "2^20 rows" in PAGE) == (True, True)


def test_feeds_from_several_threads_wait_for_each_other():
    def sample_numbers(apply):
        scanner = Scanner(fs=FS)
        list(apply(scanner.feed, [RECORD.signal[:100_000]] * 16))
        return scanner.take().pulses.sample.tolist()

    with ThreadPoolExecutor(4) as pool:
        assert sample_numbers(pool.map) == sample_numbers(map)


def test_another_thread_can_ask_what_is_overdue(tmp_path, monkeypatch):
    now, diagnosis = datetime.now(UTC), pdfast.diagnose(RECORD.signal, fs=FS, sync=RECORD.sync)
    with pdfast.History(tmp_path / "history") as history, ThreadPoolExecutor(1) as pool:
        history.add(diagnosis, now)
        assert pool.submit(history.overdue).result() == []
        monkeypatch.setattr(pace, "present", lambda: now + timedelta(40))
        assert [alarm.kind for alarm in pool.submit(history.overdue).result()] == ["sensor"]


@pytest.mark.parametrize(("affinity", "variable", "cores"), [(3, "5", 3), (16, "5", 5)])
def test_affinity_and_the_variable_limit_the_cores(monkeypatch, affinity, variable, cores):
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(affinity), raising=False)
    monkeypatch.setattr(_threads, "_process_quota", lambda: 8)
    assert _threads.usable_threads() == cores


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="it takes Linux")
def test_a_kernels_threads_end_with_its_call(python):
    program = """
        import os, time
        import pdfast

        pairs = pdfast.simulate.pairs(32, discharge=True)
        before = len(os.listdir("/proc/self/task"))
        pdfast.mirror_features(pairs, 1.25e9, threads=4)
        for _ in range(500):  # A thread that has been joined stays listed for a moment.
            if not (left := len(os.listdir("/proc/self/task")) - before):
                break
            time.sleep(0.01)
        print(left)
    """
    assert python(program) == "0\n"


def test_a_fit_silences_libsvm_until_the_next_parameter_and_leaves_scikit_learns_copy(python):
    program = """
        import sys
        import pdfast
        from libsvm import svm
        from sklearn.svm import SVC

        x, y = [[0.0], [1.0]], [1, -1]
        problem, parameter = svm.svm_problem(y, x), svm.svm_parameter()
        pdfast.NoiseDetector().fit(pdfast.simulate.noise(200))
        if sys.argv[1] == "anew":
            svm.libsvm.svm_train(problem, svm.svm_parameter())
        else:
            svm.libsvm.svm_train(problem, parameter)
            SVC(verbose=sys.argv[1] == "sklearn").fit(x, y)
    """
    printed = ["optimization" in python(program, how) for how in ("as it is", "anew", "sklearn")]
    assert printed == [False, True, True]
