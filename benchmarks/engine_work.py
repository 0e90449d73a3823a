"""The engine's work. As a script it prints the best time of whichever pdfast it imports."""

import sys
import timeit
from functools import cache

import numpy as np
import workloads

import pdfast

FS, DENSE_FS, ANTENNA_FS, SMALL_FS = 200e6, 20e6, 40e6, 1e6


def whole(capture):
    return pdfast.diagnose(capture[0], fs=FS, sync=capture[1]).pulses


def chunks(capture):
    scanner = pdfast.Scanner(fs=FS)
    for start in range(0, capture.shape[1], 4096):
        scanner.feed(capture[0, start : start + 4096], capture[1, start : start + 4096])
    return scanner.take().pulses


def frames(capture):
    times = np.arange(2000) * capture.shape[1] / 2000 / FS
    recording = pdfast.Recording(capture[0].reshape(2000, 1, -1), FS, frame_times=times)
    return pdfast.diagnose(recording).pulses


def dense(capture):
    return pdfast.diagnose(capture[0], fs=DENSE_FS, sync=capture[1]).pulses


def small(capture):
    return pdfast.diagnose(capture[0], fs=SMALL_FS, sync=capture[1]).pulses


@cache
def scanner():
    """Its detector knows 10,000 windows of the stream's noise."""
    noise = workloads.counts(10_000, seed=1)
    return pdfast.Scanner(pdfast.NoiseDetector(false_alarm=0.001).fit(noise), FS, keep="flagged")


def flagged(windows):
    return scanner().feed(windows.ravel())


def triggered(capture):
    stream = pdfast.Scanner(workloads.triggered_detector(FS), keep="flagged")
    starts = range(0, capture.shape[1], 2**16)
    return np.concatenate([stream.feed(capture[0, start : start + 2**16]) for start in starts])


def radio(records):
    return [pdfast.cut(record, fs=ANTENNA_FS, trigger="auto") for record in records]


if __name__ == "__main__":
    work, samples = globals()[sys.argv[1]], np.load(sys.argv[2])
    print(min(timeit.repeat(lambda: work(samples), number=1, repeat=25)))
