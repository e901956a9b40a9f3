import numpy as np
import pytest

from riskpath import studies
from riskpath.studies._teachers import CurveTeacher
from riskpath.studies._theory_studies import decomposition


def curves_of(**settings):
    study = studies.run("bias-variance", rows=[40], **settings)
    return {each["curve"]: np.array(each["values"]) for each in study.to_dict()["curves"]}


def test_two_fits_suffice_for_an_unbiased_estimate():
    fits = 0.3 + np.random.default_rng(0).normal(size=(2, 1, 100_000))
    assert np.ravel(decomposition(fits, np.zeros(100_000))) == pytest.approx([0.09, 1], abs=0.015)


@pytest.mark.parametrize("degree", [1, 3, 10])
def test_polynomials_agree_with_the_algebra_of_least_squares(degree):
    curves, teacher = curves_of(repeats=10), CurveTeacher(0)
    x, clean = teacher.sample(40, np.random.default_rng(0))
    seen, new = (np.vander(2 * each[:, 0] - 1, degree + 1) for each in (x, teacher.points))
    smoother = new @ np.linalg.pinv(seen)
    bias = np.mean(np.square(smoother @ clean - teacher.truth))
    variance = 0.5**2 * np.square(smoother).sum(axis=1).mean()
    assert curves["squared bias"][degree - 1] == pytest.approx(bias, abs=0.005)
    assert curves["variance"][degree - 1] == pytest.approx(variance, rel=0.25)
    assert curves["true error"][degree - 1] == pytest.approx(0.25 + bias + variance, rel=0.05)


@pytest.mark.parametrize("family", ["polynomial", "kernel-ridge", "tree"])
def test_bias_falls_and_variance_rises_along_each_path(family):
    curves = curves_of(family=family, repeats=2)
    assert curves["squared bias"][0] > 10 * curves["squared bias"][-1]
    assert curves["variance"][0] < curves["variance"][-1] / 5
    assert 0 < curves["true error"].argmin() < len(curves["true error"]) - 1
    assert (np.diff(curves["training error"]) <= 1e-9).all()
