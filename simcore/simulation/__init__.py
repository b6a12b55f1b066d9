"""Failure rates by simulation."""
