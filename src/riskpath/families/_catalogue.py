"""Every family by name, and those tried by default."""

from riskpath._core.dataset import Shape
from riskpath._core.family import Effort, Family
from riskpath.families._boosting import Boosting
from riskpath.families._committee import Committee
from riskpath.families._forest import Forest
from riskpath.families._intervals import Intervals
from riskpath.families._kernel_ridge.family import KernelRidge
from riskpath.families._linear.family import Linear
from riskpath.families._neighbors import Neighbors
from riskpath.families._network.family import Network
from riskpath.families._polynomial import Polynomial
from riskpath.families._svm.family import SVM
from riskpath.families._text.family import Text
from riskpath.families._tree import Tree

_GENERAL = (Tree, Linear, Boosting, Neighbors, Forest, SVM, KernelRidge, Polynomial, Network)
FAMILIES = {family.name: family for family in (*_GENERAL, Text, Intervals, Committee)}


def default_families(shape: Shape, effort: Effort) -> tuple[Family, ...]:
    """In order of preference when scores tie: the easier to read and the smaller to store."""
    if effort == "quick":
        return Tree(), Linear(), Forest(trees=40), KernelRidge()
    if effort == "thorough":
        rest = Neighbors(), SVM(), KernelRidge(), Network(), Forest(trees=300)
        return Tree(), Linear(), Polynomial(), Boosting(), *rest
    # For values or many classes, kernel ridge does an SVM's work sooner.
    margins = (SVM(),) if shape.classes == 2 else ()
    return Tree(), Linear(), Boosting(), Neighbors(), *margins, KernelRidge(), Forest()
