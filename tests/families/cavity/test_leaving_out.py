"""Cavity outputs against real refits, each without one row."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, SVR

import riskpath as rp
from riskpath._core.metric import raw_losses
from riskpath._metrics.error import Error
from riskpath._metrics.means import Squared
from tests.samples import dataset, fit_path, numeric_data

ROWS = 90


def refitted(fit, ask, design, targets):
    rows = np.arange(len(design))
    answers = [ask(fit(design[rows != at], targets[rows != at]), design[[at]]) for at in rows]
    return np.array(answers).reshape(len(design), -1)


def unexplained(path, data, index, exact):
    """What the cavities leave of the distance from the fitted outputs to the refitted ones."""
    (cavity,) = path.cavities(data, slice(index, index + 1))
    fitted = path.raw(data.features)[index]
    return np.abs(cavity.raw - exact).sum() / np.abs(fitted - exact).sum()


@pytest.mark.parametrize(("classes", "most"), [(2, 0.05), (4, 0.4)])
@pytest.mark.parametrize("way", ["linear", "mean field", "polynomial"])
def test_logistic_cavities_are_near_the_refits(classes, most, way, monkeypatch):
    data = numeric_data(classes, ROWS, columns=3 if way == "polynomial" else 8)
    family = rp.families.Linear(levels=[1, 0.02])
    if way == "polynomial":
        family = rp.families.Polynomial(levels=[1, 2, 3], penalty=0.02)
    if way == "mean field":
        monkeypatch.setattr("riskpath.families._cavity._MOST_FLOPS_ON_AXES", 0)
        most += 0.15
    path = fit_path(family, data)
    design = path.predictor(1).basis.transform(data.features)
    model = LogisticRegression(C=1 / (0.02 * ROWS), solver="newton-cholesky", tol=1e-8)
    exact = refitted(model.fit, LogisticRegression.decision_function, design, data.targets)
    assert unexplained(path, data, 1, exact) < most


def test_a_polynomials_cavities_for_values_are_exact():
    data = numeric_data(0, 30, columns=2)
    family, rows = rp.families.Polynomial(levels=[1, 2]), np.arange(30)
    exact = [fit_path(family, data, rows[rows != at]).raw(data.features)[1, at] for at in rows]
    assert unexplained(fit_path(family, data), data, 1, np.array(exact)) < 1e-6


@pytest.mark.parametrize("kernel", ["gaussian", "linear"])
@pytest.mark.parametrize("classes", [0, 2, 4])
def test_support_vector_cavities_are_near_the_refits(classes, kernel):
    data = numeric_data(classes, ROWS)
    gamma = {"gamma": 0.2} if kernel == "gaussian" else {}
    path = fit_path(rp.families.SVM(kernel=kernel, levels=[0.1, 1, 30], **gamma), data)
    design = path.basis.inputs.transform(data.features)
    settings = {"kernel": "rbf" if gamma else kernel, "tol": 1e-5, **gamma}
    if classes:
        exact = refitted(SVC(**settings).fit, SVC.decision_function, design, data.targets)
    else:
        scale = data.targets.std()
        model = SVR(C=scale, epsilon=0.1 * scale, **settings)
        exact = refitted(model.fit, SVR.predict, design, data.targets)
    if gamma:  # with few features, rows take each other's places, and only the mean loss is near
        assert unexplained(path, data, 1, exact) < 0.25
    raws = np.stack([exact, list(path.cavities(data))[1].raw])
    losses = raw_losses(Error() if classes else Squared(), raws, path.link, data.targets)
    assert losses[1].mean() == pytest.approx(losses[0].mean(), rel=0.12 if gamma else 0.25)


def test_a_hard_margins_cavity_is_exact_while_the_support_stays():
    data = dataset(np.eye(8) + 0.1 * np.tri(8), np.arange(8) % 2, 2)
    path = fit_path(rp.families.SVM(gamma=0.2, hard_margin=True), data)
    model, design = SVC(C=1e6, gamma=0.2, tol=1e-6), path.basis.inputs.transform(data.features)
    exact = refitted(model.fit, SVC.decision_function, design, data.targets)
    assert unexplained(path, data, 0, exact) < 0.01
