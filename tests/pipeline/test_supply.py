"""Direct voltage, impulses, and two loops with no training. The discharges are simulated."""

import factory
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.signal import butter, sosfilt

import pdfast
from pdfast import Recording, Scanner, diagnose, simulate

FS, RING = 2e6, np.exp(-np.arange(40) / 6) * np.cos(np.arange(40))
SLOW = np.exp(-np.arange(100) / 20) * np.sin(np.arange(100) / 4)


def with_pulses(x, rng, count, shape, start=0.0, size=40):
    for at in rng.integers(int(start * x.shape[-1]), x.shape[-1] - 100, count):
        x[..., at : at + shape.shape[-1]] += size * rng.lognormal(0, 0.4) * shape
    return x


def direct(discharges=0, interference=0, seed=0, on_from=0.5):
    rng = np.random.default_rng(seed)
    x = with_pulses(rng.normal(size=2_000_000), rng, interference, SLOW)
    level = (
        -3.2
        * (np.arange(len(x)) >= on_from * len(x))
        * (1 + 0.01 * np.sin(np.arange(len(x)) * np.pi / 2e4))
    )
    return with_pulses(x, rng, discharges, RING, on_from), level + rng.normal(0, 1e-3, len(x))


def page(diagnosis, folder):
    pdfast.write_report(folder / "page.html", diagnosis)
    return (folder / "page.html").read_text("utf-8").replace("\N{NO-BREAK SPACE}", " ")


@pytest.mark.parametrize("voltage", [None, "dc"])
@pytest.mark.parametrize(
    ("contents", "outcome"),
    [
        ({"on_from": 0}, "clear"),
        ({"interference": 500}, "clear"),
        ({"interference": 300, "discharges": 40}, "found"),
        ({"interference": 500, "on_from": 0}, "unknown"),
        ({"interference": 500, "discharges": 16}, "found"),
    ],
)
def test_under_direct_voltage_a_source_is_tested_against_the_level(contents, outcome, voltage):
    x, level = direct(**contents)
    diagnosis = diagnose(x, fs=FS, sync=level, voltage=voltage, divider=1e4)
    assert (diagnosis.watch.voltage_kind, diagnosis.verdict.outcome) == ("dc", outcome)
    assert diagnosis.watch.voltage.values[-1] == pytest.approx(32e3, rel=1e-3)


def test_memory_is_suspected_and_shown(tmp_path):
    made = simulate.direct_voltage()
    diagnosis = diagnose(made.signal, fs=made.fs, sync=made.sync, voltage="dc")
    assert (diagnosis.verdict.outcome, "longer wait" in diagnosis.verdict.reason) == (
        "suspected",
        True,
    )
    assert diagnosis.events["voltage_v"] == pytest.approx(3, rel=1e-3)
    text = page(diagnosis, tmp_path)
    assert all(words in text for words in ("3 DC", "Sizes over time", "Sizes against the wait"))


@pytest.mark.parametrize(("hertz", "outcome"), [(300, "clear"), (20, "suspected")])
def test_even_spacing_is_a_machines_only_at_the_mains_rate_or_more(hertz, outcome):
    x, level = direct(on_from=0)
    for at in np.arange(1000, len(x) - 100, FS / hertz).astype(int):
        x[at : at + 40] += 40 * RING
    assert diagnose(x, fs=FS, sync=level, voltage="dc").verdict.outcome == outcome


@pytest.mark.parametrize("voltage", ["dc", "impulse"])
@pytest.mark.parametrize("sync", [np.zeros(10**6), np.sin(np.arange(10**6) * np.pi / 2e4)])
def test_a_sync_that_does_not_show_the_voltage_clears_nothing(voltage, sync):
    verdict = diagnose(direct()[0][: 10**6], fs=FS, sync=sync, voltage=voltage).verdict
    assert (verdict.outcome, "no voltage was seen" in verdict.reason) == ("unknown", True)


@pytest.mark.parametrize(("count", "outcome"), [(0, "pass"), (10, "pass"), (11, "fail")])
def test_a_test_under_direct_voltage_counts_the_pulses(count, outcome, tmp_path):
    times = np.linspace(0.05, 0.45, count)
    x = factory.record(
        0.5, [*times, *np.random.default_rng(0).uniform(0, 0.49, 20)], [400] * count + [30] * 20
    )
    options = {"voltage": "dc", "allowed_pulses": 10, "hold_s": 0.5} | factory.PROCEDURE
    diagnosis = factory.against_the_limit(x, np.full(len(x), 2.4), **options)
    test = diagnosis.acceptance
    assert (test.outcome, test.pulses_over) == (outcome, count)
    assert test.accumulated_pc == pytest.approx(400 * count + 600, rel=0.03)
    assert "Accumulated charge" in page(diagnosis, tmp_path)


def test_a_pulse_that_the_trigger_missed_still_counts_against_a_pass():
    x = factory.record(0.2, [0.1], 60) + factory.record(
        0.2, [0.1 + 1.2e-5], 200, noise=0, shape=(100, 400)
    )
    assert factory.against_the_limit(x, np.full(len(x), 2.4)).acceptance.outcome != "pass"


