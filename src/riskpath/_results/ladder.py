"""How the estimated loss falls as models grow."""

from dataclasses import dataclass

READABLE_SIZE = 20
"""The most things that a reader is taken to look at willingly."""


@dataclass(frozen=True)
class Rung:
    """One model on the ladder from a constant to the best model.

    Attributes:
        family: "constant", the name of a family, or "blend".
        size: The things that a reader must look at: a tree's leaves, or a sum's terms and its
            intercept. For a model that nobody could read, the numbers that it holds.
        estimate: Its held-out loss, in the units of `Selection.estimate`.
        parts: What it is made of, such as "7 terms"; empty if it cannot be read.

    Example:
        >>> X = np.random.default_rng(0).normal(size=(200, 2))
        >>> ladder = rp.select(X, X[:, 0] > 0, families="tree").ladder
        >>> [(rung.family, rung.size) for rung in ladder]
        [('constant', 1), ('tree', 2)]
    """

    family: str
    size: int
    estimate: float
    parts: str


def lowest_within(rungs: tuple[Rung, ...], share: float) -> int:
    """The place of the first rung whose loss is within that share of the last one's."""
    most = rungs[-1].estimate * (1 + share)
    return next((at for at, rung in enumerate(rungs) if rung.estimate <= most), len(rungs) - 1)
