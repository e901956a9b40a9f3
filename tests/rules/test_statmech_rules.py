import itertools
import math

import numpy as np
import pytest
from scipy import stats

import riskpath as rp
from riskpath import statmech
from riskpath._core.capacity import Capacity, Prunings
from riskpath._core.rule import Evidence
from riskpath._core.tally import Tally
from riskpath._metrics.error import Error
from riskpath._metrics.means import Squared
from riskpath.families._intervals import Intervals
from riskpath.rules import _pruning_posterior as posterior
from riskpath.rules._penalties import GRM
from riskpath.rules._statmech import SM, Entropy, free_energies
from tests.samples import dataset, fit_path, numeric_data


def evidence(capacity, rows=2000, errors=360.0):
    data, sums = dataset(np.zeros((rows, 1)), np.zeros(rows), 2), np.array([errors])
    return Evidence(data, Error(), np.array([100]), Tally(rows, sums, sums), capacity, {}, 0.05)


def test_grm_and_mdl_match_the_reference():
    scores = GRM()._score(evidence(Capacity(dimension=np.array([100.0]))), [])
    assert scores.values[0] == pytest.approx(0.337238052948, abs=1e-9)
    data = dataset(np.arange(2000.0)[:, None], np.arange(2000) % 2, 2)
    capacity = fit_path(Intervals(levels=[100]), data).capacity(data)
    bits = rp.rules.MDL()._score(evidence(capacity), []).values[0]
    assert bits / 2000 == pytest.approx(0.966474002844, abs=1e-9)


def test_grm_is_vapniks_factor_for_regression():
    data = numeric_data(0)
    scores = (
        rp.select(data.features, data.targets, families="tree", rule=GRM()).paths["tree"].scores
    )
    assert (scores["grm"] == scores["vc"]).all()


def test_entropy_is_eq_4_and_says_that_it_knows_the_teacher():
    rng = np.random.default_rng(0)
    teacher, cell = np.repeat([0, 1, 0, 1], 5), rng.integers(20, size=600)
    y = teacher[cell] ^ (rng.random(600) < 0.1)
    profiles = statmech.intervals_profiles(teacher, 6)
    for given in (profiles, lambda level: profiles[min(level, 6)]):
        rule, family = Entropy(given, noise=0.1), Intervals(levels=range(8))
        selection = rp.select(cell[:, None], y, families=family, rule=rule, certify=False)
        path = selection.paths["intervals"]
        assert (selection.level, path.kinds["entropy"]) == (3, "oracle")
        expected = [0.1 + 0.8 * profiles[d].predicted_error(600, noise=0.1) for d in range(7)]
        assert path.scores["entropy"][:7] == pytest.approx(expected)
        assert np.isinf(path.scores["entropy"][7]) == (given is profiles)


@pytest.mark.parametrize(
    ("profile", "reason"),
    [({}, "no entry"), (lambda level: 0.3, "no riskpath"), (statmech.Profile([0], [0]), "dict")],
)
def test_entropy_refuses_what_gives_no_profiles(profile, reason):
    with pytest.raises(rp.RiskPathError, match=reason):
        Entropy(profile)._score(evidence(Capacity()), [])


def test_the_two_passes_sum_over_every_pruning():
    rng = np.random.default_rng(0)
    parents, rows = np.array([-1, 0, 0, 1, 1, 2, 2]), np.array([10.0, 6, 4, 1, 5, 2, 2])
    evidence, costs, means = rng.normal(size=7), rng.random(7), rng.random((7, 2))
    tree = Prunings(parents, np.zeros(7, int), rows, means, np.zeros(7))
    reach, teacher = posterior._posterior(tree, evidence, costs, means)

    weights, present, outputs = [math.exp(evidence[0])], [np.eye(7)[0]], [means[[0] * 4]]
    for left, right in itertools.product(([1, 1], [3, 4]), ([2, 2], [5, 6])):
        leaves = {*left, *right}
        splits = {0, 1, 2} - leaves
        weights.append(math.exp(evidence[list(leaves)].sum() - costs[list(splits)].sum()))
        present.append(np.isin(np.arange(7), list(leaves | splits)))
        outputs.append(means[left + right])
    chances = np.array(weights) / sum(weights)
    at_leaves = np.tensordot(chances, outputs, 1)
    assert reach == pytest.approx(chances @ present)
    assert teacher[3:] == pytest.approx(at_leaves)
    assert teacher[0] == pytest.approx(rows[3:] @ at_leaves / 10)


