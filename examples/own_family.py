"""A family of your own: the lasso, whose whole path comes from one fit, against riskpath's."""

from dataclasses import dataclass

import numpy as np
from sklearn.datasets import make_regression
from sklearn.linear_model import lasso_path

import riskpath as rp


@dataclass
class Plane:
    slopes: np.ndarray
    intercept: float

    def predict(self, X):
        return X @ self.slopes + self.intercept


def fit_lasso(X, y, levels):
    """One model for each penalty. Whatever is learned, the scaling too, is learned in here."""
    centre, scale, spread = X.mean(axis=0), X.std(axis=0) + 1e-12, y.std() or 1
    _, weights, _ = lasso_path((X - centre) / scale, (y - y.mean()) / spread, alphas=levels)
    return [Plane(slopes, y.mean() - centre @ slopes) for slopes in spread * weights.T / scale]


# From simple to complex, and in units that do not depend on the number of rows.
lasso = rp.families.Custom("lasso", fit_lasso, levels=np.geomspace(1, 0.003, 15))

if __name__ == "__main__":
    X, y = make_regression(200, 80, n_informative=4, noise=20, random_state=0)
    print(rp.select(X, y, families=["auto", lasso], effort="quick", blend=False))
