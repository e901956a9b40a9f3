"""The forward-backward passes, against sums over every teacher."""

import itertools

import numpy as np
import pytest
from scipy import linalg

from riskpath.statmech import _chain

SURPLUS = np.array([1, -1, 3, 0, -2, -1, 1])
GAPS = np.array([0.3, 2.0, 1.0, 0.1, 1.5, 0.7])


def likelihoods(labels, odds):
    return odds ** np.maximum(SURPLUS * (1 - 2 * labels), 0)


def test_the_ising_chain_matches_enumeration():
    flips, odds = _chain._flip_probabilities(0.2, GAPS), np.array([0.25, 0.6])
    every = np.array(list(itertools.product((0, 1), repeat=7)))
    prior = np.where(np.diff(every), flips, 1 - flips).prod(axis=1) / 2
    weights = np.array([prior * likelihoods(every, each).prod(axis=1) for each in odds])
    forward = np.empty((7, 2))
    assert _chain._filter(SURPLUS, flips, odds, forward) == pytest.approx(np.log(weights.sum(1)))
    spins = weights @ (2 * every - 1) / weights.sum(axis=1, keepdims=True)
    mix = np.array([0.3, 0.7])
    assert _chain._mean_spins(forward, flips, mix) == pytest.approx(mix @ spins)


def test_the_chain_of_phases_matches_matrix_products():
    phases, rate, odds = _chain._PHASES, 0.3, 0.25
    generator = (np.roll(np.eye(phases), 1, axis=1) - np.eye(phases)) * rate * phases / 2
    labels = np.arange(phases)[:, None] // (phases // 2)

    def total(factors):
        chances = factors[:, 0] / phases
        for gap, factor in zip(GAPS, factors.T[1:], strict=True):
            chances = chances @ linalg.expm(generator * gap) * factor
        return chances.sum()

    plain = likelihoods(labels, odds)
    signed = [plain * np.where(np.arange(7) == cell, 2 * labels - 1, 1) for cell in range(7)]
    evidence = _chain._regular_filter(SURPLUS, GAPS, rate, odds, np.empty((0, phases)))
    assert evidence == pytest.approx(np.log(total(plain)), abs=2e-3)
    spins = _chain._regular_spins(GAPS, SURPLUS, _chain._ChainFit(rate, 0.2, 0))
    assert spins == pytest.approx([total(each) / total(plain) for each in signed], abs=2e-3)
