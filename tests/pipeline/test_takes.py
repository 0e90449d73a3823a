"""Every take of a stream is the diagnosis of its samples, in bounded memory."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pdfast
from pdfast import NoiseDetector, Recording, Scanner, cut, diagnose, simulate
from pdfast.acquire import pulse_table
from pdfast.pipeline import scanner as scanner_module

FS = 2e6


def fed(scanner, x, sync, rng):
    """The events of random chunks."""
    ends = np.sort(rng.integers(x.shape[-1], size=rng.choice([0, 3, 40])))
    syncs = [None] * (len(ends) + 1) if sync is None else np.split(sync, ends)
    return [scanner.feed(*chunk) for chunk in zip(np.split(x, ends, axis=-1), syncs, strict=True)]


def assert_same(take, whole, start=0):
    assert (take.verdict, take.verdict.p_text) == (whole.verdict, whole.verdict.p_text)
    assert [(s.nature, s.kind, s.rows.tolist()) for s in take.sources] == [
        (s.nature, s.kind, s.rows.tolist()) for s in whole.sources
    ]
    assert_array_equal(take.pulses.sample - start, whole.pulses.sample)
    for name in ("height", "phase_deg", "voltage_v", "clipped"):
        assert_array_equal(getattr(take.pulses, name), getattr(whole.pulses, name))
    assert_array_equal(take.sizes, whole.sizes)
    assert_array_equal(take.watch.open_s_by_phase, whole.watch.open_s_by_phase)
    assert take.pulses.acquisition.mains_hz == whole.pulses.acquisition.mains_hz


def made_up(rng):
    """A signal and its sync. Either may be unsound."""
    made = simulate.record(
        int(rng.integers(300_000, 900_000)),
        fs=FS,
        discharges=int(rng.choice([0, 5, 120])),
        interference=int(rng.choice([0, 30, 300])),
        carriers=float(rng.choice([0, 0.02])),
        mains=float(rng.choice([17, 50, 100])),
        seed=int(rng.integers(2**31)),
    )
    x, sync, start = made.signal, made.sync, rng.integers(200_000)
    match rng.integers(6):
        case 0:
            sync[start : start + 8000] += 100
        case 1:
            x[start : start + 50_000] = 0
        case 2:
            x = x.clip(-0.01, 0.01)
        case 3:
            x = 30 * x
    return x, sync


@pytest.fixture(scope="module")
def models():
    quiet = simulate.record(400_000, fs=FS, interference=400, seed=1).signal
    return [NoiseDetector().fit(cut(quiet, fs=FS, trigger=t)) for t in (None, 0.01, "auto")]


@pytest.mark.parametrize("seed", range(12))
def test_every_take_is_the_diagnosis_of_its_samples_whatever_came_before(seed, models):
    rng = np.random.default_rng(seed)
    options = [
        {},
        {"trigger": 0.01},
        {"divider": 30, "window": 100},
        *({"model": m} for m in models),
    ][seed // 2]
    scanner, start, events = Scanner(fs=FS, **options), 0, []
    for _ in range(3):
        x, sync = made_up(rng)
        sync = sync if seed % 2 else None
        events += fed(scanner, x, sync, rng)
        verdict, take = scanner.verdict, scanner.take()
        if sync is not None and take.pulses.acquisition.phase_from != "sync":
            # A file whose sync gives no phase is refused, and a stream has to go on.
            with pytest.raises(ValueError, match="the mains cannot be followed"):
                diagnose(x, fs=FS, sync=sync, **options)
            assert_array_equal(
                take.pulses.sample - start,
                cut(
                    x, fs=FS, trigger=take.pulses.cutting.trigger, window=take.pulses.cutting.window
                ).sample,
            )
        else:
            assert_same(take, diagnose(x, fs=FS, sync=sync, **options), start)
        assert verdict == take.verdict
        assert_allclose(take.pulses.time_s, take.pulses.sample / FS)
        start += len(x)
    events = np.concatenate([*events, scanner.close()])
    assert (np.diff(events["sample"]) > 0).all()
    assert scanner.scanned == len(events)


def crowd(seed, count=8000):
    """A few discharges of their own shape, among many other pulses."""
    rng, time = np.random.default_rng(seed), np.arange(40)
    x, sync = rng.normal(size=4_000_000), np.sin(2 * np.pi * 50 / FS * np.arange(4_000_000))
    half = rng.integers(200, size=80)
    for place in rng.integers(len(x) - 40, size=count):
        x[place + time] += (
            rng.choice([-30, 30]) * rng.lognormal(0, 0.3) * np.exp(-time / 8) * np.cos(0.3 * time)
        )
    for place, sign in zip(
        (20_000 * half + rng.normal(5500, 1500, 80)).astype(int), 1 - 2 * (half % 2), strict=True
    ):
        x[place + time] += 25 * sign * rng.lognormal(0, 0.5) * np.exp(-time / 5) * np.cos(2 * time)
    return x, sync


@pytest.mark.parametrize("seed", range(3))
def test_a_take_that_drops_waveforms_keeps_every_pulse_and_examples_of_rare_ones(
    seed, monkeypatch, tmp_path
):
    monkeypatch.setattr(pulse_table, "KEPT_SAMPLES", 2**17)
    (x, sync), rng = crowd(seed), np.random.default_rng(seed)
    review = {"ignore": [{"bandwidth_hz": [0, 1e3], "reason": "hum"}]}
    takes, whole = [], diagnose(x, fs=FS, sync=sync, review=review)
    for _ in range(2):
        fed(scanner := Scanner(fs=FS, review=review), x, sync, rng)
        takes.append(take := scanner.take())
        assert_same(take, whole)
    assert (take.verdict.outcome, take.pulses.waveforms) == ("found", None)
    examples = take.sources[0].examples
    assert len(examples) >= 20
    assert_array_equal(
        examples.waveforms, whole.pulses[np.isin(whole.pulses.sample, examples.sample)]
    )
    assert_array_equal(examples.sample, takes[0].sources[0].examples.sample)
    pdfast.write_report(tmp_path / "page.html", take)
    with pdfast.History(tmp_path / "history") as history:
        assert [alarm.kind for alarm in history.add(take)] == ["new"]


@pytest.mark.parametrize("kind", [None, 0, 2])
def test_a_long_take_is_judged_in_parts_and_its_memory_stops_growing(kind, models, monkeypatch):
    monkeypatch.setattr(pulse_table, "KEPT_SAMPLES", 2**17)
    monkeypatch.setattr(scanner_module, "MOST_ROWS", 3000)
    quiet, faulty = (
        simulate.record(2_000_000, fs=FS, interference=1000, discharges=n, seed=7) for n in (0, 300)
    )
    scanner, held = Scanner(None if kind is None else models[kind], FS), []
    assert scanner.verdict.outcome == "unknown"
    tracemalloc.start()
    for second in range(20):
        scanner.feed((faulty if second == 1 else quiet).signal, quiet.sync)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(held[10:]) < max(held[:10]) + 2e6
    verdict = scanner.take().verdict
    assert (verdict.outcome, "parts of a long take" in verdict.reason) == ("found", True)
    scanner.feed(quiet.signal, quiet.sync)
    assert scanner.take().verdict.outcome != "found"


@pytest.mark.parametrize("seed", range(3))
def test_a_stream_has_several_channels_and_its_sync_among_them(seed):
    rng, names = np.random.default_rng(seed), ("L1", "L2", "U", "L3")
    faulty = simulate.record(900_000, fs=FS, discharges=150, kinds="internal", seed=seed)
    others = [
        simulate.record(900_000, fs=FS, interference=100, seed=seed + n).signal for n in (10, 20)
    ]
    x = (
        np.array([others[0] + 0.3 * faulty.signal, faulty.signal, faulty.sync, others[1]])
        .T.copy()
        .T
    )
    options = {"sync": "U", "phase_offset": [240, 0, 120], "divider": 1000}
    whole, streams = diagnose(Recording(x[None], FS, names), **options), []
    for _ in range(2):
        events = fed(scanner := Scanner(fs=FS, channels=names, **options), x, None, rng)
        assert_same(take := scanner.take(), whole)
        streams.append(np.concatenate([*events, scanner.close()]))
    assert (take.verdict.outcome, take.channel) == ("found", "L2")
    assert streams[0].tobytes() == streams[1].tobytes()
    in_order = whole.events[np.argsort(whole.events["sample"], kind="stable")]
    for name in ("channel", "sample", "height", "phase_deg", "voltage_v"):
        assert_array_equal(streams[0][name], in_order[name])


def test_a_stream_is_calibrated_and_tested():
    calibrator = simulate.calibrator(100_000, fs=5e6, volts=0.05)
    options = {"calibrator": calibrator.signal, "charge_pc": 100, "limit_pc": 50, "fs": 5e6}
    ramp = simulate.ramp(0.6, fs=5e6)
    whole, scanner = diagnose(ramp.signal, sync=ramp.sync, **options), Scanner(**options)
    for start in (0, len(ramp.signal)):
        fed(scanner, ramp.signal, ramp.sync, np.random.default_rng(start))
        assert_same(take := scanner.take(), whole, start)
        assert (take.unit, take.acceptance.reason) == ("pC", whole.acceptance.reason)
        assert_array_equal(
            [take.inception_v, take.extinction_v], [whole.inception_v, whole.extinction_v]
        )
        assert_allclose(take.watch.meter.time_s, whole.watch.meter.time_s + start / 5e6)
    assert take.watch.meter.values.max() == pytest.approx(abs(take.sizes).max(), rel=0.05)


def test_a_slow_voltage_is_followed_in_a_stream():
    x, time = np.random.default_rng(0).normal(size=600_000), np.arange(600_000) / 2e4
    fed(
        scanner := Scanner(fs=2e4),
        x,
        sync := np.sin(2 * np.pi * 0.1 * time),
        np.random.default_rng(0),
    )
    assert_same(take := scanner.take(), diagnose(x, fs=2e4, sync=sync))
    assert (take.verdict.outcome, round(take.pulses.acquisition.mains_hz, 3)) == ("clear", 0.1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"channels": 2}, "a different name for each row"),
        ({"channels": ("A", "A")}, "a different name for each row"),
        ({"review": {"ignore": [{"row": [0, 9], "reason": "so"}]}}, "gives rows"),
        ({"sync": "U"}, "one of its channels="),
        ({"channels": ("A", "B"), "sync": "U"}, "no channel 'U'"),
        ({"channels": ("A", "B"), "phase_offset": [0, 1, 2]}, "3 values"),
        ({"review": {"source": [{"number": 1, "nature": "pd", "reason": "so"}]}}, "names source 1"),
        ({"review": {"ignore": [{"channel": "X", "size": [0, 1], "reason": "so"}]}}, "channel X"),
    ],
)
def test_options_that_cannot_serve_a_stream_are_refused_at_once(options, cause):
    with pytest.raises(ValueError, match=cause):
        Scanner(fs=FS, **options)


def corona(seed=0):
    made = simulate.record(400_000, fs=FS, discharges=90, kinds="corona", seed=seed)
    return made.signal, made.sync


def test_an_interrupted_feed_gives_no_verdict_and_the_stream_goes_on(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    scanner = Scanner(fs=FS)
    monkeypatch.setattr(pulse_table.PulseTable, "add", interrupt)
    with pytest.raises(KeyboardInterrupt):
        scanner.feed(*corona())
    monkeypatch.undo()
    for call in (lambda: scanner.feed(*corona()), lambda: scanner.verdict, scanner.take):
        with pytest.raises(ValueError, match="a feed was interrupted"):
            call()
    scanner.feed(*corona())
    assert len(scanner.take().pulses) == 90


def test_a_clear_take_in_parts_states_the_worst_sensitivity(monkeypatch):
    monkeypatch.setattr(scanner_module, "MOST_ROWS", 50)
    x, scanner = np.random.default_rng(0).standard_normal(2**22, "f4"), Scanner(fs=FS)
    sync = np.sin(2 * np.pi * 50 / FS * np.arange(len(x)))
    for gain in (1, 20, 1):
        scanner.feed(gain * x, sync)
    verdict = scanner.take().verdict
    assert (verdict.outcome, "3 parts" in verdict.reason) == ("clear", True)
    assert verdict.sensitivity > 20 * 8


def test_a_reviews_times_are_the_streams():
    scanner = Scanner(fs=FS, review={"ignore": [{"time_s": [0.2, 0.4], "reason": "switching"}]})
    outcomes = [(scanner.feed(*corona()), scanner.take())[1].verdict.outcome for _ in range(3)]
    assert outcomes == ["found", "unknown", "found"]


@pytest.mark.parametrize(
    "ranges",
    [
        {"time_s": [0, 1], "size": [0, np.inf]},
        {"time_s": [0, 1], "phase_deg": [0, 360]},
        {"row": [0, 1e9]},
        {"height": [-np.inf, np.inf]},
    ],
)
def test_a_review_that_would_ignore_any_pulse_clears_nothing(ranges):
    (x, sync), review = corona(), {"ignore": [ranges | {"reason": "all"}]}
    assert diagnose(x, fs=FS, sync=sync, review=review).verdict.outcome == "unknown"


def test_a_take_says_that_its_sync_was_lost():
    (scanner := Scanner(fs=FS)).feed(*np.random.default_rng(0).normal(size=(2, 400_000)))
    assert "The sync was not used" in scanner.take().verdict.reason
