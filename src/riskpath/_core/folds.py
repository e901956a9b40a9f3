"""Dealing rows into folds."""

import numpy as np

from riskpath._core.arrays import Ints
from riskpath._core.dataset import Dataset


def dealing_order(data: Dataset, rng: np.random.Generator) -> Ints:
    """Each row's place in a shuffled deck that is sorted by class. A group is one card."""
    if data.groups is None:
        card_of = first_rows = np.arange(data.rows)
    else:
        _, first_rows, card_of = np.unique(data.groups, return_index=True, return_inverse=True)
    deck = rng.permutation(len(first_rows))
    if data.classes:
        deck = deck[np.argsort(data.targets[first_rows[deck]], kind="stable")]
    places = np.empty_like(deck)
    places[deck] = np.arange(len(deck))
    return places[card_of]
