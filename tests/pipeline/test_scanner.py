import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pdfast
from pdfast import NoiseDetector, Scanner, cut, scan, simulate

FS = 2e6
QUIET = simulate.record(300_000, fs=FS, interference=300, seed=1)
FAULTY = simulate.record(300_000, fs=FS, discharges=80, interference=80, mains=49.8, seed=2)


def as_streamed(events):
    """A stream has no sources."""
    plain = np.array(events)
    plain["source"] = 0
    return plain.tobytes()


def stream(scanner, signal, sync=None, chunk=70_001):
    spans = [slice(start, start + chunk) for start in range(0, len(signal), chunk)]
    parts = [scanner.feed(signal[span], None if sync is None else sync[span]) for span in spans]
    return np.concatenate([*parts, scanner.close()])


@pytest.fixture(scope="module", params=[None, simulate.TRIGGER, "auto"])
def model(request):
    return NoiseDetector().fit(cut(QUIET.signal, fs=FS, trigger=request.param))


@pytest.mark.parametrize("largest", [3, 333, 50_000])
@pytest.mark.parametrize("synchronised", [False, True])
def test_chunks_of_any_size_give_the_same_events(model, largest, synchronised):
    length = 45_000 if largest == 3 else 299_937
    signal, sync = FAULTY.signal[:length], FAULTY.sync[:length] if synchronised else None
    ends = np.random.default_rng(0).integers(largest + 1, size=3 * length // largest).cumsum()
    scanner, parts = Scanner(model, fs=FS), []
    for start, end in zip([0, *ends[ends < length]], [*ends[ends < length], length], strict=True):
        buffer = np.array([signal[start:end], FAULTY.sync[start:end]])
        parts.append(scanner.feed(buffer[0], buffer[1] if synchronised else None))
        buffer[:] = np.nan  # A driver fills the same buffer again.
    streamed = np.concatenate([*filter(len, parts), scanner.close()])
    whole = scan(model, signal, sync=sync)
    assert streamed.tobytes() == as_streamed(whole)
    assert not synchronised or scanner.verdict.outcome == whole.verdict.outcome


def test_events_give_each_peaks_time_amplitude_and_score(model):
    events = scan(model, FAULTY.signal)
    pulses = cut(FAULTY.signal, fs=FS, trigger=model.cutting_.trigger)
    assert_array_equal(events["score"], model.decision_function(pulses))
    assert_array_equal(events["label"], np.where(model.is_pd(pulses), "pd", "noise"))
    assert_array_equal(events["amplitude"], FAULTY.signal[events["sample"]])
    assert_array_equal(events["time_s"], events["sample"] / FS)
    assert np.isin(FAULTY.peaks, events["sample"]).mean() > 0.9
    assert_array_equal(events["height"], pulses.height)
    assert np.isnan(events["phase_deg"]).all()
    folded = scan(model, FAULTY.signal, mains=50)
    steady = 360 * folded.diagnosis.pulses.acquisition.mains_hz * folded["time_s"]
    assert_allclose((folded["phase_deg"] - steady + 180) % 360, 180)


@pytest.mark.parametrize("mains", [16.7, 49.8, 60.3, 400])
@pytest.mark.parametrize("cycles", [1.1, 2.2, 7.5])
def test_phase_is_within_a_degree(model, mains, cycles):
    count = round(cycles * FS / mains)
    record = simulate.record(count, fs=FS, interference=8, mains=mains, sync_noise=0.05)
    events = scan(model, record.signal, sync=300 * record.sync + 2000)
    truth = record.phases_deg[0] + 360 * mains * (events["sample"] - record.peaks[0]) / FS
    assert_allclose((events["phase_deg"] - truth + 180) % 360, 180, atol=1)


def test_phase_is_empty_where_the_sync_is_lost(model):
    sync = FAULTY.sync.copy()
    sync[150_000:] = 0
    events = scan(model, FAULTY.signal, sync=sync)
    assert np.isfinite(events["phase_deg"][events["sample"] < 100_000]).all()
    assert np.isnan(events["phase_deg"][events["sample"] > 200_000]).all()
    with pytest.raises(ValueError, match="shows no whole cycle"):
        scan(model, FAULTY.signal, sync=QUIET.signal)


def test_a_refused_chunk_leaves_the_stream_as_it_was(model):
    scanner = Scanner(model)
    parts = [scanner.feed(FAULTY.signal[:1234])]
    with pytest.raises(ValueError, match="sample 1235 of the signal is NaN"):
        scanner.feed([0, np.nan])
    with pytest.raises(ValueError, match="every chunk"):
        scanner.feed([0.0], sync=[0.0])
    parts += [scanner.feed(FAULTY.signal[1234:]), scanner.close()]
    assert np.concatenate(parts).tobytes() == stream(Scanner(model), FAULTY.signal).tobytes()
    with pytest.raises(ValueError, match="closed"):
        scanner.feed([0.0])


def test_a_model_keeps_its_cutting_and_refuses_another(model, tmp_path):
    pdfast.save(model, tmp_path / "model")
    loaded = pdfast.load(tmp_path / "model")
    assert scan(loaded, FAULTY.signal).tobytes() == scan(model, FAULTY.signal).tobytes()
    with pytest.raises(ValueError, match="sample rate"):
        scan(loaded, FAULTY.signal, fs=2 * FS)
    with pytest.raises(ValueError, match="sample rate"):
        Scanner(loaded, fs=2 * FS)
    with pytest.raises(ValueError, match="trigger levels differ"):
        copy.copy(loaded).recalibrate(cut(QUIET.signal, fs=FS, trigger=0.02))


def test_two_loops_are_scanned_together():
    def loops(discharge, seed):
        pairs = simulate.pairs(40, discharge=discharge, seed=seed)
        return pdfast.Recording(np.hstack(pairs)[None], 1.25e9)

    noise, pd = (cut(loops(kind, 0), channel=(0, 1), window=1024, trigger=4e-3) for kind in (0, 1))
    labels = np.repeat(["noise", "pd"], [len(noise), len(pd)])
    model = pdfast.MirrorClassifier().fit(np.vstack([noise, pd]), labels)
    faulty = loops(True, 1)
    events = scan(model, faulty)
    assert events["label"].tolist() == ["pd"] * 40
    scanner = Scanner(model)
    parts = [scanner.feed(chunk) for chunk in np.array_split(faulty.samples[0], 17, axis=1)]
    assert np.concatenate([*parts, scanner.close()]).tobytes() == as_streamed(events)


@pytest.mark.parametrize("synchronised", [False, True])
@pytest.mark.parametrize(
    "contents", [{}, {"discharges": 60}, {"switching": 100}, {"site": "radio"}], ids=str
)
def test_keeping_only_flagged_events_changes_no_label_and_no_verdict(model, contents, synchronised):
    record = simulate.record(400_000, fs=FS, interference=400, seed=5, **contents)
    record.signal[100_000:101_000] = 0
    sync = record.sync if synchronised else None
    scanners = [Scanner(model, keep=keep) for keep in ("all", "flagged")]
    every, flagged = (
        stream(s, record.signal, sync, n) for s, n in zip(scanners, (70_001, 9000), strict=True)
    )
    assert flagged.tobytes() == every[every["score"] <= 0].tobytes()
    assert (scanners[1].scanned, scanners[1].flagged) == (len(every), len(flagged))
    assert scanners[0].verdict == scanners[1].verdict
    assert scanners[0].verdict.p_text == scanners[1].verdict.p_text
    assert scanners[1].verdict == scan(model, record.signal, sync=sync).verdict
