"""The Gibbs posterior over labellings of a line, which is a one-dimensional Ising chain.

The teacher's label switches at a Poisson rate, and each row's label is flipped at a noise rate.
Both are unknown, and are averaged over by their evidence, as is a second, "regular" prior under
which the intervals have similar widths. There the teacher cycles through phases at a Poisson rate,
and half of them carry each label. A width is then a sum of exponential stages, and the posterior
is still a chain.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from riskpath._core.arrays import Floats, Ints
from riskpath._numerics.jit import kernel, reordering_kernel

_GRID = 9
_ZOOMS = 5
_NEGLIGIBLE_NATS = 7.0
_SMOOTHED_GAPS = 101
_MOST_REGULAR_CELLS = 200_000
# How much better intervals of similar widths must explain the rows, to count as much.
_REGULAR_NATS = 1.0
_FEWEST_SWITCHES = 0.3
_FEWEST_ROWS_PER_SWITCH = 2.0

_STAGES = 16
_PHASES = 2 * _STAGES
_LEAST_PROBABILITY = 1e-9
_LEAST_LIKELIHOOD = 1e-30


@dataclass(frozen=True)
class _ChainFit:
    """A switch rate and a noise level, with the evidence for them."""

    rate: float
    noise: float
    log_evidence: float


def expected_counts(values: Floats, counts: Ints) -> Floats:
    """How as many new rows are expected to fall, by cell and class.

    `values` are the distinct training values in order, and `counts` their rows by class. A cell
    reaches halfway to its neighbours.
    """
    rows = counts.sum(axis=1)
    if not rows.any():
        return np.zeros(counts.shape)
    gaps = _relative_gaps(values)
    # Where values recur, new rows repeat them too, instead of falling between them.
    is_single = (rows == 1).astype(float)
    openness = (is_single[:-1] + is_single[1:]) / 2
    atoms = rows - _to_both_ends(openness / 2, openness / 2)
    mass = atoms + _to_both_ends(openness * gaps / 2, openness * gaps / 2)

    lead = np.zeros(len(rows))
    for rate, spins in _weighted_spins(gaps, counts):
        # Each end's pull on the teacher's label, integrated over one half of a gap.
        decay = np.minimum(rate * gaps, 50)
        far = openness * np.tanh(decay / 2) / np.cosh(decay) / (4 * rate)
        near = openness * np.tanh(decay) / (2 * rate) - far
        before, after = spins[:-1], spins[1:]
        lead += atoms * spins
        lead += _to_both_ends(near * before + far * after, near * after + far * before)
    return np.column_stack([mass - lead, mass + lead]) * (rows.sum() / mass.sum() / 2)


def _weighted_spins(gaps: Floats, counts: Ints) -> Iterator[tuple[float, Floats]]:
    """Switch rates, each with its part of every cell's mean noisy label as ±1."""
    surplus = counts[:, 1] - counts[:, 0]
    settings, typical = _likely_settings(gaps, counts)
    share = 1.0
    if len(counts) <= _MOST_REGULAR_CELLS:
        regular = _likeliest_regular(gaps, counts, typical)
        share = special.expit(typical.log_evidence - regular.log_evidence + _REGULAR_NATS)
        spins = _regular_spins(gaps, surplus, regular)
        yield regular.rate, (1 - share) * (1 - 2 * regular.noise) * spins
    for rate, noises, weights in settings if share > 1e-6 else ():
        flips, forward = _flip_probabilities(rate, gaps), np.empty((len(counts), len(noises)))
        _filter(surplus, flips, noises / (1 - noises), forward)
        yield rate, _mean_spins(forward, flips, share * weights * (1 - 2 * noises))


def _to_both_ends(to_earlier: Floats, to_later: Floats) -> Floats:
    return np.append(to_earlier, 0) + np.append(0, to_later)


