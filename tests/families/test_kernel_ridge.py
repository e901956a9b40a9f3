import numpy as np
import pytest
from scipy import stats
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import KernelCenterer

import riskpath as rp
from riskpath.families._kernel_ridge.centres import synthetic_centres
from riskpath.families._kernel_ridge.shifted import ShiftedSystem
from tests.samples import fit_path, numeric_data, standardized

PENALTIES = [0.1, 1e-3, 1e-5]
KERNEL = rp.kernels.Gaussian(0.2)


def indicators(data):
    return np.eye(data.classes)[data.targets] if data.classes else data.targets[:, None]


def peer(seen, targets, new, ridge):
    centring, mean = KernelCenterer().fit(KERNEL(seen)), targets.mean(0)
    machine = KernelRidge(ridge, kernel="precomputed")
    machine.fit(centring.transform(KERNEL(seen)), targets - mean)
    return machine.predict(centring.transform(KERNEL(new, seen))) + mean


@pytest.mark.parametrize(("rows", "tolerance"), [(100, 1e-9), (800, 2e-4)])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_fits_and_left_out_rows_equal_scikit_learns_refits(classes, rows, tolerance):
    data, new = numeric_data(classes, rows), numeric_data(classes, rows).features[:20] + 1
    path = fit_path(rp.families.KernelRidge(gamma=0.2, levels=PENALTIES), data)
    (seen, unseen), targets = standardized(data.features, new), indicators(data)
    left_out = path.left_out(data, slice(None))
    for index, penalty in enumerate(PENALTIES):
        expected = peer(seen, targets, unseen, rows * penalty)
        np.testing.assert_allclose(path.raw(new)[index], expected, atol=tolerance)
        for row in (0, rows - 1):
            others = np.arange(rows) != row
            expected = peer(seen[others], targets[others], seen[[row]], rows * penalty)
            np.testing.assert_allclose(left_out[index, [row]], expected, atol=5 * tolerance)


def test_the_spectrum_is_the_centred_gram_matrixs():
    data = numeric_data(0, 80)
    path = fit_path(rp.families.KernelRidge(gamma=0.2, levels=PENALTIES), data)
    gram = KernelCenterer().fit_transform(KERNEL(standardized(data.features, data.features)[0]))
    eigenvalues, vectors = np.linalg.eigh(gram)
    spectrum = path.capacity(data).spectrum
    np.testing.assert_allclose(spectrum.eigenvalues, eigenvalues[1:], atol=1e-10)
    np.testing.assert_allclose(spectrum.energies, (data.targets @ vectors[:, 1:]) ** 2, atol=1e-8)
    hat = gram @ np.linalg.inv(gram + 80 * PENALTIES[1] * np.eye(80))
    assert path.params(1)["degrees_of_freedom"] == pytest.approx(1 + np.trace(hat))


@pytest.mark.parametrize(("centres", "synthetic"), [(30, False), (30, True), (200, True)])
def test_nystrom_is_ridge_on_the_span_of_its_centres(centres, synthetic):
    data = numeric_data(0, 150)
    family = rp.families.KernelRidge(
        gamma=0.2, centres=centres, synthetic=synthetic, levels=PENALTIES
    )
    path = fit_path(family, data)
    design = np.column_stack([path.basis.transform(data.features), np.ones(150)])
    norm = np.pad(KERNEL(path.basis.centres), (0, 1))
    for index, penalty in enumerate(PENALTIES):
        for rows, got in [(slice(0, None), path.raw(data.features)), (slice(1, None), None)]:
            part = design[rows]
            weights = np.linalg.solve(
                part.T @ part + 150 * penalty * norm, data.targets[rows] @ part
            )
            got = path.left_out(data, slice(0, 1)) if got is None else got
            assert got[index, 0, 0] == pytest.approx(design[0] @ weights, abs=1e-6)


def test_synthetic_centres_predict_about_as_well_as_the_rows():
    data = numeric_data(0, 900)
    train, new = data.take(np.arange(300)), data.take(np.arange(300, 900))
    paths = (
        fit_path(rp.families.KernelRidge(gamma=0.2, synthetic=s), train) for s in (False, True)
    )
    exact, drawn = ((path.raw(new.features)[..., 0] - new.targets).std(1).min() for path in paths)
    assert drawn < 1.02 * exact


@pytest.mark.parametrize(("rows", "columns"), [(3, 2), (8, 3), (40, 500), (400, 6)])
def test_synthetic_centres_hold_no_value_of_a_row(rows, columns):
    rng = np.random.default_rng(0)
    points = rng.lognormal(size=(rows, columns))
    centres = synthetic_centres(np.vstack([points, *[points[:1]] * 200]), 2 * rows, rng)
    assert centres.shape == (2 * rows, columns) and np.isfinite(centres).all()
    assert not np.isin(centres, points).any()


def test_a_far_row_leaves_no_trace_among_synthetic_centres():
    points = np.random.default_rng(0).normal(size=(200, 5))
    points[7] = 1e6
    assert synthetic_centres(points, 400, np.random.default_rng(1)).max() < 6


def test_the_synthetic_centres_of_a_wide_table_do_not_span_its_rows():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(30, 1000))
    span = np.linalg.qr(synthetic_centres(points, 60, rng).T)[0]
    assert (np.square(points @ span).sum(1) / np.square(points).sum(1)).max() < 0.5


def test_synthetic_centres_keep_indicators_and_skew():
    rng = np.random.default_rng(0)
    points = np.column_stack([rng.lognormal(size=1000), rng.random(1000) < 0.3])
    centres = synthetic_centres(points, 1000, rng)
    assert stats.skew(centres[:, 0]) > 2 and np.isin(centres[:, 1], [0, 1]).mean() > 0.9


@pytest.mark.parametrize("rows", [1, 2, 800])
def test_shifted_systems_against_plain_inverses(rows):
    rng = np.random.default_rng(0)
    gram, targets = KERNEL(rng.normal(size=(rows, 3))), 1e40 * rng.normal(size=(rows, 2))
    ridges = np.array([10, 0.1, 0.002])
    system = ShiftedSystem(gram, ridges)
    for index, ridge in enumerate(ridges):
        inverse = np.linalg.inv(gram + ridge * np.eye(rows))
        expected = inverse @ targets
        limit = 1e-4 * np.abs(expected).max()
        np.testing.assert_allclose(system.solve(targets)[:, index], expected, atol=limit)
        np.testing.assert_allclose(
            system.inverse_diagonals()[index], inverse.diagonal(), rtol=3e-5 / ridge + 1e-5
        )
