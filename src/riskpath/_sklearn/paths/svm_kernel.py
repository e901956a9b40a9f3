"""The kernels of SVC and SVR."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskpath._core.arrays import Floats
from riskpath._sklearn.paths.contract import UnfaithfulError

_MOST_ROWS = 16_000  # a Gram matrix of 1 GB
_CELLS_AT_ONCE = 1 << 17
_SINGLE, _DOUBLE = 2.0**-24, 2.0**-53


@dataclass(frozen=True)
class Kernel:
    estimator: Any
    points: Floats

    def blocks(self, rows: Floats) -> Iterator[tuple[slice, Floats]]:
        """Kernel values in float32, as LIBSVM holds them, for a few rows at a time."""
        name, gamma, points = self.estimator.kernel, self.gamma(), self.points
        if name == "rbf":  # −γ‖a − b‖² as one product
            centre = points.mean(axis=0)
            rows, points = rows - centre, points - centre
            rows = np.column_stack([2 * rows, -np.vecdot(rows, rows), -np.ones(len(rows))])
            points = np.column_stack([points, np.ones(len(points)), np.vecdot(points, points)])
        across = np.ascontiguousarray(points.T) * (1.0 if name == "linear" else gamma)
        step = max(64, _CELLS_AT_ONCE // len(points))
        for part in (slice(start, start + step) for start in range(0, len(rows), step)):
            values = rows[part] @ across
            if name == "poly":
                values += self.estimator.coef0
                values **= self.estimator.degree
            if name != "rbf" and not np.abs(values).max() < 1e15:
                raise UnfaithfulError("the kernel's values are too large")
            values = values.astype(np.float32)
            if name == "rbf":  # subnormal values would be slow
                np.exp(np.clip(values, -60, 0, out=values), out=values)
            yield part, values

    def gram(self) -> Floats:
        if len(self.points) > _MOST_ROWS:
            raise UnfaithfulError(f"a fold has more than {_MOST_ROWS:,} rows")
        gram = np.empty((len(self.points),) * 2, np.float32)
        for part, values in self.blocks(self.points):
            gram[part] = values
        return gram

    def rounding(self) -> float:
        """About how far our kernel values and LIBSVM's may be apart."""
        name, longest = self.estimator.kernel, float(np.vecdot(self.points, self.points).max())
        if name == "rbf":  # LIBSVM expands the square without centring
            return _SINGLE + _DOUBLE * 4 * self.gamma() * longest
        if name == "poly":
            return (
                _SINGLE * (self.gamma() * longest + self.estimator.coef0) ** self.estimator.degree
            )
        return _SINGLE * longest

    def gamma(self) -> float:
        gamma, columns = self.estimator.gamma, self.points.shape[1]
        if gamma == "scale":
            return 1 / (columns * variance) if (variance := float(self.points.var())) else 1.0
        return 1 / columns if gamma == "auto" else float(gamma)
