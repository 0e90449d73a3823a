"""The screen against full scoring. These run on every instruction set."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference
from numpy.testing import assert_array_equal

from pdfast import NoiseDetector, simulate
from pdfast.models.plan import OneClassModel, OneClassPlan, log_scores
from pdfast.models.views import multiple_views, whole_spectrum

DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


def plan_of(detector):
    scales = detector.calibration_.spread
    return OneClassPlan(detector.models_, detector.log_rho_, scales, detector.n_features_in_)


def assert_screens(plan, x, levels):
    scores = plan.scores(x, 1)
    for level in levels:
        assert_array_equal(plan.screen(x, level, 1), reference.screen(scores, level))


def on_and_under(scores):
    """Each score as a level, and the number just under it."""
    return [*scores, *np.nextafter(scores, -np.inf)]


def counts(pulses):
    """Whole numbers that every type holds."""
    return np.round(pulses * 60 / abs(pulses).max(axis=1, keepdims=True)) + 60


def with_zero_bins(rng, rows, length):
    """Small integers. A third of the rows repeat, so that every other bin is zero."""
    x = rng.integers(-3, 4, (rows, length))
    x[::3, length // 2 : length // 2 * 2] = x[::3, : length // 2]
    return x


@pytest.fixture(scope="module")
def detector():
    return NoiseDetector(threads=1).fit(counts(simulate.noise(400)))


@pytest.fixture(scope="module")
def mixed():
    parts = [simulate.noise(250, seed=5), simulate.discharges(83, snr_db=-3, seed=5)]
    return counts(np.random.default_rng(0).permutation(np.vstack(parts)))


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_screen_gives_the_scores_at_or_under_the_level(detector, mixed, dtype):
    plan, x = plan_of(detector), mixed.astype(dtype)
    assert 0.1 < np.mean(plan.scores(x, 1) <= 0) < 0.5
    assert_screens(plan, x, [-np.inf, -1e300, -5, 0, 0.4, 3, 1e300, np.inf])


@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_the_screen_is_independent_of_batch_threads_and_layout(detector, mixed, dtype, layouts):
    plan, x = plan_of(detector), np.tile(mixed.astype(dtype), (4, 1))
    expected = reference.screen(plan.scores(x, 1), 0.5)
    assert_array_equal(plan.screen(x, 0.5, 3), expected)
    for count in range(35):
        assert_array_equal(plan.screen(x[9 : 9 + count], 0.5, 1), expected[9 : 9 + count])
    for other in layouts(x[:70]):
        assert_array_equal(plan.screen(other, 0.5, 1), expected[:70])


def test_many_threads_share_one_plan_from_its_first_use(detector, mixed):
    batches = [mixed[: 1 + 20 * i].astype(("f4", "f8")[i % 2]) for i in range(16)]
    shared = plan_of(detector)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: (shared.scores(x, 1), shared.screen(x, 0, 2)), batches))
    for x, (scores, screened) in zip(batches, results, strict=True):
        assert_array_equal(scores, plan_of(detector).scores(x, 1))
        assert_array_equal(screened, reference.screen(scores, 0))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_most_noise_is_cleared_without_a_full_sum(detector, dtype):
    plan, x = plan_of(detector), counts(simulate.noise(500, seed=7)).astype(dtype)
    every = len(x) * len(detector.views_)
    assert np.sum(plan.view_scores(x, 1) <= 0) <= plan.full_sums(x, 0, 1) < 0.1 * every
    assert plan.full_sums(x, np.inf, 1) == every


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_flat_and_broken_pulses_stay_nan_and_spare_their_neighbours(detector, mixed, dtype):
    plan, x = plan_of(detector), mixed[:70].astype(dtype)
    expected = reference.screen(plan.scores(x, 1), 0)
    x[2], x[7, 3], x[11, 199], x[32:64] = 0.1, np.nan, np.inf, 0
    expected[[2, 7, 11, *range(32, 64)]] = np.nan
    assert_array_equal(plan.screen(x, 0, 1), expected)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("seed", range(24))
def test_a_score_on_the_level_is_kept_even_where_the_bound_is_tight(seed, dtype):
    # With one vector in each group, or copies of it, Jensen's inequality is an equality. Only the
    # allowance for rounding then keeps the screen from clearing a pulse that is on the level.
    rng = np.random.default_rng(seed)
    length = int(rng.choice([16, 61, 200, 1000]))
    x = with_zero_bins(rng, 12, length) if seed % 2 else rng.normal(size=(12, length)).cumsum(1)
    training = np.repeat(x[: rng.integers(1, 5)], rng.choice([1, 9]), axis=0)
    alpha = rng.dirichlet(np.ones(len(training)))
    for view in multiple_views(x):
        model = OneClassModel(view, view(training), alpha, 10 ** rng.uniform(-4, 3), 0.05)
        plan = OneClassPlan([model], [rng.normal(0, 5)], [10 ** rng.uniform(-3, 2)], length)
        assert_screens(plan, x.astype(dtype), on_and_under(plan.scores(x.astype(dtype), 1)))


def test_pulses_too_long_for_the_plan_to_keep_a_workspace():
    x = np.random.default_rng(0).normal(size=(5, 20_000)).astype("f4")
    views = multiple_views(x)
    models = [OneClassModel(view, view(x[:2]), np.full(2, 0.5), 0.5, 0.05) for view in views]
    plan = OneClassPlan(models, np.zeros(len(views)), np.ones(len(views)), 20_000)
    assert_screens(plan, x, on_and_under(plan.scores(x, 1)[1:3]))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_allowance_for_rounding_is_small(dtype):
    x, view = simulate.noise(20).astype(dtype), whole_spectrum(200)
    plan = OneClassPlan([OneClassModel(view, view(x[:1]), np.ones(1), 0.4, 0.05)], [0], [1], 200)
    for pulse, score in zip(x, plan.scores(x, 1), strict=True):
        assert plan.full_sums(pulse[None], score - 0.01, 1) == 0


@pytest.mark.parametrize("dtype", ["i2", "f8"])
def test_zero_bins_in_pulses_and_in_support_vectors(dtype):
    rng = np.random.default_rng(0)
    detector = NoiseDetector(threads=1).fit(with_zero_bins(rng, 300, 64))
    assert (detector.models_[0].support == 0).mean() > 0.02
    plan, x = plan_of(detector), with_zero_bins(rng, 200, 64).astype(dtype)
    x[:2] = np.resize([1, -1], 64), np.resize([1, 0, -1, 0], 64)
    assert_screens(plan, x, [0, *on_and_under(plan.scores(x[:20], 1))])
    one_by_one = [plan.view_scores(row[None], 1)[0] for row in x]
    assert_array_equal(one_by_one, plan.view_scores(x, 1))


@pytest.mark.parametrize(
    ("alpha", "gain"), [([1e-300, 0.5, 0.5], 1), ([3e30, 1, 1], 1), ([0.2, 0.3, 0.5], 1e3)]
)
def test_a_model_that_the_proof_does_not_cover_is_scored_in_full(alpha, gain):
    x, view = simulate.noise(30).astype("f4"), whole_spectrum(200)
    model = OneClassModel(view, gain * view(x[:3]), np.array(alpha), 0.5, 0.05)
    plan, level = OneClassPlan([model], [0], [1], 200), np.median(log_scores([model], x, 1))
    assert_screens(plan, x, [level])
    assert plan.full_sums(x, level, 1) == len(x)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_measured_switchgear_pulses(switchgear, dtype):
    noise, discharges = switchgear
    plan = plan_of(NoiseDetector(threads=1).fit(noise[::2]))
    x = np.vstack([noise[1::2], discharges[:100]]).astype(dtype)
    assert_screens(plan, x, [0, *on_and_under(np.sort(plan.scores(x, 1))[100:200:25])])


@pytest.mark.parametrize("name", ["corona", "motor"])
def test_measured_field_pulses(data_folder, name):
    with np.load(data_folder / "field" / f"{name}.npz") as file:
        x = file["waveforms"][::4]
    plan = plan_of(NoiseDetector(threads=1).fit(x[::2]))
    assert_screens(plan, x, [0, *on_and_under(np.sort(plan.scores(x, 1))[:100:50])])


def test_bad_arguments_name_their_cause(detector):
    plan, models = plan_of(detector), detector.models_[:1]
    with pytest.raises(ValueError, match="level"):
        plan.screen(simulate.noise(2), np.nan, 1)
    with pytest.raises(ValueError, match="length"):
        plan.screen(simulate.noise(2, length=199), 0, 1)
    with pytest.raises(ValueError, match="threads"):
        plan.scores(simulate.noise(2), 0)
    for offsets, scales in [([0], [0]), ([0], [-1]), ([np.nan], [1]), ([0, 0], [1, 1])]:
        with pytest.raises(ValueError, match="scale"):
            OneClassPlan(models, offsets, scales, 200)
