"""The margin bound of SVMs and of linear models of bounded norm, as `select` delivers them."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import pairwise_kernels
from sklearn.svm import SVC

import riskpath as rp
from riskpath._model.predictors.kernel import KernelBasis
from riskpath._model.predictors.standardizer import Standardizer
from riskpath.families import _margins as measuring
from riskpath.families._margins import first_scored
from riskpath.families._proved import provable
from riskpath.rules._bounds import _margin_scores
from tests.bounds.test_pac_bayes import plain_bound
from tests.samples import dataset, fit_path, mixed_frame, standardized


def blobs(rows, seed=0, gap=1.5):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=rows)
    return rng.normal(size=(rows, 3)) + np.outer(2 * y - 1, [gap, 0, 0]), y


def measured(family, data):
    variant = next(iter(provable(family, data.shape)._variants(data.shape).values()))
    path = fit_path(variant, data)
    return path, variant._capacity(path, data).margin


@pytest.mark.parametrize(
    ("kernel", "theirs"),
    [("gaussian", "rbf"), ("laplace", "laplacian"), ("polynomial", "poly"), ("linear", "linear")],
)
def test_an_svms_bound_by_scikit_learns_arithmetic(kernel, theirs):
    (X, y), costs = blobs(600), [0.1, 1]
    width = {} if kernel == "linear" else {"gamma": 0.2}
    data = replace(dataset(X, y, 2), offered_columns=4)
    path, margin = measured(rp.families.SVM(kernel=kernel, levels=costs, **width), data)
    gram = pairwise_kernels(standardized(X[:300], X)[1], metric=theirs, **width)

    def solved(rows, cost):
        machine = SVC(kernel="precomputed", C=cost, tol=1e-6).fit(gram[:rows, :rows], y[:rows])
        return np.bincount(machine.support_, machine.dual_coef_[0], 600), machine.intercept_[0]

    distances = gram.diagonal() - 2 * gram[:300].mean(axis=0) + gram[:300, :300].mean()
    squared_constant = distances[:300].mean() / 25
    pilots = [solved(300, cost)[0] for cost in costs]
    for level, cost in enumerate(costs):
        beta, intercept = solved(600, cost)
        scores = path.predictor(level).raw(X)[:, 0]
        assert scores == pytest.approx(gram @ beta + intercept, abs=0.05)
        own = beta @ gram @ beta
        squared_norm = own + scores[:300].mean() ** 2 / squared_constant
        foreseen = max((beta @ gram @ pilot) ** 2 / (pilot @ gram @ pilot) for pilot in pilots)
        signed = (2 * y - 1) * scores / np.sqrt(squared_norm * (distances + squared_constant))
        # Two pilots, and one column dropped out of four.
        expected = plain_bound(signed[300:], (own - foreseen) / squared_norm, 0.05 / 2 / (6 * 4))
        assert _margin_scores(margin, 0.05).values[level] == pytest.approx(expected, rel=0.015)
        assert expected < 0.6


def test_a_linear_model_has_the_margins_that_the_linear_kernel_gives_it():
    data, rng = dataset(*blobs(200), 2), np.random.default_rng(0)
    inputs, betas, intercepts = Standardizer.fit(data), rng.normal(size=(5, 200)), np.ones(2)
    basis = KernelBasis(inputs, inputs.transform(data.features), "linear")
    dual = measuring.kernel_margins(data, 100, basis, betas, intercepts)
    primal = measuring.linear_margins(data, 100, inputs, betas @ basis.centres, intercepts)
    assert (primal.counts == dual.counts).all() and primal.counts[0].sum() == 100
    assert primal.novelty == pytest.approx(dual.novelty, abs=1e-6)
    assert primal.choice_cost == dual.choice_cost == pytest.approx(math.log(2 * 3))


@pytest.mark.parametrize(
    "family", [rp.families.SVM(levels=[1]), rp.families.Linear(constrained=True, levels=[1])]
)
def test_the_scored_rows_have_no_say_in_the_features_or_the_pilots(family, monkeypatch):
    """Not even through the codes of 150 categories, which rank them by their counts in all rows."""
    seen, rng = [], np.random.default_rng(0)
    original = measuring._residuals
    monkeypatch.setattr(
        measuring, "_residuals", lambda space, n: seen.append(space) or original(space, n)
    )
    X, y = blobs(600)
    X[:, 2] = np.arange(600) % 150
    other, other_y = (
        np.concatenate([a[:300], b]) for a, b in zip((X, y), blobs(300, 1, 5), strict=True)
    )
    other[300:, 2] = rng.integers(150, size=300)
    other[:, 2] = rng.permutation(150)[other[:, 2].astype(int)]
    for features, targets in ((X, y), (other, other_y)):
        measured(family, dataset(features, targets, 2, [0, 0, 150]))
    first, second = seen
    assert (first.squared_distances[:300] == second.squared_distances[:300]).all()
    assert first.products[1, 1] == pytest.approx(second.products[1, 1], rel=1e-12)
    assert first.products[0, 0] != second.products[0, 0]


def test_rows_are_scored_only_once_both_classes_have_appeared():
    for targets, first in [([0, 1, 0, 0, 0, 0], 3), ([1, 1, 1, 1, 0, 1], 5), ([0] * 6, 6)]:
        assert first_scored(dataset(np.zeros((6, 1)), targets, 2), 3) == first


@pytest.mark.parametrize("far", [1, 1e3, 1e6])
def test_the_allowance_covers_the_gaussian_kernels_rounding(far):
    points = np.random.default_rng(0).normal(size=(60, 4))
    points[0] *= far
    basis = KernelBasis(None, points, "gaussian", 0.3)
    exact = np.exp(-0.3 * ((points[:, None] - points) ** 2).sum(axis=2))
    assert np.abs(basis.against(points.copy()) - exact).max() < measuring._kernel_precision(basis)


def test_a_kernel_that_rounding_has_ruined_proves_nothing():
    X, y = blobs(400)
    family = rp.families.SVM(gamma=0.2, levels=[1])
    assert _margin_scores(measured(family, dataset(X, y, 2))[1], 0.05).values[0] < 0.6
    X[-1, 1] = 1e11
    assert _margin_scores(measured(family, dataset(X, y, 2))[1], 0.05).values[0] == 1


def misses_on_coin_flips(family, runs):
    """Every model truly errs half the time, and these can learn their rows by heart."""
    misses = 0
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        data = dataset(rng.normal(size=(120, 200)), rng.integers(2, size=120), 2)
        misses += _margin_scores(measured(family, data)[1], 0.05).values.min() < 0.5
    return misses


@pytest.mark.parametrize(
    "family",
    [rp.families.SVM(gamma=0.01, levels=[1, 8]), rp.families.Linear(constrained=True, levels=[8])],
)
def test_coverage_and_a_pilot_that_has_seen_the_scored_rows(family, monkeypatch):
    allowed = stats.binom.isf(1e-3, 30, 0.05)
    assert misses_on_coin_flips(family, 30) <= allowed
    monkeypatch.setattr(measuring, "_residuals", lambda space, levels: np.zeros(levels))
    assert misses_on_coin_flips(family, 12) > allowed


@pytest.mark.parametrize("family", ["svm(levels=[0.125, 1])", "linear(constrained=true)"])
def test_the_certificate_covers_the_known_error_and_says_something(family, tmp_path):
    """Sorted by class, which the shuffle must undo. The best possible error is 6.7%."""
    (X, y), (new, truth) = blobs(1000), blobs(5000, seed=1)
    X, y = X[np.argsort(y)], np.sort(y)
    chosen = rp.select(X, y, families=family, certify="all-rows")
    certificate = chosen.certificate
    assert np.mean(chosen.model.predict(new) != truth) < 0.08 < certificate.upper < 0.25
    assert certificate.upper == min(path.scores["srm"].min() for path in chosen.paths.values())
    assert certificate.errors == np.count_nonzero(chosen.model.predict(X) != y)
    chosen.model.save(tmp_path / "model")
    assert rp.load(tmp_path / "model").certificate == certificate


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("family", ["svm(levels=[1])", "linear(constrained=true, levels=[1])"])
def test_tiny_and_odd_tables_get_a_bound_of_one(family):
    X = pd.DataFrame({"size": [1, 1, 1, 1e90, None, 2], "kind": [None, None, None, "a", "b", "a"]})
    for seed in range(4):
        chosen = rp.select(X, [0, 0, 1, 1, 0, 1], families=family, rule="srm", random_state=seed)
        assert chosen.paths[chosen.family].scores["srm"].min() == 1


@pytest.mark.parametrize(
    ("task", "family", "message"),
    [
        ("multiclass", "svm", "only for two classes"),
        ("regression", "svm", "no proved capacity"),
        ("binary", "svm(kernel=sigmoid)", "Mercer"),
        ("binary", rp.families.SVM(kernel=lambda A, B: A @ B.T), "Mercer"),
    ],
)
def test_what_is_not_proved_is_refused(task, family, message):
    with pytest.raises(rp.RiskPathError, match=message):
        rp.select(*mixed_frame(task), families=family, rule="srm")


def test_beside_another_rule_an_svm_has_no_bound():
    chosen = rp.select(*mixed_frame("binary"), families="svm(levels=[1])")
    assert list(chosen.paths) == ["svm"] and "srm" not in chosen.paths["svm"].scores
