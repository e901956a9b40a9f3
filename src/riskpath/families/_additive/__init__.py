"""Additive models: cells for each column, Bayesian smoothers on them, and backfitting."""
