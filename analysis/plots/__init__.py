"""Figures of real pools. Each function draws finished results on an ``ax``."""
