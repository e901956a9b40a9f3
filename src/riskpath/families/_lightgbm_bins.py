"""A table in LightGBM's bins, made once for all the fits on it."""

import threading
from typing import Any

import numpy as np

from riskpath._core.arrays import Floats, Ints
from riskpath._core.dataset import Dataset


class SharedBins:
    """The bins depend on no target. The first fit in each process makes them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._table: Any = None

    def training_set(
        self,
        data: Dataset,
        rows: Ints,
        targets: Floats,
        weights: Floats | None,
        settings: dict[str, Any],
    ) -> Any:
        """LightGBM's Dataset of these rows, which must rise, with their targets and weights."""
        import lightgbm

        with self._lock:
            if self._table is None:
                self._table = lightgbm.Dataset(
                    data.features,
                    np.zeros(data.rows, np.float32),
                    categorical_feature=np.flatnonzero(data.categories).tolist(),
                    params=settings,
                ).construct()
            part = self._table.subset(rows.tolist()).construct()
        return part.set_label(targets).set_weight(weights)

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedBins, ()
