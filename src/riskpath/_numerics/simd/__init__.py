"""SIMD vectors of 64 float32 values for Numba kernels, where the auto-vectoriser gives up."""

import math
from importlib import import_module
from typing import Any

import numpy as np

from riskpath._core.arrays import Floats

WIDTH = 64


def aligned_zeros(*shape: int) -> Floats:
    """A float32 array that starts on a cache line, so that no load straddles two."""
    size = math.prod(shape)
    padded = np.zeros(size + 16, np.float32)
    start = -padded.ctypes.data % 64 // 4
    return padded[start : start + size].reshape(shape)


def __getattr__(name: str) -> Any:
    """The operations, which import Numba, and so wait until a kernel names one."""
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.operations"), name)
