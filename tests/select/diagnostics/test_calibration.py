import numpy as np
import pytest

from riskpath._select.diagnostics import reliability


def drawn(stated, true_chance):
    truth = (np.random.default_rng(1).random(len(stated)) < true_chance).astype(int)
    return truth, np.column_stack([1 - stated, stated]), np.ones(len(stated))


def test_true_chances_lie_on_the_diagonal_and_false_ones_do_not():
    stated = np.random.default_rng(0).random(5000)
    honest = reliability(*drawn(stated, stated), 1)
    gaps = np.subtract(honest.observed, honest.stated) / honest.standard_errors
    assert sum(honest.rows) == 5000 and len(gaps) == 10 and 0.5 < np.abs(gaps).max() < 3.5
    assert reliability(*drawn(stated, stated**2), 1).mean_gap == pytest.approx(1 / 6, abs=0.02)


def test_a_rare_class_still_shows_its_high_probabilities():
    stated = np.random.default_rng(0).beta(0.05, 3, 5000)
    assert reliability(*drawn(stated, stated), 1).stated[-1] > 0.4


def test_equal_probabilities_stay_together_and_weights_count():
    truth, chances = np.tile([0, 1], 200), np.full((400, 2), [0.7, 0.3])
    found = reliability(truth, chances, np.where(truth, 0.5, 1.5), 0)
    assert found.rows == (400,) and found.observed == (0.75,)
    assert found.stated == pytest.approx((0.7,))
    assert found.standard_errors[0] == pytest.approx((0.75 * 0.25 / 320) ** 0.5, rel=0.01)


def test_many_classes_go_by_the_likeliest():
    found = reliability(np.array([2, 2, 2, 0]), np.tile([0.2, 0.2, 0.6], (4, 1)), np.ones(4), None)
    assert found.of is None and found.observed == (0.75,)
