"""The samplers timed beside baselines."""
