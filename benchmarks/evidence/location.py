"""Distances along simulated cables, beside the true ones."""

import numpy as np
from markdown_table import table

from pdfast import charge_scale, diagnose, simulate

TRIALS, FS, WAVE_SPEED = 40, 50e6, 170e6


def sections():
    rows = [
        (title, *figures([error(share_for, is_calibrated, seed) for seed in range(TRIALS)]))
        for title, share_for, is_calibrated in (
            ("Between 5 and 95% of the length", lambda rng: rng.uniform(0.05, 0.95), True),
            ("At either end", lambda rng: rng.integers(2), True),
            ("Between, with `wave_speed` alone", lambda rng: rng.uniform(0.05, 0.95), False),
        )
    ]
    header = ("One defect", f"Located, of {TRIALS}", "Median error", "Largest", "Stated: median")
    yield "Location", table((*header, "It covers the truth"), rows)


def error(share_for, is_calibrated, seed):
    """The true and the stated error, as shares of the length."""
    rng = np.random.default_rng(seed)
    length, noise = rng.uniform(300, 3000), rng.choice([1e-4, 1e-3])
    at, options = length * share_for(rng), {"wave_speed": WAVE_SPEED}
    if is_calibrated:
        calibrator = simulate.cable(length, seconds=0.03, charge_pc=5000, noise=noise, seed=seed)
        options = {"pc_per_unit": charge_scale(calibrator.signal, fs=FS, charge_pc=5000)}
    made = simulate.cable(length, [at], seconds=0.2, noise=noise, seed=seed)
    source = diagnose(made.signal, fs=FS, sync=made.sync, cable_m=length, **options).sources[0]
    return abs(source.distance_m - at) / length, source.distance_error_m / length


def figures(errors):
    true, stated = np.array([pair for pair in errors if np.isfinite(pair[0])]).T
    shares = (f"{share:.3%}" for share in (np.median(true), true.max(), np.median(stated)))
    return len(true), *shares, np.sum(true <= stated)
