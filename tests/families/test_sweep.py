import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import riskpath as rp
from tests.samples import fit_path, mixed_data, mixed_frame, numeric_data

Sweep = rp.families.Sweep
pytestmark = pytest.mark.filterwarnings("ignore:.*cannot be saved")


def test_a_level_is_the_estimator_on_the_numbers_as_they_are():
    data = numeric_data(0)
    path = fit_path(Sweep(Ridge(), "alpha", [1e4, 1.0]), data)
    for index, alpha in enumerate([1e4, 1.0]):
        expected = Ridge(alpha).fit(data.features, data.targets).predict(data.features)
        np.testing.assert_allclose(path.raw(data.features)[index, :, 0], expected)


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_it_is_certified_and_warns_before_fitting_that_it_cannot_be_saved(task, tmp_path):
    X, y = mixed_frame(task, 400)
    family = Sweep(DecisionTreeClassifier(), "max_depth", [1, 4, None])
    with pytest.warns(UserWarning, match="cannot be saved"):
        chosen = rp.select(X, y, families=[family])
    assert chosen.params["max_depth"] in (4, None)
    assert chosen.certificate.upper < chosen.certificate.baseline
    assert chosen.model.predict_proba(X).shape == (400, len(set(y)))
    with pytest.raises(rp.RiskPathError, match="an estimator of your own"):
        chosen.model.save(tmp_path / "model")


def test_an_unseeded_estimator_is_repeatable():
    X, y = mixed_frame("binary")
    family = Sweep(ExtraTreesClassifier(3), "max_depth", np.arange(1, 4))
    first, second = (rp.select(X, y, families=[family], n_jobs=jobs) for jobs in (1, 2))
    assert first.certificate == second.certificate


@pytest.mark.parametrize("kept", [1, 2])
def test_a_fold_may_lack_classes(kept):
    data = mixed_data(4)
    path = fit_path(Sweep(LinearSVC(), "C", [1]), data, np.flatnonzero(data.targets < kept))
    assert set(path.predict(data.features).ravel()) == set(range(kept))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Ridge, "alpha", [1]), "such as Ridge"),
        ((Ridge(), "alfa", [1]), "Did you mean"),
        ((Ridge(), "alpha", []), "one or more"),
        ((Ridge(), "alpha", 3), "one or more"),
        ((Ridge(), "alpha", [1]), "for regression, not for two classes"),
        ((LinearSVC(), "C", [-1]), "LinearSVC failed with C=-1"),
    ],
)
def test_mistakes_get_clear_errors(arguments, message):
    with pytest.raises(rp.RiskPathError, match=message):
        rp.select(*mixed_frame("binary"), families=[Sweep(*arguments)])


@pytest.mark.filterwarnings("ignore:.*cannot be saved")
def test_auto_sets_it_against_the_default_families():
    X, y = mixed_frame("regression", rows=120)
    usual = rp.select(X, y, effort="quick")
    both = rp.select(
        X, y, effort="quick", families=["auto", Sweep(Ridge(), "alpha", [9, 1]), "tree"]
    )
    assert set(both.paths) == {*usual.paths, "sweep"}
    assert "families=['auto', rp.families.Sweep(" in both._background.call
