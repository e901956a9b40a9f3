"""Bounds that pay for describing the model: in a finite class, against a prior, or by its rows."""

import math
from dataclasses import replace

from riskpath._core.arrays import Floats
from riskpath._core.errors import RiskPathError, require_between, require_count, require_whole
from riskpath.bounds._bound import Bound
from riskpath.bounds._uniform import kl_upper, log_binomial

FIXED_CLASS = "The rows are independent draws, and the class was fixed before they were seen."
_FEWEST_PAC_BAYES_ROWS = 8


def finite_realizable(hypotheses: int | None = None, *, bits: float | None = None) -> Bound:
    """ε ≤ ln(N/δ)/m for every hypothesis that makes no error on the rows (Haussler 1988).

    Args:
        hypotheses: N, the size of the class.
        bits: log₂N, in place of `hypotheses`.

    Returns:
        The bound, which can be solved for the error, the rows or δ.

    Example:
        >>> rp.bounds.finite_realizable(3**10).rows(0.1)
        140
    """
    log_count = _log_size(hypotheses, bits)
    return Bound(
        name="finite-realizable",
        formula="ε ≤ ln(N/δ)/m",
        source="Haussler 1988",
        assumptions=f"{FIXED_CLASS} The model makes no error on them.",
        _limit=lambda rows, rate, delta: (log_count - math.log(delta)) / rows,
        _needs_no_errors=True,
    )


def finite_agnostic(
    hypotheses: int | None = None, *, bits: float | None = None, two_sided: bool = False
) -> Bound:
    """ε ≤ ê + √(ln(N/δ)/2m) for every hypothesis (Hoeffding 1963, and a union over the class).

    Args:
        hypotheses: N, the size of the class.
        bits: log₂N, in place of `hypotheses`.
        two_sided: Put 2N in the place of N, so that ε is also at least ê less that root.

    Returns:
        The bound, which can be solved for the error, the rows or δ.

    Example:
        >>> round(rp.bounds.finite_agnostic(1000).error(500, errors=50), 3)
        0.2
    """
    log_count = _log_size(hypotheses, bits) + math.log(2 if two_sided else 1)
    return Bound(
        name="finite-agnostic",
        formula="|ε − ê| ≤ √(ln(2N/δ)/2m)" if two_sided else "ε ≤ ê + √(ln(N/δ)/2m)",
        source="Hoeffding 1963, with a union bound",
        assumptions=FIXED_CLASS,
        _limit=lambda rows, rate, delta: rate + _deviation(log_count, rows, delta),
    )


def erm_excess(hypotheses: int | None = None, *, bits: float | None = None) -> Bound:
    """ε − min ε ≤ 2√(ln(2N/δ)/2m) for a hypothesis with the fewest errors on the rows.

    What it limits is the excess over the best in the class, whatever error is observed.

    Args:
        hypotheses: N, the size of the class.
        bits: log₂N, in place of `hypotheses`.

    Returns:
        The bound, which can be solved for the error, the rows or δ.

    Example:
        >>> rp.bounds.erm_excess(1000).rows(0.1)
        2120
    """
    log_count = _log_size(hypotheses, bits) + math.log(2)
    return Bound(
        name="erm-excess",
        formula="ε − min ε ≤ 2√(ln(2N/δ)/2m)",
        source="Hoeffding 1963, with a union bound",
        assumptions=f"{FIXED_CLASS} No other member of the class makes fewer errors on them.",
        _limit=lambda rows, rate, delta: 2 * _deviation(log_count, rows, delta),
        _adds_to_observed=False,
    )


def occam(hypotheses: int | None = None, *, bits: float | None = None) -> Bound:
    """ε ≤ the largest p with m·kl(ê‖p) ≤ ln(N/δ), for every hypothesis (Langford 2005).

    Args:
        hypotheses: N, the size of the class.
        bits: log₂N, or the model's length in a prefix code that was fixed before the data.

    Returns:
        The bound, which can be solved for the error, the rows or δ.

    Example:
        >>> round(rp.bounds.occam(bits=20).error(1000, errors=30), 3)
        0.072
    """
    log_count = _log_size(hypotheses, bits)
    return Bound(
        name="occam",
        formula="m·kl(ê‖ε) ≤ ln(N/δ)",
        source="Blumer et al. 1987; Langford 2005",
        assumptions=FIXED_CLASS,
        _limit=lambda rows, rate, delta: kl_upper(rate, (log_count - math.log(delta)) / rows),
    )