def test_a_leafs_evidence_is_its_marginal_likelihood():
    values, parents, rows = np.array([0.3, -1.2, 2.0, 0.4]), np.array([-1]), np.array([4.0])
    evidence, means = np.empty(1), np.empty((1, 1))
    impurity = np.array([4 * values.var()])
    posterior._value_leaves(parents, rows, np.array([[values.mean()]]), impurity, evidence, means)
    law = stats.multivariate_t(shape=np.eye(4) + 1, df=posterior._VARIANCE_ROWS)
    assert evidence[0] - 2 * math.log(math.pi) == pytest.approx(law.logpdf(values))
    posterior._class_leaves(parents, rows, np.array([[0.25, 0.75]]), evidence, np.empty((1, 2)))
    assert math.exp(evidence[0]) == pytest.approx(1 / 2 * 2 / 3 * 3 / 4 * 1 / 5)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_on_trees_sm_picks_well_and_estimates_the_loss_on_new_rows(classes):
    loss, regrets, ratios = Error() if classes else Squared(), [], []
    for seed in range(5):
        rows = numeric_data(classes, 6000, seed=seed)
        data, new = rows.take(np.arange(1000)), rows.take(np.arange(1000, 6000))
        path = fit_path(rp.families.Tree(), data)
        seen = Evidence(
            data, loss, path.levels, path.tally(data, loss), path.capacity(data), {}, 0.05
        )
        scores, true = SM()._score(seen, []), loss.shown(path.tally(new, loss).mean)
        regrets.append(true[scores.pick] / true.min())
        ratios.append(scores.values[scores.pick] / true[scores.pick])
    assert np.mean(regrets) < 1.05
    assert np.mean(ratios) == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e6)])
@pytest.mark.parametrize("family", ["tree", "linear"])
def test_sm_follows_the_targets_units(family, scale, offset):
    data = numeric_data(0)
    plain, moved = (
        rp.select(data.features, y, task="regression", families=family, rule=SM()).paths[family]
        for y in (data.targets, scale * data.targets + offset)
    )
    assert moved.picks["sm"] == plain.picks["sm"]
    assert moved.scores["sm"][:5] == pytest.approx(scale * plain.scores["sm"][:5], rel=1e-3, abs=0)


def test_the_free_energy_is_the_marginal_likelihood():
    data = numeric_data(0, rows=40)
    path = fit_path(rp.families.Linear(levels=[10, 0.1, 0.001]), data)
    centred = np.linalg.svd(np.ones((1, 40)))[2][1:]
    X, y = centred @ path.basis.transform(data.features), centred @ data.targets
    plain = []
    for penalty in path.levels:
        covariance = X @ X.T / (40 * penalty) + np.eye(39)
        scale = y @ np.linalg.solve(covariance, y) / 39
        plain.append(-2 / 39 * stats.multivariate_normal(cov=scale * covariance).logpdf(y))
    assert np.diff(free_energies(path.capacity(data).spectrum, data)) == pytest.approx(
        np.diff(plain)
    )


def test_repeated_rows_do_not_pass_for_an_absence_of_noise():
    rng = np.random.default_rng(0)
    data = dataset(rng.normal(size=(60, 80)), rng.normal(size=60), 0).take(np.arange(75) % 60)
    path = fit_path(rp.families.Linear(), data)
    assert path.levels[free_energies(path.capacity(data).spectrum, data).argmin()] > 0.1


def test_on_ridge_sm_reports_the_leave_one_out_error():
    data = numeric_data(0)
    ridge = {"X": data.features, "y": data.targets, "families": "linear"}
    scores = rp.select(**ridge, rule=SM()).paths["linear"].scores["sm"]
    assert scores == pytest.approx(rp.select(**ridge).paths["linear"].scores["cv"])


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"families": "neighbors"}, "no Gibbs posterior"),
        ({"families": "tree", "loss": "absolute"}, "squared error only"),
        ({"families": "tree", "groups": np.arange(200) // 2}, "independent rows"),
    ],
)
def test_sm_says_what_it_cannot_serve(options, reason):
    data = numeric_data(0)
    with pytest.raises(rp.RiskPathError, match=reason):
        rp.select(data.features, data.targets, rule=SM(), **options)


def test_cavities_are_computed_only_when_sm_decides(monkeypatch):
    data, family = numeric_data(2), rp.families.Network(levels=[1, 2])
    decided = rp.select(data.features, data.targets, families=family, rule=SM()).paths["network"]
    assert "sm" in decided.scores and "cv" not in decided.scores
    monkeypatch.delattr("riskpath.families._network._NetworkPath.cavities")
    paths = rp.select(data.features, data.targets, families=["tree", family]).paths
    assert "sm" in paths["tree"].scores and "sm" not in paths["network"].scores


def test_a_network_that_separates_its_rows_is_taken_at_its_widest():
    X = np.random.default_rng(0).normal(size=(400, 6))
    y = np.square(X).sum(axis=1) > 5.35
    family = rp.families.Network(levels=[2, 16, 32])
    assert rp.select(X, y, families=family, rule="sm", certify=False).level == 32
