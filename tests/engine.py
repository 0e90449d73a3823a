"""The C++ acquirer on one whole signal."""

from typing import NamedTuple

import numpy as np

from pdfast import _core


class Acquired(NamedTuple):
    rows: dict
    windows: np.ndarray
    reading: tuple | None
    coverage: dict
    engine: _core.Acquirer


def acquired(
    x,
    fs=16e6,
    *,
    level=None,
    window=0,
    place=0,
    meter=None,
    traces=None,
    sync=None,
    ends=(),
    threads=1,
):
    """`x` is (samples,) or (loops, samples). It is fed in chunks that end at `ends`."""
    x = np.atleast_2d(x)
    plan = _core.SignalPlan(range(len(x)), window, place, level, level is None, meter, traces)
    engine = _core.Acquirer(fs, [plan], 0 if sync is None else fs)
    for begin, end in zip([0, *ends], [*ends, x.shape[1]], strict=True):
        voltage = None if sync is None else sync[None, None, begin:end]
        engine.feed(x[None, :, begin:end], voltage, False, threads)
    engine.finish(threads)
    return Acquired(*engine.collect(0), engine.coverage(0, False), engine)


def plain(value):
    """As nested lists and bytes, to compare exactly."""
    if isinstance(value, dict):
        return {name: plain(one) for name, one in value.items()}
    if isinstance(value, tuple):
        return [plain(one) for one in value]
    if isinstance(value, _core.Acquirer):
        return plain(value.sync_columns())
    return (value.shape, value.tobytes()) if isinstance(value, np.ndarray) else value
