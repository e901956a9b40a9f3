"""Every rule by name, and those shown beside whichever one decides."""

from riskpath._core.rule import Rule
from riskpath.rules._bounds import SRM, Occam
from riskpath.rules._held_out import CrossValidation, Holdout, OneStandardError
from riskpath.rules._penalties import GRM, MDL, VC, Rademacher
from riskpath.rules._statmech import SM

WITHOUT_REFITS: tuple[type[Rule], ...] = (SRM, VC, GRM, MDL, Occam, SM)
_WITH_REFITS: tuple[type[Rule], ...] = (CrossValidation, OneStandardError, Holdout, Rademacher)
RULES = {rule.name: rule for rule in _WITH_REFITS + WITHOUT_REFITS}


def panel(deciding: Rule) -> tuple[Rule, list[Rule]]:
    """The rule whose score is reported as the estimate, and every rule to compute."""
    estimating = deciding._estimators() or CrossValidation()._estimators()
    rules = {rule.name: rule for rule in (*estimating, *(rule() for rule in WITHOUT_REFITS))}
    return estimating[0], list((rules | {deciding.name: deciding}).values())
