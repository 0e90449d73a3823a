import numpy as np
import pytest

from pdfast.acquire.timeline import Timeline

MIDDLES = np.arange(0.5, 60)


def made_up(rng):
    starts = rng.integers(50, size=rng.integers(6))
    ends = starts + rng.integers(1, 10, len(starts))
    return Timeline.of(starts, ends), ((starts < MIDDLES[:, None]) & (MIDDLES[:, None] < ends)).any(
        axis=1
    )


@pytest.mark.parametrize("seed", range(30))
def test_spans_combine_as_masks_do(seed):
    rng = np.random.default_rng(seed)
    (a, in_a), (b, in_b) = made_up(rng), made_up(rng)
    for spans, mask in ((a | b, in_a | in_b), (a & b, in_a & in_b), (a - b, in_a & ~in_b)):
        assert spans.touches(MIDDLES, MIDDLES).tolist() == mask.tolist()
        assert spans.seconds == mask.sum()
        if len(spans):
            assert spans.clock(MIDDLES + 0.5).tolist() == np.cumsum(mask).tolist()
            assert spans.time_at(spans.clock(MIDDLES[mask])).tolist() == MIDDLES[mask].tolist()
