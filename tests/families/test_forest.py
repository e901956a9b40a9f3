import numpy as np
import pytest
from sklearn import ensemble

import riskpath as rp
from riskpath._core.metric import tally_answers
from riskpath._metrics.error import Error
from riskpath._metrics.means import Squared
from tests.samples import dataset, fit_path, mixed_data, numeric_data


@pytest.mark.parametrize("classes", [0, 3])
def test_it_is_as_accurate_as_scikit_learns_and_out_of_bag_tells_how(classes):
    data = numeric_data(classes, 3000, columns=6)
    train, test = data.take(np.arange(800)), data.take(np.arange(800, 3000))
    path = fit_path(rp.families.Forest(levels=[16, 1]), train)
    loss = Error() if classes else Squared()
    kind = ensemble.RandomForestClassifier if classes else ensemble.RandomForestRegressor
    peer = kind(
        max_features=2,
        oob_score=True,
        random_state=0,
    ).fit(train.features, train.targets)
    theirs = tally_answers(loss, peer.predict(test.features)[None], test.targets).mean[0]
    out_of_bag = 1 - peer.oob_score_ if classes else (1 - peer.oob_score_) * train.targets.var()
    ours = path.tally(test, loss).mean
    assert ours[-1] == pytest.approx(theirs, rel=0.05)
    assert path.own_predictions()[1].tally(train, loss).mean[-1] == pytest.approx(
        out_of_bag, rel=0.06
    )


def test_a_rows_out_of_bag_score_ignores_its_own_target():
    data = mixed_data(0)
    changed = dataset(
        data.features, data.targets + 50 * (np.arange(data.rows) == 7), 0, [0, 5, 0, 0]
    )
    first, second = (fit_path(rp.families.Forest(trees=30), each) for each in (data, changed))
    np.testing.assert_array_equal(
        first.left_out(data, slice(7, 8)), second.left_out(data, slice(7, 8))
    )
    assert (second.raw(data.features[7:8]) > first.raw(data.features[7:8])).all()


def test_a_level_equals_a_forest_grown_to_that_leaf_size():
    data = mixed_data(0)
    whole, alone = (
        fit_path(rp.families.Forest(trees=5, column_share=1, levels=levels), data)
        for levels in ([20, 1], [20])
    )
    np.testing.assert_allclose(whole.raw(data.features)[0], alone.raw(data.features)[0])


def test_out_of_bag_scores_leave_whole_groups_out():
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(300), 3)
    X, y = rng.normal(size=(300, 4))[patients], rng.integers(2, size=300)[patients]
    chosen = rp.select(X, y, families="forest", groups=patients, certify=False)
    assert chosen.paths["forest"].scores["cv"].min() > 0.4


@pytest.mark.parametrize("family", [rp.families.Forest(trees=3), rp.families.ExtraTrees(trees=3)])
def test_sparse_leaves_for_many_classes_equal_dense_ones(family, monkeypatch):
    rng = np.random.default_rng(0)
    data, new = dataset(rng.normal(size=(300, 3)), np.arange(300) % 40, 40), rng.normal(size=(9, 3))
    sparse = fit_path(family, data)
    monkeypatch.setattr("riskpath.families._forest._MOST_DENSE_CLASSES", 40)
    dense = fit_path(family, data)
    np.testing.assert_allclose(sparse.raw(new), dense.raw(new))
    if family.name == "forest":
        np.testing.assert_allclose(*(path.left_out(data, slice(None)) for path in (sparse, dense)))
    for index in range(len(dense.levels)):
        predictor = sparse.predictor(index)
        predictor.check(3, 40)
        assert any(part.kind == "sparse-trees" for part in predictor.walk())
        np.testing.assert_allclose(predictor.raw(new), dense.raw(new)[index], atol=1e-12)
