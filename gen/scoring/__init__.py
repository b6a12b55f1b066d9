"""Scores and pairwise matrices, added to a pool."""
