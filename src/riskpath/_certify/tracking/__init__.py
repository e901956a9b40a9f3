"""Requirements that track: a setting that adjusts as labels arrive, with a mistake bound."""
