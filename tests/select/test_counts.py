"""Counts and money: the deviances, exposures, totals, and the loss's own best constant."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_tweedie_deviance

import riskpath as rp

POWERS = {"poisson": 1, "tweedie": 1.5}


def policies(rows, seed=0):
    """The columns, the claims, and their true means."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.normal(size=rows),
            "power": rng.normal(size=rows),
            "years": rng.uniform(0.1, 3, rows),
        }
    )
    means = (X.years * np.exp(0.8 * X.age - 0.4 * X.power - 1)).to_numpy()
    return X, rng.poisson(means), means


def spending(rows, seed=0, spread=1.1):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    return X, np.exp(4 + 0.5 * X[:, 0] + spread * rng.normal(size=rows))


@pytest.mark.parametrize("loss", POWERS)
def test_the_linear_family_is_the_glm_with_an_offset(loss):
    X, y, _ = policies(400)
    family, power = rp.families.Linear(levels=[1e-9]), POWERS[loss]
    model = rp.select(X, y, loss=loss, exposure="years", families=family, certify=False).model
    peer = TweedieRegressor(power=power, alpha=0, link="log", tol=1e-9, solver="newton-cholesky")
    peer.fit(X[["age", "power"]], y / X.years, sample_weight=X.years ** (2 - power))
    wanted = {"(intercept)": peer.intercept_, "age": peer.coef_[0], "power": peer.coef_[1]}
    assert model.coefficients() == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("loss", POWERS)
@pytest.mark.parametrize(
    "options",
    [
        *({"families": name} for name in ("tree", "linear", "boosting", "boosting(leaves=4)")),
        {"families": ["forest(trees=5)", "extra-trees(trees=3)"]},
        {"families": ["linear", "boosting", "tree"], "blend": True},
    ],
)
def test_a_saved_model_is_positive_proportional_and_honestly_scored(loss, options, tmp_path):
    X, y, _ = policies(1200)
    chosen = rp.select(X, y, loss=loss, exposure="years", **options)
    chosen.model.save(tmp_path / "model.riskpath")
    model, (new, truth, means) = rp.load(tmp_path / "model.riskpath"), policies(4000, seed=1)
    said = model.predict(new)
    assert (said > 0).all()
    np.testing.assert_allclose(model.predict(new.assign(years=1000 * new.years)), 1000 * said)

    flat = y.sum() / X.years.sum() * new.years
    own, best, constant = (
        mean_tweedie_deviance(truth, each, power=POWERS[loss]) for each in (said, means, flat)
    )
    assert own < (best + constant) / 2
    assert chosen.estimate == pytest.approx(own, rel=0.12)
    assert model.certificate == chosen.certificate
    assert model.certificate.baseline == pytest.approx(constant, rel=0.15)
    assert rp.certify(model, new, truth).uncapped == pytest.approx(own)


def test_a_tree_prints_its_rates():
    X, y, _ = policies(300)
    family = rp.families.Tree(levels=[1])
    model = rp.select(X, y, exposure="years", families=family, certify=False).model
    rate, name = model.rules().removeprefix("predict ").split(" * ")
    assert (float(rate), name) == (pytest.approx(y.sum() / X.years.sum(), rel=1e-3), "years")


@pytest.mark.parametrize("family", ["tree", "linear", "boosting", "boosting(leaves=4)", "forest"])
def test_a_fold_without_any_claim_does_no_harm(family):
    X, y = policies(60)[0], 1.0 * (np.arange(60) == 7)
    said = rp.select(X, y, loss="poisson", families=family, certify=False).model.predict(X)
    assert (said > 0).all()
    assert said.sum() < 5


@pytest.mark.parametrize("value", [0, -1, np.nan, np.inf])
def test_an_unusable_exposure_is_refused_even_in_a_sealed_row_or_a_new_one(value):
    X, y, _ = policies(400)
    chosen = rp.select(X, y, exposure="years", families="linear")
    row = chosen.sealed_rows[0]
    X.loc[row, "years"] = value
    for attempt in (lambda: rp.select(X, y, exposure="years"), lambda: chosen.model.predict(X)):
        with pytest.raises(rp.RiskPathError, match=f"positive number.*'years'.*row {row + 1}"):
            attempt()


def test_a_negative_count_is_refused_even_in_a_sealed_row():
    X, y, _ = policies(400)
    y[rp.select(X, y, loss="poisson", families="linear").sealed_rows[0]] = -2
    with pytest.raises(rp.RiskPathError, match=r"cannot be negative.*'-2' in row"):
        rp.select(X, y, loss="poisson")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exposure": "yaers"}, "years"),
        ({"exposure": np.ones(100)}, "name of a column"),
        ({"exposure": "years", "loss": "log"}, "poisson, tweedie or squared"),
        ({"exposure": "years", "monotone": {"years": "down"}}, "rise with the exposure"),
        ({"loss": "poisson", "families": "svm"}, "cannot minimise the Poisson loss"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(rp.RiskPathError, match=message):
        rp.select(*policies(100)[:2], **options)


def test_a_good_model_of_skewed_spending_is_not_called_worse_than_a_constant():
    X, y = spending(20_000)
    chosen = rp.select(X, y, families="linear")
    certificate, squared = chosen.certificate, chosen.certificate["squared"]
    assert certificate.loss == "absolute"
    assert certificate.claims[0].delta == pytest.approx(0.05)
    assert certificate.upper > certificate.baseline
    assert squared.observed < squared.baseline
    assert "no better" not in chosen.summary()

    new, truth = spending(200_000, seed=1)
    misses = np.minimum(np.abs(chosen.model.predict(new) - truth), squared.cap)
    assert 0.75 * squared.upper < np.sqrt(np.mean(misses**2)) < squared.upper


def test_a_paired_bound_proves_what_the_plain_one_cannot():
    X, y = spending(4000, spread=1.5)
    certificate = rp.select(X, y, loss="tweedie", families="linear").certificate
    assert certificate.upper > certificate.baseline
    assert certificate.beats_constant
    assert "proved better" in str(certificate)


def test_a_model_of_noise_is_not_proved_better_than_a_constant():
    X, y = spending(3000)
    chosen = rp.select(X[:, 1:], y, families="linear")
    assert chosen.certificate.beats_constant is False
    assert "no better" in str(chosen.certificate)


@pytest.mark.parametrize(("loss", "is_low"), [("log", True), ("tweedie", False)])
def test_totals_are_shown_and_a_fraction_of_the_total_is_pointed_out(loss, is_low):
    X, y = spending(3000)
    chosen = rp.select(X, y, loss=loss, families="linear")
    sealed, totals = chosen.sealed_rows, chosen.certificate.totals
    assert totals.actual == pytest.approx(y[sealed].sum())
    assert totals.predicted == pytest.approx(chosen.model.predict(X[sealed]).sum())
    assert f"{totals.share:.0%}" in chosen.summary()
    assert ("low-total" in [note.code for note in chosen.notes]) == is_low
