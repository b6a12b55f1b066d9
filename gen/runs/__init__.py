"""A generation run: what is still to be drawn, and the pool that it leaves."""