def _relative_gaps(values: Floats) -> Floats:
    """Each gap over the mean of those around it, so that the column's scale and skew drop out."""
    at = np.arange(len(values) - 1)
    low = np.maximum(at - _SMOOTHED_GAPS // 2, 0)
    high = np.minimum(at + _SMOOTHED_GAPS // 2 + 1, len(at))
    return np.diff(values) / (values[high] - values[low]) * (high - low)


def _flip_probabilities(rate: float, gaps: Floats) -> Floats:
    return np.maximum(-np.expm1(-2 * rate * gaps) / 2, 1e-12)


def _likely_settings(
    gaps: Floats, counts: Ints
) -> tuple[list[tuple[float, Floats, Floats]], _ChainFit]:
    """Switch rates, each with its noise levels and their posterior weights; and a summary.

    The prior is uniform in the noise and in the rate's logarithm. The grid closes in on the
    posterior until it resolves it.
    """
    cells, rows, surplus = len(counts), counts.sum(), counts[:, 1] - counts[:, 0]
    outvoted, unkept = counts.min(axis=1).sum(), np.empty((0, _GRID))
    # A recurring value can show a switch that a single row cannot.
    most_rate = rows / cells / _FEWEST_ROWS_PER_SWITCH
    log_rates = np.linspace(math.log(_FEWEST_SWITCHES / cells), math.log(most_rate), _GRID)
    roots = np.linspace(0, math.sqrt(0.5), _GRID + 1)
    for _ in range(_ZOOMS):
        rates, noises = np.exp(log_rates), ((roots[:-1] + roots[1:]) / 2) ** 2
        flips, odds = (_flip_probabilities(rate, gaps) for rate in rates), noises / (1 - noises)
        evidence = np.array([_filter(surplus, each, odds, unkept) for each in flips])
        evidence += (outvoted + 0.5) * np.log(noises) + (rows - outvoted) * np.log1p(-noises)
        likely = evidence > evidence.max() - _NEGLIGIBLE_NATS
        down, across = np.flatnonzero(likely.any(axis=1)), np.flatnonzero(likely.any(axis=0))
        if min(len(down), len(across)) > _GRID // 2:
            break
        ends = log_rates[max(down[0] - 1, 0)], log_rates[min(down[-1] + 1, _GRID - 1)]
        log_rates = np.linspace(*ends, _GRID)
        ends = roots[max(across[0] - 1, 0)], roots[min(across[-1] + 2, _GRID)]
        roots = np.linspace(*ends, _GRID + 1)
    weights = special.softmax(np.where(likely, evidence, -np.inf))
    rate, noise = weights.sum(axis=1) @ rates, weights.sum(axis=0) @ noises
    settings = [(rates[row], noises[likely[row]], weights[row, likely[row]]) for row in down]
    return settings, _ChainFit(rate, noise, evidence.max())


@kernel
def _filter(surplus: Ints, flips: Floats, odds: Floats, forward: Floats) -> Floats:
    """At each noise level, each cell's probability of label 1 given the cells so far.

    `forward` gets those if it has a row for each cell. Returns the log evidence, relative to a
    teacher that sides with every cell's majority.
    """
    probabilities, evidence = np.full(len(odds), 0.5), np.ones(len(odds))
    log_evidence, against, power = np.zeros(len(odds)), np.ones(len(odds)), 0
    for cell in range(len(surplus)):
        flip, margin = flips[cell - 1] if cell else 0.0, abs(surplus[cell])
        if margin != power:
            power = margin
            for noise in range(len(odds)):
                against[noise] = odds[noise] ** np.float64(power)
        for noise in range(len(odds)):
            probability = probabilities[noise] + flip * (1 - 2 * probabilities[noise])
            one = probability * (against[noise] if surplus[cell] < 0 else 1.0)
            total = one + (1 - probability) * (against[noise] if surplus[cell] > 0 else 1.0)
            probabilities[noise] = one / total
            evidence[noise] *= total
        # No cell is less likely than the least flip probability, so the product cannot underflow.
        if cell % 16 == 0 or cell == len(surplus) - 1:
            for noise in range(len(odds)):
                log_evidence[noise] += math.log(evidence[noise])
                evidence[noise] = 1
        if len(forward):
            for noise in range(len(odds)):
                forward[cell, noise] = probabilities[noise]
    return log_evidence


@kernel
def _mean_spins(forward: Floats, flips: Floats, weights: Floats) -> Floats:
    """Each cell's mean label as ±1 given all the cells, summed over noise levels with weights."""
    probabilities, spins = forward[-1].copy(), np.zeros(len(forward))
    for cell in range(len(forward) - 1, -1, -1):
        for noise in range(len(weights)):
            if cell < len(flips):
                flip, here, later = flips[cell], forward[cell, noise], probabilities[noise]
                ahead = here + flip * (1 - 2 * here)
                probabilities[noise] = here * (
                    (1 - flip) * later / ahead + flip * (1 - later) / (1 - ahead)
                )
            spins[cell] += weights[noise] * (2 * probabilities[noise] - 1)
    return spins


def _likeliest_regular(gaps: Floats, counts: Ints, near: _ChainFit) -> _ChainFit:
    """Searches the switch rate and the noise in turn, from those that suit independent switches."""
    surplus, outvoted = counts[:, 1] - counts[:, 0], counts.min(axis=1).sum()
    agreeing, unkept = counts.sum() - outvoted, np.empty((0, _PHASES))

    def best(rates: Floats, noises: Floats) -> _ChainFit:
        tried = [
            _ChainFit(
                rate,
                noise,
                _regular_filter(surplus, gaps, rate, noise / (1 - noise), unkept)
                + outvoted * math.log(noise)
                + agreeing * math.log1p(-noise),
            )
            for rate, noise in np.broadcast(rates, np.minimum(noises, 0.49))
        ]
        return max(tried, key=lambda setting: setting.log_evidence)

    found = best(near.rate * np.geomspace(0.5, 2.5, 9), np.array(near.noise))
    found = best(np.array(found.rate), found.noise * np.geomspace(0.8, 1.25, 5))
    return best(found.rate * np.geomspace(0.88, 1 / 0.88, 5), np.array(found.noise))


def _regular_spins(gaps: Floats, surplus: Ints, setting: _ChainFit) -> Floats:
    """Each cell's posterior mean label, as ±1."""
    odds = setting.noise / (1 - setting.noise)
    forward, backward = np.empty((2, len(surplus), _PHASES))
    _regular_filter(surplus, gaps, setting.rate, odds, forward)
    _regular_filter(surplus[::-1].copy(), gaps[::-1].copy(), setting.rate, odds, backward)
    # Read backwards, the chain is the same with each label's stages reversed.
    shape = (-1, 2, _STAGES)
    both = (forward.reshape(shape) * backward.reshape(shape)[::-1, :, ::-1]).sum(axis=2)
    return np.tanh((np.log(both[:, 1] / both[:, 0]) - surplus * math.log(odds)) / 2)


@reordering_kernel
def _regular_filter(
    surplus: Ints, gaps: Floats, rate: float, odds: float, expected: Floats
) -> float:
    """Each phase's probability given the earlier cells, in `expected` if it has a row per cell.

    Returns the log evidence, relative to a teacher that sides with every cell's majority.
    """
    # Held twice over, so that a shift around the cycle is a plain slice.
    cycle, probabilities = np.full(2 * _PHASES, 1 / _PHASES), np.empty(_PHASES)
    evidence, log_evidence = 1.0, 0.0
    for cell in range(len(surplus)):
        mean = min(_STAGES * rate * gaps[cell - 1], 500.0) if cell else 0.0
        for phase in range(_PHASES):
            probabilities[phase] = _LEAST_PROBABILITY
        probability, steps = math.exp(-mean), 0
        while steps < mean or probability > 1e-4:
            start = np.uint64(_PHASES - steps % _PHASES)
            for phase in range(_PHASES):
                probabilities[phase] += probability * cycle[start + np.uint64(phase)]
            steps += 1
            probability *= mean / steps
        if len(expected):
            for phase in range(_PHASES):
                expected[cell, phase] = probabilities[phase]

        margin = abs(surplus[cell])
        against = max(odds**margin, _LEAST_LIKELIHOOD)
        zero, one = (against, 1.0) if surplus[cell] > 0 else (1.0, against)
        total = 0.0
        for stage in range(_STAGES):
            total += zero * probabilities[stage] + one * probabilities[_STAGES + stage]
        zero, one = zero / total, one / total
        for stage in range(_STAGES):
            cycle[stage] = cycle[_PHASES + stage] = zero * probabilities[stage]
            cycle[_STAGES + stage] = cycle[_PHASES + _STAGES + stage] = (
                one * probabilities[_STAGES + stage]
            )
        evidence *= total
        if evidence < 1e-200:
            evidence, log_evidence = 1.0, log_evidence + math.log(evidence)
    return log_evidence + math.log(evidence)
