import json
import math

import numpy as np
import pytest

import riskpath as rp
from riskpath._numerics import jit, lanes
from riskpath._numerics.jit import kernel
from tests.model.golden import FOLDER
from tests.samples import mixed_frame


def test_a_kernel_works_where_no_cache_can_be_written():
    scope = {}
    exec("def double(x): return 2 * x", scope)  # no source file, so nowhere to keep a cache
    assert kernel(scope["double"])(21) == 42


def test_lanes_match_numpy():
    def arithmetic(values, out):
        a, b = lanes.load(values, 0), lanes.load(values, 67)
        mixed = lanes.multiply_add(lanes.add(a, b), lanes.subtract(a, b), lanes.splat(2.0))
        spread = lanes.divide(lanes.maximum(a, b), lanes.minimum(a, b))
        lanes.store(out, 0, lanes.add(mixed, lanes.multiply(spread, a)))
        bits = lanes.at_most(a, b)
        return lanes.largest(a), lanes.count_bits(bits), lanes.lowest_bit(bits)

    values, out = (
        np.random.default_rng(3).normal(size=131).astype(np.float32),
        lanes.aligned_zeros(64),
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
