import numpy as np
import pytest

from riskpath.families._cavity import averaged_response, exact_response, single


def problem(rows, *shapes):
    rng = np.random.default_rng(0)
    layers = [tuple(single(rng.normal(size=(rows, size))) for size in shape) for shape in shapes]
    return layers, rng.uniform(0.01, 0.25, rows)


@pytest.mark.parametrize("rows", [12, 300], ids=["by rows", "by weights"])
def test_a_susceptibility_comes_from_the_hessian_without_its_row(rows, monkeypatch):
    monkeypatch.setattr("riskpath.families._cavity._BLOCK_CELLS", 1)
    layers, curvatures = problem(rows, (3, 4), (2, 5))
    gradients = np.hstack([[np.kron(*row) for row in zip(*layer, strict=True)] for layer in layers])
    hessian = 0.5 * np.eye(22) + gradients.T * curvatures @ gradients
    plain = [
        row @ np.linalg.solve(hessian - curvature * np.outer(row, row), row)
        for row, curvature in zip(gradients, curvatures, strict=True)
    ]
    response = exact_response(layers, curvatures, 0.5)
    np.testing.assert_allclose(response.susceptibilities, plain, rtol=1e-3)
    assert response.log_determinant == pytest.approx(np.linalg.slogdet(hessian / 0.5)[1], rel=1e-4)


@pytest.mark.parametrize("rows", [150, 900])
def test_the_mean_field_answer_is_near_the_exact_one(rows):
    layers, curvatures = problem(rows, (12, 15), (10, 10))
    exact, averaged = (way(layers, curvatures, 2) for way in (exact_response, averaged_response))
    assert np.mean(averaged.susceptibilities / exact.susceptibilities) == pytest.approx(1, abs=0.1)
    assert averaged.log_determinant == pytest.approx(exact.log_determinant, rel=0.03)


def test_a_ridge_that_rounding_loses_still_gives_an_answer():
    column = np.random.default_rng(0).normal(size=(200, 1))
    response = exact_response(
        [(np.ones((200, 1)), single(np.tile(column, 9)))], np.ones(200), 1e-12
    )
    leverages = column[:, 0] ** 2 / np.square(column).sum()
    np.testing.assert_allclose(response.susceptibilities, leverages / (1 - leverages), atol=0.01)
