"""VC dimensions that are known from the literature."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from riskpath._core.cards import card
from riskpath._core.errors import RiskPathError, require_count, require_whole, unknown_name
from riskpath.bounds import radius_margin_dimension
from riskpath.dimension._architectures import (
    budget_dimension,
    relu_network_dimension,
    shape_dimension,
    stump_dimension,
    threshold_network_dimension,
)
from riskpath.dimension._axis_classes import Intervals, Rectangles, Switches
from riskpath.dimension._linear_classes import Balls, Hyperplanes

_MOST_DEGREE = 1000


@dataclass(frozen=True)
class KnownDimension:
    """The VC dimension is `value` if `exact`, and otherwise at most that. It may be infinite.

    In the `catalogue`, `value` is None where it depends on `settings`.
    """

    name: str
    description: str
    formula: str
    source: str
    exact: bool
    settings: tuple[str, ...]
    value: float | None

    def _repr_html_(self) -> str:
        value = self.formula if self.value is None else f"{self.value:,}".replace("inf", "∞")
        facts = {"Class": self.description, "Formula": self.formula, "Source": self.source}
        return card(f"VC dimension: {value} ({'exact' if self.exact else 'an upper bound'})", facts)


_ENTRIES: dict[str, tuple[KnownDimension, Callable[..., float]]] = {}


def catalogue() -> tuple[KnownDimension, ...]:
    """List the classes that `known_dimension` knows.

    Returns:
        An entry for each class, with its name, formula, source and settings.

    Example:
        >>> [entry.name for entry in rp.dimension.catalogue()][:3]
        ['finite', 'thresholds', 'intervals']
    """
    return tuple(entry for entry, _ in _ENTRIES.values())


def known_dimension(name: str, **settings: Any) -> KnownDimension:
    """Look up the VC dimension of a class that is known from the literature.

    Args:
        name: A name in the `catalogue`.
        settings: Those that the class's entry lists, such as `features`.

    Returns:
        The class's entry, with its `value`.

    Example:
        >>> rp.dimension.known_dimension("hyperplanes", features=10).value
        11
    """
    if not isinstance(name, str) or name not in _ENTRIES:
        raise unknown_name("class", name, _ENTRIES)
    entry, compute = _ENTRIES[name]
    if set(settings) != set(entry.settings):
        wanted = " and ".join(f"{setting}=" for setting in entry.settings) or "no settings"
        raise RiskPathError(f"The class '{name}' takes {wanted}.")
    checked = {key: _checked(key, value) for key, value in settings.items()}
    return replace(entry, value=compute(**checked))


def _checked(setting: str, value: Any) -> Any:
    if setting == "hidden":
        if not isinstance(value, Sequence):
            raise RiskPathError("hidden must list the width of each hidden layer, such as [8, 8].")
        return [require_count("hidden", width, least=1) for width in value]
    if setting in ("features", "leaves"):
        return require_count(setting, value, least=1)
    if setting in ("degree", "sides", "hypotheses"):
        most = _MOST_DEGREE if setting == "degree" else None
        return require_whole(setting, value, least=3 if setting == "sides" else 1, most=most)
    return value


def _add(
    name: str, description: str, formula: str, source: str, compute: Callable[..., float]
) -> None:
    settings = tuple(inspect.signature(compute).parameters)
    exact, value = not formula.startswith("≤"), None if settings else compute()
    _ENTRIES[name] = (
        KnownDimension(name, description, formula, source, exact, settings, value),
        compute,
    )


_BLUMER = "Blumer, Ehrenfeucht, Haussler and Warmuth 1989"
_BURGES = "Burges 1998"
_LEBOEUF = "Leboeuf, LeBlanc and Marchand 2020"

_add(
    "finite", "any N hypotheses", "≤ log₂N", _BLUMER, lambda hypotheses: hypotheses.bit_length() - 1
)
_add("thresholds", "x > a on a line", "1", "Vapnik and Chervonenkis 1971", lambda: 1)
_add(
    "intervals",
    "unions of k intervals",
    "2k",
    _BLUMER,
    lambda count: Intervals(count)._dimension(1),
)
_add(
    "switches",
    "at most d changes of label along a line",
    "d + 1",
    "Kearns, Mansour, Ng and Ron 1997",
    lambda count: Switches(count)._dimension(1),
)
_add("rectangles", "boxes along the axes of Rⁿ", "2n", _BLUMER, Rectangles()._dimension)
_add("balls", "balls in Rⁿ", "n + 1", "Dudley 1979", Balls()._dimension)
_add(
    "polygons",
    "convex polygons with k sides",
    "2k + 1",
    "Mohri, Rostamizadeh and Talwalkar 2018",
    lambda sides: 2 * sides + 1,
)
_add("hyperplanes", "half-spaces of Rⁿ", "n + 1", _BURGES, Hyperplanes()._dimension)
_add(
    "hyperplanes-through-origin",
    "half-spaces of Rⁿ with no offset",
    "n",
    "Cover 1965",
    Hyperplanes(through_origin=True)._dimension,
)
_add(
    "margin",
    "‖w‖ ≤ B and |w·x + b| ≥ 1, on points with ‖x‖ ≤ R",
    "≤ min(⌈R²B²⌉, n) + 1",
    "Vapnik 1995",
    lambda radius, norm, features: radius_margin_dimension(radius, norm, features=features),
)
_add(
    "stumps",
    "one threshold on one of ℓ features",
    "the largest h with C(h, ⌊h/2⌋) ≤ 2ℓ",
    _LEBOEUF,
    stump_dimension,
)
_add(
    "tree-shape",
    "two-class trees of one shape, on numeric features",
    "≤ the last m with 2 + 2p(m) = 2^m",
    _LEBOEUF,
    shape_dimension,
)
_add(
    "trees",
    "two-class trees with at most L leaves, on numeric features",
    "≤ the last m with 2 + 2p(m) = 2^m, p summed over the shapes",
    _LEBOEUF,
    budget_dimension,
)
_add(
    "threshold-network",
    "fully connected layers of threshold units",
    "≤ the last m with ∏(em/dⱼ)^dⱼ ≥ 2^m, where unit j has dⱼ parameters",
    "Baum and Haussler 1989",
    threshold_network_dimension,
)
_add(
    "relu-network",
    "fully connected ReLU layers",
    "≤ the last m with ∏2(2e·m·kᵢ·i/Wᵢ)^Wᵢ ≥ 2^m, with kᵢ units in layer i "
    "and Wᵢ parameters up to it",
    "Bartlett, Harvey, Liaw and Mehrabian 2019",
    relu_network_dimension,
)
_add(
    "polynomial-kernel",
    "machines with the kernel (x·z + 1)^p",
    "C(n + p, p)",
    _BURGES,
    lambda features, degree: math.comb(features + degree, degree),
)
_add(
    "homogeneous-kernel",
    "machines with the kernel (x·z)^p",
    "C(n + p − 1, p) + 1",
    _BURGES,
    lambda features, degree: math.comb(features + degree - 1, degree) + 1,
)
_add("gaussian-kernel", "machines with a Gaussian kernel", "∞", _BURGES, lambda: math.inf)
_add("nearest-neighbors", "votes of the k nearest stored rows", "∞", _BURGES, lambda: math.inf)
_add("sine", "the sign of sin(αx)", "∞", "Vapnik 1995; Burges 1998", lambda: math.inf)
