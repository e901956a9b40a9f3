"""Forecast the end of each real learning curve from its first eighth, against a power law.

No curve is scored by a prior that saw its data set. Those with an odd OpenML id go to the shipped
prior. With --folds, those with an even id go to five priors, each fitted without a fifth of them.
"""

import numpy as np
import pandas as pd
from scipy import optimize

from benchmarks import forecast_prior
from benchmarks.forecast_lcdb import is_for_fitting, lcdb_parser, read_curves
from riskpath._curves.curve import checked_curve
from riskpath._curves.extrapolation import CANNOT_TELL, HELPS, extrapolate_curve
from riskpath._curves.prior import Prior, shipped_prior
from riskpath._forecast.result import forecast_record


def power_law(rows, errors, size):
    """The best c + a·n^−b with a, c ≥ 0, each point weighted by its rows."""
    roots, best = np.sqrt(rows), (np.inf, None)
    for exponent in np.geomspace(0.01, 3, 80):
        design = np.column_stack([roots, roots * rows**-exponent])
        (floor, factor), misfit = optimize.nnls(design, roots * errors)
        if misfit < best[0]:
            best = misfit, floor + factor * size**-exponent
    return best[1]


def trials(curves, prior):
    for curve in curves:
        size, truth = curve.rows[-1], curve.errors[-1]
        seen = curve.rows <= size / 8
        if size < 4096 or seen.sum() < 6:
            continue
        rows, errors = curve.rows[seen], curve.errors[seen]
        measured = checked_curve(rows, errors, curve.sd[seen])
        outlook = extrapolate_curve(measured, prior)
        verdict = forecast_record(
            measured, outlook, rows=int(rows[-1]), measure="error", method="extrapolation", notes=()
        ).verdict
        low, mid, high = outlook.band.at(size)
        gain = errors[-1] - np.interp(np.log(8 * rows[-1]), np.log(curve.rows), curve.errors)
        yield {
            "dataset": curve.dataset,
            "ours": abs(mid - truth),
            "peer": abs(power_law(rows, errors, size) - truth),
            "covered": low <= truth <= high,
            "width": high - low,
            "noted": bool(outlook.notes),
            "settled": verdict != CANNOT_TELL,
            "right": (verdict == HELPS) == (gain > outlook.worthwhile),
        }


def cross_validated(curves):
    examples = forecast_prior.measured_examples(curves, np.random.default_rng(0))
    folds = forecast_prior.folds_of(examples.datasets)
    held = [examples.take(folds == fold) for fold in range(forecast_prior.FOLDS)]
    networks = [
        forecast_prior.fit_networks(examples.take(folds != fold), forecast_prior.NETWORKS)
        for fold in range(len(held))
    ]
    stretches = list(map(forecast_prior.needed_stretches, networks, held))
    for fold, part in enumerate(held):
        others = np.concatenate(stretches[:fold] + stretches[fold + 1 :])
        unseen = [curve for curve in curves if curve.dataset in part.datasets]
        yield from trials(
            unseen,
            Prior(networks[fold], float(np.quantile(others, forecast_prior.CALIBRATED_SHARE))),
        )


def report(runs):
    runs = pd.DataFrame(runs)
    if runs.empty:
        raise SystemExit("No data set with an odd id has a long enough curve. Try --folds.")
    totals = runs.groupby("dataset")[["ours", "peer"]].sum().to_numpy()
    draws = totals[np.random.default_rng(0).integers(len(totals), size=(2000, len(totals)))]
    least, most = np.quantile(draws[..., 0].sum(1) / draws[..., 1].sum(1), [0.025, 0.975])
    mean, settled = runs.mean(), runs[runs["settled"]]
    print(f"{len(runs)} curves of {len(totals)} data sets")
    print(f"mean error {100 * mean.ours:.2f} points, power law {100 * mean.peer:.2f}")
    print(f"ratio {mean.ours / mean.peer:.3f} (95% over data sets: {least:.2f} to {most:.2f})")
    print(f"intervals cover {mean.covered:.1%} at a mean width of {100 * mean.width:.2f} points")
    print(f"verdicts settle {mean.settled:.0%}, {settled['right'].mean():.1%} of them rightly")
    print(f"{mean.noted:.0%} get a note on their shape")


def main():
    parser = lcdb_parser(__doc__)
    parser.add_argument("--folds", action="store_true", help="cross-validate on the even ids")
    arguments = parser.parse_args()
    curves = read_curves(arguments.source)
    if arguments.folds:
        report(cross_validated(list(filter(is_for_fitting, curves))))
    else:
        unseen = [curve for curve in curves if not is_for_fitting(curve)]
        report(trials(unseen, shipped_prior("measured")))


if __name__ == "__main__":
    main()