def under_impulses(made, **options):
    return diagnose(
        made.signal, fs=made.fs, sync=made.sync, divider=1000, **{"voltage": "impulse"} | options
    )


@pytest.mark.parametrize(("seed", "volts"), [(0, 1.2), (1, 1.5), (2, 1.8)])
def test_inception_is_where_half_of_the_edges_carry_a_discharge(seed, volts):
    made = simulate.impulses(inception_v=volts, seed=seed)
    diagnosis = under_impulses(made)
    assert (diagnosis.verdict.outcome, diagnosis.inception_v) == (
        "found",
        pytest.approx(1000 * volts, rel=0.04),
    )
    source = diagnosis.sources[0]
    assert source.magnitudes.count == pytest.approx(len(made.peaks), rel=0.04)
    assert np.median(abs(diagnosis.sizes[source.rows])) == pytest.approx(0.02, rel=0.15)


def test_edges_that_all_carry_one_are_found_with_no_inception(tmp_path):
    diagnosis = under_impulses(simulate.impulses(inception_v=0.5))
    assert (diagnosis.verdict.outcome, np.isnan(diagnosis.inception_v)) == ("found", True)
    text = page(diagnosis, tmp_path)
    assert all(words in text for words in ("against voltage", "Sizes after the edge", " peak"))


def test_the_sensitivity_is_that_behind_an_edge():
    made = simulate.impulses(inception_v=9)
    verdict, rng = under_impulses(made).verdict, np.random.default_rng(0)
    assert (verdict.outcome, verdict.sensitivity < 0.012) == ("clear", True)
    for at in 5000 + 10_000 * rng.choice(590, 40, replace=False) + rng.integers(60, size=40):
        made.signal[at : at + 40] += verdict.sensitivity * rng.uniform(1, 1.6) * RING
    sources = under_impulses(made).sources
    assert sum(len(source.rows) for source in sources if source.nature != "interference") >= 38


@pytest.mark.parametrize("corner", [1e5, 5e5])
def test_a_measured_inverters_edges_are_found_only_with_discharges_on_them(data_folder, corner):
    with np.load(data_folder / "field" / "machines.npz") as file:
        volts = file[f"signal_{list(file['name']).index('drive scope_27:1')}"].astype(float)
    rng = np.random.default_rng(0)
    x = sosfilt(butter(2, corner, "high", fs=25e6, output="sos"), volts) + rng.normal(
        0, 0.3, len(volts)
    )
    assert diagnose(x, fs=25e6, sync=volts, voltage="impulse").verdict.outcome != "found"
    edges = np.flatnonzero(np.diff(np.convolve(volts, np.ones(9) / 9, "same") > 5))
    for at in edges[:-1:3] + rng.integers(30, size=len(edges[:-1:3])):
        x[at : at + 40] += 12 * rng.lognormal(0, 0.35) * RING
    assert diagnose(x, fs=25e6, sync=volts, voltage="impulse").verdict.outcome == "found"


def test_clipped_edges_clear_nothing():
    made = simulate.impulses(inception_v=9)
    made.signal[:] = made.signal.clip(-0.025, 0.025)
    assert under_impulses(made).verdict.outcome == "unknown"


@pytest.mark.parametrize("delay", [5, 700])
def test_discharges_after_edges_that_do_not_ring_are_found(delay):
    made, rng = simulate.impulses(), np.random.default_rng(0)
    made.signal[:] = rng.normal(size=len(made.signal))
    for at in (
        5000 + 10_000 * rng.choice(590, 200, replace=False) + delay + rng.integers(10, size=200)
    ):
        made.signal[at : at + 40] += 40 * rng.lognormal(0, 0.4) * RING
    assert under_impulses(made).verdict.outcome == "found"


def test_a_fast_square_wave_is_known_for_impulses_and_a_stream_gives_the_same():
    made = simulate.impulses(0.06, hertz=5000)
    whole = under_impulses(made, voltage=None)
    scanner = Scanner(fs=made.fs, voltage="impulse", divider=1000)
    for start in range(0, len(made.sync), 70_001):
        scanner.feed(made.signal[start:][:70_001], made.sync[start:][:70_001])
    assert (whole.watch.voltage_kind, whole.inception_v) == ("impulse", scanner.take().inception_v)


def loops(inside, outside, gain=1):
    rng = np.random.default_rng(0)
    x = with_pulses(rng.normal(size=(2, 10**6)), rng, inside, np.array([RING, -0.8 * gain * RING]))
    x = with_pulses(x, rng, outside, np.array([RING, 0.9 * gain * RING]))
    return Recording(x[None], FS, ("A", "B"))


@pytest.mark.parametrize("voltage", [None, "dc"])
@pytest.mark.parametrize(
    ("contents", "outcome"),
    [
        ((60, 200), "found"),
        ((0, 200), "clear"),
        ((60, 0), "suspected"),
        ((0, 0), "unknown"),
        ((60, 200, 0), "unknown"),
    ],
)
def test_two_loops_need_no_training_but_a_proof_of_their_wiring(contents, outcome, voltage):
    verdict = diagnose(loops(*contents), loops=("A", "B"), voltage=voltage).verdict
    assert verdict.outcome == outcome or (contents[2:] == (0,) and verdict.outcome != "clear")
    assert ("wiring" in verdict.summary) == (contents in ((60, 0), (0, 0)))


