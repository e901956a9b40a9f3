import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from riskpath import RiskPathError
from riskpath import dimension as d
from riskpath.dimension._linear_classes import Separator, as_fractions
from riskpath.dimension._systems import Deadline

TRIANGLE = [[0, 0], [1, 0], [0, 1]]
SQUARE = [*TRIANGLE, [1, 1]]
DIAMOND = [[0, 1], [0, -1], [1, 0], [-1, 0]]
SCATTERED = np.random.default_rng(0).normal(size=(9, 2)).round(4)


def told(growth):
    return growth.value, growth.sauer, growth.exact


def quadratic(a, b):
    return (a @ b.T + 1) ** 2


def rounded_quadratic(a, b):
    return quadratic(a.astype(float), b.astype(float))


def gaussian(a, b):
    return np.exp(-cdist(a, b, "sqeuclidean"))


def separable(rows, labels):
    sides = np.where(labels, -1, 1)[:, None] * rows
    return linprog(np.zeros(rows.shape[1]), sides, -np.ones(len(rows)), bounds=(None, None)).success


@pytest.mark.parametrize(
    ("members", "points", "one_more"),
    [
        (d.Thresholds(), [1], 2),
        (d.Intervals(), [3, 1], 2),
        (d.Intervals(3), [5, 1, 4, 2, 3, 9], 0),
        (d.Switches(2), [0.1, 0.3, 0.2], 7),
        (d.Rectangles(), DIAMOND, [2, 2]),
        (d.Balls(), TRIANGLE, [1, 1]),
        (d.Balls(), [0, 1], 3),
        (d.Hyperplanes(), TRIANGLE, [0.2, 0.2]),
        (d.Hyperplanes(through_origin=True), [[1, 0], [0, 1]], [1, 1]),
        (d.Hyperplanes(), np.eye(7, 6).tolist(), [3] * 6),
        (d.Stumps(), [[0, 1], [1, 0], [2, 2]], [3, 3]),
        (d.KernelMachines(quadratic), SCATTERED[:6].tolist(), [5, 1]),
        (d.FiniteClass([[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 0]]), [0, 1], 2),
        (d.FiniteClass([lambda x, k=k: x % k == 0 for k in (1, 2, 3, 5)]), [2, 3], 4),
    ],
)
def test_shatters_its_dimension_and_no_more(members, points, one_more):
    result = d.shatter(members, points)
    assert result.shattered is True
    assert len(result.hypotheses) == 2 ** len(points)
    for labelling, hypothesis in result.hypotheses.items():
        assert tuple(hypothesis(points)) == labelling
    result = d.shatter(members, [*points, one_more])
    assert result.shattered is False
    assert d.find_hypothesis(members, [*points, one_more], result.missing) is None


@given(st.integers(1, 5), st.integers(1, 4), st.integers(0, 10**6))
def test_the_independence_theorem_and_the_linear_program_agree(count, features, seed):
    points = np.random.default_rng(seed).integers(-1, 2, size=(count, features))
    rows = np.column_stack([points, np.ones(count, int)])
    separator, every = Separator(as_fractions(rows), Deadline(None)), True
    for labels in map(np.array, itertools.product((False, True), repeat=count)):
        weights = separator.weights_by_program(labels)
        assert (weights is not None) == separable(rows, labels)
        if weights is not None:
            assert (np.where(labels, 1, -1) * (rows @ weights) > 0).all()
        every &= weights is not None
    independent = np.linalg.matrix_rank(rows) == count
    assert d.shatter(d.Hyperplanes(), points).shattered == every == independent
    assert independent or not separable(rows, separator.obstacle)


def test_hyperplanes_need_no_tolerance():
    assert d.shatter(d.Hyperplanes(), [[0, 0.1], [1, 0.2], [2, 0.3]]).missing == (1, 0, 1)
    assert d.shatter(d.Hyperplanes(), [[0, 0], [1, 1e-40], [2, 0]])
    assert d.shatter(d.Hyperplanes(), SQUARE).missing == (1, 0, 0, 1)


def test_many_points_are_refuted_at_once_or_left_open():
    many = np.random.default_rng(0).normal(size=(300, 3))
    for members in (d.Hyperplanes(), d.Balls(), d.Rectangles(), d.Stumps()):
        assert d.shatter(members, many).shattered is False
    result = d.shatter(d.Intervals(50), range(100), time_limit=0.05)
    assert (result.shattered, result.missing) == (None, None)
    assert "Too many" in result.reason
    wide = np.random.default_rng(0).normal(size=(100, 100))
    assert d.shatter(d.Hyperplanes(), wide, time_limit=0.05).shattered is None
    with pytest.raises(RiskPathError, match="did not finish"):
        d.find_hypothesis(d.Hyperplanes(), wide, [1] * 100, time_limit=0.05)


def test_a_rounded_kernel_proves_only_successes():
    result = d.shatter(d.KernelMachines(gaussian), SCATTERED[:6])
    assert result
    assert all(tuple(h(SCATTERED[:6])) == labels for labels, h in result.hypotheses.items())
    result = d.shatter(d.KernelMachines(rounded_quadratic), SCATTERED[:7])
    assert result.shattered is None
    assert d.find_hypothesis(d.KernelMachines(quadratic), SCATTERED[:7], result.missing) is None
    counted = d.count_labellings(d.KernelMachines(rounded_quadratic), SCATTERED[:7])
    assert (counted.value, counted.exact) == (126, False)


