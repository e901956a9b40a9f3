"""Shattering, VC and Littlestone dimensions, and growth functions."""

from riskpath.dimension._architectures import tree_growth
from riskpath.dimension._axis_classes import Intervals, Rectangles, Stumps, Switches, Thresholds
from riskpath.dimension._catalogue import catalogue, known_dimension
from riskpath.dimension._classes import FiniteClass
from riskpath.dimension._effective import effective_dimension
from riskpath.dimension._files import neighbourhoods, read_graph, read_matrix
from riskpath.dimension._growth import count_labellings, growth_function
from riskpath.dimension._linear_classes import Balls, Hyperplanes, KernelMachines, cover_count
from riskpath.dimension._littlestone import littlestone_dimension
from riskpath.dimension._shattering import find_hypothesis, shatter, sine_classifier, sine_points
from riskpath.dimension._vc import vc_dimension

__all__ = [
    "Balls",
    "FiniteClass",
    "Hyperplanes",
    "Intervals",
    "KernelMachines",
    "Rectangles",
    "Stumps",
    "Switches",
    "Thresholds",
    "catalogue",
    "count_labellings",
    "cover_count",
    "effective_dimension",
    "find_hypothesis",
    "growth_function",
    "known_dimension",
    "littlestone_dimension",
    "neighbourhoods",
    "read_graph",
    "read_matrix",
    "shatter",
    "sine_classifier",
    "sine_points",
    "tree_growth",
    "vc_dimension",
]
