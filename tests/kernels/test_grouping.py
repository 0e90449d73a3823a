import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import cdist, squareform
from sklearn.cluster import HDBSCAN

from pdfast import _core


def clouds(seed):
    """Clouds of unlike sizes and widths, among strays."""
    rng = np.random.default_rng(seed)
    dimensions = min(rng.integers(1, 8), 6)
    parts = [
        rng.normal(30 * rng.normal(size=dimensions), rng.uniform(0.2, 2), (count, dimensions))
        for count in rng.integers(20, 200, rng.integers(2, 6))
    ]
    return rng.permutation(np.vstack([*parts, rng.normal(0, 40, (13, dimensions))]))


def as_sets(labels):
    return {frozenset(np.flatnonzero(labels == label)) for label in range(labels.max() + 1)}


def leaves(node, fewest, whole):
    """`whole` is the cluster that this node is what is left of, or None for the root."""
    large = [side for side in (node.left, node.right) if side and side.count >= fewest]
    if len(large) == 2:
        return leaves(large[0], fewest, large[0]) | leaves(large[1], fewest, large[1])
    if large:
        return leaves(large[0], fewest, whole)
    return {frozenset(whole.pre_order())} if whole else set()


@pytest.mark.parametrize("seed", range(20))
def test_the_leaves_are_those_of_single_linkage_where_no_reaches_tie(seed):
    points = clouds(seed)
    tree = to_tree(linkage(squareform(cdist(points, points)), "single"))
    assert as_sets(_core.dense_clusters(points, 12, 1, 2)) == leaves(tree, 12, None)


@pytest.mark.parametrize("seed", range(20))
def test_they_are_scikit_learns_but_for_the_points_at_which_reaches_tie(seed):
    points = clouds(seed)
    theirs = HDBSCAN(20, 10, cluster_selection_method="leaf", copy=True).fit_predict(points)
    ours, theirs = as_sets(_core.dense_clusters(points, 20, 10, 2)), as_sets(theirs)
    assert len(ours) == len(theirs) > 0
    assert all(min(len(one ^ other) for other in theirs) <= 3 for one in ours)


def test_points_that_never_part_have_no_leaf():
    for points in (np.zeros((50, 3)), np.arange(50.0)[:, None] ** 2, np.ones((1, 2))):
        assert set(_core.dense_clusters(points, 30, 1, 2)) == {-1}


@pytest.mark.parametrize(
    ("points", "neighbours"), [([[np.nan], [1]], 1), ([[0], [1]], 3), ([1], 1)]
)
def test_bad_input_is_refused(points, neighbours):
    with pytest.raises(ValueError, match=r"finite|out of range"):
        _core.dense_clusters(points, 2, neighbours, 2)


@pytest.mark.parametrize("kind", ["i1", "u2", "f4", "i8", "f8"])
@pytest.mark.parametrize("length", [1, 9, 200, 1001])
def test_levelling_takes_out_the_line_through_the_means_of_the_ends(kind, length):
    rows = np.random.default_rng(length).uniform(0, 100, (5, 2 * length)).astype(kind)
    for windows in (rows[:, :length], rows[::-1, ::2]):
        edge, samples = max(length // 10, 1), np.arange(length)
        places = samples[:edge].mean(), samples[-edge:].mean() + (length == 1)
        ends = (
            windows[:, :edge].mean(axis=1, dtype=float),
            windows[:, -edge:].mean(axis=1, dtype=float),
        )
        slopes, starts = np.polyfit(places, ends, 1)
        expected = windows - (starts[:, None] + slopes[:, None] * samples)
        np.testing.assert_allclose(_core.levelled(windows), expected, atol=1e-4)
