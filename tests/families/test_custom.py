import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeClassifier

import riskpath as rp
from riskpath.families import Custom, Sweep
from tests.report.browser import words
from tests.samples import mixed_frame

pytestmark = pytest.mark.filterwarnings("ignore:.*cannot be saved")


def ridges(X, y, levels, sample_weight):
    return [Ridge(level).fit(X, y, sample_weight) for level in levels]


def trees(X, y, levels, random_state):
    return [
        DecisionTreeClassifier(max_depth=depth, random_state=random_state).fit(X, y)
        for depth in levels
    ]


@pytest.mark.parametrize("weights", [None, np.arange(240) % 3 + 1])
def test_it_scores_as_a_sweep_of_the_same_models_does(weights):
    levels = [1000, 10, 0.1]
    families = [Custom("mine", ridges, levels=levels), Sweep(Ridge(), "alpha", levels)]
    paths = rp.select(*mixed_frame("regression"), families=families, weights=weights).paths
    np.testing.assert_allclose(paths["mine"].scores["cv"], paths["sweep"].scores["cv"])


def test_a_classifier_is_certified_reported_and_repeatable(tmp_path):
    X, y = mixed_frame("multiclass")
    first, second = (
        rp.select(X, y, families=Custom("cart", trees, levels=[1, 4])) for _ in range(2)
    )
    assert (first.family, first.level) == ("cart", 4)
    assert first.certificate == second.certificate
    assert first.certificate.upper < first.certificate.baseline
    first.report(tmp_path / "report.html")
    assert "We chose cart (level = 4)" in words((tmp_path / "report.html").read_text("utf-8"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("tree", ridges, [1]), "riskpath's own"),
        (("<b>", ridges, [1]), "a short word"),
        (("mine", Ridge(), [1]), "must be a function"),
        (("mine", ridges, [1, 1]), "distinct numbers"),
        (("mine", ridges, None), "distinct numbers"),
        (("mine", lambda X, y, levels: 1 / 0, [1]), "mine family failed: division by zero"),
        (("mine", lambda X, y, levels: [Ridge()], [1, 2]), "1 model for 2 levels"),
        (("mine", lambda X, y, levels: [None], [1]), "level 1 cannot predict"),
    ],
)
def test_a_broken_contract_is_a_clear_error(arguments, message):
    with pytest.raises(rp.RiskPathError, match=message):
        rp.select(*mixed_frame("regression"), families=Custom(*arguments[:2], levels=arguments[2]))
