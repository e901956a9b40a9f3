"""The Gibbs algorithm: draw a hypothesis with k errors with weight exp(−βk)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from riskpath._core.arrays import Array, Floats, Ints
from riskpath._core.errors import RiskPathError, require_whole
from riskpath._core.randomness import checked_seed, stream
from riskpath.bounds import pac_bayes
from riskpath.bounds._uniform import kl_upper
from riskpath.statmech import _committees as committees
from riskpath.statmech._checks import as_histogram, mistakes, require_beta
from riskpath.statmech._committees import PackedExamples, committee_count, signs_of, vote
from riskpath.statmech._profile import Limit

_MOST_ENUMERATED_WORDS = 2**24
_MOST_DRAWS = 1_000_000
_CHAINS = 32

_CHAINS_PER_SIZE = 8
_NEW_ROWS = 4096
_NEGLIGIBLE = 1e-4


@dataclass(frozen=True, eq=False)
class Gibbs:
    """The Gibbs distribution on a sample. Unless `exact`, its numbers are Monte Carlo estimates."""

    beta: float
    rows: int
    train_error: float
    """The mean training error rate of a draw."""
    divergence: float
    """From the uniform prior, in nats: ln(N/Z) − β × the mean number of errors."""
    exact: bool
    draws: Array = field(default_factory=lambda: np.zeros(0, np.int64), repr=False)

    def bound(self, *, delta: float = 0.05) -> Limit:
        """The PAC-Bayes-kl limit (Maurer 2004) on the mean true error of a draw, not of a vote.

        Args:
            delta: δ, the probability that the bound may fail.

        Returns:
            The limit, which is rigorous if the distribution is `exact`.
        """
        upper = pac_bayes(self.divergence).error(
            self.rows, error_rate=self.train_error, delta=delta
        )
        return Limit(min(upper, 1.0), delta, self.exact)


def gibbs(
    hypotheses: ArrayLike, labels: ArrayLike, *, beta: float, draws: int = 1, random_state: int = 0
) -> Gibbs:
    """The exact Gibbs distribution on a listed class: k errors have the weight exp(−βk).

    Args:
        hypotheses: A row for each hypothesis, with its answers on the sample.
        labels: The sample's labels.
        beta: β. Infinity draws among the best fits, and ln((1 − η)/η) gives the posterior under
            label noise η.
        draws: The number of hypotheses to draw.
        random_state: The seed.

    Returns:
        The distribution, whose `draws` are row numbers.

    Example:
        >>> rp.statmech.gibbs([[0, 0], [0, 1], [1, 1]], [0, 1], beta=np.inf).draws
        array([1])
    """
    wrong = mistakes(hypotheses, "labels", labels)
    draws, rng = _checked_draws(draws, random_state)
    return _drawn(wrong.sum(axis=1), wrong.shape[1], require_beta(beta), draws, rng)


def gibbs_from_histogram(histogram: ArrayLike, *, beta: float) -> Gibbs:
    """The exact Gibbs distribution, from the counts of hypotheses by their training errors.

    Args:
        histogram: The number of hypotheses with 0, 1, ..., m training errors.
        beta: β, from 0 to infinity.

    Returns:
        The distribution, with no draws.

    Example:
        >>> rp.statmech.gibbs_from_histogram([1, 2, 1], beta=0).train_error
        0.5
    """
    return _summarised(as_histogram(histogram), require_beta(beta))[0]


def committee_gibbs(
    X: ArrayLike,
    y: ArrayLike,
    members: int,
    *,
    beta: float,
    draws: int = 1,
    flips: int = 2_000_000,
    random_state: int = 0,
) -> Gibbs:
    """The Gibbs distribution on committees of perceptrons whose weights are ±1.

    A small class is enumerated. Otherwise 32 Metropolis walks cool to β, and the draws are
    resampled from their ends by importance.

    Args:
        X: A row of ±1 for each example, with an odd number of columns.
        y: A label of ±1 for each example.
        members: The odd number of members.
        beta: β, from 0 to infinity.
        draws: The number of committees to draw.
        flips: The weight flips that the walks share.
        random_state: The seed.

    Returns:
        The distribution, whose `draws` have the shape (draws, members, inputs).

    Example:
        >>> X = [[1, 1, -1], [-1, 1, -1], [1, -1, 1]]
        >>> rp.statmech.committee_gibbs(X, [1, -1, 1], 3, beta=np.inf).train_error
        0.0
    """
    inputs, labels = committees.as_signs("X", X, 2), committees.as_signs("y", y, 1)
    if len(inputs) != len(labels):
        raise RiskPathError(f"X has {len(inputs):,} rows, but y has {len(labels):,}.")
    committees.require_odd("X's number of columns", inputs.shape[1], committees.MOST_INPUTS)
    members = committees.require_odd("members", members, committees.MOST_MEMBERS)
    flips = require_whole("flips", flips, least=1, most=10**12)
    draws, rng = _checked_draws(draws, random_state)
    return sample_committees(
        PackedExamples(inputs, labels), members, require_beta(beta), draws, flips, rng
    )


def sample_committees(
    examples: PackedExamples,
    members: int,
    beta: float,
    draws: int,
    flips: int,
    rng: np.random.Generator,
) -> Gibbs:
    rows, weights = examples.rows, members * examples.inputs
    if 2**weights * max(4, rows // 64) <= _MOST_ENUMERATED_WORDS:
        found = _drawn(examples.every_errors(members), rows, beta, draws, rng)
        return replace(found, draws=examples.numbered(members, found.draws))

    # At this β, one more error outweighs the whole class.
    finite = min(beta, weights + 40.0)
    chains = examples.chains(
        members, np.arange(rows + 1.0), finite, _CHAINS, flips // _CHAINS + 1, rng
    )
    probabilities = special.softmax(chains.log_shares)
    errors = float(probabilities @ chains.errors)
    divergence = -special.logsumexp(chains.log_shares) - finite * errors
    divergence = float(np.clip(divergence, 0, weights * math.log(2)))
    drawn = chains.weights[rng.choice(_CHAINS, draws, p=probabilities)]
    return Gibbs(beta, rows, min(errors / rows, 1.0), divergence, False, drawn)


def _checked_draws(draws: int, random_state: int) -> tuple[int, np.random.Generator]:
    rng = stream(checked_seed(random_state), "gibbs")
    return require_whole("draws", draws, least=0, most=_MOST_DRAWS), rng


def _drawn(errors: Ints, rows: int, beta: float, draws: int, rng: np.random.Generator) -> Gibbs:
    histogram = np.bincount(errors, minlength=rows + 1)
    summary, by_errors = _summarised(histogram.astype(float), beta)
    probabilities = (by_errors / np.maximum(histogram, 1))[errors]
    return replace(summary, draws=rng.choice(len(errors), draws, p=probabilities))


def _summarised(histogram: Floats, beta: float) -> tuple[Gibbs, Floats]:
    """The Gibbs distribution without draws, and the probability of each number of errors."""
    rows, shells = len(histogram) - 1, np.flatnonzero(histogram)
    log_prior = special.log_softmax(np.log(histogram[shells]))
    log_probabilities = special.log_softmax(log_prior - min(beta, 1e6) * (shells - shells[0]))
    probabilities = np.zeros(rows + 1)
    probabilities[shells] = np.exp(log_probabilities)
    divergence = max(float(probabilities[shells] @ (log_probabilities - log_prior)), 0.0)
    train_error = min(float(probabilities[shells] @ shells) / rows, 1.0)
    return Gibbs(beta, rows, train_error, divergence, True), probabilities


def posterior_risks(
    inputs: Array, labels: Array, fits: Sequence[Array], flips: int, rng: np.random.Generator
) -> Floats:
    """Each fit's expected error on new rows, under the posterior over teachers.

    New inputs draw each column independently, as often +1 as in the training rows.
    """
    examples, rows = PackedExamples(inputs, labels), len(inputs)
    errors = np.array([examples.errors(fit) for fit in fits])
    log_sizes = np.array([math.log(committee_count(fit.shape[1], len(fit))) for fit in fits])
    # The likelihood of k errors, averaged over a noise level below one half.
    capped = np.minimum(np.arange(rows + 1), rows / 2)
    energies = -special.betaln(capped + 1, rows - capped + 1)

    # A walk can miss a narrow well that training found, so the fits count as teachers too.
    teachers, log_shares = list(fits), list(-energies[errors] - log_sizes)
    for fit in fits:
        chains = examples.chains(
            len(fit), energies, 1.0, _CHAINS_PER_SIZE, flips // _CHAINS_PER_SIZE + 1, rng
        )
        teachers += list(chains.weights)
        log_shares += list(chains.log_shares)

    fresh = signs_of(rng.random((_NEW_ROWS, examples.inputs)) < (inputs > 0).mean(axis=0))
    mean_label = np.zeros(_NEW_ROWS)
    for teacher, probability in zip(teachers, special.softmax(log_shares), strict=True):
        if probability > _NEGLIGIBLE:
            noise = min((examples.errors(teacher) + 1) / (rows + 2), 0.5)
            mean_label += probability * (1 - 2 * noise) * vote(teacher, fresh)
    risks = np.array([(1 - np.mean(vote(fit, fresh) * mean_label)) / 2 for fit in fits])
    # Even where the model is wrong, a finite class can overfit only so much.
    return np.clip(risks, errors / rows, kl_upper(errors / rows, log_sizes / rows))
