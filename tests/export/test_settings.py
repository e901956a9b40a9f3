"""What `select`'s other options add to a model, in both formats."""

import numpy as np
import pytest

import riskpath as rp
from riskpath._model.tracking import Recentred
from tests.export.engines import DuckDB, assert_answers_alike, in_onnxruntime, tidy
from tests.export.samples import odd_rows, shop

pytest.importorskip("onnxruntime")


@pytest.fixture(params=["model.onnx", "model.sql"])
def exported(request, tmp_path):
    def answers(model, frame):
        model.export(path := tmp_path / request.param)
        if path.suffix == ".onnx":
            return in_onnxruntime(path, tidy(model, frame))
        return DuckDB().answers(path.read_text(), tidy(model, frame))

    return answers


@pytest.fixture(scope="module")
def counting():
    frame, rates = shop("regression")
    rng = np.random.default_rng(0)
    frame["years"] = rng.uniform(0.1, 3, len(frame))
    counts = rng.poisson(rates * frame.years)
    return rp.select(frame, counts, loss="poisson", exposure="years", families="additive").model


def test_an_additive_model_of_counts_is_proportional_to_the_exposure(counting, exported):
    frame = odd_rows().assign(years=np.geomspace(0.01, 1000, 60))
    assert_answers_alike(counting, frame, exported(counting, frame))


def test_a_row_without_a_usable_exposure_gets_no_prediction(counting, exported):
    got = exported(counting, odd_rows()[:3].assign(years=[np.nan, -1, 1]))["prediction"]
    assert np.isnan(np.array(got, float)).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("task", "metric", "by"),
    [
        ("binary", "recall", "member"),
        ("multiclass", "coverage", "floor"),
        ("regression", "coverage", "member"),
    ],
)
def test_each_subgroup_keeps_its_own_setting(task, metric, by, exported):
    frame, y = shop(task, 900)
    options = {"by": by, "require": f"{metric}>=0.7 in each subgroup", "independent": True}
    model = rp.select(frame.assign(floor=3 * frame.member), y, families="linear", **options).model
    assert len(set(model._trained.setting.values)) == 2
    rows = odd_rows().assign(floor=[0, 3, 1, np.nan] * 15, member=[True, False, None] * 20)
    assert_answers_alike(model, rows, exported(model, rows))


@pytest.fixture(scope="module")
def tracked():
    frame, y = shop("regression", 900)
    y, order = y + 3 * (frame.sold.rank() / 900) ** 2, np.argsort(frame.sold)
    old, new = order[:700], order[700:760]
    options = {"time": "sold", "require": "coverage>=0.8", "families": "linear"}
    watch = rp.Monitor.of(rp.select(frame.iloc[old], y[old], **options).model)
    with pytest.warns(UserWarning, match="No answer is on record"):
        watch.observe(frame.iloc[new], y[new] + (frame.town[new] == "Ayr"))
    return watch.model


def test_a_tracked_setting_is_exported_as_it_stands_with_a_warning(tracked, exported):
    assert isinstance(tracked._trained.predictor, Recentred)
    assert tracked._trained.predictor.offsets.any()
    with pytest.warns(UserWarning, match="does not apply to the export"):
        got = exported(tracked, odd_rows())
    assert_answers_alike(tracked, odd_rows(), got)
