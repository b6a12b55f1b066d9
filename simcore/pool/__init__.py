"""Pools of real candidates."""
