import numpy as np
import pandas as pd
import pytest

import riskpath as rp
from tests.samples import TASKS, mixed_frame


def by_hand(terms, X):
    """As the manual says: a missing number counts as 0, and has a term of its own."""
    design = pd.get_dummies(X, prefix_sep=" = ").astype(float).fillna(0)
    design = design.join(X.isna().add_suffix(" is missing")).assign(**{"(intercept)": 1})
    return sum(weight * design[name].to_numpy() for name, weight in terms.items())


@pytest.mark.parametrize("task", TASKS)
def test_the_terms_add_up_to_the_models_own_scores(task, tmp_path):
    X, y = mixed_frame(task)
    rp.select(X, y, families="linear").model.save(tmp_path / "model")
    model = rp.load(tmp_path / "model")
    terms = model.coefficients()
    each = [terms[label] for label in model.classes] if task == "multiclass" else [terms]
    scores = np.column_stack([by_hand(one, X) for one in each])
    np.testing.assert_allclose(scores, model._trained.raw(model._features(X)), atol=1e-8)
    if task == "binary":
        assert list(model.predict(X) == model.classes[1]) == list(scores[:, 0] > 0)


def test_they_are_in_the_columns_own_units():
    rng = np.random.default_rng(0)
    days, grams = rng.integers(300, size=200), rng.normal(5000, 900, 200)
    X = pd.DataFrame({"day": pd.to_datetime(days + 19_000, unit="D"), "(intercept)": grams})
    terms = rp.select(X, 2 * days - grams / 100, families="linear").model.coefficients()
    assert (terms["day"], terms["(intercept)'"]) == pytest.approx((2, -0.01), rel=0.01)


def test_under_a_loss_on_ratios_they_are_of_the_logarithm():
    X, y = mixed_frame("regression")
    model = rp.select(X, y, families="linear", loss="percentage").model
    np.testing.assert_allclose(np.exp(by_hand(model.coefficients(), X)), model.predict(X))


@pytest.mark.parametrize("family", ["tree", "polynomial"])
def test_other_models_have_none(family):
    with pytest.raises(rp.RiskPathError, match="families='linear'"):
        rp.select(*mixed_frame("regression", 60), families=family).model.coefficients()
