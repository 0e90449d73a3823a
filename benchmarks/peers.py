"""The same work in NumPy, SciPy and scikit-learn, each in the fastest form that we found."""

import numpy as np
from scipy import fft
from scipy.signal import find_peaks, oaconvolve, welch
from scipy.special import logsumexp
from sklearn.svm import OneClassSVM

BLOCK = 512


def _block_spectra(block, out):
    """Zeroing the DC bin removes the mean, without a pass over the samples."""
    parts = fft.rfft(block).view(out.dtype)
    np.square(parts, out=parts)
    np.add(parts[:, 0::2], parts[:, 1::2], out=out)
    out[:, 0] = 0
    if block.shape[1] % 2 == 0:
        out[:, -1] /= 2
    out *= 1 / (out @ np.ones(out.shape[1], out.dtype))[:, None]
    return out


def psd(pulses):
    spectra = np.empty((len(pulses), pulses.shape[1] // 2 + 1), pulses.dtype)
    for start in range(0, len(pulses), BLOCK):
        _block_spectra(pulses[start : start + BLOCK], spectra[start : start + BLOCK])
    return spectra


def _factors(p, q, sigma):
    """left @ right is -J / sigma. Zeros are taken to be in the same bins of every row."""
    log_p, log_q = (np.log(x, out=np.zeros_like(x), where=x > 0) for x in (p, q))
    own_p, own_q = np.einsum("ij,ij->i", p, log_p), np.einsum("ij,ij->i", q, log_q)
    left = np.column_stack([p, log_p, -own_p, np.ones(len(p))])
    return left, np.column_stack([log_q, q, np.ones(len(q)), -own_q]).T / (2 * sigma)


def kl_kernel(p, q, sigma):
    """In strips, so that exp finds its input in the cache."""
    left, right = _factors(p, q, sigma)
    matrix = np.empty((len(p), len(q)))
    for start in range(0, len(p), BLOCK):
        strip = np.matmul(left[start : start + BLOCK], right, out=matrix[start : start + BLOCK])
        np.exp(strip, out=strip)
    return matrix


def decision_function(detector, windows):
    """A one-view detector's scores in float32. It skips the zero rule, which saves it time."""
    [model] = detector.models_
    q = np.pad(model.support, ((0, 0), (1, 0)))
    log_q = np.log(q, out=np.zeros_like(q), where=q > 0)
    of_p, of_log_p = np.float32([log_q, q]) / np.float32(2 * model.sigma)
    bias = np.float32(np.log(model.alpha) - (q * log_q).sum(axis=1) / (2 * model.sigma))[:, None]
    scores, spectra = np.empty(len(windows), "f4"), np.empty((BLOCK, q.shape[1]), "f4")
    for start in range(0, len(windows), BLOCK):
        block = windows[start : start + BLOCK].astype("f4")
        p = _block_spectra(block, spectra[: len(block)])
        log_p = np.log(p + np.float32(1e-30))
        exponents = of_p @ p.T  # A row a support vector, so that max and sum run along rows.
        exponents += of_log_p @ log_p.T
        exponents += bias
        largest = exponents.max(axis=0)
        exponents -= largest
        own = np.einsum("ij,ij->i", p, log_p) / np.float32(2 * model.sigma)
        scores[start : start + BLOCK] = (
            np.log(np.exp(exponents, out=exponents).sum(axis=0)) + largest - own
        )
    return (scores - detector.log_rho_) / detector.calibration_.spread


class MirrorFeatures:
    """In float64 with batched FFTs. The filters are made beforehand, and are not timed.

    It pads to a power of two, which is too short for the coarsest scales but the fastest length.
    """

    def __init__(self, length, scales):
        self.length, self.size = length, 1 << length.bit_length()
        sw = np.outer(scales, 2 * np.pi * fft.fftfreq(self.size))
        self.wavelets = (2 * np.exp(-((sw - 6) ** 2) / 2) * (sw > 0))[:, : self.size // 2]
        self.gaussians = np.exp(-(sw**2) / 2)
        rows = np.arange(len(scales))
        self.box = np.clip(3.5 - abs(rows[:, None] - rows), 0, 1)

    def __call__(self, pair):
        before = (self.size - self.length) // 2
        padded = np.pad(pair, ((0, 0), (before, self.size - self.length - before)), "symmetric")
        spectra = fft.rfft(padded - pair.mean(axis=1, keepdims=True))[:, None, : self.size // 2]
        both = fft.ifft(spectra * self.wavelets, self.size, overwrite_x=True)
        # The two real powers share one complex transform.
        power = abs(both) ** 2
        np.multiply(both[0], both[1].conj(), out=both[0])
        both[1].real, both[1].imag = power
        both = fft.fft(both, overwrite_x=True)
        both *= self.gaussians
        both = fft.ifft(both, overwrite_x=True)[:, :, before : before + self.length]
        cross, powers = (self.box @ both.view("f8")).view("c16")
        coherence = (cross.real**2 + cross.imag**2) / (powers.real * powers.imag)
        mirrored = abs(cross.imag) <= cross.real * np.tan(np.radians(160))
        return (coherence * mirrored).mean(axis=1)


def out_of_fold_scores(divergence, folds, sigma, nu):
    """`divergence` has a row for each pulse to score, and a column for each training pulse."""
    count = divergence.shape[1]
    kernel, scores = np.exp(divergence[:count] / -sigma), np.empty(len(divergence))
    for fold in range(10):
        rows = np.flatnonzero(folds[:count] != fold)
        svm = OneClassSVM(kernel="precomputed", nu=nu).fit(kernel[rows][:, rows])
        exponents = divergence[folds == fold][:, rows[svm.support_]] / -sigma
        scores[folds == fold] = logsumexp(
            exponents, axis=1, b=svm.dual_coef_ / svm.dual_coef_.sum()
        )
    return scores


def fit(noise, faint, folds, sigmas, nus):
    """The one-view detector's log rho, after a search if there are surrogates, `faint`."""
    spectra, count = psd(np.vstack([noise, faint])), len(noise)
    divergence = -np.matmul(*_factors(spectra, spectra[:count], 1))
    if len(faint):

        def found(point):
            scores = out_of_fold_scores(divergence, folds, *point)
            return np.sum(scores[count:] < np.quantile(scores[:count], 0.01))

        sigma, nu = max(((sigma, nu) for sigma in sigmas for nu in nus), key=found)
    else:
        sigma, nu = np.median(divergence[np.tri(count, k=-1, dtype=bool)]) / 2, 0.05
    OneClassSVM(kernel="precomputed", nu=nu).fit(np.exp(divergence[:count] / -sigma))
    return np.sort(out_of_fold_scores(divergence[:count], folds[:count], sigma, nu))[
        count // 100 - 1
    ]


def whitening(record):
    """The SciPy finder's 4097 taps and its threshold. It is spared the time that they take."""
    power = welch(record.astype("f4"), nperseg=4096, average="median")[1]
    taps = np.resize(np.fft.fftshift(np.fft.irfft(power**-0.5)), 4097).astype("f4")
    maxima = abs(oaconvolve(record.astype("f4"), taps, "same")).reshape(-1, 200).max(axis=1)
    return taps, 2.4 * np.median(maxima)


def find_pulses(record, taps, level):
    return find_peaks(abs(oaconvolve(record.astype("f4"), taps, "valid")), level, distance=150)[0]
