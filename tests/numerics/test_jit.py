import json
import math

import numpy as np
import pytest

import riskpath as rp
from riskpath._numerics import jit, simd
from riskpath._numerics.jit import kernel
from tests.model.golden import FOLDER
from tests.samples import mixed_frame


def test_simd_operations_match_numpy():
    def arithmetic(values, out):
        a, b = simd.load(values, 0), simd.load(values, 67)
        mixed = simd.multiply_add(simd.add(a, b), simd.subtract(a, b), simd.splat(2.0))
        spread = simd.divide(simd.maximum(a, b), simd.minimum(a, b))
        simd.store(out, 0, simd.add(mixed, simd.multiply(spread, a)))
        bits = simd.at_most(a, b)
        return simd.largest(a), simd.count_bits(bits), simd.lowest_bit(bits)

    values, out = (
        np.random.default_rng(3).normal(size=131).astype(np.float32),
        simd.aligned_zeros(64),
    )
    a, b = values[:64], values[67:]
    assert kernel(arithmetic)(values, out) == (a.max(), (a <= b).sum(), (a <= b).argmax())
    expected = a * a - b * b + 2 + np.maximum(a, b) / np.minimum(a, b) * a
    np.testing.assert_allclose(out, expected, rtol=1e-5, atol=1e-5)
    assert out.ctypes.data % 64 == 0


def both_ways(monkeypatch, run):
    """What `run` gives when no job is worth compiling for, and when every job is."""
    for steps in (math.inf, -1):
        monkeypatch.setattr(jit, "_STEPS_BEFORE_IMPORT", steps)
        monkeypatch.setattr(jit, "_STEPS_AFTER_IMPORT", steps)
        yield run()


@pytest.mark.parametrize("path", sorted(FOLDER.glob("format-2/*.riskpath")), ids=lambda p: p.stem)
def test_a_model_gives_the_same_bits_compiled_or_not(path, monkeypatch):
    model = rp.load(path)
    features = model._features(json.loads(path.with_suffix(".json").read_text())["rows"])
    plain, compiled = both_ways(monkeypatch, lambda: model._trained.raw(features))
    assert plain.tobytes() == compiled.tobytes()


@pytest.mark.parametrize("function", [rp.kernels.Gaussian(0.3), rp.kernels.Laplace(0.3)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_gram_matrix_has_the_same_bits_compiled_or_not(function, dtype, monkeypatch):
    rows = np.random.default_rng(0).normal(size=(70, 5))
    plain, compiled = both_ways(monkeypatch, lambda: function._gram(rows, rows, dtype))
    assert plain.tobytes() == compiled.tobytes() == plain.T.tobytes()


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_a_selection_is_the_same_compiled_or_not(task, monkeypatch):
    X, y = mixed_frame(task, rows=60)
    plain, compiled = both_ways(monkeypatch, lambda: rp.select(X, y, families="tree").to_dict())
    assert plain == compiled


def test_a_kernel_is_compiled_once_its_small_jobs_add_up():
    double = kernel(lambda x: 2 * x)
    chosen = [jit.for_steps(double, 10_000) is double for _ in range(30)]
    assert chosen == sorted(chosen) and not chosen[0] and chosen[-1]
