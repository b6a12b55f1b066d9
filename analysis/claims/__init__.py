"""Statements that simulation can refute."""
