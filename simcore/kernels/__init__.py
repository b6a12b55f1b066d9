"""Compiled code. It sees only arrays and scalars; callers validate and allocate."""
