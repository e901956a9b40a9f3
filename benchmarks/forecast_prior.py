"""Rebuild src/riskpath/_curves/prior.npz from the Learning Curve Database."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.forecast_lcdb import MeanCurve, is_for_fitting, lcdb_parser, read_curves
from riskpath._curves import prior
from riskpath._curves.prior import OFFSETS, Windows, odds_slope, on_grid, spacing, to_odds

NETWORKS, HIDDEN, STEPS, BATCH = 5, 48, 5000, 256
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 1.0
QUANTILE_WEIGHTS = np.array([1, 2, 1], np.float32)
SIZE_POWER, POINT_POWER = 0.6, 0.5
FOLDS = 5
# A little over 90%, since misses come by the data set and a new collection differs from this one.
CALIBRATED_SHARE = 0.915
# Real searches stray further than simulated ones, as forecast_pilots shows.
REAL_SEARCH_ALLOWANCE = 1.1


@dataclass(frozen=True)
class Mix:
    """A pilot measures the best of so many learners, and forecasts the best of so many."""

    measured: int
    forecast: int
    noisy: float
    empty: float


# A default forecast measures a few families in place of all that a search would blend.
MIXES = {"pilot": Mix(7, 7, noisy=0.33, empty=0.07), "search": Mix(10, 16, noisy=0.15, empty=0.03)}


@dataclass(frozen=True)
class Examples:
    windows: Windows
    future: np.ndarray
    """The true error at each horizon; NaN past the curve's end."""
    datasets: np.ndarray

    def take(self, chosen):
        windows = Windows(*(values[chosen] for values in vars(self.windows).values()))
        return Examples(windows, self.future[chosen], self.datasets[chosen])

    def changes(self):
        """What the networks' outputs stand for, in log-odds."""
        odds = to_odds(self.future)
        true_change = odds[:, prior.VERDICT_DOUBLINGS] - odds[:, 0]
        return np.column_stack([odds - to_odds(self.windows.rates[:, :1]), true_change])


def measured_examples(curves, rng):
    """Every cut of every curve: as it is, and as a user with fewer measurements would have it."""
    cuts = []
    for curve in curves:
        for last in range(2, len(curve.rows) - 1):
            cuts.append(_cut(curve, np.arange(last + 1)))
            step = rng.choice([1, 2, 2, 3, 4, 6])
            kept = np.arange(last, -1, -step)[: rng.integers(3, 14)][::-1]
            if len(kept) >= 3 and rng.random() < 0.6:
                cuts.append(_cut(curve, kept, with_sd=rng.random() < 0.35))
    return examples_of(cuts)


def pilot_examples(curves, rng, mix=MIXES["pilot"]):
    """Cuts of the best of several learners, blurred as cross-validating one sample blurs them."""
    cuts = [
        _cut(curve, np.arange(last + 1)[-rng.integers(5, 10) :], truth=truth)
        for curve, truth in _envelopes(curves, rng, mix)
        for last in range(2, len(curve.rows) - 1)
    ]
    clean = examples_of(cuts * 2)
    rates, count = clean.windows.rates, len(clean.future)
    # Every size is tested on the same rows, so part of the luck is common, and part drifts.
    lags = np.abs(OFFSETS[:, None] - OFFSETS)
    common, drifting, own = (rng.normal(size=(count, width)) for width in (1, *lags.shape))
    luck = 0.75 * common + 0.6 * drifting @ np.linalg.cholesky(0.6**lags).T + 0.45 * own
    # Regression's noise is not binomial, so the size of the noise varies too.
    tested = 1.25 * 2 ** clean.windows.doublings[:, None] * rng.lognormal(0.2, 0.7, (count, 1))
    blurred = np.clip(rates + luck * _standard_error(rates, tested), 0, 1)
    spread = _standard_error(blurred, tested)
    windows = Windows(blurred, spread, clean.windows.doublings, clean.windows.spacing)
    return Examples(windows, clean.future, clean.datasets)


def _standard_error(rates, tested):
    return np.sqrt((rates * (1 - rates) + 1 / tested) / tested)


def _envelopes(curves, rng, mix, draws=12):
    """Pairs of curves: the one that is measured, and the one that is to be forecast."""
    for dataset, group in groupby(curves, key=lambda curve: curve.dataset):
        members = list(group)
        for _ in range(draws):
            chosen = [members[at] for at in rng.permutation(len(members))[: mix.forecast]]
            rows = np.array(sorted(set.intersection(*(set(curve.rows) for curve in chosen))))
            errors = np.array([np.interp(rows, each.rows, each.errors) for each in chosen])
            best = np.array([errors[: mix.measured].min(axis=0), errors.min(axis=0)])
            # Benchmark tables are cleaner than most: some get noisy labels, or nothing but noise.
            shares = [1 - mix.noisy - mix.empty, mix.noisy, mix.empty]
            signal = rng.choice([1, rng.uniform(0.2, 1), 0], p=shares)
            best = signal * best + (1 - signal) * max(best.max(), rng.uniform(0.2, 0.5))
            yield [MeanCurve(dataset, "best", rows, each, 0 * each) for each in best]


