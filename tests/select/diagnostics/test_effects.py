import numpy as np
import pandas as pd
import pytest

import riskpath as rp


def effects_of(selection):
    _, found = selection._background.explained(selection._record, selection.model)
    return {effect.name: effect for effect in found}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-2, 2, (500, 2)), columns=["dose", "noise"])
    X["ward"] = rng.choice(["a", "b", "c"], 500, p=[0.2, 0.5, 0.3])
    return X, X["dose"] ** 2 + 3 * (X["ward"] == "c")


def test_a_known_shape_is_found_and_an_idle_column_is_left_out(table):
    found = effects_of(rp.select(*table, families="polynomial"))
    assert set(found) == {"dose", "ward"}
    ((_, bowl),), ((_, steps),) = found["dose"].lines, found["ward"].lines
    assert np.ptp(bowl - np.square(found["dose"].values)) < 0.01
    assert found["ward"].labels == ("b", "c", "a")
    assert np.subtract(steps, steps[0]) == pytest.approx([0, 3, 0], abs=0.01)


@pytest.mark.parametrize(("positive", "sign"), [("high", 1), ("low", -1)])
def test_a_classifiers_effect_is_on_the_positive_class(table, positive, sign):
    X, y = table
    chosen = rp.select(X, np.where(y > 2.5, "high", "low"), families="tree", positive=positive)
    ((code, chances),) = effects_of(chosen)["ward"].lines
    assert chosen.model.classes[code] == positive
    assert sign * (chances[1] - chances[0]) > 0.5
