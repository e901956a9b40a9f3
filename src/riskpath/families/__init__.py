"""Nested classes of models. Pass them to `select` to change their settings.

Every family takes `levels`, to replace the ones that it would plan itself.
"""

from riskpath.families._additive.family import Additive
from riskpath.families._boosting import Boosting
from riskpath.families._committee import Committee
from riskpath.families._foreign import Custom, Sweep
from riskpath.families._forest import ExtraTrees, Forest
from riskpath.families._intervals import Intervals
from riskpath.families._kernel_ridge.family import KernelRidge
from riskpath.families._linear.family import Linear
from riskpath.families._mlp import MLP
from riskpath.families._neighbors import Neighbors
from riskpath.families._network import Network
from riskpath.families._polynomial import Polynomial
from riskpath.families._svm.family import SVM
from riskpath.families._text import Text
from riskpath.families._tree import Tree

__all__ = [
    "MLP",
    "SVM",
    "Additive",
    "Boosting",
    "Committee",
    "Custom",
    "ExtraTrees",
    "Forest",
    "Intervals",
    "KernelRidge",
    "Linear",
    "Neighbors",
    "Network",
    "Polynomial",
    "Sweep",
    "Text",
    "Tree",
]
