"""The HTML report on a pool."""