def _cut(curve, kept, with_sd=True, truth=None):
    every = np.log2(curve.rows)
    seen, ahead = every[kept], every[kept[-1]] + prior.HORIZONS
    future = np.where(
        ahead > every[-1] + 0.25, np.nan, np.interp(ahead, every, (truth or curve).errors)
    )
    rates, spread = on_grid(seen, curve.errors[kept]), on_grid(seen, curve.sd[kept] * with_sd)
    return rates, spread, seen[-1], spacing(seen), future, curve.dataset


def examples_of(cuts):
    *window, future, datasets = map(np.array, zip(*cuts, strict=True))
    return Examples(Windows(*window), future, datasets)


def fit_networks(examples, count, steps=None):
    windows = examples.windows
    inputs, unit = windows.features()
    targets = examples.changes() / unit[:, None] / prior.OUTPUT_SCALES
    # Misses count partly in error points, and curves of realistic sizes count more.
    points = unit / odds_slope(windows.rates[:, 0])
    chances = points**POINT_POWER * 2 ** (SIZE_POWER * np.minimum(windows.doublings, 11))
    arrays = inputs.astype(np.float32), targets.astype(np.float32), chances / chances.sum()
    return [
        _fit_network(*arrays, steps or STEPS, np.random.default_rng(seed)) for seed in range(count)
    ]


def _fit_network(inputs, targets, chances, steps, rng):
    """AdamW on the pinball loss."""
    outputs = len(prior.OUTPUT_SCALES)
    shapes = [(inputs.shape[1], HIDDEN, 1), (HIDDEN, HIDDEN, 1.4), (HIDDEN, 3 * outputs, 0.1)]
    layers = []
    for before, after, gain in shapes:
        weights = rng.normal(0, gain / before**0.5, (before, after))
        layers += [weights.astype(np.float32), np.zeros(after, np.float32)]
    layers[-1] += np.tile([-1.5, -0.5, 0.5], outputs)
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step, batch in enumerate(rng.choice(len(inputs), (steps, BATCH), p=chances), start=1):
        rate = LEARNING_RATE * min(step / 50, 1 - step / steps)
        gradients = pinball_gradients(layers, inputs[batch], targets[batch])
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            decay = WEIGHT_DECAY * layer if layer.ndim == 2 else 0
            layer -= rate * (mean / (np.sqrt(square) + 1e-8) + decay)
    return layers


def pinball_gradients(layers, inputs, targets):
    first, second, outputs = prior.activations(layers, inputs)
    slopes = (outputs > targets[..., None]) - np.array(prior.QUANTILES, np.float32)
    slopes *= QUANTILE_WEIGHTS * np.isfinite(targets)[..., None]
    at_output = slopes.reshape(len(inputs), -1) / len(inputs)
    at_second = at_output @ layers[4].T * (second > 0)
    at_first = at_second @ layers[2].T * (first > 0)
    pairs = (inputs, at_first), (first, at_second), (second, at_output)
    return [part for below, above in pairs for part in (below.T @ above, above.sum(axis=0))]


def folds_of(datasets):
    return np.unique(datasets, return_inverse=True)[1] % FOLDS


def needed_stretches(networks, examples):
    """How far each interval at the verdict's horizon must stretch to hold the truth."""
    examples = examples.take(np.isfinite(examples.future[:, prior.VERDICT_DOUBLINGS]))
    examples = examples.take(examples.windows.doublings >= 8)
    odds, _ = prior.Prior(networks, 1.0).forecast(examples.windows)
    low, mid, high = odds[:, prior.VERDICT_DOUBLINGS].T
    miss = to_odds(examples.future[:, prior.VERDICT_DOUBLINGS]) - mid
    return np.abs(miss) / (np.where(miss < 0, mid - low, high - mid) + 1e-12)


def fit_prior(examples, steps=None, share=CALIBRATED_SHARE):
    folds = folds_of(examples.datasets)
    stretches = [
        needed_stretches(
            fit_networks(examples.take(folds != fold), 1, steps), examples.take(folds == fold)
        )
        for fold in range(FOLDS)
    ]
    widening = float(np.quantile(np.concatenate(stretches), share))
    return prior.Prior(fit_networks(examples, NETWORKS, steps), widening)


def stored(kind, networks, widening):
    layers = enumerate(zip(*networks, strict=True))
    arrays = {f"{kind}_{at}": np.array(stacked, np.float16) for at, stacked in layers}
    return arrays | {f"{kind}_widening": widening}


def main():
    source = lcdb_parser(__doc__).parse_args().source
    curves = list(filter(is_for_fitting, read_curves(source)))
    arrays = {
        "credit": "Fitted on the Learning Curve Database (Mohr et al. 2022; MIT licence).",
        "openml_ids": np.unique([curve.dataset for curve in curves]),
    }
    for kind in ("measured", *MIXES):
        rng = np.random.default_rng(0)
        examples = (
            pilot_examples(curves, rng, MIXES[kind])
            if kind in MIXES
            else measured_examples(curves, rng)
        )
        fitted = fit_prior(examples)
        widening = fitted.widening * (REAL_SEARCH_ALLOWANCE if kind == "search" else 1)
        print(f"{kind}: {len(examples.future):,} cuts, widened by {widening:.3f}")
        arrays |= stored(kind, fitted.networks, widening)
    np.savez_compressed(Path(prior.__file__).with_name("prior.npz"), **arrays)


if __name__ == "__main__":
    main()
