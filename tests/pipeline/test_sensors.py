"""Arrivals on several channels, and a gate."""

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from pdfast import Recording, Scanner, diagnose

FS, SPEED, NAMES = 50e6, 2.8e8, ("S1", "S2", "GATE", "U")
TIME = np.arange(-40, 88)
RING = np.exp(-np.maximum(TIME, 0) / 6 - (np.minimum(TIME, 0) / 1.5) ** 2) * np.cos(0.8 * TIME)


def recording(*sources, seed=0, size=60):
    """A source is (gains, delays in ns) on the three sensors. A complex gain turns the phase."""
    rng, length = np.random.default_rng(seed), 5_000_000
    x = rng.standard_normal((3, length), np.float32)
    for gains, delays in sources:
        halves = rng.integers(10, size=80)
        starts = (
            ((halves / 2 + rng.normal(50, 14, 80) / 360) * 1e6).astype(int).clip(0, length - 128)
        )
        sizes = size * rng.lognormal(0, 0.4, 80) * (-1) ** halves
        for row, gain, delay in zip(x, gains, delays, strict=True):
            turns = np.exp(-2j * np.pi * np.fft.rfftfreq(128) * delay * 1e-9 * FS)
            pulse = np.fft.irfft(gain * np.fft.rfft(RING) * turns)
            np.add.at(row, starts[:, None] + np.arange(128), np.outer(sizes, pulse).astype("f4"))
    sync = np.sin(2 * np.pi * 50 / FS * np.arange(length, dtype=np.float32))
    return Recording(np.vstack([x, sync])[None], FS, NAMES)


def discharges(diagnosis):
    return [source for source in diagnosis.sources if source.nature == "pd"]


def test_a_source_counts_where_it_comes_first_whatever_the_gains():
    [source] = discharges(diagnose(recording(((0.5, 1.5, 0.7), (0, 33, 71)))))
    assert (source.channel, source.also_on) == ("S1", ("S2", "GATE"))
    assert dict(source.arrival_s) == pytest.approx({"S1": 0, "S2": 33e-9, "GATE": 71e-9}, abs=1e-9)


@pytest.mark.parametrize("coupling", [0.4, -0.4, 0.4j, -0.4j])
def test_crosstalk_that_turns_the_phase_is_not_first(coupling):
    [source] = discharges(diagnose(recording(((coupling, 1, 0), (0, 0, 0)))))
    assert source.channel == "S2"


def between(*places):
    sources = [
        ((1, 1.4, 0), (abs(at) / SPEED * 1e9, abs(at - 30) / SPEED * 1e9, 0)) for at in places
    ]
    options = {"sensors_m": {"S1": 0, "S2": 30}, "wave_speed": SPEED, "gate": "GATE"}
    return discharges(diagnose(recording(*sources), **options))


@pytest.mark.parametrize("places", [[3], [15], [26.5], [2, 11]])
def test_a_distance_between_two_sensors(places):
    found = sorted(between(*places), key=lambda source: source.distance_m)
    assert len(found) == len(places)
    for source, at in zip(found, places, strict=True):
        assert abs(source.distance_m - at) <= source.distance_error_m < 0.6


@pytest.mark.parametrize(("at", "sensor"), [(-10, "S1"), (45, "S2")])
def test_a_source_beyond_a_sensor_has_no_distance(at, sensor):
    [source] = between(at)
    assert (source.place.beyond, np.isnan(source.distance_m)) == (sensor, True)


OUTSIDE, INSIDE = ((0.6, 1, 0.7), (60, 100, 0)), ((1, 0.8, 2), (0, 40, 120))


def test_what_reaches_the_gate_first_is_outside():
    diagnosis = diagnose(recording(OUTSIDE), gate="GATE")
    assert [part.channel for part in diagnosis.channels] == ["S1", "S2"]
    assert (diagnosis.verdict.outcome, "outside" in diagnosis.channels[0].verdict.reason) == (
        "clear",
        True,
    )
    assert all(source.place.is_outside for source in diagnosis.sources)


@pytest.mark.parametrize("others", [[], [OUTSIDE]])
def test_what_leaks_to_the_gate_stays_even_among_outside_pulses_of_its_shape(others):
    [source] = discharges(diagnose(recording(INSIDE, *others), gate="GATE"))
    assert (source.channel, source.magnitudes.count) == ("S1", pytest.approx(80, abs=4))


def test_a_leak_to_a_faster_gate_is_not_first():
    made = recording(((1, 0, 0.5), (0, 0, 20)))
    made.samples[0, 0] = sosfilt(
        butter(2, (1e5, 1e6), "bandpass", fs=FS, output="sos"), 30 * made.samples[0, 0] ** 3 / 3600
    )
    made.samples[0, 0] += np.random.default_rng(2).normal(0, 0.05, made.samples.shape[2])
    diagnosis = diagnose(made, gate="GATE", channel="S1")
    assert not any(source.place.is_outside for source in diagnosis.sources)
    assert diagnosis.verdict.outcome == "found"


def test_pulses_too_small_for_the_gate_raise_the_stated_sensitivity():
    diagnosis = diagnose(recording(((1, 0, 0.15), (60, 0, 0))), gate="GATE")
    assert (diagnosis.verdict.outcome, diagnosis.verdict.sensitivity > 25) == ("clear", True)


@pytest.mark.parametrize("gate", ["dead", "busy", "edges"])
def test_a_gate_that_shows_other_pulses_or_none_clears_nothing(gate):
    made, rng = recording(((1, 0, 0), (0, 0, 0))), np.random.default_rng(1)
    row, crests = made.samples[0, 2], diagnose(made, channel="S1").pulses.sample
    starts = np.cumsum(rng.integers(50, 90, 70_000)) if gate == "busy" else crests - 45
    np.add.at(
        row, starts[:, None] + np.arange(128), np.tile(50 * RING, (len(starts), 1)).astype("f4")
    )
    row *= gate != "dead"
    [source] = discharges(diagnose(made, gate="GATE"))
    assert source.magnitudes.count == len(crests)


def test_a_stream_has_a_gate_too_and_no_events_of_it():
    scanner = Scanner(fs=FS, channels=NAMES, sync="U", gate="GATE", phase_offset=[0, 120])
    events = np.concatenate([scanner.feed(recording(OUTSIDE).samples[0]), scanner.close()])
    assert (set(events["channel"]), scanner.scanned) == ({"S1", "S2"}, len(events))
    assert scanner.take().verdict.outcome == "clear"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"gate": "X"}, "for the gate, there is no channel"),
        ({"gate": "S1", "channel": "S1"}, "a channel of its own"),
        ({"gate": "U", "sync": "U"}, "a channel of its own"),
        ({"sensors_m": {"S1": 0, "S2": 5}}, "needs wave_speed"),
        ({"sensors_m": {"S1": 0}, "wave_speed": SPEED}, "two channels or more"),
        ({"sensors_m": {"S1": 0, "S2": 0}, "wave_speed": SPEED}, "at one place"),
        (
            {"sensors_m": {"S1": 0, "X": 5}, "wave_speed": SPEED},
            "in sensors_m, there is no channel",
        ),
        ({"sensors_m": {"S1": 0, "U": 5}, "wave_speed": SPEED, "sync": "U"}, "which is not judged"),
    ],
)
def test_bad_geometry_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        diagnose(Recording(np.zeros((1, 4, 100_000)), FS, NAMES), **options)
