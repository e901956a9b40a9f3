"""The predictors' kernels against the obvious way, compiled and as plain Python."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import riskpath as rp
from riskpath._model.predictors.derived import DerivedFeatures, Lookup, cell_keys
from riskpath._model.predictors.trees import LEAF, Nodes, SymmetricTrees
from riskpath._numerics import jit


@pytest.fixture(params=[math.inf, -1], ids=["plain", "compiled"], autouse=True)
def either_way(request, monkeypatch):
    monkeypatch.setattr(jit, "_STEPS_BEFORE_IMPORT", request.param)
    monkeypatch.setattr(jit, "_STEPS_AFTER_IMPORT", request.param)


@pytest.mark.parametrize("rows, trees, depth", [(0, 3, 2), (1, 0, 1), (3, 9, 8), (21, 203, 5)])
def test_symmetric_trees_add_the_leaves_that_their_tests_spell(rows, trees, depth):
    rng = np.random.default_rng(rows)
    # With 203 trees, a column has more thresholds than a byte can rank.
    thresholds = rng.choice(
        [*rng.normal(size=900), *[np.inf, -np.inf, np.nan] * 20], (trees, depth)
    )
    columns = rng.integers(2, size=(trees, depth), dtype=np.int32)
    leaves = rng.normal(size=(trees, 2, 1 << depth)).astype(np.float32)
    fills = np.array([0.1, np.nan])
    features = rng.choice([*thresholds.ravel()[:20], 0.0, *[np.nan] * 4], (rows, 2))
    model = SymmetricTrees(fills, columns, thresholds, leaves, 1.0, np.zeros(2), "softmax")

    sums, filled = [np.zeros((rows, 2))], np.where(np.isnan(features), fills, features)
    for tree in range(trees):
        reached = (filled[:, columns[tree]] > thresholds[tree]) @ 2 ** np.arange(depth)[::-1]
        sums.append(sums[-1] + leaves[tree].T[reached])
    counts = np.array([trees // 3, trees // 2, trees])
    np.testing.assert_array_equal(model.stages(features, counts), np.array(sums)[counts])


@pytest.mark.parametrize("members", [[], [0, 5, 62], [3, 63, 64, 200]])
def test_a_category_goes_left_only_if_it_is_a_member(members):
    count, codes = len(members), np.array([*range(-1, 210), np.nan])
    nodes = Nodes(
        np.array([0, LEAF, LEAF], np.int32),
        np.array([np.nan, 0, 0]),
        np.array([1, 0, 0], np.int32),
        np.array([True, False, False]),
        np.array([[0, count], [0, 0], [0, 0]], np.int32),
        np.array(members, np.int32),
    )
    goes_left = np.isin(codes, members) | np.isnan(codes)
    np.testing.assert_array_equal(nodes.leaves_reached(codes[:, None]), 2 - goes_left)


def test_lookups_answer_as_dicts_of_cells_do():
    rng = np.random.default_rng(0)
    seen, new = rng.choice([np.nan, *range(-1, 8)], (2, 150, 3))
    lookups, expected = [], []
    for columns, statistics in ([2], 1), ([0, 1, 2], 3), ([1, 0], 2):
        keys = cell_keys(seen, np.array(columns))
        distinct = np.unique(keys)
        values = rng.normal(size=(statistics, len(distinct))).astype(np.float16)
        lookups.append(Lookup(np.array(columns), distinct, values))
        cells = map(str, seen[:, columns])
        known = dict(zip(cells, values.T[np.searchsorted(distinct, keys)], strict=True))
        expected.append([known.get(str(cell), np.zeros(statistics)) for cell in new[:, columns]])
    nothing = np.zeros((0, 2), np.int64)
    inputs = DerivedFeatures(nothing[:, 0], nothing, nothing, np.zeros(0), tuple(lookups))
    np.testing.assert_array_equal(inputs.transform(new), np.hstack(expected))


def test_the_laplace_kernel_is_right_with_zeros_offsets_and_many_points():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(300, 7)) * (rng.random((300, 7)) < 0.5) + [0, 0, 0, 0, 0, 1e9, -1e9]
    left, right = points[:3], points[2:]
    expected = np.exp(-0.3 * cdist(left, right, "cityblock"))
    np.testing.assert_allclose(rp.kernels.Laplace(0.3)(left, right), expected, rtol=1e-12)
