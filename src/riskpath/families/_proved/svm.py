"""An SVM whose margins can be put into a bound."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from riskpath._core.capacity import Capacity
from riskpath._core.dataset import Dataset, Shape
from riskpath._core.family import Effort
from riskpath._core.path import Path
from riskpath._model.predictors.kernel_basis import KernelBasis, is_built_in
from riskpath._model.predictors.metric import Metric
from riskpath._model.predictors.standardizer import Standardizer
from riskpath.families._adaptation import Adaptation
from riskpath.families._kernel_family import Recipe
from riskpath.families._margins.aside import aside_count, fitted_aside
from riskpath.families._margins.measuring import kernel_margins
from riskpath.families._svm.duals import classification_path
from riskpath.families._svm.family import SVM
from riskpath.families._svm.path import SVMPath


@dataclass(frozen=True, kw_only=True)
class ProvedSVM(SVM):
    """The first rows alone fix its scaling and its metric. It is still fitted on every row."""

    def _recipes(self, shape: Shape, effort: Effort) -> Sequence[Recipe]:
        factors = (1,) if effort == "quick" else (0.25, 1, 4)
        return [("gaussian", factor, Adaptation(0.6, 0.5)) for factor in factors]

    def _offers(self, shape: Shape) -> set[str]:
        return super()._offers(shape) | {"margin"}

    def _obstacle(self, shape: Shape) -> str | None:
        if shape.classes != 2:
            return "with the srm rule, its margin bound is only for two classes"
        if self.kernel == "sigmoid" or not (
            isinstance(self.kernel, str) or is_built_in(self.kernel)
        ):
            return (
                "with the srm rule, its kernel must be gaussian, laplace, polynomial or linear, "
                "as no sample can prove that another function meets Mercer's condition"
            )
        return super()._obstacle(shape)

    def _inputs(self, data: Dataset, rng: np.random.Generator) -> Standardizer | Metric:
        fit = super()._inputs
        return fitted_aside(data, aside_count(data.rows), lambda aside: fit(aside, rng))

    def _capacity(self, path: Path, data: Dataset) -> Capacity:
        assert isinstance(path, SVMPath) and isinstance(path.basis, KernelBasis)
        aside, points = aside_count(data.rows), path.basis.inputs.bounded(data.features)
        first = replace(path.basis, centres=points[:aside])
        gram = first.against(first.centres, np.float32)
        pilots = classification_path(gram, data.targets[:aside] == 1, path.levels).betas
        levels = len(path.levels)
        vectors = np.zeros((2 * levels, data.rows))
        vectors[:levels, path.centre_rows] = path.machines.weights[:, 0]
        vectors[levels:, :aside] = pilots
        whole, intercepts = replace(path.basis, centres=points), path.machines.intercepts[:, 0]
        margin = kernel_margins(data, aside, whole, vectors, intercepts)
        return replace(path.capacity(data), margin=margin)
