import numpy as np
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config

import pdfast
from pdfast import simulate
from pdfast.cli import main


@pytest.fixture
def paths(tmp_path):
    np.save(tmp_path / "quiet.npy", simulate.noise(100, seed=1))
    (tmp_path / "broken.npy").write_text("not an array")
    np.save(tmp_path / "faulty.npy", simulate.discharges(100))
    return [str(tmp_path / f"{name}.npy") for name in ("quiet", "broken", "faulty", "missing")]


def check(detector, paths):
    results = pdfast.scan_files(detector, paths, jobs=2)
    assert [result.path for result in results] == paths
    assert [result.error is None for result in results] == [True, False, True, False]
    for result in results[::2]:
        alone = pdfast.scan(detector, result.path)
        assert (result.events.tobytes(), result.events.verdict) == (alone.tobytes(), alone.verdict)


@pytest.mark.parametrize("backend", ["threading", "loky", "multiprocessing", "sequential"])
def test_a_bad_file_does_not_stop_the_others(detector, paths, backend):
    with parallel_config(backend=backend):
        check(detector, paths)


def test_the_same_call_runs_on_a_dask_cluster(detector, paths, tmp_path):
    pdfast.save(detector, tmp_path / "model")
    command = ["detect", str(tmp_path / "model"), *paths[::2], "-o"]
    with LocalCluster(2, 1, host="127.0.0.1", dashboard_address=None) as cluster:
        with Client(cluster) as client, parallel_config(backend="dask"):
            check(detector, paths)
            assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
        assert main([*command, str(tmp_path / "a"), "--scheduler", cluster.scheduler_address]) == 0
    assert main([*command, str(tmp_path / "b")]) == 0
    assert (tmp_path / "a").read_text("utf-8") == (tmp_path / "b").read_text("utf-8")


def test_a_folder_stands_for_its_recordings(paths, tmp_path):
    results = pdfast.diagnose_files(tmp_path)
    assert [result.path for result in results] == sorted(paths[:3])
    assert results[1].diagnosis.verdict.outcome == "suspected"


def test_a_killed_worker_costs_only_its_own_file(python, paths):
    program = """
        import os, signal, sys
        import joblib, pdfast

        class Fatal(pdfast.NoiseDetector):
            def assess(self, pulses, level=float("inf")):
                if abs(pulses).max() > 0.015:
                    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
                return super().assess(pulses, level)

        with joblib.parallel_config(backend="loky"):
            model = Fatal().fit(pdfast.simulate.noise(200))
            results = pdfast.scan_files(model, sys.argv[1:], jobs=2)
        print([result.error and "killed" in result.error for result in results])
    """
    assert python(program, paths[0], paths[2], paths[0]) == "[None, True, None]\n"
