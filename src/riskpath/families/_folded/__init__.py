"""Families that are fitted in folds and deliver the mean of the folds' models."""
