"""Slow, obvious implementations, written from the definitions in docs/methods.md."""

import numpy as np

from pdfast.models.views import TransientView


def psd(pulses):
    """By the direct Fourier sum."""
    x = np.asarray(pulses, dtype=np.float64)
    length = x.shape[1]
    k = np.arange(length // 2 + 1)
    turns = np.outer(np.arange(length), k) % length / length
    power = abs((x - x.mean(axis=1, keepdims=True)) @ np.exp(-2j * np.pi * turns)) ** 2
    power *= np.where(2 * k == length, 1, 2)
    power /= power.sum(axis=1, keepdims=True)
    return np.where(power > 1e-13, power, 0)


def kl_divergence(p, q):
    result = np.zeros((len(p), len(q)))
    for i, a in enumerate(np.asarray(p, dtype=np.float64)):
        for j, b in enumerate(np.asarray(q, dtype=np.float64)):
            both = (a > 0) & (b > 0)
            log_ratio = np.log(a[both]) - np.log(b[both])
            result[i, j] = (a[both] @ log_ratio - b[both] @ log_ratio) / 2
    return result


def transient_profile(x, error_filter, bins):
    x = x - x.mean()
    residue = np.correlate(x, error_filter)
    profile = [x @ x]
    for width in 2 ** np.arange(bins // 2):
        sums = np.convolve(residue, np.ones(width), "valid")
        profile.append(np.convolve(residue**2, np.ones(width), "valid").max())
        profile.append(((sums[width:] - sums[:-width]) ** 2).max() / (2 * width))
    return np.array(profile)


def view(pulses, view):
    if isinstance(view, TransientView):
        values = [transient_profile(x, view.filter, len(view.gain)) for x in np.float64(pulses)]
    else:
        values = np.add.reduceat(psd(pulses), view.edges[:-1], axis=1)
    values = values * view.gain
    return values / values.sum(axis=1, keepdims=True)


def one_class_score(pulses, model):
    exponents = -kl_divergence(view(pulses, model.view), model.support) / model.sigma
    return np.logaddexp.reduce(exponents + np.log(model.alpha), axis=1)


def screen(scores, level):
    return np.where(scores > level, np.inf, scores)


def scales(frequencies, fs):
    return 6 * fs / (2 * np.pi * frequencies)


def periodic_cwt(x, scales):
    """Over the whole period of the reflected record."""
    extended = np.concatenate([x, x[::-1]]).astype(np.float64)
    w = 2 * np.pi * np.fft.fftfreq(len(extended))
    wavelets = 2 * np.exp(-((np.outer(scales, w) - 6) ** 2) / 2) * (w > 0)
    return np.fft.ifft(np.fft.fft(extended) * wavelets)


def cwt(x, scales):
    return periodic_cwt(x, scales)[:, : len(x)]


def smooth(rows, scales, box_rows):
    """Direct sums at every sample: a Gaussian in time, then a box in scale."""
    length = rows.shape[1] // 2
    in_time = []
    for row, scale in zip(rows, scales, strict=True):
        reach = int(9 * scale)
        weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / scale) ** 2)
        padded = row.take(np.arange(-reach, length + reach), mode="wrap")
        in_time.append(np.convolve(padded, weights / weights.sum(), mode="valid"))
    offset = np.subtract.outer(np.arange(len(rows)), np.arange(len(rows)))
    overlap = np.minimum(offset + 0.5, box_rows / 2) - np.maximum(offset - 0.5, -box_rows / 2)
    return np.maximum(overlap, 0) @ np.array(in_time)


def coherence(x, y, scales, box_rows=6):
    """Coherence, and phase in degrees."""
    wx, wy = periodic_cwt(x, scales), periodic_cwt(y, scales)
    cross = smooth(wx * wy.conj(), scales, box_rows)
    powers = smooth(abs(wx) ** 2, scales, box_rows) * smooth(abs(wy) ** 2, scales, box_rows)
    return abs(cross) ** 2 / powers, np.angle(cross, deg=True)


def masked_mean(coherence, phase, min_phase=160):
    return (coherence * (abs(phase) >= min_phase)).mean(axis=1)


def window_peak(x):
    """The index of one window's peak, its baseline, and the sign of its first lobe."""
    x, edge = x.astype(float), -(-len(x) // 10)
    head, tail = x[:edge], x[-edge:]
    reaches = [abs(part - part.mean()).max() for part in (head, tail)]
    quiet = int(reaches[0] > 3 * reaches[1])
    deviation = x - (head, tail)[quiet].mean()
    height = abs(deviation).max()
    lobe = deviation[
        np.argmax(abs(deviation) >= min(max(0.4 * height, 1.5 * reaches[quiet]), height))
    ]
    return abs(deviation).argmax(), (head, tail)[quiet].mean(), -1 if lobe < 0 else 1


def level_peaks(heights, level, reach):
    """The trigger's rule, sample by sample, on distances from a known baseline."""

    def highest(begin, end):
        return heights[max(begin, 0) : max(end, 0)].max(initial=0)

    return [
        n
        for n in np.flatnonzero(heights >= level)
        if highest(n - reach, n) < heights[n] >= highest(n, n + reach + 1)
        and (
            heights[n] >= 1.5 * highest(n - reach, n - reach // 3)
            or heights[n] > highest(n - 4 * reach, n - reach)
        )
    ]


def outstanding_peaks(x, deviations, reach=500):
    """The samples that lie far from the level of their neighbours, and those levels."""
    middles = np.arange(reach, len(x) - reach, reach)
    medians = [np.median(x[n - reach : n + reach + 1]) for n in middles]
    means = [
        np.mean(x[n - reach : n + reach + 1].clip(m - 9, m + 9))
        for n, m in zip(middles, medians, strict=True)
    ]
    level = np.interp(np.arange(len(x)), middles, means)
    size = abs(x - level)[reach:-reach]
    places = reach + np.flatnonzero(size > deviations * 1.4826 * np.median(size))
    return places, level[places]
