"""The statistical mechanics of learning: error shells, phase transitions and Gibbs learning."""

from riskpath.statmech._committee_profiles import committee_profile
from riskpath.statmech._committees import committee_count
from riskpath.statmech._exact_profiles import (
    finite_profile,
    intervals_histogram,
    intervals_profiles,
    perceptron_profile,
    perceptron_replica_transition,
)
from riskpath.statmech._gibbs import committee_gibbs, gibbs, gibbs_from_histogram
from riskpath.statmech._profile import Profile, langford_mcallester, scheffer_joachims

__all__ = [
    "Profile",
    "committee_count",
    "committee_gibbs",
    "committee_profile",
    "finite_profile",
    "gibbs",
    "gibbs_from_histogram",
    "intervals_histogram",
    "intervals_profiles",
    "langford_mcallester",
    "perceptron_profile",
    "perceptron_replica_transition",
    "scheffer_joachims",
]
