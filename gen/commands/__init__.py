"""The commands ``generate`` and ``score``."""
