import numpy as np
import pytest

import riskpath as rp
from riskpath._model.encoding.target import positive_class

PAIRS = [
    (0, 1),
    (-1, 1),
    ("0.0", "1.0"),
    (2, 1),
    (False, True),
    ("FALSE", "TRUE"),
    ("F", "T"),
    ("No", "Yes"),
    ("N", "Y"),
    ("neg", "pos"),
    ("non", "oui"),
    ("not_fraud", "fraud"),
    ("no", "maybe"),
]


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_customary_name_is_positive_however_common_it_is(pair, share):
    truth = (np.arange(200) < 200 * share).astype(int)
    assert positive_class(None, pair, truth) == 1
    assert positive_class(None, pair[::-1], truth) == 0


@pytest.mark.parametrize(("later", "positive"), [(60, 1), (95, 1), (105, 1), (140, 0)])
def test_among_other_names_the_rarer_is_positive_unless_they_are_nearly_tied(later, positive):
    assert positive_class(None, ("f", "m"), (np.arange(200) < later).astype(int)) == positive


def test_select_and_certify_agree_on_a_common_class_one():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 1))
    y = (x[:, 0] + rng.normal(size=600) > -0.6).astype(int)
    chosen = rp.select(x, y, families="linear", claims="recall").certificate
    given = rp.certify_predictions(y, (x[:, 0] > 0).astype(int), claims="recall")
    assert chosen.positive == given.positive == "1"
