"""Families as they are fitted and measured when the srm rule chooses, and only then."""

from dataclasses import fields

from riskpath._core.dataset import Shape
from riskpath._core.family import Family
from riskpath._core.objectives import Logistic, Objective, Softmax, SquaredLoss
from riskpath.families._linear.family import Linear
from riskpath.families._polynomial import Polynomial
from riskpath.families._proved.regression import ProvedLinear, ProvedPolynomial, ProvedTree
from riskpath.families._proved.svm import ProvedSVM
from riskpath.families._svm.family import SVM
from riskpath.families._tree import Tree

_PROVED: dict[tuple[type[Family], type[Objective]], type[Family]] = {
    (SVM, Logistic): ProvedSVM,
    (SVM, Softmax): ProvedSVM,  # which says why it cannot run
    (Linear, SquaredLoss): ProvedLinear,
    (Polynomial, SquaredLoss): ProvedPolynomial,
    (Tree, SquaredLoss): ProvedTree,
}


def provable(family: Family, shape: Shape) -> Family:
    """With the same settings; the family itself where there is nothing more to prove."""
    kind = _PROVED.get((type(family), type(shape.objective)))
    settings = {field.name: getattr(family, field.name) for field in fields(family) if field.init}
    return family if kind is None else kind(**settings)
