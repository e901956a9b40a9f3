"""The bound on a regression's capped miss."""

import math
from bisect import bisect_left
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import riskpath as rp
from riskpath.bounds._vc import miss_steps
from riskpath.families._capacity import subset_cost
from riskpath.families._proved import provable
from riskpath.rules._bounds import capped_scores
from tests.samples import dataset, fit_path, mixed_frame


def measured(family, data):
    variant = provable(family, data.shape)
    path = fit_path(variant, data)
    return path, variant._capacity(path, data).misses


def chance_bound(count, growth, delta):
    def is_rare(total):
        return stats.hypergeom.cdf(count, 2000, total, 400) <= delta / (4 * growth)

    return (bisect_left(range(2000), True, key=is_rare) - 1 - count) / 1600


def sauer(dimension):
    """On both sides of 400 rows and their 1,600 ghosts."""
    return (math.e * 4000 / dimension) ** dimension


# Of three columns: one or none that are numbers, and no gaps.
ONE_NUMBER, NO_NUMBER, NO_GAPS = 2 * 3 * 6, 2 * 2, 2 * 2


@pytest.mark.parametrize(
    ("family", "categories", "growth", "limits"),
    [
        (rp.families.Tree(levels=[2]), 0, 6 * 6 * 2001 * sauer(3), 1),
        (rp.families.Tree(levels=[2]), 2, 6 * 6 * 4 * 2001 * sauer(3), 1),
        (rp.families.Linear(levels=[1e-9]), 0, ONE_NUMBER * NO_GAPS * 2 * sauer(3), 7),
        (
            rp.families.Linear(levels=[1e-9]),
            2,
            NO_NUMBER * NO_GAPS * 12 * (math.e * 3 * 2001 / 2) ** 2 * sauer(4),
            7,
        ),
        (rp.families.Polynomial(levels=[3]), 0, ONE_NUMBER * NO_GAPS * 2 * 12 * sauer(5), 7),
    ],
)
def test_against_independent_arithmetic(family, categories, growth, limits):
    """Of 400 rows, 300 are missed by 1 and 100 by 3."""
    x = np.arange(400) % 2
    y = 10 * x + np.tile(np.repeat([1, -1, 1, -1, 1, -1, 3, -3], 2), 25)
    data = replace(dataset(x[:, None], y, 0, [categories]), offered_columns=3)
    misses = measured(family, data)[1]
    every, some, none = 1, *(chance_bound(count, growth, 0.045) for count in (100, 0))
    outside = stats.beta.isf(0.005, limits, 401 - limits)
    for cap, expected in [(2, every + some), (5, every + 2 * some + 2 * none)]:
        found = capped_scores(misses, 400, cap, 0.05).values[0]
        assert found == pytest.approx(expected + cap * outside, abs=1e-6)
    assert capped_scores(misses, 400, 5, 0.0).values[0] == 5


def test_the_steps_lie_just_above_the_misses():
    misses = np.r_[np.random.default_rng(0).exponential(size=5000), np.nan]
    sizes, beyond = miss_steps(misses)
    assert (beyond == [np.count_nonzero(~(misses <= size)) for size in sizes])[sizes < np.inf].all()
    area = np.diff(np.minimum(sizes, 4), append=4) @ beyond / len(misses)
    assert np.fmin(misses, 4).mean() <= area <= 1.02 * np.fmin(misses, 4).mean()


def test_the_weights_of_all_subsets_sum_to_at_most_one():
    for among in (1, 2, 9, 40):
        weights = (math.comb(among, k) * math.exp(-subset_cost(k, among)) for k in range(among + 1))
        assert 0.5 <= sum(weights) + 1e-12 <= 1