def test_an_estimator_proves_only_successes():
    estimator = LogisticRegression(C=1e4)
    assert d.shatter(estimator, TRIANGLE)
    assert not hasattr(estimator, "coef_")
    assert d.shatter(KNeighborsClassifier(1), SQUARE)
    result = d.shatter(estimator, SQUARE)
    assert (result.shattered, result.missing) == (None, (0, 1, 1, 0))
    assert told(d.count_labellings(estimator, SQUARE)) == (14, 16, False)


@pytest.mark.parametrize(
    ("members", "features"),
    [
        (d.Thresholds(), 1),
        (d.Intervals(2), 1),
        (d.Switches(3), 1),
        (d.Hyperplanes(), 2),
        (d.Hyperplanes(through_origin=True), 2),
    ],
)
def test_counts_reach_the_growth_function(members, features):
    counted = d.count_labellings(members, SCATTERED[:, :features])
    assert counted == d.growth_function(members, 9, features=features)
    assert counted.value <= counted.sauer


def test_counts_without_a_formula():
    grid = list(itertools.product(range(3), repeat=2))
    assert d.count_labellings(d.Rectangles(), grid).value == 6 * 6 + 1
    assert d.count_labellings(d.Stumps(), grid).value == 2 + 2 * 4
    assert told(d.count_labellings(d.Balls(), SCATTERED)) == (130, 130, True)
    assert d.count_labellings(d.Intervals(), [1, 1, 2]).value == 4
    assert not d.count_labellings(d.Intervals(20), range(60), time_limit=0.02).exact


def test_growth_of_a_matrix():
    matrix = np.random.default_rng(1).random((25, 7)) < 0.3
    for size in range(1, 8):
        sets = itertools.combinations(range(7), size)
        expected = max(len(np.unique(matrix[:, columns], axis=0)) for columns in sets)
        growth = d.growth_function(matrix, size)
        assert growth.exact
        assert growth.value == expected <= growth.sauer


def test_reference_counts():
    sizes = [(3, 3), (4, 3), (10, 5), (20, 5)]
    assert [d.cover_count(*size) for size in sizes] == [8, 14, 512, 10072]
    assert d.growth_function(d.Switches(3), 20).value == 2320


def test_the_sine_gives_a_hundred_points_any_labels():
    assert d.sine_classifier([1, -1, -1, 1, -1]).alpha_over_pi == 101101
    points = d.sine_points(100)
    assert points[1] == Fraction(1, 100)
    for labels in [*np.random.default_rng(0).integers(2, size=(5, 100)), [0] * 100, [1] * 100]:
        classifier = d.sine_classifier(labels)
        assert list(classifier(points)) == list(labels)
        with mpmath.workdps(130):
            alpha = mpmath.pi * classifier.alpha_over_pi
            assert [mpmath.sin(alpha / x.denominator) > 0 for x in points] == list(labels)


class LeastSquares:
    def fit(self, rows, labels):
        self.weights = np.linalg.lstsq(np.c_[rows, np.ones(len(rows))], labels)[0]

    def predict(self, rows):
        return rows @ self.weights[:-1] + self.weights[-1]


@pytest.mark.parametrize("features", [9, 29])
def test_effective_dimension_of_hyperplanes(features):
    measured = d.effective_dimension(LeastSquares(), features=features)
    assert measured.value == pytest.approx(features + 1, rel=0.2)
    assert 0 < measured.standard_error < 0.1 * measured.value
    assert measured.curve == pytest.approx(measured.gaps, abs=0.15)


def test_effective_dimension_sees_the_inputs_and_memorising():
    random = np.random.default_rng(0)
    flat = random.normal(size=(2000, 4)) @ random.normal(size=(4, 30))
    assert 3 < d.effective_dimension(LeastSquares(), points=flat).value < 7
    memorising = d.effective_dimension(KNeighborsClassifier(1), features=2, max_rows=200)
    assert memorising.value == math.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: d.shatter(d.Hyperplanes, TRIANGLE), "hypotheses must be"),
        (lambda: d.shatter(LinearRegression, TRIANGLE), "hypotheses must be"),
        (lambda: d.shatter(d.Hyperplanes(), [[0, 1], [1]]), "points must be numbers"),
        (lambda: d.shatter(d.Hyperplanes(), [[0, np.nan]]), "points must be finite"),
        (lambda: d.shatter(d.Hyperplanes(), []), "points must have a row"),
        (lambda: d.shatter(d.Intervals(), TRIANGLE), "points must have 1 coordinate"),
        (lambda: d.shatter(d.FiniteClass([[0, 1]]), [2]), "column positions"),
        (lambda: d.shatter(d.KernelMachines(lambda a, b: 1), TRIANGLE), "kernel"),
        (lambda: d.shatter(KNeighborsClassifier(9), TRIANGLE), "estimator cannot"),
        (lambda: d.find_hypothesis(d.Balls(), TRIANGLE, [0, 1]), "labels has 2"),
        (lambda: d.find_hypothesis(d.Balls(), TRIANGLE, [0, 1, 2]), "labels must be"),
        (lambda: d.growth_function(d.Balls(), 5), "No formula"),
        (lambda: d.Intervals(0), "count"),
        (lambda: d.effective_dimension(LeastSquares()), "features or as points"),
    ],
)
def test_nonsense_is_named(call, message):
    with pytest.raises(RiskPathError, match=message):
        call()
