import re

import numpy as np
import pytest

from riskpath._checks.sentinels import sentinel_notes
from riskpath._core.table import Column


def advised(values, extremes):
    cells = np.r_[np.resize(values, 300), np.repeat(extremes, 5), np.nan].astype(float)
    notes = sentinel_notes([Column("x", "number", cells)], np.arange(len(cells)))
    return [float(code) for note in notes for code in re.findall(r"--missing=(\S+)", note.message)]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (np.linspace(1, 9), [-200]),
        (np.linspace(600, 2000), [-200]),
        (np.linspace(-20, 40), [-99.9]),
        (np.arange(18, 90), [-1]),
        (np.arange(18, 90), [999]),
        (np.arange(1, 6), [-9, -8]),
        (np.arange(1, 6), [98, 99]),
        ([0, 1], [-999]),
        (np.linspace(0, 30), [-9999, 9999.9]),
        (np.arange(1000, 1300), [65535]),
    ],
)
def test_codes_that_lie_apart_are_named(values, codes):
    assert advised(values, codes) == codes


@pytest.mark.parametrize(
    ("values", "extremes"),
    [
        ([1], [-1]),
        ([0, 1], [-1]),
        (np.arange(-9, 30), [-10]),
        (np.linspace(-0.99, 1), [-1]),
        (np.arange(1, 80), [99]),
        ([1, 10, 100], [1000]),
        ([9, 19, 49], [99]),
        (np.linspace(0, 5), [-13.8155]),
        (np.linspace(20, 90), [0]),
        (np.r_[np.zeros(280), np.linspace(500, 15000, 20)], [99999]),
    ],
)
def test_scales_caps_and_plain_extremes_are_left_alone(values, extremes):
    assert not advised(values, extremes)
