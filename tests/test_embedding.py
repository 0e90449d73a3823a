import _thread
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import pdfast
from pdfast import _threads
from pdfast.models import solver


def test_the_kernels_load_numpy_alone_and_print_nothing(python):
    program = """
        import sys
        import numpy as np
        x = np.random.default_rng(0).normal(size=(2, 100))
        before = set(sys.modules)
        import pdfast
        pdfast.kl_kernel(pdfast.psd(x), sigma=1), pdfast.mirror_features([x], 1)
        pdfast.cwt(x[0], 1), pdfast.xwt(*x, 1), pdfast.coherence(*x, 1)
        loaded = {name.split(".")[0] for name in set(sys.modules) - before}
        print(sorted(loaded - sys.stdlib_module_names - {"numpy"}))
    """
    assert python(program) == "['pdfast']\n"


def test_training_and_reporting_print_nothing_and_leave_the_host_alone(python, tmp_path):
    program = """
        import logging, os, random, signal, sys, threading, warnings
        import libsvm.svm, matplotlib.figure, numpy as np, scipy.stats, sklearn.model_selection
        import threadpoolctl

        def state():
            return repr([
                os.environ, warnings.filters, logging.root.handlers, np.geterr(),
                np.random.get_state(), random.getstate(), signal.getsignal(signal.SIGINT),
                threadpoolctl.threadpool_info(), threading.active_count(), 5e-324 * 2,
                dict.items(matplotlib.rcParams), "matplotlib.pyplot" in sys.modules,
            ])

        before = state()
        import pdfast
        pulses = pdfast.simulate.noise(200)
        pdfast.SpectrumClassifier().fit(pulses, [0, 1] * 100)
        detector = pdfast.NoiseDetector().fit(pulses)
        pdfast.write_report(sys.argv[1], detector, pdfast.scan(detector, pulses[:50]))
        print(state() == before)
    """
    assert python(program, tmp_path / "report.html") == "True\n"


def test_four_threads_and_a_pickle_give_identical_results(model_and_pulses):
    model, pulses = model_and_pulses
    labels = np.arange(len(pulses)) < len(pulses) // 2

    def fit_and_score(threads):
        fitted = clone(model).set_params(threads=threads).fit(pulses, labels)
        copied = pickle.loads(pickle.dumps(fitted))
        return [each.assess(pulses)[0] for each in (model, fitted, copied)]

    expected = fit_and_score(1)
    assert_array_equal(expected[1], expected[2])
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(fit_and_score, [1, 2, 3, None])), [expected] * 4)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it takes fork")
def test_a_forked_child_trains_as_its_parent_did(python):
    program = """
        import os, signal, warnings
        import numpy as np
        import pdfast

        warnings.filterwarnings("ignore", ".*multi-threaded")  # OpenBLAS has threads
        pulses = pdfast.simulate.noise(300)

        def work():
            models = pdfast.NoiseDetector(threads=2), pdfast.SpectrumClassifier(threads=2)
            return [m.fit(pulses, [0, 1] * 150).decision_function(pulses) for m in models]

        expected = work()
        if os.fork() == 0:
            signal.alarm(100)
            os._exit(0 if np.array_equal(work(), expected) else 1)
        print(os.wait()[1])
    """
    assert python(program) == "0\n"


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_call_that_would_take_hours(python, threads):
    program = """
        import signal, sys, threading
        import numpy as np
        import pdfast

        threads, noise = int(sys.argv[1]), pdfast.simulate.noise(120, length=8192)
        detector = pdfast.NoiseDetector(threads=threads).fit(noise)
        pulses = np.broadcast_to(noise[0], (10**8, 8192))
        pairs = np.broadcast_to(noise[:2], (10**6, 2, 8192))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for call in (
            lambda: detector.decision_function(pulses),
            lambda: pdfast.mirror_features(pairs, 1, threads=threads),
        ):
            try:
                threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
                call()
            except KeyboardInterrupt:
                print("stopped")
    """
    assert python(program, threads) == "stopped\n" * 2


def test_ctrl_c_in_a_search_starts_no_more_solves(monkeypatch, request):
    def interrupting(*arguments):
        solves.append(1)
        if len(solves) == 5:
            _thread.interrupt_main()
            stopped.wait(60)
        return train(*arguments)

    # A shell's background job ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    solves, stopped, train = [], threading.Event(), solver.svm.libsvm.svm_train
    monkeypatch.setattr(solver.svm.libsvm, "svm_train", interrupting)
    with pytest.raises(KeyboardInterrupt):
        pdfast.NoiseDetector(sigma="cv", nu="cv", threads=1).fit(pdfast.simulate.noise(200))
    stopped.set()
    for thread in threading.enumerate():
        if thread.name.startswith("pdfast-solver"):
            thread.join()
    assert len(solves) == 5


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/a/b", {"a/cpu.max": "100000 100000\n", "a/b/cpu.max": "max 100000\n"}, 1),
        (
            "3:cpu,cpuacct:/a",
            {
                "cpu,cpuacct/a/cpu.cfs_quota_us": "300000",
                "cpu,cpuacct/a/cpu.cfs_period_us": "100000",
            },
            3,
        ),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, np.inf),
        ("", {}, np.inf),
    ],
)
def test_a_cgroups_quota_is_read(tmp_path, membership, files, cores):
    for name, text in (files | {"own": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert _threads.cgroup_quota(tmp_path / "own", tmp_path) == cores


def test_the_default_thread_count_is_this_jobs_share(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(_threads, "_process_quota", lambda: 8)
    assert _threads.usable_threads() == 8
    with _threads.sharing_cores(4):
        assert _threads.usable_threads() == 2
    workers = joblib.Parallel(joblib.cpu_count() + 1, backend="loky")
    assert workers([joblib.delayed(_threads.usable_threads)()]) == [1]
