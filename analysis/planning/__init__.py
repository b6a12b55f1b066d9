"""How many samples a target failure rate takes."""