def test_loops_work_in_a_stream_and_under_a_carrier(tmp_path):
    samples = loops(60, 200).samples[0] + 30 * np.sin(0.3 * np.arange(10**6))
    scanner = Scanner(fs=FS, channels=("A", "B"), loops=("A", "B"))
    scanner.feed(samples)
    diagnosis = scanner.take()
    assert sum(len(s.rows) for s in diagnosis.sources if s.nature == "pd") == pytest.approx(
        60, abs=5
    )
    assert "Its masked coherence" in page(diagnosis, tmp_path)


def test_the_papers_frames_are_parted():
    frames = np.concatenate([simulate.pairs(n, discharge=n == 40) for n in (40, 120)])
    diagnosis = diagnose(frames, fs=1.25e9, loops=(0, 1), voltage="dc")
    is_pd = diagnosis.events["label"] == "pd"
    assert (is_pd[:40].all(), is_pd[40:].mean() < 0.02) == (True, True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"voltage": "square"}, "'ac', 'dc' or 'impulse'"),
        ({"voltage": "impulse"}, "takes the impulses as the sync"),
        ({"voltage": "dc", "mains": 50}, "do not go with"),
        ({"allowed_pulses": 3}, "part of a test"),
        ({"loops": "A"}, "two channels"),
        ({"loops": ("A", "A")}, "each channel once"),
        ({"loops": ("A", "B"), "channel": "A"}, "does not go with"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        diagnose(Recording(np.zeros((1, 2, 50_000)), FS, ("A", "B")), **options)


@pytest.mark.parametrize("plot", [pdfast.plots.scalogram, pdfast.plots.coherence_map])
def test_a_transform_can_be_drawn(plot):
    x = np.sin(np.arange(600) * 2 * np.pi / 20)
    for result in (pdfast.cwt(x, 100), pdfast.xwt(x, -x, 100)):
        [mesh] = plot(result, ax=Figure().subplots()).collections
        assert result.frequencies[mesh.get_array()[:, 300].argmax()] == pytest.approx(5, rel=0.08)


@pytest.mark.parametrize(("from_edge", "wander"), [(300, 1), (0, 25)])
def test_pulses_that_spare_the_smaller_edges_or_wander_are_not_cleared(from_edge, wander):
    made, rng = simulate.impulses(), np.random.default_rng(0)
    made.signal[:] = rng.normal(size=len(made.signal))
    for at in 5000 + 10_000 * np.arange(from_edge - from_edge // 10, 600):
        at += rng.integers(wander)
        made.signal[at : at + 40] += 60 * rng.lognormal(0, 0.1) * RING
    assert under_impulses(made).verdict.outcome == "suspected"


@pytest.mark.parametrize(
    "times", [np.random.default_rng(0).uniform(0.32, 0.52, 60), np.arange(0.6, 0.99, 0.004)]
)
def test_pulses_only_on_the_ramp_or_evenly_with_the_voltage_are_suspected(times):
    x, _ = direct()
    for at in (times * FS).astype(int):
        x[at : at + 40] += 40 * RING
    level = np.interp(np.arange(len(x)) / FS, [0.3, 0.6], [0, 5])
    assert diagnose(x, fs=FS, sync=level, voltage="dc").verdict.outcome == "suspected"


def test_a_reversal_ends_a_hold():
    x = factory.record(0.5, [], [])
    options = {"voltage": "dc", "hold_s": 0.4} | factory.PROCEDURE
    reversed_ = np.where(np.arange(len(x)) < 0.48 * len(x), 2.4, -2.4)
    assert factory.against_the_limit(x, reversed_, **options).acceptance.outcome == "invalid"


@pytest.mark.parametrize("cause", ["pulses in a row", "one and the same"])
def test_a_loop_that_dies_or_is_a_copy_clears_nothing(cause):
    recording = loops(0, 200)
    first, second = recording.samples[0]
    if cause == "pulses in a row":
        second[800_000:] = np.random.default_rng(1).normal(size=200_000)
    else:
        second[:] = first
    verdict = diagnose(recording, loops=("A", "B")).verdict
    assert (verdict.outcome, cause in verdict.reason) == ("unknown", True)


def test_short_mirrored_pulses_in_long_frames_are_found_and_what_could_hide_is_stated():
    rng = np.random.default_rng(0)
    frames = rng.normal(size=(100, 2, 2564))
    frames[:, :, 600:640] += 50 * rng.lognormal(0, 0.2, (100, 1, 1)) * RING
    riding = frames.copy()
    frames[:30, 1] *= -1
    labels = diagnose(frames, fs=1e8, loops=(0, 1)).events["label"]
    assert np.flatnonzero(labels == "pd").tolist() == list(range(30))
    riding[:30, :, 620:660] += 20 * np.array([RING, -RING])
    [source] = diagnose(riding, fs=1e8, loops=(0, 1), voltage="dc").sources
    assert source.evidence.behind.sensitivity > 20
