"""A small network for tables."""
