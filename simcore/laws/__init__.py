"""Exact failure rates."""
