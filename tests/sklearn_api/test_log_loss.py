"""The compiled log loss against SciPy's functions, to the last few digits."""

import numpy as np
import pytest
from scipy.special import log_softmax

from riskpath._sklearn.paths.log_loss import LogisticProblem
from tests.sklearn_api.comparing import table, weights_for


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("size", [1e-3, 1, 30, 1e4])
def test_losses_and_gradients_are_scipys(classes, size):
    X, y = table(classes)
    weights, outputs = weights_for(y), 1 if classes == 2 else classes
    models = size * np.random.default_rng(0).normal(size=(3, outputs, X.shape[1] + 1))
    losses, gradients = LogisticProblem(X, y, weights, has_intercept=True)(models)

    design, shares = np.c_[X, np.ones(len(X))], weights / weights.sum()
    odds = np.pad(models @ design.T, [(0, 0), (classes - outputs, 0), (0, 0)])
    logs, is_own = log_softmax(odds, axis=1), y == np.arange(classes)[:, None]
    np.testing.assert_allclose(losses, -(logs * is_own).sum(axis=1) @ shares, rtol=1e-14)
    expected = ((np.exp(logs) - is_own) * shares)[:, -outputs:] @ design
    np.testing.assert_allclose(gradients, expected, rtol=0, atol=1e-15 * max(size, 4))
