"""Why did the model say that of this row? Shapley values, from the shap package.

    pip install shap pandas
    python examples/row_reasons.py run/model.riskpath tumours.csv new.csv

The reasons are estimates. They describe the model, not what causes the outcome.
"""

import sys
import warnings

import numpy as np
import pandas as pd
import shap

import riskpath as rp


def reasons(model, usual, rows, of=None):
    """How far each column moves each of `rows` from the mean prediction for the `usual` rows.

    For a classifier, that is the probability of the class `of`, by default the last. Returns a
    frame with a line for each row, and the mean; a line and the mean add up to the prediction.
    """
    columns = list(model.columns)
    table = pd.concat([usual[columns], rows[columns]], ignore_index=True)

    # shap mixes numbers. Here each stands for the row that a cell is taken from, so that
    # categories, dates and missing values reach the model as they are.
    def predict(sources):
        cells = zip(columns, sources.astype(int).T, strict=True)
        mixed = pd.DataFrame({name: table[name].array.take(at) for name, at in cells})
        if not model.classes:
            return model.predict(mixed)
        return model.predict_proba(mixed)[:, -1 if of is None else model.classes.index(of)]

    sources = np.tile(np.arange(len(table), dtype=float)[:, None], len(columns))
    with warnings.catch_warnings():  # mixed rows are meant to be unlike the training rows
        warnings.filterwarnings("ignore", ".*shifted-inputs")
        explainer = shap.KernelExplainer(predict, sources[: len(usual)])
        values = explainer.shap_values(sources[len(usual) :], l1_reg=False, silent=True)
    return pd.DataFrame(values, rows.index, columns), float(explainer.expected_value)


def main(model_file, training_file, rows_file):
    model, training = rp.load(model_file), pd.read_csv(training_file)
    usual = training.sample(min(20, len(training)), random_state=0)
    moves, mean = reasons(model, usual, pd.read_csv(rows_file))
    what = f"probability of {model.classes[-1]!r}" if model.classes else "prediction"
    print(f"The usual {what} is {mean:.3g}.")
    for number, (_, row) in enumerate(moves.iterrows(), start=1):
        largest = row[row.abs().nlargest(3).index]
        listed = ", ".join(f"{name} {move:+.3g}" for name, move in largest.items())
        print(f"Row {number}: {mean + row.sum():.3g}, mostly from {listed}")


if __name__ == "__main__":
    main(*sys.argv[1:])
