"""Label pulses as they arrive from a digitiser. Here the digitiser is simulated."""

from collections import Counter

import numpy as np

import pdfast
from pdfast import simulate

FS = 200e6
COUNTS_A_VOLT = 20_000


def digitiser(record, block=65_536):
    """Stands in for a driver, which fills one buffer of (signal, sync) again and again."""
    buffer = np.empty((2, block), np.int16)
    for start in range(0, len(record.signal), block):
        volts = np.array([record.signal[start : start + block], record.sync[start : start + block]])
        filled = buffer[:, : volts.shape[1]]
        filled[:] = np.round(volts * COUNTS_A_VOLT)
        yield filled


def train():
    """Once, while the equipment is known to be free of discharges."""
    quiet = simulate.record(1_000_000, fs=FS, interference=1000, seed=1)
    counts = np.concatenate([signal.copy() for signal, _ in digitiser(quiet)])
    return pdfast.NoiseDetector().fit(pdfast.cut(counts, fs=FS, trigger=0.01 * COUNTS_A_VOLT))


def monitor(detector, blocks):
    """Yields events as they become known."""
    scanner = pdfast.Scanner(detector, fs=FS)
    for signal, sync in blocks:
        yield from scanner.feed(signal, sync)
    yield from scanner.close()
    print(scanner.verdict.summary)


if __name__ == "__main__":
    faulty = simulate.record(12_000_000, fs=FS, discharges=30, interference=70, seed=2)
    labels = Counter()
    for event in monitor(train(), digitiser(faulty)):
        labels[event["label"]] += 1
        if event["label"] == "pd":
            print(f"discharge at {event['time_s']:.6f} s, {event['phase_deg']:.0f} degrees")
    print(f"{labels['pd']} discharges and {labels['noise']} noise pulses")
