"""Loose bounds would pass a simulation even if wrong, so their ingredients are counted too."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import riskpath as rp
from riskpath._core.dataset import Shape
from riskpath._core.objectives import usual_objective
from riskpath._core.rule import Evidence
from riskpath._metrics.error import Error
from riskpath.families._tree import tree_capacity
from tests.samples import dataset, fit_path, mixed_frame


def skeletons(splits, columns):
    """Every tree shape with a column and a route for missing values at each split."""
    if not splits:
        return [()]
    return [
        (column, route, left, right)
        for on_left in range(splits)
        for left in skeletons(on_left, columns)
        for right in skeletons(splits - 1 - on_left, columns)
        for column in range(columns)
        for route in range(2)
    ]


def columns_used(skeleton):
    return [skeleton[0], *columns_used(skeleton[2]), *columns_used(skeleton[3])] if skeleton else []


def test_the_codes_and_class_weights_of_all_small_trees_sum_to_at_most_one():
    """Column 0 is a number and column 1 a category, whose tests name up to eight values."""
    rows, kraft, weights = 7, 0.0, 0.0
    for splits in range(4):
        tests = [sum(columns_used(skeleton)) for skeleton in skeletons(splits, 2)]
        for categorical, classes in itertools.product(set(tests), range(1, splits + 2)):
            shape = Shape(rows, np.array([0, 8]), usual_objective(classes), 2)
            numeric = splits - categorical
            named = np.array(
                [sum(each) for each in itertools.product(range(9), repeat=categorical)]
            )
            each = np.ones(len(named))
            capacity = tree_capacity(shape, numeric * each, categorical * each, named * each)
            trees = tests.count(categorical) * classes ** (splits + 1)
            pointers = float(rows) ** (2 * numeric + named + classes)
            kraft += trees * (pointers * 2**-capacity.code.bits).sum()
            weights += trees * np.exp(-capacity.growth.offset).sum()
            assert (capacity.code.rows == 2 * numeric + named + classes).all()
            assert (capacity.growth.degree == numeric + named + classes).all()
    assert 0.3 < kraft <= 1
    assert 0.3 < weights <= 1


@pytest.fixture(scope="module")
def stump():
    """400 rows, 3 columns, one threshold, two classes, 20 errors; three families share δ."""
    x = np.arange(400.0)
    y = (x >= 200) ^ (x % 20 == 10)
    X = np.column_stack([x, x % 3, x % 7])
    families = [rp.families.Tree(levels=[1, 2]), "linear", "neighbors"]
    chosen = rp.select(X, y, families=families, certify=False, keep=["1"])
    assert chosen.paths["tree"].train_loss[1] == 20 / 400
    return chosen


# 1/6 for one split, 1/6 for its column and route, 1/6 for two classes, 1/4 for the leaves' labels.
STUMP_SKELETONS = 6 * 6 * 6 * 4
# For the readings: 1/2 for the type, 1/2 for no other type, 1/2 for no oddity, 1/4 for the target.
DELTA = 0.05 / 32


def test_occam_against_independent_arithmetic(stump):
    # Two rows give the threshold, and two the classes.
    budget = math.log(STUMP_SKELETONS * 400**4 / (DELTA / 3)) / 396
    rate = 20 / 396
    expected = optimize.brentq(
        lambda p: special.rel_entr([rate, 1 - rate], [p, 1 - p]).sum() - budget, rate, 0.99
    )
    assert stump.paths["tree"].scores["occam"][1] == pytest.approx(expected, abs=1e-9)


def exact_vc_bound(errors, rows, growth, delta):
    def cdf(total):
        ways = sum(math.comb(rows, i) * math.comb(4 * rows, total - i) for i in range(errors + 1))
        return Fraction(ways, math.comb(5 * rows, total))

    least = next(total for total in itertools.count(errors) if cdf(total) <= delta / (4 * growth))
    return (least - 1 - errors) / (4 * rows)


def test_srm_against_independent_arithmetic(stump):
    expected = exact_vc_bound(20, 400, STUMP_SKELETONS * 2001**3, DELTA / 3 / 2)
    assert stump.paths["tree"].scores["srm"][1] == expected

    linear = stump.paths["linear"]
    errors, dimension = round(400 * linear.train_loss[-1]), 2 * 3 + 1
    growth = 2 * 2001**2 * (math.e * 2000 / dimension) ** dimension
    expected = exact_vc_bound(errors, 400, growth, DELTA / 3 / len(linear.levels))
    assert linear.scores["srm"][-1] == expected


def bounds_at(delta, family, rule, data):
    path = fit_path(family, data)
    evidence = Evidence(
        data, Error(), path.levels, path.tally(data, Error()), path.capacity(data), {}, delta
    )
    return rule._score(evidence, []).values


@pytest.mark.parametrize(
    ("categories", "levels", "shares"), [(3, None, 20), (30, None, 20), (3, [1, 2], 2)]
)
def test_a_degrees_share_of_delta_does_not_depend_on_the_rows(categories, levels, shares):
    x = np.arange(600)
    data = dataset(np.column_stack([x, x % categories]), x >= 300, 2, [0, categories])
    bounds = bounds_at(0.05, rp.families.Polynomial(levels=levels), rp.rules.SRM(), data)
    assert len(bounds) < 20
    errors = fit_path(rp.families.Polynomial(levels=[1]), data).tally(data, Error()).sums[0]
    # One number, two columns' missingness, the indicators and the constant.
    dimension = 1 + 2 + categories + 1
    naming = (categories + 1) * (categories + 2) * 2**categories * 3001.0 ** (categories + 2)
    growth = naming * (math.e * 3000 / dimension) ** dimension
    assert bounds[0] == exact_vc_bound(int(errors), 600, growth, 0.05 / shares)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("family", "rule"),
    [
        (rp.families.Tree(), rp.rules.SRM()),
        (rp.families.Tree(), rp.rules.Occam()),
        (rp.families.Linear(constrained=True, levels=[1, 4]), rp.rules.SRM()),
    ],
)
def test_bounds_rise_to_one_as_delta_vanishes(family, rule):
    x = np.arange(3000)
    data = dataset((x[:, None] % 2) + 0.0, x % 2, 2)
    deltas = [0.05, 1e-100, 1e-290, 1e-305, 5e-324, 0.0]
    least = [bounds_at(delta, family, rule, data).min() for delta in deltas]
    assert least[0] < least[1] < least[2] < 1
    assert least[3:] == [1, 1, 1]


@pytest.mark.parametrize(
    ("family", "rule"), [("tree", "srm"), ("tree", "occam"), ("linear", "srm")]
)
def test_every_level_is_covered_when_the_model_can_memorise(family, rule):
    """Coin flips, so that every model truly errs half the time."""
    misses = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(120, 30))).assign(
            code=pd.Categorical(rng.integers(0, 60, 120))
        )
        chosen = rp.select(X, rng.integers(0, 2, 120), families=family, rule=rule, certify=False)
        path = chosen.paths[family]
        assert path.train_loss[-1] < 0.25
        misses += path.scores[rule].min() < 0.5
    assert misses <= stats.binom.isf(1e-3, 40, 0.05)


@pytest.mark.parametrize("rule", ["srm", "occam"])
def test_the_bound_finds_the_true_tree_and_is_not_vacuous(rule):
    rng = np.random.default_rng(0)
    X = rng.random((4000, 3))
    y = ((X[:, 0] > 0.3) & (X[:, 1] > 0.4)) ^ (rng.random(4000) < 0.05)
    chosen = rp.select(X, y, families="tree", rule=rule, certify=False)
    assert chosen.level == 3
    assert 0.05 < chosen.paths["tree"].scores[rule].min() < 0.15


@pytest.mark.parametrize("rule", ["srm", "occam"])
def test_no_bound_is_offered_where_the_proof_does_not_reach(rule):
    with pytest.raises(rp.RiskPathError, match=r"classification|no proved capacity"):
        rp.select(*mixed_frame("regression"), families="forest", rule=rule)
    X, y = mixed_frame("multiclass")
    grouped = rp.select(X, y, families="tree", groups=np.arange(len(y)) // 2)
    assert rule not in grouped.paths["tree"].scores
    assert rule not in rp.select(X, y, families="linear").paths["linear"].scores
