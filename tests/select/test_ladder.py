"""The ladder, and the choice of its lowest rung that is near enough."""

import numpy as np
import pandas as pd
import pytest

import riskpath as rp

READABLE = {"families": ["tree", "linear", "additive"], "blend": True}


def table(rows=600, seed=0):
    """One strong curve, and a weak joint effect of three columns."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (rows, 4)), columns=list("abcd"))
    return X, np.sin(4 * X.a) + 0.4 * X.b + 0.4 * (X.c > 0) * (X.d > 0) + rng.normal(0, 0.3, rows)


@pytest.fixture(scope="module")
def best():
    return rp.select(*table(), **READABLE)


def test_the_ladder_leads_from_a_constant_to_the_best_model(best):
    first, *_, last = ladder = best.ladder
    y = np.delete(table()[1], best.sealed_rows)
    assert (first.family, first.size) == ("constant", 1)
    assert first.estimate == pytest.approx(y.std(), rel=0.01)
    assert (last.family, last.estimate) == (best.family, best.estimate)
    assert [rung.size for rung in ladder] == sorted(rung.size for rung in ladder)
    assert {"tree", "additive"} <= {rung.family for rung in ladder}
    assert "Ladder       constant" in str(best)
    assert best.to_dict()["ladder_picks"].keys() >= {"vc", "mdl", "sm"}
    with pytest.raises(KeyError):
        best.certificate["shortfall"]


@pytest.mark.parametrize("share", [0, 0.3, "500%"])
def test_the_lowest_rung_within_the_share_is_delivered(best, share, tmp_path):
    X, y = table()
    chosen = rp.select(X, y, simplest=share, **READABLE)
    most = best.estimate * (6 if isinstance(share, str) else 1 + share)
    rung = next(rung for rung in best.ladder if rung.estimate <= most)
    assert chosen.ladder == best.ladder
    assert (chosen.family, chosen.estimate) == (rung.family, rung.estimate)

    certificate, sealed = chosen.certificate, chosen.sealed_rows
    own, rival = (
        np.abs(each.model.predict(X) - y)[sealed].clip(0, certificate.cap).mean()
        for each in (chosen, best)
    )
    lost = certificate["shortfall"]
    assert lost.observed == pytest.approx(own - rival) and lost.observed <= lost.upper
    assert lost.delta + sum(each.delta for each in certificate.claims) == pytest.approx(0.05)
    assert "best" in str(certificate) and "Shortfall" in str(chosen)
    chosen.model.save(tmp_path / "model")
    assert rp.load(tmp_path / "model").certificate == certificate


def test_it_says_when_a_readable_model_is_about_as_good():
    X, _ = table()
    y = X.a + 0.2 * X.b + np.random.default_rng(1).normal(0, 0.5, len(X))
    said = " ".join(str(rp.select(X, y, families="additive")).split())
    assert "An additive model of 1 term is about as good" in said


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "auc"},
        {"loss": "f1", "weights": 1 + np.arange(600) % 3},
        {"loss": "log-loss", "groups": np.arange(600) // 2},
        {"loss": "balanced-error", "rule": "holdout", "refit": True},
        {"require": "recall>=0.7"},
    ],
    ids=str,
)
def test_every_kind_of_loss_has_a_shortfall(options):
    X, y = table()
    chosen = rp.select(X, y > 0, families=["tree", "linear"], simplest="200%", **options)
    lost = chosen.certificate["shortfall"]
    assert lost.method != "same model" and 0 < lost.observed < lost.upper
    assert ("before any threshold" in str(chosen.certificate)) == ("require" in options)


def test_without_sealed_rows_the_simplest_model_has_no_bound():
    chosen = rp.select(*table(), families="tree", simplest=0.5, certify=False)
    assert chosen.certificate is None and chosen.estimate > chosen.ladder[-1].estimate


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"simplest": bad}, "such as 5%") for bad in (5, -0.1, "five", True, float("nan"))),
        ({"simplest": 0.05, "rule": "mdl"}, "held-out"),
        ({"simplest": 0.05, "certify": "all-rows"}, "held-out"),
        ({"simplest": 0.05, "unlabelled": table(seed=1)[0]}, "--simplest"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(rp.RiskPathError, match=message):
        rp.select(*table(), **options)
