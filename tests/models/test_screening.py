"""The estimators' use of their plans. The screen's own tests are with those of the kernels."""

import copy
import os
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pdfast import NoiseDetector, simulate

PULSES = np.vstack([simulate.noise(700, seed=3), simulate.discharges(100, snr_db=-3, seed=3)])


@pytest.fixture(params=["detector", "spectrum_classifier"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("views", ["multi", "single"])
@pytest.mark.parametrize("site", simulate.SITES)
def test_labels_are_those_of_full_scoring(site, views):
    detector = NoiseDetector(views=views, false_alarm=0.05).fit(simulate.noise(200, site=site))
    parts = [simulate.noise(900, site=site, seed=1), simulate.discharges(100, site=site, snr_db=-3)]
    for dtype in ("f4", "f8"):
        x = np.vstack(parts).astype(dtype)
        flagged = detector.decision_function(x) <= 0
        assert_array_equal(detector.is_pd(x), flagged)
        assert_array_equal(detector.predict(x), np.where(flagged, -1, 1))


def test_labels_follow_a_recalibration(detector):
    moved = copy.deepcopy(detector)
    before = moved.is_pd(PULSES)
    moved.set_params(false_alarm=0.2).recalibrate(simulate.noise(300, seed=4))
    assert_array_equal(moved.is_pd(PULSES), moved.decision_function(PULSES) <= 0)
    assert moved.is_pd(PULSES).sum() > before.sum() + 50


def test_a_flat_pulse_is_refused_and_not_cleared(detector):
    with pytest.raises(ValueError, match="row 3 is flat"):
        detector.is_pd(np.vstack([PULSES[:3], np.ones(200)]))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_one_pulse_scores_as_it_does_in_a_batch(model, dtype):
    x = PULSES[::20].astype(dtype)
    alone = [model.decision_function(row[None])[0] for row in x]
    assert_array_equal(alone, model.decision_function(x))


def test_a_model_in_use_can_be_pickled_and_copied(model):
    scores, labels = model.decision_function(PULSES), model.predict(PULSES)
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model), copy.copy(model)):
        assert_array_equal(twin.decision_function(PULSES), scores)
        assert_array_equal(twin.predict(PULSES), labels)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it takes fork")
def test_a_child_forked_while_a_thread_scores_can_score(python):
    program = """
        import os, signal, threading, warnings
        import numpy as np
        from pdfast import NoiseDetector, simulate

        warnings.filterwarnings("ignore", ".*multi-threaded")
        x = simulate.noise(2000, length=64)
        detector = NoiseDetector(threads=2).fit(x[:200])
        labels, done = detector.is_pd(x), threading.Event()

        def keep_scoring():
            while not done.is_set():
                detector.is_pd(x)

        thread = threading.Thread(target=keep_scoring)
        thread.start()
        for _ in range(3):
            if (child := os.fork()) == 0:
                signal.alarm(60)
                os._exit(not np.array_equal(detector.is_pd(x), labels))
            print(os.waitpid(child, 0)[1])
        done.set()
        thread.join()
    """
    assert python(program).split() == ["0"] * 3
