"""Failure rates beyond the samples that a pool holds."""
