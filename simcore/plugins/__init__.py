"""Users' own functions, compiled."""
