"""Ways to choose a level. Pass them to `select` to change their settings."""

from riskpath.rules._bounds import SRM, Occam
from riskpath.rules._held_out import CrossValidation, Holdout, OneStandardError
from riskpath.rules._penalties import GRM, MDL, VC, Rademacher
from riskpath.rules._statmech import SM, Entropy

__all__ = [
    "GRM",
    "MDL",
    "SM",
    "SRM",
    "VC",
    "CrossValidation",
    "Entropy",
    "Holdout",
    "Occam",
    "OneStandardError",
    "Rademacher",
]
