"""The bounds of learning theory, each solved for the error, the sample size or the confidence."""

from riskpath.bounds._finite import (
    compression,
    erm_excess,
    finite_agnostic,
    finite_realizable,
    float_parameters,
    occam,
    pac_bayes,
)
from riskpath.bounds._holdout import holdout, holdout_rows
from riskpath.bounds._margin import (
    rademacher,
    radius_margin,
    radius_margin_dimension,
)
from riskpath.bounds._uniform import sauer, sauer_log
from riskpath.bounds._vc import (
    blumer,
    hypergeometric,
    kearns,
    vapnik_additive,
    vapnik_bounded_loss,
    vapnik_relative,
)

__all__ = [
    "blumer",
    "compression",
    "erm_excess",
    "finite_agnostic",
    "finite_realizable",
    "float_parameters",
    "holdout",
    "holdout_rows",
    "hypergeometric",
    "kearns",
    "occam",
    "pac_bayes",
    "rademacher",
    "radius_margin",
    "radius_margin_dimension",
    "sauer",
    "sauer_log",
    "vapnik_additive",
    "vapnik_bounded_loss",
    "vapnik_relative",
]