def test_the_allowance_covers_a_polynomials_rounding():
    x = 1e6 + np.random.default_rng(0).exponential(size=200)
    path, misses = measured(rp.families.Polynomial(levels=[8]), dataset(x[:, None], np.sin(x), 0))
    predictor = path.predictor(0)
    basis, exact = predictor.basis, np.vectorize(Fraction, otypes=[object])
    points = (exact(x) - exact(basis.inputs.centres)) * exact(basis.inputs.scales)
    shifts, norms = exact(basis.shifts[:, 0]), exact(basis.norms[:, 0])
    terms = [0 * points, 0 * points + 1]
    for at in range(8):
        terms.append(((points - shifts[at]) * terms[-1] - norms[at - 1] * terms[-2]) / norms[at])
    truth = exact(predictor.weights[0]) @ np.array(terms[2:]) + exact(predictor.intercepts)
    error = np.abs(exact(predictor.raw(x[:, None])[:, 0]) - truth).max()
    assert 0 < error < misses.rounding[0] < 1e-4


def misses_on_noise(family, columns, runs, *, is_paid=True):
    """The target is ±1 by a coin flip, so at a cap of 2 every model misses by at least 1."""
    count = 0
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        data = dataset(rng.normal(size=(200, columns)), rng.choice([-1, 1], 200), 0)
        misses = measured(family, data)[1]
        if not is_paid:
            free = dict.fromkeys(["offset", "degree", "dimension"], 0 * misses.rounding)
            misses = replace(misses, growth=replace(misses.growth, **free), limits=1)
        count += capped_scores(misses, 200, 2, 0.05).values.min() < 1
    return count


@pytest.mark.parametrize(
    ("family", "columns"),
    [
        (rp.families.Tree(levels=[1, 4, 100]), 3),
        (rp.families.Linear(levels=[1, 1e-4]), 120),
        (rp.families.Polynomial(levels=[1, 2]), 14),
    ],
)
def test_coverage_and_a_class_that_is_not_paid_for(family, columns):
    allowed = stats.binom.isf(1e-3, 30, 0.05)
    assert misses_on_noise(family, columns, 30) <= allowed
    assert misses_on_noise(family, columns, 12, is_paid=False) > allowed


def parabola(rows, seed):
    """Amounts that are often 0, so that the floor on the predictions matters."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (rows, 1))
    return x, np.maximum(4 * x[:, 0] ** 2 + rng.normal(0, 0.3, rows) - 0.2, 0)


@pytest.mark.parametrize(("family", "slack"), [("tree", 2.2), ("linear", 1.4), ("polynomial", 1.5)])
def test_the_certificate_covers_the_known_miss_and_says_something(family, slack, tmp_path):
    (X, y), (new, truth) = parabola(5000, 0), parabola(50_000, 1)
    chosen = rp.select(X, y, families=family, certify="all-rows")
    certificate, model = chosen.certificate, chosen.model
    missed = np.minimum(np.abs(model.predict(new) - truth), certificate.cap).mean()
    assert missed < certificate.upper < slack * missed
    assert (certificate.loss, certificate.method, certificate.n) == ("absolute", "srm", 5000)
    assert certificate.over_cap == np.count_nonzero(np.abs(model.predict(X) - y) > certificate.cap)
    assert "5,000 training rows" in str(certificate) and "never seen" not in str(certificate)
    assert family != "polynomial" or chosen.level == 2
    model.save(tmp_path / "model")
    assert rp.load(tmp_path / "model").certificate == certificate


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_only_srm_itself_pays_for_measuring_the_misses():
    X, y = mixed_frame("regression")
    families = ["tree", "linear", "polynomial", "linear(constrained=true)"]
    chosen = rp.select(X.assign(empty=np.nan), y, families=families, rule="srm", keep=["empty"])
    assert all(path.kinds["srm"] == "bound" for path in chosen.paths.values())
    cap = f"mean miss capped at {chosen.to_dict()['scoring_cap']:,.12g} "
    assert " ".join(str(chosen).split()).count(cap) == 1
    assert "srm" not in rp.select(X, y, families="tree").paths["tree"].scores


def test_the_readings_are_paid_for(monkeypatch):
    X, y = parabola(1000, 0)
    paid = rp.select(X, y, families="linear", certify="all-rows").certificate.upper
    monkeypatch.setattr("riskpath._select.preparing.reading_nats", lambda *_: 0.0)
    assert rp.select(X, y, families="linear", certify="all-rows").certificate.upper < paid
