"""Linear models on the n-grams of free text."""
