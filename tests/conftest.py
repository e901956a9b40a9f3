import os

import numpy as np
import pytest
from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """A file's bytes may hold a timestamp, and every worker must collect the same ids."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture
def rng():
    return np.random.default_rng(0)
