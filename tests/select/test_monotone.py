"""Monotone constraints hold for the saved model, even where the rows say otherwise."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import riskpath as rp

DIRECTIONS = {"income": "up", "debt": "down", "day": "up"}


def table(rows, seed):
    """Correlated numbers invite derived columns, and the signal runs both ways in each."""
    rng = np.random.default_rng(seed)
    income = rng.normal(size=rows)
    debt, town = income + 0.5 * rng.normal(size=rows), rng.integers(9, size=rows)
    day = rng.integers(1500, size=rows)
    signal = np.sin(2 * income) + 2 * (income - debt) * (town % 3 - 0.5) + np.sin(day / 58)
    X = pd.DataFrame(
        {
            "income": np.where(rng.random(rows) < 0.1, np.nan, income),
            "debt": debt,
            "rent": debt + 0.3 * rng.normal(size=rows),
            "town": np.array(list("abcdefghi"))[town],
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D"),
        }
    )
    return X, signal + 0.5 * rng.normal(size=rows)


TASKS = {
    "values": (lambda y: y, {}),
    "counts": (lambda y: np.rint(np.exp(y / 2)), {"loss": "poisson"}),
    "logs": (np.exp, {"loss": "log"}),
    "classes": (lambda y: y > 0, {}),
    "first class": (lambda y: y > 0, {"positive": False, "loss": "f1"}),
}


@pytest.mark.parametrize(
    ("task", "families"),
    [
        *((task, "auto") for task in TASKS),
        *((task, name) for task in ("values", "classes") for name in ("linear", "boosting")),
        ("counts", "boosting(leaves=8)"),
        ("first class", "boosting(leaves=8)"),
    ],
)
def test_a_saved_model_never_moves_the_wrong_way(task, families, tmp_path):
    (X, signal), (target, options) = table(500, 0), TASKS[task]
    chosen = rp.select(
        X, target(signal), monotone=DIRECTIONS, families=families, certify=False, **options
    )
    chosen.model.save(tmp_path / "model.riskpath")
    model, (new, _), rng = (
        rp.load(tmp_path / "model.riskpath"),
        table(3000, 1),
        np.random.default_rng(2),
    )

    def said(rows):
        if "class" not in task:
            return model.predict(rows)
        return model.predict_proba(rows)[:, int(options.get("positive", True))]

    before, moved = said(new), 0
    for name, way in DIRECTIONS.items():
        steps = 10 ** rng.uniform(-3, 0.7, len(new))
        steps = pd.to_timedelta(np.ceil(300 * steps), "D") if name == "day" else steps
        change = said(new.assign(**{name: new[name] + steps})) - before
        assert (change if way == "up" else -change).min() >= -1e-12
        moved += np.abs(change).max()
    assert moved > 0.02


def test_signed_least_squares_agrees_with_a_peer():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3)) @ rng.normal(size=(3, 3))
    y = X @ [-1, -1, 1] + rng.normal(size=200)
    X = pd.DataFrame(X, columns=list("abc"))
    family, ways = rp.families.Linear(levels=[1e-10]), {"a": "up", "b": "down"}
    found = rp.select(X, y, monotone=ways, families=family, certify=False).model.coefficients()
    limits = [-np.inf, 0, -np.inf, -np.inf], [np.inf, np.inf, 0, np.inf]
    peer = optimize.lsq_linear(np.c_[np.ones(200), X], y, limits, method="bvls").x
    assert list(found.values()) == pytest.approx(peer, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"town": "up"}}, "'town'.*no order"),
        ({"monotone": {"incom": "up"}}, "income"),
        ({"monotone": {"income": "rising"}}, "up or down"),
        ({"monotone": ["income"]}, "columns and directions"),
        ({"monotone": DIRECTIONS, "families": "forest", "task": "regression"}, "takes no monotone"),
        ({"monotone": DIRECTIONS, "task": "classification"}, "two classes"),
    ],
)
def test_a_constraint_that_cannot_hold_is_refused(options, message):
    with pytest.raises(rp.RiskPathError, match=message):
        rp.select(table(90, 0)[0], np.arange(90) % 3, **options)
