"""A record as the values that `json.dumps` takes."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def as_json(value: object) -> Any:
    """Records become dicts in the order of their fields, and tuples lists. Nothing is shared."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.datetime64):
        return str(value)
    if isinstance(value, tuple | list):
        return [as_json(item) for item in value]
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if is_dataclass(value):
        return {field.name: as_json(getattr(value, field.name)) for field in fields(value)}
    raise TypeError(f"A record cannot hold a {type(value).__name__}.")
