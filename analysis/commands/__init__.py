"""The commands of the analysis package."""
