"""Populations on which any model's true loss is known exactly.

Each takes a `select` and returns a trial for `check_coverage`. 250 rows seal 100.
"""

import numpy as np
import pandas as pd
from scipy import stats

ROWS = 242


def coin_flips(select, columns, *, identifier=False):
    def trial(rng):
        X = rng.normal(size=(ROWS, columns))
        if identifier:
            X = pd.DataFrame(X).assign(id=[f"row {row}" for row in range(ROWS)])
        return select(X, rng.integers(0, 2, ROWS)).certificate.upper, 0.5

    return trial


def noisy_steps(select, chances):
    """One column of equally likely values, each with its own chance of class 1."""
    chances, values = np.array(chances), np.arange(len(chances))[:, None]

    def trial(rng):
        x = rng.integers(0, len(chances), ROWS)
        chosen = select(x[:, None], (rng.random(ROWS) < chances[x]).astype(int))
        error = np.where(chosen.model.predict(values) == 1, 1 - chances, chances).mean()
        return chosen.certificate.upper, error

    return trial


def skewed_amounts(select):
    """y = x + a log-normal amount: most errors are small, and the rare ones decide the mean."""
    noise = stats.lognorm(1.5).ppf((np.arange(4000) + 0.5) / 4000)
    values = np.arange(4.0)[:, None]

    def trial(rng):
        x = rng.choice(values, ROWS)
        chosen = select(x, x[:, 0] + rng.choice(noise, ROWS))
        misses = np.abs(values + noise - chosen.model.predict(values)[:, None])
        return chosen.certificate.upper, np.minimum(misses, chosen.certificate.cap).mean()

    return trial


def repeated_patients(select):
    """Coin flips with every row present twice, which a memorising model can exploit."""

    def trial(rng):
        patients = np.repeat(np.arange(ROWS), 2)
        X, y = rng.normal(size=(ROWS, 2)), rng.integers(0, 2, ROWS)
        return select(X[patients], y[patients], groups=patients).certificate.upper, 0.5

    return trial
