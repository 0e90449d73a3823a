"""Watch a live stream, and raise an alarm when a source appears or grows.

The digitiser is simulated: corona burns throughout, a void starts to discharge after a third of the
time, and it trebles after two thirds. Give the history's file, and the minutes to run.
"""

import sys
from datetime import UTC, datetime, timedelta

import numpy as np

import pdfast
from pdfast import simulate

FS = 250e3
TAKE_S = 5  # between two diagnoses
COUNTS_A_VOLT = 20_000


def volts_at(step, steps):
    """(signal, sync) for one take, from a rising zero crossing."""
    stage = 3 * step // steps
    kinds = ["corona", "internal"][: 1 + bool(stage)]
    pulses = {"discharges": 150 * len(kinds), "kinds": kinds}
    record = simulate.record(int(TAKE_S * FS), fs=FS, seed=step, **pulses)
    signal = record.signal
    for peak in record.peaks[record.labels == "internal"] if stage == 2 else ():
        signal[peak - 50 : peak + 150] *= 3
    start = round(record.peaks[0] - record.phases_deg[0] / 360 * FS / 50)
    return np.roll([signal, record.sync], -start, axis=1)


def digitiser(minutes, block=50_000):
    """Stands in for a driver, which fills one buffer of (signal, sync) again and again."""
    buffer, steps = np.empty((2, block), np.int16), round(60 * minutes / TAKE_S)
    for step in range(steps):
        volts = volts_at(step, steps)
        for start in range(0, volts.shape[1], block):
            buffer[:] = np.round(volts[:, start : start + block] * COUNTS_A_VOLT)
            yield buffer


def monitor(blocks, history, started):
    """Yields each alarm as it is raised."""
    scanner, fed, taken = pdfast.Scanner(fs=FS), 0, 0
    for signal, sync in blocks:
        scanner.feed(signal, sync)
        fed += len(signal)
        if fed - taken >= TAKE_S * FS:
            yield from history.add(scanner.take(), started + timedelta(seconds=taken / FS))
            taken = fed


if __name__ == "__main__":
    path, minutes = sys.argv[1:] or ("stream.history", 1)
    with pdfast.History(path) as history:
        for alarm in monitor(digitiser(float(minutes)), history, datetime.now(UTC)):
            print(f"{alarm.kind}: {alarm.summary}")