def float_parameters(parameters: int, *, bits_each: int = 64) -> Bound:
    """|ε − ê| ≤ √(ln(2N/δ)/2m) with N = 2^(64d), for a model stored as d floats.

    Args:
        parameters: d, the numbers that make up the model.
        bits_each: The bits in which each is stored.

    Returns:
        The bound, which can be solved for the error, the rows or δ.

    Example:
        >>> rp.bounds.float_parameters(10).rows(0.1)
        22366
    """
    bits = require_count("parameters", parameters) * require_count("bits_each", bits_each, least=1)
    return replace(
        finite_agnostic(bits=bits, two_sided=True),
        name="float-parameters",
        formula=f"|ε − ê| ≤ √(ln(2N/δ)/2m), N = 2^({bits_each}d)",
        assumptions=f"{FIXED_CLASS} The stored parameters determine the model.",
    )


def pac_bayes(divergence: float) -> Bound:
    """m·kl(ê‖ε) ≤ KL + ln(2√m/δ) for every posterior, if m ≥ 8 (Maurer 2004).

    Both ê and ε are means over the posterior.

    Args:
        divergence: KL(posterior ‖ prior), in nats.

    Returns:
        The bound, which can be solved for the error, the rows or δ.

    Example:
        >>> round(rp.bounds.pac_bayes(5.0).error(1000, error_rate=0.1), 3)
        0.153
    """
    divergence = require_between("divergence", divergence, 0)

    def limit(rows: int, rate: float, delta: float) -> float | Floats:
        if rows < _FEWEST_PAC_BAYES_ROWS:
            return 1.0
        return kl_upper(rate, (divergence + math.log(4 * rows) / 2 - math.log(delta)) / rows)

    return Bound(
        name="pac-bayes",
        formula="m·kl(ê‖ε) ≤ KL + ln(2√m/δ)",
        source="Seeger 2002; Maurer 2004",
        assumptions="The rows are independent draws, and the prior was fixed before they were "
        "seen. Both errors are those of a model drawn from the posterior, not of a vote.",
        _limit=limit,
    )


def compression(kept: int) -> Bound:
    """(m − d)·kl(k/(m − d)‖ε) ≤ ln(C(m, d)·(d + 1)(d + 2)/δ), with d rows kept and k errors.

    For a model that a fixed rule rebuilds from d of the rows alone, in no particular order
    (Littlestone and Warmuth 1986). Those rows are left out of the test; the factor
    (d + 1)(d + 2) pays for letting d depend on the data.

    Args:
        kept: d, the rows that rebuild the model, such as its support vectors.

    Returns:
        The bound, which can be solved for the error, the rows or δ.

    Example:
        >>> round(rp.bounds.compression(10).error(1000), 3)
        0.061
    """
    kept = require_count("kept", kept)

    def limit(rows: int, rate: float, delta: float) -> float | Floats:
        others = rows - kept
        if others <= 0:
            return 1.0
        choices = log_binomial(rows, kept) + math.log((kept + 1) * (kept + 2))
        return kl_upper(min(1, rate * rows / others), (choices - math.log(delta)) / others)

    return Bound(
        name="compression",
        formula="(m − d)·kl(k/(m − d)‖ε) ≤ ln(C(m, d)·(d + 1)(d + 2)/δ)",
        source="Littlestone and Warmuth 1986; Langford 2005",
        assumptions="The rows are independent draws, and a rule fixed beforehand rebuilds the "
        "model from the kept rows alone, in any order.",
        _limit=limit,
    )


def _deviation(log_count: float, rows: int, delta: float) -> float:
    return math.sqrt((log_count - math.log(delta)) / (2 * rows))


def _log_size(hypotheses: int | None, bits: float | None) -> float:
    """ln N, from a class's size or from the bits that name one member."""
    if (hypotheses is None) == (bits is None):
        raise RiskPathError("Give the size of the class as hypotheses or as bits, one of the two.")
    if bits is not None:
        return require_between("bits", bits, 0) * math.log(2)
    return math.log(require_whole("hypotheses", hypotheses, least=1))
