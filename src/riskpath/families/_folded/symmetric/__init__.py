"""Boosting with symmetric trees."""
