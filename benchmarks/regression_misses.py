"""How far the forecasts' families miss each test row of a table, at many training sizes."""

from dataclasses import dataclass

import numpy as np

from riskpath._api.inputs import examples_of
from riskpath._certify.sealed.sealing import seal
from riskpath._forecast.pilot import held_out_scores
from riskpath._select.options import checked_options
from riskpath._select.preparing import prepare
from riskpath._select.subsets import SubsetFit
from riskpath.families import Boosting, KernelRidge, Linear, Tree

FAMILIES = KernelRidge(centres=1024), Boosting(symmetric=False), Tree(), Linear()
SIZES = np.round(2 ** np.array([*np.arange(4, 10.5, 0.5), 11, 12])).astype(int)
MOST_TESTED, MOST_DRAWN_TWICE = 2400, 724


@dataclass(frozen=True)
class Misses:
    sizes: np.ndarray
    values: np.ndarray
    """(sizes, two draws of training rows, families, test rows). Large sizes have one draw twice."""


def measure_misses(table):
    options = checked_options(task="regression", families="auto", certify=False)
    examples = examples_of(*table.frame(), groups=None, time=None, weights=None)
    problem = prepare(seal(examples, 0, wanted=False)[0], options, examples.log)
    data, rng = problem.data, np.random.default_rng(0)
    test, pool = np.split(rng.permutation(data.rows), [min(MOST_TESTED, data.rows * 2 // 5)])
    sizes = np.unique(np.minimum(SIZES, len(pool)))
    sizes = sizes[np.append(True, sizes[1:] > 1.3 * sizes[:-1])]

    def misses(family, train):
        variant = next(iter(family._variants(data.shape).values()))
        trial = SubsetFit(train, np.array_split(test, 2))
        said = held_out_scores(data, variant, [trial], problem.loss, 0).scores[:, 0]
        return said - data.targets[test]

    values = []
    for size in sizes:
        draws = [pool[:size], pool[-size:]][: 1 + (size <= MOST_DRAWN_TWICE)]
        found = [[misses(family, train) for family in FAMILIES] for train in draws]
        values.append([found[0], found[-1]])
    return Misses(sizes, np.array(values, np.float32))
