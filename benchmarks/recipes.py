"""The regret of each family's default cross-validation, against plain 10-fold's.

Regret is how far the picked level's test loss lies above the path's best, as a share of that best.
Both rules pick from the same path, fitted on 300 rows and scored on up to 4,000 others.
"""

import numpy as np
import pandas as pd

import riskpath as rp
from benchmarks.tables import find_tables, table_parser
from riskpath._api.inputs import examples_of
from riskpath._certify.sealed.sealing import seal
from riskpath._select.options import checked_options
from riskpath._select.preparing import prepare
from riskpath._select.search import search
from riskpath._table.formats.frames import as_table
from riskpath._table.log import Log

ROWS, SCORED_ROWS = 300, 4000
# Symmetric boosting is scored by its own folds, so it has no recipe to choose.
LEAFWISE = "boosting(symmetric=false)"
FAMILIES = ("tree", "linear", "neighbors", LEAFWISE, "svm", "kernel-ridge", "forest")
RULES = {"default": rp.rules.CrossValidation(), "10-fold": rp.rules.CrossValidation(folds=10)}


def regrets(X, y, new, truth, task, family, rule):
    """One for each of the family's paths."""
    options = checked_options(task=task, families=family, rule=rule, certify=False)
    problem = prepare(seal(examples_of(X, y), 0, wanted=False)[0], options, Log())
    features = problem.encoder.encode(as_table(new), problem.target, Log())
    for path in search(problem.data, problem.loss, options, None).paths:
        guesses = problem.target.decode(path.measured.path.predict(features))
        misses = guesses != truth if task == "classification" else (guesses - truth) ** 2
        losses = misses.mean(axis=1)
        yield losses[path.scores[rule.name].pick] / losses.min() - 1


def trials(table, samples):
    X, y = table.frame()
    for draw in range(samples):
        order = np.random.default_rng([draw, 2]).permutation(len(y))
        given, scored = order[:ROWS], order[ROWS : ROWS + SCORED_ROWS]
        sample = X.iloc[given], y[given], X.iloc[scored], y[scored], table.task
        for family in FAMILIES:
            found = {name: np.mean([*regrets(*sample, family, r)]) for name, r in RULES.items()}
            yield {"task": table.task, "family": family, **found}


def main():
    parser = table_parser(__doc__)
    parser.add_argument("--samples", type=int, default=10, help="of each table")
    arguments = parser.parse_args()
    runs = [run for table in find_tables(arguments) for run in trials(table, arguments.samples)]
    means = pd.DataFrame(runs).groupby(["task", "family"]).mean()
    for task in means.index.unique("task"):
        means.loc[(task, "all"), :] = means.loc[task].mean()
    means["ratio"] = means["default"] / means["10-fold"]
    print(means.sort_index().round(4).to_string(), "\nTarget: a ratio of 0.85")


if __name__ == "__main__":
    main()
