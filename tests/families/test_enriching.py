"""Target means, combinations of categories and arithmetic on pairs."""

from dataclasses import replace

import numpy as np
import pytest

from riskpath.families._derived_features import TargetMeans, derive_features
from tests.samples import dataset


def coded(codes, targets, classes=0, **more):
    data = dataset(np.array(codes, float).T, targets, classes)
    return replace(data, categories=np.nanmax(codes, axis=1).astype(int) + 1, **more)


def means_of(data):
    return TargetMeans(data, np.random.default_rng(0))


def test_a_new_row_gets_its_cells_shrunken_mean_and_count():
    rng = np.random.default_rng(0)
    codes, weights = rng.integers(0, 20, 400).astype(float), rng.uniform(0.5, 1.5, 400)
    targets = 1 * (codes < 10)
    codes[codes == 3] = np.nan
    lookup, _ = means_of(coded([codes], targets, 2, weights=weights)).lookup([0])
    means, counts = lookup.read(np.array([[5.0], [np.nan], [-1.0], [99.0]]))
    for at, cell in enumerate([codes == 5, np.isnan(codes)]):
        total = weights[cell] @ (targets[cell] - np.average(targets, weights=weights))
        assert means[at] == pytest.approx(total / (weights[cell].sum() + 2), rel=1e-3)
        assert counts[at] == pytest.approx(np.log1p(cell.sum()), rel=1e-3)
    assert not means[2:].any() and not counts[2:].any()


@pytest.mark.parametrize("cells", [8, 200])
@pytest.mark.parametrize("groups", [None, np.arange(1000) // 4])
def test_a_training_rows_mean_reads_neither_its_own_target_nor_its_groups(cells, groups):
    codes = np.random.default_rng(0).integers(0, cells, 250).repeat(4)
    targets = 1.0 * (codes % 2)
    own = np.arange(1 if groups is None else 4) + 500
    changed = targets.copy()
    changed[own] = 1 - targets[own]
    (_, before), (_, after) = (
        means_of(coded([codes], each, groups=groups)).lookup([0]) for each in (targets, changed)
    )
    moved = np.abs(after - before)[0]
    assert moved[own].max() < 0.003 * len(own)  # by way of the overall mean
    assert np.corrcoef(before[0], targets)[0, 1] > 0.5


def test_only_the_combinations_that_add_something_are_found():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 6, (5, 2000))
    targets = codes[0] + 2 * ((codes[1] + codes[3]) % 2) + rng.normal(size=2000)
    inputs, own = derive_features(coded(codes, targets), 2, rng)
    assert [sorted(each.columns) for each in inputs.lookups[5:]] == [[1, 3]]
    assert own.shape == (inputs.width, 2000)


def test_correlated_numbers_get_a_ratio_and_a_difference():
    rng = np.random.default_rng(0)
    size, noise = rng.lognormal(size=500), rng.normal(size=500)
    features = np.column_stack([size, noise, size * rng.uniform(0.9, 1.1, 500), np.ones(500)])
    features[0, 2], features[1, 0] = 0, np.nan
    inputs, own = derive_features(dataset(features, noise, 0), 5, rng)
    np.testing.assert_array_equal(own, inputs.by_column(features))
    np.testing.assert_array_equal(own[4, 1:], features[1:, 0] / features[1:, 2])
    np.testing.assert_array_equal(own[5:], [features[:, 0] - features[:, 2]])
    assert np.isfinite(own[:, 0]).all()
