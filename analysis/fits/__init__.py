"""Fitting families of laws to a pool."""
