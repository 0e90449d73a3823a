"""The waveform that a machine's pulses share, as a few principal components, and what it leaves."""

import numpy as np
from numpy.typing import NDArray

from pdfast._arrays import Floats
from pdfast._quantiles import median, quantile

Windows = NDArray[np.float32]

# On a measured inverter, six components that are fitted without the worst fifth leave little.
COMPONENTS, _FITTED_SHARE, _WINDOWS_A_COMPONENT = 6, 0.8, 4
FEWEST_WINDOWS, _MOST_FITTED = 8, 300
# What is left stands out from this many times the background's RMS, and from this many times its
# typical peak or this share of the machine's pulse, whichever is less.
_DEVIATIONS, _TYPICAL_PEAKS, _SMALL_SHARE = 6, 2.3, 0.1
_FINEST_SHARE = 0.005  # of the machine's pulse, for a signal with no noise
OVER_THRESHOLD = 1.5  # A pulse this far over the threshold passes it, whatever the fit takes.
_FASTER = 2  # times the RMS frequency of the pulse's slope, which is what jitter adds


def fair_sample(rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """At random, since every nth pulse of a machine may be of one kind."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_FITTED])


def floor_of(noise_rms: float, heights: Floats) -> float:
    return float(max(_DEVIATIONS * noise_rms, _FINEST_SHARE * median(heights)))


def thresholds_of(floor: float, heights: Floats, left: Floats) -> Floats:
    """For pulses of these heights. `left` are the peaks that the fit leaves of clean ones."""
    return np.maximum(floor, np.minimum(_SMALL_SHARE * heights, _TYPICAL_PEAKS * median(left)))


def components_of(windows: Windows, most: int) -> Windows:
    """Orthonormal rows: a level, a slope, and the principal components of the aligned windows."""
    line = np.linalg.qr(np.vander(np.arange(windows.shape[1]), 2))[0].T.astype(np.float32)
    windows = windows - windows @ line.T @ line
    units = windows / np.maximum(np.linalg.norm(windows, axis=1, keepdims=True), 1e-30)
    count = max(min(most, len(windows) // _WINDOWS_A_COMPONENT, windows.shape[1] // 8), 1)
    basis = np.vstack([line, units[np.argmax(abs(units @ units.T).sum(axis=1))]])
    # One component goes first: spare ones would take the riders in, and keep them.
    for components in sorted({1, count}) + [count] * (count > 1):
        aligned = aligned_to(windows, basis)
        left = abs(aligned - aligned @ basis.T @ basis).max(axis=1)
        best = aligned[left <= quantile(left, _FITTED_SHARE)]
        best = best - best @ line.T @ line
        weights = np.linalg.eigh((best @ best.T).astype(float))[1][:, : -components - 1 : -1]
        basis = np.linalg.qr(np.vstack([line, weights.T @ best]).T)[0].T.astype(np.float32)
    return basis


def without_fast(basis: Windows) -> Windows:
    """A component far faster than the machine's pulse is a rider that keeps its delay."""
    main = np.diff(basis[2])
    most = _FASTER * np.linalg.norm(np.diff(main)) / max(float(np.linalg.norm(main)), 1e-30)
    return basis[np.linalg.norm(np.diff(basis), axis=1) <= most]


def shifts_to(windows: Windows, basis: Windows) -> NDArray[np.intp]:
    """By how much to move each, so that the components explain most of it."""
    length, reach = windows.shape[1], windows.shape[1] // 4
    size, shifts = length + reach, np.r_[0 : reach + 1, -reach:0]
    spectra = np.fft.rfft(windows, size)
    explained = sum(
        np.fft.irfft(spectra * component.conj(), size)[:, shifts] ** 2
        for component in np.fft.rfft(basis[2:], size)
    )
    return shifts[np.argmax(explained, axis=1)]


def moved(windows: Windows, shifts: NDArray[np.intp]) -> Windows:
    reach = int(abs(shifts).max(initial=0))
    padded = np.pad(windows, ((0, 0), (reach, reach)))
    return np.take_along_axis(
        padded, (reach + shifts)[:, None] + np.arange(windows.shape[1]), axis=1
    )


def aligned_to(windows: Windows, basis: Windows) -> Windows:
    """Any lobe may have been the crest."""
    return moved(windows, shifts_to(windows, basis))


def peaks_left(windows: Windows, basis: Windows, floor: float) -> Floats:
    """(2, n): the largest sample that the components leave, and its place in the aligned window.

    Only those over `floor` are worth aligning, and have a place.
    """
    peaks, places = abs(windows - windows @ basis.T @ basis).max(axis=1), np.zeros(len(windows))
    if len(high := np.flatnonzero(peaks > floor)):
        aligned = aligned_to(windows[high], basis)
        left = abs(aligned - aligned @ basis.T @ basis) * (aligned != 0)
        peaks[high], places[high] = np.minimum(peaks[high], left.max(axis=1)), left.argmax(axis=1)
    return np.array([peaks, places])
