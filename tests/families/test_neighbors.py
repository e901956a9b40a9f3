import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import riskpath as rp
from riskpath._core.family import Fit
from riskpath._model.predictors.neighbors import PointIndex
from tests.samples import fit_path, numeric_data, standardized


@given(
    st.integers(0, 999),
    st.integers(1, 700),
    st.integers(1, 40),
    st.floats(0, 1),
    st.sampled_from(["smooth", "ties", "sparse", "outliers"]),
)
def test_nearest_matches_sorting_every_distance(seed, total, width, share, kind):
    rng = np.random.default_rng(seed)
    cloud = rng.normal(size=(total + 30, width))
    cloud = {
        "smooth": cloud,
        "ties": np.rint(cloud / 2),
        "sparse": 3 + cloud * (rng.random(cloud.shape) < 0.2),
        "outliers": cloud * np.where(rng.random((total + 30, 1)) < 0.1, 1e4, 1),
    }[kind]
    cloud = cloud.astype(np.float32)
    points, queries, count = cloud[:total], cloud[-40:], max(1, int(share**2 * total))
    distances = np.square(queries[:, None].astype(float) - points).sum(2)
    expected = np.argsort(distances, axis=1, kind="stable")[:, :count]
    found = PointIndex(points).searched(queries, count)
    if kind == "ties":  # whole numbers are exact in float32
        np.testing.assert_array_equal(found, expected)
    assert all(len(set(row)) == count for row in found)
    reached, least = (np.take_along_axis(distances, each, 1) for each in (found, expected))
    np.testing.assert_allclose(reached, least, rtol=1e-5, atol=1e-5)
    np.testing.assert_array_equal(PointIndex(points).searched(queries[-1:], count), found[-1:])


@pytest.mark.parametrize("kind", ["smooth", "copies", "near ties", "sparse"])
def test_a_few_queries_get_the_compiled_answer_or_none(kind):
    rng = np.random.default_rng(0)
    cloud = rng.normal(size=(300, 12))
    cloud = {
        "smooth": cloud,
        "copies": cloud[rng.integers(60, size=300)],
        "near ties": 0.1 * np.rint(cloud[:, :5]) + 1e-8 * cloud[:, 5:10],
        "sparse": 3 + (100 + cloud / 100) * (rng.random(cloud.shape) < 0.15),
    }[kind].astype(np.float32)
    index, queries = PointIndex(cloud[:200]), cloud[200:]
    clear = [index.clearly_nearest(query[None], 4) for query in queries]
    for found, expected in zip(clear, index.searched(queries, 4), strict=True):
        assert found is None or found[0].tolist() == expected.tolist()
    declined = sum(found is None for found in clear)
    assert declined <= 2 if kind in ("smooth", "copies") else declined > 20


@pytest.mark.parametrize("classes", [0, 2, 5])
def test_every_k_matches_scikit_learn(classes):
    data = numeric_data(classes, 260)
    train, test = data.take(np.arange(200)), data.features[200:]
    path = fit_path(rp.families.Neighbors(), train)
    scaled_train, scaled_test = standardized(train.features, test)
    assert path.levels.tolist() == list(range(100, 0, -1))
    for k, predicted in zip(path.levels, path.predict(test), strict=True):
        peer = KNeighborsClassifier(k) if classes else KNeighborsRegressor(k)
        expected = peer.fit(scaled_train, train.targets).predict(scaled_test)
        np.testing.assert_allclose(predicted, expected)


@pytest.mark.parametrize("classes", [0, 3])
def test_leaving_a_row_out_is_a_search_among_the_others(classes):
    data = numeric_data(classes, 60)
    data.features[1], data.targets[1] = data.features[0], data.targets[0]
    path = fit_path(rp.families.Neighbors(levels=[1, 7]), data)
    points = standardized(data.features, data.features)[0]
    distances = ((points[:, None] - points) ** 2).sum(axis=2) + 1e9 * np.eye(60)
    answers = np.eye(classes)[data.targets] if classes else data.targets[:, None]
    expected = [answers[distances.argsort(axis=1)[:, :k]].mean(axis=1) for k in (7, 1)]
    np.testing.assert_allclose(path.left_out(data, slice(None)), expected)


@pytest.mark.parametrize("held", ["scattered", "one corner"])
def test_a_fold_finds_in_the_shared_search_what_its_own_would(held):
    data, family = numeric_data(0, 400), rp.families.Neighbors(levels=[1, 5, 20])
    # In a corner, most of a row's neighbours are held out with it, and its list runs short.
    order = np.arange(400) * 7 % 400 if held == "scattered" else np.argsort(data.features[:, 0])
    test, train = np.sort(order[:80]), np.sort(order[80:])
    levels, rng = family._plan(data.shape), np.random.default_rng(0)
    path = family._fit(Fit(data, train, levels, family._prepare(data), rng, test, 0.2))
    assert path.held_out_nearest is not None
    votes = path.widest.votes_of(path.predictions(test).nearest)
    points = standardized(data.features, data.features)[0]
    nearest = np.square(points[test, None] - points[train]).sum(axis=2).argsort(axis=1)[:, :20]
    np.testing.assert_array_equal(votes, data.targets[train][nearest])
